"""Resolves the private names in format-1 pickles of analyzers, tokenizers and token ids."""

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from .._analysis import token_pattern
from .._analysis.ngrams import drop_stop_words
from .._analysis.normalization import FunctionChain, NfcPreprocessor, TextNormalizer
from .._analysis.stemming import WordStemmer
from .._estimators.base.text_estimator import BaseTextEstimator
from .._pipeline.transform.token_ids import Encoded
from ..pickling import restore


def _migrate_class(cls: type, get_arguments: Callable[[dict[str, Any]], tuple[Any, ...]]) -> type:
    """Return a class whose unpickled instances become `cls(*get_arguments(attributes))`."""

    def __setstate__(self: Any, attributes: dict[str, Any]) -> None:
        object.__setattr__(self, "__class__", cls)
        self.__init__(*get_arguments(attributes))

    return type(cls.__name__, (cls,), {"__setstate__": __setstate__})


def _get_pattern_and_mode(attributes: dict[str, Any]) -> tuple[Any, str]:
    pattern, run = attributes["pattern"], attributes["run"]
    if run is None:
        return pattern, "sklearn"
    return pattern.pattern, "nfc" if run.members.joins_marks else "sklearn"


class SwappedCall:
    """Calls `function(first, second)`. Format-1 analyzers bind `second` with `partial`."""

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, ("SwappedCall",)

    def __call__(self, function: Callable[[Any, Any], Any], second: Any, first: Any) -> Any:
        return function(first, second)


# A class needs `_migrate_class` once its attributes differ from those in format 1.
_FORMAT_1_NAMES: dict[str, dict[str, object]] = {
    "fastvec._analysis.ngrams": {"drop_stop_words": drop_stop_words},
    "fastvec._analysis.patterns": {
        "CharacterClass": token_pattern.CharacterClass,
        "CjkTokenizer": token_pattern.CjkTokenizer,
        "PatternTokenizer": _migrate_class(token_pattern.PatternTokenizer, _get_pattern_and_mode),
        "RunPattern": token_pattern.CharacterRunPattern,
    },
    "fastvec._analysis.preprocessing": {
        "Folding": TextNormalizer,
        "NfcPreprocessor": NfcPreprocessor,
        "Steps": FunctionChain,
    },
    "fastvec._analysis.stemming": {"WordStemmer": WordStemmer},
    "fastvec._estimators.text": {"TextEstimator": BaseTextEstimator, "_call_with": SwappedCall()},
    "fastvec._pipeline.encoding": {"Encoded": Encoded},
}


def register_format1_names() -> None:
    """Make the names importable. A module that still exists must have been imported."""
    for module_name, names in _FORMAT_1_NAMES.items():
        vars(sys.modules.setdefault(module_name, ModuleType(module_name))).update(names)

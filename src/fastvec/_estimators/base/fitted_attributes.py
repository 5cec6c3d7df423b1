"""An estimator's model, and `vocabulary_` as an editable view of it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..._model.model import Model
from ..._model.statistics import TermStatistics
from ..._model.vocabulary import Vocabulary
from ..._utils.typing import OffsetArray


def _count_edits(method: Callable[..., Any]) -> Any:
    def edit(self: VocabularyDict, /, *arguments: Any, **keywords: Any) -> Any:
        try:
            return method(self, *arguments, **keywords)
        finally:
            self.edit_count += 1

    return edit


class VocabularyDict(dict[Any, int]):
    """A dict that counts its edits, so that `transform` detects one without comparing terms."""

    edit_count = 0

    __setitem__ = _count_edits(dict.__setitem__)
    __delitem__ = _count_edits(dict.__delitem__)
    __ior__ = _count_edits(dict.__ior__)
    clear = _count_edits(dict.clear)
    pop = _count_edits(dict.pop)
    popitem = _count_edits(dict.popitem)
    setdefault = _count_edits(dict.setdefault)
    update = _count_edits(dict.update)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class FittedState:
    """A model, and the dict that `vocabulary_` returned for it. A refit replaces both at once."""

    def __init__(self, model: Model, first_id: int = 0) -> None:
        self._model, self._first_id = model, first_id
        self._mapping: VocabularyDict | None = None
        self._edit_count = 0

    @property
    def model(self) -> Model:
        """The model, with any edits to `vocabulary_` applied."""
        if (
            self._mapping is not None
            and (edit_count := self._mapping.edit_count) != self._edit_count
        ):
            self._replace_vocabulary(self._mapping)
            self._edit_count = edit_count
        return self._model

    @model.setter
    def model(self, model: Model) -> None:
        self._model = model

    def get_mapping(self) -> dict[Any, int]:
        if self._model.vocabulary is None:
            raise AttributeError("there is no vocabulary_ until the estimator is fitted")
        if self._mapping is None:
            self._mapping = self._model.vocabulary.to_dict(VocabularyDict, self._first_id)
        return self._mapping

    def set_mapping(self, mapping: Mapping[Any, int] | None) -> None:
        self._replace_vocabulary(mapping)
        self._mapping, self._edit_count = None, 0

    def get_statistics(self) -> TermStatistics:
        if (statistics := self.model.statistics) is None:
            raise AttributeError(
                "the estimator has no counts: it is not fitted, it came from scikit-learn, or its "
                "vocabulary_ was changed"
            )
        return statistics

    def get_document_frequency(self) -> OffsetArray:
        frequency = self.get_statistics().document_frequency.astype(np.int64, copy=False)
        frequency.flags.writeable = False
        return frequency

    def _replace_vocabulary(self, mapping: Mapping[Any, int] | None) -> None:
        vocabulary = None if mapping is None else Vocabulary.from_mapping(mapping, self._first_id)
        self._model = replace(self._model, vocabulary=vocabulary, statistics=None)


# For estimators whose `_state` attribute is a FittedState.
vocabulary_property = property(
    lambda estimator: estimator._state.get_mapping(),
    lambda estimator, mapping: estimator._state.set_mapping(mapping),
    lambda estimator: estimator._state.set_mapping(None),
    """The dict from each term to its column index or token id, built on first access.

    Edits and assignments take effect, and remove `document_frequency_` and `n_documents_`.
    """,
)
document_frequency_property = property(
    lambda estimator: estimator._state.get_document_frequency(),
    doc="A read-only array of the number of fitted documents with each term of `vocabulary_`.",
)
document_count_property = property(
    lambda estimator: estimator._state.get_statistics().document_count,
    doc="The number of fitted documents.",
)


def convert_vocabulary(vocabulary: Mapping[Any, int] | Iterable[Any]) -> Vocabulary:
    """A mapping keeps its columns, a set is sorted, and any other collection keeps its order."""
    if isinstance(vocabulary, Mapping):
        columns = vocabulary
        if missing := set(range(len(columns))).difference(columns.values()):
            raise ValueError(
                f"the vocabulary's {len(columns)} terms must each have their own column, from 0 "
                f"to {len(columns) - 1}, but none has column {min(missing)}"
            )
    else:
        columns = {}
        is_set = isinstance(vocabulary, set | frozenset)
        for column, term in enumerate(sorted(vocabulary) if is_set else vocabulary):
            if columns.setdefault(term, column) != column:
                raise ValueError(f"the vocabulary lists {term!r} twice")
    if not columns:
        raise ValueError("empty vocabulary passed as the 'vocabulary' parameter")
    return Vocabulary.from_mapping(columns)

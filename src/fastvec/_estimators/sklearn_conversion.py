"""Converts fitted models to and from scikit-learn."""

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

import fastvec

from .._analysis.normalization import TextNormalizer
from .._model.weighting import Weighting
from .._utils.errors import (
    create_not_fitted_error,
    create_parameter_error,
    format_items,
    import_optional,
)
from .base.estimator import BaseEstimator, check_exportable, get_effective_parameters
from .base.overrides import find_overrides
from .base.vocabulary_vectorizer import BaseVocabularyVectorizer

_CLASS_NAMES = ("TfidfVectorizer", "CountVectorizer", "HashingVectorizer", "TfidfTransformer")
_SHARED_ATTRIBUTES = {"fixed_vocabulary_", "idf_", "n_features_in_", "feature_names_in_"}
# fastvec's extra parameters, and the one value of each that scikit-learn can match.
_SKLEARN_VALUES = {"stemmer": None, "tf": "count", "idf": "sklearn", "unicode": "sklearn"}


def convert_to_sklearn(estimator: BaseEstimator, unicode: str | None) -> Any:
    module = import_optional("sklearn.feature_extraction.text", "scikit-learn", "to_sklearn")
    if unicode not in (None, "sklearn"):
        raise create_parameter_error("unicode", "None or 'sklearn'", unicode)
    check_exportable(estimator, "scikit-learn's class would not")
    converted = getattr(module, estimator._fastvec_class.__name__)()
    is_vectorizer = isinstance(estimator, BaseVocabularyVectorizer)
    if not (is_vectorizer or estimator.__sklearn_is_fitted__()):
        raise create_not_fitted_error(estimator)
    arguments = get_effective_parameters(estimator) | ({"unicode": unicode} if unicode else {})
    _convert_arguments(arguments)
    if isinstance(estimator, BaseVocabularyVectorizer):
        model, vocabulary = estimator._get_model()
        if weighting := estimator._get_weighting(model):
            _assign_weighting(converted, weighting, vocabulary.column_count)
        converted.vocabulary_ = vocabulary.to_dict(dict)
        if vocabulary.is_from_tokens:
            _check_normalized_terms(converted.vocabulary_, estimator._get_plan().normalizer)
    converted.set_params(**{name: arguments[name] for name in converted.get_params(deep=False)})
    _copy_attributes(estimator, converted, estimator)
    return converted


def _check_normalized_terms(terms: dict[str, int], normalizer: TextNormalizer) -> None:
    """Text matches a term from a token list by its normalized form, but not in scikit-learn."""
    normalize = TextNormalizer(normalizer.lowercase, normalizer.strip_accents)
    if unmatchable_terms := [term for term in terms if normalize(term) not in terms]:
        raise ValueError(
            "scikit-learn would never match these terms, which were learned from token lists: "
            f"{format_items(unmatchable_terms)}. Fit on normalized tokens, or set lowercase=False "
            "and strip_accents=None."
        )


def _convert_arguments(arguments: dict[str, Any]) -> None:
    if arguments.get("tokenizer") == "cjk":
        raise ValueError("scikit-learn has no tokenizer='cjk'")
    for name, value in _SKLEARN_VALUES.items():
        if arguments.get(name, value) != value:
            hint = ' To accept its tokens, pass unicode="sklearn".' * (name == "unicode")
            raise ValueError(
                f"scikit-learn has no {name}={arguments[name]!r}, so results could differ.{hint}"
            )
    if not isinstance(arguments.get("stop_words"), str | list | None):
        arguments["stop_words"] = sorted(arguments["stop_words"], key=str)
    if "dtype" not in arguments:  # A transformer.
        return
    arguments["ngram_range"], dtype = tuple(arguments["ngram_range"]), np.dtype(arguments["dtype"])
    if dtype.kind in "iu" and ("use_idf" in arguments or arguments.get("norm")):
        arguments["dtype"] = np.float64  # scikit-learn would let counts wrap before weighting.
    elif dtype.kind in "iu" and dtype.itemsize < 4 and not arguments["binary"]:
        raise ValueError(f"scikit-learn would let counts wrap in dtype {dtype.name}")


def _assign_weighting(converted: Any, weighting: Weighting, column_count: int) -> None:
    """scikit-learn too keeps the weighting of its fit, whatever its parameters are later."""
    if weighting.relative_tf or weighting.idf_formula != "sklearn":
        raise ValueError("scikit-learn has neither tf='relative' nor idf='textbook'")
    converted.set_params(norm=weighting.norm, sublinear_tf=weighting.sublinear_tf)
    if weighting.idf is not None:
        converted.idf_ = weighting.idf.copy()
    else:
        converted.set_params(use_idf=False, vocabulary=list(map(str, range(column_count)))).fit(
            [""]
        )


def _copy_attributes(source: object, target: object, estimator: BaseEstimator) -> None:
    for name in _SHARED_ATTRIBUTES.intersection(estimator._fitted_attributes):
        if hasattr(source, name):
            setattr(target, name, copy(getattr(source, name)))


def from_sklearn(fitted: Any) -> Any:
    """Return the fastvec estimator that produces the same results, without a refit.

    A vectorizer gets `unicode="sklearn"`. scikit-learn stores no document frequencies, so the
    result has no `document_frequency_`, and a learned model cannot continue with `partial_fit`.

    Parameters
    ----------
    fitted : sklearn.base.BaseEstimator
        scikit-learn's `CountVectorizer`, `TfidfVectorizer`, `HashingVectorizer` or
        `TfidfTransformer`.

    Returns
    -------
    CountVectorizer, TfidfVectorizer, HashingVectorizer or TfidfTransformer
        An instance of fastvec's class of the same name.

    Raises
    ------
    TypeError
        If `fitted` is of another class.
    ValueError
        If a subclass overrides a method.
    NotFittedError
        If `fitted` requires a fit.

    Examples
    --------
    >>> from sklearn.feature_extraction import text
    >>> from fastvec import from_sklearn
    >>> from_sklearn(text.TfidfVectorizer().fit(["red fox"]))
    TfidfVectorizer(unicode='sklearn')
    """
    module = import_optional("sklearn.feature_extraction.text", "scikit-learn", "from_sklearn")
    name = next((name for name in _CLASS_NAMES if isinstance(fitted, getattr(module, name))), None)
    if name is None:
        raise TypeError(
            f"expected one of scikit-learn's {', '.join(_CLASS_NAMES)}, not "
            f"{type(fitted).__module__}.{type(fitted).__name__}"
        )
    if overrides := find_overrides(fitted, sklearn_class := getattr(module, name)):
        raise ValueError(
            f"{type(fitted).__name__} overrides {', '.join(overrides)}, which would be lost: "
            f"subclass fastvec's {name} in the same way, and assign vocabulary_ and idf_"
        )
    arguments = {key: getattr(fitted, key) for key in sklearn_class().get_params()}
    is_fitted = any(key.endswith("_") and key != "fixed_vocabulary_" for key in vars(fitted))
    if name == "TfidfVectorizer":
        is_fitted = hasattr(fitted, "_tfidf")
    elif name == "HashingVectorizer" or arguments.get("vocabulary") is not None:
        is_fitted = True
    if not is_fitted:
        raise create_not_fitted_error(fitted)
    if isinstance(arguments.get("vocabulary"), frozenset):  # scikit-learn does not sort these.
        arguments["vocabulary"] = list(arguments["vocabulary"])
    if name != "TfidfTransformer":
        arguments["unicode"] = "sklearn"
    estimator = getattr(fastvec, name)(**arguments)
    _copy_attributes(fitted, estimator, estimator)
    if hasattr(fitted, "vocabulary_"):
        estimator.vocabulary_ = fitted.vocabulary_
    if name == "TfidfVectorizer":
        # Only this private member has the parameters as they were at the fit.
        tfidf = fitted._tfidf
        idf = np.array(tfidf.idf_) if hasattr(tfidf, "idf_") else None
        weighting = Weighting(tfidf.norm, bool(tfidf.sublinear_tf), idf)
        estimator._state.model = replace(estimator._state.model, weighting=weighting)
    return estimator

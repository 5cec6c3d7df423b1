"""A model as named arrays and scalars. The string keys in this module are the stored format.

Reading validates everything that a kernel relies on.
"""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from .._model.frequencies import MAX_TERMS
from .._model.model import Model
from .._model.non_string_features import FEATURE_PREFIX, NonStringFeatures
from .._model.statistics import TermStatistics
from .._model.trie import INVALID_ID, Trie
from .._model.vocabulary import Vocabulary, materialize_terms
from .._model.weighting import NORMS, BM25Scheme, Weighting
from .._utils.typing import Array
from .format_version import check_model_invariant

type State = dict[str, Any]

_BM25_FIELDS = ("method", "k1", "b", "average_length")


def model_to_state(model: Model) -> State:
    state: State = {}
    if vocabulary := model.vocabulary:
        state["vocabulary"] = {
            "text": vocabulary.trie.text,
            "offsets": vocabulary.trie.offsets,
            "prefixes": vocabulary.trie.prefixes,
            "last_words": vocabulary.trie.last_words,
            "columns": vocabulary.column_of_node,
            "opaque": vocabulary.features.to_list(),
            "is_given": vocabulary.is_user_defined,
            "is_from_tokens": vocabulary.is_from_tokens,
        }
    if statistics := model.statistics:
        state["counts"] = {
            "frequencies": statistics.frequencies.astype(
                _get_frequency_dtype(statistics.total_length)
            ),
            "n_documents": statistics.document_count,
            "total_length": statistics.total_length,
            "is_pruned": statistics.is_pruned,
        }
    if weighting := model.weighting:
        bm25 = weighting.bm25 and (*weighting.bm25, weighting.average_length)
        state["weighting"] = {
            "norm": weighting.norm,
            "sublinear_tf": weighting.sublinear_tf,
            "idf": weighting.idf,
            "relative_tf": weighting.relative_tf,
            "bm25": bm25 and dict(zip(_BM25_FIELDS, bm25, strict=True)),
            "stores_zeros": weighting.idf_formula == "sklearn",
        }
    return state


def model_from_state(state: State) -> Model:
    vocabulary = _read_vocabulary(state["vocabulary"]) if "vocabulary" in state else None
    statistics = _read_statistics(state["counts"], vocabulary) if "counts" in state else None
    weighting = _read_weighting(state["weighting"]) if "weighting" in state else None
    return Model(vocabulary, statistics, weighting)


def _get_frequency_dtype(total_length: int) -> type:
    """Frequencies are most of a model's bytes, and none exceeds `total_length`."""
    return np.uint32 if total_length < 2**32 else np.int64


def _read_statistics(state: State, vocabulary: Vocabulary | None) -> TermStatistics:
    totals = state["n_documents"], state["total_length"]
    check_model_invariant(
        all(type(total) is int and 0 <= total < 2**62 for total in totals),
        "its totals are not counts",
    )
    frequencies = _read_array(state, "frequencies", _get_frequency_dtype(totals[1]), 2)
    check_model_invariant(
        vocabulary and frequencies.shape == (vocabulary.column_count, 2),
        f"counts.frequencies has shape {frequencies.shape}, which does not match the vocabulary",
    )
    return TermStatistics(frequencies, *totals, is_pruned=bool(state["is_pruned"]))


def _read_weighting(state: State) -> Weighting:
    idf, bm25 = state["idf"], state["bm25"] and [state["bm25"][key] for key in _BM25_FIELDS]
    check_model_invariant(
        state["norm"] in NORMS
        and isinstance(idf, np.ndarray | None)
        and (bm25 is None or [*map(type, bm25)] == [str, float, float, float]),
        "its weighting is not recognized",
    )
    if bm25:
        return BM25Scheme(*bm25[:3]).create_weighting(idf, bm25[3])
    formula = "sklearn" if state["stores_zeros"] else "textbook"
    return Weighting(state["norm"], state["sublinear_tf"], idf, formula, state["relative_tf"])


def _read_array(state: State, key: str, dtype: type, ndim: int = 1) -> Array:
    array = state[key]
    check_model_invariant(
        isinstance(array, np.ndarray) and array.dtype == dtype and array.ndim == ndim,
        f"{key} is not a {ndim}-D array of {np.dtype(dtype)}",
    )
    contiguous: Array = np.require(array, requirements=["C", "A", "E"])
    return contiguous


def read_words(state: State) -> list[str]:
    words = _read_flat_trie(state)
    return materialize_terms(words, np.arange(len(words), dtype=np.uint32), NonStringFeatures())


def _read_flat_trie(state: State) -> Trie:
    text, offsets = _read_array(state, "text", np.uint8), _read_array(state, "offsets", np.int64)
    check_model_invariant(
        len(offsets)
        and offsets[0] == 0
        and offsets[-1] == len(text)
        and (offsets[1:] >= offsets[:-1]).all()
        and np.diff(offsets).max(initial=0) <= MAX_TERMS,
        "its word offsets do not match its text",
    )
    return Trie(text, offsets)


def _read_vocabulary(state: State) -> Vocabulary:
    prefixes, last_words, columns = (
        _read_array(state, key, np.uint32) for key in ("prefixes", "last_words", "columns")
    )
    trie = replace(_read_flat_trie(state), prefixes=prefixes, last_words=last_words)
    check_model_invariant(
        len(prefixes) == len(last_words)
        and len(trie) <= MAX_TERMS
        and (last_words < trie.word_count).all()
        and (prefixes[1:] >= prefixes[:-1]).all()
        and (prefixes < np.arange(trie.word_count, len(trie), dtype=np.uint32)).all(),
        "its n-grams do not match its words",
    )
    column_count = int(np.count_nonzero(columns != INVALID_ID))
    check_model_invariant(
        len(columns) == len(trie) and np.count_nonzero(columns < column_count) == column_count,
        "its columns do not match its terms",
    )
    features = NonStringFeatures(state["opaque"])
    if trie.text.max(initial=0) >= FEATURE_PREFIX[0]:
        words = (trie.text[start:stop].tobytes() for start, stop in pairwise(trie.offsets.tolist()))
        check_model_invariant(
            {word for word in words if word.startswith(FEATURE_PREFIX)}
            <= set(map(features.find, features.to_list())),
            "its words refer to features that it lacks",
        )
    flags = bool(state["is_given"]), bool(state.get("is_from_tokens"))
    return Vocabulary(trie, columns, column_count, features, *flags)

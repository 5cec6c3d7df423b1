"""Reads a vectorizer's matrix in terms of its vocabulary."""

from itertools import pairwise
from typing import Any

import numpy as np

from ..._model.vocabulary import Vocabulary
from ..._utils.typing import Array, MatrixLike
from .count_matrix import CountMatrix

# A string array pads each term to the longest. A row above both limits is an object array.
_MAX_PADDED_CHARACTERS = 1 << 22
_MAX_PADDING_RATIO = 32


def convert_to_validated_csr(
    X: MatrixLike, vocabulary: Vocabulary, may_be_narrower: bool = False
) -> Any:
    csr, term_count = CountMatrix(X).csr, vocabulary.column_count
    if csr.shape[1] > term_count or (csr.shape[1] < term_count and not may_be_narrower):
        raise ValueError(f"the matrix has {csr.shape[1]:,} columns, for {term_count:,} terms")
    return csr


def find_top_terms(csr: Any, terms: Array, k: int, largest: bool) -> list[list[tuple[Any, Any]]]:
    if not csr.has_canonical_format:
        csr = csr.copy()
        csr.sum_duplicates()
    rows = []
    for start, stop in pairwise(csr.indptr.tolist()):
        entries = start + np.flatnonzero(csr.data[start:stop])
        weights = csr.data[entries].astype(float)
        entries = entries[(-weights if largest else weights).argsort(kind="stable")[:k]]
        rows.append(list(zip(terms[csr.indices[entries]], csr.data[entries].tolist(), strict=True)))
    return rows


def list_row_terms(csr: Any, vocabulary: Vocabulary) -> list[Array]:
    """Return an array of terms for each row, as wide as the row's longest term."""
    entries = np.flatnonzero(csr.data[: csr.indptr[-1]])
    columns, term_indices = np.unique(csr.indices[entries], return_inverse=True)
    terms, offsets = vocabulary.get_terms(columns), entries.searchsorted(csr.indptr)
    if not all(isinstance(term, str | bytes) for term in terms):
        features = np.array(terms)[term_indices]
        return [features[start:stop] for start, stop in pairwise(offsets.tolist())]
    entry_terms = np.array(terms, object)[term_indices]
    max_length = max(map(len, terms), default=0)

    def build_row(row: Array) -> Array:
        if len(row) * max_length > _MAX_PADDED_CHARACTERS:
            padded_size, size = len(row) * max(map(len, row)), sum(map(len, row))
            if padded_size > max(_MAX_PADDED_CHARACTERS, _MAX_PADDING_RATIO * size):
                return row
        return np.array(row.tolist(), None if len(row) else str)

    return [build_row(entry_terms[start:stop]) for start, stop in pairwise(offsets.tolist())]

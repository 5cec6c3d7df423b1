"""Exact nearest-neighbour search by cosine similarity, in bounded memory."""

import numpy as np

from .._kernels.embeddings.dense import compute_inverse_norms, update_top_k
from .._utils.thread_pool import split_range
from .._utils.typing import Array

# One block of products takes at most 16 MB.
_QUERY_BATCH_SIZE = 1 << 10
_VECTOR_BATCH_SIZE = 1 << 12
# For norms between this and its inverse, float32 dot products with unit vectors stay in range.
_MAX_NORM = 1e30


def _compute_inverse_norms(vectors: Array) -> Array:
    """Return float64 inverse norms. They are not cached, because vectors are mutable."""
    inverse_norms = np.empty(len(vectors))
    compute_inverse_norms(vectors, inverse_norms)
    return inverse_norms


def to_unit_vectors(vectors: Array) -> Array:
    vectors = np.ascontiguousarray(vectors, np.float32)
    unit_vectors = np.empty_like(vectors)
    np.multiply(vectors, _compute_inverse_norms(vectors)[:, None], out=unit_vectors)
    return unit_vectors


def factor_unit_vectors(vectors: Array) -> tuple[Array, Array]:
    """Return rows and float32 scales whose products are the unit vectors.

    The rows are `vectors` itself, with no copy, unless a norm is outside the `_MAX_NORM` range.
    """
    scales = _compute_inverse_norms(vectors)
    if ((scales > _MAX_NORM) | ((scales > 0) & (scales < 1 / _MAX_NORM))).any():
        return to_unit_vectors(vectors), np.ones(len(vectors), np.float32)
    return vectors, scales.astype(np.float32)


def find_neighbors(vectors: Array, queries: Array, k: int) -> tuple[Array, Array]:
    """Return each query's `k` nearest rows and cosines, descending, with ties broken by row."""
    k = min(k, len(vectors))
    indices = np.zeros((len(queries), k), np.int64)
    cosines = np.full((len(queries), k), -np.inf, np.float32)
    if not cosines.size:
        return indices, cosines
    queries = to_unit_vectors(queries)
    buffer = np.empty(min(len(queries), _QUERY_BATCH_SIZE) * _VECTOR_BATCH_SIZE, np.float32)
    for rows in split_range(len(vectors), _VECTOR_BATCH_SIZE):
        block, scales = factor_unit_vectors(vectors[rows])
        for batch in split_range(len(queries), _QUERY_BATCH_SIZE):
            products = buffer[: len(queries[batch]) * len(block)].reshape(-1, len(block))
            np.matmul(queries[batch], block.T, out=products)
            update_top_k(products, scales, rows.start, cosines[batch], indices[batch])
    if np.isinf(cosines).any():
        raise ValueError("the vectors or the queries contain NaN or infinity")
    order = np.lexsort((indices, -cosines))
    return np.take_along_axis(indices, order, 1), np.take_along_axis(cosines, order, 1)

"""Pooling and top-k search over word vectors. The summation order is fixed on every platform."""

from libc.math cimport fabs, frexp, ldexp, sqrt
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from ..core.common cimport prefetch
from ..core.interrupts cimport poll_interrupt_after
from ..core.memory cimport Buffer
from ..matrix.csr_builder cimport CsrChunk

cdef enum:
    PREFETCH_DISTANCE = 4
    # Independent sums, which a compiler can keep in vector registers.
    LANES = 16
    SCAN_BATCH_SIZE = 64


def sum_vectors(
    CsrChunk csr_chunk not None,
    const float[:, ::1] vectors,
    const double[::1] factors,
    bint average,
    bint rescale,
    float[:, ::1] output,
):
    """Sum each row's vectors, weighted by their counts and by `factors`, unless that is None.

    `rescale` multiplies each sum by the power of two that puts its maximum magnitude in [0.5, 1).
    That is exact, and the row's norm can then neither overflow nor underflow in float32.
    """
    cdef const int64_t[::1] offsets = csr_chunk.offsets
    cdef const int32_t[::1] columns = csr_chunk.columns
    cdef const int32_t[::1] counts = csr_chunk.counts.astype("int32", copy=False)
    cdef int64_t row, i, j, vector_size = vectors.shape[1]
    cdef Buffer scratch = Buffer.create(sizeof(double))
    total = <double*>scratch.reserve(vector_size)
    cdef int exponent
    cdef bint has_factors = factors is not None
    with nogil:
        for row in range(offsets.shape[0] - 1):
            memset(total, 0, vector_size * sizeof(double))
            total_weight = 0
            for i in range(offsets[row], offsets[row + 1]):
                vector = &vectors[columns[min(i + PREFETCH_DISTANCE, columns.shape[0] - 1)], 0]
                for j in range(0, vector_size, 16):
                    prefetch(vector + j)
                vector = &vectors[columns[i], 0]
                weight = counts[i] * factors[columns[i]] if has_factors else counts[i]
                total_weight += weight
                for j in range(vector_size):
                    total[j] += weight * vector[j]
            weight = 1 / total_weight if average and total_weight else 1
            if rescale:
                max_magnitude = 0
                for j in range(vector_size):
                    max_magnitude = max(max_magnitude, fabs(total[j]))
                frexp(max_magnitude * weight, &exponent)
                weight = ldexp(weight, -exponent)
            for j in range(vector_size):
                output[row, j] = <float>(total[j] * weight)
            poll_interrupt_after(offsets[row + 1], offsets[row + 1] - offsets[row])


def compute_inverse_norms(const float[:, ::1] vectors, double[::1] output):
    """Write the reciprocal of each row's L2 norm, or zero for a zero vector."""
    cdef int64_t i, j, lane, vector_size = vectors.shape[1]
    cdef double[LANES] sums
    with nogil:
        for i in range(vectors.shape[0]):
            vector, squared_norm = &vectors[i, 0], 0
            memset(sums, 0, sizeof(sums))
            for j in range(vector_size // LANES):
                for lane in range(LANES):
                    sums[lane] += <double>vector[j * LANES + lane] * vector[j * LANES + lane]
            for j in range(vector_size - vector_size % LANES, vector_size):
                squared_norm += <double>vector[j] * vector[j]
            for lane in range(LANES):
                squared_norm += sums[lane]
            output[i] = 1 / sqrt(squared_norm) if squared_norm else 0


def update_top_k(
    const float[:, ::1] products,
    const float[::1] scales,
    int64_t first_index,
    float[:, ::1] top_scores,
    int64_t[:, ::1] indices,
):
    """Push each query's `products * scales` onto its row of `top_scores`, a min-heap of size k."""
    cdef int64_t query, i, start, stop, count = products.shape[1], k = top_scores.shape[1]
    cdef int has_candidate
    with nogil:
        for query in range(products.shape[0]):
            row = &products[query, 0]
            stop = 0
            while stop < count:
                start, stop = stop, min(stop + SCAN_BATCH_SIZE, count)
                min_score, has_candidate = top_scores[query, 0], 0
                for i in range(start, stop):
                    has_candidate |= row[i] * scales[i] > min_score
                for i in range(start, stop if has_candidate else start):
                    score = row[i] * scales[i]
                    if score > top_scores[query, 0]:
                        replace_heap_root(
                            &top_scores[query, 0], &indices[query, 0], k, score, first_index + i
                        )


cdef void replace_heap_root(
    float* scores, int64_t* indices, int64_t k, float score, int64_t index
) noexcept nogil:
    """Ties are broken in favor of the smaller index. `index` must exceed all those in the heap."""
    cdef int64_t parent = 0, child = 1
    while child < k:
        child += child + 1 < k and (
            scores[child + 1] < scores[child]
            or scores[child + 1] == scores[child] and indices[child + 1] > indices[child]
        )
        if scores[child] >= score:
            break
        scores[parent], indices[parent] = scores[child], indices[child]
        parent, child = child, 2 * child + 1
    scores[parent], indices[parent] = score, index

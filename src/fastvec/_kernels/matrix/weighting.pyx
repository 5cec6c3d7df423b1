"""Turns rows of counts into weights.

Sums run in column order and in double precision on every machine, so results are bit-identical.
"""

from cpython.buffer cimport PyBUF_ND, PyBuffer_Release, PyObject_GetBuffer
from libc.float cimport DBL_MIN
from libc.math cimport INFINITY, fabs, isfinite, sqrt
from libc.stdint cimport int8_t, int32_t, int64_t

from ..core.common cimport FAR_PREFETCH_DISTANCE, prefetch

ctypedef fused real_t:
    float
    double

ctypedef fused count_t:
    int8_t
    int32_t
    int64_t
    float
    double

cpdef enum Norm:
    NO_NORM = 0
    L1 = 1
    L2 = 2


cdef struct CsrEntries:
    int64_t row_count
    const int64_t* offsets
    const int32_t* columns
    void* counts
    Py_ssize_t count_size
    const void* factors


def apply_weights(offsets, columns, counts, values, factors, Norm norm):
    """Write each count times its column's factor into `values`, and normalize each row.

    Offsets are int64, columns int32, and counts int8, int32, int64, or None if in `values`.
    Values are float32 or float64, as are the factors, if there are any.
    Raises ValueError if a row to be normalized is not finite.
    """
    cdef Py_ssize_t item_size = values.itemsize
    cdef void* weights = get_array_pointer(values, item_size)
    cdef CsrEntries entries
    entries.row_count = len(offsets) - 1
    entries.offsets = <int64_t*>get_array_pointer(offsets, sizeof(int64_t))
    entries.columns = <int32_t*>get_array_pointer(columns, sizeof(int32_t))
    entries.count_size = 0 if counts is None else counts.itemsize
    entries.counts = NULL if counts is None else get_array_pointer(counts, entries.count_size)
    entries.factors = NULL if factors is None else get_array_pointer(factors, item_size)
    with nogil:
        if item_size == sizeof(float):
            dispatch_count_type(entries, <float*>weights, norm)
        else:
            dispatch_count_type(entries, <double*>weights, norm)


cdef void* get_array_pointer(array, Py_ssize_t item_size) except? NULL:
    """Return a contiguous array's data pointer. A memoryview costs more than weighting a row."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_ND)
    cdef void* start = view.buf
    cdef bint has_item_size = view.itemsize == item_size
    PyBuffer_Release(&view)
    if not has_item_size:
        raise TypeError(f"expected items of {item_size} bytes")
    return start


cdef int dispatch_count_type(CsrEntries entries, real_t* values, Norm norm) except -1 nogil:
    if entries.count_size == sizeof(int8_t):
        return weight_rows(entries, <int8_t*>entries.counts, values, norm)
    if entries.count_size == sizeof(int32_t):
        return weight_rows(entries, <int32_t*>entries.counts, values, norm)
    if entries.count_size == sizeof(int64_t):
        return weight_rows(entries, <int64_t*>entries.counts, values, norm)
    return weight_rows(entries, values, values, norm)


cdef int weight_rows(
    CsrEntries entries, count_t* counts, real_t* values, Norm norm
) except -1 nogil:
    cdef const int64_t* offsets = entries.offsets
    cdef const int32_t* columns = entries.columns
    cdef const real_t* factors = <real_t*>entries.factors
    cdef int64_t row, i, start, stop, nnz = offsets[entries.row_count]
    cdef real_t value
    for row in range(entries.row_count):
        start, stop, row_norm = offsets[row], offsets[row + 1], 0
        # In a fused loop, the latency of the sum overlaps that of loading the factors.
        for i in range(start, stop):
            value = <real_t>counts[i]
            if factors != NULL:
                prefetch(factors + columns[min(i + FAR_PREFETCH_DISTANCE, nnz - 1)])
                value *= factors[columns[i]]
            values[i] = value
            row_norm += <double>value * value if norm == L2 else fabs(value)
        if norm == NO_NORM:
            continue
        if norm == L2:
            row_norm = sqrt(row_norm)
        if not isfinite(row_norm):
            raise ValueError(
                "a weight is infinite or NaN, so its row cannot be normalized. A term that no "
                "fitted document contains has an infinite idf unless smooth_idf=True."
            )
        if row_norm:
            for i in range(start, stop):
                values[i] = <real_t>(values[i] / row_norm)
    return 0


def scale_by_length(const int64_t[::1] offsets, values, const int64_t[::1] lengths, saturation):
    """Divide counts by their row's length, or saturate them with BM25's three constants.

    Without `lengths`, a row's length is its sum.
    """
    cdef Scaling scaling = Scaling(False, 1, 0, 1)
    if saturation is not None:
        scaling.saturates = True
        scaling.gain, scaling.base_offset, scaling.length_slope = saturation
    if values.itemsize == 4:
        scale_rows[float](offsets, values, lengths, scaling)
    else:
        scale_rows[double](offsets, values, lengths, scaling)


cdef struct Scaling:
    bint saturates
    double gain
    double base_offset
    double length_slope


cdef void scale_rows(
    const int64_t[::1] offsets, real_t[::1] values, const int64_t[::1] lengths, Scaling scaling
) noexcept:
    cdef bint has_lengths = lengths is not None
    cdef double length, length_term, count_factor = scaling.saturates, gain = scaling.gain
    with nogil:
        for row in range(offsets.shape[0] - 1):
            length = lengths[row] if has_lengths else 0
            if not has_lengths:
                for i in range(offsets[row], offsets[row + 1]):
                    length += values[i]
            length_term = scaling.base_offset + scaling.length_slope * length
            if not length_term:  # Keep a stored zero from becoming 0 / 0.
                length_term = DBL_MIN if scaling.saturates else INFINITY
            for i in range(offsets[row], offsets[row + 1]):
                denominator = count_factor * values[i] + length_term
                values[i] = <real_t>(gain * values[i] / denominator)


def add_column_counts(const int32_t[::1] columns, int64_t[::1] counts):
    """Increment `counts[column]` for each item of `columns`."""
    with nogil:
        for i in range(columns.shape[0]):
            prefetch(&counts[columns[min(i + FAR_PREFETCH_DISTANCE, columns.shape[0] - 1)]])
            counts[columns[i]] += 1


def add_document_frequencies(
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    int64_t first_row,
    int64_t[:, ::1] counts,
):
    """Add each column's document frequency to `counts[:, 0]`. `counts[:, 1]` is scratch space."""
    with nogil:
        for row in range(offsets.shape[0] - 1):
            row_marker = first_row + row + 1
            for i in range(offsets[row], offsets[row + 1]):
                prefetch(&counts[columns[min(i + FAR_PREFETCH_DISTANCE, columns.shape[0] - 1)], 0])
                counts[columns[i], 0] += counts[columns[i], 1] != row_marker
                counts[columns[i], 1] = row_marker

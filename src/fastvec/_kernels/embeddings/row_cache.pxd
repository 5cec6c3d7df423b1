cimport cython
from libc.stdint cimport uint32_t, uintptr_t

from ..core.memory cimport Buffer


@cython.final
cdef class RowCache:
    cdef float[:, ::1] matrix
    cdef Buffer memory, counters
    cdef size_t row_size
    cdef uint32_t local_count, max_uses
    cdef float* shared_rows
    # This thread's copies, and the same rows as they were when last merged.
    cdef float* local_rows
    cdef float* snapshot_rows
    # Each local row's uses since its last merge. All other rows share one counter, always zero.
    cdef uint32_t* use_counts

    cdef void merge_row(self, size_t index) noexcept nogil


cdef inline float* find_row(RowCache cache, uint32_t index) noexcept nogil:
    # A branch here would often be mispredicted.
    cdef uintptr_t local_offset = <uintptr_t>cache.local_rows - <uintptr_t>cache.shared_rows
    local_offset &= -<uintptr_t>(index < cache.local_count)
    return <float*>(<uintptr_t>cache.shared_rows + local_offset) + index * cache.row_size


cdef inline float* get_row_for_update(RowCache cache, uint32_t index) noexcept nogil:
    """Return the row for one update, first merging it if it has reached `max_uses`."""
    cdef uint32_t* use_count = cache.use_counts + min(index, cache.local_count)
    if use_count[0] == cache.max_uses:
        cache.merge_row(index)
    use_count[0] += index < cache.local_count
    return find_row(cache, index)

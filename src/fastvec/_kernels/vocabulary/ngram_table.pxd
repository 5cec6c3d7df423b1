cimport cython
from libc.stdint cimport int64_t, uint32_t, uint64_t

from ..core.memory cimport Buffer


@cython.final
cdef class NgramTable:
    cdef Buffer prefix_offsets, slots
    cdef uint32_t prefix_count
    cdef uint64_t seed

    cdef void look_up(
        self, const uint32_t* prefixes, const uint32_t* words, int64_t count, uint32_t* ids
    ) noexcept nogil

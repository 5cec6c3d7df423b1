cimport cython
from libc.stdint cimport int64_t, uint32_t

from ..core.memory cimport Buffer


# Thread-safe.
@cython.final
cdef class FrequencyTotals:
    cdef Buffer frequencies
    cdef list counters
    cdef cython.pymutex lock


# Belongs to one thread.
@cython.final
cdef class FrequencyCounter:
    cdef FrequencyTotals totals
    cdef Buffer counters, carries
    cdef int64_t carry_count
    cdef uint32_t generation

    cdef int add_documents(
        self, const uint32_t* ids, const int64_t* offsets, int64_t document_count, int64_t id_count
    ) except -1 nogil
    cdef int add_carry(self, uint32_t id, uint32_t counter, int64_t extra_count) except -1 nogil
    cdef int flush_carries(self) except -1 nogil

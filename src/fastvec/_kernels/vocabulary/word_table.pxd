cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from ..core.common cimport Span
from ..core.memory cimport Buffer

cdef enum:
    # The cache lines prefetched for one batch of lookups fit in the L1 cache.
    LOOKUP_BATCH_SIZE = 256

# Random, to prevent hash flooding.
cdef uint64_t[4] process_seeds


cdef struct Slot:
    uint64_t head
    uint32_t tail
    # ~id, so that zeroed memory reads as INVALID_ID.
    uint32_t inverted_id


cdef struct Query:
    uint64_t head
    uint32_t tail
    uint32_t slot_index


# Concurrent lookups are safe while no thread inserts. Threads that insert need one view each.
@cython.final
cdef class WordTable:
    cdef Buffer memory, text, offsets
    cdef Slot* slots
    cdef uint32_t mask
    cdef int shift
    cdef uint64_t[4] seeds
    cdef uint64_t hash_mask
    cdef readonly int64_t size
    cdef cython.pymutex lock
    # For a view: the table that it reads, and the indices and spans of the words that it lacks.
    cdef WordTable shared
    cdef Buffer missing_indices, missing_spans
    cdef int64_t missing_count

    cdef WordTable create_view(self)
    cdef int refresh_view(self) except -1 nogil
    cdef int insert_missing(
        self, const uint8_t* text, const Span* spans, uint32_t* ids
    ) except -1 nogil
    cdef int look_up(
        self, const uint8_t* text, const Span* spans, int64_t count, uint32_t* ids, bint insert
    ) except -1 nogil
    cdef int look_up_batch(
        self, const uint8_t* text, const Span* spans, int count, uint32_t* ids, bint insert
    ) except -1 nogil
    cdef uint32_t find_or_insert(
        self, Query query, const uint8_t* word, size_t size, bint insert
    ) except? 0 nogil
    cdef const uint8_t* get_word(self, uint32_t id, int64_t* size) noexcept nogil
    cdef int ensure_capacity(self, int64_t extra_count) except -1 nogil
    cdef int grow_storage(self, size_t word_count, size_t byte_count) except -1 with gil
    cdef int resize(self, int index_bits) except -1 with gil

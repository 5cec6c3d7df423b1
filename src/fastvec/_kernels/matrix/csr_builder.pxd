cimport cython
from libc.stdint cimport int64_t, uint32_t

from ..core.memory cimport Buffer


@cython.final
cdef class CsrChunk:
    cdef readonly object offsets, columns, counts, lengths


# Belongs to one thread.
@cython.final
cdef class RowBuilder:
    cdef Buffer offsets, columns, counts, lengths, keys, scratch
    cdef int64_t row_count, nnz

    cdef int reserve_rows(self, int64_t row_count, int64_t entry_count) except -1 nogil
    cdef void finish_row(self, int64_t entry_count, int64_t length) noexcept nogil
    cdef int add_keys(
        self, uint32_t* keys, int64_t count, int key_bits, bint has_signs, int64_t length
    ) except -1 nogil
    cdef int add_ngrams(
        self,
        uint32_t** levels,
        int64_t level_count,
        const int64_t* offsets,
        int64_t row_count,
        const ColumnMapping* mapping,
    ) except -1 nogil
    cdef CsrChunk take_chunk(self, allocator, bint has_counts=*, columns=*)


# The range of n-gram lengths to count, and the column index of each trie node, or NULL if the
# two are equal.
cdef struct ColumnMapping:
    const uint32_t* column_of_node
    int key_bits
    int64_t min_n
    int64_t max_n


cdef void replace_ids(uint32_t* ids, int64_t count, const uint32_t* new_ids) noexcept nogil

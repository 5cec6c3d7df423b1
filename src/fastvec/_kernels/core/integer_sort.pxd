from libc.stdint cimport uint32_t, uint64_t

cdef uint64_t* sort_by_high_half(
    uint64_t* items, uint64_t* scratch, size_t count, int key_bits
) except NULL nogil

cdef const uint32_t* sort_keys(
    uint32_t* keys, uint32_t* scratch, size_t count, int shift, int key_bits
) except NULL nogil

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t


cdef extern from "simd/bits.h" nogil:
    uint32_t load32(const void* source)
    uint64_t load64(const void* source)
    uint64_t byteswap64(uint64_t value)
    uint64_t folded_multiply(uint64_t a, uint64_t b)
    int bit_length(uint64_t value)
    int count_trailing_zeros(uint64_t nonzero_value)
    void prefetch(const void* address)

cdef extern from "<stdint.h>":
    # The id of an unknown word, and the column index of a term that has no column.
    const uint32_t INVALID_ID "UINT32_MAX"
    const uint32_t UINT32_MAX

cdef enum:
    # Extra bytes after the end of every buffer, so that wide loads and stores stay in bounds.
    PADDING = 256
    # The maximum number of bytes or terms in a document, and of terms in a vocabulary.
    MAX_ELEMENT_COUNT = 0x7FFFFF00
    # In loop iterations. Loops with very short bodies need the larger distance.
    PREFETCH_DISTANCE = 32
    FAR_PREFETCH_DISTANCE = 64


cdef struct Span:
    uint32_t start
    uint32_t stop


ctypedef fused element_t:
    uint8_t
    int32_t
    uint32_t
    int64_t
    float
    double


cdef inline element_t* get_pointer(const element_t[::1] view) noexcept nogil:
    """Return `&view[0]` without a bounds check, which would reject an empty view."""
    with cython.boundscheck(False):
        return <element_t*>&view[0]


cdef inline uint64_t popcount64(uint64_t value) noexcept nogil:
    """Baseline x86-64 has no POPCNT, so the compiler builtin would be a library call."""
    value -= (value >> 1) & 0x5555555555555555ULL
    value = (value & 0x3333333333333333ULL) + ((value >> 2) & 0x3333333333333333ULL)
    return (((value + (value >> 4)) & 0x0F0F0F0F0F0F0F0FULL) * 0x0101010101010101ULL) >> 56


cdef inline int64_t count_ngrams(int64_t word_count, int64_t min_n, int64_t max_n) noexcept nogil:
    cdef int64_t length_count = max(0, min(max_n, word_count) - min_n + 1)
    return length_count * (word_count - min_n + 1) - length_count * (length_count - 1) // 2


cdef inline uint32_t select_u32(bint condition, uint32_t if_true, uint32_t if_false) noexcept nogil:
    """Select a value without a branch. `condition` must be 0 or 1."""
    return if_false ^ ((if_true ^ if_false) & -<uint32_t>condition)

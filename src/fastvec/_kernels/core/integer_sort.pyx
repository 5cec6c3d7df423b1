"""Integer sorts. Each overwrites both of its arrays and returns the one with the result."""

from libc.string cimport memset

from ..simd.dispatch cimport Primitives, get_primitives
from .common cimport bit_length
from .interrupts cimport poll_interrupt_after

ctypedef fused item_t:
    uint32_t
    uint64_t

cdef enum:
    # The counters of one pass, and the cache lines that it writes, fit in the L1 cache.
    MAX_DIGIT_BITS = 11
    # For fewer items, insertion sort is faster than clearing the counters.
    MIN_RADIX_COUNT = 24


cdef union CounterPair:
    uint32_t[2] by_pass
    uint64_t packed


cdef item_t* radix_sort(
    item_t* items, item_t* scratch, size_t count, int shift, int key_bits
) except NULL nogil:
    """Sort stably by `key_bits` <= 32 bits starting at `shift`. Higher bits must be zero."""
    # One scan builds the histograms of two passes, and one 64-bit addition sums both.
    cdef CounterPair[1 << MAX_DIGIT_BITS] offsets
    cdef int max_digit_bits = min(MAX_DIGIT_BITS, bit_length(count) + 1)
    cdef int pass_index, pass_count = max(1, (key_bits + max_digit_bits - 1) // max_digit_bits)
    cdef int digit_bits = (key_bits + pass_count - 1) // pass_count, parity
    cdef uint32_t target_index, mask = (1 << digit_bits) - 1
    cdef size_t i, digit
    for pass_index in range(pass_count):
        parity = pass_index & 1
        if not parity:
            memset(offsets, 0, (mask + 1) * sizeof(CounterPair))
            for i in range(count):
                item = items[i] >> shift
                offsets[item & mask].by_pass[0] += 1
                offsets[item >> digit_bits & mask].by_pass[1] += 1
            prefix_sum = 0
            for digit in range(<size_t>mask + 1):
                offsets[digit].packed, prefix_sum = prefix_sum, prefix_sum + offsets[digit].packed
        for i in range(count):
            item = items[i]
            digit = item >> shift & mask
            target_index = offsets[digit].by_pass[parity]
            offsets[digit].by_pass[parity] = target_index + 1
            scratch[target_index] = item
        items, scratch = scratch, items
        shift += digit_bits
        poll_interrupt_after(count, count)
    return items


cdef uint64_t* sort_by_high_half(
    uint64_t* items, uint64_t* scratch, size_t count, int key_bits
) except NULL nogil:
    """Sort stably by a key of `key_bits` bits in the high half of each item."""
    if count >= MIN_RADIX_COUNT:
        return radix_sort(items, scratch, count, 32, key_bits)
    for i in range(count):
        insert_index = i
        while insert_index and scratch[insert_index - 1] >> 32 > items[i] >> 32:
            scratch[insert_index] = scratch[insert_index - 1]
            insert_index -= 1
        scratch[insert_index] = items[i]
    return scratch


cdef const uint32_t* sort_keys(
    uint32_t* keys, uint32_t* scratch, size_t count, int shift, int key_bits
) except NULL nogil:
    """Sort keys by their top `key_bits` bits, starting at `shift`. Both arrays must be padded."""
    cdef const Primitives* simd = get_primitives()
    if count > simd.max_sort_count:
        return radix_sort(keys, scratch, count, shift, key_bits)
    simd.sort(keys, count, scratch)
    return scratch

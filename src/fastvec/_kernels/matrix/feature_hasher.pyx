"""The consumer without a vocabulary: a term's column index is derived from its MurmurHash3."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t

from ..analysis.stage cimport Block, Stage
from ..core.common cimport Span, bit_length, load32, select_u32
from ..core.interrupts cimport poll_interrupt
from ..core.memory cimport Buffer
from ..core.strings cimport decode_string
from ..input.chunks cimport Chunk
from .csr_builder cimport RowBuilder


cdef inline uint32_t rotate_left(uint32_t value, int shift) noexcept nogil:
    return value << shift | value >> (32 - shift)


cdef inline uint32_t mix_block(uint32_t block) noexcept nogil:
    return rotate_left(block * 0xCC9E2D51U, 15) * 0x1B873593U


cdef inline uint32_t update_state(uint32_t state, const uint8_t* text) noexcept nogil:
    return rotate_left(state ^ mix_block(load32(text)), 13) * 5 + 0xE6546B64U


cdef inline uint32_t compute_murmur3(
    const uint8_t* text, uint32_t size, uint32_t unrolled_count
) noexcept nogil:
    """Austin Appleby's MurmurHash3, x86 32-bit, with seed 0. `text` must be padded."""
    cdef uint32_t i, state, block_count = size // 4
    cdef uint32_t[4] states
    # Always hashing `unrolled_count` 4-byte blocks is faster than mispredicting the loop exit.
    states[0] = 0
    for i in range(unrolled_count):
        states[i + 1] = update_state(states[i], text + 4 * i)
    state = states[min(block_count, unrolled_count)]
    for i in range(unrolled_count, block_count):
        state = update_state(state, text + 4 * i)
    state ^= mix_block(load32(text + 4 * block_count) & ((1U << 8 * (size % 4)) - 1)) ^ size
    state = (state ^ state >> 16) * 0x85EBCA6BU
    state = (state ^ state >> 13) * 0xC2B2AE35U
    return state ^ state >> 16


cdef inline int hash_terms(
    const uint8_t* text, const Span* spans, int64_t count, uint32_t* hashes, uint32_t unrolled_count
) except -1 nogil:
    for i in range(count):
        hashes[i] = compute_murmur3(
            text + spans[i].start, spans[i].stop - spans[i].start, unrolled_count
        )
        poll_interrupt(i)
    return 0


cdef inline bint are_terms_short(const Span* spans, int64_t count) noexcept nogil:
    """Return whether all sampled terms are < 8 bytes, as is typical of character n-grams."""
    for i in range(0, count, 61):
        if spans[i].stop - spans[i].start >= 8:
            return False
    return True


@cython.final
cdef class HashCounter:
    cdef Stage stage
    cdef uint32_t column_count
    cdef bint has_signs
    cdef RowBuilder rows
    cdef Buffer keys

    def __cinit__(self, Stage stage not None, uint32_t column_count, bint has_signs):
        self.stage = stage
        self.column_count = column_count
        self.has_signs = has_signs
        self.rows = RowBuilder()
        self.keys = Buffer.create(sizeof(uint32_t))

    def count_rows(self, Chunk chunk not None, allocator):
        cdef Block block
        self.stage.start(chunk)
        with nogil:
            while self.stage.read_block(&block):
                if block.has_surrogates:
                    reject_surrogates(&block)
                self.add_block(&block)
        self.stage.stop()
        return self.rows.take_chunk(allocator)

    cdef int add_block(self, const Block* block) except -1 nogil:
        cdef int64_t row, i, length, count = block.offsets[block.document_count]
        keys = <uint32_t*>self.keys.reserve(count)
        cdef uint32_t column_count = self.column_count, sign_bits = self.has_signs
        cdef uint32_t is_negative, column
        cdef int key_bits = bit_length(column_count - 1) + sign_bits
        if are_terms_short(block.spans, count):
            hash_terms(block.text, block.spans, count, keys, 1)
        else:
            hash_terms(block.text, block.spans, count, keys, 3)
        for i in range(count):
            is_negative = <int32_t>keys[i] < 0
            column = select_u32(is_negative, -keys[i], keys[i])
            if column_count & (column_count - 1):
                column %= column_count
            else:
                column &= column_count - 1
            keys[i] = column << sign_bits | is_negative & sign_bits
        self.rows.reserve_rows(block.document_count, count)
        for row in range(block.document_count):
            length = block.offsets[row + 1] - block.offsets[row]
            self.rows.add_keys(keys + block.offsets[row], length, key_bits, self.has_signs, length)
        return 0


cdef int reject_surrogates(const Block* block) except -1 with gil:
    """Raise for a lone surrogate: the hash is defined on UTF-8, which cannot encode it."""
    for row in range(block.document_count):
        for i in range(block.offsets[row], block.offsets[row + 1]):
            span = block.spans[i]
            try:
                decode_string(block.text + span.start, span.stop - span.start).encode()
            except UnicodeEncodeError as error:
                error.reason += f" (in document {block.first_document_index + row})"
                raise
    return 0

"""Finds tokens: the runs of one class of characters."""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from ..core cimport utf8
from ..core.common cimport Span, popcount64
from ..core.interrupts cimport poll_interrupt
from ..core.memory cimport Buffer
from ..simd.dispatch cimport get_primitives
from .character_table cimport CJK, JOINER, KATAKANA, MARK, NONSPACING, SOUTHEAST_ASIAN, WORD
from .character_table cimport CharacterTable, get_flags
from .stage cimport Block, Stage


@cython.final
cdef class RunTokenizer(Stage):
    """Splits a TextReader's documents into runs of `min_length` or more token characters.

    `ascii_bitmap` is the 16-byte character class that the `classify_bytes` primitive takes.
    """

    cdef uint8_t[16] ascii_bitmap
    cdef uint32_t min_length
    cdef Buffer masks, continuation_masks, prefix_counts, spans, offsets

    def __cinit__(self, Stage source not None, bytes ascii_bitmap not None, uint32_t min_length):
        self.source = source
        memcpy(self.ascii_bitmap, <const char*>ascii_bitmap, min(len(ascii_bitmap), 16))
        self.min_length = min_length
        self.masks = Buffer.create(sizeof(uint64_t))
        self.continuation_masks = Buffer.create(sizeof(uint64_t))
        self.prefix_counts = Buffer.create(sizeof(uint32_t))
        self.spans = Buffer.create(sizeof(Span))
        self.offsets = Buffer.create(sizeof(int64_t))

    cdef int transform_block(self, Block* block) except -1 nogil:
        cdef uint32_t end, size = block.spans[block.document_count - 1].stop + 1
        cdef int64_t row, mask_count = size // 64 + 1
        masks = <uint64_t*>self.masks.reserve(mask_count + 1)
        prefix_counts = <uint32_t*>self.prefix_counts.reserve(mask_count)
        spans = <Span*>self.spans.reserve(size // 2)
        offsets = <int64_t*>self.offsets.reserve(block.document_count + 1)

        cdef uint64_t* continuation_masks = NULL
        if self.min_length > 1 and not block.is_ascii:
            continuation_masks = <uint64_t*>self.continuation_masks.reserve(mask_count + 1)
            continuation_masks[mask_count] = 0
        get_primitives().classify_bytes(
            block.text, mask_count, self.ascii_bitmap, masks, continuation_masks
        )
        masks[mask_count] = 0
        if continuation_masks:
            clear_single_characters(masks, continuation_masks, mask_count)
        mark_edges(masks, mask_count, self.min_length > 1 and block.is_ascii)
        # Edges alternate between starts and stops, so their indices form an array of spans.
        get_primitives().extract_bit_indices(masks, mask_count, <uint32_t*>spans, prefix_counts)
        for row in range(block.document_count):
            end = block.spans[row].stop
            offsets[row + 1] = (
                prefix_counts[end // 64] + popcount64(masks[end // 64] << (63 - end % 64))
            ) // 2
        block.spans = spans
        block.offsets = offsets
        if self.min_length > 2:
            drop_short_tokens(block, self.min_length)
        return 0


cdef void clear_single_characters(
    uint64_t* masks, const uint64_t* continuation_masks, int64_t count
) noexcept nogil:
    """Clear each run of set bits that is one UTF-8 character. Reads `count` + 1 of each mask."""
    cdef uint64_t mask, leads, continuations, next_bit, has_next, has_previous = 0, carry = 0
    for i in range(count):
        mask, continuations = masks[i], continuation_masks[i]
        leads = mask & ~continuations
        # The bytes of the characters that precede a token character. A carry through the
        # continuation bytes of the next mask finds its first character.
        next_bit = (continuation_masks[i + 1] + 1) & ~continuation_masks[i + 1] & masks[i + 1]
        next_bit = <uint64_t>(next_bit != 0) << 63
        has_next = leads >> 1 | next_bit
        for _ in range(3):
            has_next |= (has_next & continuations) >> 1
        # The bytes of the characters that follow a token character: the lead bytes, then a carry
        # through their continuation bytes.
        leads &= mask << 1 | carry
        has_previous = (leads << 1 | has_previous >> 63) & continuations
        has_previous = leads | continuations & ~(continuations + has_previous)
        masks[i] = mask & (has_next | has_previous)
        carry = mask >> 63


cdef void mark_edges(uint64_t* masks, int64_t count, bint skip_single_bytes) noexcept nogil:
    """Replace each run of set bits by its first bit and the bit after its last."""
    cdef uint64_t mask, filtered, carry = 0, filtered_carry = 0
    for i in range(count):
        filtered = mask = masks[i]
        if skip_single_bytes:
            filtered &= mask << 1 | carry | mask >> 1 | masks[i + 1] << 63
        masks[i] = filtered ^ (filtered << 1 | filtered_carry)
        carry, filtered_carry = mask >> 63, filtered >> 63


cdef void drop_short_tokens(Block* block, uint32_t min_length) noexcept nogil:
    cdef int64_t row, i = 0, output_count = 0, stop
    cdef Span* spans = block.spans
    cdef const uint8_t* text = block.text
    for row in range(block.document_count):
        stop = block.offsets[row + 1]
        while i < stop:
            span = spans[i]
            spans[output_count] = span
            output_count += utf8.has_min_length(text, span.start, span.stop, min_length)
            i += 1
        block.offsets[row + 1] = output_count


@cython.final
cdef class BoundaryTrimmer(Stage):
    r"""Applies a pattern's `\b`: trims each run to its first and last word boundary."""

    cdef CharacterTable table
    cdef bint at_start, at_stop
    cdef uint32_t min_length

    def __cinit__(
        self,
        Stage source not None,
        CharacterTable table not None,
        bint at_start,
        bint at_stop,
        uint32_t min_length,
    ):
        self.source = source
        self.table = table
        self.at_start = at_start
        self.at_stop = at_stop
        self.min_length = min_length

    cdef int transform_block(self, Block* block) except -1 nogil:
        cdef const uint8_t* text = block.text
        for i in range(block.offsets[block.document_count]):
            span = &block.spans[i]
            while (
                self.at_start
                and span.start < span.stop
                and not self.is_word_boundary(text, span.start)
            ):
                span.start += utf8.get_width(text[span.start])
            while (
                self.at_stop
                and span.start < span.stop
                and not self.is_word_boundary(text, span.stop)
            ):
                span.stop = utf8.find_previous(text, span.stop)
        drop_short_tokens(block, self.min_length)
        return 0

    cdef inline int is_word_boundary(self, const uint8_t* text, uint32_t offset) except -1 nogil:
        """Return whether `offset` is a word boundary."""
        follows_word = self.is_word(text + utf8.find_previous(text, offset)) if offset else 0
        return self.is_word(text + offset) != follows_word

    cdef inline int is_word(self, const uint8_t* text) except -1 nogil:
        if text[0] >= utf8.WORD_PLACEHOLDER:
            return text[0] == utf8.WORD_PLACEHOLDER
        return get_flags(self.table, utf8.decode(text)) & WORD != 0


@cython.final
cdef class BigramSplitter(Stage):
    """Replaces the long runs of unsegmented scripts in each token by overlapping bigrams.

    A run is long if it has `min_cjk_length` or `min_southeast_asian_length` base characters and
    is not all KATAKANA. Other tokens, and the remainders of a split one, must have `min_length`
    characters. If `is_prefiltered`, the source has dropped the shorter tokens.
    """

    cdef CharacterTable table
    cdef uint32_t min_length, min_cjk_length, min_southeast_asian_length
    cdef bint is_prefiltered
    cdef Buffer spans

    def __cinit__(
        self,
        Stage source not None,
        CharacterTable table not None,
        uint32_t min_length,
        bint is_prefiltered,
        uint32_t min_cjk_length,
        uint32_t min_southeast_asian_length,
    ):
        self.source = source
        self.table = table
        self.min_length = min_length
        self.is_prefiltered = is_prefiltered
        self.min_cjk_length = min_cjk_length
        self.min_southeast_asian_length = min_southeast_asian_length
        self.spans = Buffer.create(sizeof(Span))

    cdef int transform_block(self, Block* block) except -1 nogil:
        if not block.has_bigram_script:
            if not self.is_prefiltered:
                drop_short_tokens(block, self.min_length)
            return 0
        cdef int64_t document_index, token_index = 0, output_count = 0
        cdef int64_t token_count = block.offsets[block.document_count]
        # Every character of these scripts takes at least 3 bytes.
        cdef uint32_t min_run_bytes = 3 * min(self.min_cjk_length, self.min_southeast_asian_length)
        # Each output token starts at a distinct byte.
        cdef Span* spans = <Span*>self.spans.reserve(
            block.spans[token_count - 1].stop if token_count else 0
        )
        for document_index in range(block.document_count):
            stop = block.offsets[document_index + 1]
            if self.is_prefiltered and not block.has_bigram_script[document_index]:
                size = (stop - token_index) * sizeof(Span)
                memcpy(spans + output_count, block.spans + token_index, size)
                output_count += stop - token_index
                token_index = stop
            while token_index < stop:
                token = block.spans[token_index]
                if self.is_prefiltered and token.stop - token.start < min_run_bytes:
                    spans[output_count] = token
                    output_count += 1
                else:
                    output_count += self.split_token(block.text, token, spans + output_count)
                token_index += 1
            block.offsets[document_index + 1] = output_count
        block.spans = spans
        return 0

    cdef inline int read_flags(self, const uint8_t* text) except -1 nogil:
        return 0 if text[0] < 0x80 else get_flags(self.table, utf8.decode(text))

    cdef int64_t split_token(self, const uint8_t* text, Span token, Span* output) except -1 nogil:
        cdef uint32_t width, minimum
        cdef size_t run_start, offset = token.start, remainder_start = token.start
        cdef int64_t output_count = 0, base_count
        cdef int flags, script, common_flags
        while offset < token.stop:
            flags = read_script_flags(self.table, text + offset, &width)
            script = flags & (CJK | SOUTHEAST_ASIAN)
            run_start = offset
            offset += width
            if not (script and flags & WORD):
                continue
            base_count, common_flags = 1, flags
            while offset < token.stop:
                flags = read_script_flags(self.table, text + offset, &width)
                if not flags & script:
                    break
                common_flags &= flags
                base_count += not flags & NONSPACING
                offset += width
                poll_interrupt(offset >> 2)
            minimum = self.min_cjk_length if script == CJK else self.min_southeast_asian_length
            if base_count >= minimum and not common_flags & KATAKANA:
                output_count += self.write_remainder(
                    text, Span(remainder_start, run_start), output + output_count
                )
                output_count += self.write_bigrams(
                    text, Span(run_start, offset), base_count, output + output_count
                )
                remainder_start = offset
        return output_count + self.write_remainder(
            text, Span(remainder_start, token.stop), output + output_count
        )

    cdef inline int64_t write_bigrams(
        self, const uint8_t* text, Span run, int64_t base_count, Span* output
    ) except -1 nogil:
        """Return the bigram count. A single base character is kept."""
        cdef int64_t index = 0, bigram_count = max(1, base_count - 1)
        cdef uint32_t offset = run.start
        if run.stop - run.start == 3 * base_count:  # Only base characters of 3 bytes.
            while index < bigram_count:
                for _ in range(8):  # Writes into the padding, so most runs take one iteration.
                    output[index] = Span(offset, offset + 6)
                    offset += 3
                    index += 1
        else:
            while index < base_count:
                if not self.read_flags(text + offset) & NONSPACING:
                    output[index].start = offset
                    if index >= 2:
                        output[index - 2].stop = offset
                    index += 1
                offset += utf8.get_width(text[offset])
                poll_interrupt(offset >> 2)
        output[bigram_count - 1].stop = run.stop
        return bigram_count

    cdef inline int write_remainder(
        self, const uint8_t* text, Span span, Span* output
    ) except -1 nogil:
        """Write `span` without leading marks or a trailing joiner; return whether it is a token."""
        while span.start < span.stop and self.read_flags(text + span.start) & (MARK | JOINER):
            span.start += utf8.get_width(text[span.start])
        if span.start == span.stop:
            return 0
        cdef uint32_t last_offset = utf8.find_previous(text, span.stop)
        if self.read_flags(text + last_offset) & JOINER:
            span.stop = last_offset
        output[0] = span
        return utf8.has_min_length(text, span.start, span.stop, self.min_length)


cdef inline int read_script_flags(
    CharacterTable table, const uint8_t* text, uint32_t* width
) except -1 nogil:
    """Set `width`, and return the flags if the character can belong to a run, or else 0."""
    # Unlike `get_width`, a branch lets the processor read ahead through a run.
    if text[0] & 0xF0 == 0xE0:
        width[0] = 3
        return get_flags(table, utf8.decode(text))
    width[0] = utf8.get_width(text[0])
    return get_flags(table, utf8.decode(text)) if width[0] == 4 else 0

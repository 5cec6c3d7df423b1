"""Stages that materialize n-grams, as overlapping spans of their own text buffer."""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.string cimport memcpy

from ..core cimport utf8
from ..core.common cimport MAX_ELEMENT_COUNT, Span, count_ngrams
from ..core.interrupts cimport poll_interrupt, poll_interrupt_after
from ..core.memory cimport Buffer
from ..input.chunks cimport check_document_size
from .character_table cimport SPACE, CharacterTable, get_flags
from .stage cimport Block, Stage

cdef enum:
    # Spans are written in batches of this size, so most words need no data-dependent branch.
    # A batch reads and writes past its last item, within the padding of the buffers.
    SPAN_BATCH_SIZE = 8


@cython.final
cdef class NgramLimit(Stage):
    """Rejects a document with too many n-grams, where n-grams are ids and are not materialized."""

    cdef int64_t min_n, max_n

    def __cinit__(self, Stage source not None, int64_t min_n, int64_t max_n):
        self.source = source
        self.min_n = min_n
        self.max_n = max_n

    cdef int transform_block(self, Block* block) except -1 nogil:
        cdef int64_t row, word_count = block.offsets[block.document_count]
        if count_ngrams(word_count, self.min_n, self.max_n) > MAX_ELEMENT_COUNT:
            for row in range(block.document_count):
                word_count = block.offsets[row + 1] - block.offsets[row]
                ngram_count = count_ngrams(word_count, self.min_n, self.max_n)
                check_document_size(ngram_count, block.first_document_index + row)
        return 0


cdef class NgramStage(Stage):
    """A subclass writes units (words or characters) to `text`, then calls `add_ngrams`.

    With `only_longest`, each unit starts one n-gram at most; `PrefixLinks` can supply the others.
    """

    cdef int64_t min_n, max_n
    cdef bint only_longest
    cdef Buffer text, starts, spans, offsets
    cdef int64_t size, span_count, ngram_count, document_index

    def __cinit__(self, Stage source not None, int64_t min_n, int64_t max_n, bint only_longest, *_):
        self.source = source
        self.min_n = min_n
        self.max_n = max_n
        self.only_longest = only_longest
        self.text = Buffer.create(1)
        self.starts = Buffer.create(sizeof(uint32_t))
        self.spans = Buffer.create(sizeof(Span))
        self.offsets = Buffer.create(sizeof(int64_t))

    cdef int transform_block(self, Block* block) except -1 nogil:
        offsets = <int64_t*>self.offsets.reserve(block.document_count + 1)
        self.size = self.span_count = self.ngram_count = 0
        for row in range(block.document_count):
            self.document_index = block.first_document_index + row
            self.add_document(block, row)
            offsets[row + 1] = self.span_count
        block.text = <uint8_t*>self.text.reserve(0)
        block.spans = <Span*>self.spans.reserve(0)
        block.offsets = offsets
        return 0

    cdef int add_document(self, const Block* block, int64_t row) except -1 nogil:
        raise NotImplementedError

    cdef uint8_t* reserve_text(self, int64_t extra_size) except NULL nogil:
        check_document_size(self.size + extra_size, self.document_index)
        return <uint8_t*>self.text.reserve(self.size + extra_size)


cdef inline int add_ngrams(
    NgramStage stage, const uint32_t* starts, int64_t unit_count, int64_t min_n, uint32_t gap_size
) except -1 nogil:
    """Unit i runs from starts[i] to `gap_size` bytes before starts[i + 1]."""
    if unit_count < min_n:
        return 0
    cdef int64_t n, max_n = min(stage.max_n, unit_count)
    cdef int64_t new_count = count_ngrams(unit_count, min_n, max_n)
    stage.ngram_count += new_count
    if stage.ngram_count > MAX_ELEMENT_COUNT:
        check_document_size(stage.ngram_count, stage.document_index)
    if stage.only_longest:
        new_count = unit_count - min_n + 1
    if <size_t>(stage.span_count + new_count) >= stage.spans.capacity:
        stage.spans.reserve(stage.span_count + new_count)
    output = <Span*>stage.spans.data + stage.span_count
    stage.span_count += new_count
    if stage.only_longest:
        output = write_spans(starts, unit_count - max_n + 1, max_n, gap_size, output)
        stop = starts[unit_count] - gap_size
        for n in range(max_n - min_n):  # The last n-grams are shorter.
            output[n] = Span(starts[unit_count - max_n + 1 + n], stop)
    else:
        for n in range(min_n, max_n + 1):
            output = write_spans(starts, unit_count - n + 1, n, gap_size, output)
    return poll_interrupt_after(stage.span_count, new_count)


cdef inline Span* write_spans(
    const uint32_t* starts, int64_t count, int64_t n, uint32_t gap_size, Span* output
) except NULL nogil:
    """Write the first `count` >= 1 n-grams of `n` units, and return the end of the output."""
    cdef int64_t index = 0
    cdef Span[SPAN_BATCH_SIZE] batch  # It cannot alias `starts`, so the loop is vectorized.
    while True:
        for i in range(SPAN_BATCH_SIZE):
            batch[i].start = starts[index + i]
            batch[i].stop = starts[index + i + n] - gap_size
        memcpy(output + index, batch, sizeof(batch))
        index += SPAN_BATCH_SIZE
        if index >= count:
            return output + count
        poll_interrupt_after(index, SPAN_BATCH_SIZE)


cdef inline void write_consecutive(uint32_t* output, uint32_t first, int64_t count) noexcept nogil:
    for i in range(count):
        output[i] = first + <uint32_t>i


@cython.final
cdef class WordNgrams(NgramStage):
    """Joins tokens with spaces."""

    cdef int add_document(self, const Block* block, int64_t row) except -1 nogil:
        cdef const Span* words = block.spans + block.offsets[row]
        cdef int64_t word_count = block.offsets[row + 1] - block.offsets[row], offset = word_count
        starts = <uint32_t*>self.starts.reserve(word_count + 1)
        for i in range(word_count):
            offset += words[i].stop - words[i].start
        cdef uint8_t* text = self.reserve_text(offset)
        offset = self.size
        for i in range(word_count):
            starts[i] = offset
            offset += copy_word(block.text, words[i], text + offset)
            text[offset] = c" "
            offset += 1
        starts[word_count] = self.size = offset
        return add_ngrams(self, starts, word_count, self.min_n, 1)


cdef inline uint32_t copy_word(const uint8_t* text, Span word, uint8_t* target) noexcept nogil:
    cdef uint32_t size = word.stop - word.start
    if size <= 32:  # A fixed-size copy is inlined, and both buffers are padded.
        memcpy(target, text + word.start, 32)
    else:
        memcpy(target, text + word.start, size)
    return size


@cython.final
cdef class PaddedCharacterNgrams(NgramStage):
    """The `char_wb` analyzer: characters of each word, with a space on either side."""

    # For each byte of the current document's text, the number of characters before it.
    cdef Buffer prefix_counts

    def __cinit__(self, *_):
        self.prefix_counts = Buffer.create(sizeof(uint32_t))

    cdef int add_document(self, const Block* block, int64_t row) except -1 nogil:
        cdef const Span* words = block.spans + block.offsets[row]
        cdef int64_t i, word_count = block.offsets[row + 1] - block.offsets[row]
        cdef int64_t size = 2 * word_count, offset = 0, unit_count = 0, first_unit = 0, stop_unit
        cdef uint32_t start = self.size
        for i in range(word_count):
            size += words[i].stop - words[i].start
        text = self.reserve_text(size) + start
        self.size += size
        for i in range(word_count):
            text[offset] = c" "
            offset += copy_word(block.text, words[i], text + offset + 1) + 2
            text[offset - 1] = c" "

        starts = <uint32_t*>self.starts.reserve(size + 1)
        cdef uint32_t* prefix_counts = NULL
        if block.is_ascii:
            write_consecutive(starts, start, size + 1)
        else:
            prefix_counts = <uint32_t*>self.prefix_counts.reserve(size + 1)
            for offset in range(size + 1):
                starts[unit_count] = start + offset
                prefix_counts[offset] = unit_count
                unit_count += text[offset] & 0xC0 != 0x80
        offset = 0
        for i in range(word_count):
            offset += words[i].stop - words[i].start + 2
            stop_unit = prefix_counts[offset] if prefix_counts else offset
            unit_count = stop_unit - first_unit
            # A word shorter than `min_n` is emitted once, as a single n-gram.
            add_ngrams(self, starts + first_unit, unit_count, min(self.min_n, unit_count), 0)
            first_unit = stop_unit
        return 0


@cython.final
cdef class CharacterNgrams(NgramStage):
    """The `char` analyzer. A run of two or more whitespace characters becomes one space."""

    cdef CharacterTable table

    def __cinit__(self, _source, _min_n, _max_n, _only_longest, CharacterTable table not None):
        self.table = table

    cdef int add_document(self, const Block* block, int64_t row) except -1 nogil:
        cdef Span document = block.spans[row]
        cdef uint8_t* text = self.reserve_text(document.stop - document.start)
        starts = <uint32_t*>self.starts.reserve(document.stop - document.start + 1)
        cdef const uint8_t* source = block.text + document.start
        cdef const uint8_t* end = block.text + document.stop
        cdef int64_t unit_count = 0, offset = self.size
        cdef uint32_t width
        cdef bint is_space, was_space = False
        if is_single_spaced_ascii(source, end - source):
            unit_count = end - source
            memcpy(text + offset, source, unit_count)
            write_consecutive(starts, offset, unit_count)
            offset += unit_count
            source = end
        while source < end:
            width = 1 if source[0] < 0x80 else utf8.get_width(source[0])
            is_space = get_flags(self.table, utf8.decode(source)) & SPACE != 0
            if is_space & was_space:
                offset = starts[unit_count - 1] + 1
                text[offset - 1] = c" "
            else:
                memcpy(text + offset, source, 4)
                starts[unit_count] = offset
                unit_count += 1
                offset += width
            was_space = is_space
            source += width
            poll_interrupt(end - source)
        starts[unit_count] = self.size = offset
        return add_ngrams(self, starts, unit_count, self.min_n, 0)


cdef inline bint is_single_spaced_ascii(const uint8_t* text, int64_t size) noexcept nogil:
    """Return whether the text is ASCII with no two adjacent bytes <= 32. Reads text[size]."""
    cdef uint8_t all_bits = 0, min_pair = 0xFF
    for i in range(size):
        all_bits |= text[i]
        min_pair = min(min_pair, max(text[i], text[i + 1]))
    return all_bits < 0x80 and min_pair > 32

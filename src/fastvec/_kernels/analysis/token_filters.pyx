"""Stages that drop or replace tokens."""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t

from ..core.common cimport INVALID_ID, UINT32_MAX, Span
from ..core.memory cimport Buffer
from ..core.strings cimport append_utf8, decode_string
from ..vocabulary.word_table cimport WordTable
from .stage cimport Block, Stage


# Limits of one thread's stem cache. The vocabulary of most natural-language corpora fits.
cdef enum:
    MAX_CACHED_WORDS = 1 << 18
    MAX_CACHED_BYTES = 1 << 22


@cython.final
cdef class StopFilter(Stage):
    cdef WordTable stop_words
    cdef Buffer ids

    def __cinit__(self, Stage source not None, WordTable stop_words not None):
        self.source = source
        self.stop_words = stop_words
        self.ids = Buffer.create(sizeof(uint32_t))

    cdef int transform_block(self, Block* block) except -1 nogil:
        cdef int64_t row, stop, i = 0, output_count = 0, count = block.offsets[block.document_count]
        ids = <uint32_t*>self.ids.reserve(count)
        cdef Span* spans = block.spans
        self.stop_words.look_up(block.text, spans, count, ids, False)
        for row in range(block.document_count):
            stop = block.offsets[row + 1]
            while i < stop:
                spans[output_count] = spans[i]
                output_count += ids[i] == INVALID_ID
                i += 1
            block.offsets[row + 1] = output_count
        return 0


@cython.final
cdef class Stemmer(Stage):
    """Replaces each token with its stem. `stem_words(words)` is called for cache misses."""

    cdef object stem_words
    cdef WordTable words
    cdef Buffer ids, stem_text, stems
    cdef int64_t size, word_bytes

    def __cinit__(self, Stage source not None, stem_words):
        self.source = source
        self.stem_words = stem_words
        self.clear_cache()
        self.ids = Buffer.create(sizeof(uint32_t))
        self.stem_text = Buffer.create(1)
        self.stems = Buffer.create(sizeof(Span))

    cdef int clear_cache(self) except -1 with gil:
        self.words = WordTable()
        self.size = self.word_bytes = 0
        return 0

    cdef int transform_block(self, Block* block) except -1 nogil:
        if self.words.size > MAX_CACHED_WORDS or self.word_bytes + self.size > MAX_CACHED_BYTES:
            self.clear_cache()
        cdef int64_t i, cached_count = self.words.size, count = block.offsets[block.document_count]
        ids = <uint32_t*>self.ids.reserve(count)
        self.words.look_up(block.text, block.spans, count, ids, True)
        if self.words.size > cached_count:
            self.cache_new_stems(cached_count)
        cdef const Span* stems = <Span*>self.stems.data
        for i in range(count):
            block.spans[i] = stems[ids[i]]
        block.text = <uint8_t*>self.stem_text.reserve(0)
        return 0

    cdef int cache_new_stems(self, int64_t cached_count) except -1 with gil:
        spans = <Span*>self.stems.reserve(self.words.size)
        cdef int64_t id, size
        cdef list words = []
        for id in range(cached_count, self.words.size):
            word = self.words.get_word(id, &size)
            words.append(decode_string(word, size))
            self.word_bytes += size
        stems = self.stem_words(words)
        for id, stem in zip(range(cached_count, self.words.size), stems, strict=True):
            size = append_utf8(stem, self.stem_text, self.size)
            if size > UINT32_MAX:
                raise OverflowError("the distinct stems of one document must total < 4 GiB")
            spans[id] = Span(self.size, size)
            self.size = size
        return 0

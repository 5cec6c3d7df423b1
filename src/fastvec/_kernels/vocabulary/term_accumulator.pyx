"""The consumer of a fit: assigns term ids, and accumulates document and term frequencies."""

cimport cython
from libc.stdint cimport int64_t, uint32_t
from libc.string cimport memcpy

from ..analysis.stage cimport Block, Stage
from ..core.memory cimport Buffer
from ..input.chunks cimport Chunk
from .frequency_counter cimport FrequencyCounter, FrequencyTotals
from .prefix_links cimport PrefixLinks
from .word_table cimport WordTable

import numpy as np


@cython.final
cdef class TermAccumulator:
    """One thread's part of a fit. All threads share `table` and `totals`.

    `prefix_links` completes a stage that emits only the longest n-grams.
    """

    cdef Stage stage
    cdef PrefixLinks prefix_links
    cdef WordTable table
    cdef FrequencyCounter counter
    cdef Buffer ids, offsets
    cdef readonly int64_t document_count, occurrence_count

    def __cinit__(
        self,
        Stage stage not None,
        WordTable table not None,
        FrequencyTotals totals not None,
        PrefixLinks prefix_links=None,
    ):
        self.stage = stage
        self.prefix_links = prefix_links
        self.table = table.create_view()
        self.counter = FrequencyCounter(totals)
        self.ids = Buffer.create(sizeof(uint32_t))
        self.offsets = Buffer.create(sizeof(int64_t))

    def count_terms(self, Chunk chunk not None):
        self.read_chunk(chunk, keep_ids=False)

    def count_and_encode(self, Chunk chunk not None, allocator):
        """Count a chunk; return its term ids, its documents' offsets and their maximum length."""
        cdef int64_t row, max_length = 0, token_count = self.read_chunk(chunk, keep_ids=True)
        cdef const int64_t* offsets = <int64_t*>self.offsets.data
        for row in range(chunk.document_count):
            max_length = max(max_length, offsets[row + 1] - offsets[row])
        return (
            self.ids.copy(token_count, np.uint32, allocator),
            self.offsets.copy(chunk.document_count + 1, np.int64, allocator),
            max_length,
        )

    cdef int64_t read_chunk(self, Chunk chunk, bint keep_ids) except -1:
        cdef Block block
        cdef int64_t row, count, id_count, start = 0, token_count = 0
        offsets = <int64_t*>self.offsets.reserve(chunk.document_count + 1)
        self.stage.start(chunk)
        with nogil:
            while self.stage.read_block(&block):
                count = block.offsets[block.document_count]
                ids = <uint32_t*>self.ids.reserve(start + count) + start
                self.table.look_up(block.text, block.spans, count, ids, True)
                if self.prefix_links is not None:
                    ids = self.prefix_links.expand_ids(self.table, &block, ids)
                    count = block.offsets[block.document_count]
                    if keep_ids:
                        memcpy(<uint32_t*>self.ids.reserve(start + count) + start, ids, 4 * count)
                id_count = self.table.size
                self.counter.add_documents(ids, block.offsets, block.document_count, id_count)
                token_count += count
                if keep_ids:
                    for row in range(block.document_count):
                        offsets[row + 1] = start + block.offsets[row + 1]
                    offsets += block.document_count
                    start = token_count
            self.counter.flush_carries()
        self.stage.stop()
        self.document_count += chunk.document_count
        self.occurrence_count += token_count
        return token_count

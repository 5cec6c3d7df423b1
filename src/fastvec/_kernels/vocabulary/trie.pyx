"""Traversals of an n-gram trie.

Nodes below `word_count` are words. Node `word_count + i` is node `prefixes[i]` followed by the word
`last_words[i]`. These keys are sorted, so a prefix precedes the nodes that extend it.
"""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.string cimport memcpy

from ..core.common cimport INVALID_ID, Span, get_pointer, select_u32
from ..core.interrupts cimport poll_interrupt
from ..core.memory cimport Buffer

import numpy as np

from ..core.memory import allocate


@cython.final
cdef class SubtreeRanker:
    """Ranks the nodes whose first word is in range(first_word, stop_word).

    They form one span per trie level. Only their entries of `ranks`, which must be zero, are
    written, so disjoint word ranges can run concurrently. `selected` is a mask over all nodes.
    """

    cdef const uint32_t[::1] prefixes
    cdef const uint8_t[::1] selected
    cdef uint32_t[::1] ranks
    cdef Buffer levels
    cdef int64_t depth
    cdef readonly int64_t selected_count

    def __cinit__(
        self,
        const uint32_t[::1] prefixes,
        const uint8_t[::1] selected,
        uint32_t[::1] ranks,
        uint32_t first_word,
        uint32_t stop_word,
    ):
        cdef int64_t node, level, selected_count = 0
        word_count = selected.shape[0] - prefixes.shape[0]
        cdef uint32_t node_count = 0, prefix = INVALID_ID
        cdef Span span = Span(first_word, stop_word)
        self.prefixes, self.selected, self.ranks = prefixes, selected, ranks
        self.levels = Buffer.create(sizeof(Span))
        with nogil:
            while span.start < span.stop:
                (<Span*>self.levels.reserve(self.depth))[self.depth] = span
                self.depth += 1
                span.start = word_count + bisect_left(prefixes, span.start)
                span.stop = word_count + bisect_left(prefixes, span.stop)
            # Until `assign_ranks`, `ranks` stores each node's count of selected descendants.
            for level in reversed(range(1, self.depth)):
                span = (<Span*>self.levels.data)[level]
                for node in reversed(range(<int64_t>span.start, <int64_t>span.stop)):
                    node_count = select_u32(prefixes[node - word_count] == prefix, node_count, 0)
                    node_count += ranks[node] + selected[node]
                    prefix = prefixes[node - word_count]
                    ranks[prefix] = node_count
            for node in range(first_word, stop_word):
                selected_count += ranks[node] + selected[node]
        self.selected_count = selected_count

    def assign_ranks(self, uint32_t next_rank):
        """Rank the selected nodes in lexicographic order; the others get INVALID_ID."""
        cdef const uint32_t[::1] prefixes = self.prefixes
        cdef const uint8_t[::1] selected = self.selected
        cdef uint32_t[::1] ranks = self.ranks
        cdef const Span* levels = <Span*>self.levels.data
        cdef int64_t node, level, word_count = selected.shape[0] - prefixes.shape[0]
        cdef uint32_t node_count, previous_prefix, prefix = INVALID_ID
        with nogil:
            for level in range(self.depth):
                for node in range(levels[level].start, levels[level].stop):
                    if level:
                        previous_prefix, prefix = prefix, prefixes[node - word_count]
                        next_rank = select_u32(
                            prefix == previous_prefix, next_rank, ranks[prefix] + selected[prefix]
                        )
                    node_count = ranks[node] + selected[node]
                    ranks[node] = next_rank
                    next_rank += node_count
            for level in range(self.depth):
                for node in range(levels[level].start, levels[level].stop):
                    ranks[node] = select_u32(selected[node] != 0, ranks[node], INVALID_ID)


cdef int64_t bisect_left(const uint32_t[::1] sorted_values, uint32_t value) noexcept nogil:
    cdef int64_t middle, start = 0, stop = sorted_values.shape[0]
    while start < stop:
        middle = (start + stop) // 2
        if sorted_values[middle] < value:
            start = middle + 1
        else:
            stop = middle
    return start


def join_words(
    const uint8_t[::1] text,
    const int64_t[::1] offsets,
    const uint32_t[::1] prefixes,
    const uint32_t[::1] last_words,
    const uint32_t[::1] nodes,
):
    """Return the packed term strings of `nodes`: their words, joined by spaces."""
    cdef int64_t i, offset, size, word_count = offsets.shape[0] - 1
    term_offsets = allocate(nodes.shape[0] + 1, np.int64)
    cdef int64_t[::1] offset_view = term_offsets
    with nogil:
        for i in range(nodes.shape[0]):
            node, size = nodes[i], 0
            while node >= word_count:
                word, node = last_words[node - word_count], prefixes[node - word_count]
                size += offsets[word + 1] - offsets[word] + 1
            offset_view[i + 1] = offset_view[i] + size + offsets[node + 1] - offsets[node]
    term_text = allocate(offset_view[nodes.shape[0]], np.uint8)
    cdef uint8_t[::1] output = term_text
    with nogil:
        for i in range(nodes.shape[0]):
            node, offset = nodes[i], offset_view[i + 1]
            while node >= word_count:
                word, node = last_words[node - word_count], prefixes[node - word_count]
                size = offsets[word + 1] - offsets[word]
                offset -= size + 1
                output[offset] = c" "
                memcpy(get_pointer(output) + offset + 1, get_pointer(text) + offsets[word], size)
            start = offset_view[i]
            memcpy(get_pointer(output) + start, get_pointer(text) + offsets[node], offset - start)
            poll_interrupt(i)
    return term_text, term_offsets

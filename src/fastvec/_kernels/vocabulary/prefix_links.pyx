"""Derives the shorter character n-grams at a position from the longest, without hashing them."""

from ..core cimport utf8
from ..core.common cimport INVALID_ID, prefetch
from ..core.interrupts cimport poll_interrupt_after
from .word_table cimport LOOKUP_BATCH_SIZE


cdef class PrefixLinks:
    """Links each n-gram of one table to its prefix of one character less, down to `min_n`."""

    def __cinit__(self, uint32_t min_n, uint32_t max_n):
        self.min_n, self.length_count = min_n, max_n - min_n + 1
        self.links = Buffer.create(sizeof(uint32_t))
        self.ids = Buffer.create(sizeof(uint32_t))

    cdef uint32_t* expand_ids(
        self, WordTable table, Block* block, const uint32_t* ids
    ) except NULL nogil:
        """Return the ids of a block's spans, each followed by those of its prefixes.

        `ids` must be padded. Afterwards, the block's offsets refer to the result.
        """
        cdef int64_t start = 0, stop = block.offsets[block.document_count], count = 0
        cdef int64_t row, i, previous_count, batch_size, capacity = 0
        while start < stop:
            batch_size = min(stop - start, <int64_t>LOOKUP_BATCH_SIZE)
            self.link_prefixes(table, block.text, block.spans + start, ids + start, batch_size)
            start += batch_size
            poll_interrupt_after(start * self.length_count, batch_size * self.length_count)
        for i in range(stop):  # A span has no more prefixes than bytes.
            capacity += min(block.spans[i].stop - block.spans[i].start, self.length_count)

        cdef const uint32_t* links = <uint32_t*>self.links.reserve(table.size)
        expanded = <uint32_t*>self.ids.reserve(capacity)
        start = 0
        for row in range(block.document_count):
            stop = block.offsets[row + 1]
            for i in range(start, stop):
                id, previous_count = ids[i], count
                while id != INVALID_ID:
                    expanded[count], id = id, ~links[id]
                    count += 1
                poll_interrupt_after(count, count - previous_count)
            block.offsets[row + 1], start = count, stop
        return expanded

    cdef int link_prefixes(
        self,
        WordTable table,
        const uint8_t* text,
        const Span* spans,
        const uint32_t* ids,
        int64_t count,
    ) except -1 nogil:
        """Insert the prefixes of a batch's new n-grams into `table`, transitively."""
        cdef Span[LOOKUP_BATCH_SIZE] prefixes
        cdef uint32_t[LOOKUP_BATCH_SIZE] new_ids, prefix_ids
        links = <uint32_t*>self.links.reserve(table.size)
        cdef int64_t i, new_count
        while count:
            new_count = 0
            for i in range(count):
                prefetch(links + ids[i])
            for i in range(count):
                if (
                    not links[ids[i]]
                    and utf8.has_min_length(text, spans[i].start, spans[i].stop, self.min_n + 1)
                ):
                    stop = utf8.find_previous(text, spans[i].stop)
                    prefixes[new_count] = Span(spans[i].start, stop)
                    new_ids[new_count] = ids[i]
                    new_count += 1
            table.look_up(text, prefixes, new_count, prefix_ids, True)
            links = <uint32_t*>self.links.reserve(table.size)
            for i in range(new_count):
                links[new_ids[i]] = ~prefix_ids[i]
            # The next round overwrites each item only after reading it.
            spans, ids, count = prefixes, prefix_ids, new_count
        return 0

"""Sorts packed words by their bytes and merges duplicates.

This is a sample sort: the words are partitioned once into key ranges, and each is sorted in cache.
"""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from ..core.common cimport bit_length, byteswap64, get_pointer, load64, prefetch
from ..core.integer_sort cimport sort_by_high_half
from ..core.interrupts cimport poll_interrupt, poll_interrupt_after
from ..core.memory cimport Buffer

import numpy as np

from ..core.memory import allocate

cdef enum:
    # A key is 7 bytes of a word, then the remaining length, or HAS_MORE_BYTES if that is > 7.
    KEY_BYTES = 7
    HAS_MORE_BYTES = 8
    MIN_RADIX_COUNT = 24
    PREFETCH_DISTANCE = 16
    # Words up to this size are copied with a fixed size, which needs no call and no branch.
    SHORT_COPY_BYTES = 32
    SAMPLES_PER_RANGE = 16


cdef struct Entry:
    uint64_t key
    uint32_t word
    # Set once the word is known to equal the one before it.
    uint32_t is_duplicate


# Entries whose words share their first `depth` bytes.
cdef struct Group:
    Entry* entries
    int64_t count
    int64_t depth
    # Whether the entries' keys are those at `depth`.
    bint has_keys


cdef struct PackedWords:
    const uint8_t* text
    const int64_t* offsets
    int64_t size


cdef inline uint64_t compute_key(
    const PackedWords* words, uint32_t word, int64_t depth
) noexcept nogil:
    cdef int64_t start = words.offsets[word] + depth
    cdef uint64_t key_bytes = 0
    cdef uint64_t remaining = min(words.offsets[word + 1] - start, <int64_t>HAS_MORE_BYTES)
    if start + 8 <= words.size:
        key_bytes = load64(words.text + start)
    elif remaining:
        memcpy(&key_bytes, words.text + start, remaining)
    mask = (1ULL << 8 * min(remaining, <uint64_t>KEY_BYTES)) - 1
    return byteswap64(key_bytes & mask) | remaining


cdef inline int64_t get_word_size(const PackedWords* words, uint32_t word) noexcept nogil:
    return words.offsets[word + 1] - words.offsets[word]


cdef inline void prefetch_bytes(
    const PackedWords* words, uint32_t word, int64_t depth, int64_t byte_count
) noexcept nogil:
    """Prefetch `byte_count` <= 64 bytes, which may span two cache lines."""
    cdef const uint8_t* start = words.text + words.offsets[word] + depth
    prefetch(start)
    prefetch(start + byte_count - 1)


@cython.final
cdef class WordSorter:
    """Call the methods in the order of their definitions.

    Calls of one method may run concurrently, on disjoint words or disjoint entries.
    """

    cdef const uint8_t[::1] text
    cdef const int64_t[::1] offsets
    cdef PackedWords words
    cdef int range_bits
    # The minimum key of each range. The first is unused.
    cdef const uint64_t[::1] splitters
    cdef Buffer entries
    # Each word's range and, after `write_words`, its rank.
    cdef uint32_t[::1] rank_view
    cdef readonly object ranks

    def __cinit__(self, const uint8_t[::1] text, const int64_t[::1] offsets, int range_bits):
        """There are `2**range_bits` key ranges, which must be 1 if there are no words."""
        cdef int64_t i, word_count = offsets.shape[0] - 1
        cdef int64_t sample_count = SAMPLES_PER_RANGE << range_bits
        self.text, self.offsets, self.range_bits = text, offsets, range_bits
        self.words = PackedWords(get_pointer(text), &offsets[0], text.shape[0])
        self.rank_view = self.ranks = allocate(word_count, np.uint32)
        self.entries = Buffer.create(sizeof(Entry))
        self.entries.reserve(word_count)
        cdef uint64_t[::1] sample
        if range_bits:
            sample = sample_array = np.empty(sample_count, np.uint64)
            for i in range(sample_count):
                sample[i] = compute_key(&self.words, i * word_count // sample_count, 0)
            self.splitters = np.sort(sample_array)[::SAMPLES_PER_RANGE].copy()

    def assign_ranges(self, int64_t start, int64_t stop, int64_t[:, ::1] sizes_out):
        """Add the count and the bytes of the words from `start` to `stop` to their ranges' rows."""
        cdef const uint64_t* splitters = &self.splitters[0] if self.range_bits else NULL
        cdef PackedWords words = self.words
        cdef uint32_t* ranges = get_pointer(self.rank_view)
        cdef uint64_t[256] keys
        cdef int64_t i, block_size
        cdef uint32_t step
        with nogil:
            while start < stop:
                block_size = min(stop - start, 256)
                for i in range(block_size):
                    keys[i] = compute_key(&words, start + i, 0)
                # The binary searches of a block advance together, so that their loads overlap.
                step = 1 << self.range_bits >> 1
                while step:
                    for i in range(block_size):
                        index = ranges[start + i]
                        ranges[start + i] = index + step * (keys[i] >= splitters[index + step])
                    step >>= 1
                for i in range(start, start + block_size):
                    sizes_out[ranges[i], 0] += 1
                    sizes_out[ranges[i], 1] += get_word_size(&words, i)
                start += block_size

    def scatter_words(self, int64_t start, int64_t stop, int64_t[::1] cursors):
        """Write the words' entries. `cursors` has the index of the next one in each range."""
        cdef PackedWords words = self.words
        cdef const uint32_t* ranges = get_pointer(self.rank_view)
        cdef Entry* entries = <Entry*>self.entries.data
        with nogil:
            for word in range(start, stop):
                index = cursors[ranges[word]]
                cursors[ranges[word]] = index + 1
                entries[index] = Entry(compute_key(&words, word, 0), word, False)
                prefetch(entries + index + 4)

    def sort_ranges(self, const int64_t[::1] bounds):
        """Sort the entries between adjacent `bounds`. Return the count and bytes of duplicates."""
        cdef GroupSorter sorter = GroupSorter()
        sorter.words = self.words
        with nogil:
            for i in range(bounds.shape[0] - 1):
                sorter.sort(<Entry*>self.entries.data + bounds[i], bounds[i + 1] - bounds[i])
        return sorter.duplicate_count, sorter.duplicate_byte_count

    def write_words(
        self,
        int64_t start,
        int64_t stop,
        int64_t first_rank,
        int64_t first_byte,
        int64_t stop_byte,
        const int64_t[:, ::1] frequencies,
        uint8_t[::1] text_out,
        int64_t[::1] offsets_out,
        int64_t[:, ::1] frequencies_out,
    ):
        """Write the distinct words of whole ranges, and sum the frequencies of duplicates."""
        cdef const Entry* entries = <Entry*>self.entries.data
        cdef PackedWords words = self.words
        cdef uint32_t* ranks = get_pointer(self.rank_view)
        cdef uint8_t* output = get_pointer(text_out)
        cdef int64_t i, size, capacity, rank = first_rank - 1, offset = first_byte
        with nogil:
            for i in range(start, stop):
                if i + 2 * PREFETCH_DISTANCE < stop:
                    word = entries[i + 2 * PREFETCH_DISTANCE].word
                    prefetch(words.offsets + word)
                    prefetch(words.offsets + word + 1)
                    prefetch(&frequencies[word, 0])
                    prefetch(ranks + word)
                    prefetch_bytes(&words, entries[i + PREFETCH_DISTANCE].word, 0, SHORT_COPY_BYTES)
                word = entries[i].word
                if not entries[i].is_duplicate:
                    rank += 1
                    source, size = words.text + words.offsets[word], get_word_size(&words, word)
                    capacity = min(words.size - words.offsets[word], stop_byte - offset)
                    if size <= SHORT_COPY_BYTES <= capacity:
                        memcpy(output + offset, source, SHORT_COPY_BYTES)
                    else:
                        memcpy(output + offset, source, size)
                    offset += size
                    offsets_out[rank + 1] = offset
                ranks[word] = rank
                frequencies_out[rank, 0] += frequencies[word, 0]
                frequencies_out[rank, 1] += frequencies[word, 1]
                poll_interrupt(i)


@cython.final
@cython.internal
cdef class GroupSorter:
    """An MSD radix sort with 32-bit digits, for one thread.

    It is breadth-first, because common prefixes can be too long for recursion, and so that the
    next keys of all tied words are loaded together.
    """

    cdef PackedWords words
    cdef Buffer groups, next_groups, items, scratch
    cdef int64_t next_group_count, processed_count, duplicate_count, duplicate_byte_count

    def __cinit__(self):
        self.groups, self.next_groups = Buffer.create(sizeof(Group)), Buffer.create(sizeof(Group))
        self.items = Buffer.create(sizeof(uint64_t))
        self.scratch = Buffer.create(sizeof(Entry))

    cdef int sort(self, Entry* entries, int64_t count) except -1 nogil:
        cdef int64_t i, j, group_count
        self.push_group(Group(entries, count, 0, True))
        while self.next_group_count:
            group_count, self.next_group_count = self.next_group_count, 0
            groups = <Group*>self.groups.reserve(group_count)
            memcpy(groups, self.next_groups.data, group_count * sizeof(Group))
            for i in range(group_count):
                group = groups[i]
                for j in range(0 if group.has_keys else group.count):
                    prefetch_bytes(&self.words, group.entries[j].word, group.depth, 8)
            for i in range(group_count):
                self.sort_group(groups[i])
                self.processed_count += groups[i].count
                poll_interrupt_after(self.processed_count, groups[i].count)
        return 0

    cdef inline int push_group(self, Group group) except -1 nogil:
        if <size_t>self.next_group_count >= self.next_groups.capacity:
            self.next_groups.reserve(self.next_group_count)
        (<Group*>self.next_groups.data)[self.next_group_count] = group
        self.next_group_count += 1
        return 0

    cdef inline int sort_group(self, Group group) except -1 nogil:
        cdef Entry* entries = group.entries
        cdef uint64_t differences = 0
        cdef int shift = 0
        if not group.has_keys:
            for i in range(group.count):
                entries[i].key = compute_key(&self.words, entries[i].word, group.depth)
        if group.count < MIN_RADIX_COUNT:
            insertion_sort(entries, group.count)
        else:
            for i in range(group.count):
                differences |= entries[i].key ^ entries[0].key
            if differences:
                shift = self.sort_by_digit(group, bit_length(differences))
        return self.push_ties(group, shift)

    cdef int sort_by_digit(self, Group group, int key_bits) except -1 nogil:
        """Sort by the top 32 of the keys' low `key_bits` bits. Return the number of other bits."""
        cdef int shift = max(0, key_bits - 32)
        cdef uint64_t mask = (1ULL << (key_bits - shift)) - 1
        items = <uint64_t*>self.items.reserve(2 * group.count)
        scratch = <Entry*>self.scratch.reserve(group.count)
        for i in range(group.count):
            scratch[i] = group.entries[i]
            items[i] = (scratch[i].key >> shift & mask) << 32 | i
        items = sort_by_high_half(items, items + group.count, group.count, key_bits - shift)
        for i in range(group.count):
            group.entries[i] = scratch[<uint32_t>items[i]]
        return shift

    cdef inline int push_ties(self, Group group, int shift) except -1 nogil:
        """In a group sorted by `key >> shift`, mark duplicates and push the other tied words."""
        cdef Entry* entries = group.entries
        cdef int64_t i, start = 0, stop, next_depth = group.depth + KEY_BYTES
        while start + 1 < group.count:
            stop, key = start + 1, entries[start].key
            while stop < group.count and entries[stop].key >> shift == key >> shift:
                stop += 1
            if stop - start == 1:
                pass
            elif shift:
                self.push_group(Group(entries + start, stop - start, group.depth, True))
            elif key & 255 == HAS_MORE_BYTES:
                for i in range(start, stop):
                    prefetch(self.words.offsets + entries[i].word)
                self.push_group(Group(entries + start, stop - start, next_depth, False))
            else:
                for i in range(start + 1, stop):
                    entries[i].is_duplicate = True
                self.duplicate_count += stop - start - 1
                self.duplicate_byte_count += (stop - start - 1) * (group.depth + (key & 255))
            start = stop
        return 0


cdef inline void insertion_sort(Entry* entries, int64_t count) noexcept nogil:
    for i in range(1, count):
        entry, insert_index = entries[i], i
        while insert_index and entries[insert_index - 1].key > entry.key:
            entries[insert_index] = entries[insert_index - 1]
            insert_index -= 1
        entries[insert_index] = entry

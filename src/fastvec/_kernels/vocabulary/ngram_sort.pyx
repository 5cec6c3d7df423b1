"""Assigns ids to the n-grams of one length in lexicographic order, without building strings.

An n-gram's key is the trie node of its first n - 1 words and the id of its last word. Both are
already in lexicographic order, so sorting keys sorts n-grams. Occurrences are scattered into
buckets by prefix. Each bucket's distinct keys are found by hashing and sorted in cache, and a
second traversal in the same order gathers each occurrence's rank.
"""

cimport cython
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memset

from ..core.common cimport MAX_ELEMENT_COUNT, bit_length, folded_multiply, get_pointer, prefetch
from ..core.integer_sort cimport sort_by_high_half
from ..core.interrupts cimport poll_interrupt_after
from ..core.memory cimport Buffer
from .word_table cimport process_seeds

import numpy as np

from ..core.memory import allocate

cdef enum:
    # With more buckets, the cache lines that `scatter_keys` writes would not fit in cache.
    MAX_BUCKET_BITS = 11
    BUCKET_SIZE_BITS = 12
    # A large bucket has few distinct keys, so its hash table starts at a size that fits in cache.
    MAX_INITIAL_SLOT_BITS = 15

ctypedef fused frequency_t:
    uint32_t
    int64_t


# A sequence's write position in one bucket, and the document of its last occurrence there.
cdef struct Cursor:
    uint32_t* occurrence
    int64_t document


cdef struct Slot:
    # `key << 1 | 1`, or zero in an empty slot.
    uint32_t tag
    uint32_t id


cdef struct Counter:
    uint32_t last_document
    uint32_t document_frequency
    uint32_t term_frequency


@cython.final
cdef class NgramSorter:
    """Call the methods in the order of their definitions.

    All but `compute_bucket_offsets` and `assign_ids` may run concurrently. A sequence is one
    chunk's prefix nodes and word ids, one per token, with its document offsets.
    """

    cdef int64_t n, first_prefix, sequence_count, bucket_count
    cdef int word_bits, shift
    cdef readonly int64_t occurrence_count
    # For each sequence, the offset of its occurrences within each bucket.
    cdef Buffer sequence_offsets
    # For each bucket, its start offset and the node of its first n-gram.
    cdef Buffer bucket_offsets, first_nodes
    # Each is `key << 1`, plus 1 if it is its document's first in the bucket. `sort_buckets`
    # replaces the key by its rank within the bucket.
    cdef uint32_t[::1] occurrences
    # Whether `map_to_columns` has replaced the occurrences.
    cdef bint has_columns

    def __cinit__(
        self,
        int64_t n,
        int64_t first_prefix,
        int64_t prefix_count,
        int64_t word_count,
        int64_t sequence_count,
        int64_t capacity,
    ):
        cdef int bucket_bits = min(max(0, bit_length(capacity) - BUCKET_SIZE_BITS), MAX_BUCKET_BITS)
        self.n = n
        self.first_prefix = first_prefix
        self.word_bits = max(1, bit_length(max(1, word_count) - 1))
        self.shift = min(max(0, bit_length(prefix_count) - bucket_bits), 31 - self.word_bits)
        self.bucket_count = (prefix_count >> self.shift) + 1
        self.sequence_count = sequence_count
        self.sequence_offsets = Buffer.create(sizeof(int64_t))
        self.bucket_offsets = Buffer.create(sizeof(int64_t))
        self.first_nodes = Buffer.create(sizeof(int64_t))
        self.sequence_offsets.reserve(sequence_count * self.bucket_count)
        self.bucket_offsets.reserve(self.bucket_count + 1)
        self.first_nodes.reserve(self.bucket_count + 1)
        self.occurrences = allocate(capacity, np.uint32)

    cdef inline int64_t* get_sequence_offsets(self, int64_t sequence) noexcept nogil:
        return <int64_t*>self.sequence_offsets.data + sequence * self.bucket_count

    def compute_bucket_sizes(
        self, int64_t sequence, const uint32_t[::1] prefixes, const int64_t[::1] offsets
    ):
        """Count a sequence's occurrences in each bucket."""
        cdef int64_t* bucket_sizes = self.get_sequence_offsets(sequence)
        cdef int64_t row, i, first_prefix = self.first_prefix, n = self.n
        cdef int shift = self.shift
        with nogil:
            for row in range(offsets.shape[0] - 1):
                for i in range(offsets[row], offsets[row + 1] - n + 1):
                    bucket_sizes[(prefixes[i] - first_prefix) >> shift] += 1

    def compute_bucket_offsets(self, int64_t group_size):
        """Compute the offsets; return (size, start, stop) bucket groups for `sort_buckets`."""
        offsets = <int64_t*>self.bucket_offsets.data
        cdef int64_t sequence, bucket, start = 0
        # Within a bucket, each sequence's occurrences follow those of the one before.
        for sequence in range(self.sequence_count):
            sequence_offsets = self.get_sequence_offsets(sequence)
            for bucket in range(self.bucket_count):
                offsets[bucket + 1] += sequence_offsets[bucket]
                sequence_offsets[bucket] = offsets[bucket + 1] - sequence_offsets[bucket]
        groups = []
        for bucket in range(1, self.bucket_count + 1):
            offsets[bucket] += offsets[bucket - 1]
            if offsets[bucket] - offsets[start] >= group_size or bucket == self.bucket_count:
                groups.append((offsets[bucket] - offsets[start], start, bucket))
                start = bucket
        self.occurrence_count = offsets[self.bucket_count]
        return groups

    cdef Cursor* init_cursors(self, int64_t sequence, Buffer scratch) except NULL nogil:
        cursors = <Cursor*>scratch.reserve(self.bucket_count)
        cdef const int64_t* bucket_offsets = <int64_t*>self.bucket_offsets.data
        for bucket in range(self.bucket_count):
            offset = bucket_offsets[bucket] + self.get_sequence_offsets(sequence)[bucket]
            cursors[bucket] = Cursor(get_pointer(self.occurrences) + offset, -1)
        return cursors

    def scatter_keys(
        self,
        int64_t sequence,
        const uint32_t[::1] prefixes,
        const uint32_t[::1] words,
        const int64_t[::1] offsets,
    ):
        cdef Buffer scratch = Buffer.create(sizeof(Cursor))
        cdef Cursor* cursors = self.init_cursors(sequence, scratch)
        cdef int64_t row, i, first_prefix = self.first_prefix, n = self.n
        cdef int shift = self.shift, word_bits = self.word_bits
        cdef uint32_t key, prefix, mask = (1ULL << shift) - 1
        with nogil:
            for row in range(offsets.shape[0] - 1):
                for i in range(offsets[row], offsets[row + 1] - n + 1):
                    prefix = prefixes[i] - first_prefix
                    key = (prefix & mask) << word_bits | words[i + n - 1]
                    cursor = cursors[prefix >> shift]
                    cursors[prefix >> shift] = Cursor(cursor.occurrence + 1, row)
                    cursor.occurrence[0] = key << 1 | (cursor.document != row)
                    prefetch(cursor.occurrence + 16)

    def sort_buckets(self, int64_t start, int64_t stop, SortBuffers scratch not None, allocator):
        """Rank the occurrences of a group of buckets; return its distinct keys, in order."""
        distinct_counts = <int64_t*>self.first_nodes.data + 1
        cdef int64_t bucket, count = 0
        with nogil:
            for bucket in range(start, stop):
                distinct_counts[bucket] = self.sort_bucket(bucket, scratch, count)
                count += distinct_counts[bucket]
        return scratch.keys.copy(count, np.uint32, allocator)

    cdef int64_t sort_bucket(
        self, int64_t bucket, SortBuffers scratch, int64_t output_count
    ) except -1 nogil:
        cdef const int64_t* offsets = <int64_t*>self.bucket_offsets.data + bucket
        cdef int64_t i, count = offsets[1] - offsets[0]
        if count > MAX_ELEMENT_COUNT:
            raise OverflowError(
                f"n-gram prefix bucket has {count:,} occurrences; "
                f"the maximum per call is {MAX_ELEMENT_COUNT:,}"
            )
        cdef uint32_t* occurrences = get_pointer(self.occurrences) + offsets[0]
        cdef int64_t key_count = deduplicate_keys(occurrences, count, scratch)
        items = <uint64_t*>scratch.items.reserve(2 * key_count)
        items = sort_by_high_half(items, items + key_count, key_count, self.shift + self.word_bits)
        keys = <uint32_t*>scratch.keys.reserve(output_count + key_count) + output_count
        shifted_ranks = <uint32_t*>scratch.slots.data
        for i in range(key_count):
            keys[i], shifted_ranks[<uint32_t>items[i]] = items[i] >> 32, i << 1
        for i in range(count):
            occurrences[i] = shifted_ranks[occurrences[i] >> 1] | occurrences[i] & 1
        return key_count

    def assign_ids(self, int64_t first_node):
        """Assign node ids to the sorted n-grams, and return their number."""
        first_nodes = <int64_t*>self.first_nodes.data
        first_nodes[0] = first_node
        for bucket in range(self.bucket_count):
            first_nodes[bucket + 1] += first_nodes[bucket]
        return first_nodes[self.bucket_count] - first_node

    def write_ngrams(
        self,
        int64_t start,
        int64_t stop,
        const uint32_t[::1] keys,
        SortBuffers scratch not None,
        uint32_t[::1] prefixes_out,
        uint32_t[::1] last_words_out,
        frequency_t[:, ::1] frequencies_out,
    ):
        """Write a group's rows of the outputs, which have one for each n-gram of this length.

        `keys` is the group's result from `sort_buckets`.
        """
        cdef const int64_t* offsets = <int64_t*>self.bucket_offsets.data
        cdef const int64_t* first_nodes = <int64_t*>self.first_nodes.data
        cdef const uint32_t* bucket_keys = get_pointer(keys)
        cdef int64_t bucket, i, first_row, key_count
        cdef int word_bits = self.word_bits
        cdef uint32_t base_prefix, word_mask = (1ULL << word_bits) - 1
        with nogil:
            for bucket in range(start, stop):
                first_row = first_nodes[bucket] - first_nodes[0]
                key_count = first_nodes[bucket + 1] - first_nodes[bucket]
                counters = <Counter*>scratch.counters.reserve(key_count)
                memset(counters, 0, key_count * sizeof(Counter))
                count_occurrences(
                    get_pointer(self.occurrences) + offsets[bucket],
                    offsets[bucket + 1] - offsets[bucket],
                    counters,
                )
                base_prefix = self.first_prefix + (bucket << self.shift)
                for i in range(key_count):
                    prefixes_out[first_row + i] = base_prefix + (bucket_keys[i] >> word_bits)
                    last_words_out[first_row + i] = bucket_keys[i] & word_mask
                for i in range(key_count):
                    frequencies_out[first_row + i, 0] = counters[i].document_frequency
                    frequencies_out[first_row + i, 1] = counters[i].term_frequency
                bucket_keys += key_count

    def map_to_columns(self, int64_t start, int64_t stop, const uint32_t[::1] column_of_node):
        """Replace a group's occurrences by their columns. Call it for all groups, or for none.

        A bucket's nodes are adjacent, so these lookups hit the cache, unlike those in text order.
        """
        cdef const int64_t* offsets = <int64_t*>self.bucket_offsets.data
        cdef uint32_t* occurrences = get_pointer(self.occurrences)
        self.has_columns = True
        with nogil:
            for bucket in range(start, stop):
                columns = get_pointer(column_of_node) + (<int64_t*>self.first_nodes.data)[bucket]
                for i in range(offsets[bucket], offsets[bucket + 1]):
                    occurrences[i] = columns[occurrences[i] >> 1]

    def gather_ids(
        self,
        int64_t sequence,
        const uint32_t[::1] prefixes,
        const int64_t[::1] offsets,
        uint32_t[::1] nodes_out,
    ):
        """Write the node of the n-gram at each position or, after `map_to_columns`, its column."""
        cdef Buffer scratch = Buffer.create(sizeof(Cursor))
        cdef Cursor* cursors = self.init_cursors(sequence, scratch)
        cdef const int64_t* first_nodes = <int64_t*>self.first_nodes.data
        cdef int64_t row, i, bucket, first_prefix = self.first_prefix, n = self.n
        cdef int shift = self.shift
        cdef bint has_columns = self.has_columns
        with nogil:
            for row in range(offsets.shape[0] - 1):
                for i in range(offsets[row], offsets[row + 1] - n + 1):
                    bucket = (prefixes[i] - first_prefix) >> shift
                    occurrence = cursors[bucket].occurrence
                    cursors[bucket].occurrence = occurrence + 1
                    if has_columns:
                        nodes_out[i] = occurrence[0]
                    else:
                        nodes_out[i] = first_nodes[bucket] + (occurrence[0] >> 1)
                    prefetch(occurrence + 16)


cdef inline Slot* find_slot(Slot* slots, int slot_bits, uint64_t seed, uint32_t tag) noexcept nogil:
    """Return the slot that contains `tag`, or the empty slot at which to insert it."""
    cdef uint64_t mixed = folded_multiply(tag ^ seed, seed) * 0x9E3779B97F4A7C15ULL
    cdef uint64_t index = mixed >> (64 - slot_bits)
    # One branch covers both exits, because which of them applies is unpredictable.
    while <uint64_t>slots[index].tag * (slots[index].tag ^ tag):
        index = (index + 1) & ((1ULL << slot_bits) - 1)
    return slots + index


cdef int64_t deduplicate_keys(
    uint32_t* occurrences, int64_t count, SortBuffers scratch
) except -1 nogil:
    """Replace each key by an id, write `key << 32 | id` to `scratch.items`, and count the ids."""
    cdef uint64_t seed = process_seeds[0] | 1ULL << 63
    cdef int slot_bits = min(bit_length(count) + 1, MAX_INITIAL_SLOT_BITS)
    cdef int64_t i, block_size, index = 0, key_count = 0
    cdef uint32_t tag, id, is_new
    while index < count:
        slots = <Slot*>scratch.slots.reserve(1ULL << slot_bits)
        items = <uint64_t*>scratch.items.reserve(1ULL << (slot_bits - 1))
        memset(slots, 0, sizeof(Slot) << slot_bits)
        for i in range(key_count):
            tag = items[i] >> 31 | 1
            find_slot(slots, slot_bits, seed, tag)[0] = Slot(tag, i)
        while index < count and key_count <= 1LL << slot_bits >> 2:
            # The table stays at most half full, even if every key of the block is new.
            block_size = min(count - index, (1LL << slot_bits >> 1) - key_count)
            for i in range(index, index + block_size):
                tag = occurrences[i] | 1
                slot = find_slot(slots, slot_bits, seed, tag)
                is_new = slot.tag == 0
                id = slot.id | <uint32_t>key_count & -is_new
                slot[0] = Slot(tag, id)
                items[key_count] = <uint64_t>(tag >> 1) << 32 | key_count
                key_count += is_new
                occurrences[i] = id << 1 | occurrences[i] & 1
            index += block_size
            poll_interrupt_after(index, block_size)
        slot_bits += 2
    return key_count


cdef void count_occurrences(
    const uint32_t* occurrences, int64_t count, Counter* counters
) noexcept nogil:
    cdef uint32_t document = 0
    for i in range(count):
        document += occurrences[i] & 1
        counter = counters + (occurrences[i] >> 1)
        counter.document_frequency += counter.last_document != document
        counter.term_frequency += 1
        counter.last_document = document


@cython.final
cdef class SortBuffers:
    """One thread's working memory for an `NgramSorter`."""

    cdef Buffer slots, items, keys, counters

    def __cinit__(self):
        self.slots = Buffer.create(sizeof(Slot))
        self.items = Buffer.create(sizeof(uint64_t))
        self.keys = Buffer.create(sizeof(uint32_t))
        self.counters = Buffer.create(sizeof(Counter))

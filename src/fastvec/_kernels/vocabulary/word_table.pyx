"""An open-addressed hash table from words to ids.

A slot stores a 12-byte key, so a short word is found in one cache line. A longer word is keyed by
its hash and then compared in full. Lookups are batched: hash and prefetch every key, probe each
first slot without branching, then continue linear probing for the misses.

Threads share one table through views. A view looks up without a lock, in the buffers that it last
saw, and trusts only the ids that existed then: their slots and text never change, and the table
replaces a buffer rather than moving it. The view then inserts its missing words under the lock.
"""

from libc.string cimport memcmp, memcpy, memset

from ..core.common cimport INVALID_ID, MAX_ELEMENT_COUNT, folded_multiply, get_pointer, load32
from ..core.common cimport load64, prefetch
from ..core.interrupts cimport poll_interrupt_after

import os

import numpy as np

from ..core.memory import allocate

cdef enum:
    MAX_INLINE_KEY_BYTES = 12
    # Marks a hashed key. No inline key has this tail, since its 0xFF padding extends to the end.
    HASHED_KEY_TAIL = 0x000000FF
    # A view inserts its missing words when it has this many, so that it seldom takes the lock.
    MAX_MISSING_COUNT = 1024

# Read at MAX_INLINE_KEY_BYTES - n, these bytes pad a word of n bytes.
cdef uint8_t[2 * MAX_INLINE_KEY_BYTES] padding
memset(padding + MAX_INLINE_KEY_BYTES, 0xFF, MAX_INLINE_KEY_BYTES)

cdef uint64_t process_hash_mask


def set_hash_seed(bytes seed not None, int hash_bits=64):
    """Seed new tables with 32 bytes. Tests lower `hash_bits` to force hash collisions."""
    global process_hash_mask
    memcpy(process_seeds, <const char*>seed, min(len(seed), 32))
    process_hash_mask = (<object>1 << hash_bits) - 1


set_hash_seed(os.urandom(32))


cdef inline Query make_seeded_query(
    uint64_t head, uint32_t tail, uint64_t seed, uint64_t other_seed, int shift
) noexcept nogil:
    # The second multiplication removes the regular strides between similar keys.
    mixed = folded_multiply(head ^ seed, tail ^ other_seed) * 0x9E3779B97F4A7C15ULL
    return Query(head, tail, mixed >> shift)


cdef inline Query make_query(WordTable table, uint64_t head, uint32_t tail) noexcept nogil:
    return make_seeded_query(head, tail, table.seeds[0], table.seeds[1], table.shift)


cdef inline Slot* find_slot(WordTable table, Query query) noexcept nogil:
    """Return the slot that contains the key, or the empty slot at which to insert it."""
    cdef Slot* slot = &table.slots[query.slot_index]
    while slot.inverted_id and (slot.head ^ query.head) | (slot.tail ^ query.tail):
        query.slot_index = (query.slot_index + 1) & table.mask
        slot = &table.slots[query.slot_index]
    return slot


cdef inline int probe_first_slots(
    const Slot* slots, const Query* queries, int count, uint32_t* ids, int* misses, uint32_t size
) noexcept nogil:
    """Write the ids in the first slots and the indices of the misses; return the miss count."""
    cdef int i, miss_count = 0
    cdef uint32_t id
    cdef bint differs
    for i in range(count):
        slot = &slots[queries[i].slot_index]
        ids[i] = id = ~slot.inverted_id
        differs = (slot.head ^ queries[i].head) | (slot.tail ^ queries[i].tail) != 0
        misses[miss_count] = i
        miss_count += differs | (id >= size)
    return miss_count


cdef inline uint64_t hash_long_word(
    WordTable table, const uint8_t* word, size_t size
) noexcept nogil:
    cdef uint64_t seed = table.seeds[3], state = size * table.seeds[2] + table.seeds[0]
    while size > 32:
        state = folded_multiply(load64(word) ^ seed, load64(word + 8) ^ state)
        word += 16
        size -= 16
    # Four overlapping loads cover the last 13 to 32 bytes without a branch.
    cdef size_t last = size - 8
    state = folded_multiply(load64(word) ^ seed, load64(word + min(last, <size_t>8)) ^ state)
    return table.hash_mask & folded_multiply(
        load64(word + min(last, <size_t>16)) ^ seed, load64(word + last) ^ state
    )


cdef inline bint key_equals(
    WordTable table, uint32_t id, const uint8_t* word, size_t size
) noexcept nogil:
    """`size` must exceed MAX_INLINE_KEY_BYTES."""
    cdef const int64_t* offsets = <int64_t*>table.offsets.data + id
    cdef const uint8_t* key = <uint8_t*>table.text.data + offsets[0]
    if <size_t>(offsets[1] - offsets[0]) != size:
        return False
    if size > 32:
        return memcmp(key, word, size) == 0
    cdef size_t last = size - 8, second = min(last, <size_t>8), third = min(last, <size_t>16)
    return not (
        load64(key) ^ load64(word)
        | load64(key + second) ^ load64(word + second)
        | load64(key + third) ^ load64(word + third)
        | load64(key + last) ^ load64(word + last)
    )


cdef inline void insert_slot(WordTable table, Slot slot) noexcept nogil:
    """Insert an absent key. Lower ids, which tend to be frequent, stay nearest their first slot."""
    cdef uint32_t index = make_query(table, slot.head, slot.tail).slot_index
    while table.slots[index].inverted_id:
        if table.slots[index].inverted_id < slot.inverted_id:
            slot, table.slots[index] = table.slots[index], slot
        index = (index + 1) & table.mask
    table.slots[index] = slot


cdef Buffer copy_buffer(Buffer source, size_t used_count, size_t capacity):
    cdef Buffer buffer = Buffer.create(source.item_size)
    buffer.reserve(max(capacity, 2 * source.capacity))
    if used_count:
        with nogil:
            memcpy(buffer.data, source.data, used_count * source.item_size)
    return buffer


cdef inline int make_queries(
    WordTable table, const uint8_t* text, const Span* spans, int count, Query* queries,
    int* long_words,
) noexcept nogil:
    """Build the queries, prefetch their slots, and list the long words; return their count."""
    cdef const Slot* slots = table.slots
    cdef uint64_t seed = table.seeds[0], other_seed = table.seeds[1]
    cdef int i, j, long_count = 0, shift = table.shift
    for i in range(count):
        word = text + spans[i].start
        size = spans[i].stop - spans[i].start
        word_padding = padding + MAX_INLINE_KEY_BYTES - min(size, <uint32_t>MAX_INLINE_KEY_BYTES)
        queries[i] = make_seeded_query(
            load64(word) | load64(word_padding), load32(word + 8) | load32(word_padding + 8),
            seed, other_seed, shift,
        )
        prefetch(&slots[queries[i].slot_index])
        long_words[long_count] = i
        long_count += size > MAX_INLINE_KEY_BYTES
    for j in range(long_count):
        i = long_words[j]
        size = spans[i].stop - spans[i].start
        head = hash_long_word(table, text + spans[i].start, size)
        queries[i] = make_query(table, head, HASHED_KEY_TAIL)
        prefetch(&slots[queries[i].slot_index])
    return long_count


cdef class WordTable:
    """Assigns consecutive ids to distinct words, starting at zero."""

    def __cinit__(self):
        self.seeds = process_seeds
        self.hash_mask = process_hash_mask
        self.text = Buffer.create(1)
        self.offsets = Buffer.create(sizeof(int64_t))
        self.grow_storage(0, 0)
        self.ensure_capacity(0)

    def add_words(self, const uint8_t[::1] text, const int64_t[::1] offsets):
        """Add distinct, packed words. Unlike `look_up`, this assigns ids in input order."""
        cdef Buffer padded = Buffer.create(1)
        cdef Span[LOOKUP_BATCH_SIZE] spans
        cdef Query[LOOKUP_BATCH_SIZE] queries
        cdef int[LOOKUP_BATCH_SIZE] long_words
        cdef int64_t index = 0, word_count = offsets.shape[0] - 1, base, size
        cdef int i, count
        with nogil:
            self.ensure_capacity(word_count + LOOKUP_BATCH_SIZE)
            self.grow_storage(word_count, text.shape[0])  # Growing later would copy the text.
            while index < word_count:
                base, count, size = offsets[index], 0, 0
                while count < LOOKUP_BATCH_SIZE and index < word_count and size < MAX_ELEMENT_COUNT:
                    spans[count].start = size
                    size = offsets[index + 1] - base
                    spans[count].stop = size
                    count += 1
                    index += 1
                batch = <uint8_t*>memcpy(padded.reserve(size), get_pointer(text) + base, size)
                make_queries(self, batch, spans, count, queries, long_words)
                for i in range(count):
                    size = spans[i].stop - spans[i].start
                    self.find_or_insert(queries[i], batch + spans[i].start, size, True)
                poll_interrupt_after(index, count)

    def export_words(self):
        """Return the packed text and offsets of the words, in id order."""
        size = (<int64_t*>self.offsets.data)[self.size]
        return (
            self.text.copy(size, np.uint8, allocate),
            self.offsets.copy(self.size + 1, np.int64, allocate),
        )

    cdef const uint8_t* get_word(self, uint32_t id, int64_t* size) noexcept nogil:
        cdef const int64_t* offsets = <int64_t*>self.offsets.data + id
        size[0] = offsets[1] - offsets[0]
        return <uint8_t*>self.text.data + offsets[0]

    cdef int look_up(
        self, const uint8_t* text, const Span* spans, int64_t count, uint32_t* ids, bint insert
    ) except -1 nogil:
        """Write each span's id. `text` must be padded.

        An unknown word gets a new id if `insert` is true, and INVALID_ID otherwise.
        A view requires `insert`.
        """
        cdef int64_t start = 0
        if self.missing_count:  # Left by an interrupted call.
            self.missing_count = 0
        while start < count:
            batch_size = min(<int64_t>LOOKUP_BATCH_SIZE, count - start)
            missing_start = self.missing_count
            self.look_up_batch(text, spans + start, batch_size, ids + start, insert)
            for i in range(missing_start, self.missing_count):
                (<int64_t*>self.missing_indices.data)[i] += start
            start += batch_size
            if self.missing_count >= MAX_MISSING_COUNT or (self.missing_count and start == count):
                self.insert_missing(text, spans, ids)
            poll_interrupt_after(start, batch_size)
        return 0

    cdef WordTable create_view(self):
        cdef WordTable view = WordTable()
        view.shared, view.seeds, view.hash_mask = self, self.seeds, self.hash_mask
        view.missing_indices = Buffer.create(sizeof(int64_t))
        view.missing_spans = Buffer.create(sizeof(Span))
        view.missing_indices.reserve(MAX_MISSING_COUNT + LOOKUP_BATCH_SIZE)
        view.missing_spans.reserve(MAX_MISSING_COUNT + LOOKUP_BATCH_SIZE)
        with nogil, self.lock:
            view.refresh_view()
        return view

    cdef int refresh_view(self) except -1 nogil:
        """Make a view current. The caller must hold the shared table's lock."""
        if not (
            self.memory is self.shared.memory
            and self.text is self.shared.text
            and self.offsets is self.shared.offsets
        ):
            with gil:
                self.memory, self.slots = self.shared.memory, self.shared.slots
                self.text, self.offsets = self.shared.text, self.shared.offsets
        self.mask, self.shift, self.size = self.shared.mask, self.shared.shift, self.shared.size
        return 0

    cdef int insert_missing(
        self, const uint8_t* text, const Span* spans, uint32_t* ids
    ) except -1 nogil:
        cdef uint32_t[MAX_MISSING_COUNT + LOOKUP_BATCH_SIZE] new_ids
        cdef const int64_t* indices = <int64_t*>self.missing_indices.data
        cdef int64_t i, count = self.missing_count
        missing_spans = <Span*>self.missing_spans.data
        self.missing_count = 0
        for i in range(count):
            missing_spans[i] = spans[indices[i]]
        with self.shared.lock:
            self.shared.look_up(text, missing_spans, count, new_ids, True)
            self.refresh_view()
        for i in range(count):
            ids[indices[i]] = new_ids[i]
        return 0

    cdef int look_up_batch(
        self, const uint8_t* text, const Span* spans, int count, uint32_t* ids, bint insert
    ) except -1 nogil:
        cdef Query[LOOKUP_BATCH_SIZE] queries
        cdef int[LOOKUP_BATCH_SIZE] long_words, misses
        cdef bint defers = insert and self.shared is not None
        cdef uint32_t id
        if insert and not defers:
            self.ensure_capacity(count)
        cdef int long_count = make_queries(self, text, spans, count, queries, long_words)
        cdef int miss_count = probe_first_slots(self.slots, queries, count, ids, misses, self.size)
        missing = <int64_t*>self.missing_indices.data if defers else NULL
        for j in range(miss_count):
            i = misses[j]
            ids[i] = id = ~find_slot(self, queries[i]).inverted_id
            if defers:
                missing[self.missing_count] = i
                self.missing_count += id >= self.size
            elif insert and id == INVALID_ID:
                size = spans[i].stop - spans[i].start
                ids[i] = self.find_or_insert(queries[i], text + spans[i].start, size, True)

        cdef const int64_t* offsets = <int64_t*>self.offsets.data
        for j in range(long_count):
            prefetch(offsets + min(<int64_t>ids[long_words[j]], self.size))
        for j in range(long_count):
            prefetch(<char*>self.text.data + offsets[min(<int64_t>ids[long_words[j]], self.size)])
        for j in range(long_count):
            i = long_words[j]
            size = spans[i].stop - spans[i].start
            if ids[i] >= self.size or key_equals(self, ids[i], text + spans[i].start, size):
                continue
            if defers:
                missing[self.missing_count] = i
                self.missing_count += 1
            else:
                ids[i] = self.find_or_insert(queries[i], text + spans[i].start, size, insert)
        return 0

    cdef uint32_t find_or_insert(
        self, Query query, const uint8_t* word, size_t size, bint insert
    ) except? 0 nogil:
        """Return one word's id. A hash collision is resolved by incrementing the hash."""
        cdef Slot* slot = find_slot(self, query)
        while slot.inverted_id and size > MAX_INLINE_KEY_BYTES:
            if key_equals(self, ~slot.inverted_id, word, size):
                break
            query = make_query(self, query.head + 1, HASHED_KEY_TAIL)
            slot = find_slot(self, query)
        if slot.inverted_id or not insert:
            return ~slot.inverted_id
        cdef size_t start = (<int64_t*>self.offsets.data)[self.size]
        if start + size >= self.text.capacity or <size_t>self.size + 2 >= self.offsets.capacity:
            self.grow_storage(self.size + 1, start + size)
        offsets = <int64_t*>self.offsets.data + self.size
        target = <uint8_t*>self.text.data + start
        if size <= 16:
            memcpy(target, word, 16)
        else:
            memcpy(target, word, size)
        offsets[1] = offsets[0] + size
        cdef uint32_t id = self.size
        slot[0] = Slot(query.head, query.tail, ~id)
        self.size += 1
        return id

    cdef int ensure_capacity(self, int64_t extra_count) except -1 nogil:
        """Keep the load factor <= 0.5 after `extra_count` more insertions."""
        cdef int64_t required_count = self.size + extra_count
        cdef int index_bits = 10
        if self.slots != NULL and 2 * required_count <= self.mask:
            return 0
        if required_count > MAX_ELEMENT_COUNT:
            raise OverflowError(f"a vocabulary can contain at most {MAX_ELEMENT_COUNT:,} terms")
        while <int64_t>1 << index_bits <= 2 * required_count:
            # Small tables grow faster: a low load factor costs little memory and saves probes.
            index_bits += 2 if index_bits < 16 else 1
        return self.resize(index_bits)

    cdef int grow_storage(self, size_t word_count, size_t byte_count) except -1 with gil:
        cdef size_t used_bytes = (<int64_t*>self.offsets.data)[self.size] if self.size else 0
        if byte_count >= self.text.capacity:
            self.text = copy_buffer(self.text, used_bytes, byte_count + 256)
        if word_count + 1 >= self.offsets.capacity:
            self.offsets = copy_buffer(self.offsets, self.size and self.size + 1, word_count + 64)
        return 0

    cdef int resize(self, int index_bits) except -1 with gil:
        cdef Buffer _old_memory = self.memory, memory = Buffer.create(sizeof(Slot))
        cdef const Slot* old_slots = self.slots
        cdef Slot[LOOKUP_BATCH_SIZE] used_slots
        slots = <Slot*>memory.reserve(<size_t>1 << index_bits)
        cdef int64_t batch, old_count = 0 if old_slots == NULL else <int64_t>self.mask + 1
        cdef int i, used_count
        self.memory, self.slots = memory, slots
        self.mask = (<uint64_t>1 << index_bits) - 1
        self.shift = 64 - index_bits
        with nogil:
            # A slot index is the hash's top bits, so both tables are accessed sequentially.
            for batch in range(old_count // LOOKUP_BATCH_SIZE):
                used_count = 0
                for i in range(LOOKUP_BATCH_SIZE):
                    used_slots[used_count] = old_slots[batch * LOOKUP_BATCH_SIZE + i]
                    used_count += used_slots[used_count].inverted_id != 0
                for i in range(used_count):
                    insert_slot(self, used_slots[i])
                poll_interrupt_after((batch + 1) * LOOKUP_BATCH_SIZE, LOOKUP_BATCH_SIZE)
        return 0

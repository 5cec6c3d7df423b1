"""Merges two sorted tries, one range of one level at a time. `trie` describes their form.

A range is merged in two steps. The first writes each node's index within the merged range to its
trie's `id_map`. Once the sizes of all ranges are known, the second offsets those and writes the
union. Distinct ranges may run concurrently.
"""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy

from ..core.common cimport INVALID_ID, get_pointer
from ..core.interrupts cimport poll_interrupt

cdef enum:
    KEY_BLOCK_SIZE = 512

ctypedef fused source_t:
    uint32_t
    int64_t

ctypedef fused total_t:
    uint32_t
    int64_t


# A trie, and a range of its nodes.
cdef struct Cursor:
    const uint8_t* text
    const int64_t* offsets
    const uint32_t* prefixes
    const uint32_t* last_words
    uint32_t* id_map
    int64_t word_count
    int64_t node
    int64_t stop


cdef Cursor create_cursor(
    const uint8_t[::1] text,
    const int64_t[::1] offsets,
    const uint32_t[::1] prefixes,
    const uint32_t[::1] last_words,
    uint32_t[::1] id_map,
) noexcept:
    return Cursor(
        get_pointer(text), &offsets[0], get_pointer(prefixes), get_pointer(last_words),
        get_pointer(id_map), offsets.shape[0] - 1, 0, 0,
    )


cdef inline int64_t peek_size(const Cursor* cursor) noexcept nogil:
    return cursor.offsets[cursor.node + 1] - cursor.offsets[cursor.node]


cdef inline const uint8_t* peek_word(const Cursor* cursor) noexcept nogil:
    return cursor.text + cursor.offsets[cursor.node]


cdef inline int64_t compare_words(const Cursor* a, const Cursor* b) noexcept nogil:
    """Return a negative value if the word of `a` sorts first, and zero if both are equal."""
    cdef int order = memcmp(peek_word(a), peek_word(b), min(peek_size(a), peek_size(b)))
    return order if order else peek_size(a) - peek_size(b)


cdef inline uint64_t compute_key(const Cursor* cursor, int64_t node) noexcept nogil:
    """Return an n-gram's prefix and last word, as nodes of the union."""
    cdef int64_t index = node - cursor.word_count
    cdef const uint32_t* id_map = cursor.id_map
    return <uint64_t>id_map[cursor.prefixes[index]] << 32 | id_map[cursor.last_words[index]]


cdef inline bint is_before(const Cursor* a, const Cursor* b) noexcept nogil:
    if a.node < a.word_count:
        return compare_words(a, b) < 0
    return compute_key(a, a.node) < compute_key(b, b.node)


cdef int64_t bisect_nodes(Cursor cursor, const Cursor* pivot) noexcept nogil:
    """Return the first node of the cursor's range that does not sort before that of `pivot`."""
    cdef int64_t start = cursor.node
    while start < cursor.stop:
        cursor.node = (start + cursor.stop) // 2
        if is_before(&cursor, pivot):
            start = cursor.node + 1
        else:
            cursor.stop = cursor.node
    return start


cdef inline int64_t map_remaining_nodes(Cursor* cursor, int64_t count) noexcept nogil:
    for node in range(cursor.node, cursor.stop):
        cursor.id_map[node] = count
        count += 1
    return count


@cython.final
cdef class TrieMerger:
    """Each trie is (text, offsets, prefixes, last_words, id_map).

    `id_map` receives its nodes' indices in the union. A level needs those of the previous ones.
    `bounds` is a node range of one level: (left_start, left_stop, right_start, right_stop).
    """

    cdef tuple arrays
    cdef Cursor left, right

    def __cinit__(self, tuple left, tuple right):
        self.arrays = left, right
        self.left = create_cursor(left[0], left[1], left[2], left[3], left[4])
        self.right = create_cursor(right[0], right[1], right[2], right[3], right[4])

    cdef (Cursor, Cursor) seek_range(self, bounds):
        cdef Cursor a = self.left, b = self.right
        a.node, a.stop, b.node, b.stop = bounds
        return a, b

    def split_level(self, bounds, int64_t range_size):
        """Return ranges with at most `range_size` nodes of each trie. Equal nodes share a range."""
        a, b = self.seek_range(bounds)
        ranges = []
        while a.node < a.stop or b.node < b.stop:
            left_start, right_start = a.node, b.node
            left_end, right_end = a, b
            left_end.node = min(a.node + range_size, a.stop)
            right_end.node = min(b.node + range_size, b.stop)
            # The smaller of the two next nodes ends the range in both tries.
            if left_end.node < a.stop and (
                right_end.node == b.stop or is_before(&left_end, &right_end)
            ):
                right_end.node = bisect_nodes(b, &left_end)
            elif right_end.node < b.stop:
                left_end.node = bisect_nodes(a, &right_end)
            a, b = left_end, right_end
            ranges.append((left_start, a.node, right_start, b.node))
        return ranges

    def map_words(self, bounds):
        """Return the number of words in the merged range, and that of their bytes."""
        a, b = self.seek_range(bounds)
        cdef int64_t order, count = 0
        cdef int64_t byte_count = (
            a.offsets[a.stop] - a.offsets[a.node] + b.offsets[b.stop] - b.offsets[b.node]
        )
        with nogil:
            while a.node < a.stop and b.node < b.stop:
                order = compare_words(&a, &b)
                a.id_map[a.node] = b.id_map[b.node] = count
                byte_count -= (order == 0) * peek_size(&a)
                a.node += order <= 0
                b.node += order >= 0
                count += 1
                poll_interrupt(count)
            count = map_remaining_nodes(&b, map_remaining_nodes(&a, count))
        return count, byte_count

    def write_words(
        self,
        bounds,
        int64_t first_node,
        int64_t first_byte,
        uint8_t[::1] text_out,
        int64_t[::1] offsets_out,
    ):
        a, b = self.seek_range(bounds)
        cdef int64_t count = 0, offset = first_byte
        cdef bint is_left, is_right
        with nogil:
            while a.node < a.stop or b.node < b.stop:
                is_left = a.node < a.stop and a.id_map[a.node] == count
                is_right = b.node < b.stop and b.id_map[b.node] == count
                source = &a if is_left else &b
                memcpy(get_pointer(text_out) + offset, peek_word(source), peek_size(source))
                offset += peek_size(source)
                count += 1
                offsets_out[first_node + count] = offset
                a.node += is_left
                b.node += is_right
        self.offset_ids(bounds, first_node)

    def map_ngrams(self, bounds):
        """Return the number of n-grams in the merged range."""
        # Keys are computed in blocks, so that no comparison waits for a cache miss.
        cdef uint64_t[KEY_BLOCK_SIZE] left_keys, right_keys
        cdef int64_t i = 0, j = 0, left_size = 0, right_size = 0, count = 0
        a, b = self.seek_range(bounds)
        with nogil:
            while a.node < a.stop and b.node < b.stop:
                if i == left_size:
                    i, left_size = 0, fill_key_block(&a, left_keys)
                if j == right_size:
                    j, right_size = 0, fill_key_block(&b, right_keys)
                left_map, right_map = a.id_map + a.node - i, b.id_map + b.node - j
                while i < left_size and j < right_size:
                    left_key, right_key = left_keys[i], right_keys[j]
                    left_map[i] = right_map[j] = count
                    i += left_key <= right_key
                    j += right_key <= left_key
                    count += 1
                a.node, b.node = left_map + i - a.id_map, right_map + j - b.id_map
            count = map_remaining_nodes(&b, map_remaining_nodes(&a, count))
        return count

    def offset_ids(self, bounds, uint32_t first_node):
        """Convert a range's entries of `id_map` to nodes of the union."""
        cdef Cursor[2] cursors
        cursors[0], cursors[1] = self.seek_range(bounds)
        with nogil:
            for side in range(2):
                cursor = cursors[side]
                for node in range(cursor.node, cursor.stop):
                    cursor.id_map[node] += first_node

    def write_ngrams(
        self, bounds, int64_t word_count, uint32_t[::1] prefixes_out, uint32_t[::1] last_words_out
    ):
        """Write a range after `offset_ids`. The union has `word_count` words."""
        cdef Cursor[2] cursors
        cursors[0], cursors[1] = self.seek_range(bounds)
        with nogil:
            for side in range(2):
                cursor = cursors[side]
                for node in range(cursor.node, cursor.stop):
                    key, index = compute_key(&cursor, node), cursor.id_map[node] - word_count
                    prefixes_out[index], last_words_out[index] = key >> 32, <uint32_t>key


cdef inline int64_t fill_key_block(const Cursor* cursor, uint64_t* keys) noexcept nogil:
    cdef int64_t count = min(<int64_t>KEY_BLOCK_SIZE, cursor.stop - cursor.node)
    for i in range(count):
        keys[i] = compute_key(cursor, cursor.node + i)
    return count


def scatter_frequencies(
    const source_t[:, ::1] frequencies, const uint32_t[::1] id_map, total_t[:, ::1] totals
):
    """Add row i of `frequencies` to row `id_map[i]` of `totals`, unless that is INVALID_ID."""
    with nogil:
        for i in range(id_map.shape[0]):
            if id_map[i] != INVALID_ID:
                totals[id_map[i], 0] += frequencies[i, 0]
                totals[id_map[i], 1] += frequencies[i, 1]

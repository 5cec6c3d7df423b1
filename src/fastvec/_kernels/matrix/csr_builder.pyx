"""Counts each document's terms into a row of sorted columns."""

from libc.stdint cimport int8_t, int32_t, uint64_t
from libc.string cimport memcpy

from ..core.common cimport FAR_PREFETCH_DISTANCE, INVALID_ID, bit_length, count_ngrams, get_pointer
from ..core.common cimport prefetch
from ..core.integer_sort cimport sort_by_high_half, sort_keys

from functools import partial

import numpy as np

cdef enum:
    # With fewer entries, narrowing the counts costs more than it saves.
    MIN_NARROW_COUNT = 1 << 12
    # `sort_keys` may read up to one vector past the keys.
    MAX_VECTOR_LANES = 16


cdef class CsrChunk:
    """The counts of one chunk's documents, in CSR form.

    `counts` is int8 where that saves memory, and int32 otherwise. `lengths` has each document's
    number of terms, whether or not they have columns.
    """

    def __cinit__(self, offsets, columns, counts, lengths):
        self.offsets = offsets
        self.columns = columns
        self.counts = counts
        self.lengths = lengths


cdef class RowBuilder:
    def __cinit__(self):
        self.offsets = Buffer.create(sizeof(int64_t))
        self.columns = Buffer.create(sizeof(uint32_t))
        self.counts = Buffer.create(sizeof(int32_t))
        self.lengths = Buffer.create(sizeof(int64_t))
        self.keys = Buffer.create(sizeof(uint32_t))
        self.scratch = Buffer.create(sizeof(uint32_t))

    cdef int reserve_rows(self, int64_t row_count, int64_t entry_count) except -1 nogil:
        """Ensure capacity for `row_count` more rows and `entry_count` more entries."""
        self.offsets.reserve(self.row_count + row_count + 1)
        self.lengths.reserve(self.row_count + row_count)
        self.columns.reserve(self.nnz + entry_count)
        self.counts.reserve(self.nnz + entry_count)
        return 0

    cdef void finish_row(self, int64_t entry_count, int64_t length) noexcept nogil:
        (<int64_t*>self.lengths.data)[self.row_count] = length
        self.row_count += 1
        self.nnz += entry_count
        (<int64_t*>self.offsets.data)[self.row_count] = self.nnz

    cdef int add_keys(
        self, uint32_t* keys, int64_t count, int key_bits, bint has_signs, int64_t length
    ) except -1 nogil:
        """Add a row from one key for each occurrence of a term, overwriting the keys.

        A key is `column` or, with `has_signs`, `2 * column + is_negative`.
        """
        if <size_t>count >= self.scratch.capacity:
            self.scratch.reserve(count)
        sorted_keys = sort_keys(keys, <uint32_t*>self.scratch.data, count, 0, key_bits)
        columns = <uint32_t*>self.columns.data + self.nnz
        counts = <int32_t*>self.counts.data + self.nnz
        if has_signs:
            self.finish_row(count_sorted_keys(sorted_keys, count, 1, columns, counts), length)
        else:
            self.finish_row(count_sorted_keys(sorted_keys, count, 0, columns, counts), length)
        return 0

    cdef int add_ngrams(
        self,
        uint32_t** levels,
        int64_t level_count,
        const int64_t* offsets,
        int64_t row_count,
        const ColumnMapping* mapping,
    ) except -1 nogil:
        """Add rows. levels[n - 1][i] is the node of the n-gram at word i, or INVALID_ID.

        The levels are overwritten.
        """
        cdef int64_t row, n, i, start, word_count, count, ngram_count = 0
        cdef uint32_t sentinel = (1ULL << mapping.key_bits) - 1
        for n in range(mapping.min_n, level_count + 1 if mapping.column_of_node else 0):
            replace_ids(levels[n - 1], offsets[row_count] - n + 1, mapping.column_of_node)
        if mapping.max_n == 1 and try_replace_invalid_ids(levels[0], offsets[row_count], sentinel):
            self.reserve_rows(row_count, offsets[row_count])
            for row in range(row_count):
                count = offsets[row + 1] - offsets[row]
                keys = levels[0] + offsets[row]
                if offsets[row_count] - offsets[row + 1] < MAX_VECTOR_LANES:  # Lacks padding.
                    keys = <uint32_t*>memcpy(self.keys.reserve(count), keys, 4 * count)
                self.add_keys(keys, count, mapping.key_bits, False, count)
                if count and (<uint32_t*>self.columns.data)[self.nnz - 1] == sentinel:
                    self.nnz -= 1
                    (<int64_t*>self.offsets.data)[self.row_count] = self.nnz
            return 0
        for row in range(row_count):
            ngram_count += count_ngrams(offsets[row + 1] - offsets[row], mapping.min_n, level_count)
        self.reserve_rows(row_count, ngram_count)
        for row in range(row_count):
            start, word_count, count = offsets[row], offsets[row + 1] - offsets[row], 0
            keys = <uint32_t*>self.keys.reserve(word_count * min(level_count, word_count))
            for n in range(mapping.min_n, min(level_count, word_count) + 1):
                level = levels[n - 1] + start
                for i in range(word_count - n + 1):
                    keys[count] = level[i]
                    count += level[i] != INVALID_ID
            self.add_keys(
                keys, count, mapping.key_bits, False,
                count_ngrams(word_count, mapping.min_n, mapping.max_n),
            )
        return 0

    cdef CsrChunk take_chunk(self, allocator, bint has_counts=True, columns=None):
        """Return the rows added so far, and reset the builder. It reuses `columns` if they fit."""
        self.reserve_rows(0, 0)
        counts, column_allocator = None, allocator
        if has_counts:
            counts = copy_counts(self.counts, self.nnz, allocator)
        if columns is not None and len(columns) // 2 < self.nnz <= len(columns):
            column_allocator = partial(_reuse_array, columns)
        rows = CsrChunk(
            self.offsets.copy(self.row_count + 1, INT64, allocator),
            self.columns.copy(self.nnz, INT32, column_allocator),
            counts,
            self.lengths.copy(self.row_count, INT64, allocator),
        )
        self.row_count = self.nnz = 0
        return rows

    def count_ngrams(
        self,
        list levels,
        const int64_t[::1] offsets,
        const uint32_t[::1] column_of_node,
        int64_t column_count,
        int64_t min_n,
        int64_t max_n,
        allocator,
    ):
        """Return the rows of a chunk whose n-grams have node ids; see `add_ngrams`.

        Without `column_of_node`, the nodes are the columns. The result may reuse `levels[0]`.
        """
        cdef ColumnMapping mapping = ColumnMapping(
            NULL, bit_length(column_count), min_n, max_n
        )
        if column_of_node is not None:
            mapping.column_of_node = get_pointer(column_of_node)
        cdef Buffer pointers = Buffer.create(sizeof(uint32_t*))
        cdef int64_t n, level_count = len(levels)
        level_data = <uint32_t**>pointers.reserve(level_count)
        cdef uint32_t[::1] level
        for n in range(level_count):
            level = levels[n]
            level_data[n] = get_pointer(level)
        with nogil:
            self.add_ngrams(level_data, level_count, &offsets[0], offsets.shape[0] - 1, &mapping)
        return self.take_chunk(allocator, True, levels[0] if level_count == 1 else None)


cdef object INT32 = np.dtype(np.int32), INT64 = np.dtype(np.int64)


def _reuse_array(array, count, dtype):
    return array[:count].view(dtype)


cdef object copy_counts(Buffer buffer, int64_t count, allocator):
    cdef const int32_t* counts = <int32_t*>buffer.data
    cdef uint32_t value_union = 0
    cdef int64_t i
    if count >= MIN_NARROW_COUNT:
        with nogil:
            for i in range(count):
                value_union |= <uint32_t>counts[i] + 128
    if count < MIN_NARROW_COUNT or value_union > 255:
        return buffer.copy(count, INT32, allocator)
    narrow_counts = allocator(count, np.int8)
    cdef int8_t[::1] view = narrow_counts
    cdef int8_t* output = &view[0]
    with nogil:
        for i in range(count):
            output[i] = counts[i]
    return narrow_counts


cdef bint try_replace_invalid_ids(uint32_t* ids, int64_t count, uint32_t sentinel) noexcept nogil:
    """If few ids are invalid, replace them by `sentinel`, all ones, and return True.

    Sorting a few sentinels to the end of a row costs less than filtering every id.
    """
    cdef int64_t i
    cdef uint32_t invalid_count = 0
    for i in range(count):
        invalid_count += ids[i] == INVALID_ID
    if invalid_count > count // 8:
        return False
    for i in range(count if invalid_count else 0):
        ids[i] &= sentinel
    return True


cdef void replace_ids(uint32_t* ids, int64_t count, const uint32_t* new_ids) noexcept nogil:
    """Replace each id but INVALID_ID by `new_ids[id]`."""
    for i in range(count):
        prefetch(new_ids + ids[min(i + FAR_PREFETCH_DISTANCE, count - 1)])
        invalid_mask = -<uint32_t>(ids[i] == INVALID_ID)
        ids[i] = new_ids[ids[i] & ~invalid_mask] | invalid_mask


def remap_ids(uint32_t[::1] ids, const uint32_t[::1] new_ids):
    """Replace each id by `new_ids[id]`, in place."""
    with nogil:
        replace_ids(get_pointer(ids), ids.shape[0], get_pointer(new_ids))


cdef inline int64_t count_sorted_keys(
    const uint32_t* keys, int64_t count, int sign_bits, uint32_t* columns, int32_t* counts
) noexcept nogil:
    cdef int64_t i, output_index = -1
    cdef uint32_t column, previous_column = INVALID_ID
    cdef int32_t run_sum = 0
    cdef bint is_new
    for i in range(count):
        column = keys[i] >> sign_bits
        is_new = column != previous_column
        output_index += is_new
        run_sum = (run_sum & (is_new - 1)) + 1 - 2 * (keys[i] & sign_bits)
        columns[output_index] = previous_column = column
        counts[output_index] = run_sum
    return output_index + 1


def remap_and_sort_rows(
    CsrChunk rows not None, const uint32_t[::1] new_columns, int64_t column_count
):
    """Map the columns through `new_columns` and sort each row, in place.

    Entries mapped to INVALID_ID are dropped. Counts must not be negative.
    """
    rows.counts = rows.counts.astype(INT32, copy=False)
    cdef int64_t[::1] offsets = rows.offsets
    cdef int32_t[::1] column_view = rows.columns, counts = rows.counts
    cdef Buffer scratch = Buffer.create(sizeof(uint64_t))
    cdef int64_t row, start = 0, stop, nnz = 0
    cdef int bits = max(1, bit_length(column_count))
    columns = <uint32_t*>get_pointer(column_view)
    with nogil:
        replace_ids(columns, column_view.shape[0], get_pointer(new_columns))
        for row in range(offsets.shape[0] - 1):
            stop = offsets[row + 1]
            values = get_pointer(counts) + start
            nnz += sort_entries(columns + start, values, stop - start, start - nnz, bits, scratch)
            offsets[row + 1], start = nnz, stop
    rows.columns = rows.columns[:nnz]
    rows.counts = rows.counts[:nnz]


cdef int64_t sort_entries(
    uint32_t* columns, int32_t* values, int64_t count, int64_t shift, int key_bits, Buffer scratch
) except -1 nogil:
    """Sort a row, drop INVALID_ID columns, and move it `shift` items left; return its nnz."""
    cdef int64_t i, output_count = 0
    cdef int value_bits = 32 - key_bits
    cdef uint32_t value_union = 0
    if <size_t>(2 * count + 64) >= scratch.capacity:
        scratch.reserve(2 * count + 64)

    # A column and its value usually fit in one 32-bit key, which sorts much faster than 64 bits.
    cdef uint32_t* keys32 = <uint32_t*>scratch.data
    for i in range(count):
        keys32[output_count] = columns[i] << value_bits | values[i]
        output_count += columns[i] != INVALID_ID
        value_union |= values[i]
    if not value_union >> value_bits:
        sorted_keys = sort_keys(keys32, keys32 + count + 64, output_count, value_bits, key_bits)
        for i in range(output_count):
            columns[i - shift] = sorted_keys[i] >> value_bits
            values[i - shift] = sorted_keys[i] & ((1U << value_bits) - 1)
        return output_count

    keys64 = <uint64_t*>scratch.data
    output_count = 0
    for i in range(count):
        keys64[output_count] = <uint64_t>columns[i] << 32 | <uint32_t>values[i]
        output_count += columns[i] != INVALID_ID
    keys64 = sort_by_high_half(keys64, keys64 + count, output_count, key_bits)
    for i in range(output_count):
        columns[i - shift] = keys64[i] >> 32
        values[i - shift] = <int32_t>keys64[i]
    return output_count


class DuplicateColumnError(Exception):
    """A row has two entries in one column."""


def sort_columns(const int64_t[::1] offsets, int32_t[::1] columns, int64_t column_count):
    """Sort each row's columns in place. Return the permutation, or None if already sorted."""
    cdef Buffer scratch = Buffer.create(sizeof(uint64_t))
    cdef int key_bits = max(1, bit_length(column_count))
    if has_sorted_rows(offsets, columns):
        return None
    source_indices = np.empty(columns.shape[0], np.int32)
    cdef int32_t[::1] index_view = source_indices
    with nogil:
        for row in range(offsets.shape[0] - 1):
            start, count = offsets[row], offsets[row + 1] - offsets[row]
            for i in range(count):
                index_view[start + i] = i
            sort_entries(
                <uint32_t*>get_pointer(columns) + start, get_pointer(index_view) + start,
                count, 0, key_bits, scratch,
            )
            for i in range(count):
                index_view[start + i] += start
    if not has_sorted_rows(offsets, columns):
        raise DuplicateColumnError
    return source_indices


cdef bint has_sorted_rows(const int64_t[::1] offsets, const int32_t[::1] columns) noexcept:
    """Return whether the columns of every row are strictly increasing."""
    cdef int64_t row, i, descent_count = 0
    with nogil:
        for i in range(1, columns.shape[0]):
            descent_count += columns[i] <= columns[i - 1]
        for row in range(1, offsets.shape[0] - 1):
            i = offsets[row]
            if offsets[row - 1] < i < columns.shape[0]:
                descent_count -= columns[i] <= columns[i - 1]
    return descent_count == 0

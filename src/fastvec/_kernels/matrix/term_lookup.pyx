"""The consumers that apply a vocabulary, to count rows or to encode sequences."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memcpy, memmove

from ..analysis.stage cimport Block, Stage
from ..core.common cimport INVALID_ID, Span, bit_length, get_pointer, select_u32
from ..core.memory cimport Buffer
from ..input.chunks cimport Chunk
from ..vocabulary.ngram_table cimport NgramTable
from ..vocabulary.word_table cimport WordTable
from .csr_builder cimport ColumnMapping, RowBuilder, replace_ids


@cython.final
cdef class TermTable:
    """Hash tables of a trie's nodes, and their columns. Immutable, and so thread-safe."""

    cdef WordTable words
    cdef NgramTable ngrams
    cdef const uint32_t[::1] column_of_node
    cdef int64_t column_count, depth
    # Whether each node's column is its own index.
    cdef bint is_identity

    def __cinit__(
        self,
        const uint8_t[::1] text,
        const int64_t[::1] offsets,
        const uint32_t[::1] prefixes,
        const uint32_t[::1] last_words,
        int64_t depth,
        const uint32_t[::1] column_of_node,
        int64_t column_count,
    ):
        self.words = WordTable()
        self.words.add_words(text, offsets)
        self.ngrams = NgramTable(prefixes, last_words, offsets.shape[0] - 1)
        self.depth = depth
        self.column_of_node = column_of_node
        self.column_count = column_count
        self.is_identity = True
        for node in range(column_of_node.shape[0]):
            self.is_identity &= column_of_node[node] == node


@cython.final
cdef class TermCounter:
    """Counts the n-grams of a stage's tokens, from `min_n` to `max_n`, that are in `table`."""

    cdef Stage stage
    cdef TermTable table
    cdef ColumnMapping mapping
    cdef RowBuilder rows
    cdef Buffer nodes, levels

    def __cinit__(
        self, Stage stage not None, TermTable table not None, int64_t min_n, int64_t max_n
    ):
        self.stage = stage
        self.table = table
        self.mapping = ColumnMapping(NULL, bit_length(table.column_count), min_n, max_n)
        if not table.is_identity:
            self.mapping.column_of_node = get_pointer(table.column_of_node)
        self.rows = RowBuilder()
        self.nodes = Buffer.create(sizeof(uint32_t))
        self.levels = Buffer.create(sizeof(uint32_t*))

    def count_rows(self, Chunk chunk not None, allocator):
        cdef Block block
        self.stage.start(chunk)
        with nogil:
            while self.stage.read_block(&block):
                self.add_block(&block)
        self.stage.stop()
        return self.rows.take_chunk(allocator)

    cdef int add_block(self, const Block* block) except -1 nogil:
        cdef int64_t row, n, max_length = 1, count = block.offsets[block.document_count]
        for row in range(block.document_count):
            max_length = max(max_length, block.offsets[row + 1] - block.offsets[row])
        cdef int64_t level_count = min(self.mapping.max_n, self.table.depth, max_length)
        words = <uint32_t*>self.nodes.reserve(level_count * count)
        levels = <uint32_t**>self.levels.reserve(level_count)
        self.table.words.look_up(block.text, block.spans, count, words, False)
        levels[0] = words
        # N-grams that span two documents are looked up too, and never read.
        for n in range(1, level_count):
            self.table.ngrams.look_up(levels[n - 1], words + n, count - n, words + n * count)
            levels[n] = words + n * count
        return self.rows.add_ngrams(
            levels, level_count, block.offsets, block.document_count, &self.mapping
        )


@cython.final
cdef class WordEncoder:
    """Encodes each token as its column index plus `first_id`, or else as `unknown_id`.

    Each document is truncated to `max_length` tokens.
    """

    cdef Stage stage
    cdef TermTable table
    cdef uint32_t first_id, unknown_id
    cdef int64_t max_length
    cdef RowBuilder rows

    def __cinit__(
        self,
        Stage stage not None,
        TermTable table not None,
        uint32_t first_id,
        uint32_t unknown_id,
        int64_t max_length,
    ):
        self.stage = stage
        self.table = table
        self.first_id = first_id
        self.unknown_id = unknown_id
        self.max_length = max_length
        self.rows = RowBuilder()

    def encode(self, Chunk chunk not None, allocator):
        """Return a CsrChunk whose columns are the ids in text order, without counts."""
        cdef Block block
        self.stage.start(chunk)
        with nogil:
            while self.stage.read_block(&block):
                if block.offsets[block.document_count] > self.max_length:
                    truncate_documents(&block, self.max_length)
                self.add_block(&block)
        self.stage.stop()
        return self.rows.take_chunk(allocator, False)

    cdef int add_block(self, const Block* block) except -1 nogil:
        cdef int64_t row, i, length, count = block.offsets[block.document_count]
        cdef uint32_t first_id = self.first_id, unknown_id = self.unknown_id
        self.rows.reserve_rows(block.document_count, count)
        ids = <uint32_t*>self.rows.columns.data + self.rows.nnz
        self.table.words.look_up(block.text, block.spans, count, ids, False)
        replace_ids(ids, count, get_pointer(self.table.column_of_node))
        for i in range(count):
            ids[i] = select_u32(ids[i] == INVALID_ID, unknown_id, ids[i] + first_id)
        for row in range(block.document_count):
            length = block.offsets[row + 1] - block.offsets[row]
            self.rows.finish_row(length, length)
        return 0


cdef void truncate_documents(Block* block, int64_t max_length) noexcept nogil:
    cdef int64_t index, length, start = 0
    cdef int64_t* offsets = block.offsets
    for index in range(block.document_count):
        length = min(offsets[index + 1] - start, max_length)
        if length and offsets[index] != start:
            memmove(block.spans + offsets[index], block.spans + start, length * sizeof(Span))
        start = offsets[index + 1]
        offsets[index + 1] = offsets[index] + length


def pad_sequences(const int32_t[::1] ids, const int64_t[::1] offsets, int32_t[:, ::1] output):
    """Copy as much of each sequence as fits into the start of its row."""
    with nogil:
        for row in range(offsets.shape[0] - 1):
            size = min(offsets[row + 1] - offsets[row], output.shape[1])
            if size:
                memcpy(&output[row, 0], &ids[offsets[row]], size * sizeof(int32_t))

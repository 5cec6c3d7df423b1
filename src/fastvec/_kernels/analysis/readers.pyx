"""The first stage: copies a chunk's documents into blocks, preprocessing them on the way."""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from ..core cimport utf8
from ..core.common cimport PADDING, Span, count_trailing_zeros, prefetch
from ..core.interrupts cimport check_interrupts, poll_interrupt_after
from ..core.memory cimport Buffer
from ..core.strings cimport append_utf8, decode_string
from ..input.chunks cimport UCS1, UCS2, UTF8, Chunk, Document, TextChunk, TokenChunk
from ..input.chunks cimport check_document_size
from ..simd.dispatch cimport get_primitives
from ..vocabulary.word_table cimport WordTable
from .character_table cimport ACCEPTS_MARK, BIGRAM_SCRIPT, CASED, CASE_IGNORABLE, COMBINING
from .character_table cimport CONTEXT_FREE, EMITS_MARK, FINAL_SIGMA, JOINER, MARK, SIZE_SHIFT, WORD
from .character_table cimport CharacterTable, get_entry, get_flags, load_relaxed64, unpack_flags
from .stage cimport Block, Stage

ctypedef fused char_t:
    uint8_t
    uint16_t
    uint32_t

cdef enum:
    CAPITAL_SIGMA = 0x3A3
    FINAL_SMALL_SIGMA = 0x3C2
    # How many documents ahead to prefetch.
    PREFETCH_DISTANCE = 8
    MAX_CLUSTERS = 1 << 16
    # The number of characters between interrupt checks.
    INTERRUPT_INTERVAL = 1 << 22
    # A document is sparse if it has at least this many characters per non-ASCII character.
    MIN_SPARSE_RATIO = 5


@cython.final
cdef class TokenReader(Stage):
    """Emits a TokenChunk as one block."""

    cdef TokenChunk chunk
    cdef bint is_exhausted

    cdef int start(self, Chunk chunk) except -1:
        self.chunk = <TokenChunk?>chunk
        self.is_exhausted = False
        return 0

    cdef int stop(self) except -1:
        self.chunk = None
        return 0

    cdef int read_block(self, Block* block) except -1 nogil:
        if self.is_exhausted:
            return 0
        self.is_exhausted = True
        block.text = <uint8_t*>self.chunk.text.data
        block.spans = <Span*>self.chunk.spans.data
        block.offsets = <int64_t*>self.chunk.offsets.data
        block.document_count = self.chunk.document_count
        block.first_document_index = self.chunk.first_document_index
        block.is_ascii = False
        block.has_surrogates = self.chunk.has_surrogates
        block.has_bigram_script = NULL
        return 1


@cython.final
cdef class ClusterCache:
    """Caches the normalized bytes of clusters: a character and its combining marks."""

    cdef WordTable clusters
    cdef Buffer normalized_text, offsets

    def __cinit__(self):
        self.normalized_text = Buffer.create(1)
        self.offsets = Buffer.create(sizeof(int64_t))
        self.clusters = WordTable()

    cdef const uint8_t* normalize(
        self, CharacterTable table, const uint8_t* cluster, uint32_t length, int64_t* size
    ) except NULL nogil:
        cdef Span span = Span(0, length)
        cdef uint32_t id
        if self.clusters.size >= MAX_CLUSTERS:
            self.clear()
        cdef int64_t cached_count = self.clusters.size
        self.clusters.look_up_batch(cluster, &span, 1, &id, True)
        if id == cached_count:
            self.compute_entry(table, cluster, length, id)
        cdef const int64_t* offsets = <int64_t*>self.offsets.data + id
        size[0] = offsets[1] - offsets[0]
        return <uint8_t*>self.normalized_text.data + offsets[0]

    cdef int clear(self) except -1 with gil:
        self.clusters = WordTable()
        return 0

    cdef int compute_entry(
        self, CharacterTable table, const uint8_t* cluster, uint32_t length, uint32_t id
    ) except -1 with gil:
        offsets = <int64_t*>self.offsets.reserve(id + 2) + id
        normalized = table.normalize(decode_string(cluster, length))
        offsets[1] = append_utf8(normalized, self.normalized_text, offsets[0])
        return 0


@cython.final
cdef class TextReader(Stage):
    """Emits each document as one span of normalized UTF-8, followed by a SEPARATOR.

    Documents that Python has preprocessed use the `verbatim` character table instead of `table`.
    The block has no offsets.
    """

    cdef CharacterTable table, verbatim
    cdef int64_t block_size
    cdef TextChunk chunk
    cdef int64_t position
    cdef Buffer text, spans, has_bigram_script, code_points, cluster, ascii_text
    # The current document's non-ASCII code units, one bit each.
    cdef Buffer masks
    cdef ClusterCache cache
    cdef int64_t size
    cdef bint has_surrogates
    # The union of the flags of the current document's characters.
    cdef uint32_t document_flags

    def __cinit__(
        self, CharacterTable table not None, CharacterTable verbatim not None, int64_t block_size
    ):
        self.table = table
        self.verbatim = verbatim
        self.block_size = block_size
        self.text = Buffer.create(1)
        self.spans = Buffer.create(sizeof(Span))
        self.code_points = Buffer.create(sizeof(uint32_t))
        self.cluster = Buffer.create(1)
        self.has_bigram_script = Buffer.create(1)
        self.ascii_text = Buffer.create(1)
        self.masks = Buffer.create(sizeof(uint64_t))

    cdef int start(self, Chunk chunk) except -1:
        self.chunk = <TextChunk?>chunk
        self.position = 0
        return 0

    cdef int stop(self) except -1:
        self.chunk = None
        return 0

    cdef int read_block(self, Block* block) except -1 nogil:
        self.chunk.resolve_documents()
        cdef const Document* documents = <Document*>self.chunk.documents.data
        cdef int64_t start, count = 0, document_count = self.chunk.document_count
        cdef uint32_t block_flags = 0
        if self.position == document_count:
            return 0
        spans = <Span*>self.spans.reserve(document_count)
        has_bigram_script = <uint8_t*>self.has_bigram_script.reserve(document_count)
        primitives = get_primitives()
        self.size = 0
        self.has_surrogates = False
        block.is_ascii = True
        block.first_document_index = self.chunk.first_document_index + self.position
        while self.position < document_count and self.size < self.block_size:
            if self.position + PREFETCH_DISTANCE < document_count:
                prefetch_document(&documents[self.position + PREFETCH_DISTANCE])
            document = &documents[self.position]
            start = self.size
            if <size_t>(start + document.length) >= self.text.capacity:
                self.text.reserve(start + document.length)
            if <size_t>document.length // 64 >= self.masks.capacity:
                self.masks.reserve(document.length // 64)
            non_ascii_count = primitives.copy_ascii(
                document.data,
                document.length,
                get_unit_size(document),
                self.table.lowercase and not document.preprocessed,
                <uint8_t*>self.text.data + start,
                <uint64_t*>self.masks.data,
            )
            if non_ascii_count:
                block.is_ascii = False
                self.normalize_document(document, non_ascii_count)
                check_document_size(self.size - start, block.first_document_index + count)
                block_flags |= self.document_flags
                has_bigram_script[count] = self.document_flags & BIGRAM_SCRIPT != 0
            else:
                self.size += document.length
                has_bigram_script[count] = False
            spans[count] = Span(start, self.size)
            (<uint8_t*>self.text.data)[self.size] = utf8.SEPARATOR
            self.size += 1
            self.position += 1
            count += 1
        memset(<uint8_t*>self.text.data + self.size, utf8.SEPARATOR, PADDING // 2)
        block.text = <uint8_t*>self.text.data
        block.spans = spans
        block.offsets = NULL
        block.document_count = count
        block.has_surrogates = self.has_surrogates
        block.has_bigram_script = has_bigram_script if block_flags & BIGRAM_SCRIPT else NULL
        return 1

    cdef int normalize_document(self, const Document* document, int64_t count) except -1 nogil:
        """Complete the output of `copy_ascii`, which found `count` non-ASCII code units."""
        self.document_flags = 0
        cdef int64_t start = self.size, length = document.length
        cdef bint is_sparse = count * MIN_SPARSE_RATIO <= length
        if document.encoding == UTF8:
            text = <const uint8_t*>document.data
            if try_normalize_non_ascii(self, self.table, text, length, True, is_sparse):
                if self.document_flags & EMITS_MARK:
                    replace_orphan_marks(self, self.table, start)
                return 0
            code_points = <uint32_t*>self.code_points.reserve(length)
            length = decode_utf8(text, length, code_points)
            if length >= 0:
                return normalize_text(self, self.table, code_points, length, False)
            self.chunk.decode_in_python(self.position)
            is_sparse = False  # The masks describe the undecoded bytes.
        if document.preprocessed:
            return normalize_string(self, self.verbatim, document, is_sparse)
        return normalize_string(self, self.table, document, is_sparse)

    cdef inline uint8_t* reserve_output(self, int64_t length) except NULL nogil:
        """Return the end of the text, with capacity for `length` context-free characters."""
        if <size_t>(self.size + 4 * length) >= self.text.capacity:
            self.text.reserve(self.size + 4 * length)
        return <uint8_t*>self.text.data + self.size

    cdef int create_cache(self) except -1 with gil:
        self.cache = ClusterCache()
        return 0


cdef inline int get_unit_size(const Document* document) noexcept nogil:
    return 1 if document.encoding == UTF8 else document.encoding


cdef inline void prefetch_document(const Document* document) noexcept nogil:
    """Prefetch the first four cache lines, or fewer if the document is shorter."""
    cdef int64_t line, size = document.length * get_unit_size(document)
    for line in range(4):
        prefetch(<const char*>document.data + min(64 * line, size))


cdef inline int normalize_string(
    TextReader reader, CharacterTable table, const Document* document, bint is_sparse
) except -1 nogil:
    data, length = document.data, document.length
    if document.encoding == UCS1:
        return normalize_text(reader, table, <const uint8_t*>data, length, is_sparse)
    if document.encoding == UCS2:
        return normalize_text(reader, table, <const uint16_t*>data, length, is_sparse)
    return normalize_text(reader, table, <const uint32_t*>data, length, is_sparse)


cdef int normalize_text(
    TextReader reader, CharacterTable table, const char_t* code_points, int64_t length,
    bint is_sparse,
) except -1 nogil:
    """Append the normalized bytes of a document to the reader's text."""
    cdef int64_t start = reader.size
    if not (is_sparse and try_normalize_non_ascii(reader, table, code_points, length, False, True)):
        normalize_all(reader, table, code_points, length)
    if reader.document_flags & EMITS_MARK and may_have_orphan_marks(table, code_points, length):
        replace_orphan_marks(reader, table, start)
    return 0


cdef inline int try_normalize_non_ascii(
    TextReader reader, CharacterTable table, const char_t* units, int64_t length, bint is_utf8,
    bint is_sparse,
) except -1 nogil:
    """Insert the non-ASCII characters between the ASCII runs that `copy_ascii` wrote.

    Return 0, without appending, if a character depends on its context or is invalid UTF-8.
    """
    output = reader.reserve_output(length)
    if <size_t>length >= reader.ascii_text.capacity:
        reader.ascii_text.reserve(length)
    ascii_text = <uint8_t*>reader.ascii_text.data
    memcpy(ascii_text, output, length)
    ascii_text[length] = 0  # Ends a truncated UTF-8 sequence, and the last non-ASCII run.
    masks = <const uint64_t*>reader.masks.data
    cdef int64_t mask_index, index, run_start = 0
    cdef uint64_t mask, entry, entry_union = 0
    cdef uint32_t code_point, width = 1
    for mask_index in range((length + 63) // 64):
        mask = masks[mask_index]
        if is_utf8:
            mask = clear_low_bits(mask, run_start - 64 * mask_index)
        while mask:
            index = 64 * mask_index + count_trailing_zeros(mask)
            output = copy_run(ascii_text + run_start, index - run_start, is_sparse, output)
            while True:
                if is_utf8:
                    width = utf8.decode_checked(ascii_text + index, 4, &code_point)
                    if not width:
                        return 0
                else:
                    code_point = units[index]
                entry = get_entry(table, code_point)
                if not unpack_flags(entry) & CONTEXT_FREE:
                    return 0
                entry_union |= entry
                output = write_entry(entry, output)
                index += width
                if not is_utf8 or ascii_text[index] < 0x80 or index >= 64 * (mask_index + 1):
                    break
            run_start = index
            mask = clear_low_bits(mask, index - 64 * mask_index) if is_utf8 else mask & mask - 1
        poll_interrupt_after(64 * (mask_index + 1), 64)
    output = copy_run(ascii_text + run_start, length - run_start, is_sparse, output)
    reader.size = output - <uint8_t*>reader.text.data
    reader.document_flags |= unpack_flags(entry_union)
    return 1


cdef inline uint64_t clear_low_bits(uint64_t mask, int64_t bit_count) noexcept nogil:
    return mask & ~0ULL << max(0, bit_count) if bit_count < 64 else 0


cdef inline uint8_t* copy_run(
    const uint8_t* source, int64_t size, bint is_sparse, uint8_t* output
) noexcept nogil:
    """Return the end of the output. Both buffers must be padded."""
    # A fixed-size copy that covers most runs is inlined, and has no branch to mispredict.
    if is_sparse and size <= 96:
        for i in range(6):  # One memcpy of 96 bytes may compile to a slow string instruction.
            memcpy(output + 16 * i, source + 16 * i, 16)
    elif size <= 16:
        memcpy(output, source, 16)
    else:
        memcpy(output, source, size)
    return output + size


cdef inline uint8_t* write_entry(uint64_t entry, uint8_t* output) noexcept nogil:
    """Write the normalized bytes of `entry`, and return their end."""
    memcpy(output, &entry, 4)
    return output + (entry >> SIZE_SHIFT)


cdef int normalize_all(
    TextReader reader, CharacterTable table, const char_t* code_points, int64_t length
) except -1 nogil:
    """Append a document by looking up every character."""
    cdef const uint64_t* entries = table.entries
    cdef int64_t stop, index = 0, run_start = 0
    output = reader.reserve_output(length)
    cdef uint64_t entry, entry_union = 0
    while True:
        stop = min(length, index + INTERRUPT_INTERVAL)
        # Unrolled. After a context-dependent character, more are likely to end this loop early.
        while not run_start and index + 4 <= stop:
            first = load_relaxed64(entries + code_points[index])
            second = load_relaxed64(entries + code_points[index + 1])
            third = load_relaxed64(entries + code_points[index + 2])
            fourth = load_relaxed64(entries + code_points[index + 3])
            if not unpack_flags(first & second & third & fourth) & CONTEXT_FREE:
                break
            entry_union |= first | second | third | fourth
            output = write_entry(second, write_entry(first, output))
            output = write_entry(fourth, write_entry(third, output))
            index += 4
        while index < stop:
            entry = load_relaxed64(entries + code_points[index])
            if not unpack_flags(entry) & CONTEXT_FREE:
                break
            entry_union |= entry
            output = write_entry(entry, output)
            index += 1
        reader.size = output - <uint8_t*>reader.text.data
        if index == length:
            break
        if index == stop:
            check_interrupts()
        flags = get_flags(table, code_points[index])
        if flags & CONTEXT_FREE:
            continue
        if flags & FINAL_SIGMA:
            is_final = is_word_final(table, code_points, index, length)
            entry = get_entry(table, FINAL_SMALL_SIGMA if is_final else CAPITAL_SIGMA)
            reader.size += write_entry(entry, output) - output
            index += 1
        else:
            if flags & COMBINING and index > run_start:
                index -= 1
                reader.size -= get_entry(table, code_points[index]) >> SIZE_SHIFT
            index = normalize_cluster(reader, table, code_points, index, length)
        poll_interrupt_after(4 * index, 4 * (index - run_start))
        run_start = index
        output = <uint8_t*>reader.text.data + reader.size
    reader.document_flags |= unpack_flags(entry_union)
    return 0


cdef int64_t normalize_cluster(
    TextReader reader, CharacterTable table, const char_t* code_points, int64_t start,
    int64_t count,
) except -1 nogil:
    """Append the cluster at `start`, and return the index after it."""
    cdef int64_t index, size, byte_count = 0, stop = start + 1
    while stop < count and get_flags(table, code_points[stop]) & COMBINING:
        stop += 1
    cluster = <uint8_t*>reader.cluster.reserve(4 * (stop - start))
    for index in range(start, stop):
        byte_count += utf8.encode(code_points[index], cluster + byte_count)
        reader.document_flags |= get_flags(table, code_points[index])
    reader.has_surrogates |= utf8.is_surrogate(code_points[start])
    check_document_size(byte_count, reader.chunk.first_document_index + reader.position)
    # The clusters of `verbatim` are single characters, so they need no cache.
    cdef const uint8_t* normalized
    if table is reader.table:
        if reader.cache is None:
            reader.create_cache()
        normalized = reader.cache.normalize(table, cluster, byte_count, &size)
    else:
        entry = get_entry(table, code_points[start])
        normalized, size = <uint8_t*>&entry, entry >> SIZE_SHIFT
    text = <uint8_t*>reader.text.reserve(reader.size + size + 4 * (count - stop))
    memcpy(text + reader.size, normalized, size)
    reader.size += size
    return stop


cdef int is_word_final(
    CharacterTable table, const char_t* code_points, int64_t index, int64_t length
) except -1 nogil:
    """Unicode's test for a final sigma: a cased letter comes before it, and none after."""
    cdef int64_t left = index - 1, right = index + 1
    while left >= 0 and get_flags(table, code_points[left]) & CASE_IGNORABLE:
        left -= 1
    if left < 0 or not get_flags(table, code_points[left]) & CASED:
        return False
    while right < length and get_flags(table, code_points[right]) & CASE_IGNORABLE:
        right += 1
    return right == length or not get_flags(table, code_points[right]) & CASED


cdef int may_have_orphan_marks(
    CharacterTable table, const char_t* code_points, int64_t length
) except -1 nogil:
    """Return False if every mark continues a word. Much faster than `replace_orphan_marks`."""
    cdef uint32_t flags, previous_flags = 0, orphan_flags = 0
    for index in range(length):
        flags = get_flags(table, code_points[index])
        # ACCEPTS_MARK is the bit above EMITS_MARK.
        orphan_flags |= flags << 1 & ~(flags & previous_flags)
        previous_flags = flags
    return orphan_flags & ACCEPTS_MARK != 0


cdef inline int read_flags(CharacterTable table, const uint8_t* text) except -1 nogil:
    return 0 if text[0] >= utf8.WORD_PLACEHOLDER else get_flags(table, utf8.decode(text))


cdef int replace_orphan_marks(
    TextReader reader, CharacterTable table, int64_t start
) except -1 nogil:
    """Replace the marks and joiners after `start` that do not continue a word with separators."""
    cdef uint8_t* text = <uint8_t*>reader.text.data + start
    cdef uint8_t* end = <uint8_t*>reader.text.data + reader.size
    cdef int flags, next_flags
    cdef bint in_word = False
    while text < end:
        width = utf8.get_width(text[0])
        flags = read_flags(table, text)
        if flags & JOINER and in_word:
            next_flags = read_flags(table, text + width) if text + width < end else 0
            in_word = next_flags & (WORD | MARK)
        elif not flags & (MARK | JOINER):
            in_word = flags & WORD
        if flags & (MARK | JOINER) and not in_word:
            memset(text, utf8.SEPARATOR, width)
        text += width
    return 0


cdef int64_t decode_utf8(const uint8_t* text, int64_t size, uint32_t* code_points) noexcept nogil:
    """Return the number of characters, or -1 if the text is not valid."""
    cdef int64_t offset = 0, count = 0
    while offset < size:
        width = utf8.decode_checked(text + offset, size - offset, code_points + count)
        if not width:
            return -1
        offset += width
        count += 1
    return count

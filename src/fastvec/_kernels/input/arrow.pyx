"""Reads Arrow string columns in place, through the PyCapsule interface.

Chunks receive ranges of rows, whose values a worker locates and validates without the GIL.
Offsets and sizes are checked against one another. Like every consumer of the C data interface,
this trusts the producer that its buffers have their declared sizes. They need not be aligned.
Callbacks run without the GIL, since a producer may wait for its own threads that need it.
"""

cimport cython
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.errno cimport ENOMEM
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint64_t

from ..core.common cimport load32, load64
from .chunks cimport DOCUMENT_OVERHEAD, UTF8, Document, DocumentRange, TextChunk
from .chunks cimport get_max_new_documents, get_remaining_size, is_full


# The layouts of these three are fixed by Arrow's C data and C stream interfaces.
cdef struct ArrowSchema:
    const char* format
    const char* name
    const char* metadata
    int64_t flags
    int64_t n_children
    ArrowSchema** children
    ArrowSchema* dictionary
    void (*release)(ArrowSchema*) noexcept nogil
    void* private_data

cdef struct ArrowArray:
    int64_t length
    int64_t null_count
    int64_t offset
    int64_t n_buffers
    int64_t n_children
    const void** buffers
    ArrowArray** children
    ArrowArray* dictionary
    void (*release)(ArrowArray*) noexcept nogil
    void* private_data

cdef struct ArrowArrayStream:
    int (*get_schema)(ArrowArrayStream*, ArrowSchema*) noexcept nogil
    int (*get_next)(ArrowArrayStream*, ArrowArray*) noexcept nogil
    const char* (*get_last_error)(ArrowArrayStream*) noexcept nogil
    void (*release)(ArrowArrayStream*) noexcept nogil
    void* private_data

cdef packed struct StringView:
    int32_t size
    int32_t prefix  # Strings of <= 12 bytes are stored inline, starting here.
    int32_t buffer
    int32_t offset

cdef enum Layout:
    UNSUPPORTED
    NULLS
    OFFSETS32
    OFFSETS64
    VIEWS

cdef struct ColumnType:
    Layout layout
    bint is_table
    char index_format  # 0 unless the column is dictionary-encoded.

cdef struct TypedArray:
    ArrowArray array
    ColumnType type

cdef struct RangeSize:
    int64_t value_count
    int64_t byte_count

cdef enum:
    # After n values of a range, the distance to the next sample is 1 + n // SAMPLE_DENSITY.
    SAMPLE_DENSITY = 16

cdef dict LAYOUTS = {
    b"n": NULLS,
    b"u": OFFSETS32,
    b"z": OFFSETS32,
    b"U": OFFSETS64,
    b"Z": OFFSETS64,
    b"vu": VIEWS,
    b"vz": VIEWS,
}


@cython.final
cdef class ArrowArrayOwner:
    """Owns one array of a column until the last chunk that references it is freed."""

    cdef TypedArray values

    def __dealloc__(self):
        if self.values.array.release != NULL:
            with nogil:
                self.values.array.release(&self.values.array)


@cython.final
cdef class ArrowColumn:
    """The strings of an Arrow array or stream: flat, dictionary-encoded, or a one-column table."""

    cdef ArrowArrayStream stream
    cdef bint has_more_arrays
    cdef ArrowSchema schema
    cdef ArrowArrayOwner owner
    cdef int64_t position
    cdef ColumnType type
    cdef readonly bint is_binary
    cdef readonly list column_names

    def __cinit__(self, source):
        cdef ArrowSchema* schema = &self.schema
        self.owner = ArrowArrayOwner()
        if hasattr(source, "__arrow_c_stream__"):
            capsule = source.__arrow_c_stream__()
            stream = <ArrowArrayStream*>PyCapsule_GetPointer(capsule, "arrow_array_stream")
            if stream.release == NULL:
                raise ValueError("this Arrow stream has already been read")
            self.stream, self.has_more_arrays = stream[0], True
            stream.release = NULL
            with nogil:
                status = self.stream.get_schema(&self.stream, schema)
            self.check_status(status)
        else:
            capsule, array_capsule = source.__arrow_c_array__()
            schema = <ArrowSchema*>PyCapsule_GetPointer(capsule, "arrow_schema")
            array = <ArrowArray*>PyCapsule_GetPointer(array_capsule, "arrow_array")
            if schema.release == NULL or array.release == NULL:
                raise ValueError("this Arrow array has already been read")
            self.owner.values.array = array[0]
            array.release = NULL
        self.read_schema(schema)
        self.owner.values.type = self.type

    def __dealloc__(self):
        if self.schema.release != NULL:
            self.schema.release(&self.schema)
        if self.stream.release != NULL:
            with nogil:
                self.stream.release(&self.stream)

    cdef int read_schema(self, const ArrowSchema* schema) except -1:
        self.type.is_table = <bytes>schema.format == b"+s"
        if self.type.is_table:
            self.column_names = []
            for i in range(schema.n_children):
                name = b"" if schema.children[i].name == NULL else <bytes>schema.children[i].name
                self.column_names.append(name.decode(errors="replace"))
            if schema.n_children != 1:
                return 0
            schema = schema.children[0]
        if schema.dictionary != NULL:
            self.type.index_format = schema.format[0]
            schema = schema.dictionary
        self.type.layout = LAYOUTS.get(<bytes>schema.format, UNSUPPORTED)
        self.is_binary = b"z" in (<bytes>schema.format).lower()
        return 0

    @property
    def contains_text(self):
        return self.type.layout != UNSUPPORTED

    def fill(self, TextChunk chunk not None, int64_t target_size):
        """Add about `target_size` bytes to a chunk; return whether more may remain."""
        cdef RangeSize size
        while self.advance_array():
            values, start = &self.owner.values, self.position
            max_count = min(values.array.length - start, get_max_new_documents(chunk, target_size))
            max_count, remaining_size = max(max_count, 1), get_remaining_size(chunk, target_size)
            if self.type.layout in (OFFSETS32, OFFSETS64) and not self.type.index_format:
                size = search_range_size(values, start, max_count, remaining_size)
            else:
                size = estimate_range_size(values, start, max_count, remaining_size)
            self.position += size.value_count
            document_range = DocumentRange(read_range, values, start, self.position)
            chunk.add_range(document_range, size.byte_count, self.owner)
            if is_full(chunk, target_size):
                return True
        return False

    def __iter__(self):
        return self

    def __next__(self):
        """Return the next value as a Python object, for stages that run in Python."""
        cdef Document value
        if not self.advance_array():
            raise StopIteration
        read_row(&self.owner.values, self.position, &value)
        self.position += 1
        if value.data == NULL:
            return None
        text = <const char*>value.data
        return text[:value.length] if self.is_binary else text[:value.length].decode()

    cdef int check_status(self, int status) except -1:
        if status:
            message = self.stream.get_last_error(&self.stream)
            reason = "no error message" if message == NULL else message.decode(errors="replace")
            if status == ENOMEM:
                raise MemoryError(f"reading the Arrow stream failed: {reason}")
            raise OSError(status, f"reading the Arrow stream failed: {reason}")
        return 0

    cdef int advance_array(self) except -1:
        """Advance to an array with unread values; return whether there is one."""
        while self.position == self.owner.values.array.length:
            if not self.has_more_arrays:
                return False
            self.owner, self.position = ArrowArrayOwner(), 0
            self.owner.values.type = self.type
            with nogil:
                status = self.stream.get_next(&self.stream, &self.owner.values.array)
            if status or self.owner.values.array.release == NULL:
                self.owner.values.array.release, self.owner.values.array.length = NULL, 0
                self.check_status(status)
                self.has_more_arrays = False
        return True


cdef RangeSize search_range_size(
    const TypedArray* values, int64_t start, int64_t max_count, int64_t target_size
) except *:
    """Return the shortest range from `start` that reaches `target_size`, by binary search.

    Corrupt offsets only affect the range's size. `read_range` rejects them.
    """
    cdef const ArrowArray* array = &values.array
    if values.type.is_table:
        start += array.offset
        array = array.children[0]
    check_index(array, start)
    check_index(array, start + max_count - 1)
    cdef int64_t count, min_count = 1
    while min_count < max_count:
        count = (min_count + max_count) // 2
        byte_count = count_bytes(array, start, count, values.type.layout)
        if byte_count + DOCUMENT_OVERHEAD * count >= target_size:
            max_count = count
        else:
            min_count = count + 1
    return RangeSize(min_count, count_bytes(array, start, min_count, values.type.layout))


cdef inline int64_t count_bytes(
    const ArrowArray* array, int64_t start, int64_t count, Layout layout
) noexcept:
    cdef uint64_t first_offset = read_offset(array, array.offset + start, layout)
    cdef uint64_t last_offset = read_offset(array, array.offset + start + count, layout)
    # The limit keeps sums of corrupt sizes from overflowing.
    return min(last_offset - first_offset, 1ULL << 48)


cdef RangeSize estimate_range_size(
    const TypedArray* values, int64_t start, int64_t max_count, int64_t target_size
) except *:
    """Return a range from `start` of about `target_size`, from O(log n) of its n values."""
    cdef Document sample
    cdef int64_t stride, count = 0, byte_count = 0
    while True:
        read_row(values, start + count, &sample)
        remaining_size = target_size - byte_count - DOCUMENT_OVERHEAD * count
        stride = min(count // SAMPLE_DENSITY, remaining_size // (sample.length + DOCUMENT_OVERHEAD))
        stride = min(1 + max(stride, 0), max_count - count)
        count += stride
        byte_count += stride * sample.length
        if count == max_count or byte_count + DOCUMENT_OVERHEAD * count >= target_size:
            return RangeSize(count, byte_count)


cdef int read_range(
    const void* source, int64_t start, int64_t stop, Document* documents
) except -1 nogil:
    # A local copy cannot alias `documents`, so the compiler hoists the layout's branches.
    cdef TypedArray values = (<const TypedArray*>source)[0]
    for index in range(start, stop):
        read_row(&values, index, documents + index - start)
    return 0


cdef inline int read_row(
    const TypedArray* values, int64_t index, Document* document
) except -1 nogil:
    """Describe the value at `index`. The `data` of a null is NULL."""
    cdef const ArrowArray* array = &values.array
    document[0] = Document(NULL, 0, UTF8, False)
    if values.type.is_table:
        if is_null(array, index):
            return 0
        index += array.offset
        array = array.children[0]
    if values.type.layout == NULLS:
        return 0
    if values.type.index_format:
        if is_null(array, index):
            return 0
        index = read_integer(array.buffers[1], array.offset + index, values.type.index_format)
        array = array.dictionary
    if is_null(array, index):
        return 0
    document.data = read_value(array, array.offset + index, values.type.layout, &document.length)
    return 0


cdef int raise_corrupt(const char* reason) except -1 with gil:
    raise ValueError(f"the Arrow column is corrupt: {reason.decode()}")


cdef inline int check_index(const ArrowArray* array, int64_t index) except -1 nogil:
    if not 0 <= index < array.length:
        raise_corrupt("an index is out of range")
    return 0


cdef inline int is_null(const ArrowArray* array, int64_t index) except -1 nogil:
    check_index(array, index)
    index += array.offset
    return (
        array.null_count != 0
        and array.buffers[0] != NULL
        and not (<const uint8_t*>array.buffers[0])[index >> 3] >> (index & 7) & 1
    )


cdef inline int64_t read_integer(const void* integers, int64_t index, char format) noexcept nogil:
    cdef const uint8_t* raw_bytes = <const uint8_t*>integers
    if format == c"c":
        return <int8_t>raw_bytes[index]
    if format == c"C":
        return raw_bytes[index]
    if format == c"s":
        return <int16_t>(raw_bytes[2 * index] | raw_bytes[2 * index + 1] << 8)
    if format == c"S":
        return raw_bytes[2 * index] | raw_bytes[2 * index + 1] << 8
    if format == c"i":
        return <int32_t>load32(raw_bytes + 4 * index)
    if format == c"I":
        return load32(raw_bytes + 4 * index)
    return <int64_t>load64(raw_bytes + 8 * index)


cdef inline int64_t read_offset(
    const ArrowArray* array, int64_t index, Layout layout
) noexcept nogil:
    return read_integer(array.buffers[1], index, c"i" if layout == OFFSETS32 else c"l")


cdef inline const char* read_value(
    const ArrowArray* array, int64_t index, Layout layout, int64_t* length
) except NULL nogil:
    cdef int64_t start, stop, buffer_size, buffer_index = 2
    if layout == VIEWS:
        view = <const StringView*>array.buffers[1] + index
        if 0 <= view.size <= 12:
            length[0] = view.size
            return <const char*>view + sizeof(view.size)
        start, stop, buffer_size = view.offset, <int64_t>view.offset + view.size, -1
        buffer_index += view.buffer
        # The last buffer lists the sizes of the data buffers, which start at the third.
        if 2 <= buffer_index < array.n_buffers - 1:
            buffer_size = read_integer(array.buffers[array.n_buffers - 1], view.buffer, c"l")
    else:
        start = read_offset(array, index, layout)
        stop = read_offset(array, index + 1, layout)
        buffer_size = read_offset(array, array.offset + array.length, layout)
    if not 0 <= start <= stop <= buffer_size:
        raise_corrupt("a value lies outside its buffer")
    length[0] = stop - start
    return <const char*>array.buffers[buffer_index] + start if stop > start else <const char*>""

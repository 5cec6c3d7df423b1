"""Chunks: consecutive documents, collected by the calling thread for a worker to read.

Collection is serial and holds the GIL, so a TextChunk defers work to `resolve_documents`.
A list is read in a critical section, so that no other thread resizes it or frees a borrowed item.
"""

cimport cython
from cpython.buffer cimport PyBUF_FORMAT, PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from cpython.list cimport PyList_GET_ITEM
from cpython.mem cimport PyMem_RawFree, PyMem_RawRealloc
from cpython.object cimport PyObject
from cpython.sequence cimport PySequence_Fast_ITEMS
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_GET_LENGTH, PyUnicode_KIND, PyUnicode_READ
from libc.math cimport isnan
from libc.string cimport memcpy

from ..core.common cimport MAX_ELEMENT_COUNT, PREFETCH_DISTANCE, Span, prefetch
from ..core.strings cimport PyUnicode_IS_ASCII, append_utf8
from ..core.utf8 cimport is_surrogate

cdef extern from "Python.h":
    void increment_refcount "Py_INCREF" (PyObject* value)
    void decrement_refcount "Py_DECREF" (PyObject* value)

# These read immutable fields, so a strong reference suffices.
cdef extern from "Python.h" nogil:
    PyObject* Py_None
    void* get_type "Py_TYPE" (PyObject* value)
    bint is_exact_str "PyUnicode_CheckExact" (PyObject* value)
    bint is_exact_bytes "PyBytes_CheckExact" (PyObject* value)
    void* get_str_data "PyUnicode_DATA" (PyObject* text)
    Py_ssize_t get_str_length "PyUnicode_GET_LENGTH" (PyObject* text)
    int get_str_kind "PyUnicode_KIND" (PyObject* text)
    char* get_bytes_data "PyBytes_AS_STRING" (PyObject* text)
    Py_ssize_t get_bytes_length "PyBytes_GET_SIZE" (PyObject* text)


class Preprocessed(str):
    """Text that Python has already lowercased and normalized."""

    __slots__ = ()


cdef void* preprocessed_type = <PyObject*>Preprocessed


cdef int check_document_size(int64_t size, int64_t document_index) except -1 nogil:
    if size > MAX_ELEMENT_COUNT:
        raise ValueError(
            f"document {document_index} is too large: the maximum is {MAX_ELEMENT_COUNT:,} "
            "bytes of text and as many terms. Split it."
        )
    return 0


cdef struct ItemView:
    char* start
    Py_ssize_t stride
    Py_ssize_t length


cdef inline ItemView view_list(list items) noexcept:
    return ItemView(<char*>PySequence_Fast_ITEMS(items), sizeof(PyObject*), len(items))


cdef inline PyObject* get_item(ItemView items, Py_ssize_t index) noexcept:
    """Return a borrowed reference, and prefetch a later item."""
    if index + PREFETCH_DISTANCE < items.length:
        upcoming = (<char**>(items.start + (index + PREFETCH_DISTANCE) * items.stride))[0]
        # The reference count and the length may be in different cache lines.
        prefetch(upcoming)
        prefetch(upcoming + sizeof(PyObject))
    item = (<PyObject**>(items.start + index * items.stride))[0]
    return Py_None if item == NULL else item


@cython.final
cdef class PrefetchingIterator:
    """Iterates over a list or a 1-D object array, prefetching the items."""

    cdef object source
    cdef Py_buffer array
    cdef Py_ssize_t position

    def __cinit__(self, source):
        self.source = source
        if type(source) is not list:
            PyObject_GetBuffer(source, &self.array, PyBUF_STRIDES | PyBUF_FORMAT)
            if self.array.ndim != 1 or <bytes>self.array.format != b"O":
                raise TypeError("expected a list or a 1-D object array")

    def __dealloc__(self):
        PyBuffer_Release(&self.array)

    def __iter__(self):
        return self

    def __next__(self):
        with cython.critical_section(self.source):
            items = self.view_items()
            if self.position >= items.length:
                raise StopIteration
            self.position += 1
            return <object>get_item(items, self.position - 1)

    def rewind(self, Py_ssize_t item_count):
        self.position = max(0, self.position - item_count)

    cdef inline ItemView view_items(self) noexcept:
        """The view is valid until Python code runs, since that may resize the list."""
        if type(self.source) is list:
            return view_list(<list>self.source)
        return ItemView(<char*>self.array.buf, self.array.strides[0], self.array.shape[0])

    cdef int fill(self, TextChunk chunk, int64_t target_size, bint bytes_are_utf8) except -1:
        with cython.critical_section(self.source):
            self.position = add_items(
                chunk, self.view_items(), self.position, target_size, bytes_are_utf8
            )
        return 0


cdef inline int64_t get_native_length(PyObject* document, bint bytes_are_utf8) noexcept:
    """Return the length of a document, or -1 if it needs conversion."""
    if is_exact_str(document):
        return get_str_length(document)
    if bytes_are_utf8 and is_exact_bytes(document):
        return get_bytes_length(document)
    return 0 if document == Py_None else -1


cdef Py_ssize_t add_items(
    TextChunk chunk, ItemView items, Py_ssize_t start, int64_t target_size, bint bytes_are_utf8
) except -1:
    """Add items until the chunk is full or an item needs conversion; return the next index."""
    if start >= items.length or is_full(chunk, target_size):
        return start
    cdef int64_t max_count = min(items.length - start, get_max_new_documents(chunk, target_size))
    chunk.reserve_objects(chunk.object_count + max_count)
    # Locals stay in registers, whereas a store to a reference count may alias any field.
    cdef PyObject** objects = chunk.objects + chunk.object_count
    cdef int64_t count = 0, size = 0, remaining_size = get_remaining_size(chunk, target_size)
    while count < max_count and size + DOCUMENT_OVERHEAD * count < remaining_size:
        item = get_item(items, start + count)
        length = get_native_length(item, bytes_are_utf8)
        if length < 0:
            break
        increment_refcount(item)
        objects[count] = item
        size += length
        count += 1
    chunk.object_count += count
    chunk.document_count += count
    chunk.size += size
    return start + count


cdef inline Document describe_object(PyObject* text) noexcept nogil:
    if text == Py_None:
        return Document(NULL, 0, UTF8, False)
    if is_exact_bytes(text):
        return Document(get_bytes_data(text), get_bytes_length(text), UTF8, False)
    cdef bint is_preprocessed = get_type(text) == preprocessed_type
    return Document(get_str_data(text), get_str_length(text), get_str_kind(text), is_preprocessed)


cdef class Chunk:
    """Up to `max_documents` documents, starting at `first_index` in the input."""

    def __cinit__(self, int64_t first_index, int64_t max_documents, *_):
        self.first_document_index = first_index
        self.max_documents = max_documents


cdef class TextChunk(Chunk):
    """References either Python objects or ranges of a column, and keeps their memory alive.

    `to_text(document, index)` converts any other document type to a str, or raises. The `size` of
    a range may be an estimate.
    """

    def __cinit__(self, int64_t _first_index, int64_t _max_documents, to_text):
        self.documents = Buffer.create(sizeof(Document))
        self.ranges = Buffer.create(sizeof(DocumentRange))
        self.owners = []
        self.to_text = to_text

    def __dealloc__(self):
        cdef ItemView items = ItemView(<char*>self.objects, sizeof(PyObject*), self.object_count)
        for index in range(items.length):
            decrement_refcount(get_item(items, index))
        PyMem_RawFree(self.objects)

    def fill(self, documents, int64_t target_size, bint bytes_are_utf8):
        """Add about `target_size` characters from an iterator; return whether more may remain."""
        for document in documents:
            self.add_object(document, bytes_are_utf8)
            if type(documents) is PrefetchingIterator:
                (<PrefetchingIterator>documents).fill(self, target_size, bytes_are_utf8)
            if is_full(self, target_size):
                return True
        return False

    cdef int reserve_objects(self, int64_t count) except -1:
        # Unlike a Buffer, this does not zero the memory, so an unused capacity costs nothing.
        if count > self.object_capacity:
            count = max(count, 2 * self.object_capacity)
            objects = <PyObject**>PyMem_RawRealloc(self.objects, count * sizeof(PyObject*))
            if objects == NULL:
                raise MemoryError()
            self.objects, self.object_capacity = objects, count
        return 0

    cdef int add_object(self, object document, bint bytes_are_utf8) except -1:
        cdef int64_t length = get_native_length(<PyObject*>document, bytes_are_utf8)
        if length < 0 and type(document) is float and isnan(document):
            document, length = None, 0
        elif length < 0:
            document = self.to_text(document, get_next_index(self))
            if not isinstance(document, str):
                raise TypeError("to_text must return a str")
            length = PyUnicode_GET_LENGTH(document)
        self.reserve_objects(self.object_count + 1)
        increment_refcount(<PyObject*>document)
        self.objects[self.object_count] = <PyObject*>document
        self.object_count += 1
        self.document_count += 1
        self.size += length
        return 0

    cdef int add_range(self, DocumentRange document_range, int64_t size, object owner) except -1:
        self.owners.append(owner)
        (<DocumentRange*>self.ranges.reserve(self.range_count))[self.range_count] = document_range
        self.range_count += 1
        self.document_count += document_range.stop - document_range.start
        self.size += size
        return 0

    cdef int resolve_documents(self) except -1 nogil:
        """Fill in and validate `documents`, unless an earlier call has done so."""
        if self.is_expanded:
            return 0
        documents = <Document*>self.documents.reserve(self.document_count)
        cdef int64_t index, count = self.object_count
        for index in range(count):
            if index + PREFETCH_DISTANCE < count:
                prefetch(<char*>self.objects[index + PREFETCH_DISTANCE] + sizeof(PyObject))
            documents[index] = describe_object(self.objects[index])
        for index in range(self.range_count):
            values = <DocumentRange*>self.ranges.data + index
            values.read(values.source, values.start, values.stop, documents + count)
            count += values.stop - values.start
        for index in range(count):
            if documents[index].length > MAX_ELEMENT_COUNT:
                check_document_size(documents[index].length, self.first_document_index + index)
        self.is_expanded = True
        return 0

    cdef int decode_in_python(self, int64_t index) except -1 with gil:
        """Pass a document that is not valid UTF-8 to `to_text`, which decodes it or raises."""
        document = <Document*>self.documents.data + index
        raw_bytes = (<const char*>document.data)[:document.length]
        text = <str?>self.to_text(raw_bytes, self.first_document_index + index)
        self.owners.append(text)
        document[0] = describe_object(<PyObject*>text)
        return 0


def create_small_input_chunk(source, int64_t target_size):
    """Return one chunk for a list of str with under `target_size` characters, or else None."""
    if type(source) is not list or not 0 < len(source) * DOCUMENT_OVERHEAD < target_size:
        return None
    cdef TextChunk chunk = TextChunk(0, -1, None)
    chunk.reserve_objects(len(source))
    with cython.critical_section(source):
        for document in <list>source:
            if type(document) is not str or chunk.size + len(<str>document) >= target_size:
                return None
            chunk.add_object(document, False)
    return chunk


cdef class TokenChunk(Chunk):
    """A packed copy of documents that are already tokens."""

    def __cinit__(self, int64_t _first_index, int64_t _max_documents):
        self.text = Buffer.create(1)
        self.text.reserve(0)
        self.spans = Buffer.create(sizeof(Span))
        self.spans.reserve(0)
        self.offsets = Buffer.create(sizeof(int64_t))

    def fill(self, documents, int64_t target_size, encode_feature):
        """Add about `target_size` bytes from an iterator; return whether more may remain.

        None is an empty document. `encode_feature(token, index)` returns the encoding of a
        non-string token.
        """
        cdef int64_t token_count = 0
        for tokens in documents:
            if tokens is not None:
                with cython.critical_section(tokens):
                    token_count = add_tokens(self, tokens, token_count, encode_feature)
            check_document_size(max(self.size, token_count), get_next_index(self))
            self.document_count += 1
            offsets = <int64_t*>self.offsets.reserve(self.document_count + 1)
            offsets[self.document_count] = token_count
            if is_full(self, target_size - token_count):
                return True
        return False


cdef inline int64_t add_tokens(
    TokenChunk chunk, tokens, int64_t token_count, encode_feature
) except -1:
    """Append a document's tokens to the chunk's `token_count` tokens; return the new count."""
    if type(tokens) is list:
        prefetch_strings(tokens)
    for token in tokens:
        start = chunk.size
        if isinstance(token, str) and PyUnicode_IS_ASCII(token):
            chunk.size += PyUnicode_GET_LENGTH(token)
            if <size_t>chunk.size >= chunk.text.capacity:
                chunk.text.reserve(chunk.size)
            memcpy(<char*>chunk.text.data + start, PyUnicode_DATA(token), chunk.size - start)
        else:
            if isinstance(token, str):
                chunk.has_surrogates |= contains_surrogate(token)
            else:
                token = encode_feature(token, get_next_index(chunk))
            chunk.size = append_utf8(token, chunk.text, start)
        if <size_t>token_count >= chunk.spans.capacity:
            chunk.spans.reserve(token_count)
        (<Span*>chunk.spans.data)[token_count] = Span(start, chunk.size)
        token_count += 1
    return token_count


cdef inline void prefetch_strings(list strings) noexcept:
    for index in range(min(len(strings), PREFETCH_DISTANCE)):
        prefetch(PyList_GET_ITEM(strings, index))
        prefetch(<char*>PyList_GET_ITEM(strings, index) + 64)


def is_word_list(tokens):
    """Return whether `tokens` is a list or tuple of str without spaces or control characters."""
    cdef bint has_space = False
    if type(tokens) is tuple:
        tokens = list(tokens)
    elif type(tokens) is not list:
        return False
    with cython.critical_section(tokens):
        prefetch_strings(tokens)
        for token in <list>tokens:
            if not isinstance(token, str):
                return False
            kind, data = PyUnicode_KIND(token), PyUnicode_DATA(token)
            for index in range(PyUnicode_GET_LENGTH(token)):
                has_space |= PyUnicode_READ(kind, data, index) <= c" "
    return not has_space


cdef bint contains_surrogate(object text) noexcept:
    for i in range(PyUnicode_GET_LENGTH(text)):
        if is_surrogate(PyUnicode_READ(PyUnicode_KIND(text), PyUnicode_DATA(text), i)):
            return True
    return False

cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint8_t

from ..core.memory cimport Buffer


cdef enum:
    # The fixed cost of processing a document, in character equivalents.
    DOCUMENT_OVERHEAD = 32


cdef enum Encoding:
    # The UCS values equal the corresponding PyUnicode_KIND.
    UCS1 = 1
    UCS2 = 2
    UTF8 = 3
    UCS4 = 4


cdef struct Document:
    const void* data
    int64_t length  # In code units.
    uint8_t encoding
    bint preprocessed


# Writes the values of `source` from `start` to `stop` to `documents`.
ctypedef int (*RangeReader)(
    const void* source, int64_t start, int64_t stop, Document* documents
) except -1 nogil


cdef struct DocumentRange:
    RangeReader read
    const void* source
    int64_t start
    int64_t stop


# Filled by the calling thread, then read by one worker.
cdef class Chunk:
    cdef readonly int64_t first_document_index, document_count, size
    cdef int64_t max_documents


@cython.final
cdef class TextChunk(Chunk):
    # An array of Document. It is empty until `resolve_documents` is called.
    cdef Buffer documents
    cdef bint is_expanded
    # Strong references to str, bytes and None.
    cdef PyObject** objects
    cdef int64_t object_count, object_capacity
    cdef Buffer ranges
    cdef int64_t range_count
    # The owners of the ranges, and the results of `decode_in_python`.
    cdef list owners
    cdef object to_text

    cdef int reserve_objects(self, int64_t count) except -1
    cdef int add_object(self, object document, bint bytes_are_utf8) except -1
    cdef int add_range(self, DocumentRange document_range, int64_t size, object owner) except -1
    cdef int resolve_documents(self) except -1 nogil
    cdef int decode_in_python(self, int64_t index) except -1 with gil


@cython.final
cdef class TokenChunk(Chunk):
    cdef Buffer text, spans, offsets
    cdef bint has_surrogates


cdef int check_document_size(int64_t size, int64_t document_index) except -1 nogil


cdef inline int64_t get_next_index(Chunk chunk) noexcept nogil:
    return chunk.first_document_index + chunk.document_count


cdef inline int64_t get_remaining_size(Chunk chunk, int64_t target_size) noexcept nogil:
    return target_size - chunk.size - DOCUMENT_OVERHEAD * chunk.document_count


cdef inline bint is_full(Chunk chunk, int64_t target_size) noexcept nogil:
    remaining_size = get_remaining_size(chunk, target_size)
    return remaining_size <= 0 or chunk.document_count == chunk.max_documents


cdef inline int64_t get_max_new_documents(Chunk chunk, int64_t target_size) noexcept nogil:
    """Return the number of empty documents that would fill a chunk that is not yet full."""
    cdef int64_t max_count = (get_remaining_size(chunk, target_size) - 1) // DOCUMENT_OVERHEAD + 1
    return min(max_count, chunk.max_documents - chunk.document_count)

cimport cython


# Not thread-safe: each buffer belongs to one thread, or is no longer written.
@cython.final
cdef class Buffer:
    cdef void* data
    cdef size_t capacity
    cdef size_t item_size
    cdef object pages

    @staticmethod
    cdef Buffer create(size_t item_size)
    cdef void* reserve(self, size_t count) except NULL nogil
    cdef int grow(self, size_t count) except -1 nogil
    cdef void* map_pages(self, size_t size) except NULL with gil
    cdef object copy(self, size_t count, dtype, allocator)

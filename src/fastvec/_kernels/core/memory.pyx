"""Allocation of large arrays and growable buffers."""

cimport cython
from cpython.buffer cimport PyBUF_WRITABLE, PyBuffer_FillInfo, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport uint8_t, uintptr_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcpy, memset

from .common cimport PADDING

import mmap
from threading import get_ident, main_thread

import numpy as np

cdef extern from *:
    """
    #ifndef FASTVEC_SANITIZED
    #define FASTVEC_SANITIZED 0
    #endif

    #ifdef __linux__
    #include <sys/mman.h>
    #define FASTVEC_HUGE_PAGES 1
    #define advise_huge_pages(start, size) madvise(start, size, MADV_HUGEPAGE)
    #define advise_small_pages(start, size) madvise(start, size, MADV_NOHUGEPAGE)
    #else
    #define FASTVEC_HUGE_PAGES 0
    #define advise_huge_pages(start, size) 0
    #define advise_small_pages(start, size) 0
    #endif
    """
    const bint HAS_HUGE_PAGES "FASTVEC_HUGE_PAGES"
    # Unlike `mmap.madvise`, these can run without the GIL while they wait for page faults.
    int advise_huge_pages(void* start, size_t size) nogil
    int advise_small_pages(void* start, size_t size) nogil
    # AddressSanitizer checks memory from malloc, but not mappings or the arrays within a slab.
    const bint SANITIZED "FASTVEC_SANITIZED"

cdef enum:
    HUGE_PAGE_BITS = 21
    HUGE_PAGE = 1 << HUGE_PAGE_BITS
    # At this size and above, zeroing a huge page is faster than faulting in small pages.
    MIN_HUGE_PAGE_BYTES = 1 << 19
    MAX_SLAB_SIZE = 1 << 23
    MAX_CACHED_BYTES = 1 << 25
    # These two keep the unused parts of huge pages from growing with the number of threads.
    MAX_WORKER_SLACK_BYTES = 1 << 22
    MAX_OPEN_SLABS = 4
    # Mapping lengths are multiples of this, so that similar sizes share cached mappings.
    MAPPING_GRANULARITY = 1 << 18

cdef object zeros = np.zeros, ndarray = np.ndarray, as_dtype = np.dtype

# Critical sections on this object guard the variables below. Like the GIL, and unlike a mutex,
# they are released when a thread blocks or the process forks.
cdef object state_lock = object()
# The most recently freed mappings, for reuse. In a virtual machine, faulting in a huge page can
# take milliseconds, which dominates a medium-sized call.
cdef list cached_mappings = []
cdef Py_ssize_t cached_bytes = 0
# The sum of `slack_bytes` over the live HugePageBuffers.
cdef Py_ssize_t worker_slack_bytes = 0


cdef inline size_t round_up(size_t size, size_t alignment) noexcept:
    return (size + alignment - 1) & -alignment


@cython.final
@cython.no_gc
cdef class HugePageBuffer:
    """Zeroed memory, aligned to a huge page.

    A partly used last page is huge too, unless a thread other than the main one allocates it and
    the unused parts of such pages would exceed MAX_WORKER_SLACK_BYTES.
    """

    cdef object mapping
    cdef uint8_t* start
    cdef Py_ssize_t size, slack_bytes

    def __cinit__(self, Py_ssize_t size):
        cdef size_t capacity = round_up(size, HUGE_PAGE)
        if get_ident() != main_thread().ident and not self.reserve_slack(capacity - size):
            capacity = round_up(size, MAPPING_GRANULARITY)
        # The extra page allows the start to be aligned.
        cdef size_t length = capacity + HUGE_PAGE
        cached_mapping = take_cached_mapping(length)
        mapping = create_mapping(length) if cached_mapping is None else cached_mapping
        cdef uint8_t[::1] view = mapping
        self.mapping, self.size = mapping, size
        self.start = &view[0] + -<uintptr_t>&view[0] % HUGE_PAGE
        with nogil:
            if cached_mapping is not None:
                memset(self.start, 0, size)
            # The advice fails harmlessly if the OS has no huge pages.
            elif capacity % HUGE_PAGE:
                advise_huge_pages(self.start, capacity & -HUGE_PAGE)
                advise_small_pages(self.start + (capacity & -HUGE_PAGE), capacity % HUGE_PAGE)
            else:
                advise_huge_pages(&view[0], length)

    cdef bint reserve_slack(self, Py_ssize_t slack_bytes) noexcept:
        global worker_slack_bytes
        with cython.critical_section(state_lock):
            if worker_slack_bytes + slack_bytes > MAX_WORKER_SLACK_BYTES:
                return False
            worker_slack_bytes += slack_bytes
        self.slack_bytes = slack_bytes
        return True

    def __getbuffer__(self, Py_buffer* view, int flags):
        PyBuffer_FillInfo(view, self, self.start, self.size, 0, flags)

    def __dealloc__(self):
        global worker_slack_bytes
        with cython.critical_section(state_lock):
            worker_slack_bytes -= self.slack_bytes
        if self.mapping is not None and self.size <= MAX_CACHED_BYTES // 2:
            cache_mapping(self.mapping)


cdef create_mapping(size_t length):
    try:
        return mmap.mmap(-1, length, flags=mmap.MAP_PRIVATE)
    except (OSError, OverflowError):
        raise MemoryError(f"could not allocate {length:,} bytes") from None


cdef take_cached_mapping(size_t length):
    global cached_bytes
    with cython.critical_section(state_lock):
        for i in reversed(range(len(cached_mappings))):
            if <size_t>len(cached_mappings[i]) == length:
                cached_bytes -= length - HUGE_PAGE
                return cached_mappings.pop(i)
        # Evict as many bytes as the new mapping needs, so that the cache never raises peak memory.
        evict_mappings(cached_bytes - (length - HUGE_PAGE))
    return None


cdef cache_mapping(mapping):
    global cached_bytes
    with cython.critical_section(state_lock):
        cached_mappings.append(mapping)
        cached_bytes += len(mapping) - HUGE_PAGE
        evict_mappings(MAX_CACHED_BYTES)


cdef evict_mappings(Py_ssize_t max_bytes):
    """The caller must be in a critical section on `state_lock`."""
    global cached_bytes
    while cached_mappings and cached_bytes > max_bytes:
        # `munmap` releases the lock, so update `cached_bytes` before removing the mapping.
        cached_bytes -= len(cached_mappings[0]) - HUGE_PAGE
        cached_mappings.pop(0)


cpdef allocate(Py_ssize_t count, dtype):
    """Return a zeroed array, backed by huge pages if it is large."""
    if count < MIN_HUGE_PAGE_BYTES // 32 or not HAS_HUGE_PAGES or SANITIZED:
        return zeros(count, dtype)
    size = <object>count * as_dtype(dtype).itemsize
    if size < MIN_HUGE_PAGE_BYTES:
        return zeros(count, dtype)
    if size >> 48:
        raise MemoryError(f"could not allocate {size:,} bytes")
    # Slicing makes the array's base an ndarray, which SciPy requires.
    return np.frombuffer(HugePageBuffer(size), dtype)[:]


@cython.final
cdef class Arena:
    """Allocates medium-sized arrays from large slabs. A slab is freed with its last array.

    Threads share a few slabs. One thread at a time allocates from a slab and faults its pages in,
    since threads that fault on the same new page each zero it.
    """

    # The (slab, used_bytes) pairs that no thread is allocating from. A slab starts as None.
    cdef list open_slabs
    cdef Py_ssize_t total_size

    def __cinit__(self):
        self.open_slabs = [(None, 0)] * MAX_OPEN_SLABS

    def __call__(self, Py_ssize_t count, dtype):
        cdef Py_ssize_t used_bytes, slab_size, size = count * as_dtype(dtype).itemsize
        open_slab = None
        with cython.critical_section(self):
            slab_size = min(max(HUGE_PAGE, self.total_size & -HUGE_PAGE), MAX_SLAB_SIZE)
            self.total_size += size
            is_medium = self.total_size >= MIN_HUGE_PAGE_BYTES and 0 < size <= slab_size // 4
            if is_medium and self.open_slabs and not SANITIZED:
                open_slab = self.open_slabs.pop()
        if open_slab is None:
            return allocate(count, dtype)
        slab, used_bytes = open_slab
        if slab is None or used_bytes + size > len(slab):
            slab, used_bytes = allocate(slab_size, np.uint8), 0
        if (used_bytes - 1) >> HUGE_PAGE_BITS != (used_bytes + size - 1) >> HUGE_PAGE_BITS:
            fault_in_page(slab, used_bytes + size - 1)
        with cython.critical_section(self):
            self.open_slabs.append((slab, used_bytes + round_up(size, 64)))
        return ndarray(count, dtype, slab, used_bytes)


cdef int fault_in_page(uint8_t[::1] zeroed_memory, Py_ssize_t offset) except -1:
    with nogil:
        zeroed_memory[offset] = 0
    return 0


# Cython disables the free list on a free-threaded build.
@cython.no_gc
@cython.freelist(32)
cdef class Buffer:
    """An array that grows without the GIL. New items are zero, and PADDING bytes follow them."""

    def __dealloc__(self):
        if self.pages is None:
            free(self.data)

    @staticmethod
    cdef Buffer create(size_t item_size):
        cdef Buffer buffer = Buffer.__new__(Buffer)
        buffer.item_size = item_size
        return buffer

    cdef void* reserve(self, size_t count) except NULL nogil:
        """Ensure capacity for `count` items. This invalidates existing pointers into the buffer."""
        if count >= self.capacity:
            self.grow(max(count + 1, 2 * self.capacity))
        return self.data

    cdef int grow(self, size_t count) except -1 nogil:
        if count >> 48:
            raise MemoryError()
        cdef size_t size = count * self.item_size + PADDING
        cdef size_t old_size = self.capacity * self.item_size
        if size >= MIN_HUGE_PAGE_BYTES:
            self.data = self.map_pages(size)
        else:
            new_data = realloc(self.data, size)
            if new_data == NULL:
                raise MemoryError()
            # Write to fault the pages in. A read would map the shared zero page, and replacing that
            # mapping causes a TLB shootdown on every other thread.
            memset(<char*>new_data + old_size, 0, size - old_size)
            self.data = new_data
        self.capacity = count
        return 0

    cdef void* map_pages(self, size_t size) except NULL with gil:
        pages = allocate(size, np.uint8)
        cdef uint8_t[::1] view = pages
        if self.data != NULL:
            with nogil:
                memcpy(&view[0], self.data, self.capacity * self.item_size)
        if self.pages is None:
            free(self.data)
        self.pages = pages
        return &view[0]

    cdef object copy(self, size_t count, dtype, allocator):
        """Copy the first `count` items to an array from `allocator(count, dtype)`."""
        cdef Py_buffer view
        cdef size_t size = count * self.item_size
        array = allocator(count, dtype)
        PyObject_GetBuffer(array, &view, PyBUF_WRITABLE)
        # Even a short copy may fault in a huge page, and block while the page is zeroed.
        if size > 1 << 12:
            with nogil:
                memcpy(view.buf, self.data, size)
        elif size:
            memcpy(view.buf, self.data, size)
        PyBuffer_Release(&view)
        return array

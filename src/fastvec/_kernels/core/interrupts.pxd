from libc.stdint cimport int64_t

cdef int check_interrupts() except -1 with gil


cdef inline int poll_interrupt_after(int64_t total_count, int64_t new_count) except -1 nogil:
    """Check for interrupts every 2**22 items. `total_count` includes the last `new_count`."""
    if (total_count - new_count) >> 22 != total_count >> 22:
        check_interrupts()
    return 0


cdef inline int poll_interrupt(int64_t index) except -1 nogil:
    """Check for interrupts every 2**22 values of a loop's `index`."""
    if index & 0x3FFFFF == 0x3FFFFF:
        check_interrupts()
    return 0

"""Cancels a kernel during a long-running task."""

from cpython.exc cimport PyErr_CheckSignals

import threading


class CancelledError(Exception):
    """Raised in a worker thread when the call that started it has failed."""


cdef int check_interrupts() except -1 with gil:
    PyErr_CheckSignals()
    if getattr(threading.current_thread(), "fastvec_cancelled", False):
        raise CancelledError
    return 0

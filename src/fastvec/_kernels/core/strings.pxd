from libc.stdint cimport uint8_t

from .memory cimport Buffer


cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)


cdef str decode_string(const uint8_t* text, Py_ssize_t size)
cdef Py_ssize_t append_utf8(object text, Buffer target, Py_ssize_t size) except -1

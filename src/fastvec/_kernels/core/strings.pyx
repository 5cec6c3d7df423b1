"""Converts between Python strings and packed UTF-8."""

cimport cython
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_GET_LENGTH, PyUnicode_KIND, PyUnicode_READ
from libc.stdint cimport int64_t, uint32_t
from libc.string cimport memcpy

from . cimport utf8
from .common cimport get_pointer
from .interrupts cimport poll_interrupt

import numpy as np

from .memory import allocate


cdef str decode_string(const uint8_t* text, Py_ssize_t size):
    return (<const char*>text)[:size].decode("utf-8", "surrogatepass")


cdef Py_ssize_t append_utf8(object text, Buffer target, Py_ssize_t size) except -1:
    """Write a str as UTF-8, or bytes unchanged, at offset `size`; return the new size."""
    if isinstance(text, str):
        length = PyUnicode_GET_LENGTH(text)
        output = <uint8_t*>target.reserve(size + 4 * length)
        if PyUnicode_IS_ASCII(text):
            memcpy(output + size, PyUnicode_DATA(text), length)
            return size + length
        # PyUnicode_AsUTF8 would cache a copy in the caller's string.
        for i in range(length):
            size += utf8.encode(
                PyUnicode_READ(PyUnicode_KIND(text), PyUnicode_DATA(text), i), output + size
            )
        return size
    length = len(<bytes?>text)
    memcpy(<uint8_t*>target.reserve(size + length) + size, <const char*><bytes>text, length)
    return size + length


def pack_strings(list strings):
    """Return the concatenated UTF-8 of `strings`, and their offsets."""
    cdef Buffer text = Buffer.create(1)
    offsets = allocate(len(strings) + 1, np.int64)
    cdef int64_t[::1] offset_view = offsets
    for i in range(offset_view.shape[0] - 1):
        with cython.boundscheck(True):  # Another thread may shrink the list.
            string = strings[i]
        offset_view[i + 1] = append_utf8(string, text, offset_view[i])
    return text.copy(offset_view[offset_view.shape[0] - 1], np.uint8, allocate), offsets


def unpack_strings(
    const uint8_t[::1] text, const int64_t[::1] offsets, const uint32_t[::1] indices, list features
):
    """Return the strings at `indices`, as a list.

    NON_STRING_PREFIX followed by decimal digits is an index into `features`.
    """
    cdef list strings = [None] * indices.shape[0]
    for i in range(indices.shape[0]):
        word = get_pointer(text) + offsets[indices[i]]
        size = offsets[indices[i] + 1] - offsets[indices[i]]
        if size and word[0] == utf8.NON_STRING_PREFIX:
            strings[i] = features.__getitem__(int((<const char*>word)[1:size]))
        else:
            strings[i] = decode_string(word, size)
        poll_interrupt(i)
    return strings

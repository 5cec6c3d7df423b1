"""Parses the records of word-vector files. Irregular records are left to the Python parser."""

from libc.math cimport isfinite, pow
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memchr, memcpy

import numpy as np

from ..core.memory import allocate

cdef enum:
    MAX_EXPONENT = 80

cdef double[2 * MAX_EXPONENT + 1] powers_of_ten
for _exponent in range(-MAX_EXPONENT, MAX_EXPONENT + 1):
    powers_of_ten[_exponent + MAX_EXPONENT] = pow(10, _exponent)


cdef inline bint is_blank(char byte) noexcept nogil:
    return byte == c" " or byte == c"\t"


cdef inline bint is_digit(char byte) noexcept nogil:
    return <unsigned char>(byte - c"0") < 10


cdef inline const char* parse_digits(
    const char* text, uint64_t* value, int64_t* digit_count, int64_t* dropped_count
) noexcept nogil:
    """Accumulate digits into `value` until it would overflow; count the used and dropped ones."""
    while is_digit(text[0]):
        if value[0] < 1000000000000000000ULL:
            value[0] = 10 * value[0] + (text[0] - c"0")
            digit_count[0] += 1
        else:
            dropped_count[0] += 1
        text += 1
    return text


cdef inline const char* parse_float(const char* text, float* value) noexcept nogil:
    """Parse as float32(float(text)); return the end, or NULL if the result could differ."""
    cdef uint64_t significand = 0, exponent_value = 0
    cdef int64_t integer_length = 0, fraction_length = 0, exponent_length = 0
    cdef int64_t exponent = 0, ignored = 0
    cdef int sign = 1 - 2 * (text[0] == c"-"), exponent_sign
    text = parse_digits(text + (sign < 0), &significand, &integer_length, &exponent)
    if text[0] == c".":
        text = parse_digits(text + 1, &significand, &fraction_length, &ignored)
    if not integer_length + fraction_length:
        return NULL
    exponent -= fraction_length
    if text[0] | 0x20 == c"e":
        exponent_sign = 1 - 2 * (text[1] == c"-")
        text += 1 + (text[1] == c"-" or text[1] == c"+")
        text = parse_digits(text, &exponent_value, &exponent_length, &ignored)
        if not 0 < exponent_length < 6:
            return NULL
        exponent += exponent_sign * <int64_t>exponent_value
    if not -MAX_EXPONENT <= exponent <= MAX_EXPONENT:
        return NULL
    # The estimate is within a few ULPs in float64, which almost always determines the float32.
    cdef double estimate = <double>significand * powers_of_ten[exponent + MAX_EXPONENT] * sign
    value[0] = <float>(estimate * (1 - 2e-15))
    return text if value[0] == <float>(estimate * (1 + 2e-15)) and isfinite(value[0]) else NULL


cdef const char* parse_row(
    const char* text, const char* end, int64_t vector_size, float* vector
) noexcept nogil:
    """Parse a key and its vector, up to the newline at `end`. Return the key's end, or NULL."""
    cdef const char* key = text
    while text < end and not is_blank(text[0]) and text[0] != c"\r":
        text += 1
    cdef const char* key_end = text
    for i in range(vector_size):
        if not is_blank(text[0]):
            return NULL
        text += 1
        while is_blank(text[0]):
            text += 1
        text = parse_float(text, vector + i)
        if text == NULL:
            return NULL
    return key_end if key_end > key and skip_blanks(text) == end else NULL


cdef inline const char* skip_blanks(const char* text) noexcept nogil:
    while is_blank(text[0]) or text[0] == c"\r":
        text += 1
    return text


def parse_lines(bytes block not None, int64_t vector_size):
    """Parse complete lines of text. Return the vectors, their locations and the line count.

    Each non-blank line has a location: (line index, start, key end, end). The key end is -1 if the
    line is irregular and its vector is not written. Parsing stops after a line that is too short to
    contain a vector.
    """
    cdef const char* base = block
    cdef const char* text = base
    cdef const char* block_end = base + len(block)
    cdef int64_t count = 0, line = 0, capacity = len(block) // (2 * vector_size) + 1
    # Pages that are never written cost nothing, so the upper bound is cheap.
    vectors = allocate(capacity * vector_size, np.float32).reshape(capacity, vector_size)
    locations = np.empty((capacity, 4), np.int64)
    cdef float[:, ::1] values = vectors
    cdef int64_t[:, ::1] location_view = locations
    with nogil:
        while True:
            end = <const char*>memchr(text, c"\n", block_end - text)
            if end == NULL:
                break
            if skip_blanks(text) != end:
                key_end = parse_row(text, end, vector_size, &values[count, 0])
                location_view[count, 0], location_view[count, 1] = line, text - base
                location_view[count, 3] = end - base
                location_view[count, 2] = -1 if key_end == NULL else key_end - base
                count += 1
                if end - text < 2 * vector_size:
                    break
            text = end + 1
            line += 1
    return vectors[:count], locations[:count], line


def parse_records(bytes block not None, int64_t vector_size):
    """Parse binary records: a key, a space and `vector_size` floats, after any newlines.

    Returns the vectors, each key's start and end, and the byte count of the complete records.
    """
    cdef const char* base = block
    cdef int64_t offset, consumed_bytes = 0, count = 0, block_size = len(block)
    cdef int64_t capacity = block_size // (4 * vector_size + 1)
    vectors = allocate(capacity * vector_size, np.float32).reshape(capacity, vector_size)
    locations = np.empty((capacity, 2), np.int64)
    cdef float[:, ::1] values = vectors
    cdef int64_t[:, ::1] location_view = locations
    with nogil:
        while True:
            offset = consumed_bytes
            while offset < block_size and (base[offset] == c"\n" or base[offset] == c"\r"):
                offset += 1
            space = <const char*>memchr(base + offset, c" ", block_size - offset)
            if space == NULL or space - base + 1 + 4 * vector_size > block_size:
                break
            location_view[count, 0], location_view[count, 1] = offset, space - base
            memcpy(&values[count, 0], space + 1, 4 * vector_size)
            consumed_bytes = space - base + 1 + 4 * vector_size
            count += 1
    return vectors[:count], locations[:count], consumed_bytes

# UTF-8 as the pipeline uses it: lone surrogates are encoded like any other character,
# which keeps byte order equal to Python's string order.
from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcpy

cdef enum:
    # These bytes never occur in UTF-8. In normalized text they are placeholders for the word
    # characters and the other characters that are outside the token character class.
    WORD_PLACEHOLDER = 0xFE
    SEPARATOR = 0xFF
    # In a token or a vocabulary, the first byte of an encoded non-string feature.
    NON_STRING_PREFIX = 0xFE


cdef inline uint32_t get_width(uint8_t lead) noexcept nogil:
    """Return the byte count of the character that starts with `lead`; 1 for a placeholder."""
    return 1 + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0) - 3 * (lead >= 0xFE)


cdef inline uint32_t find_previous(const uint8_t* text, uint32_t offset) noexcept nogil:
    """Return the offset of the character before `offset`."""
    offset -= 1
    while text[offset] & 0xC0 == 0x80:
        offset -= 1
    return offset


cdef inline uint32_t decode(const uint8_t* text) noexcept nogil:
    if text[0] < 0x80:
        return text[0]
    if text[0] < 0xE0:
        return (text[0] & 0x1F) << 6 | text[1] & 0x3F
    if text[0] < 0xF0:
        return (text[0] & 0x0F) << 12 | (text[1] & 0x3F) << 6 | text[2] & 0x3F
    return (
        (text[0] & 0x07) << 18 | (text[1] & 0x3F) << 12 | (text[2] & 0x3F) << 6 | text[3] & 0x3F
    )


cdef inline uint32_t encode(uint32_t code_point, uint8_t* target) noexcept nogil:
    """Write one character and return its width."""
    cdef uint32_t size = 1 + (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000)
    cdef uint32_t i
    if size == 1:
        target[0] = code_point
        return 1
    for i in range(size - 1):
        target[size - 1 - i] = 0x80 | code_point & 0x3F
        code_point >>= 6
    target[0] = <uint8_t>(0xF00 >> size) | code_point
    return size


cdef inline bint is_surrogate(uint32_t code_point) noexcept nogil:
    return 0xD800 <= code_point <= 0xDFFF


cdef inline uint32_t decode_checked(
    const uint8_t* text, size_t size, uint32_t* code_point
) noexcept nogil:
    """Read one character of untrusted bytes and return its width, or 0 if it is not valid."""
    cdef uint32_t word = 0
    if size >= 4:
        memcpy(&word, text, 4)
    else:
        for i in range(size):
            word |= <uint32_t>text[i] << 8 * i
    if word & 0xC0E0 == 0x80C0:
        code_point[0] = (word & 0x1F) << 6 | word >> 8 & 0x3F
        return 2 if code_point[0] >= 0x80 else 0
    if word & 0xC0C0F0 == 0x8080E0:
        code_point[0] = (word & 0x0F) << 12 | word >> 2 & 0xFC0 | word >> 16 & 0x3F
        return 3 if code_point[0] >= 0x800 and not is_surrogate(code_point[0]) else 0
    if word & 0xC0C0C0F8U == 0x808080F0U:
        code_point[0] = decode(text)
        return 4 if 0x10000 <= code_point[0] <= 0x10FFFF else 0
    code_point[0] = text[0]
    return text[0] < 0x80


cdef inline bint has_min_length(
    const uint8_t* text, uint32_t start, uint32_t stop, uint32_t min_length
) noexcept nogil:
    """Return whether text[start:stop] has at least `min_length` >= 1 characters."""
    while min_length > 1 and start < stop:
        start += get_width(text[start])
        min_length -= 1
    return start < stop

"""A lazily filled cache of each character's flags and normalized bytes."""

from libc.stdlib cimport calloc, free
from libc.string cimport memcpy

from ..core.utf8 cimport is_surrogate


cdef class CharacterTable:
    """`compute_flags(character)` returns CharacterFlag bits, and `normalize(text)` bytes.

    On ASCII, `normalize` must be the identity, or only lowercase if `lowercase` is true.
    """

    def __cinit__(self, compute_flags, normalize, bint lowercase, bint joins_marks):
        # Only the pages of the scripts in use are ever touched.
        self.entries = <uint64_t*>calloc(0x110000, sizeof(uint64_t))
        if self.entries == NULL:
            raise MemoryError()
        self.compute_flags = compute_flags
        self.normalize = normalize
        self.lowercase = lowercase
        self.joins_marks = joins_marks

    def __dealloc__(self):
        free(self.entries)

    cdef uint64_t compute_entry(self, uint32_t code_point) except 0 with gil:
        character = chr(code_point)
        cdef bytes normalized = self.normalize(character)
        cdef uint64_t entry = 0, flags = self.compute_flags(character) | INITIALIZED
        if self.joins_marks:
            flags |= self.compute_mark_flags(character, flags, normalized)
        if len(normalized) <= 4:
            memcpy(&entry, <const char*>normalized, len(normalized))
            entry |= <uint64_t>len(normalized) << SIZE_SHIFT
            if not (flags & (COMBINING | FINAL_SIGMA) or is_surrogate(code_point)):
                flags |= CONTEXT_FREE
        entry |= flags << FLAGS_SHIFT
        store_relaxed64(self.entries + code_point, entry)
        return entry

    cdef int compute_mark_flags(self, str character, int flags, bytes normalized) except -1:
        cdef int output_flags, mark_flags = ACCEPTS_MARK if normalized else 0
        # A placeholder byte decodes to U+FFFD, which is neither a word character nor a mark.
        for output in normalized.decode(errors="replace"):
            output_flags = flags if output == character else self.compute_flags(output)
            if output_flags & (MARK | JOINER):
                mark_flags |= EMITS_MARK
            if not output_flags & (WORD | MARK):
                mark_flags &= ~ACCEPTS_MARK
        return mark_flags

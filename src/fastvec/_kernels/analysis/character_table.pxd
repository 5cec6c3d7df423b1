cimport cython
from libc.stdint cimport uint32_t, uint64_t


cdef extern from "simd/bits.h" nogil:
    uint64_t load_relaxed64(const uint64_t* source)
    void store_relaxed64(uint64_t* target, uint64_t value)


cpdef enum CharacterFlag:
    WORD = 1
    SPACE = 2
    MARK = 4  # Continues a word.
    JOINER = 8  # Continues a word if more of it follows.
    CJK = 16
    CASED = 32
    CASE_IGNORABLE = 64
    COMBINING = 128  # May be normalized together with the character before it.
    FINAL_SIGMA = 256  # Its lower case depends on its neighbours.
    CONTEXT_FREE = 512  # Its normalized bytes are context-free, and fit in an entry.
    INITIALIZED = 1024
    KATAKANA = 2048
    SOUTHEAST_ASIAN = 4096  # A Thai, Lao, Khmer or Myanmar word character or mark.
    NONSPACING = 8192  # Category Mn.
    BIGRAM_SCRIPT = 16384  # Its normalized form contains a CJK or SOUTHEAST_ASIAN character.
    # The next two are set only if the table has `joins_marks`.
    EMITS_MARK = 32768  # Its normalized form contains a MARK or JOINER.
    ACCEPTS_MARK = 65536  # Its normalized form is one or more WORD or MARK characters.

# An entry packs up to four normalized bytes, the flags, and the byte count. 0 is uninitialized.
cdef enum:
    FLAGS_SHIFT = 32
    SIZE_SHIFT = 56


# Thread-safe without the GIL: an entry is one atomic word that refers to no other memory, and
# threads that compute it concurrently store the same value.
@cython.final
cdef class CharacterTable:
    cdef uint64_t* entries
    cdef object compute_flags, normalize
    cdef bint lowercase, joins_marks

    cdef uint64_t compute_entry(self, uint32_t code_point) except 0 with gil
    cdef int compute_mark_flags(self, str character, int flags, bytes normalized) except -1


cdef inline uint64_t get_entry(CharacterTable table, uint32_t code_point) except 0 nogil:
    cdef uint64_t entry = load_relaxed64(table.entries + code_point)
    return entry if entry else table.compute_entry(code_point)


cdef inline uint32_t unpack_flags(uint64_t entry) noexcept nogil:
    """Return the flags. The bits above them are unspecified."""
    return entry >> FLAGS_SHIFT


cdef inline uint32_t get_flags(CharacterTable table, uint32_t code_point) except 0 nogil:
    return unpack_flags(get_entry(table, code_point))

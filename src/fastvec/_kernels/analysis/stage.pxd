from libc.stdint cimport int64_t, uint8_t

from ..core.common cimport Span
from ..input.chunks cimport Chunk


# The tokens of a few documents, small enough to stay in cache. Document i has the spans from
# offsets[i] to offsets[i + 1]. Valid until the next `read_block`; a stage may modify it.
cdef struct Block:
    const uint8_t* text  # Padded.
    Span* spans
    int64_t* offsets
    int64_t document_count
    int64_t first_document_index  # Relative to the entire input.
    bint is_ascii
    bint has_surrogates
    # For each document, whether a character has the BIGRAM_SCRIPT flag. NULL if none has.
    const uint8_t* has_bigram_script


# A chain of stages belongs to one thread.
cdef class Stage:
    cdef Stage source

    cdef int start(self, Chunk chunk) except -1
    cdef int stop(self) except -1
    cdef int read_block(self, Block* block) except -1 nogil
    cdef int transform_block(self, Block* block) except -1 nogil

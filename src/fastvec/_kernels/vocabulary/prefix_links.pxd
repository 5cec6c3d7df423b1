cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t

from ..analysis.stage cimport Block
from ..core.common cimport Span
from ..core.memory cimport Buffer
from .word_table cimport WordTable


@cython.final
cdef class PrefixLinks:
    cdef uint32_t min_n, length_count
    # ~prefix_id for each id, so that zeroed memory reads as INVALID_ID.
    cdef Buffer links
    cdef Buffer ids

    cdef uint32_t* expand_ids(
        self, WordTable table, Block* block, const uint32_t* ids
    ) except NULL nogil
    cdef int link_prefixes(
        self,
        WordTable table,
        const uint8_t* text,
        const Span* spans,
        const uint32_t* ids,
        int64_t count,
    ) except -1 nogil

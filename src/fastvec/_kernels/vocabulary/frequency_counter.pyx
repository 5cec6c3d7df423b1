"""Counts document and term frequencies on many threads, in four bytes per term and thread.

A thread's counter packs the low bits of both frequencies and a generation, which identifies the
last document that contained the term. Only an overflow is carried to the shared totals.
"""

from libc.stdint cimport int32_t

from ..core.common cimport PREFETCH_DISTANCE, prefetch
from ..core.interrupts cimport poll_interrupt_after

cdef enum:
    # From the lowest bit: term frequency, document frequency, generation.
    FIELD_BITS = 7
    FIELD_MASK = (1 << FIELD_BITS) - 1
    GENERATION_UNIT = 1 << 2 * FIELD_BITS
    MAX_CARRY_COUNT = 1024


cdef struct Carry:
    uint32_t id
    uint32_t document_frequency
    int64_t term_frequency


cdef class FrequencyTotals:
    """The sums of any number of FrequencyCounters."""

    def __cinit__(self):
        self.frequencies = Buffer.create(2 * sizeof(int64_t))
        self.counters = []

    def export_range(self, int64_t[:, ::1] output, int64_t start, int64_t stop):
        """Write the frequencies of the ids from `start` to `stop` to those rows of `output`.

        `output` must be zero, and every counter must have finished.
        """
        cdef Buffer buffer
        cdef int64_t id
        cdef const int64_t* totals = <int64_t*>self.frequencies.data
        with nogil:
            for id in range(start, min(stop, <int64_t>self.frequencies.capacity)):
                output[id, 0], output[id, 1] = totals[2 * id], totals[2 * id + 1]
        for buffer in self.counters:
            counters = <const uint32_t*>buffer.data
            with nogil:
                for id in range(start, min(stop, <int64_t>buffer.capacity)):
                    output[id, 0] += counters[id] >> FIELD_BITS & FIELD_MASK
                    output[id, 1] += counters[id] & FIELD_MASK


cdef class FrequencyCounter:
    def __cinit__(self, FrequencyTotals totals not None):
        self.totals = totals
        self.counters = Buffer.create(sizeof(uint32_t))
        self.carries = Buffer.create(sizeof(Carry))
        self.carries.reserve(MAX_CARRY_COUNT)
        totals.counters.append(self.counters)

    def add_entries(self, const int32_t[::1] columns, const int32_t[::1] counts, int64_t id_count):
        """Add rows of distinct columns and positive counts. Do not mix with `add_documents`."""
        cdef int64_t i, term_frequency
        cdef uint32_t counter
        with nogil:
            counters = <uint32_t*>self.counters.reserve(id_count)
            for i in range(columns.shape[0]):
                counter = counters[columns[i]] + (1 << FIELD_BITS)
                term_frequency = <int64_t>(counter & FIELD_MASK) + counts[i]
                if term_frequency >= FIELD_MASK:
                    self.add_carry(columns[i], counter, counts[i])
                    counters[columns[i]] = 0
                else:
                    counters[columns[i]] = counter + counts[i]
            self.flush_carries()

    cdef int add_documents(
        self, const uint32_t* ids, const int64_t* offsets, int64_t document_count, int64_t id_count
    ) except -1 nogil:
        """Add one id for each token. `ids` must be padded. Call `flush_carries` afterwards."""
        counters = <uint32_t*>self.counters.reserve(id_count)
        cdef int64_t row, i, start, stop
        cdef uint32_t id, counter, is_first, generation = self.generation
        for row in range(document_count):
            generation += GENERATION_UNIT
            if not generation:
                for i in range(<int64_t>self.counters.capacity):
                    counters[i] &= GENERATION_UNIT - 1
                generation = GENERATION_UNIT
            start, stop = offsets[row], offsets[row + 1]
            for i in range(start, stop):
                prefetch(counters + ids[i + PREFETCH_DISTANCE])
                id = ids[i]
                counter = counters[id]
                is_first = <uint32_t>(counter < generation)
                counter = (counter & GENERATION_UNIT - 1) + 1 + (is_first << FIELD_BITS)
                # The document frequency is at most the term frequency, so it cannot overflow first.
                if counter & FIELD_MASK == FIELD_MASK:
                    self.add_carry(id, counter, 0)
                    counter = 0
                counters[id] = counter | generation
            poll_interrupt_after(stop, stop - start)
        self.generation = generation
        return 0

    cdef int add_carry(self, uint32_t id, uint32_t counter, int64_t extra_count) except -1 nogil:
        (<Carry*>self.carries.data)[self.carry_count] = Carry(
            id, counter >> FIELD_BITS, (counter & FIELD_MASK) + extra_count
        )
        self.carry_count += 1
        return self.flush_carries() if self.carry_count == MAX_CARRY_COUNT else 0

    cdef int flush_carries(self) except -1 nogil:
        cdef const Carry* carries = <Carry*>self.carries.data
        cdef int64_t i
        cdef size_t max_id = 0
        for i in range(self.carry_count):
            max_id = max(max_id, carries[i].id)
        with self.totals.lock:
            totals = <int64_t*>self.totals.frequencies.reserve(max_id + 1)
            for i in range(self.carry_count):
                totals[2 * <size_t>carries[i].id] += carries[i].document_frequency
                totals[2 * <size_t>carries[i].id + 1] += carries[i].term_frequency
        self.carry_count = 0
        return 0

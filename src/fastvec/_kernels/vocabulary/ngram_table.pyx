"""A hash table from an n-gram's (prefix id, last word id) key to its id.

Each prefix has its own open-addressed subtable, with 2n + 1 slots for n keys. The subtables are
contiguous, so sorted keys fill them sequentially, and a slot need not store its prefix.
"""

from ..core.common cimport folded_multiply, prefetch
from ..core.interrupts cimport poll_interrupt
from .word_table cimport LOOKUP_BATCH_SIZE, process_seeds


cdef struct Slot:
    uint32_t word
    # The complement of the id, so that zeroed memory reads as INVALID_ID.
    uint32_t inverted_id


# One prefix's subtable, and the index of the first slot to probe.
cdef struct Probe:
    Slot* slots
    uint32_t size
    uint32_t index


cdef inline Probe start_probe(NgramTable table, uint32_t prefix, uint64_t word) noexcept nogil:
    cdef const uint32_t* prefix_offsets = <uint32_t*>table.prefix_offsets.data + prefix
    cdef uint64_t mixed = folded_multiply(word ^ table.seed, table.seed) * 0x9E3779B97F4A7C15ULL
    cdef Probe probe
    probe.slots = <Slot*>table.slots.data + 2 * <size_t>prefix_offsets[0] + prefix
    probe.size = 2 * (prefix_offsets[1] - prefix_offsets[0]) + 1
    probe.index = (mixed >> 32) * probe.size >> 32
    return probe


cdef inline Slot* find_slot(Probe probe, uint32_t word) noexcept nogil:
    """Return the slot that contains `word`, or the empty slot at which to insert it."""
    while probe.slots[probe.index].inverted_id and probe.slots[probe.index].word != word:
        probe.index = probe.index + 1 if probe.index + 1 < probe.size else 0
    return probe.slots + probe.index


cdef class NgramTable:
    """Assigns consecutive ids to the n-grams, starting at `first_id`. `prefixes` must be sorted."""

    def __cinit__(self, const uint32_t[::1] prefixes, const uint32_t[::1] words, uint32_t first_id):
        cdef int64_t i, count = prefixes.shape[0]
        # A final, empty subtable serves every larger prefix id, including INVALID_ID.
        self.prefix_count = prefixes[count - 1] + 1 if count else 0
        self.seed = process_seeds[0] | 1ULL << 63
        self.prefix_offsets = Buffer.create(sizeof(uint32_t))
        self.slots = Buffer.create(sizeof(Slot))
        with nogil:
            self.slots.reserve(2 * count + self.prefix_count + 1)
            prefix_offsets = <uint32_t*>self.prefix_offsets.reserve(self.prefix_count + 2)
            for i in range(count):
                prefix_offsets[prefixes[i] + 1] = i + 1
            for i in range(self.prefix_count + 1):
                prefix_offsets[i + 1] = max(prefix_offsets[i], prefix_offsets[i + 1])
            for i in range(count):
                find_slot(start_probe(self, prefixes[i], words[i]), words[i])[0] = Slot(
                    words[i], ~<uint32_t>(first_id + i)
                )
                poll_interrupt(i)

    cdef void look_up(
        self, const uint32_t* prefixes, const uint32_t* words, int64_t count, uint32_t* ids
    ) noexcept nogil:
        """Write each n-gram's id, or INVALID_ID."""
        cdef Probe[LOOKUP_BATCH_SIZE] probes
        cdef int[LOOKUP_BATCH_SIZE] miss_indices
        cdef int i, j, batch_size, miss_count
        while count > 0:
            batch_size, miss_count = min(<int64_t>LOOKUP_BATCH_SIZE, count), 0
            for i in range(batch_size):
                prefetch(<uint32_t*>self.prefix_offsets.data + min(prefixes[i], self.prefix_count))
            for i in range(batch_size):
                probes[i] = start_probe(self, min(prefixes[i], self.prefix_count), words[i])
                prefetch(probes[i].slots + probes[i].index)
            # Probe each first slot without branching, then continue probing for the misses.
            for i in range(batch_size):
                slot = probes[i].slots[probes[i].index]
                ids[i], miss_indices[miss_count] = ~slot.inverted_id, i
                miss_count += (slot.word != words[i]) & (slot.inverted_id != 0)
            for j in range(miss_count):
                i = miss_indices[j]
                ids[i] = ~find_slot(probes[i], words[i]).inverted_id
            prefixes += batch_size
            words += batch_size
            ids += batch_size
            count -= batch_size

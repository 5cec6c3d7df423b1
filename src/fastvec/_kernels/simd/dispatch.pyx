"""Selects the widest instruction set that the processor supports."""

cdef extern from "simd/instruction_sets.h":
    const Primitives** instruction_sets "((const Primitives**) instruction_sets)"

cdef const Primitives* active


cdef const Primitives* get_primitives() noexcept nogil:
    return active


# The index in `instruction_sets` of each supported set, by name.
cdef dict supported_sets = {}
cdef int index = 0
while instruction_sets[index] != NULL:
    if instruction_sets[index].is_supported():
        supported_sets[instruction_sets[index].name.decode()] = index
    index += 1


def list_instruction_sets():
    """Return the names of the supported instruction sets, slowest first."""
    return list(supported_sets)


def get_instruction_set():
    return active.name.decode()


def set_instruction_set(str name):
    """Select the instruction set for the entire process. For tests and benchmarks."""
    global active
    active = instruction_sets[<int>supported_sets[name]]


set_instruction_set(list_instruction_sets().pop())

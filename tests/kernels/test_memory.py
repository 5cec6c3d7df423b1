"""The allocators return zeroed, writable, disjoint arrays, as `np.zeros` does."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers.kernel_inputs import UNLIMITED, read_tokens
from helpers.peak_memory import measure_peak_mib

from fastvec._kernels.analysis.readers import TokenReader
from fastvec._kernels.core.memory import Arena, HugePageBuffer, allocate
from fastvec._kernels.input.chunks import TokenChunk

HUGE_PAGE_BYTES = 1 << 21
# Both sides of the threshold for memory mapping, and of a huge page.
BYTE_COUNTS = [0, 8, *(size + delta for size in (1 << 19, HUGE_PAGE_BYTES) for delta in (-8, 0, 8))]


@pytest.mark.parametrize("byte_count", BYTE_COUNTS)
@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.int64])
def test_allocate_returns_zeros_after_memory_is_reused(dtype, byte_count):
    item_count = byte_count // np.dtype(dtype).itemsize
    for _ in range(3):
        array = allocate(item_count, dtype)
        assert (array.shape, array.dtype) == ((item_count,), dtype)
        assert array.flags.c_contiguous
        assert not array.any()
        array[:] = 1
        del array


def test_view_keeps_its_memory_from_being_reused():
    view = allocate(HUGE_PAGE_BYTES, np.uint8)[-100:]
    view[:] = 7
    allocate(HUGE_PAGE_BYTES, np.uint8)[:] = 9
    assert (view == 7).all()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allocates through HugePageBuffer")
@pytest.mark.parametrize("byte_count", [1, HUGE_PAGE_BYTES, HUGE_PAGE_BYTES + 1])
def test_pages_are_aligned_to_a_huge_page(byte_count):
    array = np.frombuffer(HugePageBuffer(byte_count), np.uint8)
    assert (len(array), array.ctypes.data % HUGE_PAGE_BYTES) == (byte_count, 0)


@pytest.mark.parametrize("item_count", [2**47, 2**59])
def test_oversized_allocation_raises_memory_error(item_count):
    with pytest.raises(MemoryError):
        allocate(item_count, np.int64)


@pytest.mark.parametrize("thread_count", [1, 3])
def test_arena_arrays_are_zeroed_aligned_and_disjoint(thread_count):
    arena, dtypes = Arena(), [np.uint8, np.int64, np.uint16]
    item_counts = np.random.default_rng(0).choice([0, 1, 63, 65, 5001, 70_001], 250).tolist()

    def allocate_and_fill(index):
        array = arena(item_counts[index], dtypes[index % 3])
        assert (len(array), array.dtype) == (item_counts[index], dtypes[index % 3])
        assert array.flags.aligned
        assert not array.any()
        array[:] = index + 1
        return array

    with ThreadPoolExecutor(thread_count) as executor:
        arrays = list(executor.map(allocate_and_fill, range(len(item_counts))))
    assert all((array == index + 1).all() for index, array in enumerate(arrays))


@pytest.mark.parametrize(("allocator", "byte_count"), [("allocate", 600_000), ("Arena()", 300_000)])
def test_many_threads_do_not_each_claim_a_huge_page(allocator, byte_count):
    setup = f"""
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from fastvec._kernels.core.memory import Arena, allocate
barrier = Barrier(32)

def allocate_and_fill(_):
    array = allocator({byte_count}, np.uint8)
    array[:] = 1
    barrier.wait()
"""
    statement = "list(ThreadPoolExecutor(32).map(allocate_and_fill, range(32)))"
    numpy_peak_mib = measure_peak_mib(f"{setup}allocator = np.zeros", statement)
    assert measure_peak_mib(f"{setup}allocator = {allocator}", statement) < numpy_peak_mib + 16


def test_buffer_growth_preserves_contents():
    """The text buffer of a TokenChunk grows from the heap into a mapping, then into larger ones."""
    rng = np.random.default_rng(0)
    documents = [[rng.bytes(1 << exponent).hex()] for exponent in range(20)]
    chunk = TokenChunk(0, UNLIMITED)
    chunk.fill(iter(documents), UNLIMITED, None)
    assert read_tokens(TokenReader(), chunk) == [[token.encode()] for (token,) in documents]

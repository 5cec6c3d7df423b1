"""The SIMD, insertion and radix sorts, through the row kernels that call them."""

import numpy as np
import pytest
from helpers.kernel_inputs import compute_offsets

from fastvec._kernels.matrix.csr_builder import (
    CsrChunk,
    DuplicateColumnError,
    remap_and_sort_rows,
    sort_columns,
)

# Every tail length of the SIMD sorts, and both sides of each change of radix digit width.
ROW_LENGTHS = [*range(300), 511, 512, 513, 1023, 1024, 1025, 2047, 2048, 2049, 5000]


def argsort_rows(rows):
    return np.concatenate(
        [
            start + row.argsort(kind="stable")
            for start, row in zip(compute_offsets(rows), rows, strict=False)
        ]
    )


# From 2**23 columns, a long row's (column, index) keys need 64 bits instead of 32.
@pytest.mark.parametrize("column_count", [2, 300, 2**11, 2**16 + 1, 2**23, 2**31 - 1])
def test_sort_columns_matches_argsort(column_count, instruction_set):
    rng = np.random.default_rng(column_count)
    rows = [
        rng.choice(column_count, min(length, column_count), replace=False) for length in ROW_LENGTHS
    ]
    unsorted, expected = np.concatenate(rows), argsort_rows(rows)
    columns = unsorted.astype(np.int32)
    permutation = sort_columns(compute_offsets(rows), columns, column_count)
    np.testing.assert_array_equal(permutation, expected)
    np.testing.assert_array_equal(columns, unsorted[expected])


@pytest.mark.parametrize("max_count", [1, 2**31 - 1], ids=["32-bit keys", "64-bit keys"])
@pytest.mark.parametrize("order", ["ascending", "descending", "rotated"])
def test_presorted_rows_are_sorted(order, max_count, instruction_set):
    step, shift = -1 if order == "descending" else 1, order == "rotated"
    rows = [np.roll(np.arange(length)[::step], shift) for length in ROW_LENGTHS]
    columns = np.concatenate(rows).astype(np.int32)
    chunk = CsrChunk(compute_offsets(rows), columns, np.full_like(columns, max_count), None)
    remap_and_sort_rows(chunk, np.arange(5000, dtype=np.uint32), 5000)
    np.testing.assert_array_equal(chunk.columns, np.concatenate([*map(np.sort, rows)]))
    assert (chunk.counts == max_count).all()


def test_64_bit_sort_is_stable():
    rng = np.random.default_rng(0)
    rows = [rng.integers(9, size=length) for length in ROW_LENGTHS]
    columns = np.concatenate(rows).astype(np.int32)
    counts = (2**30 + rng.permutation(len(columns))).astype(np.int32)
    expected = counts[argsort_rows(rows)]
    chunk = CsrChunk(compute_offsets(rows), columns, counts, None)
    remap_and_sort_rows(chunk, np.arange(9, dtype=np.uint32) << 20, 2**24)
    np.testing.assert_array_equal(chunk.counts, expected)


@pytest.mark.parametrize("rows", [[], [[]], [[3]], [[], [1, 5], [], [], [5], [0, 2], []]], ids=str)
def test_sort_columns_returns_none_for_sorted_rows(rows):
    columns = np.array([column for row in rows for column in row], np.int32)
    assert sort_columns(compute_offsets(rows), columns, 6) is None


@pytest.mark.parametrize("length", [2, 17, 300])
def test_sort_columns_rejects_duplicate_column(length, instruction_set):
    columns = np.array([*range(length - 1), 0], np.int32)
    with pytest.raises(DuplicateColumnError):
        sort_columns(np.array([0, 0, length], np.int64), columns, length)

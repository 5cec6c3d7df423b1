"""The weighting kernels, against row-by-row NumPy."""

from itertools import pairwise

import numpy as np
import pytest
from helpers.kernel_inputs import unpack_rows

from fastvec._kernels.matrix.weighting import (
    Norm,
    add_column_counts,
    add_document_frequencies,
    apply_weights,
    scale_by_length,
)

COLUMN_COUNT = 50
OFFSETS = np.cumsum([0, *range(70), 1000, 0], dtype=np.int64)
ROW_SLICES = [slice(*bounds) for bounds in pairwise(OFFSETS)]
COLUMNS = np.random.default_rng(0).integers(COLUMN_COUNT, size=OFFSETS[-1], dtype=np.int32)


def sum_sequentially(values):
    """Sum from left to right in float64. `np.sum` is pairwise, and rounds differently."""
    return np.cumsum([0.0, *values.tolist()])[-1]


@pytest.mark.parametrize("norm", [Norm.NO_NORM, Norm.L1, Norm.L2], ids=["none", "l1", "l2"])
@pytest.mark.parametrize("has_factors", [False, True])
@pytest.mark.parametrize("count_dtype", [np.int32, np.int64, None])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_apply_weights_is_bit_identical_to_reference(dtype, count_dtype, has_factors, norm):
    rng = np.random.default_rng(1)
    counts = rng.integers(-9, 99, size=len(COLUMNS)) << (33 if count_dtype is np.int64 else 0)
    counts[ROW_SLICES[3]] = 0
    factors = rng.uniform(1, 9, COLUMN_COUNT).astype(dtype) if has_factors else None
    expected = counts.astype(dtype) * (factors[COLUMNS] if has_factors else 1)
    for row_slice in ROW_SLICES if norm != Norm.NO_NORM else []:
        row = expected[row_slice].astype(np.float64)
        if norm == Norm.L1:
            expected[row_slice] = row / (sum_sequentially(np.abs(row)) or 1)
        else:
            expected[row_slice] = row / (np.sqrt(sum_sequentially(row * row)) or 1)

    if count_dtype is None:
        values, counts = counts.astype(dtype), None
    else:
        values, counts = np.full(len(COLUMNS), np.nan, dtype), counts.astype(count_dtype)
    apply_weights(OFFSETS, COLUMNS, counts, values, factors, norm)
    assert values.tobytes() == expected.tobytes()


@pytest.mark.parametrize("norm", [Norm.L1, Norm.L2], ids=["l1", "l2"])
@pytest.mark.parametrize("value", [np.inf, np.nan])
def test_normalizing_non_finite_row_raises(value, norm):
    with pytest.raises(ValueError, match="NaN"):
        apply_weights(OFFSETS, COLUMNS, None, np.full(len(COLUMNS), value), None, norm)


def test_factors_of_wrong_item_size_are_rejected():
    factors = np.ones(COLUMN_COUNT, np.float32)
    with pytest.raises(TypeError, match="8"):
        apply_weights(OFFSETS, COLUMNS, None, np.ones(len(COLUMNS)), factors, Norm.L2)


@pytest.mark.parametrize("saturation", [None, (2.2, 0.3, 0.01), (1.0, 0.0, 0.0)], ids=str)
@pytest.mark.parametrize("has_lengths", [False, True])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_scale_by_length_matches_formula(dtype, has_lengths, saturation):
    values = np.random.default_rng(2).integers(9, size=len(COLUMNS)).astype(dtype)
    values[ROW_SLICES[3]] = 0
    lengths = np.array([values[row_slice].sum() for row_slice in ROW_SLICES], np.int64)
    lengths *= 3 if has_lengths else 1
    counts, entry_lengths = values.astype(np.float64), np.repeat(lengths, np.diff(OFFSETS))
    if saturation:
        gain, fixed_cost, length_cost = saturation
        numerators, denominators = gain * counts, counts + fixed_cost + length_cost * entry_lengths
    else:
        numerators, denominators = counts, entry_lengths
    expected = np.divide(numerators, denominators, out=np.zeros_like(counts), where=counts != 0)
    scale_by_length(OFFSETS, values, lengths if has_lengths else None, saturation)
    np.testing.assert_allclose(values, expected, rtol=4 * np.finfo(dtype).eps)


@pytest.mark.parametrize("nnz", [0, 1, 63, 64, 65, len(COLUMNS)])
def test_count_entries_adds_bincount(nnz):
    counts = np.ones(COLUMN_COUNT, np.int64)
    add_column_counts(COLUMNS[:nnz], counts)
    np.testing.assert_array_equal(counts, 1 + np.bincount(COLUMNS[:nnz], minlength=COLUMN_COUNT))


@pytest.mark.parametrize("rows_per_call", [1, 7, 100])
def test_count_documents_counts_duplicate_column_once(rows_per_call):
    counts = np.zeros((COLUMN_COUNT, 2), np.int64)
    for first_row in range(0, len(ROW_SLICES), rows_per_call):
        offsets = OFFSETS[first_row : first_row + rows_per_call + 1]
        add_document_frequencies(offsets, COLUMNS, first_row, counts)
    rows = unpack_rows(COLUMNS, OFFSETS)
    expected = [sum(column in row for row in rows) for column in range(COLUMN_COUNT)]
    assert counts[:, 0].tolist() == expected

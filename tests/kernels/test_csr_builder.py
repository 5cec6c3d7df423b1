"""Building and remapping CSR rows, against `Counter`."""

import random
from collections import Counter

import numpy as np
import pytest
from helpers.kernel_inputs import INVALID_ID, compute_offsets, pack_rows, unpack_rows

from fastvec._kernels.matrix.csr_builder import (
    CsrChunk,
    RowBuilder,
    remap_and_sort_rows,
    remap_ids,
)

NODE_COUNT = 400


def list_entries(chunk):
    """Return the (column, count) pairs of each row."""
    rows = unpack_rows(np.column_stack([chunk.columns, chunk.counts]), chunk.offsets)
    return [[*map(tuple, row)] for row in rows]


def create_chunk(rows):
    entries = pack_rows(rows, np.int32)[0].reshape(-1, 2)
    return CsrChunk(compute_offsets(rows), entries[:, 0].copy(), entries[:, 1].copy(), None)


@pytest.mark.parametrize("column_count", [1, 256, 2**31 - 1])
@pytest.mark.parametrize(
    ("min_n", "max_n", "level_count"), [(1, 1, 1), (1, 3, 3), (2, 2, 2), (2, 9, 3)]
)
def test_count_ngrams_matches_counter(min_n, max_n, level_count, column_count, instruction_set):
    rng, builder = np.random.default_rng(column_count), RowBuilder()
    column_map = rng.integers(column_count, size=NODE_COUNT, dtype=np.uint32)
    column_map[::7], column_map[1] = INVALID_ID, column_count - 1
    column_of_node = dict(enumerate(column_map.tolist())) | {INVALID_ID: INVALID_ID}
    # One builder serves several calls, as it does in a worker thread.
    for lengths in ([*range(140), 700, 0], [], [0, 0], [1], [5, 300]):
        offsets = np.cumsum([0, *lengths], dtype=np.int64)
        levels = [
            rng.choice([*column_of_node], offsets[-1]).astype(np.uint32) for _ in range(level_count)
        ]
        counters = [Counter() for _ in lengths]
        for n in range(min_n, level_count + 1):
            for counter, nodes in zip(counters, unpack_rows(levels[n - 1], offsets), strict=True):
                counter.update(map(column_of_node.get, nodes[: max(0, len(nodes) - n + 1)]))
                del counter[INVALID_ID]
        chunk = builder.count_ngrams(
            levels, offsets, column_map, column_count, min_n, max_n, np.zeros
        )
        assert list_entries(chunk) == [sorted(counter.items()) for counter in counters]
        assert chunk.lengths.tolist() == [
            sum(max(0, length - n + 1) for n in range(min_n, max_n + 1)) for length in lengths
        ]


# A column index below 2**20 - 1 leaves 12 bits of a 32-bit key for the count.
@pytest.mark.parametrize("max_count", [2**12 - 1, 2**12, 2**31 - 1])
@pytest.mark.parametrize("dropped_fraction", [0, 0.4, 1])
def test_remap_and_sort_rows_matches_sorted(max_count, dropped_fraction, instruction_set):
    rng, column_count = random.Random(max_count), 2**20 - 1
    column_map = [
        INVALID_ID if rng.random() < dropped_fraction else column
        for column in [column_count - 1, *rng.sample(range(column_count - 1), NODE_COUNT - 1)]
    ]
    rows = [
        [(node, rng.choice([0, 1, max_count])) for node in rng.sample(range(NODE_COUNT), length)]
        for length in [*range(70), NODE_COUNT, 0]
    ]
    chunk = create_chunk(rows)
    remap_and_sort_rows(chunk, np.array(column_map, np.uint32), column_count)
    assert list_entries(chunk) == [
        sorted((column_map[node], count) for node, count in row if column_map[node] != INVALID_ID)
        for row in rows
    ]
    assert len(chunk.columns) == len(chunk.counts) == chunk.offsets[-1]


def test_remap_ids_preserves_invalid_id():
    rng, mapping = random.Random(0), {0: 7, 1: INVALID_ID, 2: 0, INVALID_ID: INVALID_ID}
    for length in range(140):
        old_ids = rng.choices([*mapping], k=length)
        ids = np.array(old_ids, np.uint32)
        remap_ids(ids, np.array([7, INVALID_ID, 0], np.uint32))
        assert ids.tolist() == [mapping[old_id] for old_id in old_ids]

"""The bucket sort of (prefix id, word id) keys, against `sorted` and `Counter`."""

import random

import numpy as np
import pytest
from helpers.kernel_inputs import compute_offsets, count_frequencies, pack_rows, unpack_rows

from fastvec._kernels.vocabulary.ngram_sort import NgramSorter, SortBuffers


def list_keys(document, n):
    """`document` has a (prefix id, word id) pair for each position."""
    return [
        (document[index][0], document[index + n - 1][1]) for index in range(len(document) - n + 1)
    ]


def assert_matches_reference(sequences, n, prefix_ids, word_count, group_size, dtype=np.uint32):
    arrays = []
    for documents in sequences:
        pairs = pack_rows(documents, np.uint32)[0].reshape(-1, 2)
        arrays.append((pairs[:, 0].copy(), pairs[:, 1].copy(), compute_offsets(documents)))
    token_count = sum(len(words) for _, words, _ in arrays)
    sorter = NgramSorter(n, prefix_ids.start, len(prefix_ids), word_count, len(arrays), token_count)
    for index, (prefixes, _, offsets) in enumerate(arrays):
        sorter.compute_bucket_sizes(index, prefixes, offsets)
    groups = sorter.compute_bucket_offsets(group_size)
    # Threads may scatter the sequences in any order.
    for index in reversed(range(len(arrays))):
        sorter.scatter_keys(index, *arrays[index])
    buffers = SortBuffers()
    group_keys = [sorter.sort_buckets(start, stop, buffers, np.zeros) for _, start, stop in groups]
    ngram_count = sorter.assign_ids(prefix_ids.stop)
    outputs = *np.zeros((2, ngram_count), np.uint32), np.zeros((ngram_count, 2), dtype)
    for (_, start, stop), distinct_keys in zip(groups, group_keys, strict=True):
        sorter.write_ngrams(start, stop, distinct_keys, buffers, *outputs)
    prefixes, last_words, frequencies = (output.tolist() for output in outputs)

    keys = [[list_keys(document, n) for document in documents] for documents in sequences]
    expected = count_frequencies([row for rows in keys for row in rows])
    expected_keys = sorted(expected)
    assert list(zip(prefixes, last_words, strict=True)) == expected_keys
    assert frequencies == [expected[key] for key in expected_keys]
    occurrence_count = sum(count for _, count in expected.values())
    assert sorter.occurrence_count == sum(size for size, _, _ in groups) == occurrence_count

    node_ids = {key: node_id for node_id, key in enumerate(expected_keys, prefix_ids.stop)}

    def assert_gathers(expected_ids):
        for index, (prefixes, _, offsets) in enumerate(arrays):
            ids = np.zeros_like(prefixes)
            sorter.gather_ids(index, prefixes, offsets, ids)
            for row, row_keys in zip(unpack_rows(ids, offsets), keys[index], strict=True):
                assert row[: len(row_keys)] == [expected_ids[key] for key in row_keys]

    assert_gathers(node_ids)
    if prefix_ids.stop < 2**16:
        column_of_node = ~np.arange(prefix_ids.stop + ngram_count, dtype=np.uint32)
        for _, start, stop in groups:
            sorter.map_to_columns(start, stop, column_of_node)
        assert_gathers({key: column_of_node[node] for key, node in node_ids.items()})


def generate_documents(rng, lengths, prefix_ids, word_count):
    prefixes = [prefix_ids[0], prefix_ids[-1], *rng.choices(prefix_ids, k=20)]
    words = [0, word_count - 1, *rng.choices(range(word_count), k=5)]
    return [
        [(rng.choice(prefixes), rng.choice(words)) for _ in range(length)] for length in lengths
    ]


@pytest.mark.parametrize("n", [2, 3, 5])
def test_every_small_document_length_matches_reference(n):
    for length in range(40):
        documents = generate_documents(random.Random(length), [length], range(4), 4)
        assert_matches_reference([documents], n, range(4), 4, group_size=8)


@pytest.mark.parametrize(
    ("prefix_ids", "word_count"),
    [
        (range(1), 1),
        (range(255), 255),
        (range(256), 256),
        (range(70, 5000), 70),
        # A key is wider than 32 bits, so the bucket index must supply the high bits.
        (range(2**20, 2**22), 2**20),
        (range(2**31, 2**31 + 100), 2**31),
    ],
    ids=str,
)
@pytest.mark.parametrize("group_size", [1, 2**16])
def test_multiple_sequences_and_buckets_match_reference(prefix_ids, word_count, group_size):
    rng = random.Random(word_count)
    sequences = [
        generate_documents(rng, lengths, prefix_ids, word_count)
        for lengths in ([0, 1, 2, 3, 0], [], [6000], rng.choices(range(60), k=200), [0], [9])
    ]
    assert_matches_reference(sequences, 3, prefix_ids, word_count, group_size)


@pytest.mark.parametrize("dtype", [np.uint32, np.int64])
def test_bucket_that_outgrows_its_hash_table_matches_reference(dtype):
    rng = random.Random(0)
    documents = [[(0, rng.randrange(60_000)) for _ in range(1000)] for _ in range(100)]
    assert_matches_reference([documents], 2, range(1), 60_000, 2**16, dtype)

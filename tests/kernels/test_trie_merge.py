"""Merging sorted tries, against set union."""

import random
from itertools import product

import numpy as np
import pytest
from helpers.kernel_inputs import (
    INVALID_ID,
    generate_trie_nodes,
    pack_trie,
    pack_words,
    sort_nodes,
    unpack_words,
)

from fastvec._kernels.vocabulary.trie_merge import scatter_frequencies
from fastvec._model import trie
from fastvec._utils.thread_pool import ThreadPool

WORDS = [b"", b"\0", b"a", b"a\0", b"ab", b"b", b"\x7f", b"\x80", b"\xff", b"x" * 40, b"x" * 41]


@pytest.fixture(params=[1, 7, 2**15])
def task_size(request, monkeypatch):
    monkeypatch.setattr(trie, "MERGE_TASK_SIZE", request.param)


def assert_merge_matches_union(*node_lists):
    left, right = (trie.Trie(*pack_trie(nodes)) for nodes in node_lists)
    with ThreadPool(3) as pool:
        result, index_maps = left.merge(right, pool)
    merged = result.text, result.offsets, result.prefixes, result.last_words

    union = sort_nodes(set().union(*node_lists))
    assert [array.tolist() for array in merged] == [array.tolist() for array in pack_trie(union)]
    for nodes, index_map in zip(node_lists, index_maps, strict=True):
        assert [union[index] for index in index_map] == nodes


@pytest.mark.parametrize("max_ns", [(1, 1), (1, 3), (3, 1), (2, 2), (4, 5)], ids=str)
@pytest.mark.parametrize(
    "word_lists",
    [(WORDS, WORDS), (WORDS[:7], WORDS[4:]), (WORDS[::2], WORDS[1::2]), (WORDS[6:], WORDS[:6])],
    ids=["same", "overlapping", "interleaved", "disjoint"],
)
def test_merge_matches_set_union(word_lists, max_ns, task_size):
    rng = random.Random(0)
    for document_counts in product([0, 1, 4, 60], repeat=2):
        arguments = zip(word_lists, max_ns, document_counts, strict=True)
        assert_merge_matches_union(*(generate_trie_nodes(rng, *values) for values in arguments))


def test_ranges_of_several_key_blocks_match_set_union():
    rng, words = random.Random(0), [b"%d" % index for index in range(90)]
    assert_merge_matches_union(*(generate_trie_nodes(rng, words, 3, size) for size in (700, 1500)))


def test_unsorted_words_of_a_corrupt_model_are_all_mapped(task_size):
    rng = random.Random(0)
    word_lists = [rng.choices(WORDS, k=60) for _ in range(2)]
    left, right = (trie.Trie(*pack_words(words)) for words in word_lists)
    merged, index_maps = left.merge(right)
    merged_words = unpack_words(merged.text, merged.offsets)
    assert [[merged_words[node] for node in nodes] for nodes in index_maps] == word_lists


def test_merging_identical_tries_is_idempotent(task_size):
    nodes = generate_trie_nodes(random.Random(0), WORDS, 3, 40)
    assert_merge_matches_union(nodes, nodes)


@pytest.mark.parametrize("row_count", [0, 1, 200])
@pytest.mark.parametrize("dtypes", list(product([np.uint32, np.int64], repeat=2)), ids=str)
def test_scatter_frequencies_accumulates_and_skips_invalid_ids(row_count, dtypes):
    rng = np.random.default_rng(row_count)
    max_frequency = min(np.iinfo(dtype).max for dtype in dtypes) // 256
    frequencies = rng.integers(max_frequency, size=(row_count, 2), dtype=dtypes[0])
    totals = rng.integers(9, size=(5, 2), dtype=dtypes[1])
    index_map = rng.choice([0, 1, 2, 4, INVALID_ID], row_count).astype(np.uint32)
    expected = [
        totals[index] + frequencies[index_map == index].sum(0, np.int64) for index in range(5)
    ]
    scatter_frequencies(frequencies, index_map, totals)
    np.testing.assert_array_equal(totals, expected)

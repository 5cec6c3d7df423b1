"""Ranking and materializing trie nodes, against tuples of words."""

import random
from itertools import pairwise

import numpy as np
import pytest
from helpers.kernel_inputs import INVALID_ID, generate_trie_nodes, pack_trie, unpack_words

from fastvec._kernels.vocabulary.trie import SubtreeRanker, join_words

WORDS = [b"", b"a", b"ab", b"b", "é".encode(), b"x" * 70, *(b"w%d" % index for index in range(6))]


@pytest.mark.parametrize("max_n", [1, 2, 5])
@pytest.mark.parametrize("selected_fraction", [0, 0.3, 1])
@pytest.mark.parametrize("words_per_range", [1, 5, 100])
def test_ranks_follow_lexicographic_order(max_n, selected_fraction, words_per_range):
    for document_count in [0, 1, 2, 5, 100]:
        rng = random.Random(document_count)
        nodes = generate_trie_nodes(rng, WORDS, max_n, document_count)
        _, offsets, prefixes, _ = pack_trie(nodes)
        word_count = len(offsets) - 1
        selected_mask = np.array([rng.random() < selected_fraction for _ in nodes], np.uint8)
        selected = sorted(nodes[index] for index in np.flatnonzero(selected_mask))
        ranks = np.zeros(len(nodes), np.uint32)
        rankers = [
            SubtreeRanker(prefixes, selected_mask, ranks, start, stop)
            for start, stop in pairwise([*range(0, word_count, words_per_range), word_count])
        ]
        first_rank = 0
        for ranker in rankers:
            ranker.assign_ranks(first_rank)
            first_rank += ranker.selected_count
        assert first_rank == len(selected)
        expected = {ngram: rank for rank, ngram in enumerate(selected)}
        assert ranks.tolist() == [expected.get(ngram, INVALID_ID) for ngram in nodes]


@pytest.mark.parametrize("max_n", [1, 2, 5])
@pytest.mark.parametrize("node_count", [0, 1, 1000])
def test_join_words_matches_bytes_join(max_n, node_count):
    rng = random.Random(max_n)
    nodes = generate_trie_nodes(rng, WORDS, max_n, 50)
    node_ids = rng.choices(range(len(nodes)), k=node_count)
    terms = unpack_words(*join_words(*pack_trie(nodes), np.array(node_ids, np.uint32)))
    assert terms == [b" ".join(nodes[node_id]) for node_id in node_ids]

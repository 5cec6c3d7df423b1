"""The training kernels, against a NumPy reference implementation."""

import heapq

import numpy as np
import pytest
from helpers.kernel_inputs import INVALID_ID

from fastvec._embeddings.training import compute_keep_probabilities, compute_noise_distribution
from fastvec._kernels.embeddings.row_cache import RowCache
from fastvec._kernels.embeddings.word2vec_trainer import (
    Word2VecTrainer,
    build_alias_table,
    build_huffman_tree,
    compute_padded_size,
)

WORD_COUNT = 40
# With exponentially decreasing counts, the Huffman paths of rare words span many tiles.
LINKS = build_huffman_tree((1.4 ** np.arange(WORD_COUNT, 0, -1)).astype(np.int64))


def iterate_huffman_path(word, links):
    link = links[word]
    while link != INVALID_ID:
        yield int(link) >> 1, 1 - 2 * (int(link) & 1)
        link = links[(len(links) + 1) // 2 + (link >> 1)]


def apply_reference_step(vectors, targets, context, skip_gram, rate):
    """`targets` lists each output as (matrix, row, sign). Return the loss."""
    inputs = vectors[context] if skip_gram else vectors[context].mean(axis=0, keepdims=True)
    outputs = np.array([matrix[row] for matrix, row, _ in targets])
    signs = np.array([sign for *_, sign in targets])
    margins = inputs @ outputs.T * signs
    gradients = rate * signs / (1 + np.exp(margins))
    np.add.at(vectors, context, gradients @ outputs if skip_gram else (gradients @ outputs)[0])
    for (matrix, row, _), update in zip(targets, gradients.T @ inputs, strict=True):
        matrix[row] += update
    return np.logaddexp(0, -margins).sum()


@pytest.mark.parametrize("vector_size", [1, 7, 16, 33, 100, 301])
@pytest.mark.parametrize("skip_gram", [False, True])
@pytest.mark.parametrize(("uses_tree", "negative_count"), [(0, 1), (0, 5), (0, 13), (1, 0), (1, 3)])
@pytest.mark.parametrize("uses_local_rows", [False, True])
def test_sgd_step_matches_reference(
    vector_size, skip_gram, uses_tree, negative_count, uses_local_rows, instruction_set
):
    rng = np.random.default_rng(vector_size)
    for word in range(0, WORD_COUNT, 3):
        weights = np.zeros((3, WORD_COUNT, compute_padded_size(vector_size)), np.float32)
        weights[..., :vector_size] = rng.normal(
            0, rng.choice([0.3, 3]) / vector_size**0.25, (3, WORD_COUNT, vector_size)
        )
        vectors, outputs, inner_nodes = expected = weights.astype(np.float64)
        context = rng.integers(WORD_COUNT, size=rng.integers(1, 12), dtype=np.uint32)
        negatives = rng.permutation(WORD_COUNT)[:negative_count].astype(np.uint32)
        targets = (
            [(inner_nodes, *node) for node in iterate_huffman_path(word, LINKS)]
            if uses_tree
            else []
        )
        if negative_count:
            targets += [(outputs, word, 1), *((outputs, n, -1) for n in negatives if n != word)]

        links, keep_limits = LINKS if uses_tree else None, np.zeros(WORD_COUNT, np.uint32)
        row_caches = [RowCache(matrix) for matrix in weights]
        trainer = Word2VecTrainer(
            *row_caches[:2], None, row_caches[2], links, keep_limits, 5, negative_count, skip_gram
        )
        for row_cache in row_caches if uses_local_rows else []:
            row_cache.enable_local_rows(max_uses=2)
        # At the higher rate, skip-gram processes its context one word at a time.
        rate = 0.2 if word % 2 else 0.02
        groups = context[:, None] if skip_gram and word % 2 else [context]
        loss = trainer.train_single_step(word, context, negatives, rate)
        for row_cache in row_caches:
            row_cache.merge_local_rows()
        losses = [
            apply_reference_step(vectors, targets, group, skip_gram, rate) for group in groups
        ]
        assert loss == pytest.approx(sum(losses), 1e-3, 1e-5)
        np.testing.assert_allclose(weights, expected, rtol=1e-4, atol=3e-5)


def create_trainer(vectors, outputs):
    row_caches = RowCache(vectors), RowCache(outputs)
    return Word2VecTrainer(
        *row_caches, None, None, None, np.zeros(1, np.uint32), 5, 1, True
    ), row_caches[0]


def train_row(trainer, row):
    """Add a multiple of output vector 0 to input vector `row`."""
    trainer.train_single_step(0, np.array([row], np.uint32), np.zeros(1, np.uint32), 1.0)


@pytest.mark.parametrize(("row", "local_step_count"), [(0, 3), (255, 3), (256, 0)])
def test_frequent_row_is_merged_after_max_uses(row, local_step_count):
    vectors = np.zeros((300, 16), np.float32)
    trainer, row_cache = create_trainer(vectors, np.full((1, 16), 0.1, np.float32))
    with pytest.raises(ValueError, match="at least 1"):
        row_cache.enable_local_rows(max_uses=0)
    row_cache.enable_local_rows(max_uses=3)
    for _ in range(local_step_count):
        train_row(trainer, row)
    assert not vectors.any()
    train_row(trainer, row)
    assert np.flatnonzero(vectors.any(axis=1)).tolist() == [row]


@pytest.mark.parametrize(
    ("local_update", "merged"),
    [([0, 1], [2, 1]), ([1, 1], [2, 1]), ([2, 0], [2, 0]), ([3, 1], [3, 1]), ([-1, 1], [1, 1])],
)
def test_merge_applies_overlapping_updates_once(local_update, merged):
    vectors, outputs = np.zeros((2, 1, 32), np.float32)
    outputs[0, [3, 20]] = 2 * np.array(local_update)
    trainer, row_cache = create_trainer(vectors, outputs)
    row_cache.enable_local_rows(max_uses=9)
    train_row(trainer, 0)
    vectors[0, 3] = 2
    row_cache.merge_local_rows()
    assert vectors[0, [3, 20]] == pytest.approx(merged)


def count_predictions(ids, offsets, window, keep_limit=INVALID_ID):
    vectors, keep_limits = np.zeros((2, 16), np.float32), np.full(2, keep_limit, np.uint32)
    aliases, words = build_alias_table(np.full(2, 0.5)), np.array([0, 1, INVALID_ID], np.uint32)
    trainer = Word2VecTrainer(
        RowCache(vectors),
        RowCache(vectors.copy()),
        aliases,
        None,
        None,
        keep_limits,
        window,
        1,
        True,
    )
    ids, offsets = np.array(ids, np.uint32), np.array(offsets, np.int64)
    return trainer.train(ids, offsets, words, 0.1, 0.1, 7)[1]


def test_windows_skip_unknown_words_and_stop_at_document_boundaries():
    assert count_predictions([0, 2, 2, 1, 0, 1, 1, 1], [0, 4, 4, 5, 8], window=1) == 2 + 0 + 4


def test_window_and_subsampling_rates_match_expectation():
    ids, offsets = [0] * 100_000, [0, 100_000]
    assert count_predictions(ids, offsets, window=5) == pytest.approx(600_000, rel=0.01)
    assert count_predictions(ids, offsets, 1, INVALID_ID // 4) == pytest.approx(50_000, rel=0.03)
    assert compute_keep_probabilities(np.array([9000, 999, 1]), 0.01)[[0, 2]] == pytest.approx(
        [0.11652, 1], 1e-4
    )


@pytest.mark.parametrize("seed", range(20))
def test_alias_table_matches_distribution_and_huffman_tree_is_optimal(seed):
    rng = np.random.default_rng(seed)
    counts = -np.sort(-rng.zipf(1.5, rng.integers(1, 200)))
    probabilities = compute_noise_distribution(counts, rng.choice([0.75, 0, -0.5]))
    probabilities = rng.permutation(probabilities)
    limits, aliases = build_alias_table(probabilities).T
    sampled = limits / 2**32 + np.bincount(aliases, 1 - limits / 2**32, len(counts))
    np.testing.assert_allclose(sampled / len(counts), probabilities, atol=1e-8)

    heap, min_cost, links = sorted(counts.tolist()), 0, build_huffman_tree(counts)
    while len(heap) > 1:
        min_cost += (merged := heapq.heappop(heap) + heapq.heappop(heap))
        heapq.heappush(heap, merged)
    paths = [tuple(iterate_huffman_path(word, links)) for word in range(len(counts))]
    assert sum(len(path) * count for path, count in zip(paths, counts, strict=True)) == min_cost
    assert len(set(paths)) == len(paths)
    weights = np.zeros(len(counts) - 1)
    for path, count in zip(paths, counts, strict=True):
        weights[[node for node, _ in path]] += count
    assert (np.diff(weights) <= 0).all()

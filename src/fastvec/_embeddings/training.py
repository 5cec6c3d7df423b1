"""Trains word vectors on a corpus of ids."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .._kernels.core.memory import allocate
from .._kernels.embeddings.row_cache import RowCache
from .._kernels.embeddings.word2vec_trainer import (
    Word2VecTrainer,
    build_alias_table,
    build_huffman_tree,
    compute_padded_size,
)
from .._utils.thread_pool import ThreadLocal, ThreadPool, compute_offsets, split_range
from .._utils.typing import Array
from .encoded_corpus import EncodedCorpus

# Untrained, each output costs ln 2. A mean loss many times that indicates divergence.
_MAX_LOSS_PER_OUTPUT = 20
# CBOW's rate decays late, because linear decay scores about 0.015 lower on similarity.
_CBOW_RATE_CURVE = 1.4
# During this many words, the weights change too fast for thread-local rows.
WARM_UP_WORDS = 1 << 22
# After that, a local row is merged when its use count times the learning rate reaches this.
_MAX_DRIFT = 0.8
# With fewer uses between merges, a local row costs more than it saves. More reduce accuracy.
_MIN_USES, _MAX_USES = 8, 64


@dataclass(frozen=True)
class TrainingConfig:
    """Word2Vec's parameters of the same names."""

    vector_size: int
    window: int
    sg: int
    hs: int
    negative: int
    ns_exponent: float
    sample: float
    alpha: float
    min_alpha: float
    epochs: int
    seed: int | None


class Word2VecModel:
    """The weights, and the sampling tables. `counts` must be in descending order."""

    def __init__(self, counts: Array, config: TrainingConfig) -> None:
        self._config = config
        self.prediction_count = 0
        self._random = np.random.default_rng(config.seed)
        self._weights = _allocate_rows(len(counts), config.vector_size)
        self.vectors = self._weights[:, : config.vector_size]
        for rows in split_range(len(counts), max(1, (1 << 21) // config.vector_size)):
            uniform = self._random.random(self.vectors[rows].shape, np.float32)
            self.vectors[rows] = (2 * uniform - 1) / config.vector_size
        self._outputs = self._aliases = self._inner_nodes = self._links = None
        if config.negative:
            self._outputs = _allocate_rows(len(counts), config.vector_size)
            self._aliases = build_alias_table(
                compute_noise_distribution(counts, config.ns_exponent)
            )
        if config.hs:
            self._inner_nodes = _allocate_rows(len(counts), config.vector_size)
            self._links = build_huffman_tree(counts)
        self._keep_thresholds = (
            compute_keep_probabilities(counts, config.sample) * (2**32 - 1)
        ).astype(np.uint32)

    def train(
        self, corpus: EncodedCorpus, word_of_node: Array, pool: ThreadPool
    ) -> Iterator[float]:
        """Run the epochs, yielding each one's mean loss for a prediction."""
        config, trainers = self._config, ThreadLocal(self._create_trainer)
        word_of_id = word_of_node[corpus.node_of_id]
        starts = compute_offsets(shard.token_count for shard in corpus.shards)

        def compute_rate(epoch: int, index: int) -> float:
            progress = (epoch + starts[index] / starts[-1]) / config.epochs
            decay = progress if config.sg else math.pow(progress, _CBOW_RATE_CURVE)
            return config.alpha + (config.min_alpha - config.alpha) * decay

        def train_shard(task: tuple[int, int, int]) -> tuple[float, int]:
            epoch, index, seed = task
            shard, rates = (
                corpus.shards[index],
                (compute_rate(epoch, index), compute_rate(epoch, index + 1)),
            )
            trainer, caches = trainers.get()
            is_warmed_up = epoch * starts[-1] + starts[index] >= WARM_UP_WORDS
            max_uses = int(_MAX_DRIFT / max(*rates, _MAX_DRIFT / _MAX_USES))
            if pool.thread_count > 1 and is_warmed_up and max_uses >= _MIN_USES:
                for cache in caches:
                    cache.enable_local_rows(max_uses)
            loss, count = trainer.train(*corpus.read_shard(shard), word_of_id, *rates, seed)
            for cache in caches:
                cache.merge_local_rows()
            self._check_convergence(math.isfinite(loss), epoch)
            return loss, count

        output_count = config.negative + 1 + config.hs * len(self.vectors).bit_length()
        for epoch in range(config.epochs):
            seeds = self._random.integers(2**63, size=len(corpus.shards)).tolist()
            tasks = [(epoch, *each) for each in enumerate(seeds)]
            results = pool.map(train_shard, tasks, start_all_threads=True)
            count = sum(count for _, count in results)
            self.prediction_count += count
            loss = math.fsum(loss for loss, _ in results) / max(1, count)
            is_finite = math.isfinite(self._weights.min()) and math.isfinite(self._weights.max())
            self._check_convergence(is_finite and loss < _MAX_LOSS_PER_OUTPUT * output_count, epoch)
            yield loss

    def _create_trainer(self) -> tuple[Word2VecTrainer, list[RowCache]]:
        config = self._config
        vectors = RowCache(self._weights)
        outputs = None if self._outputs is None else RowCache(self._outputs)
        inner_nodes = None if self._inner_nodes is None else RowCache(self._inner_nodes)
        trainer = Word2VecTrainer(
            vectors,
            outputs,
            self._aliases,
            inner_nodes,
            self._links,
            self._keep_thresholds,
            config.window,
            config.negative,
            bool(config.sg),
        )
        return trainer, [cache for cache in (vectors, outputs, inner_nodes) if cache]

    def _check_convergence(self, is_converging: bool, epoch: int) -> None:
        if not is_converging:
            raise ValueError(
                f"training diverged in epoch {epoch + 1}: lower alpha from {self._config.alpha}"
            )


def _allocate_rows(row_count: int, vector_size: int) -> Array:
    return allocate(row_count * compute_padded_size(vector_size), np.float32).reshape(row_count, -1)


def compute_noise_distribution(counts: Array, exponent: float) -> Array:
    """Return the probability of sampling each word as a negative."""
    logarithms = exponent * np.log(counts)
    weights: Array = np.exp(logarithms - logarithms.max())
    return weights / float(weights.sum())


def compute_keep_probabilities(counts: Array, sample: float) -> Array:
    """Return the probability of keeping each word. A `sample` of 1 or more is a count."""
    if not sample:
        return np.ones(len(counts))
    threshold = sample * counts.sum() if sample < 1 else int(sample * (3 + math.sqrt(5)) / 2)
    probabilities: Array = np.minimum(1, np.sqrt(threshold / counts) + threshold / counts)
    return probabilities

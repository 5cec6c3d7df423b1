"""Extends a trie of words with n-grams, one length at a time."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from ..._kernels.core.memory import Arena, allocate
from ..._kernels.matrix.csr_builder import remap_ids
from ..._kernels.vocabulary.ngram_sort import NgramSorter, SortBuffers
from ..._model.frequencies import allocate_frequencies
from ..._model.trie import Trie
from ..._model.word_sort import WordFrequencies
from ..._utils.thread_pool import ThreadLocal, ThreadPool, drain, split_range
from ..._utils.typing import Allocator, Array, IdArray

# The number of occurrences that one task sorts.
SORT_TASK_SIZE = 1 << 16


@dataclass
class WordSequence:
    """One chunk's words. `levels[n - 1][i]` is the node of the n-gram that starts at word i."""

    levels: list[Array]
    offsets: Array
    max_length: int
    # The level that follows `levels`, and this sequence's index in it, until it is gathered.
    pending_level: tuple[_SortedLevel, int] | None = None

    def gather_level(self, allocator: Allocator) -> None:
        if self.pending_level:
            (level, index), self.pending_level = self.pending_level, None
            ids = allocator(len(self.levels[0]), np.uint32)
            level.sorter.gather_ids(index, self.levels[-1], self.offsets, ids)
            self.levels.append(ids)

    def map_levels_to_columns(self, column_of_node: IdArray, min_n: int) -> list[Array]:
        """Return all levels, with columns from `min_n` on. Call `map_pending_level` first."""
        node_levels = self.levels[min_n - 1 :]
        self.gather_level(np.zeros)
        for nodes in node_levels:
            remap_ids(nodes, column_of_node)
        return self.levels


def map_pending_level(sequences: list[WordSequence], column_of_node: IdArray) -> None:
    """Replace the nodes of the last level, which the sequences share, by their columns."""
    for level in {sequence.pending_level[0] for sequence in sequences if sequence.pending_level}:
        level.map_to_columns(column_of_node)


class _Nodes(NamedTuple):
    """Consecutive nodes of a trie. Words come first, and have only frequencies."""

    prefixes: Array
    last_words: Array
    frequencies: Array

    @classmethod
    def allocate(cls, word_count: int, ngram_count: int, max_frequency: int) -> Self:
        frequencies = allocate_frequencies(word_count + ngram_count, max_frequency)
        return cls(allocate(ngram_count, np.uint32), allocate(ngram_count, np.uint32), frequencies)


def build_ngram_trie(
    words: WordFrequencies,
    sequences: list[WordSequence],
    max_n: int,
    pool: ThreadPool,
    keep_levels: bool,
) -> tuple[Trie, Array, list[int]]:
    """Return the trie, its frequencies, and the number of occurrences of each n-gram length.

    With `keep_levels`, the sequences gain all their levels, the last one as `pending_level`.
    """
    word_count = len(words.frequencies)
    prefix_nodes = range(word_count)
    occurrences = [sum(len(sequence.levels[0]) for sequence in sequences)]
    depth = min(max_n, max((sequence.max_length for sequence in sequences), default=0))
    if depth < 2:
        return Trie(words.text, words.offsets), words.frequencies, occurrences
    levels = [_Nodes(np.zeros(0, np.uint32), np.zeros(0, np.uint32), words.frequencies)]
    for n in range(2, depth + 1):
        sequences = [sequence for sequence in sequences if sequence.max_length >= n]
        level = _SortedLevel(sequences, n, prefix_nodes, word_count, pool)
        occurrences.append(level.occurrence_count)
        prefix_nodes = range(prefix_nodes.stop, prefix_nodes.stop + level.ngram_count)
        if keep_levels or n < depth:
            for index, sequence in enumerate(sequences):
                sequence.pending_level = level, index
        if n < depth:
            pool.map(partial(WordSequence.gather_level, allocator=Arena()), sequences)
        if not keep_levels:
            for sequence in sequences:
                del sequence.levels[1:-1]
        # The trie's size is known at the last level, which is therefore written in place.
        if n < depth:
            levels.append(nodes := _Nodes.allocate(0, level.ngram_count, occurrences[0]))
        else:
            nodes = _Nodes.allocate(word_count, prefix_nodes.stop - word_count, occurrences[0])
        level.write_ngrams(_Nodes(*(array[len(array) - level.ngram_count :] for array in nodes)))
        del level
    _copy_levels(levels, nodes, pool)
    trie = Trie(words.text, words.offsets, nodes.prefixes, nodes.last_words)
    return trie, nodes.frequencies, occurrences


def _copy_levels(levels: list[_Nodes], output: _Nodes, pool: ThreadPool) -> None:
    """Concatenate `levels` at the start of `output`. Empties `levels`."""
    for level in drain(levels):
        pairs = list(zip(output, level, strict=True))
        tasks = [
            (target[rows], source[rows])
            for target, source in pairs
            for rows in split_range(len(source))
        ]
        pool.map(lambda task: np.copyto(*task, casting="unsafe"), tasks)
        output = _Nodes(*(target[len(source) :] for target, source in pairs))


class _SortedLevel:
    """The distinct n-grams of one length, in order. Their nodes follow `prefix_nodes`."""

    def __init__(
        self,
        sequences: list[WordSequence],
        n: int,
        prefix_nodes: range,
        word_count: int,
        pool: ThreadPool,
    ) -> None:
        capacity = sum(len(sequence.levels[0]) for sequence in sequences)
        sorter = NgramSorter(
            n, prefix_nodes.start, len(prefix_nodes), word_count, len(sequences), capacity
        )

        def compute_bucket_sizes(index: int) -> None:
            sorter.compute_bucket_sizes(
                index, sequences[index].levels[-1], sequences[index].offsets
            )

        def scatter_keys(index: int) -> None:
            levels = sequences[index].levels
            sorter.scatter_keys(index, levels[-1], levels[0], sequences[index].offsets)

        pool.map(compute_bucket_sizes, range(len(sequences)))
        groups = sorter.compute_bucket_offsets(SORT_TASK_SIZE)
        pool.map(scatter_keys, range(len(sequences)))
        buffers, arena = ThreadLocal(SortBuffers), Arena()
        # A frequent word's bucket cannot be split, so it must not start last.
        bounds = [group[1:] for group in sorted(groups, reverse=True)]
        keys = pool.map(lambda group: sorter.sort_buckets(*group, buffers.get(), arena), bounds)
        self._bounds, self._groups = bounds, sorted(zip(bounds, keys, strict=True))
        self.sorter, self._buffers, self._pool = sorter, buffers, pool
        self.ngram_count = sorter.assign_ids(prefix_nodes.stop)
        self.occurrence_count = sorter.occurrence_count

    def write_ngrams(self, output: _Nodes) -> None:
        def write_group(group: tuple[tuple[int, int], Array]) -> None:
            self.sorter.write_ngrams(*group[0], group[1], self._buffers.get(), *output)

        self._pool.map(write_group, drain(self._groups))
        del self._buffers

    def map_to_columns(self, column_of_node: IdArray) -> None:
        self._pool.map(
            lambda group: self.sorter.map_to_columns(*group, column_of_node), self._bounds
        )

"""Terms as a trie of word ids, so that an n-gram needs no string."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise, repeat
from typing import Self

import numpy as np

from .._kernels.core.memory import allocate
from .._kernels.vocabulary.trie import SubtreeRanker, join_words
from .._kernels.vocabulary.trie_merge import TrieMerger
from .._utils.thread_pool import ThreadPool, compute_offsets, split_range
from .._utils.typing import Array, ByteArray, IdArray, OffsetArray

# The column of a node that is not a term.
INVALID_ID = np.iinfo(np.uint32).max
# The mean number of nodes that one task ranks.
RANK_TASK_SIZE = 1 << 18
# The maximum number of nodes of each trie that one task merges.
MERGE_TASK_SIZE = 1 << 15


@dataclass(frozen=True, eq=False)
class Trie:
    """Node i is word i, the UTF-8 `text[offsets[i]:offsets[i + 1]]`.

    Node `word_count + i` is an n-gram: node `prefixes[i]`, a space and word `last_words[i]`.
    The n-grams are sorted. A trie without any is flat: each term is one word, spaces included.
    """

    text: ByteArray
    offsets: OffsetArray
    prefixes: IdArray = field(default_factory=lambda: np.zeros(0, np.uint32))
    last_words: IdArray = field(default_factory=lambda: np.zeros(0, np.uint32))

    def __len__(self) -> int:
        return self.word_count + len(self.prefixes)

    @property
    def word_count(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def level_bounds(self) -> list[int]:
        """The nodes of n words are those from `level_bounds[n - 1]` to `level_bounds[n]`."""
        bounds = [0, self.word_count]
        while bounds[-1] < len(self):
            bounds.append(self.word_count + int(self.prefixes.searchsorted(np.uint32(bounds[-1]))))
        return bounds

    @property
    def depth(self) -> int:
        return len(self.level_bounds) - 1

    @property
    def _arrays(self) -> tuple[Array, Array, Array, Array]:
        return self.text, self.offsets, self.prefixes, self.last_words

    def _get_level_bounds(self, n: int) -> tuple[int, int]:
        """Return the bounds of the nodes of `n` words."""
        return self.level_bounds[min(n - 1, self.depth)], self.level_bounds[min(n, self.depth)]

    def flatten(self, nodes: Array) -> Self:
        """Return a flat trie whose words are the term strings of `nodes`."""
        return type(self)(*join_words(*self._arrays, np.ascontiguousarray(nodes, np.uint32)))

    def rank_nodes(self, selected_mask: Array, pool: ThreadPool) -> IdArray:
        """Return each selected node's alphabetical rank, and INVALID_ID for the other nodes."""
        ranks = allocate(len(self), np.uint32)
        arrays = (self.prefixes, selected_mask.view(np.uint8), ranks)
        word_ranges = split_range(
            self.word_count, RANK_TASK_SIZE * self.word_count // (len(ranks) + 1) + 1
        )
        rankers = pool.map(
            lambda words: SubtreeRanker(*arrays, words.start, words.stop), word_ranges
        )
        first_ranks = compute_offsets(ranker.selected_count for ranker in rankers)
        pool.map(lambda index: rankers[index].assign_ranks(first_ranks[index]), range(len(rankers)))
        return ranks

    def merge(
        self, other: Self, pool: ThreadPool | None = None
    ) -> tuple[Self, tuple[IdArray, IdArray]]:
        """Return the union of two tries with sorted words, and the map of each one's nodes."""
        pool = pool or ThreadPool(1)
        left_map, right_map = allocate(len(self), np.uint32), allocate(len(other), np.uint32)
        merger = TrieMerger((*self._arrays, left_map), (*other._arrays, right_map))

        def split_level(n: int) -> list[tuple[int, int, int, int]]:
            return merger.split_level(
                (*self._get_level_bounds(n), *other._get_level_bounds(n)), MERGE_TASK_SIZE
            )

        word_ranges = split_level(1)
        sizes = pool.map(merger.map_words, word_ranges)
        first_words = compute_offsets(size[0] for size in sizes)
        first_bytes = compute_offsets(size[1] for size in sizes)
        word_count = node_count = first_words[-1]
        words = allocate(first_bytes[-1], np.uint8), allocate(word_count + 1, np.int64)
        tasks = zip(word_ranges, first_words, first_bytes, strict=False)
        pool.map(lambda task: merger.write_words(*task, *words), tasks)

        ngram_ranges = []
        for n in range(2, max(self.depth, other.depth) + 1):
            ranges = split_level(n)
            first_nodes = list(accumulate(pool.map(merger.map_ngrams, ranges), initial=node_count))
            pool.map(lambda task: merger.offset_ids(*task), zip(ranges, first_nodes, strict=False))
            node_count = first_nodes[-1]
            ngram_ranges += ranges
        ngrams = [allocate(node_count - word_count, np.uint32) for _ in range(2)]
        pool.map(lambda bounds: merger.write_ngrams(bounds, word_count, *ngrams), ngram_ranges)
        return type(self)(*words, *ngrams), (left_map, right_map)

    def select_nodes(self, is_required: Array, pool: ThreadPool) -> tuple[Self, Array]:
        """Return the trie of the required nodes and their components, and their old indices.

        The components are added to the mask `is_required`.
        """

        def find_required(task: tuple[int, slice]) -> Array:
            first_node, rows = task
            nodes = np.flatnonzero(is_required[first_node:][rows])
            nodes += first_node + rows.start
            if first_node:  # Tasks write only to lower levels, and only the same value.
                ngrams = nodes - self.word_count
                is_required[self.prefixes[ngrams]] = is_required[self.last_words[ngrams]] = True
            return nodes

        parts: list[Array] = []
        for start, stop in reversed(list(pairwise(self.level_bounds))):
            parts[:0] = pool.map(find_required, zip(repeat(start), split_range(stop - start)))
        nodes = np.concatenate(parts)
        word_count = int(nodes.searchsorted(self.word_count))
        words, ngrams = self.flatten(nodes[:word_count]), nodes[word_count:] - self.word_count
        index_map = np.cumsum(is_required[: self.level_bounds[-2]], dtype=np.uint32) - np.uint32(1)
        prefixes, last_words = index_map[self.prefixes[ngrams]], index_map[self.last_words[ngrams]]
        return type(self)(words.text, words.offsets, prefixes, last_words), nodes

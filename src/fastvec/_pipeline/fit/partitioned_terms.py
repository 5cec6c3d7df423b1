"""Merges term strings that are too large to be copied all at once."""

from bisect import bisect_left
from itertools import pairwise

import numpy as np

from ..._model.frequencies import add_frequencies_at, allocate_frequencies
from ..._model.trie import Trie
from ..._model.word_sort import WordFrequencies
from ..._utils.thread_pool import ThreadPool
from ..._utils.typing import IdArray

_PARTITION_COUNT = 16


class PartitionedTerms:
    """Sorted terms and their frequencies, range-partitioned so a merge copies one at a time."""

    def __init__(self) -> None:
        self._pivots: list[bytes] = []
        self.partitions = [WordFrequencies.allocate(0, 0)] * _PARTITION_COUNT

    def __len__(self) -> int:
        return sum(len(partition.frequencies) for partition in self.partitions)

    def merge(self, words: WordFrequencies, pool: ThreadPool) -> tuple[IdArray, IdArray]:
        """Add sorted `words`. Return the new indices of the existing terms and of `words`."""

        def get_term(index: int) -> bytes:
            return words.text[words.offsets[index] : words.offsets[index + 1]].tobytes()

        term_count = len(words.frequencies)
        if term_count and not self._pivots:
            quantiles = range(1, _PARTITION_COUNT)
            self._pivots = [get_term(term_count * index // _PARTITION_COUNT) for index in quantiles]
        bounds = [bisect_left(range(term_count), pivot, key=get_term) for pivot in self._pivots]
        index_maps, first_index = [], 0
        for index, (start, stop) in enumerate(pairwise([0, *bounds, term_count])):
            existing, offsets = self.partitions[index], words.offsets[start : stop + 1]
            added = Trie(words.text[offsets[0] : offsets[-1]], offsets - offsets[0])
            trie, maps = Trie(existing.text, existing.offsets).merge(added)
            frequencies = allocate_frequencies(len(trie))
            add_frequencies_at(existing.frequencies, maps[0], frequencies, pool)
            add_frequencies_at(words.frequencies[start:stop], maps[1], frequencies, pool)
            self.partitions[index] = WordFrequencies(trie.text, trie.offsets, frequencies)
            index_maps.append([index_map + np.uint32(first_index) for index_map in maps])
            first_index += len(trie)
        existing_map, added_map = map(np.concatenate, zip(*index_maps, strict=True))
        return existing_map, added_map

"""Sorts words on threads, and sums the frequencies of those that repeat."""

from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from .._kernels.core.memory import allocate
from .._kernels.vocabulary.word_sort import WordSorter
from .._utils.thread_pool import ThreadPool, compute_offsets, drain
from .._utils.typing import Array, ByteArray, IdArray, OffsetArray
from .frequencies import allocate_frequencies

# The minimum mean number of words in a key range. A range this small is sorted in cache.
MIN_RANGE_SIZE = 1 << 11
# With more ranges, the cache lines that the partition writes would not fit in cache.
_MAX_RANGE_BITS = 11


class WordFrequencies(NamedTuple):
    text: ByteArray
    offsets: OffsetArray
    frequencies: Array

    @classmethod
    def allocate(cls, word_count: int, byte_count: int) -> Self:
        offsets = allocate(word_count + 1, np.int64)
        return cls(allocate(byte_count, np.uint8), offsets, allocate_frequencies(word_count))


def sort_words(words: WordFrequencies, pool: ThreadPool) -> tuple[WordFrequencies, IdArray]:
    """Return the distinct words in order, and the rank of each of `words`."""
    text, offsets, frequencies = words
    range_bits = min(max(1, len(frequencies) // MIN_RANGE_SIZE).bit_length() - 1, _MAX_RANGE_BITS)
    sorter, range_count = WordSorter(text, offsets, range_bits), 1 << range_bits
    # The sort is too short to justify starting threads.
    task_count = min(4 * pool.thread_count, range_count) if pool.thread_count > 1 else 1
    range_offsets, byte_offsets = _partition_words(sorter, range_count, task_count, pool)

    bounds = [range_count * task // task_count for task in range(task_count + 1)]
    duplicates = pool.map(
        lambda task: sorter.sort_ranges(range_offsets[bounds[task] : bounds[task + 1] + 1]),
        range(task_count),
    )
    first_entries = range_offsets[bounds]
    first_ranks = first_entries - compute_offsets(duplicate[0] for duplicate in duplicates)
    first_bytes = byte_offsets[bounds] - compute_offsets(duplicate[1] for duplicate in duplicates)
    merged = WordFrequencies.allocate(int(first_ranks[-1]), int(first_bytes[-1]))

    def write_words(task: int) -> None:
        entries = first_entries[task], first_entries[task + 1]
        byte_range = first_bytes[task], first_bytes[task + 1]
        sorter.write_words(*entries, first_ranks[task], *byte_range, frequencies, *merged)

    pool.map(write_words, range(task_count))
    return merged, sorter.ranks


def _partition_words(
    sorter: WordSorter, range_count: int, task_count: int, pool: ThreadPool
) -> tuple[OffsetArray, OffsetArray]:
    """Group the words by key range. Return the ranges' offsets, in words and in bytes."""
    tasks = range(task_count)
    slices = list(
        pairwise(len(sorter.ranks) * task // task_count for task in range(task_count + 1))
    )
    sizes = np.zeros((task_count, range_count, 2), np.int64)
    pool.map(lambda task: sorter.assign_ranges(*slices[task], sizes[task]), tasks)
    offsets = np.zeros((2, range_count + 1), np.int64)
    sizes.sum(axis=0).T.cumsum(axis=1, out=offsets[:, 1:])
    # Within a range, each task's words follow those of the one before.
    cursors = sizes[..., 0].cumsum(axis=0) - sizes[..., 0] + offsets[0, :-1]
    pool.map(lambda task: sorter.scatter_words(*slices[task], cursors[task]), tasks)
    return offsets[0], offsets[1]


def concatenate_words(parts: list[WordFrequencies], pool: ThreadPool) -> WordFrequencies:
    """Empties `parts`, and frees each one after it is copied."""
    if len(parts) == 1:
        return parts.pop()
    first_words = compute_offsets(len(part.frequencies) for part in parts)
    first_bytes = compute_offsets(len(part.text) for part in parts)
    words = WordFrequencies.allocate(first_words[-1], first_bytes[-1])

    def copy_part(task: tuple[int, WordFrequencies]) -> None:
        index, part = task
        start, stop = first_words[index : index + 2]
        words.text[first_bytes[index] : first_bytes[index + 1]] = part.text
        words.frequencies[start:stop] = part.frequencies
        np.add(part.offsets[1:], first_bytes[index], words.offsets[start + 1 : stop + 1])

    pool.map(copy_part, enumerate(drain(parts)))
    return words

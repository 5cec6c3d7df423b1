"""The statistics of a fit. Threads, batches, updates and Dask workers merge them exactly."""

from dataclasses import dataclass, field, replace

import numpy as np

from .._kernels.core.strings import pack_strings
from .._utils.thread_pool import ThreadPool
from .._utils.typing import Array, IdArray
from .frequencies import MAX_FREQUENCY, add_frequencies_at, allocate_frequencies
from .non_string_features import NonStringFeatures
from .trie import Trie
from .vocabulary import materialize_terms
from .word_sort import WordFrequencies, sort_words


@dataclass(frozen=True, eq=False)
class TermStatistics:
    """The frequencies of each node of a trie or, if `is_by_column`, of each column of a matrix.

    The trie's words are sorted, unless some of them encode non-string features.
    """

    # One row per term: its document frequency and, if counted, its term frequency.
    # The dtype is int64, or uint32 where that cannot overflow.
    frequencies: Array
    document_count: int
    # The occurrences of all terms, those without a column included.
    total_length: int
    trie: Trie = field(default_factory=lambda: Trie(*pack_strings([])))
    # Nodes of fewer words are only prefixes of terms.
    min_n: int = 1
    features: NonStringFeatures = field(default_factory=NonStringFeatures)
    is_from_tokens: bool = False
    is_pruned: bool = False

    @property
    def document_frequency(self) -> Array:
        return self.frequencies[:, 0]

    @property
    def term_frequency(self) -> Array:
        return self.frequencies[:, 1]

    @property
    def max_frequency(self) -> int:
        """An upper bound. A document has at most `min_n - 1` more words than terms."""
        return self.total_length + (self.min_n - 1) * self.document_count

    @property
    def is_by_column(self) -> bool:
        return len(self.frequencies) != len(self.trie)

    @property
    def first_term_node(self) -> int:
        return self.trie.level_bounds[min(self.min_n - 1, self.trie.depth)]

    @property
    def term_count(self) -> int:
        return len(self.frequencies) - self.first_term_node


def merge_statistics(
    left: TermStatistics, right: TermStatistics, pool: ThreadPool
) -> TermStatistics:
    """Return the statistics of both inputs together. `right` may have additional columns."""
    if not left.is_by_column:
        return merge_term_statistics(left, right, pool)[0]
    frequencies = right.frequencies.astype(np.int64)
    frequencies[: len(left.frequencies)] += left.frequencies
    return _add_totals(left, right, frequencies)


def merge_term_statistics(
    left: TermStatistics, right: TermStatistics, pool: ThreadPool
) -> tuple[TermStatistics, IdArray]:
    """Merge the statistics of two tries. Also returns the new node of each of `left`'s terms."""
    features, term_nodes = NonStringFeatures(left.features.to_list()), None
    if right.features:
        nodes = np.arange(len(right.trie), dtype=np.uint32)
        terms = features.encode_terms(materialize_terms(right.trie, nodes, right.features))
        right = replace(right, trie=Trie(*pack_strings(terms)))
    if features or not _have_compatible_tries(left, right):
        (left, term_nodes), (right, _) = _flatten_terms(left, pool), _flatten_terms(right, pool)
    trie, (left_map, right_map) = left.trie.merge(right.trie, pool)
    # Only n-gram tries are large enough for narrow frequencies to matter.
    max_frequency = left.max_frequency + right.max_frequency if trie.depth > 1 else MAX_FREQUENCY
    frequencies = allocate_frequencies(len(trie), max_frequency)
    add_frequencies_at(left.frequencies, left_map, frequencies, pool)
    add_frequencies_at(right.frequencies, right_map, frequencies, pool)
    merged = replace(_add_totals(left, right, frequencies), trie=trie, features=features)
    return merged, left_map[left.first_term_node :] if term_nodes is None else left_map[term_nodes]


def _add_totals(left: TermStatistics, right: TermStatistics, frequencies: Array) -> TermStatistics:
    return replace(
        left,
        frequencies=frequencies,
        document_count=left.document_count + right.document_count,
        total_length=left.total_length + right.total_length,
        is_from_tokens=left.is_from_tokens or right.is_from_tokens,
    )


def _have_compatible_tries(left: TermStatistics, right: TermStatistics) -> bool:
    """N-gram nodes merge only with words whose characters all sort above a space."""
    tries = (left.trie, right.trie)
    return left.min_n == right.min_n and (
        all(trie.depth == 1 for trie in tries)
        or all(trie.text.min(initial=0xFF) > ord(" ") for trie in tries)
    )


def _flatten_terms(statistics: TermStatistics, pool: ThreadPool) -> tuple[TermStatistics, IdArray]:
    """Return the statistics with each term as one word, in order, and the terms' new nodes."""
    first_node = statistics.first_term_node
    trie = statistics.trie.flatten(np.arange(first_node, len(statistics.trie)))
    frequencies = statistics.frequencies[first_node:].astype(np.int64, copy=False)
    terms = WordFrequencies(trie.text, trie.offsets, frequencies)
    (text, offsets, frequencies), nodes = sort_words(terms, pool)
    return replace(statistics, trie=Trie(text, offsets), frequencies=frequencies, min_n=1), nodes

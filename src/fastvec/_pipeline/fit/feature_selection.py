"""Selects the terms that get columns, and their order."""

from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from ..._kernels.core.memory import allocate
from ..._kernels.matrix.csr_builder import remap_ids
from ..._model.frequencies import add_frequencies_at, allocate_frequencies
from ..._model.statistics import TermStatistics
from ..._model.trie import INVALID_ID
from ..._model.vocabulary import Vocabulary, materialize_terms
from ..._utils.thread_pool import ThreadPool, split_range
from ..._utils.typing import Array, IdArray

type FeatureSelection = AlphabeticalSelection | FrequencySelection


class AlphabeticalSelection(NamedTuple):
    """scikit-learn's pruning and column order."""

    min_df: float = 1
    max_df: float = 1.0
    max_features: int | None = None
    # `max_features` ranks terms by the column sums of a matrix with these two parameters.
    binary: bool = False
    dtype: Any = np.int64

    @property
    def may_prune(self) -> bool:
        keeps_rare = self.min_df == (1 if isinstance(self.min_df, Integral) else 0)
        keeps_frequent = self.max_df == 1 and not isinstance(self.max_df, Integral)
        return not (keeps_rare and keeps_frequent and self.max_features is None)

    def assign_columns(self, statistics: TermStatistics, pool: ThreadPool) -> IdArray:
        """Return the column of each node, or INVALID_ID."""
        selected_mask, selected_count = _filter_by_document_frequency(
            statistics, self.min_df, self.max_df, pool
        )
        columns = rank_terms(statistics, selected_mask, pool)
        if self.max_features is not None and selected_count > self.max_features:
            # NumPy's sort breaks ties. Sorting the same array as scikit-learn, in the same order
            # and dtype, breaks them in the same way.
            frequencies = _scatter_frequencies(statistics, columns, selected_count, pool)
            sum_dtype = np.zeros(1, self.dtype).sum().dtype
            totals = frequencies[:, 0 if self.binary else 1].astype(sum_dtype)
            del frequencies
            retained = np.sort(np.negative(totals, out=totals).argsort()[: self.max_features])
            index_map = _invert_indices(retained, selected_count)
            pool.map(lambda nodes: remap_ids(columns[nodes], index_map), split_range(len(columns)))
        return columns


class FrequencySelection(NamedTuple):
    """Orders words by descending term frequency. Ties are broken alphabetically."""

    min_df: float = 1
    min_count: int = 0
    max_features: int | None = None

    def assign_columns(self, statistics: TermStatistics, pool: ThreadPool) -> IdArray:
        """Return the column of each node, or INVALID_ID."""
        frequency = statistics.term_frequency
        if frequency.max() < self.min_count:
            raise ValueError(
                f"no terms remain: min_count={self.min_count}, but no word occurs more than "
                f"{frequency.max()} times. Lower min_count."
            )
        selected_mask, _ = _filter_by_document_frequency(statistics, self.min_df, 1.0, pool)
        words = np.flatnonzero(selected_mask & (frequency >= self.min_count))
        order = (-frequency[words].astype(np.int64)).argsort(kind="stable")[: self.max_features]
        return _invert_indices(words[order], len(frequency))


def _invert_indices(indices: Array, length: int) -> IdArray:
    index_map = np.full(length, INVALID_ID, np.uint32)
    index_map[indices] = np.arange(len(indices))
    return index_map


def _filter_by_document_frequency(
    statistics: TermStatistics, min_df: float, max_df: float, pool: ThreadPool
) -> tuple[Array, int]:
    """Return the mask of the nodes that are terms within the limits, and their number."""
    document_count = statistics.document_count
    minimum, maximum = (
        limit if isinstance(limit, Integral) else limit * document_count
        for limit in (min_df, max_df)
    )
    has_max_df = maximum < document_count
    selected_mask = allocate(len(statistics.trie), np.bool_)
    is_selected = selected_mask[statistics.first_term_node :]
    frequency = statistics.document_frequency[statistics.first_term_node :]

    def select_range(terms: slice) -> int:
        is_selected[terms] = frequency[terms] >= minimum if minimum > 1 else True
        if has_max_df:
            is_selected[terms] &= frequency[terms] <= maximum
        return int(np.count_nonzero(is_selected[terms]))

    selected_count = sum(pool.map(select_range, split_range(len(is_selected))))
    if not selected_count:
        # TokenEncoder has no max_df, so name it only if it excludes terms.
        limits = f"and max_df={max_df} keep" if has_max_df else "keeps"
        raise ValueError(
            f"after pruning, no terms remain: min_df={min_df} {limits} the terms in at least "
            f"{minimum:,.10g} and at most {maximum:,.10g} of the {document_count:,} documents. "
            f"Lower min_df{' or raise max_df' if has_max_df else ''}."
        )
    return selected_mask, selected_count


def _scatter_frequencies(
    statistics: TermStatistics, column_of_node: IdArray, column_count: int, pool: ThreadPool
) -> Array:
    """Return the frequencies of the nodes that have columns, by column."""
    frequencies = allocate_frequencies(column_count, np.iinfo(statistics.frequencies.dtype).max)
    add_frequencies_at(statistics.frequencies, column_of_node, frequencies, pool)
    return frequencies


def rank_terms(statistics: TermStatistics, selected_mask: Array, pool: ThreadPool) -> IdArray:
    """Return the rank of each selected node among their terms, and INVALID_ID for the others."""
    if not statistics.features:
        return statistics.trie.rank_nodes(selected_mask, pool)
    nodes = np.flatnonzero(selected_mask).astype(np.uint32)
    terms = materialize_terms(statistics.trie, nodes, statistics.features)
    order = sorted(range(len(nodes)), key=terms.__getitem__)
    return _invert_indices(nodes[order], len(selected_mask))


def build_vocabulary(
    statistics: TermStatistics, column_of_node: IdArray, pool: ThreadPool
) -> tuple[Vocabulary, TermStatistics]:
    """Return the vocabulary of the nodes that have columns, and its statistics by column."""
    trie, frequencies = statistics.trie, statistics.frequencies
    selected_mask = allocate(len(trie), np.bool_)

    def select_range(nodes: slice) -> int:
        np.not_equal(column_of_node[nodes], INVALID_ID, out=selected_mask[nodes])
        return int(np.count_nonzero(selected_mask[nodes]))

    column_count = sum(pool.map(select_range, split_range(len(trie))))
    is_complete_flat_trie = column_count == len(trie) == trie.word_count
    if not is_complete_flat_trie or np.count_nonzero(column_of_node[1:] < column_of_node[:-1]):
        frequencies = _scatter_frequencies(statistics, column_of_node, column_count, pool)
    is_pruned = column_count < statistics.term_count
    totals = (statistics.document_count, statistics.total_length)
    by_column = TermStatistics(frequencies, *totals, is_pruned=is_pruned)
    if statistics.features:  # Encode them again, so that no pruned feature is retained.
        mapping = Vocabulary(trie, column_of_node, column_count, statistics.features).to_dict(dict)
        return replace(Vocabulary.from_mapping(mapping), is_user_defined=False), by_column
    if is_pruned:
        trie, nodes = trie.select_nodes(selected_mask, pool)
        column_of_node = column_of_node[nodes]
    is_from_tokens = statistics.is_from_tokens
    return Vocabulary(trie, column_of_node, column_count, is_from_tokens=is_from_tokens), by_column

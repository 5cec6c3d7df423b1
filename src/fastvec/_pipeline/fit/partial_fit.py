"""Extends a fitted model with new statistics, if the result equals one fit on all the input."""

from bisect import bisect_right
from dataclasses import replace

import numpy as np

from ..._model.frequencies import allocate_frequencies
from ..._model.model import Model
from ..._model.statistics import TermStatistics, merge_term_statistics
from ..._model.trie import INVALID_ID
from ..._model.vocabulary import Vocabulary
from ..._utils.thread_pool import ThreadPool
from ..._utils.typing import IdArray
from .feature_selection import rank_terms

_CORRUPT_MESSAGE = "corrupt model: its columns are not one for each term"


def check_updatable(model: Model, fixed: Vocabulary | None, may_prune: bool) -> None:
    vocabulary, statistics = model.vocabulary, model.statistics
    if (may_prune and not fixed) or (statistics and statistics.is_pruned):
        raise ValueError(
            "partial_fit cannot be exact under min_df, max_df or max_features, since pruned terms "
            "lose their counts. Call fit on all the text, which may be a generator; or start from "
            "a vectorizer without them, or with a fixed vocabulary."
        )
    is_same = bool(fixed and vocabulary and fixed.get_terms() == vocabulary.get_terms())
    if statistics is None and (model.weighting or (vocabulary and not is_same)):
        raise ValueError(
            "partial_fit needs the counts of the earlier documents, but this model came from "
            "scikit-learn or was assigned its vocabulary_ or idf_. Call fit on all the text."
        )
    if vocabulary and (vocabulary.is_user_defined, is_same) != (bool(fixed), bool(fixed)):
        raise ValueError(
            "partial_fit requires the vocabulary parameter of the previous fit, but it has "
            "changed. Restore it, or call fit on all the text."
        )
    if statistics and model.weighting:
        model.weighting.check_idf_unmodified(statistics, "partial_fit")


def append_terms(
    vocabulary: Vocabulary, by_column: TermStatistics, added: TermStatistics, pool: ThreadPool
) -> tuple[TermStatistics, IdArray]:
    """Return the merged statistics, and columns in which the new terms follow the existing ones.

    `vocabulary` must be learned and unpruned.
    """
    existing = _restore_statistics(vocabulary, by_column)
    merged, existing_nodes = merge_term_statistics(existing, added, pool)
    is_new = np.ones(len(merged.trie), bool)
    is_new[: merged.first_term_node] = is_new[existing_nodes] = False
    columns = rank_terms(merged, is_new, pool)
    np.add(columns, np.uint32(vocabulary.column_count), out=columns, where=is_new)
    columns[existing_nodes] = vocabulary.column_of_node[existing.first_term_node :]
    # Kernels write by column. Only a term that a model file repeats can make one too large.
    if columns[merged.first_term_node :].max(initial=0) >= merged.term_count:
        raise ValueError(_CORRUPT_MESSAGE)
    return merged, columns


def _restore_statistics(vocabulary: Vocabulary, by_column: TermStatistics) -> TermStatistics:
    """The inverse of `build_vocabulary`."""
    trie, columns = vocabulary.trie, vocabulary.column_of_node
    first_node = len(trie) - vocabulary.column_count
    if first_node not in trie.level_bounds[:-1] or INVALID_ID in columns[first_node:]:
        raise ValueError(_CORRUPT_MESSAGE)
    frequencies = allocate_frequencies(len(trie))
    frequencies[first_node:] = by_column.frequencies.take(columns[first_node:], axis=0)
    return replace(
        by_column,
        frequencies=frequencies,
        trie=trie,
        min_n=bisect_right(trie.level_bounds, first_node),
        features=vocabulary.features,
        is_from_tokens=vocabulary.is_from_tokens,
    )

"""Arrays with a document frequency and a term frequency for each term."""

import numpy as np

from .._kernels.core.memory import allocate
from .._kernels.vocabulary.trie_merge import scatter_frequencies
from .._utils.thread_pool import ThreadPool, split_range
from .._utils.typing import Array, IdArray
from .trie import INVALID_ID

MAX_TERMS = INVALID_ID // 2 - 255
MAX_FREQUENCY = 2**63 - 1


def allocate_frequencies(term_count: int, max_frequency: int = MAX_FREQUENCY) -> Array:
    """Return zeros: uint32 if `max_frequency` fits in it, and otherwise int64."""
    if term_count > MAX_TERMS:
        raise OverflowError(f"a vocabulary can contain at most {MAX_TERMS:,} terms")
    dtype = np.uint32 if max_frequency < 2**32 else np.int64
    return allocate(2 * term_count, dtype).reshape(term_count, 2)


def add_frequencies_at(source: Array, index_map: IdArray, totals: Array, pool: ThreadPool) -> None:
    """Add `source[i]` to `totals[index_map[i]]`. Indices are distinct, or INVALID_ID."""
    ranges = split_range(len(index_map))
    pool.map(lambda rows: scatter_frequencies(source[rows], index_map[rows], totals), ranges)

"""Inverse document frequencies."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._kernels.core.memory import allocate
from .._utils.thread_pool import ThreadPool, split_range
from .._utils.typing import Array
from .statistics import TermStatistics

_FORMULAS: dict[str, Callable[[Array, Any], Any]] = {
    "sklearn": lambda df, n: np.log(n / df) + 1,
    "textbook": lambda df, n: np.log(np.maximum(n / np.maximum(df, 1), 1)),
    "lucene": lambda df, n: np.log1p((n - df + 0.5) / (df + 0.5)),
    "robertson": lambda df, n: np.log(np.maximum((n - df + 0.5) / (df + 0.5), 1)),
}
_FORMULAS["atire"] = _FORMULAS["textbook"]
# Most terms of a large vocabulary are rare, so the idf of frequencies below this is tabulated.
_TABLE_SIZE = 1 << 10
_TASK_SIZE = 1 << 16


def compute_idf(
    formula: str, statistics: TermStatistics, dtype: np.dtype[Any], pool: ThreadPool, smooth: bool
) -> Array:
    """`smooth` adds one document that contains every term."""
    document_frequency = statistics.document_frequency
    idf = allocate(len(document_frequency), dtype)
    # scikit-learn computes in the output dtype. The same operations give bit-identical values.
    compute_type = dtype.type if formula == "sklearn" else np.float64

    def apply_formula(frequency: Array) -> Array:
        smoothed = frequency.astype(compute_type)
        smoothed += smooth
        values = _FORMULAS[formula](smoothed, compute_type(statistics.document_count + smooth))
        if formula in ("textbook", "atire"):  # A term that is in no document has zero weight.
            values[frequency == 0] = 0
        return np.asarray(values, dtype)

    if len(idf) <= _TABLE_SIZE:
        return apply_formula(document_frequency)
    table = np.zeros(min(_TABLE_SIZE, statistics.document_count + 1), dtype)
    # A frequency of zero may cause a warning, so it is computed only where it occurs.
    table[1:] = apply_formula(np.arange(1, len(table)))

    def fill_range(columns: slice) -> None:
        frequency = np.ascontiguousarray(document_frequency[columns])
        table.take(frequency, out=idf[columns], mode="clip")
        misses = np.flatnonzero((frequency < 1) | (frequency >= len(table)))
        idf[columns][misses] = apply_formula(frequency[misses])

    pool.map(fill_range, split_range(len(idf), _TASK_SIZE))
    return idf


def check_idf_unmodified(idf: Array, formula: str, statistics: TermStatistics, action: str) -> None:
    """Raise ValueError if `action`, which recomputes `idf`, would discard a user's values.

    Comparing values also detects in-place edits, and needs no flag in stored models.
    """
    if idf.shape == (statistics.term_count,) and idf.dtype.char in "fd" and formula in _FORMULAS:
        tolerance = 16 * float(np.finfo(idf.dtype).eps)  # Logarithms vary between machines.
        # smooth_idf may have changed since the fit. BM25 has no smoothing.
        for smooth in (True, False) if formula in ("sklearn", "textbook") else (False,):
            with np.errstate(all="ignore"):
                expected = compute_idf(formula, statistics, idf.dtype, ThreadPool(1), smooth)
            if np.allclose(idf, expected, tolerance, tolerance, equal_nan=True):
                return
    raise ValueError(
        f"{action} would overwrite idf_, which was assigned or edited: it differs from the "
        f"{formula!r} formula applied to the fitted counts. Restore idf_, or call fit on all the "
        "documents."
    )

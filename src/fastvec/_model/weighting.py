"""Weighting schemes, and the fitted weighting that turns counts into weights."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._kernels.matrix.csr_builder import CsrChunk
from .._kernels.matrix.weighting import Norm, apply_weights, scale_by_length
from .._utils.thread_pool import ThreadPool
from .._utils.typing import Array
from .idf import check_idf_unmodified, compute_idf
from .statistics import TermStatistics

NORMS = {None: Norm.NO_NORM, "l1": Norm.L1, "l2": Norm.L2}
_KERNEL_COUNT_DTYPES = (np.dtype(np.int32), np.dtype(np.int8), np.dtype(np.int64))


@dataclass(frozen=True, eq=False)
class Weighting:
    norm: str | None = None
    sublinear_tf: bool = False
    # Read on every use, so that in-place edits take effect.
    idf: Array | None = None
    # "sklearn", "textbook", or a BM25 method. Only "sklearn" stores weights of zero.
    idf_formula: str = "sklearn"
    relative_tf: bool = False
    bm25: BM25Scheme | None = None
    average_length: float = 0

    def check_column_count(self, column_count: int) -> None:
        idf = self.idf
        if idf is not None and (idf.shape != (column_count,) or idf.dtype.kind not in "biuf"):
            raise ValueError(
                f"idf_ has shape {idf.shape} and dtype {idf.dtype}, but it needs a number for "
                f"each of {column_count:,} columns"
            )

    def check_idf_unmodified(self, statistics: TermStatistics, action: str) -> None:
        if self.idf is not None:
            check_idf_unmodified(self.idf, self.idf_formula, statistics, action)

    def apply(self, rows: CsrChunk, values: Array) -> bool:
        """Write the weights of `rows` into `values`. Returns whether zeros must be dropped."""
        idf, counts = self.idf, None
        # Normalization cancels a division by the length.
        uses_length = self.bm25 or (self.relative_tf and not self.norm)
        idf_needs_cast = idf is not None and not _is_contiguous(idf, (values.dtype,))
        is_one_pass = not (uses_length or idf_needs_cast or self.sublinear_tf)
        if is_one_pass and _is_contiguous(rows.counts, _KERNEL_COUNT_DTYPES):
            counts = rows.counts
        else:
            values[...] = rows.counts
        if self.sublinear_tf:
            np.log(values, out=values)
            values += 1
        if uses_length:
            saturation = self.bm25.get_saturation(self.average_length) if self.bm25 else None
            scale_by_length(rows.offsets, values, rows.lengths, saturation)
        if idf is not None and idf_needs_cast:
            values *= idf[rows.columns]
            idf = None
        apply_weights(rows.offsets, rows.columns, counts, values, idf, NORMS[self.norm])
        return self.idf_formula != "sklearn" and bool((values == 0).any())


def _is_contiguous(array: Array, dtypes: tuple[np.dtype[Any], ...]) -> bool:
    """Return whether a kernel that accepts `dtypes` can read `array` in place."""
    return array.dtype in dtypes and (flags := array.flags).c_contiguous and flags.aligned


class TfidfScheme(NamedTuple):
    """The estimator parameters of the same names."""

    norm: str | None = None
    use_idf: bool = True
    smooth_idf: bool = True
    sublinear_tf: bool = False
    tf: str = "count"
    idf: str = "sklearn"

    def fit(self, statistics: TermStatistics, dtype: np.dtype[Any], pool: ThreadPool) -> Weighting:
        if not self.use_idf:
            return self.create_weighting(None)
        return self.create_weighting(
            compute_idf(self.idf, statistics, dtype, pool, self.smooth_idf)
        )

    def create_weighting(self, idf: Array | None) -> Weighting:
        return Weighting(self.norm, self.sublinear_tf, idf, self.idf, self.tf == "relative")


class BM25Scheme(NamedTuple):
    """The estimator parameters of the same names."""

    method: str
    k1: float
    b: float

    def fit(self, statistics: TermStatistics, dtype: np.dtype[Any], pool: ThreadPool) -> Weighting:
        idf = compute_idf(self.method, statistics, dtype, pool, smooth=False)
        return self.create_weighting(
            idf, statistics.total_length / max(1, statistics.document_count)
        )

    def create_weighting(self, idf: Array | None, average_length: float) -> Weighting:
        return Weighting(idf=idf, idf_formula=self.method, bm25=self, average_length=average_length)

    def update(self, fitted: Weighting, statistics: TermStatistics | None) -> Weighting:
        """Return `fitted` under these parameters. A new `method` recomputes the idf."""
        if fitted.idf_formula == self.method:
            return self.create_weighting(fitted.idf, fitted.average_length)
        if statistics is None or fitted.idf is None:
            raise ValueError("method cannot change after vocabulary_ has been edited: fit again")
        fitted.check_idf_unmodified(statistics, f"changing method to {self.method!r}")
        return self.fit(statistics, fitted.idf.dtype, ThreadPool(1))

    def get_saturation(self, average_length: float) -> tuple[float, float, float]:
        """Return the (a, b, c) that turn a count n into a * n / (n + b + c * length)."""
        gain = self.k1 + 1 if self.method == "atire" else 1
        if not average_length:  # No fitted document had a term, so any length counts as average.
            return gain, self.k1, 0
        return gain, self.k1 * (1 - self.b), self.k1 * self.b / average_length


type WeightingScheme = TfidfScheme | BM25Scheme

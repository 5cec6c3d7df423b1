"""A user's matrix of counts, validated and weighted in chunks as text is."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from ..._input.documents import is_missing
from ..._kernels.core.memory import allocate
from ..._kernels.matrix.csr_builder import CsrChunk, DuplicateColumnError, sort_columns
from ..._kernels.matrix.weighting import add_column_counts, add_document_frequencies
from ..._model.statistics import TermStatistics
from ..._model.weighting import Weighting
from ..._utils.thread_pool import ThreadLocal, ThreadPool
from ..._utils.typing import Array, Matrix
from .csr_assembly import MAX_INT32, allocate_csr, wrap_csr

TASK_ENTRY_COUNT = 1 << 17


def convert_to_csr(X: Any) -> Any:
    """Return `X` as a real, two-dimensional CSR matrix or array, with no copy if it is one."""
    # A pandas table exposes its columns as attributes, and one may be named "sparse".
    if not hasattr(type(X), "tocsr"):
        X = X.sparse.to_coo() if hasattr(getattr(X, "sparse", None), "to_coo") else np.asarray(X)
    if X.ndim != 2:
        raise ValueError(f"expected a 2-D matrix of counts, but its shape is {X.shape}")
    if X.dtype.kind not in "biufO":
        raise ValueError(f"expected a matrix of counts, but its dtype is {X.dtype}")
    if not isinstance(X, np.ndarray):
        return X.tocsr()
    try:
        values = X.astype(get_weight_dtype(X.dtype), copy=False)
    except TypeError:  # Unlike None, pd.NA does not convert to NaN.
        values = np.where(np.vectorize(is_missing, [bool])(X), np.nan, X).astype(np.float64)
    return sparse.csr_array(values)


def get_weight_dtype(dtype: np.dtype[Any]) -> np.dtype[np.floating]:
    return dtype if dtype.char in "fd" and dtype.isnative else np.dtype(np.float64)


class CountMatrix:
    """Entries are validated chunk by chunk, as they are read."""

    def __init__(self, X: Any, allows_negatives: bool = True) -> None:
        self._allows_negatives = allows_negatives
        self.csr = csr = convert_to_csr(X)
        self.row_count, self.column_count = csr.shape
        self.dtype = get_weight_dtype(csr.dtype)
        if not 0 < self.column_count <= MAX_INT32:
            raise ValueError(f"expected 1 to {MAX_INT32:,} columns, but got {self.column_count:,}")
        indptr = csr.indptr
        if (
            indptr.shape != (self.row_count + 1,)
            or indptr[0] != 0
            or indptr[-1] > min(len(csr.indices), len(csr.data))
            or (indptr[1:] < indptr[:-1]).any()
        ):
            raise ValueError("the matrix is corrupt: its indptr does not match its entries")
        self.nnz = int(indptr[-1])

    def compute_statistics(self, pool: ThreadPool, *, as_stored: bool) -> TermStatistics:
        """With `as_stored`, zeros and duplicate entries count too, and no length is computed."""
        width = 1 if as_stored else 2
        # One additional column receives the zeros.
        counts = ThreadLocal(lambda: allocate(width * (self.column_count + 1), np.int64))

        def count_rows(rows: tuple[int, int]) -> None:
            offsets, entries = self._locate_rows(rows)
            columns = self._read_validated_columns(entries)
            if as_stored:
                return add_column_counts(columns, counts.get())
            if (is_zero := self.csr.data[entries] == 0).any():
                columns = np.where(is_zero, np.int32(self.column_count), columns)
            return add_document_frequencies(offsets, columns, rows[0], counts.get().reshape(-1, 2))

        pool.map(count_rows, self._split_rows())
        frequencies = np.zeros((self.column_count, 1), np.int64)
        for thread_counts in counts.get_all():
            frequencies[:, 0] += thread_counts[::width][:-1]
        length: Any = 0 if as_stored else float(self.csr.data[: self.nnz].sum(dtype=np.float64))
        return TermStatistics(frequencies, self.row_count, length)

    def transform(self, weighting: Weighting, n_jobs: int | None) -> Matrix:
        """Return a new matrix of weights, with sorted rows."""
        weighting.check_column_count(self.column_count)
        with suppress(DuplicateColumnError), ThreadPool(n_jobs) as pool:
            return self._apply_weighting(weighting, pool)
        self._read_validated_columns(slice(0, self.nnz))  # SciPy does not validate them.
        arrays = (self.csr.data, self.csr.indices, self.csr.indptr)
        merged = sparse.csr_array(arrays, self.csr.shape, self.dtype, copy=True)
        merged.sum_duplicates()
        return CountMatrix(merged).transform(weighting, n_jobs)

    def _apply_weighting(self, weighting: Weighting, pool: ThreadPool) -> Matrix:
        data, indices, indptr = allocate_csr(self.row_count, self.nnz, self.dtype)
        indptr[:] = self.csr.indptr

        def write_rows(rows: tuple[int, int]) -> bool:
            offsets, entries = self._locate_rows(rows)
            indices[entries], counts = self._read_validated_columns(entries), self.csr.data[entries]
            columns = indices[entries].astype(np.int32, copy=False)
            sources = sort_columns(offsets, columns, self.column_count)
            if indices.dtype != columns.dtype:
                indices[entries] = columns
            counts = counts if sources is None else counts.take(sources)
            if weighting.sublinear_tf and weighting.norm and counts.min(initial=1) <= 0:
                index = np.flatnonzero(counts <= 0)[0]
                raise ValueError(
                    "sublinear_tf=True takes the logarithm of each stored count, so counts must "
                    f"be > 0; row {rows[0] + offsets.searchsorted(index, 'right') - 1} contains "
                    f"{counts[index]}"
                )
            return weighting.apply(CsrChunk(offsets, columns, counts, None), data[entries])

        has_zeros = any(pool.map(write_rows, self._split_rows()))
        return wrap_csr(data, indices, indptr, self.column_count, drop_zeros=has_zeros)

    def _split_rows(self) -> Iterable[tuple[int, int]]:
        """Return the range of rows for each task."""
        indptr = self.csr.indptr
        bounds = indptr.searchsorted(np.arange(0, self.nnz, TASK_ENTRY_COUNT, dtype=indptr.dtype))
        return pairwise(sorted({*bounds.tolist(), self.row_count}))

    def _locate_rows(self, rows: tuple[int, int]) -> tuple[Array, slice]:
        """Return the rows' offsets from their first entry, and the slice of their entries."""
        offsets = self.csr.indptr[rows[0] : rows[1] + 1].astype(np.int64)
        return offsets - offsets[0], slice(offsets[0], offsets[-1])

    def _read_validated_columns(self, entries: slice) -> Array:
        columns, counts = self.csr.indices[entries], self.csr.data[entries]
        # Seen as unsigned, a negative column is too large.
        if columns.view(f"u{columns.itemsize}").max(initial=0) >= self.column_count:
            raise ValueError("the matrix is corrupt: it has an entry outside its columns")
        if counts.dtype.kind == "f" and not np.isfinite(counts).all():
            index = entries.start + np.flatnonzero(~np.isfinite(counts))[0]
            row = self.csr.indptr.searchsorted(index, "right") - 1
            raise ValueError(f"row {row} of the matrix contains NaN or infinity")
        if not self._allows_negatives and counts.min(initial=0) < 0:
            # scikit-learn's check of the positive_only tag requires this prefix.
            raise ValueError("Negative values in data: a count matrix cannot have negative values")
        return np.ascontiguousarray(columns, np.int32)

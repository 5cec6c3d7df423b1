"""Writes rows into a SciPy matrix, once, in its final dtype."""

import sys
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..._kernels.core.memory import allocate
from ..._kernels.matrix.csr_builder import CsrChunk
from ..._model.weighting import Weighting
from ..._utils.thread_pool import ThreadPool
from ..._utils.typing import Array, Matrix
from .chunk_writing import ChunkLayout

MAX_INT32 = np.iinfo(np.int32).max
_INT32, _INT64 = np.dtype(np.int32), np.dtype(np.int64)
# With fewer entries, computing a single chunk's layout would take longer than writing it.
_MIN_LAYOUT_ENTRIES = 1 << 12


class MatrixSpec(NamedTuple):
    """The specification of an output matrix."""

    column_count: int
    dtype: np.dtype[Any]
    binary: bool
    weighting: Weighting | None


def assemble_csr(
    chunks: list[CsrChunk], spec: MatrixSpec, pool: ThreadPool, first_document_index: int = 0
) -> Matrix:
    """Stack `chunks` into a matrix, freeing each one after it is written."""
    if len(chunks) == 1 and len(chunks[0].columns) < _MIN_LAYOUT_ENTRIES:
        return assemble_small_csr(chunks.pop(), spec, first_document_index)
    layout = ChunkLayout(chunks)
    data, indices, indptr = allocate_csr(layout.row_count, layout.entry_count, spec.dtype)

    def write_chunk(rows: CsrChunk, first_row: int, first_entry: int) -> bool:
        entries = slice(first_entry, first_entry + len(rows.columns))
        # Adjacent chunks both write the offset that they share.
        indptr[first_row : first_row + len(rows.offsets)] = rows.offsets + first_entry
        indices[entries] = rows.columns
        return _write_values(data[entries], rows, spec, first_document_index + first_row)

    has_zeros = any(layout.write(write_chunk, pool))
    return wrap_csr(data, indices, indptr, spec.column_count, has_zeros)


def assemble_small_csr(rows: CsrChunk, spec: MatrixSpec, first_document_index: int = 0) -> Matrix:
    data = np.empty(len(rows.columns), spec.dtype)
    has_zeros = _write_values(data, rows, spec, first_document_index)
    index_dtype = _get_index_dtype(len(rows.lengths), len(data))
    indices, indptr = rows.columns.astype(index_dtype), rows.offsets.astype(index_dtype)
    return wrap_csr(data, indices, indptr, spec.column_count, has_zeros)


def _write_values(values: Array, rows: CsrChunk, spec: MatrixSpec, first_row: int) -> bool:
    """Returns whether there are zeros to drop."""
    _, dtype, binary, weighting = spec
    if binary:
        rows.counts.fill(1)
    if weighting:
        return weighting.apply(rows, values)
    if not binary and (dtype.kind == "u" or (dtype.kind == "i" and dtype.itemsize < 4)):
        _check_count_range(rows, dtype, first_row)
    values[...] = rows.counts
    return False


def _check_count_range(rows: CsrChunk, dtype: np.dtype[Any], first_row: int) -> None:
    limits, counts = np.iinfo(dtype), rows.counts
    if counts.min(initial=0) < limits.min or counts.max(initial=0) > limits.max:
        index = np.flatnonzero((counts < limits.min) | (counts > min(limits.max, MAX_INT32)))[0]
        raise OverflowError(
            f"document {first_row + rows.offsets.searchsorted(index, 'right') - 1} has a count of "
            f"{counts[index]:,}, which does not fit dtype {dtype.name}: choose a wider dtype"
        )


def _get_index_dtype(row_count: int, entry_count: int) -> np.dtype[Any]:
    return _INT32 if entry_count <= MAX_INT32 and row_count <= MAX_INT32 else _INT64


def allocate_csr(row_count: int, nnz: int, dtype: np.dtype[Any]) -> tuple[Array, Array, Array]:
    index_dtype = _get_index_dtype(row_count, nnz)
    return allocate(nnz, dtype), allocate(nnz, index_dtype), allocate(row_count + 1, index_dtype)


def wrap_csr(
    data: Array, indices: Array, indptr: Array, column_count: int, drop_zeros: bool = False
) -> Matrix:
    """Wrap valid arrays. SciPy's validation would take longer than vectorizing a document."""
    sklearn = sys.modules.get("sklearn")
    uses_arrays = sklearn and sklearn.get_config().get("sparse_interface") == "sparray"
    matrix_type: Any = sparse.csr_array if uses_arrays else sparse.csr_matrix
    matrix: Matrix = object.__new__(matrix_type)
    attributes = matrix.__dict__ = _get_default_attributes(matrix_type).copy()
    attributes["_shape"] = (len(indptr) - 1, column_count)
    attributes["data"], attributes["indices"], attributes["indptr"] = data, indices, indptr
    if drop_zeros:
        matrix.eliminate_zeros()
    return matrix


@cache
def _get_default_attributes(matrix_type: Any) -> dict[str, Any]:
    return dict(vars(matrix_type((1, 1))))

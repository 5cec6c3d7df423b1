"""Turns rows of word counts into document vectors."""

import numpy as np

from .._kernels.core.memory import allocate
from .._kernels.embeddings.dense import sum_vectors
from .._kernels.matrix.csr_builder import CsrChunk
from .._pipeline.transform.chunk_writing import ChunkLayout
from .._utils.thread_pool import ThreadPool
from .._utils.typing import Array, FloatArray


def pool_vectors(
    chunks: list[CsrChunk],
    vectors: FloatArray,
    pool: ThreadPool,
    idf: Array | None = None,
    average: bool = True,
    norm: str | None = None,
) -> FloatArray:
    """Return one vector per document. The columns of `chunks` index the rows of `vectors`."""
    layout, vector_size = ChunkLayout(chunks), vectors.shape[1]
    result = allocate(layout.row_count * vector_size, np.float32).reshape(-1, vector_size)

    def write_chunk(rows: CsrChunk, first_row: int, _first_entry: int) -> None:
        if rows.columns.max(initial=-1) >= len(vectors):
            raise ValueError("the vectors were replaced by fewer rows while in use")
        output = result[first_row : first_row + len(rows.lengths)]
        sum_vectors(rows, vectors, idf, average, bool(norm), output)
        if norm:
            norms = np.linalg.norm(output, 1 if norm == "l1" else 2, axis=1, keepdims=True)
            np.divide(output, norms, out=output, where=norms > 0)
        elif not average and np.isinf(output).any():
            raise ValueError(
                f"the vector sum of document {first_row + np.isinf(output).any(axis=1).argmax()} "
                'overflows float32: pass weighting="mean" or a norm'
            )

    layout.write(write_chunk, pool)
    return result

"""Copies the rows of many chunks into one result, on threads."""

from collections.abc import Callable
from itertools import batched

from ..._kernels.matrix.csr_builder import CsrChunk
from ..._utils.thread_pool import ThreadPool, compute_offsets, drain

# Maximum chunks per task. 12 span several 2 MiB pages, so threads rarely fault the same page.
_MAX_GROUP_SIZE = 12


class ChunkLayout:
    """The offsets of consecutive chunks in a result. It takes ownership by emptying `chunks`."""

    def __init__(self, chunks: list[CsrChunk]) -> None:
        *first_rows, self.row_count = compute_offsets(len(rows.lengths) for rows in chunks)
        *first_entries, self.entry_count = compute_offsets(len(rows.columns) for rows in chunks)
        self._tasks = list(zip(drain(chunks), first_rows, first_entries, strict=True))

    def write[T](self, write_chunk: Callable[[CsrChunk, int, int], T], pool: ThreadPool) -> list[T]:
        """Call `write_chunk(rows, first_row, first_entry)` for each chunk, then free it."""
        group_size = min(_MAX_GROUP_SIZE, len(self._tasks) // (4 * pool.thread_count) + 1)
        groups = map(list, batched(drain(self._tasks), group_size, strict=False))
        results = pool.map(lambda group: [write_chunk(*task) for task in drain(group)], groups)
        return [result for group_results in results for result in group_results]

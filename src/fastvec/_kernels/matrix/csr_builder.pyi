from typing import Self, final

from ..._utils.typing import Allocator, Array

@final
class CsrChunk:
    def __new__(
        cls, offsets: Array, columns: Array, counts: Array | None, lengths: Array | None
    ) -> Self: ...
    @property
    def offsets(self) -> Array: ...
    @property
    def columns(self) -> Array: ...
    @property
    def counts(self) -> Array: ...
    @property
    def lengths(self) -> Array: ...

@final
class RowBuilder:
    def count_ngrams(
        self,
        levels: list[Array],
        offsets: Array,
        column_of_node: Array | None,
        column_count: int,
        min_n: int,
        max_n: int,
        allocator: Allocator,
    ) -> CsrChunk: ...

class DuplicateColumnError(Exception): ...

def remap_ids(ids: Array, new_ids: Array) -> None: ...
def remap_and_sort_rows(rows: CsrChunk, new_columns: Array, column_count: int) -> None: ...
def sort_columns(offsets: Array, columns: Array, column_count: int) -> Array | None: ...

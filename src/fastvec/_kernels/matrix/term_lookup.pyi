from typing import Self, final

from ..._utils.typing import Allocator, Array
from ..analysis.stage import Stage
from ..input.chunks import Chunk
from .csr_builder import CsrChunk

@final
class TermTable:
    def __new__(
        cls,
        text: Array,
        offsets: Array,
        prefixes: Array,
        last_words: Array,
        depth: int,
        column_of_node: Array,
        column_count: int,
    ) -> Self: ...

@final
class TermCounter:
    def __new__(cls, stage: Stage, table: TermTable, min_n: int, max_n: int) -> Self: ...
    def count_rows(self, chunk: Chunk, allocator: Allocator) -> CsrChunk: ...

@final
class WordEncoder:
    def __new__(
        cls, stage: Stage, table: TermTable, first_id: int, unknown_id: int, max_length: int
    ) -> Self: ...
    def encode(self, chunk: Chunk, allocator: Allocator) -> CsrChunk: ...

def pad_sequences(ids: Array, offsets: Array, output: Array) -> None: ...

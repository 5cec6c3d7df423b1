from typing import Self, final

from ..._utils.typing import Allocator
from ..analysis.stage import Stage
from ..input.chunks import Chunk
from .csr_builder import CsrChunk

@final
class HashCounter:
    def __new__(cls, stage: Stage, column_count: int, has_signs: bool) -> Self: ...
    def count_rows(self, chunk: Chunk, allocator: Allocator) -> CsrChunk: ...

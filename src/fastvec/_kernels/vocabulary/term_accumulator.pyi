from typing import Self, final

from ..._utils.typing import Allocator, Array
from ..analysis.stage import Stage
from ..input.chunks import Chunk
from .frequency_counter import FrequencyTotals
from .prefix_links import PrefixLinks
from .word_table import WordTable

@final
class TermAccumulator:
    def __new__(
        cls,
        stage: Stage,
        table: WordTable,
        totals: FrequencyTotals,
        prefix_links: PrefixLinks | None = None,
    ) -> Self: ...
    @property
    def document_count(self) -> int: ...
    @property
    def occurrence_count(self) -> int: ...
    def count_terms(self, chunk: Chunk) -> None: ...
    def count_and_encode(self, chunk: Chunk, allocator: Allocator) -> tuple[Array, Array, int]: ...

from typing import Self, final

from .character_table import CharacterTable
from .stage import Stage

@final
class RunTokenizer(Stage):
    def __new__(cls, source: Stage, ascii_bitmap: bytes, min_length: int) -> Self: ...

@final
class BoundaryTrimmer(Stage):
    def __new__(
        cls,
        source: Stage,
        table: CharacterTable,
        at_start: bool,
        at_stop: bool,
        min_length: int,
    ) -> Self: ...

@final
class BigramSplitter(Stage):
    def __new__(
        cls,
        source: Stage,
        table: CharacterTable,
        min_length: int,
        is_prefiltered: bool,
        min_cjk_length: int,
        min_southeast_asian_length: int,
    ) -> Self: ...

from typing import Self, final

from .character_table import CharacterTable
from .stage import Stage

@final
class TokenReader(Stage): ...

@final
class ClusterCache: ...

@final
class TextReader(Stage):
    def __new__(cls, table: CharacterTable, verbatim: CharacterTable, block_size: int) -> Self: ...

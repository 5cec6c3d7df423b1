from typing import Self, final

from typing_extensions import disjoint_base

from .character_table import CharacterTable
from .stage import Stage

@final
class NgramLimit(Stage):
    def __new__(cls, source: Stage, min_n: int, max_n: int) -> Self: ...

@disjoint_base
class NgramStage(Stage):
    def __new__(cls, source: Stage, min_n: int, max_n: int, only_longest: bool) -> Self: ...

@final
class WordNgrams(NgramStage): ...

@final
class PaddedCharacterNgrams(NgramStage): ...

@final
class CharacterNgrams(NgramStage):
    def __new__(
        cls, source: Stage, min_n: int, max_n: int, only_longest: bool, table: CharacterTable
    ) -> Self: ...

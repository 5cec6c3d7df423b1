from typing import Self, final

from ..._utils.typing import Array

@final
class NgramTable:
    def __new__(cls, prefixes: Array, words: Array, first_id: int) -> Self: ...

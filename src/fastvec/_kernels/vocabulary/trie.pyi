from typing import Self, final

from ..._utils.typing import Array

@final
class SubtreeRanker:
    def __new__(
        cls, prefixes: Array, selected: Array, ranks: Array, first_word: int, stop_word: int
    ) -> Self: ...
    @property
    def selected_count(self) -> int: ...
    def assign_ranks(self, next_rank: int) -> None: ...

def join_words(
    text: Array, offsets: Array, prefixes: Array, last_words: Array, nodes: Array
) -> tuple[Array, Array]: ...

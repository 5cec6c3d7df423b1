from typing import Self, final

from ..._utils.typing import Array

@final
class WordSorter:
    def __new__(cls, text: Array, offsets: Array, range_bits: int) -> Self: ...
    @property
    def ranks(self) -> Array: ...
    def assign_ranges(self, start: int, stop: int, sizes_out: Array) -> None: ...
    def scatter_words(self, start: int, stop: int, cursors: Array) -> None: ...
    def sort_ranges(self, bounds: Array) -> tuple[int, int]: ...
    def write_words(
        self,
        start: int,
        stop: int,
        first_rank: int,
        first_byte: int,
        stop_byte: int,
        frequencies: Array,
        text_out: Array,
        offsets_out: Array,
        frequencies_out: Array,
    ) -> None: ...

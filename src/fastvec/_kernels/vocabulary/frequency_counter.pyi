from typing import Self, final

from ..._utils.typing import Array

@final
class FrequencyTotals:
    def export_range(self, output: Array, start: int, stop: int) -> None: ...

@final
class FrequencyCounter:
    def __new__(cls, totals: FrequencyTotals) -> Self: ...
    def add_entries(self, columns: Array, counts: Array, id_count: int) -> None: ...

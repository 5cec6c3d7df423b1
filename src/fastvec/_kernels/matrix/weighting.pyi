from enum import IntFlag

from ..._utils.typing import Array

class Norm(IntFlag):
    NO_NORM = 0
    L1 = 1
    L2 = 2

def apply_weights(
    offsets: Array,
    columns: Array,
    counts: Array | None,
    values: Array,
    factors: Array | None,
    norm: Norm,
) -> None: ...
def scale_by_length(
    offsets: Array,
    values: Array,
    lengths: Array | None,
    saturation: tuple[float, float, float] | None,
) -> None: ...
def add_column_counts(columns: Array, counts: Array) -> None: ...
def add_document_frequencies(
    offsets: Array, columns: Array, first_row: int, counts: Array
) -> None: ...

from typing import Any

from ..._utils.typing import Array

def pack_strings(strings: list[Any]) -> tuple[Array, Array]: ...
def unpack_strings(
    text: Array, offsets: Array, indices: Array, features: list[Any]
) -> list[Any]: ...

from typing import Any, Self, final

from ..._utils.typing import Array

def allocate(count: int, dtype: Any) -> Array: ...

@final
class HugePageBuffer:
    def __new__(cls, size: int) -> Self: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...

@final
class Arena:
    def __call__(self, count: int, dtype: Any) -> Array: ...

@final
class Buffer: ...

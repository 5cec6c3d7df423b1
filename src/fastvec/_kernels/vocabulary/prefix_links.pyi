from typing import Self, final

@final
class PrefixLinks:
    def __new__(cls, min_n: int, max_n: int) -> Self: ...

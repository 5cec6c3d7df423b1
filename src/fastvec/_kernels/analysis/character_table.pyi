from collections.abc import Callable
from enum import IntFlag
from typing import Self, final

class CharacterFlag(IntFlag):
    WORD = 1
    SPACE = 2
    MARK = 4
    JOINER = 8
    CJK = 16
    CASED = 32
    CASE_IGNORABLE = 64
    COMBINING = 128
    FINAL_SIGMA = 256
    CONTEXT_FREE = 512
    INITIALIZED = 1024
    KATAKANA = 2048
    SOUTHEAST_ASIAN = 4096
    NONSPACING = 8192
    BIGRAM_SCRIPT = 16384
    EMITS_MARK = 32768
    ACCEPTS_MARK = 65536

@final
class CharacterTable:
    def __new__(
        cls,
        compute_flags: Callable[[str], int],
        normalize: Callable[[str], bytes],
        lowercase: bool,
        joins_marks: bool,
    ) -> Self: ...

from collections.abc import Callable
from typing import Self, final

from ..vocabulary.word_table import WordTable
from .stage import Stage

@final
class StopFilter(Stage):
    def __new__(cls, source: Stage, stop_words: WordTable) -> Self: ...

@final
class Stemmer(Stage):
    def __new__(cls, source: Stage, stem_words: Callable[[list[str]], list[str]]) -> Self: ...

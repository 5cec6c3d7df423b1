"""The picklable steps of `build_analyzer` that follow tokenizing."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from ..pickling import restore
from .ngrams import drop_stop_words
from .stemming import StemmerParameter, WordStemmer


@dataclass(frozen=True, eq=False)
class WordNgramStep:
    """Passes `stop_words` positionally, since an override of `_word_ngrams` may rename it."""

    build_ngrams: Callable[[Any, Any], Any]
    stop_words: Collection[str]

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, ("WordNgramStep", self.build_ngrams, self.stop_words)

    def __call__(self, tokens: Any) -> Any:
        return self.build_ngrams(tokens, self.stop_words)


class StemmingStep:
    """Drops `stop_words`, then stems the remaining tokens."""

    def __init__(self, stemmer: StemmerParameter, stop_words: Collection[str] | None) -> None:
        self._stop_words = stop_words
        self._stem_words = WordStemmer(stemmer)

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, ("StemmingStep", self._stem_words.stemmer, self._stop_words)

    def __call__(self, tokens: Any) -> list[str]:
        return self._stem_words(drop_stop_words(tokens, self._stop_words))

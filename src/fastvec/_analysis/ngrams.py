"""N-grams in Python, for `build_analyzer` and for subclasses that override a stage."""

import re
from collections.abc import Container, Sequence
from typing import Any

from .normalization import coerce_text

WHITE_SPACES = re.compile(r"\s\s+")


def drop_stop_words(tokens: Any, stop_words: Container[Any] | None) -> Any:
    return tokens if stop_words is None else [word for word in tokens if word not in stop_words]


def build_word_ngrams(tokens: Any, min_n: int, max_n: int) -> Any:
    if max_n == 1:
        return tokens
    return [" ".join(window) for window in _list_windows(list(tokens), min_n, max_n)]


def build_character_ngrams(
    text: Any, min_n: int, max_n: int, whitespace: re.Pattern[str]
) -> list[str]:
    return _list_windows(whitespace.sub(" ", coerce_text(text)), min_n, max_n)


def build_padded_ngrams(
    text: Any, min_n: int, max_n: int, whitespace: re.Pattern[str]
) -> list[str]:
    words = [f" {word} " for word in whitespace.sub(" ", coerce_text(text)).split()]
    return [ngram for word in words for ngram in _list_windows(word, min(min_n, len(word)), max_n)]


def _list_windows(items: Sequence[Any], min_n: int, max_n: int) -> list[Any]:
    return [
        items[start : start + n]
        for n in range(min_n, min(max_n, len(items)) + 1)
        for start in range(len(items) - n + 1)
    ]

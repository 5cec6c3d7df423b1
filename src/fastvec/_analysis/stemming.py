"""Serializes the calls to a stemmer, and caches the results of a user-defined one."""

import os
import re
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from contextvars import ContextVar
from importlib import import_module
from typing import Any

from .._utils.errors import create_parameter_error, get_callable_name, import_optional
from ..pickling import restore

type StemmerParameter = str | Callable[[str], str]

MAX_CACHED_WORDS = 1 << 17
MAX_CACHED_CHARACTERS = 1 << 22
_SURROGATE = re.compile("[\ud800-\udfff]")

# Keyed by name, because unpickled copies of a callable can share state, such as a global.
_locks: dict[str, threading.RLock] = {}
_running_stemmers = ContextVar[tuple[str, ...]]("running_stemmers", default=())
if hasattr(os, "register_at_fork"):  # A lock's owner may not exist in the child process.
    os.register_at_fork(after_in_child=_locks.clear)


class WordStemmer:
    """Wraps a Snowball language or a callable, which runs on one thread at a time."""

    def __init__(self, stemmer: StemmerParameter) -> None:
        self.stemmer = stemmer
        self._stem_words = _StemCache(stemmer) if callable(stemmer) else _load_snowball(stemmer)
        self._name = stemmer if isinstance(stemmer, str) else get_callable_name(stemmer)
        # If a stemmer calls a vectorizer, the nested call's workers must not wait for its lock.
        self._nested_lock = threading.RLock() if self._name in _running_stemmers.get() else None

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, ("WordStemmer", self.stemmer)

    def __call__(self, words: Iterable[str]) -> list[str]:
        with (
            self._nested_lock or _locks.setdefault(self._name, threading.RLock()),
            _running_stemmers.set((*_running_stemmers.get(), self._name)),
        ):
            return self._stem_words(words)


class _StemCache(dict[str, str]):
    """Caches the results of a possibly slow callable for all threads. Cleared when full."""

    def __init__(self, stem: Callable[[str], str]) -> None:
        self._stem = stem
        self._character_count = 0

    def __missing__(self, word: str) -> str:
        stem = self._stem(word)
        if not isinstance(stem, str):
            raise TypeError(f"the stemmer must return a str, but returned {stem!r} for {word!r}")
        if len(self) >= MAX_CACHED_WORDS or self._character_count >= MAX_CACHED_CHARACTERS:
            self.clear()
            self._character_count = 0
        self[word] = stem
        self._character_count += len(str(word)) + len(stem)
        return stem

    def __call__(self, words: Iterable[str]) -> list[str]:
        return [self[word] for word in words]


def get_snowball_version() -> str | None:
    """Return the installed PyStemmer's release, or None."""
    with suppress(ImportError):
        return str(import_module("Stemmer").version())
    return None


def _load_snowball(language: str) -> Callable[[Iterable[str]], list[str]]:
    snowball = import_optional("Stemmer", "PyStemmer", f"stemmer={language!r}")
    try:
        # Stemming a word again is faster than a cache lookup, so the cache size is 0.
        stemmer = snowball.Stemmer(language, 0)
    except KeyError:
        expected = f"a callable or one of {', '.join(snowball.algorithms())}"
        raise create_parameter_error("stemmer", expected, language) from None

    def stem_words(words: Iterable[str]) -> Any:
        words = list(words)
        try:
            return stemmer.stemWords(words)
        except UnicodeEncodeError:  # Snowball requires UTF-8, which excludes lone surrogates.
            return [word if _SURROGATE.search(word) else stemmer.stemWord(word) for word in words]

    return stem_words

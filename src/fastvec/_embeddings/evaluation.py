"""Scores vectors on analogy and word-pair files, with gensim's rules and results."""

import math
import os
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from .._analysis.normalization import FunctionChain, to_nfc
from .._utils.typing import Array, Path
from .neighbors import find_neighbors, to_unit_vectors


class Evaluator:
    """Uses the first `limit` keys. Of keys that normalize to the same string, the first is used."""

    def __init__(self, keys: list[str], vectors: Array, limit: int | None, caseless: bool) -> None:
        self._normalize = FunctionChain([str.upper, to_nfc] if caseless else [to_nfc])
        self._keys, self._vectors = list(map(self._normalize, keys[:limit])), vectors[:limit]
        self._rows = {key: row for row, key in reversed(list(enumerate(self._keys)))}

    def score_analogies(
        self, path: Path, count_unknown: bool
    ) -> tuple[float, list[dict[str, Any]]]:
        sections: list[dict[str, Any]] = []
        questions = []
        for location, line in _read_lines(path, "utf-8"):
            if line.startswith(":"):
                sections.append({"section": line.lstrip(": "), "correct": [], "incorrect": []})
            elif sections and len(words := tuple(self._normalize(line).split())) == 4:
                questions.append((sections[-1], words))
            else:
                raise ValueError(f"{location} is not ': section' or a question: {line!r}")

        if not questions:
            raise ValueError(f"{os.fspath(path)!r} contains no questions")
        known = [words for _, words in questions if all(word in self._rows for word in words)]
        answers = dict(zip(known, self._solve_analogies(known), strict=True))
        for section, words in questions:
            if words in answers or count_unknown:
                section["correct" if answers.get(words) == words[3] else "incorrect"].append(words)
        correct = [words for section in sections for words in section["correct"]]
        incorrect = [words for section in sections for words in section["incorrect"]]
        total = {"section": "Total accuracy", "correct": correct, "incorrect": incorrect}
        return len(correct) / max(1, len(correct) + len(incorrect)), [*sections, total]

    def _solve_analogies(self, questions: list[tuple[str, ...]]) -> Iterator[str | None]:
        a, b, c = (self._get_vectors(words[index] for words in questions) for index in range(3))
        # Request extra neighbours, because case variants of the question's words are skipped.
        nearest, _ = find_neighbors(self._vectors, b + c - a, 8)
        for words, rows in zip(questions, nearest.tolist(), strict=True):
            yield next((self._keys[row] for row in rows if self._keys[row] not in words[:3]), None)

    def score_pairs(
        self, path: Path, delimiter: str, encoding: str, count_unknown: bool
    ) -> tuple[Any, Any, float]:
        from scipy import stats

        pairs = []
        lines = (entry for entry in _read_lines(path, encoding) if not entry[1].startswith("#"))
        for index, (location, line) in enumerate(lines):
            fields = [field.strip() for field in self._normalize(line).split(delimiter)]
            rating = _parse_float(fields[2]) if len(fields) == 3 and all(fields) else math.nan
            if math.isfinite(rating):
                pairs.append((fields[0], fields[1], rating))
            elif index or not self._is_header(fields):
                expected = f"two words and a number, with delimiter={delimiter!r}"
                raise ValueError(f"{location} is not {expected}: {line!r}")
        known = [pair for pair in pairs if pair[0] in self._rows and pair[1] in self._rows]
        if len(known) < 2:
            raise ValueError(f"{os.fspath(path)!r} has fewer than two pairs of known words")
        first = self._get_vectors(word for word, _, _ in known)
        second = self._get_vectors(word for _, word, _ in known)
        cosines = dict(zip(known, (first * second).sum(axis=1).tolist(), strict=True))
        scored = pairs if count_unknown else known
        columns = [pair[2] for pair in scored], [cosines.get(pair, 0.0) for pair in scored]
        unknown_percent = (len(pairs) - len(known)) / len(pairs) * 100
        return stats.pearsonr(*columns), stats.spearmanr(*columns), unknown_percent

    def _is_header(self, fields: list[str]) -> bool:
        """Two known words are a pair with an invalid rating, not column names."""
        is_known_pair = all(field in self._rows for field in fields[:2])
        return len(fields) == 3 and not fields[2][:1].isdigit() and not is_known_pair

    def _get_vectors(self, words: Iterable[str]) -> Array:
        """Return the unit vector of each word."""
        return to_unit_vectors(self._vectors[np.array([self._rows[word] for word in words], int)])


def _read_lines(path: Path, encoding: str) -> Iterator[tuple[str, str]]:
    """Yield the location, for error messages, and the text of each non-blank line."""
    with open(path, encoding=encoding) as lines:
        for line_number, line in enumerate(lines, 1):
            if line := line.removeprefix("\ufeff").strip():
                yield f"line {line_number} of {os.fspath(path)!r}", line


def _parse_float(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan

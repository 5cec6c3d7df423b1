"""Unicode normalization forms, without quadratic time on long runs of unordered marks."""

import re
import unicodedata
from itertools import groupby
from typing import Literal

# Marks are neither word characters nor whitespace, so any long run of them lies within a match.
_LONG_SYMBOL_RUN = re.compile(r"[^\w\s\x00-\x7f]{64,}")


def normalize(form: Literal["NFC", "NFKD"], text: str) -> str:
    """Return `unicodedata.normalize(form, text)`."""
    if text.isascii():
        return text
    if len(text) >= 1024:
        if form == "NFKD":  # The half-width voicing signs are letters that decompose into marks.
            text = text.replace("\uff9e", "\u3099").replace("\uff9f", "\u309a")
        text = _LONG_SYMBOL_RUN.sub(_sort_marks, text)
    return unicodedata.normalize(form, text)


def _sort_marks(match: re.Match[str]) -> str:
    """Decompose the match, and stably sort each run of marks by combining class."""
    decomposed = "".join(unicodedata.normalize("NFD", character) for character in match[0])
    runs = groupby(decomposed, lambda character: unicodedata.combining(character) > 0)
    return "".join("".join(sorted(run, key=unicodedata.combining)) for _, run in runs)

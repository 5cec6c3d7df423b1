"""The built-in tokenizers, and the parser for patterns that match runs of one class."""

import re
import sys
import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from .._input.documents import TOKEN_LIST_TYPES
from ..pickling import restore
from .bigrams import ALL_RUNS, CJK_RUNS, LONG_UNSEGMENTED_RUNS, BigramRule
from .normalization import coerce_text

DEFAULT_PATTERN = r"(?u)\b\w\w+\b"
WORDS_PATTERN = r"(?u)\b\w+\b"
JOINERS = "\u200c\u200d"

# The patterns whose words continue over marks under unicode="nfc".
_NFC_WORDS = r"(?:\(\?u\))?(?:\\b)?(?:\\w){1,2}\+(?:\\b)?"
# Classes that equal \w, and a group around a complete run.
_WORD_CLASS = r"\[\^\\W\]|\[(?:\\d|_)*\\w(?:\\d|_)*\]"
_OUTER_GROUP = r"^((?:\(\?[iu]+\))?(?:\\b)?)\((?:\?:)?([^()]*)\)((?:\\b)?)\Z"
_RUN = r"""(?sx)
    (?P<flags> \(\?[aiu]+\) )?
    (?P<at_start> \\b )?
    (?P<atom> \\[dDsSwW] | \. | \[ \^?+ \]?+ (?: [^\]\\] | \\. )*+ \] )
    (?P<repeats> (?P=atom)* )
    (?: (?P<plus> \+ ) | \* | \{ (?P<min_repeats> [0-9]{1,6} ) ,\} )
    (?P<at_stop> \\b )?
"""


@dataclass(frozen=True)
class CharacterClass:
    atom: str
    flags: str = ""
    # Whether a word continues over combining marks and joiners.
    joins_marks: bool = False

    @property
    def is_word_class(self) -> bool:
        return self.atom == r"\w" and self.flags in ("", "(?u)")


@dataclass(frozen=True)
class CharacterRunPattern:
    """Matches each maximal run of a class, trimmed to a word boundary at each `\\b`."""

    members: CharacterClass
    min_length: int = 1
    at_start: bool = False
    at_stop: bool = False


@lru_cache(maxsize=256)
def parse_character_run(pattern: str, unicode: str) -> CharacterRunPattern | None:
    """Return the equivalent `CharacterRunPattern`, or None if there is none."""
    if unicode == "full":
        canonical = re.sub(_OUTER_GROUP, r"\1\2\3", re.sub(_WORD_CLASS, r"\\w", pattern))
        run = parse_character_run(canonical, "sklearn")
        if run and run.members.atom == r"\w" and "a" not in run.members.flags:
            return CharacterRunPattern(CharacterClass(r"\w", joins_marks=True), run.min_length)
    match = re.fullmatch(_RUN, pattern)
    if not match:
        return None
    atom = match["atom"]
    min_repeats = 1 if match["plus"] else int(match["min_repeats"] or 0)
    min_length = len(match["repeats"]) // len(atom) + min_repeats
    if not min_length:
        return None
    joins_marks = unicode == "nfc" and bool(re.fullmatch(_NFC_WORDS, pattern))
    members = CharacterClass(atom, (match["flags"] or "").replace("(?u)", ""), joins_marks)
    if atom == r"\w":  # A maximal run of word characters always starts and ends at a boundary.
        return CharacterRunPattern(members, min_length)
    return CharacterRunPattern(members, min_length, bool(match["at_start"]), bool(match["at_stop"]))


def is_mark(character: str) -> bool:
    return unicodedata.category(character) in ("Mn", "Mc") and (
        "VARIATION SELECTOR" not in unicodedata.name(character, "")
    )


@cache
def _compile_word_pattern() -> re.Pattern[str]:
    marks = "".join(filter(is_mark, map(chr, range(sys.maxunicode + 1))))
    # `re` tries astral members one by one, so a lookahead skips them for other characters.
    bmp_marks = "".join(mark for mark in marks if mark <= "\uffff")
    continuation = rf"(?:[\w{bmp_marks}]|(?=[^\x00-\uffff])[{marks[len(bmp_marks) :]}])"
    return re.compile(rf"\w(?:[{JOINERS}]?{continuation})*+")


class PatternTokenizer:
    """The built-in tokenizer. A token list is returned as a list, without tokenizing."""

    def __init__(self, pattern: Any, unicode: str) -> None:
        try:
            self.pattern = re.compile(pattern)
        except re.error as error:
            raise re.error(f"token_pattern is not valid: {error.msg}", pattern, error.pos) from None
        if self.pattern.groups > 1:
            raise ValueError(
                f"token_pattern has {self.pattern.groups} capturing groups, but only one can be "
                "the token: write the others as (?:...)"
            )
        self._pattern_argument = pattern
        self.unicode = unicode
        self.run = parse_character_run(pattern, unicode) if isinstance(pattern, str) else None

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, ("PatternTokenizer", self._pattern_argument, self.unicode)

    @property
    def bigram_rule(self) -> BigramRule | None:
        is_word_run = self.run and self.run.members.joins_marks
        return LONG_UNSEGMENTED_RUNS if is_word_run and self.unicode == "full" else None

    @property
    def needs_context(self) -> bool:
        """Whether a match can depend on the text around the token."""
        return bool(self.pattern.groups or re.search(r"\(\?<?[=!]|\\B", self.pattern.pattern))

    def __call__(self, text: Any) -> Any:
        if isinstance(text, TOKEN_LIST_TYPES):
            return list(text)
        text = coerce_text(text)
        if self.run and self.run.members.joins_marks and not text.isascii():
            rule = self.bigram_rule
            return rule.split_text(text, self._find_words) if rule else self._find_words(text)
        return self.pattern.findall(text)

    def _find_words(self, text: str) -> list[str]:
        assert self.run
        min_length = self.run.min_length
        return [word for word in _compile_word_pattern().findall(text) if len(word) >= min_length]


@dataclass(frozen=True)
class CjkTokenizer:
    """Bigrams of every run of an unsegmented script, with `others` for the text between them."""

    others: PatternTokenizer

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, ("CjkTokenizer", self.others)

    @property
    def bigram_rule(self) -> BigramRule:
        return ALL_RUNS if self.others.unicode == "full" else CJK_RUNS

    def __call__(self, text: Any) -> Any:
        if not isinstance(text, str):
            return self.others(text)
        return self.bigram_rule.split_text(text, self.others)

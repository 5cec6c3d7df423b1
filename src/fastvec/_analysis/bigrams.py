"""Character bigrams for scripts that are written without spaces between words."""

import re
import unicodedata
from collections.abc import Callable, Container
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from .._utils.typing import DocumentTransform

# Contents of regular expression classes. Only word characters and marks in them form runs.
_HAN_AND_KANA = (
    r"\u3005-\u3007\u3021-\u3029\u3031-\u3035\u3038-\u303b\u3041-\u30ff\u31f0-\u31ff\u3400-\u4dbf"
    r"\u4e00-\u9fff\uf900-\ufaff\uff66-\uff9f\U0001aff0-\U0001b16f\U00020000-\U0003ffff"
)
_HANGUL = r"\u1100-\u11ff\u3131-\u318e\ua960-\ua97f\uac00-\ud7ff\uffa0-\uffdc"
_KATAKANA = (
    r"\u30a1-\u30ff\u31f0-\u31ff\uff66-\uff9f"
    r"\U0001aff0-\U0001b000\U0001b120-\U0001b122\U0001b155\U0001b164-\U0001b167"
)
_SOUTHEAST_ASIAN_CODE_POINTS = (
    *range(0x0E00, 0x0F00),  # Thai and Lao
    *range(0x1000, 0x10A0),  # Myanmar
    *range(0x1780, 0x1800),  # Khmer
    *range(0xA9E0, 0xAA00),  # Myanmar Extended-B
    *range(0xAA60, 0xAA80),  # Myanmar Extended-A
    *range(0x116D0, 0x11700),  # Myanmar Extended-C
)
_NEVER_MATCHES = r"[^\s\S]"


@dataclass(frozen=True)
class BigramRule:
    """Which runs become bigrams. Lengths count base characters: all but category Mn."""

    cjk_ranges: str
    min_cjk_length: int = 1
    # None excludes Thai, Lao, Khmer and Myanmar.
    min_southeast_asian_length: int | None = None
    keeps_katakana: bool = False

    def split_text(self, text: str, tokenize: DocumentTransform) -> list[str]:
        """Return the bigrams of the selected runs, and `tokenize` of the text between them."""
        patterns = compile_script_patterns(self)
        tokens: list[str] = []
        remainder_start = 0
        for run in patterns.run.finditer(text):
            clusters = run["cjk"] or patterns.cluster.findall(run[0])
            min_length = self.min_cjk_length if run["cjk"] else self.min_southeast_asian_length
            if len(clusters) >= (min_length or 0) and not patterns.katakana.fullmatch(run[0]):
                tokens += tokenize(text[remainder_start : run.start()])
                tokens += map("".join, pairwise(clusters)) if len(clusters) > 1 else [run[0]]
                remainder_start = run.end()
        tokens += tokenize(text[remainder_start:])
        return tokens

    def is_bigram(self, token: str) -> bool:
        """Whether `token` can be a bigram of a longer run."""
        patterns = compile_script_patterns(self)
        is_in_script = patterns.cjk.fullmatch(token) or patterns.southeast_asian.fullmatch(token)
        return bool(is_in_script) and len(patterns.cluster.findall(token)) == 2


# The default tokenizer under unicode="full": runs too long to be words.
LONG_UNSEGMENTED_RUNS = BigramRule(_HAN_AND_KANA, 5, 11, keeps_katakana=True)
# tokenizer="cjk", under unicode="full" and under the other modes.
ALL_RUNS = BigramRule(_HAN_AND_KANA + _HANGUL, 1, 1)
CJK_RUNS = BigramRule(_HAN_AND_KANA + _HANGUL)
_UNSEGMENTED_RUNS = BigramRule(_HAN_AND_KANA, 2, 2)


class ScriptPatterns:
    """The regular expressions that implement a rule."""

    def __init__(self, rule: BigramRule) -> None:
        characters = list(map(chr, _SOUTHEAST_ASIAN_CODE_POINTS))
        letters = "".join(char for char in characters if unicodedata.category(char)[0] in "LMN")
        nonspacing = "".join(char for char in characters if unicodedata.category(char) == "Mn")
        cjk = rf"(?:[{rule.cjk_ranges}](?<=\w))++"
        southeast_asian = f"[{letters}]+" if rule.min_southeast_asian_length else _NEVER_MATCHES
        self.cjk = re.compile(cjk)
        self.katakana = re.compile(f"[{_KATAKANA}]+" if rule.keeps_katakana else _NEVER_MATCHES)
        self.southeast_asian = re.compile(southeast_asian)
        # A run starts with a word character. The lookahead rejects most other scripts in one test.
        self.run = re.compile(rf"(?=[^\W\x00-\u0dff])(?:(?P<cjk>{cjk})|{southeast_asian})")
        # A base character and its nonspacing marks.
        self.cluster = re.compile(f".[{nonspacing}]*")


compile_script_patterns = cache(ScriptPatterns)


def find_word_bigrams(tokens: list[str], get_terms: Callable[[], Container[str]]) -> list[str]:
    """Return the bigrams that match the words in `tokens` within unsegmented text.

    A word is included only if all its bigrams are terms, which is rare in a segmented corpus.
    """
    bigrams = []
    for token in tokens:
        for run in compile_script_patterns(_UNSEGMENTED_RUNS).run.finditer(token):
            candidates = _UNSEGMENTED_RUNS.split_text(run[0], lambda _: [])
            if candidates != [token] and all(bigram in get_terms() for bigram in candidates):
                bigrams += candidates
    return bigrams

"""Computes the kernels' character tables from the running interpreter's Unicode database."""

import re
import unicodedata
from functools import cache, lru_cache

from .._kernels.analysis.character_table import CharacterFlag, CharacterTable
from .bigrams import BigramRule, compile_script_patterns
from .normalization import TextNormalizer, replace_variants
from .token_pattern import JOINERS, CharacterClass, is_mark

# Plain integers combine many times faster than enum members.
_BITS = {name: int(flag) for name, flag in CharacterFlag.__members__.items()}

# Bytes that UTF-8 never uses are placeholders for non-ASCII characters outside the class.
_OTHER_WORD_CHARACTER = b"\xfe"
_SEPARATOR = b"\xff"

# The letters that compose with the preceding one: Hangul vowels and finals, and Kirat Rai vowels.
_COMPOSING_LETTERS = frozenset(
    map(chr, [*range(0x1161, 0x1176), *range(0x11A8, 0x11C3), 0x16D67, 0x16D68])
)


def is_combining(character: str) -> bool:
    """Whether normalizing may combine or reorder a character with those before it."""
    if unicodedata.category(character)[0] != "M":
        return character in _COMPOSING_LETTERS
    first = unicodedata.normalize("NFD", character)[0]
    return bool(unicodedata.combining(first)) or first in _find_composing_characters(
        ord(first) >> 8
    )


@cache
def _find_composing_characters(block_index: int) -> frozenset[str]:
    """Return the non-initial characters of the decompositions in a block of 256 code points.

    A mark of combining class 0 composes only into characters of its own block.
    """
    characters = map(chr, range(block_index << 8, (block_index + 1) << 8))
    return frozenset("".join(unicodedata.normalize("NFD", char)[1:] for char in characters))


@lru_cache(maxsize=32)
def get_character_table(
    normalizer: TextNormalizer,
    character_class: CharacterClass | None,
    bigram_rule: BigramRule | None,
) -> CharacterTable:
    """Return the table that normalizes text, with placeholders for characters outside the class."""
    character_class = character_class or CharacterClass("(?s).")
    is_member = re.compile(character_class.flags + character_class.atom).match
    is_word = re.compile(character_class.flags + r"\w").match
    scripts = compile_script_patterns(bigram_rule) if bigram_rule else None
    joins_marks = character_class.joins_marks

    def compute_flags(character: str) -> int:
        replacement = replace_variants(character) if normalizer.replaces_variants else character
        conditions = {
            "WORD": is_word(character),
            "SPACE": character.isspace(),
            "MARK": joins_marks and is_mark(character),
            "JOINER": joins_marks and character in JOINERS,
            # A removed character joins the preceding cluster, so later marks reach their base.
            "COMBINING": normalizer.nfc and (not replacement or is_combining(replacement[0])),
            "CJK": scripts and scripts.cjk.match(character),
            "KATAKANA": scripts and scripts.katakana.match(character),
            "SOUTHEAST_ASIAN": scripts and scripts.southeast_asian.match(character),
            "NONSPACING": scripts and unicodedata.category(character) == "Mn",
            "BIGRAM_SCRIPT": scripts and scripts.run.search(normalizer(character)),
        }
        flags = sum(_BITS[name] for name, is_set in conditions.items() if is_set)
        return flags | _compute_case_flags(replacement) if normalizer.lowercase else flags

    def encode_character(character: str) -> bytes:
        if (
            character.isascii()
            or is_member(character)
            or (joins_marks and (is_mark(character) or character in JOINERS))
        ):
            return character.encode("utf-8", "surrogatepass")
        return _OTHER_WORD_CHARACTER if is_word(character) else _SEPARATOR

    def normalize_text(text: str) -> bytes:
        return b"".join(map(encode_character, normalizer(text)))

    return CharacterTable(compute_flags, normalize_text, normalizer.lowercase, joins_marks)


def _compute_case_flags(character: str) -> int:
    """Infer Cased and Case_Ignorable from the final-sigma rule; `unicodedata` omits them."""
    if (character + "Σ").lower()[-1] == "ς":
        return _BITS["CASED"] | (_BITS["FINAL_SIGMA"] if character == "Σ" else 0)
    return _BITS["CASE_IGNORABLE"] if ("a" + character + "Σ").lower()[-1] == "ς" else 0


@lru_cache(maxsize=256)
def build_ascii_bitmap(character_class: CharacterClass) -> bytes:
    """Return the tokenizer's bitmap of the class: character 0xHL is bit H of byte L."""
    is_member = re.compile(character_class.flags + character_class.atom).match
    return bytes(
        sum(1 << bit for bit in range(8) if is_member(chr(bit << 4 | byte))) for byte in range(16)
    )


@lru_cache(maxsize=256)
def sorts_above_space(character_class: CharacterClass) -> bool:
    """Whether all members exceed U+0020, so joined n-grams sort and split like word tuples."""
    return not re.search(character_class.flags + character_class.atom, bytes(range(33)).decode())

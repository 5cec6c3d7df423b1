"""Seeded random text and options, and a reference implementation of the Unicode rules."""

import re
import unicodedata
from functools import cache
from itertools import pairwise

import numpy as np

ALPHABETS = [
    "abcABC",
    "ab_19",
    "aeéÉßñÅµª",
    "ΣσςΑαΪʰ.'",
    "İIıiKẞȺǅ",
    "ДдЖжй",
    "中文日本かなカーが한글",
    "किताबमेज़़्ো\u09c7\u09be",
    "eJa\u0301\u0323\u030c\u0307\u0345\u0338=",
    "a\u200c\u200d\u0301\ufe0f\u0645",
    "\u1100\u1161\u11a8가",
    "™½ﬁ²\ufdfa´…",
    "𐐀𐐨😀𠀀\U0001d165",
    "a\0\1\x7f-,",
]
# Presentation variants and unsegmented scripts, with the characters that interact with them.
SCRIPT_ALPHABETS = [
    "eΣα\xad\u2060\u200f\ufeff\u0301\u0323．",
    "كتاـﻛﺘﻻ\ufe71\ufe70\ufc5e\u0653\u064e",
    "ﾃｶﾊﾞﾟｰテ\u3099\xad",
    "ＳｑＩ１＿，\u0307ﬃ￣＝\u0338",
    "\uffa1\uffc2\u1100\u11a8\u200e",
    "我喜欢茶々𠮷⼈の",
    "データーヽ",
    "中文かカー㈱a\u200d\u309a",
    "กขนาำเ\u0e31\u0e48\u0e38๑",
    "ກນາ\u0ec8កម\u17b6\u17d2ကမ\u102c\u103a\u102e\u1025",
]
ALPHABETS += SCRIPT_ALPHABETS
SEPARATORS = [" "] * 8 + [
    "  ",
    "\t",
    "\n\n",
    ", ",
    ".",
    "-",
    "'",
    "\xa0",
    "\u2003 ",
    "\x1c",
    "—",
    "",
]
WORD_LENGTHS = [1, 1, 2, 2, 3, 3, 4, 5, 6, 7, 8, 11, 12, 13, 14, 16, 17, 33, 70]

RUN_PATTERNS = [
    r"(?u)\b\w\w+\b",
    r"\w+",
    r"\b\w+\b",
    r"\w{3,}",
    r"[\w]{6,}",
    r"\S+",
    r"[a-z]{3,}",
    r"[^,]+",
    r"\b[^\d\W]{2,}\b",
    r"\b[\w']+\b",
    r"\b\S\S+",
    r"[a-zé-]+\b",
    r"(?a)\b\w+\b",
    r"(?a)\b\S+\b",
    r"(?i)[a-k][a-k]*",
    r"\W+",
    r"\d+",
    r".+",
    r"[]a-c]+",
]
OTHER_PATTERNS = [r"\w+(?:[-']\w+)*", r"(a)?b", r"\w*", r"\w{2,3}", r"\w+?", r"[ab][bc]+"]


def generate_documents(rng, alphabets=ALPHABETS, max_document_count=30):
    letters = "".join(rng.sample(alphabets, min(len(alphabets), rng.randint(1, 3))))
    words = [
        "".join(rng.choices(letters, k=rng.choice(WORD_LENGTHS))) for _ in range(rng.randint(3, 40))
    ]
    words += ["the", "And", "cats"]
    return [
        "".join(
            rng.choice(words) + rng.choice(SEPARATORS) for _ in range(rng.choice([0, 1, 3, 9, 40]))
        )
        for _ in range(rng.randint(2, max_document_count))
    ]


def generate_analyzer_options(rng):
    options = {
        "lowercase": rng.random() < 0.8,
        "strip_accents": rng.choice([None, None, "ascii", "unicode"]),
        "ngram_range": rng.choice([(1, 1), (1, 1), (1, 2), (2, 2), (1, 3), (3, 5), (0, 2), (1, 9)]),
        "analyzer": rng.choice(["word", "word", "word", "char", "char_wb"]),
    }
    if options["analyzer"] == "word":
        options["token_pattern"] = rng.choice(RUN_PATTERNS[:2] * 6 + RUN_PATTERNS + OTHER_PATTERNS)
        options["stop_words"] = rng.choice([None, None, "english", ["ab", "a", "é", "σς"]])
        if rng.random() < 0.1:
            options["tokenizer"] = rng.choice([str.split, lambda text: text.split(",")])
        if rng.random() < 0.1:
            options["preprocessor"] = str.swapcase
    return options


def generate_counting_options(rng):
    return {
        "min_df": rng.choice([1, 1, 1, 2, 0.2]),
        "max_df": rng.choice([1.0, 1.0, 0.7, 5]),
        "max_features": rng.choice([None, None, 1, 20]),
        "binary": rng.random() < 0.2,
        "dtype": rng.choice([np.int64, np.int32, np.uint32, np.float32, np.float64]),
    }


def generate_weighting_options(rng):
    return {
        "norm": rng.choice(["l2", "l1", None]),
        "use_idf": rng.random() < 0.8,
        "smooth_idf": rng.random() < 0.5,
        "sublinear_tf": rng.random() < 0.3,
    }


def normalize_text(text, lowercase=True):
    text = unicodedata.normalize("NFC", text)
    return unicodedata.normalize("NFC", text.replace("İ", "i").lower()) if lowercase else text


def is_word_character(character):
    return character.isalnum() or character == "_"


def continues_word(character):
    if unicodedata.category(character) not in ("Mn", "Mc"):
        return is_word_character(character)
    return not re.match("[\u180b-\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef]", character)


def split_words(text, min_length=2):
    words, word = [], ""
    for character, next_character in zip(text + " ", text[1:] + "  ", strict=False):
        is_joiner = character in "\u200c\u200d" and continues_word(next_character)
        if is_word_character(character) or (word and (continues_word(character) or is_joiner)):
            word += character
        else:
            words.append(word)
            word = ""
    return [word for word in words if len(word) >= min_length]


VARIANT_REPLACEMENTS = {
    code_point: unicodedata.normalize("NFKC", chr(code_point))
    for first, last in [(0xFB00, 0xFB06), (0xFB50, 0xFDFF), (0xFE70, 0xFFEF), (0x2F00, 0x2FDF)]
    for code_point in range(first, last + 1)
}


def replace_variants(text):
    return re.sub("[\xad\u2060\u200e\u200f\ufeff\u0640]", "", text.translate(VARIANT_REPLACEMENTS))


@cache
def get_script(character, includes_hangul):
    """Classify by character name, independently of the library's code point ranges."""
    name = unicodedata.name(character, "")
    if name.startswith(("THAI ", "LAO ", "KHMER ", "MYANMAR ")):
        return "southeast_asian"
    cjk_names = (
        "CJK (UNIFIED|COMPATIBILITY) IDEO|HIRAGANA|KATAKANA|HENTAIGANA|HANGZHOU|VERTICAL KANA"
        "|(VERTICAL )?IDEOGRAPHIC (ITERATION|CLOSING|NUMBER)" + "|HANGUL" * includes_hangul
    )
    return "cjk" if character.isalnum() and re.match(cjk_names, name) else None


def split_clauses(word, min_length=2, splits_every_run=False):
    """Tokenize one word as in unicode="full"; `splits_every_run` is tokenizer="cjk"."""
    tokens, remainder = [], ""
    while word:
        script = get_script(word[0], splits_every_run) if word[0].isalnum() else None
        if not script:
            remainder, word = remainder + word[0], word[1:]
            continue
        units = [word[0]]
        for character in word[1:]:
            if get_script(character, splits_every_run) != script:
                break
            if unicodedata.category(character) == "Mn":
                units[-1] += character
            else:
                units.append(character)
        run = "".join(units)
        word = word[len(run) :]
        is_katakana = all("KATAKANA" in unicodedata.name(character, "") for character in run)
        is_clause = len(units) > (4 if script == "cjk" else 10) and not is_katakana
        if is_clause or splits_every_run:
            tokens += split_words(remainder, min_length)
            tokens += [first + second for first, second in pairwise(units)] or units
            remainder = ""
        else:
            remainder += run
    return tokens + split_words(remainder, min_length)


def analyze_reference(text, unicode, lowercase=True, min_length=2, splits_every_run=False):
    if unicode == "nfc":
        return split_words(normalize_text(text, lowercase), min_length)
    words = split_words(normalize_text(replace_variants(text), lowercase), 1)
    return [token for word in words for token in split_clauses(word, min_length, splits_every_run)]

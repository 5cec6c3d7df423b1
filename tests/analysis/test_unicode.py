import random
import sys
import unicodedata
from functools import cache, partial
from itertools import groupby

import pytest
from helpers.assertions import assert_bit_identical, assert_same_matrix, assert_same_terms
from helpers.random_inputs import ALPHABETS, SCRIPT_ALPHABETS, analyze_reference, generate_documents
from sklearn.feature_extraction import text as sklearn

import fastvec
from fastvec._analysis.character_properties import is_combining
from fastvec._analysis.normalization import normalize

EVERY_CHARACTER = [chr(code_point) for code_point in range(sys.maxunicode + 1)]


# These names are algorithmic, and the characters of each range have the same properties.
UNIFORM_NAME_PREFIXES = ("CJK UNIFIED IDEOGRAPH-", "HANGUL SYLLABLE ", "TANGUT IDEOGRAPH-")


def list_all_characters():
    return EVERY_CHARACTER


@cache
def list_assigned_characters():
    return [
        character
        for character in EVERY_CHARACTER
        if unicodedata.category(character) not in ("Cn", "Co")
    ]


def get_uniform_class(character):
    """Return a key shared by characters with identical properties, or None if there is none."""
    category = unicodedata.category(character)
    if category in ("Cn", "Co"):
        return category
    name = unicodedata.name(character, "")
    return next((prefix for prefix in UNIFORM_NAME_PREFIXES if name.startswith(prefix)), None)


@cache
def list_representative_characters():
    """Return every character, but only a sample of the interior of each uniform range.

    The sample is the first and last 32 code points, which include both Hangul syllable types,
    and both sides of each multiple of 1024, which include the plane and UTF-8 width boundaries.
    """
    characters = []
    for uniform_class, group in groupby(EVERY_CHARACTER, get_uniform_class):
        run = list(group)
        if uniform_class and len(run) > 64:
            run[32:-32] = [
                character for character in run[32:-32] if ord(character) % 1024 in (0, 1023)
            ]
        characters += run
    return characters


@cache
def build_documents(contexts, list_characters):
    """Return documents in which the listed characters in turn replace "?" in `contexts`."""
    texts = [contexts.replace("?", character) for character in list_characters()]
    return [" ".join(texts[start : start + 200]) for start in range(0, len(texts), 200)]


def assert_same_fit(actual, expected, documents):
    assert_same_matrix(actual.fit_transform(documents), expected.fit_transform(documents))
    assert_same_terms(actual, expected)


def test_every_code_point_matches_sklearn(instruction_set):
    actual = fastvec.CountVectorizer(unicode="sklearn")
    assert_same_fit(actual, sklearn.CountVectorizer(), build_documents("a?b", list_all_characters))


@pytest.mark.parametrize(
    ("unicode", "contexts"),
    [
        ("full", "a?b"),
        ("nfc", "a?b"),
        ("full", "?a \u1100? aΣ? a?Σ e?\u0301"),
        ("full", "カカ?カカ กกกกก?กกกกก"),
    ],
    ids=["full", "nfc", "normalization", "scripts"],
)
def test_every_code_point_matches_reference(unicode, contexts):
    expected = sklearn.CountVectorizer(analyzer=partial(analyze_reference, unicode=unicode))
    actual = fastvec.CountVectorizer(unicode=unicode)
    assert_same_fit(actual, expected, build_documents(contexts, list_representative_characters))


@pytest.mark.parametrize(
    ("contexts", "options"),
    [
        ("a?Σ -?Σ aΣ?a aΣ?", {"token_pattern": r"\w+"}),
        ("a?b", {"strip_accents": "unicode"}),
        ("a?b", {"strip_accents": "ascii", "lowercase": False}),
        ("?", {"analyzer": "char", "ngram_range": (2, 2)}),
        ("a?", {"analyzer": "char_wb", "ngram_range": (3, 3)}),
    ],
    ids=["sigma", "accents", "ascii", "char", "char_wb"],
)
def test_every_assigned_character_matches_sklearn(contexts, options):
    actual = fastvec.CountVectorizer(**options, unicode="sklearn")
    assert_same_fit(
        actual,
        sklearn.CountVectorizer(**options),
        build_documents(contexts, list_assigned_characters),
    )


def test_every_composing_character_is_classified_as_combining():
    for character in EVERY_CHARACTER:
        parts = unicodedata.normalize("NFD", character)
        if len(parts) > 1 and unicodedata.is_normalized("NFC", character):
            assert is_combining(parts[-1])
        if unicodedata.combining(parts[0]) or is_combining(parts[0]):
            assert is_combining(character)


@pytest.mark.parametrize("lowercase", [True, False])
@pytest.mark.parametrize(
    ("unicode", "tokenizer", "pattern", "min_length"),
    [
        ("nfc", None, r"(?u)\b\w\w+\b", 2),
        ("nfc", None, r"\w+", 1),
        ("full", None, r"(?u)\b\w\w+\b", 2),
        ("full", None, r"\w+", 1),
        ("full", None, r"\w{3,}", 3),
        ("full", None, r"[\w]{7,}", 7),
        ("full", "cjk", r"\w{2,}", 2),
    ],
)
def test_modes_match_reference(unicode, tokenizer, pattern, min_length, lowercase, instruction_set):
    actual = fastvec.CountVectorizer(
        unicode=unicode, tokenizer=tokenizer, token_pattern=pattern, lowercase=lowercase
    )
    for seed in range(60):
        rng = random.Random(seed)
        alphabets = SCRIPT_ALPHABETS if seed % 2 else ALPHABETS
        documents = [*generate_documents(rng, alphabets, max_document_count=10), "nonempty"]
        expected = [
            analyze_reference(text, unicode, lowercase, min_length, tokenizer == "cjk")
            for text in documents
        ]
        assert [*map(actual.build_analyzer(), documents)] == expected
        X = sklearn.CountVectorizer(analyzer=list).fit_transform(expected)
        assert_same_matrix(actual.fit_transform(documents), X)
        assert [*actual.get_feature_names_out()] == sorted(set().union(*expected))


@pytest.mark.parametrize(
    "options", [{}, {"analyzer": "char"}, {"preprocessor": str.lower}], ids=str
)
def test_nfc_and_nfd_input_are_bit_identical(options):
    vectorizer = fastvec.HashingVectorizer(**options)
    for seed in range(50):
        documents = generate_documents(random.Random(seed), ["éÉñ", "한글", "がか", "ো"])
        forms = ([*map(partial(unicodedata.normalize, form), documents)] for form in ("NFC", "NFD"))
        assert_bit_identical(*map(vectorizer.transform, forms))


def test_stop_words_and_fixed_terms_match_in_nfc():
    composed, decomposed = "café", "cafe\u0301"
    vectorizer = fastvec.CountVectorizer(stop_words=[decomposed]).fit([f"{composed} noir"])
    assert vectorizer.vocabulary_ == {"noir": 0}
    vectorizer = fastvec.CountVectorizer(vocabulary=[decomposed])
    assert vectorizer.transform([f"{composed} {decomposed}"]).toarray().tolist() == [[2]]
    assert vectorizer.vocabulary_ == {decomposed: 0}


@pytest.mark.parametrize(
    ("unicode", "pattern"),
    [("nfc", r"[\w]+"), ("nfc", r"\w{1,}"), ("full", r"[\w-]+"), ("full", r"(\w)")],
)
def test_other_token_patterns_keep_re_semantics(unicode, pattern):
    vectorizer = fastvec.CountVectorizer(token_pattern=pattern, unicode=unicode).fit(["किताब"])
    assert [*vectorizer.vocabulary_] == ["क", "त", "ब"]


@pytest.mark.parametrize(
    "text",
    [
        "中a" * 300_000,
        "我喜欢喝茶" + "\u0301" * 300_000 + "中a" * 100_000,
        "ก" * 500_000,
        "aΣ" + "\xad" * 500_000,
        "e" + "\u0301\xad\u0323ﾞ" * 100_000,
    ],
    ids=["short_runs", "marks_before_short_runs", "long_run", "removed", "unordered_marks"],
)
def test_long_tokens_take_linear_time(text):
    """Quadratic time would take minutes on these."""
    vectorizer = fastvec.CountVectorizer()
    assert vectorizer.fit_transform([text]).sum() == len(vectorizer.build_analyzer()(text))


def test_long_mark_run_normalization_matches_unicodedata():
    rng = random.Random(0)
    text = "e" + "".join(rng.choices("\u0301\u0323\u0f73\u0344\u093e≠…\u0338", k=3000)) + "a"
    for form in ("NFC", "NFKD"):
        assert normalize(form, text) == unicodedata.normalize(form, text)


def test_unpaired_surrogates_match_sklearn():
    documents = ["ab\ud800cd", "\ud83d\ude00 \uffff\U00010000"]
    for options in ({}, {"analyzer": "char"}):
        actual = fastvec.CountVectorizer(**options)
        assert_same_fit(actual, sklearn.CountVectorizer(**options), documents)
    assert fastvec.HashingVectorizer().transform(documents).nnz == 2
    for options in ({"analyzer": "char"}, {"analyzer": list}):
        with pytest.raises(UnicodeEncodeError, match="document 1"):
            fastvec.HashingVectorizer(**options).transform(["fine", *documents])


@pytest.mark.parametrize("errors", ["ignore", "replace"])
def test_invalid_utf8_decoding_matches_python(errors):
    rng = random.Random(0)
    boundary_bytes = (
        b"a\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xe1\xed\xef\xf0\xf4\xf5\xff"
    )
    documents = [bytes(rng.choices(boundary_bytes, k=rng.randint(1, 4))) for _ in range(30_000)]
    options = {"analyzer": "char", "decode_error": errors}
    actual = fastvec.CountVectorizer(**options, unicode="sklearn")
    assert_same_fit(actual, sklearn.CountVectorizer(**options), documents)


def test_input_strings_cache_no_utf8_copy():
    text = "".join(["très-", "bien"] * 50)
    byte_count = sys.getsizeof(text)
    fastvec.CountVectorizer().fit([text]).transform([[text]])
    assert sys.getsizeof(text) == byte_count


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("東京都", ["東京", "京都"]),
        ("猫 と 犬", ["猫", "と", "犬"]),
        ("iPhone15を買う。a", ["iphone15", "を買", "買う"]),
        ("コーヒー、한국어", ["コー", "ーヒ", "ヒー", "한국", "국어"]),
        ("𠮷野家", ["𠮷野", "野家"]),
        ("กินข้าว ที่", ["กิน", "นข้", "ข้า", "าว", "ที่"]),
    ],
)
def test_cjk_tokenizer_produces_bigrams(text, tokens):
    vectorizer = fastvec.CountVectorizer(tokenizer="cjk").fit([text])
    assert [*vectorizer.vocabulary_] == sorted(tokens)
    assert vectorizer.build_analyzer()(text) == tokens


def test_stop_words_and_strip_functions_match_sklearn():
    assert fastvec.ENGLISH_STOP_WORDS == sklearn.ENGLISH_STOP_WORDS
    for text in [*generate_documents(random.Random(3)), "a<b>c<>d<<e>f<", "Straße 한 ™"]:
        for name in ("strip_accents_ascii", "strip_accents_unicode", "strip_tags"):
            assert getattr(fastvec, name)(text) == getattr(sklearn, name)(text)

"""Default tokenization of combining marks, presentation variants and unsegmented scripts."""

from unicodedata import normalize

import numpy as np
import pandas as pd
import pytest
from helpers.term_counts import PYTHON_REGEX_OPTIONS, count_terms

from fastvec import CountVectorizer, HashingVectorizer, TfidfVectorizer, TokenEncoder

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("किताब मेज़ पर है", {"किताब": 1, "मेज़": 1, "पर": 1, "है": 1}),
        ("مُدَرِّس جَدِيد", None),
        ("résumé re\u0301sume\u0301", {"résumé": 2}),
        ("İzmir izmir I\u0307zmir", {"izmir": 3}),
        ("love❤\ufe0fyou", {"love": 1, "you": 1}),
        ("می\u200cخواهم", {"می\u200cخواهم": 1}),
    ],
)
def test_combining_marks_and_joiners_do_not_split_tokens(text, expected):
    expected = expected or dict.fromkeys(normalize("NFC", text).split(), 1)
    assert count_terms([text]) == [expected]


VARIANT_CASES = [
    ("Bundes\xadregierung", "bundesregierung"),
    ("\ufeffword\u2060join\u200eer\u200f", "wordjoiner"),
    ("ﬁnancial", "financial"),
    ("كتـــاب", "كتاب"),
    ("ﻛﺘﺎﺏ", "كتاب"),
    ("ﾃﾞｰﾀ", "データ"),
    ("ＳＱＬ", "sql"),
    ("⼈⼝", "人口"),
    ("cafe\xad\u0301", "café"),
    ("ΟΔΟΣ\xadΟΣ", "οδοσος"),
]


@pytest.mark.parametrize("estimator_class", [TfidfVectorizer, HashingVectorizer])
@pytest.mark.parametrize(
    "documents",
    [
        ["我喜欢喝绿茶", "他们都喜欢咖啡"],
        ["私は毎朝コーヒーを飲みます", "コーヒー豆を買った"],
        ["ฉันชอบกินข้าวผัดมาก", "เขากินข้าวที่บ้านทุกวัน"],
        ["ຂ້ອຍມັກກິນເຂົ້າໜຽວຫຼາຍ", "ລາວກິນເຂົ້າຢູ່ເຮືອນທຸກມື້"],
        ["ខ្ញុំចូលចិត្តញ៉ាំបាយណាស់", "គាត់ញ៉ាំបាយនៅផ្ទះរាល់ថ្ងៃ"],
        ["ကျွန်တော်ထမင်းစားချင်တယ်", "သူအိမ်မှာထမင်းစားနေတယ်"],
    ],
)
def test_unsegmented_clauses_share_terms(documents, estimator_class):
    X = estimator_class().fit_transform(documents)
    assert set(X[[0]].indices) & set(X[[1]].indices)
    assert estimator_class(unicode="nfc").fit_transform(documents).nnz == 2


def test_clause_is_split_into_bigrams_and_remainder_is_one_token():
    expected = ["iphone15", "我喜", "喜欢", "欢喝", "喝绿", "绿茶"]
    assert count_terms(["iPhone15我喜欢喝绿茶x"]) == [dict.fromkeys(expected, 1)]
    encoder = TokenEncoder().fit(["iPhone15我喜欢喝绿茶"])
    assert encoder.inverse_transform(encoder.transform(["iPhone15我喜欢喝绿茶"])) == [expected]


@pytest.mark.parametrize(
    "text",
    ["我们 研究 人工智能", "コンピューター を 使う", "ฉัน ชอบ กิน ข้าวผัด", "대한민국헌법재판소 x² ½"],
)
def test_segmented_words_are_not_split(text):
    assert count_terms([text], token_pattern=r"\w+") == [dict.fromkeys(text.split(), 1)]


@pytest.mark.parametrize(
    "options",
    [
        {},
        PYTHON_REGEX_OPTIONS,
        {"preprocessor": str.lower},
        {"tokenizer": str.split, "token_pattern": None},
    ],
)
@pytest.mark.parametrize(("variant", "expected"), VARIANT_CASES)
def test_presentation_variants_are_normalized(variant, expected, options):
    for documents in ([variant], [variant.encode()], np.array([variant]), pd.Series([variant])):
        assert count_terms(documents, **options) == [{expected: 1}]
    X = HashingVectorizer(**options).transform([variant, expected])
    assert X.indices[0] == X.indices[1]
    assert count_terms([f"{variant} ok"], unicode="nfc", **options) != [{expected: 1, "ok": 1}]


@pytest.mark.parametrize(("variant", "normalized"), VARIANT_CASES[:-1])
def test_stop_words_and_fixed_terms_match_without_variants(variant, normalized):
    variant = variant.lower()
    assert count_terms([f"{variant} {normalized} ok"], stop_words=[variant]) == [{"ok": 1}]
    assert count_terms([f"{variant} {normalized}"], vocabulary=[variant]) == [{variant: 2}]
    encoder = TokenEncoder().fit(["ok"])
    encoder.vocabulary_ = {variant: 2}
    assert encoder.transform([f"{variant} {normalized}"]).tolist() == [[2, 2]]


@pytest.mark.parametrize(
    "options", [{}, {"ngram_range": (1, 2)}, {"token_pattern": r"\w{3,}"}, {"tokenizer": "cjk"}]
)
def test_learned_bigrams_are_valid_fixed_terms(options):
    documents = ["我喜欢喝绿茶", "ခင်ဗျားထမင်းစားချင်လား", "គាត់ញ៉ាំបាយនៅផ្ទះរាល់ថ្ងៃ"]
    terms = CountVectorizer(**options).fit(documents).get_feature_names_out()
    assert count_terms(documents, vocabulary=terms, **options) == count_terms(documents, **options)


@pytest.mark.parametrize(
    "pattern",
    [r"\w{2,}", r"\w{1,}", r"[\w]+", r"\b[\w][\w]+\b", r"(?i)\w\w*", r"[^\W]+", r"\b([\w_]+)\b"],
)
def test_equivalent_token_patterns_yield_same_tokens(pattern):
    documents = ["किताब मेज़ पर है", "我喜欢喝绿茶"]
    assert count_terms(documents, token_pattern=pattern) == count_terms(documents)


def test_stop_words_are_removed_before_stemming():
    assert count_terms(["this was cats"], stop_words="english", stemmer="english") == [{"cat": 1}]

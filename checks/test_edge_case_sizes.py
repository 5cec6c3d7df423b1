"""Inputs that would expose a quadratic step produce correct matrices within a time limit."""

import time
from contextlib import contextmanager
from functools import lru_cache

import pytest
from helpers.assertions import assert_same_matrix, assert_same_terms
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer, FeatureHasher
from sklearn.feature_extraction import text as sklearn

import fastvec
from fastvec import CountVectorizer, HashingVectorizer, WordVectors

ANALYZERS = ["word", "char", "char_wb"]
# CPU time is nearly independent of machine load. A quadratic step would take hours.
MAX_CPU_SECONDS = 30
MILLION = 10**6


@contextmanager
def assert_cpu_time_limit(label):
    start = time.process_time()
    yield
    seconds = time.process_time() - start
    print(f"{label} {seconds:.1f} s", end=", ")
    assert seconds < MAX_CPU_SECONDS, label


# Each case returns documents with a space after every word, and the word counts of the last rows.
def build_long_tokens():
    words = ["x" * 100 * MILLION, "x" * 100 * MILLION + "y"]
    return [word + " " for word in words], [{word: 1} for word in words]


def build_repeated_word():
    return ["ha " * 50 * MILLION], [{"ha": 50 * MILLION}]


def build_shared_prefixes():
    rows = [[f"{'prefix' * 16}{i}x{j}" for i in range(1000)] for j in range(2000)]
    return [" ".join(row) + " " for row in rows], [dict.fromkeys(row, 1) for row in rows]


def build_mark_run():
    above, below, n = "\u0301", "\u0323", MILLION // 2
    return [f"x{(above + below) * n} "], [{"x" + below * n + above * n: 1}]


def build_empty_documents():
    return [""] * 10 * MILLION + ["owl "], [{"owl": 1}]


def count_characters(words, spaces_per_word):
    text = "".join(word * count for word, count in words.items())
    counts = {character: text.count(character) for character in set(text)}
    return counts | {" ": spaces_per_word * sum(words.values())}


def assert_last_rows_equal(X, last_rows, row_count):
    assert (X.shape[0], X.nnz) == (row_count, last_rows.nnz)
    assert (X[-last_rows.shape[0] :] != sparse.csr_matrix(last_rows)).nnz == 0


build_once = lru_cache(maxsize=1)(lambda case: case())


@pytest.mark.parametrize("analyzer", ANALYZERS)
@pytest.mark.parametrize(
    "case",
    [
        build_long_tokens,
        build_repeated_word,
        build_shared_prefixes,
        build_mark_run,
        build_empty_documents,
    ],
)
def test_edge_case_sizes_take_linear_time(case, analyzer):
    documents, rows = build_once(case)
    if analyzer != "word":
        rows = [count_characters(row, 1 if analyzer == "char" else 2) for row in rows]
    vectorizer, reference = CountVectorizer(analyzer=analyzer), DictVectorizer()
    expected = reference.fit_transform(rows)
    with assert_cpu_time_limit("fit_transform"):
        X = vectorizer.fit_transform(documents)
    assert_last_rows_equal(X, expected, len(documents))
    assert_same_terms(vectorizer, reference)
    with assert_cpu_time_limit("transform"):
        X = vectorizer.transform(documents)
    assert_last_rows_equal(X, expected, len(documents))
    with assert_cpu_time_limit("hashing"):
        X = HashingVectorizer(analyzer=analyzer, norm=None).transform(documents)
    assert_last_rows_equal(X, FeatureHasher().transform(rows), len(documents))


def test_bigrams_of_repeated_word_take_linear_time():
    documents, _ = build_repeated_word()
    vectorizer, counts = CountVectorizer(ngram_range=(1, 2)), [50 * MILLION, 50 * MILLION - 1]
    with assert_cpu_time_limit("fit_transform"):
        assert vectorizer.fit_transform(documents).toarray().tolist() == [counts]
    with assert_cpu_time_limit("transform"):
        assert vectorizer.transform(documents).toarray().tolist() == [counts]


@pytest.mark.parametrize("analyzer", ANALYZERS)
@pytest.mark.parametrize("name", ["CountVectorizer", "HashingVectorizer"])
def test_huge_ngram_range_on_short_text_matches_sklearn(name, analyzer):
    documents = ["the red fox and the grey owl " * 5, "", "owl"]
    options = {"analyzer": analyzer, "ngram_range": (1, 10**9)}
    expected = getattr(sklearn, name)(**options).fit_transform(documents)
    vectorizer = getattr(fastvec, name)(**options)
    with assert_cpu_time_limit("fit_transform and transform"):
        assert_same_matrix(vectorizer.fit_transform(documents), expected)
        assert_same_matrix(vectorizer.transform(documents), expected)


@pytest.mark.parametrize("strip_accents", ["ascii", "unicode"])
@pytest.mark.parametrize("tokenizer", [None, str.split], ids=["native", "python"])
@pytest.mark.parametrize("pair", ["\u0301\u0323", "\u0301\uff9e"], ids=ascii)
def test_accent_stripping_takes_linear_time(pair, tokenizer, strip_accents):
    vectorizer = CountVectorizer(strip_accents=strip_accents, tokenizer=tokenizer)
    vectorizer.set_params(token_pattern=None if tokenizer else r"\w+")
    with assert_cpu_time_limit("fit"):
        assert vectorizer.fit([f"ow{pair * (MILLION // 2)}l"]).vocabulary_ == {"owl": 0}


def test_long_invalid_number_is_rejected_in_linear_time(tmp_path):
    path = tmp_path / "vectors.txt"
    path.write_text(f"owl {'1' * MILLION}x\n")
    with assert_cpu_time_limit("load"), pytest.raises(ValueError, match="not a vector file"):
        WordVectors.load(path)

"""Real text: the standard library's source always, and the corpora in FASTVEC_CORPORA if set."""

import numpy as np
import pytest
from helpers.assertions import assert_bit_identical, assert_same_matrix, assert_same_terms
from helpers.corpora import load_corpus, load_stdlib_paragraphs
from sklearn.feature_extraction import text as sklearn

import fastvec
from fastvec._kernels.simd import dispatch

CORPORA = ["source", "paragraphs", "news", "reviews", "names", "multilingual", "scripts"]


@pytest.fixture(scope="module", params=CORPORA)
def corpus(request):
    name = request.param
    return name, load_stdlib_paragraphs() if name == "source" else load_corpus(name)


def assert_matches_for_all_thread_counts(name, data, expected, **options):
    results = [
        getattr(fastvec, name)(n_jobs=n_jobs, **options).fit_transform(data) for n_jobs in (1, 2, 7)
    ]
    assert_same_matrix(results[0], expected)
    assert_bit_identical(results[0], results[1])
    assert_bit_identical(results[0], results[2])


def test_counts_and_tfidf_weights_match_sklearn(corpus):
    _, documents = corpus
    sklearn_estimator = sklearn.CountVectorizer()
    counts = sklearn_estimator.fit_transform(documents)
    assert_matches_for_all_thread_counts("CountVectorizer", documents, counts, unicode="sklearn")
    assert_same_terms(fastvec.CountVectorizer(unicode="sklearn").fit(documents), sklearn_estimator)
    weights = sklearn.TfidfTransformer().fit_transform(counts)
    assert_matches_for_all_thread_counts("TfidfTransformer", counts, weights)


@pytest.mark.parametrize("name", ["TfidfVectorizer", "HashingVectorizer"])
def test_tfidf_and_hashing_vectorizers_match_sklearn(corpus, name):
    _, documents = corpus
    expected = getattr(sklearn, name)().fit_transform(documents)
    assert_matches_for_all_thread_counts(name, documents, expected, unicode="sklearn")


@pytest.mark.filterwarnings("error")
def test_nfc_and_sklearn_modes_agree_without_combining_marks(corpus):
    name, documents = corpus
    nfc_vectorizer, sklearn_mode_vectorizer = (
        fastvec.CountVectorizer(unicode=mode) for mode in ("nfc", "sklearn")
    )
    is_same_vocabulary = (
        nfc_vectorizer.fit(documents).vocabulary_
        == sklearn_mode_vectorizer.fit(documents).vocabulary_
    )
    assert is_same_vocabulary == (name != "scripts")


@pytest.mark.parametrize(
    "options",
    [
        {"ngram_range": (1, 2)},
        {"ngram_range": (2, 3), "min_df": 2, "max_features": 5000, "stop_words": "english"},
        {"ngram_range": (1, 2), "token_pattern": r"\S+", "dtype": np.float32},
        {"ngram_range": (2, 3), "analyzer": "char_wb", "max_df": 0.1},
    ],
    ids=str,
)
def test_non_default_options_match_sklearn(options):
    documents = load_stdlib_paragraphs()
    fastvec_estimator, sklearn_estimator = (
        fastvec.TfidfVectorizer(**options),
        sklearn.TfidfVectorizer(**options),
    )
    assert_matches_for_all_thread_counts(
        "TfidfVectorizer", documents, sklearn_estimator.fit_transform(documents), **options
    )
    assert_same_terms(fastvec_estimator.fit(documents), sklearn_estimator)
    assert np.array_equal(fastvec_estimator.idf_, sklearn_estimator.idf_)


def test_result_is_bit_identical_across_instruction_sets_and_code_paths(instruction_set):
    vectorizer = fastvec.TfidfVectorizer(ngram_range=(1, 2))
    X = vectorizer.fit_transform(load_stdlib_paragraphs())
    assert_bit_identical(vectorizer.transform(load_stdlib_paragraphs()), X)
    dispatch.set_instruction_set("scalar")
    counts = fastvec.CountVectorizer(ngram_range=(1, 2)).fit_transform(load_stdlib_paragraphs())
    assert_bit_identical(fastvec.TfidfTransformer().fit_transform(counts), X)

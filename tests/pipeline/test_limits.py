"""Size limits that are cheap to reach or to patch. checks/ tests the others at full size."""

import numpy as np
import pytest
from helpers.example_estimators import DOCUMENTS, EXAMPLES, assert_identical, get_input
from scipy import sparse
from sklearn.base import clone

from fastvec import CountVectorizer, HashingVectorizer, TfidfTransformer, TokenEncoder
from fastvec._model import frequencies
from fastvec._pipeline.transform import csr_assembly

MAX_ELEMENT_COUNT = 2_147_483_392
# The minimum number of tokens or characters whose n-gram count exceeds MAX_ELEMENT_COUNT.
OVERFLOW_UNIT_COUNT = 65_536


def assert_int64_indices_above(limit, compute, monkeypatch):
    expected = compute()
    for threshold, dtype in [(limit, np.int32), (limit - 1, np.int64)]:
        monkeypatch.setattr(csr_assembly, "MAX_INT32", threshold)
        X = compute()
        assert X.indices.dtype == X.indptr.dtype == dtype
        assert_identical(X, expected)


@pytest.mark.parametrize("method", ["fit_transform", "transform"])
@pytest.mark.parametrize("name", ["count", "tfidf", "hashing", "bm25", "tfidf_transformer"])
def test_large_nnz_uses_int64_indices(name, method, small_chunk_sizes, monkeypatch):
    data = get_input(name) * 20
    estimator = clone(EXAMPLES[name]).fit(data)
    nnz = estimator.transform(data).nnz
    assert_int64_indices_above(nnz, lambda: getattr(estimator, method)(data), monkeypatch)


def test_large_row_count_uses_int64_indices(monkeypatch):
    documents = [""] * 9 + ["owl"]
    assert_int64_indices_above(10, lambda: CountVectorizer().fit_transform(documents), monkeypatch)


def test_large_one_hot_row_count_uses_int64_indices(monkeypatch):
    encoder = TokenEncoder().fit(DOCUMENTS)
    nnz = len(encoder.encode(DOCUMENTS)[0])
    assert_int64_indices_above(nnz, lambda: encoder.one_hot(DOCUMENTS)[0], monkeypatch)


def test_unsorted_rows_are_sorted_into_int64_indices(monkeypatch):
    X = sparse.csr_matrix(([1.0, 2.0, 3.0], [2, 0, 1], [0, 2, 3]))
    assert_int64_indices_above(3, lambda: TfidfTransformer().fit_transform(X), monkeypatch)


@pytest.mark.parametrize("estimator", [CountVectorizer, HashingVectorizer, TokenEncoder])
def test_document_over_byte_limit_is_rejected(estimator):
    untouched_pages = bytes(MAX_ELEMENT_COUNT + 1)
    with pytest.raises(ValueError, match=f"document 1 is too large.* {MAX_ELEMENT_COUNT:,} bytes"):
        estimator().fit_transform([b"owl", untouched_pages])


@pytest.mark.parametrize(
    ("estimator", "analyzer", "document"),
    [
        (CountVectorizer, "char", "a" * OVERFLOW_UNIT_COUNT),
        (CountVectorizer, "char_wb", "a" * OVERFLOW_UNIT_COUNT),
        (CountVectorizer, "word", ["ha"] * OVERFLOW_UNIT_COUNT),
        (CountVectorizer, "word", "ha " * OVERFLOW_UNIT_COUNT),
        (HashingVectorizer, "word", "ha " * OVERFLOW_UNIT_COUNT),
    ],
    ids=["char", "char_wb", "tokens", "words", "hashed words"],
)
def test_document_over_term_limit_is_rejected(estimator, analyzer, document):
    with pytest.raises(
        ValueError, match=f"document 1 is too large.* {MAX_ELEMENT_COUNT:,} .* terms"
    ):
        estimator(analyzer=analyzer, ngram_range=(1, 10**9)).fit_transform([None, document])


@pytest.mark.parametrize(("ngram_range", "node_count"), [((1, 1), 3), ((1, 2), 5), ((2, 2), 5)])
def test_vocabulary_over_term_limit_is_rejected(ngram_range, node_count, monkeypatch):
    """MAX_TERMS applies before pruning, and includes the prefixes of n-grams."""
    assert frequencies.MAX_TERMS == MAX_ELEMENT_COUNT
    vectorizer = CountVectorizer(ngram_range=ngram_range, max_features=1)
    monkeypatch.setattr(frequencies, "MAX_TERMS", node_count)
    assert vectorizer.fit_transform(["red fox runs"]).shape == (1, 1)
    monkeypatch.setattr(frequencies, "MAX_TERMS", node_count - 1)
    with pytest.raises(OverflowError, match=f"at most {node_count - 1} terms"):
        vectorizer.fit(["red fox runs"])


def test_column_count_is_limited_to_int32():
    assert HashingVectorizer(n_features=2**31 - 1).transform(DOCUMENTS).shape[1] == 2**31 - 1
    with pytest.raises(ValueError, match=r"n_features.* 1 to 2,147,483,647"):
        HashingVectorizer(n_features=2**31).transform(DOCUMENTS)
    with pytest.raises(ValueError, match="1 to 2,147,483,647 columns"):
        TfidfTransformer().fit(sparse.csr_matrix((1, 2**31)))

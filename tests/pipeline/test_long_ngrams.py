import pytest
from helpers.assertions import assert_bit_identical, assert_same_matrix
from helpers.corpora import load_stdlib_paragraphs
from helpers.peak_memory import measure_peak_mib
from sklearn.feature_extraction import text as sklearn

from fastvec import CountVectorizer
from fastvec._analysis.plan import BoundAnalyzer, NgramMode


@pytest.mark.parametrize(
    "call", ["fit(texts)", "fit_transform(texts)", "fit(texts).transform(texts)"]
)
def test_long_ngrams_do_not_store_prefixes(call):
    setup = """
words = np.random.default_rng(0).integers(10, 5000, (200, 550))
texts = [" ".join(map(str, row)) for row in words]
"""
    assert measure_peak_mib(setup, f"CountVectorizer(ngram_range=(50, 50), n_jobs=1).{call}") < 110


@pytest.mark.parametrize("ngram_range", [(5, 5), (20, 21)])
def test_partial_fit_extends_a_stored_trie(ngram_range, monkeypatch, small_chunk_sizes):
    documents = load_stdlib_paragraphs()[:300]
    options = {"ngram_range": ngram_range, "unicode": "sklearn"}
    assert_same_matrix(
        CountVectorizer(**options).fit_transform(documents),
        sklearn.CountVectorizer(ngram_range=ngram_range).fit_transform(documents),
    )
    with monkeypatch.context() as patch:  # Release 0.1.0 stores all word n-grams as a trie.
        patch.setattr(BoundAnalyzer, "select_ngram_mode", lambda *_: NgramMode.WORD_IDS)
        stored = CountVectorizer(**options).fit(documents[:200])
        expected = CountVectorizer(**options).fit(documents[:200]).partial_fit(documents[100:])
    assert stored._get_model()[1].trie.depth == ngram_range[1]
    for vectorizer in (stored, CountVectorizer(**options).fit(documents[:200])):
        vectorizer.partial_fit(documents[100:])
        assert vectorizer.vocabulary_ == expected.vocabulary_
        assert_bit_identical(vectorizer.transform(documents), expected.transform(documents))


@pytest.mark.parametrize("analyzer", ["word", "char", "char_wb"])
@pytest.mark.parametrize("ngram_range", [(10, 10), (10, 11)])
def test_partitioned_merge_matches_sklearn(analyzer, ngram_range, small_chunk_sizes):
    documents = ["aa"] * 500 + load_stdlib_paragraphs()[:100] * 2
    options = {"analyzer": analyzer, "ngram_range": ngram_range, "min_df": 2}
    expected = sklearn.CountVectorizer(**options).fit_transform(documents)
    vectorizer = CountVectorizer(**options, unicode="sklearn", n_jobs=3)
    assert_same_matrix(vectorizer.fit_transform(documents), expected)
    assert_same_matrix(vectorizer.fit(iter(documents)).transform(documents), expected)
    with pytest.raises(ValueError, match="no documents"):
        vectorizer.fit([])

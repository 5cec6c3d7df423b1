"""Textbook TF-IDF and BM25."""

import math
import random
from collections import Counter

import bm25s
import numpy as np
import pytest
from helpers.assertions import assert_bit_identical
from helpers.corpora import load_corpus, load_stdlib_paragraphs
from helpers.random_inputs import generate_documents
from scipy import sparse

from fastvec import (
    BM25Transformer,
    BM25Vectorizer,
    CountVectorizer,
    TfidfTransformer,
    TfidfVectorizer,
)

TEXTBOOK_OPTIONS = {"tf": "relative", "idf": "textbook", "norm": None}
DOCUMENTS = ["Jupiter is the gas giant planet.", "Neptune is the ice giant planet."]


def test_textbook_tfidf_matches_worked_example():
    vectorizer = TfidfVectorizer(**TEXTBOOK_OPTIONS)
    X = vectorizer.fit_transform(DOCUMENTS)
    columns = "gas giant ice is jupiter neptune planet the"
    assert " ".join(vectorizer.get_feature_names_out()) == columns
    assert X.indices.tolist() == [0, 4, 2, 5]
    assert X.data == pytest.approx([0.067578] * 4, abs=5e-7)
    unseen_counts = (
        CountVectorizer().fit(DOCUMENTS).transform(["Venus is the hot planet, not the gas one"])
    )
    assert unseen_counts.toarray().tolist() == [[1, 0, 0, 1, 0, 0, 1, 2]]


def test_unsmoothed_textbook_idf_drops_term_in_every_document():
    vectorizer = TfidfVectorizer(**TEXTBOOK_OPTIONS, smooth_idf=False)
    X = vectorizer.fit_transform(["the owl and hen", "the hen", "the and", "the"])
    weights = dict(vectorizer.top_terms(X)[0])
    assert "the" not in weights
    assert weights["owl"] == pytest.approx(math.log(4) / 4)


def test_binary_counts_with_fixed_vocabulary():
    vectorizer = CountVectorizer(vocabulary=["planet", "ice", "gas"], binary=True)
    assert vectorizer.transform(["gas gas planet"]).toarray().tolist() == [[1, 0, 1]]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", range(40))
def test_textbook_tfidf_matches_formula(seed, small_chunk_sizes):
    rng = random.Random(seed)
    documents, smooth, norm = generate_documents(rng), rng.random() < 0.5, rng.choice([None, "l1"])
    documents = [f"everywhere {document}" for document in documents]
    options = TEXTBOOK_OPTIONS | {"smooth_idf": smooth, "norm": norm}
    vectorizer = TfidfVectorizer(**options, ngram_range=(1, rng.randint(1, 3)), max_features=15)
    training_documents = documents[::2]
    X, analyze = (
        vectorizer.fit(training_documents).transform(documents),
        vectorizer.build_analyzer(),
    )
    document_frequencies = Counter(
        term for document in training_documents for term in set(analyze(document))
    )
    expected = np.array(
        [
            [
                terms.count(term)
                / len(terms)
                * math.log(
                    (len(training_documents) + smooth) / (document_frequencies[term] + smooth)
                )
                for term in vectorizer.vocabulary_
            ]
            for terms in map(analyze, documents)
        ]
    )
    if norm:
        expected /= np.maximum(expected.sum(axis=1, keepdims=True), 1e-300)
    np.testing.assert_allclose(X.toarray(), expected, rtol=1e-12)
    assert X.nnz == np.count_nonzero(expected)
    assert_bit_identical(vectorizer.fit_transform(training_documents), X[::2])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("smooth", [True, False])
def test_unseen_fixed_term_has_zero_weight(smooth):
    vectorizer = TfidfVectorizer(idf="textbook", vocabulary=["owl", "hen"], smooth_idf=smooth)
    assert vectorizer.fit(["owl", "fox"]).transform(["hen owl"]).indices.tolist() == [0]


def test_relative_tf_rejects_sublinear_tf():
    for estimator, data in [(TfidfVectorizer(), DOCUMENTS), (TfidfTransformer(), [[1]])]:
        with pytest.raises(ValueError, match="sublinear_tf"):
            estimator.set_params(tf="relative", sublinear_tf=True).fit(data)


@pytest.mark.parametrize(
    ("vectorizer", "transformer"),
    [
        (TfidfVectorizer(**TEXTBOOK_OPTIONS), TfidfTransformer(**TEXTBOOK_OPTIONS)),
        (BM25Vectorizer(dtype=np.float64, method="atire"), BM25Transformer(method="atire")),
    ],
)
def test_transformers_use_row_sums_as_lengths(vectorizer, transformer):
    counts = CountVectorizer().fit_transform(load_stdlib_paragraphs())
    assert_bit_identical(
        transformer.fit_transform(counts), vectorizer.fit_transform(load_stdlib_paragraphs())
    )


@pytest.mark.parametrize(
    "transformer", [TfidfTransformer(**TEXTBOOK_OPTIONS), BM25Transformer(k1=0)]
)
def test_explicit_zeros_and_duplicates_do_not_affect_document_frequency(transformer):
    noncanonical = sparse.csr_matrix(([1, 1, 0, 0, 3], [0, 0, 1, 0, 1], [0, 3, 4, 5]))
    assert_bit_identical(
        transformer.fit_transform(noncanonical), transformer.fit_transform(noncanonical.toarray())
    )


@pytest.mark.parametrize("corpus", ["source", "news"])
@pytest.mark.parametrize(
    "options",
    [{"method": "lucene"}, {"method": "robertson", "k1": 0.9, "b": 0.4}, {"method": "atire"}],
)
def test_bm25_scores_match_bm25s(corpus, options):
    documents = load_stdlib_paragraphs()[:3000] if corpus == "source" else load_corpus(corpus)
    vectorizer = BM25Vectorizer(**options)
    X, analyze = vectorizer.fit_transform(documents), vectorizer.build_analyzer()
    queries = [f"the the of unheardof {document[:60]}" for document in documents[::97]]
    scores = (vectorizer.transform_queries(queries) @ X.T).toarray()
    index = bm25s.BM25(**options)
    index.index([*map(analyze, documents)], show_progress=False)
    expected = [index.get_scores(analyze(query)) for query in queries]
    assert scores.dtype == np.float32
    np.testing.assert_allclose(scores, expected, rtol=2e-6)


def test_bm25_uses_unpruned_lengths_and_fitted_average():
    documents = load_stdlib_paragraphs()[:500]
    unpruned, pruned = BM25Vectorizer().fit(documents), BM25Vectorizer(min_df=5).fit(documents)
    columns = [unpruned.vocabulary_[term] for term in pruned.vocabulary_]
    assert_bit_identical(
        pruned.transform(documents[:9]), unpruned.transform(documents)[:9, columns]
    )


def test_bm25_edge_cases_and_invalid_input():
    vectorizer = BM25Vectorizer(vocabulary=["owl"], binary=True).fit([""])
    assert vectorizer.transform(["owl owl"]).data == pytest.approx([math.log(4) / 2.5])
    assert vectorizer.transform_queries(["owl owl"]).data.tolist() == [2]
    for options in ({"k1": -1}, {"b": 2}, {"method": "okapi"}, {"dtype": int}):
        with pytest.raises(ValueError, match=next(iter(options))):
            BM25Vectorizer(**options).fit(DOCUMENTS)
    with pytest.raises(ValueError, match="negative"):
        BM25Transformer().fit([[1, -1]])


@pytest.mark.parametrize("change", [{"k1": 0.5, "b": 0.1}, {"method": "atire"}])
def test_bm25_parameters_apply_without_refit(change):
    for cls, data in [
        (BM25Vectorizer, [*DOCUMENTS, "gas gas"]),
        (BM25Transformer, [[3, 1], [0, 2]]),
    ]:
        changed = cls().fit(data).set_params(**change)
        assert_bit_identical(changed.transform(data), cls(**change).fit_transform(data))

import numpy as np
import pandas as pd
import pytest
from helpers.assertions import assert_same_matrix
from helpers.example_estimators import COUNTS, DOCUMENTS
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction import text as sklearn

import fastvec

TEXTS = [*DOCUMENTS, "résumé re\u0301sume\u0301 İzmir red fox"]


@pytest.mark.parametrize(
    ("sklearn_estimator", "changed_parameters"),
    [
        (sklearn.CountVectorizer(ngram_range=(1, 2), max_features=9), {}),
        (sklearn.CountVectorizer(vocabulary=["owl", "fox"]), {"binary": True}),
        (sklearn.TfidfVectorizer(analyzer="char", dtype=np.float32), {"norm": None}),
        (sklearn.TfidfVectorizer(use_idf=False, sublinear_tf=True, stop_words=["the"]), {}),
        (sklearn.HashingVectorizer(n_features=32, preprocessor=str.upper), {}),
        (sklearn.TfidfTransformer(norm="l1"), {}),
        (sklearn.TfidfTransformer(use_idf=False), {}),
    ],
)
def test_round_trip_preserves_parameters_and_results(sklearn_estimator, changed_parameters):
    is_text = not isinstance(sklearn_estimator, sklearn.TfidfTransformer)
    data = TEXTS if is_text else pd.DataFrame(COUNTS, columns=["a", "b", "c"])
    expected = sklearn_estimator.fit(data).set_params(**changed_parameters).transform(data)
    fastvec_estimator = fastvec.from_sklearn(sklearn_estimator)
    assert_same_matrix(fastvec_estimator.transform(data), expected)
    round_tripped = fastvec_estimator.to_sklearn()
    assert (type(round_tripped), round_tripped.get_params()) == (
        type(sklearn_estimator),
        sklearn_estimator.get_params(),
    )
    assert_same_matrix(round_tripped.transform(data), expected)
    for name in ("vocabulary_", "fixed_vocabulary_", "idf_", "feature_names_in_"):
        for estimator in (fastvec_estimator, round_tripped):
            np.testing.assert_equal(
                getattr(estimator, name, None), getattr(sklearn_estimator, name, None)
            )


def test_to_sklearn_requires_explicit_unicode_mode():
    fastvec_estimator = fastvec.TfidfVectorizer(stop_words={"the"}, ngram_range=[1, 2]).fit(
        DOCUMENTS
    )
    with pytest.raises(ValueError, match='unicode="sklearn"'):
        fastvec_estimator.to_sklearn()
    sklearn_estimator = fastvec_estimator.to_sklearn(unicode="sklearn")
    assert fastvec_estimator.unicode == "full"
    assert_same_matrix(
        fastvec_estimator.transform(DOCUMENTS[:2]), sklearn_estimator.transform(DOCUMENTS[:2])
    )
    assert "red fox" in clone(sklearn_estimator).fit(DOCUMENTS).vocabulary_


@pytest.mark.parametrize(
    "options",
    [{"stemmer": "english"}, {"tokenizer": "cjk"}, {"tf": "relative"}, {"idf": "textbook"}],
)
def test_options_unsupported_by_sklearn_are_rejected(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        fastvec.TfidfVectorizer(**options).fit(DOCUMENTS).to_sklearn(unicode="sklearn")


def test_dtype_that_overflows_in_sklearn_is_rejected():
    with pytest.raises(ValueError, match="wrap"):
        fastvec.CountVectorizer(dtype=np.int8).fit(DOCUMENTS).to_sklearn(unicode="sklearn")


def test_overrides_are_rejected_in_both_directions():
    overrides = {"build_tokenizer": lambda self: str.split}
    with pytest.raises(ValueError, match="overrides build_tokenizer"):
        fastvec.from_sklearn(type("Custom", (sklearn.HashingVectorizer,), overrides)())
    with pytest.raises(ValueError, match="overrides build_tokenizer"):
        type("Custom", (fastvec.HashingVectorizer,), overrides)().to_sklearn(unicode="sklearn")
    assert (
        fastvec.from_sklearn(type("Unmodified", (sklearn.HashingVectorizer,), {})()).unicode
        == "sklearn"
    )


@pytest.mark.parametrize("name", ["CountVectorizer", "TfidfVectorizer", "TfidfTransformer"])
def test_unfitted_estimator_is_rejected_in_both_directions(name):
    with pytest.raises(NotFittedError):
        fastvec.from_sklearn(getattr(sklearn, name)())
    with pytest.raises(NotFittedError):
        getattr(fastvec, name)().to_sklearn(unicode="sklearn")
    with pytest.raises(TypeError, match="expected one of"):
        fastvec.from_sklearn(getattr(fastvec, name)())


@pytest.mark.parametrize(
    ("token", "options"), [("Red", {}), ("café", {"strip_accents": "unicode"})]
)
def test_terms_from_unnormalized_tokens_are_not_converted(token, options):
    vectorizer = fastvec.CountVectorizer(unicode="sklearn", **options).fit([[token, "fox"]])
    with pytest.raises(ValueError, match=f"token lists: '{token}'"):
        vectorizer.to_sklearn()
    vectorizer.set_params(lowercase=False, strip_accents=None)
    texts = [f"{token} fox"]
    assert_same_matrix(vectorizer.transform(texts), vectorizer.to_sklearn().transform(texts))

"""Errors and warnings for empty vocabularies, count overflow and unmatchable terms."""

import numpy as np
import pytest
from helpers.term_counts import PYTHON_REGEX_OPTIONS, count_terms

from fastvec import (
    CountVectorizer,
    EmbeddingVectorizer,
    HashingVectorizer,
    TokenEncoder,
    Word2Vec,
    WordVectors,
)

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("documents", "options", "cause"),
    [
        (["1 2", "x y"], {}, "no token of two characters"),
        (["the and"], {"stop_words": "english"}, "only stop words"),
        (["one", "two"], {"ngram_range": (2, 2)}, "too short for n-grams of 2"),
        ([], {}, "no documents"),
    ],
)
def test_empty_vocabulary_error_names_cause(documents, options, cause):
    with pytest.raises(ValueError, match=f"empty vocabulary.*{cause}") as exception_info:
        CountVectorizer(**options).fit(documents)
    assert ("stop words" in str(exception_info.value)) == ("stop_words" in options)


def test_pruning_error_reports_document_frequency_bounds():
    with pytest.raises(ValueError, match=r"no terms remain.*at least 1 and at most 0\.9 of the 1 "):
        CountVectorizer(max_df=0.9).fit(["red fox"])
    with pytest.raises(ValueError, match=r"no terms remain.*at least 2 and at most 2 of the 2 "):
        CountVectorizer(min_df=2).fit(["red fox", "owl"])


@pytest.mark.parametrize(
    ("dtype", "max_count"), [(np.uint8, 255), (np.int8, 127), (np.int16, 32767)]
)
def test_count_overflow_raises(dtype, max_count):
    hashing = HashingVectorizer(dtype=dtype, norm=None, alternate_sign=False)
    for vectorizer in (CountVectorizer(dtype=dtype), hashing):
        assert vectorizer.fit_transform(["ha " * max_count]).data.tolist() == [max_count]
        with pytest.raises(OverflowError, match=f"document 1 .* {dtype.__name__}"):
            vectorizer.fit_transform(["ok", "ha " * (max_count + 1)])
    assert count_terms(["ha " * (max_count + 1)], dtype=dtype, binary=True) == [{"ha": 1}]


def test_unmatchable_fixed_terms_warn():
    vectorizer = CountVectorizer(vocabulary=["ice cream", "c++", "cream"])
    with pytest.warns(UserWarning, match=r"never match.*'ice cream', 'c\+\+'\. "):
        assert vectorizer.fit_transform(["ice cream c++"]).toarray().tolist() == [[0, 0, 1]]
    with pytest.warns(UserWarning, match="never match.*'Fox', 'the'"):
        CountVectorizer(vocabulary=["Fox", "the", "owl"], stop_words="english").transform(["owl"])
    with pytest.warns(UserWarning, match=r"never match.*'ice cream', 'c\+\+'\. "):
        vectorizer.set_params(**PYTHON_REGEX_OPTIONS).fit(["cream"])
    vectorizer.set_params(token_pattern=r"\S+", ngram_range=(1, 2))
    assert vectorizer.fit_transform(["ice cream c++"]).toarray().tolist() == [[1, 1, 1]]


def test_fixed_term_of_clause_length_warns():
    with pytest.warns(UserWarning, match="never match.*中华人民共和国"):
        CountVectorizer(vocabulary=["中华人民共和国"]).fit(["中华人民共和国"])


@pytest.mark.parametrize(
    "create_estimator",
    [
        lambda words: CountVectorizer().fit([words]),
        lambda words: TokenEncoder().fit([words]),
        lambda words: Word2Vec(vector_size=2, min_count=1, sample=0).fit([words]),
        lambda words: EmbeddingVectorizer(WordVectors(words, np.eye(2))),
    ],
)
def test_text_warns_once_about_segmented_words_that_become_bigrams(create_estimator):
    words = ["中华人民共和国", "成立"]
    texts, estimator = [" ".join(words)], create_estimator(words)
    estimator.transform([words])
    with pytest.warns(UserWarning, match='中华人民共和国.*unicode="nfc"'):
        estimator.transform(texts)
    estimator.transform(texts)
    create_estimator(words).set_params(unicode="nfc").transform(texts)
    create_estimator(["人工智能", "コンピューター"]).transform(texts)

"""Overridden methods, callables and parameter changes behave as in scikit-learn."""

import copy
import re
from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from helpers.assertions import assert_matches_sklearn, assert_same_matrix
from sklearn.base import clone
from sklearn.feature_extraction import text as sklearn

import fastvec

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

DOCUMENTS = ["The red  fox, the OWL", "a grey owl and a red hen", "Foxes eat hens"]


OVERRIDES = {
    "decode": lambda self, doc: doc[::-1],
    "build_preprocessor": lambda self: str.upper,
    "build_tokenizer": lambda self: str.split,
    "build_analyzer": lambda self: lambda doc: iter(doc[:5]),
    "get_stop_words": lambda self: ["red"],
    "_word_ngrams": lambda self, tokens, stop_words=None: [token[:2] for token in tokens],
    "_char_ngrams": lambda self, text: text.split("e"),
    "_char_wb_ngrams": lambda self, text: text.split("o"),
}


@pytest.mark.parametrize("analyzer", ["word", "char", "char_wb"])
@pytest.mark.parametrize("name", OVERRIDES)
@pytest.mark.parametrize("on_instance", [False, True])
def test_overridden_method_matches_sklearn(name, analyzer, on_instance):
    def run_scenario(library):
        class_attributes = {} if on_instance else {name: OVERRIDES[name]}
        subclass = type("Custom", (library.TfidfVectorizer,), class_attributes)
        vectorizer = subclass(analyzer=analyzer, ngram_range=(1, 2)).fit(DOCUMENTS)
        if on_instance:
            setattr(vectorizer, name, OVERRIDES[name].__get__(vectorizer))
        return vectorizer, vectorizer.fit_transform(DOCUMENTS)

    assert_matches_sklearn(run_scenario)


def test_subclass_calling_super_matches_sklearn():
    def run_scenario(library):
        class TruncatingVectorizer(library.CountVectorizer):
            _white_spaces = re.compile("[ e]")

            def __init__(self, size=2):
                super().__init__(analyzer="char", ngram_range=(3, 3))
                self.size = size

            def build_analyzer(self):
                analyze = super().build_analyzer()
                return lambda doc: (term[: self.size] for term in analyze(doc))

            def fit_transform(self, raw_documents, y=None):
                return super().fit_transform(raw_documents[1:])

        vectorizer = TruncatingVectorizer().fit(DOCUMENTS)
        assert vectorizer.get_params() == {"size": 2}
        return vectorizer, vectorizer.transform(DOCUMENTS)

    assert_matches_sklearn(run_scenario)


def test_lower_override_of_str_subclass_is_called():
    class UppercasingString(str):
        def lower(self):
            return self.upper()

    def run_scenario(library):
        vectorizer = library.CountVectorizer()
        return vectorizer, vectorizer.fit_transform(
            ["Red", UppercasingString("Red"), UppercasingString("Été rouge")]
        )

    assert_matches_sklearn(run_scenario)


@pytest.mark.parametrize(
    ("documents", "options"),
    [
        (
            [{"text": "red fox"}, None],
            {"preprocessor": lambda row: row["text"] if row else "missing"},
        ),
        (np.array([["red", "fox"], ["grey", "owl"]]), {"preprocessor": " ".join}),
        (np.array([["red fox"], ["owl"]]), {"analyzer": lambda row: row[0].split()}),
        (pd.Series(["red", None], dtype=object), {"analyzer": lambda doc: [repr(doc)]}),
        ([7, None], {"tokenizer": lambda doc: [repr(doc)], "lowercase": False}),
        (
            [["Red", "fox"], ["owl"]],
            {"tokenizer": lambda doc: doc, "preprocessor": lambda doc: doc},
        ),
        (DOCUMENTS, {"strip_accents": lambda text: text.replace("e", "")}),
        (DOCUMENTS, {"analyzer": lambda doc: map(ord, doc), "min_df": 2}),
        (DOCUMENTS, {"analyzer": pairwise, "max_features": 9}),
        (DOCUMENTS, {"analyzer": lambda doc: doc.encode().split()}),
        (
            DOCUMENTS,
            {"analyzer": lambda doc: map(ord, doc), "vocabulary": [101, 7], "lowercase": False},
        ),
        ([[1, 2, 10], [2]], {"tokenizer": list, "lowercase": False, "stop_words": [1]}),
    ],
)
def test_callables_accept_and_return_arbitrary_types(documents, options):
    fastvec_estimator, sklearn_estimator = (
        fastvec.CountVectorizer(**options),
        sklearn.CountVectorizer(**options),
    )
    expected = sklearn_estimator.fit_transform(documents)
    assert_same_matrix(fastvec_estimator.fit_transform(documents), expected)
    assert_same_matrix(copy.copy(fastvec_estimator).transform(documents), expected)
    assert fastvec_estimator.vocabulary_ == sklearn_estimator.vocabulary_


def test_hashing_accepts_bytes_features_and_rejects_int():
    fastvec_estimator, sklearn_estimator = (
        library.HashingVectorizer(analyzer=lambda doc: [b"\xff\xed\xa0\x80", doc])
        for library in (fastvec, sklearn)
    )
    assert_same_matrix(
        fastvec_estimator.transform(["yhngyird"]), sklearn_estimator.transform(["yhngyird"])
    )
    with pytest.raises(TypeError, match="document 0 has a token of type int"):
        fastvec_estimator.transform([7])


@pytest.mark.parametrize(
    "change",
    [
        {"lowercase": False},
        {"ngram_range": (2, 2)},
        {"ngram_range": (1, 4)},
        {"stop_words": ["red"]},
        {"token_pattern": "[^,]+"},
        {"tokenizer": lambda text: ["red fox", "the"]},
        {"analyzer": "char", "ngram_range": (3, 7)},
        {"binary": True, "dtype": np.float32},
        {"norm": None, "use_idf": False},
    ],
    ids=str,
)
def test_set_params_after_fit_matches_sklearn(change):
    def run_scenario(library):
        vectorizer = library.TfidfVectorizer(ngram_range=(1, 2)).fit(DOCUMENTS)
        vectorizer.transform(DOCUMENTS)
        return vectorizer, vectorizer.set_params(**change).transform(DOCUMENTS)

    assert_matches_sklearn(run_scenario)


def test_in_place_stop_words_edit_takes_effect():
    stop_words = ["red"]
    vectorizer = fastvec.HashingVectorizer(stop_words=stop_words)
    assert vectorizer.transform(["red fox"]).nnz == 1
    stop_words.append("fox")
    assert vectorizer.transform(["red fox"]).nnz == 0


def test_stemmer_is_called_once_per_unique_token(small_chunk_sizes):
    call_counts = Counter()

    def stem(word):
        call_counts[word] += 1
        return word[:3]

    vectorizer = fastvec.CountVectorizer(stemmer=stem, stop_words=["the", "and"], n_jobs=4)
    vectorizer.fit(DOCUMENTS * 200)
    assert list(vectorizer.vocabulary_) == ["eat", "fox", "gre", "hen", "owl", "red"]
    assert set(call_counts.values()) == {1}
    assert "the" not in call_counts


def strip_last_character(word):
    return word[:-1]


@pytest.mark.parametrize("definition_site", ["before", "after", "class", "parameter"])
def test_subclass_stemmer_attribute_is_not_applied_twice(definition_site):
    def run_scenario(library):
        class StemmingVectorizer(library.TfidfVectorizer):
            if definition_site == "class":
                stemmer = staticmethod(strip_last_character)
            elif definition_site == "parameter":

                def __init__(self, stemmer=strip_last_character):
                    super().__init__()
                    self.stemmer, self.idf = stemmer, {}
            else:

                def __init__(self):
                    self.stemmer = strip_last_character if definition_site == "before" else None
                    super().__init__()
                    self.stemmer = (
                        strip_last_character if definition_site == "after" else self.stemmer
                    )

            def build_analyzer(self):
                analyze = super().build_analyzer()
                return lambda doc: map(self.stemmer, analyze(doc))

        vectorizer = clone(StemmingVectorizer())
        return vectorizer, vectorizer.fit_transform(DOCUMENTS)

    assert_matches_sklearn(run_scenario)


def test_subclass_with_unresolvable_annotation_can_be_cloned():
    class LemmaVectorizer(fastvec.CountVectorizer):
        def __init__(self, model: Language | None = None):  # noqa: F821
            super().__init__()
            self.model = model

    assert clone(LemmaVectorizer("small")).get_params() == {"model": "small"}


def test_subclass_can_forward_fastvec_parameters():
    class PresetVectorizer(fastvec.CountVectorizer):
        def __init__(self, stemmer=None):
            super().__init__(stemmer=stemmer)

    assert clone(PresetVectorizer()).set_params(stemmer=strip_last_character).fit(
        ["owls"]
    ).vocabulary_ == {"owl": 0}


@pytest.mark.parametrize(
    "class_attributes",
    [
        {"__getstate__": lambda self: dict(vars(self))},
        {"__setstate__": lambda self, state: vars(self).update(state)},
    ],
)
def test_subclass_can_override_pickle_state(class_attributes):
    vectorizer = type("Custom", (fastvec.TfidfVectorizer,), class_attributes)().fit(DOCUMENTS)
    expected = vectorizer.transform(DOCUMENTS)
    assert_same_matrix(copy.deepcopy(vectorizer).transform(DOCUMENTS), expected)


def test_falsy_and_incomparable_callables_are_accepted():
    class Splitter(dict):
        __hash__ = __eq__ = __ne__ = None

        def __call__(self, text):
            return text.split("o")

    def run_scenario(library):
        vectorizer = library.CountVectorizer(tokenizer=Splitter()).fit(DOCUMENTS)
        return vectorizer, vectorizer.set_params(tokenizer=Splitter()).transform(DOCUMENTS)

    assert_matches_sklearn(run_scenario)


def test_overriding_unsupported_sklearn_method_is_rejected():
    with pytest.raises(TypeError, match="overrides _limit_features"):
        type("Custom", (fastvec.CountVectorizer,), {"_limit_features": print})().fit(DOCUMENTS)


def test_clone_keeps_extra_parameters_that_the_constructor_lacks():
    class PresetVectorizer(fastvec.TfidfVectorizer):
        def __init__(self, min_df=1):
            super().__init__(min_df=min_df)

    vectorizer = PresetVectorizer()
    vectorizer.unicode, vectorizer.tf, vectorizer.stemmer = "nfc", "relative", str.upper
    cloned = clone(vectorizer)
    assert (cloned.unicode, cloned.tf) == ("nfc", "relative")
    assert list(cloned.fit(["我喜欢喝绿茶 fox"]).vocabulary_) == ["FOX", "我喜欢喝绿茶"]

"""Reading, assigning and editing `vocabulary_` and `idf_`."""

import copy
import json
import pickle

import numpy as np
import pytest
from helpers.assertions import assert_matches_sklearn

import fastvec

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

DOCUMENTS = ["The red  fox, the OWL", "a grey owl and a red hen", "Foxes eat hens"]

EDITS = {
    "add": lambda terms: terms.__setitem__("wolf", len(terms)),
    "alias": lambda terms: terms.setdefault("wolf", terms["fox"]),
    "rename": lambda terms: terms.update(wolf=terms.pop("fox")),
    "swap": lambda terms: terms.__ior__({"fox": terms["red"], "red": terms["fox"]}),
    "delete": lambda terms: terms.__delitem__(max(terms)),
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize(
    "round_trip",
    [
        lambda vectorizer: vectorizer,
        copy.deepcopy,
        lambda vectorizer: pickle.loads(pickle.dumps(vectorizer)),
    ],
)
def test_vocabulary_edit_matches_sklearn(edit, round_trip):
    def run_scenario(library):
        vectorizer = library.CountVectorizer(ngram_range=(1, 2)).fit(DOCUMENTS)
        terms = vectorizer.vocabulary_
        vectorizer.transform(DOCUMENTS)
        EDITS[edit](terms)
        vectorizer.transform(DOCUMENTS)
        terms["hens eat"] = len(terms)
        vectorizer = round_trip(vectorizer)
        return vectorizer, vectorizer.transform(["the red wolf, the fox, hens eat"])

    assert_matches_sklearn(run_scenario)


def test_vocabulary_with_index_gap_is_rejected():
    vectorizer = fastvec.CountVectorizer().fit(DOCUMENTS)
    del vectorizer.vocabulary_["and"]
    with pytest.raises(ValueError, match="must have columns from 0"):
        vectorizer.transform(DOCUMENTS)


def test_assigned_vocabulary_is_copied_and_sorted_by_column():
    vectorizer, terms = fastvec.CountVectorizer(), {"red": 1, "owl": 0}
    vectorizer.vocabulary_ = terms
    terms.clear()
    assert [*vectorizer.vocabulary_.items()] == [("owl", 0), ("red", 1)]
    assert type(pickle.loads(pickle.dumps(vectorizer.vocabulary_))) is dict
    assert vectorizer.transform(["red red"]).toarray().tolist() == [[0, 2]]


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_idf_edit_matches_sklearn(dtype):
    def run_scenario(library):
        vectorizer = library.TfidfVectorizer(dtype=dtype)
        vectorizer.idf_ = np.array([1.0, 3.0])
        vectorizer.vocabulary_ = {"red": 0, "owl": 1}
        vectorizer.transform(DOCUMENTS)
        vectorizer.idf_[0] = 7
        return vectorizer, vectorizer.transform(DOCUMENTS)

    assert_matches_sklearn(run_scenario)


@pytest.mark.filterwarnings("error")
def test_vocabulary_is_json_serializable():
    vectorizer = fastvec.CountVectorizer(max_features=2).fit(["red red fox fox owl"])
    assert json.dumps(vectorizer.vocabulary_) == '{"fox": 0, "red": 1}'

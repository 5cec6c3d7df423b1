"""Model files and pickles that release 0.1.0 wrote. They must never be regenerated."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from helpers.example_estimators import to_dense
from sklearn.base import clone

import fastvec

DIRECTORY = Path(__file__).parents[1] / "stored" / "release-0.1.0"
RESULTS = json.loads((DIRECTORY / "results.json").read_text())
ESTIMATOR_FILES = [
    path.name for name in RESULTS["estimators"] for path in sorted(DIRECTORY.glob(f"{name}.*"))
]


@pytest.fixture(autouse=True)
def importable_subclasses(monkeypatch):
    monkeypatch.syspath_prepend(DIRECTORY)


def load_stored(file_name):
    path = DIRECTORY / file_name
    return fastvec.load(path) if path.suffix == ".fastvec" else pickle.loads(path.read_bytes())


@pytest.mark.parametrize("file_name", ESTIMATOR_FILES)
def test_estimator_returns_stored_result(file_name):
    case, estimator = RESULTS["estimators"][Path(file_name).stem], load_stored(file_name)
    for restored in (estimator, pickle.loads(pickle.dumps(estimator))):
        np.testing.assert_array_equal(to_dense(restored.transform(case["input"])), case["expected"])


@pytest.mark.parametrize("name", RESULTS["callables"])
def test_callable_returns_stored_result(name):
    case, function = RESULTS["callables"][name], load_stored(f"{name}.pickle")
    for restored in (function, pickle.loads(pickle.dumps(function))):
        assert list(map(restored, case["input"])) == case["expected"]


def test_encoded_ids_are_restored():
    encoded = load_stored("encoded.pickle")
    assert {"ids": encoded.ids.tolist(), "offsets": encoded.offsets.tolist()} == RESULTS["encoded"]
    assert load_stored("encoder.fastvec").inverse_transform(encoded)[0][:2] == ["the", "red"]


@pytest.mark.parametrize("suffix", [".fastvec", ".pickle"])
def test_word_vectors_are_restored(suffix):
    vectors = load_stored(f"word_vectors{suffix}")
    actual = {"keys": vectors.index_to_key, "vectors": vectors.vectors.tolist()}
    assert actual == RESULTS["word_vectors"]


@pytest.mark.parametrize("suffix", [".fastvec", ".pickle"])
def test_partial_fit_continues_with_stored_tokens(suffix):
    vectorizer = load_stored(f"tfidf_partial_fit{suffix}").partial_fit(["我喜欢喝绿茶"])
    assert vectorizer.n_documents_ == 9
    assert vectorizer.get_feature_names_out()[-1] == "我喜欢喝绿茶"


@pytest.mark.parametrize("name", ["decode", "_word_ngrams", "_char_ngrams", "_char_wb_ngrams"])
def test_methods_named_by_cloudpickled_analyzers_are_resolved(name):
    # cloudpickle stores a bound method's function by its qualified name, with protocol 4 or later.
    payload = f"\x80\x04cfastvec._estimators.text\nTextEstimator.{name}\n.".encode("latin-1")
    assert pickle.loads(payload) is getattr(fastvec.CountVectorizer, name)


@pytest.mark.parametrize("file_name", ESTIMATOR_FILES)
def test_clone_keeps_migrated_unicode_mode(file_name):
    estimator = load_stored(file_name)
    if hasattr(estimator, "build_analyzer"):
        assert clone(estimator)._get_parameter("unicode") == estimator._get_parameter("unicode")

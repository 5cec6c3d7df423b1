"""The stored format does not depend on attribute names, parameter lists or module layout."""

import pickle
import warnings

import pytest
import Stemmer
from helpers.example_estimators import DOCUMENTS, EXAMPLES, get_input
from sklearn.base import clone

import fastvec
from fastvec._storage import container

MODEL_FIELDS = {
    "vocabulary": "columns is_from_tokens is_given last_words offsets opaque prefixes text",
    "counts": "frequencies is_pruned n_documents total_length",
    "weighting": "bm25 idf norm relative_tf stores_zeros sublinear_tf",
    "word_vectors": "offsets text vectors",
}
SCALAR_FIELDS = {"fitted_settings", "keys_checksum", "stemmer_version", "stems_keys", "version"}


def test_stored_field_names_are_stable():
    actual = {}
    for name, estimator in EXAMPLES.items():
        state = clone(estimator).fit(get_input(name)).__getstate__()
        assert [key for key in state if key.startswith("_")] == ["_fastvec"]
        actual |= state["_fastvec"]
    assert actual.keys() == MODEL_FIELDS.keys() | SCALAR_FIELDS
    assert {name: " ".join(sorted(actual[name])) for name in MODEL_FIELDS} == MODEL_FIELDS


def test_missing_parameter_takes_its_default(tmp_path):
    path = tmp_path / "model"
    fastvec.TfidfVectorizer(max_features=3).fit(DOCUMENTS).save(path)
    content, arrays = container.read(path, map_arrays=False)
    del content["state"]["max_features"]
    with path.open("wb") as file:
        container.write(file, content, arrays)
    assert repr(fastvec.load(path)) == "TfidfVectorizer()"


def test_pickled_ids_name_no_private_module():
    encoded = fastvec.TokenEncoder().fit(DOCUMENTS).encode(DOCUMENTS)
    assert b"fastvec._" not in pickle.dumps(encoded)
    assert pickle.loads(pickle.dumps(encoded)).ids.tolist() == encoded.ids.tolist()


@pytest.mark.parametrize("cls", [fastvec.TfidfVectorizer, fastvec.TokenEncoder])
def test_other_stemmer_release_warns_until_refit(cls, tmp_path, monkeypatch):
    path, release = tmp_path / "model", Stemmer.version()
    cls(stemmer="english").fit(DOCUMENTS).save(path)
    monkeypatch.setattr(Stemmer, "version", lambda: "99.0")
    for _ in range(2):  # Saving again keeps the release of the fit.
        with pytest.warns(UserWarning, match=f"PyStemmer {release}, but 99.0"):
            loaded = fastvec.load(path)
        loaded.save(path)
    loaded.fit(DOCUMENTS).save(path)
    with warnings.catch_warnings(action="error"):
        fastvec.load(path)


@pytest.mark.parametrize("magic_bytes", [b"\x1f\x8b\x08", b"\xfd7zXZ\0", b"BZh9"])
def test_compressed_model_error_names_the_cause(magic_bytes, tmp_path):
    (tmp_path / "model").write_bytes(magic_bytes + bytes(30))
    with pytest.raises(ValueError, match="decompress it"):
        fastvec.load(tmp_path / "model")


def test_option_assigned_on_subclass_takes_effect():
    class PresetVectorizer(fastvec.CountVectorizer):
        def __init__(self):
            super().__init__(binary=True)

    vectorizer = PresetVectorizer()
    vectorizer.stemmer = "english"
    assert vectorizer.fit(["owls"]).vocabulary_ == {"owl": 0}

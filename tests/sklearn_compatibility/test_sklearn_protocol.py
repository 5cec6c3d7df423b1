import inspect
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from helpers.assertions import assert_bit_identical, assert_same_matrix
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction import text as sklearn
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.validation import check_is_fitted

import fastvec

CLASSES = ["CountVectorizer", "TfidfVectorizer", "HashingVectorizer", "TfidfTransformer"]
DOCUMENTS = [
    "red fox runs",
    "a fox hides",
    "fox cubs",
    "grey owl flies",
    "an owl hoots",
    "owl eggs",
]
LABELS = [0, 0, 0, 1, 1, 1]


def fit_estimator(library, name):
    data = np.eye(3) if name == "TfidfTransformer" else DOCUMENTS
    return getattr(library, name)().fit(data), data


@pytest.mark.parametrize("name", CLASSES)
def test_public_members_match_sklearn(name):
    (fastvec_estimator, _), (sklearn_estimator, _) = (
        fit_estimator(fastvec, name),
        fit_estimator(sklearn, name),
    )
    assert sklearn_estimator.get_params().items() <= fastvec_estimator.get_params().items()
    routing_methods = {"get_metadata_routing", "set_transform_request"}
    for member in {
        key for key in dir(sklearn_estimator) if not key.startswith("_")
    } - routing_methods:
        if inspect.ismethod(value := getattr(sklearn_estimator, member)):
            expected = [*inspect.signature(value).parameters]
            actual = [*inspect.signature(getattr(fastvec_estimator, member)).parameters]
            assert actual[: len(expected)] == expected
        else:
            assert np.array_equal(getattr(fastvec_estimator, member), value), member
    assert (
        fastvec_estimator.__sklearn_tags__().input_tags
        == sklearn_estimator.__sklearn_tags__().input_tags
    )


@pytest.mark.parametrize("name", CLASSES)
@pytest.mark.parametrize("interface", ["spmatrix", "sparray"])
def test_sparse_interface_setting_selects_result_type(name, interface):
    (fastvec_estimator, data), (sklearn_estimator, _) = (
        fit_estimator(fastvec, name),
        fit_estimator(sklearn, name),
    )
    with config_context(sparse_interface=interface):
        X = fastvec_estimator.transform(data)
        assert_same_matrix(X, sklearn_estimator.transform(data))
    assert vars(X).keys() == vars(type(X)((X.data, X.indices, X.indptr), X.shape)).keys()
    assert X.indices.dtype == X.indptr.dtype == np.int32
    X.check_format()


def test_large_result_supports_scipy_operations():
    X = fastvec.TfidfVectorizer().fit_transform([" ".join(DOCUMENTS)] * 50_000)
    X.data[::2] = 0
    X.eliminate_zeros()
    assert (X[:10] @ X[:5].T).shape == (10, 5)
    assert sparse.vstack([X, X]).nnz == 2 * X.nnz


@pytest.mark.parametrize("name", CLASSES)
def test_joblib_round_trip_preserves_result(name, tmp_path):
    estimator, data = fit_estimator(fastvec, name)
    joblib.dump(estimator, tmp_path / "model")
    loaded = joblib.load(tmp_path / "model", mmap_mode="r")
    assert_bit_identical(loaded.transform(data), estimator.transform(data))


@pytest.mark.parametrize("name", ["CountVectorizer", "TfidfVectorizer", "TfidfTransformer"])
def test_fitted_state_follows_sklearn_protocol(name):
    estimator, data = fit_estimator(fastvec, name)
    check_is_fitted(estimator)
    for call in (check_is_fitted, lambda unfitted: unfitted.transform(data)):
        with pytest.raises(NotFittedError):
            call(clone(estimator))
    assert not hasattr(clone(estimator), "vocabulary_")
    assert not hasattr(clone(estimator), "idf_")


def test_grid_search_over_pipeline_matches_sklearn():
    def run_grid_search(library):
        steps = (library.CountVectorizer(), library.TfidfTransformer(), RidgeClassifier())
        grid = {
            "countvectorizer__analyzer": ["word", "char"],
            "tfidftransformer__norm": ["l1", "l2"],
        }
        return GridSearchCV(make_pipeline(*steps), grid, cv=3, n_jobs=2).fit(DOCUMENTS, LABELS)

    fastvec_estimator, sklearn_estimator = run_grid_search(fastvec), run_grid_search(sklearn)
    assert np.array_equal(
        *(
            estimator.cv_results_["mean_test_score"]
            for estimator in (fastvec_estimator, sklearn_estimator)
        )
    )
    assert fastvec_estimator.predict(["fox", "owl"]).tolist() == [0, 1]
    assert "CountVectorizer" in fastvec_estimator._repr_html_()


@pytest.mark.parametrize("column", ["note", ["note"]])
def test_column_transformer_matches_sklearn(column):
    frame = pd.DataFrame({"note": DOCUMENTS, "size": LABELS})
    fastvec_estimator = make_column_transformer(
        (fastvec.TfidfVectorizer(), column), remainder="passthrough"
    )
    sklearn_estimator = make_column_transformer(
        (sklearn.TfidfVectorizer(), "note"), remainder="passthrough"
    )
    assert_same_matrix(
        fastvec_estimator.fit_transform(frame), sklearn_estimator.fit_transform(frame)
    )
    assert np.array_equal(
        fastvec_estimator.get_feature_names_out(), sklearn_estimator.get_feature_names_out()
    )


def test_repr_shows_only_non_default_parameters():
    assert repr(fastvec.TfidfVectorizer()) == "TfidfVectorizer()"
    vectorizer = fastvec.CountVectorizer(max_df=1, ngram_range=(1, 2))
    assert repr(vectorizer) == "CountVectorizer(max_df=1, ngram_range=(1, 2))"


def test_only_numpy_and_scipy_are_required():
    program = """
import sys
sys.modules.update(dict.fromkeys(["sklearn", "pandas", "pyarrow", "Stemmer", "tqdm", "joblib"]))
import fastvec
vectorizer = fastvec.TfidfVectorizer()
print(vectorizer.fit_transform(["red fox", None]).shape)
for call in (
    lambda: fastvec.TfidfVectorizer().transform([]),
    lambda: fastvec.TfidfVectorizer(stemmer="english").fit(["owl"]),
    lambda: fastvec.TfidfVectorizer(progress=True).fit(["owl"]),
    lambda: vectorizer.to_frame(None),
):
    try:
        call()
    except (ValueError, ImportError) as error:
        print(str(error).split(": ")[-1])
"""
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    install_hints = [f"run `pip install {package}`" for package in ("PyStemmer", "tqdm", "pandas")]
    assert output.splitlines() == ["(2, 2)", "call fit first", *install_hints]

"""Behaviour common to all estimators."""

import copy
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers.example_estimators import EXAMPLES, assert_identical, get_input, to_dense
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import fastvec
from fastvec._estimators.loading import STORED_CLASS_NAMES


@pytest.fixture(params=EXAMPLES)
def fitted_example(request):
    """Return a fitted estimator, its input, and the result of fit_transform."""
    estimator, data = clone(EXAMPLES[request.param]), get_input(request.param)
    return estimator, data, estimator.fit_transform(data)


def test_every_estimator_has_an_example():
    assert {type(estimator) for estimator in EXAMPLES.values()} == {
        getattr(fastvec, name) for name in STORED_CLASS_NAMES
    }


def test_clone_reproduces_result(fitted_example):
    estimator, data, expected = fitted_example
    duplicate = clone(estimator)
    assert repr(duplicate) == repr(estimator)
    assert_identical(make_pipeline(duplicate).fit(data).transform(data), expected)


def test_pickle_and_deepcopy_preserve_result(fitted_example):
    estimator, data, expected = fitted_example
    for duplicate in (pickle.loads(pickle.dumps(estimator)), copy.deepcopy(estimator)):
        assert_identical(duplicate.transform(data), expected)
    assert b"fastvec._" not in pickle.dumps(estimator), "a pickle must not name private modules"


@pytest.mark.parametrize("mmap", [False, True])
def test_save_and_load_preserve_state_and_bytes(fitted_example, mmap, tmp_path):
    estimator, data, expected = fitted_example
    estimator.save(tmp_path / "model")
    loaded = fastvec.load(tmp_path / "model", mmap=mmap)
    assert repr(loaded) == repr(estimator)
    assert loaded.get_params() | {"vectors": None} == estimator.get_params() | {"vectors": None}
    assert_identical(loaded.transform(data), expected)
    for name in dir(estimator):
        if name.endswith("_") and not name.startswith("_") and hasattr(estimator, name):
            np.testing.assert_equal(getattr(loaded, name), getattr(estimator, name))
    loaded.save(tmp_path / "resaved")
    assert (tmp_path / "resaved").read_bytes() == (tmp_path / "model").read_bytes()


def test_model_file_is_reproducible_in_new_process(fitted_example, tmp_path):
    estimator, data, expected = fitted_example
    estimator.save(tmp_path / "model")
    program = f"""
import pickle, sys, fastvec
loaded = fastvec.load("model")
sys.stdout.buffer.write(pickle.dumps(loaded.transform({data!a})))
type(loaded)(**loaded.get_params()).fit({data!a}).save("refit")
"""
    output = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path)
    assert_identical(pickle.loads(output), expected)
    assert (tmp_path / "refit").read_bytes() == (tmp_path / "model").read_bytes()


def test_result_is_independent_of_container(fitted_example):
    estimator, data, expected = fitted_example
    is_text = isinstance(data[0], str)
    containers = (
        [iter, pd.Series, pl.Series, pa.array] if is_text else [pd.DataFrame, sparse.csc_array]
    )
    for container in (tuple, np.array, *containers):
        assert_identical(clone(estimator).fit_transform(container(data)), expected)


def test_result_is_independent_of_thread_count(fitted_example, small_chunk_sizes):
    estimator, data, _ = fitted_example
    if isinstance(estimator, fastvec.Word2Vec):
        pytest.skip("multithreaded training is nondeterministic")
    single_threaded, multithreaded = (
        clone(estimator).set_params(n_jobs=n_jobs).fit_transform(data * 200) for n_jobs in (1, 7)
    )
    assert_identical(single_threaded, multithreaded)
    assert to_dense(single_threaded).any()


@pytest.mark.parametrize("dtype", [bool, np.bool_, "bool", "?"])
def test_every_bool_dtype_alias_yields_binary_counts(dtype):
    X = fastvec.CountVectorizer(dtype=dtype).fit_transform(["fox " * 256 + "owl owl"])
    assert X.data.view(np.uint8).tolist() == [1, 1]

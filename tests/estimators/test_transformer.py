import random

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers.assertions import assert_same_matrix
from helpers.random_inputs import generate_weighting_options
from scipy import sparse
from sklearn.feature_extraction import text as sklearn
from sklearn.utils import get_tags

from fastvec import BM25Transformer, TfidfTransformer

COUNTS = [[3, 0, 1], [0, 0, 0], [2, 5, 0]]


@pytest.mark.parametrize(
    "container",
    [
        np.array,
        np.ndarray.tolist,
        pd.DataFrame,
        sparse.csr_matrix,
        sparse.csc_array,
        sparse.coo_array,
    ],
)
@pytest.mark.parametrize("dtype", [np.int64, np.int32, np.uint8, np.float32, np.float64, bool])
def test_tfidf_matches_sklearn(container, dtype):
    for seed in range(10):
        counts = np.random.default_rng(seed).poisson(0.5, (20, 9)).astype(dtype)
        options = generate_weighting_options(random.Random(seed))
        actual, expected = TfidfTransformer(**options), sklearn.TfidfTransformer(**options)
        assert_same_matrix(
            actual.fit_transform(container(counts)), expected.fit_transform(container(counts))
        )
        assert np.array_equal(getattr(actual, "idf_", None), getattr(expected, "idf_", None))
        assert np.array_equal(actual.get_feature_names_out(), expected.get_feature_names_out())


def test_noncanonical_csr_with_int64_indices_is_not_modified():
    X = sparse.csr_array(([1, 2, 1, 5, 2], np.array([2, 0, 0, 1, 0]), np.array([0, 3, 3, 5])))
    original_indices = X.indices.copy()
    transformer = TfidfTransformer().fit(COUNTS)
    assert_same_matrix(transformer.transform(X), sklearn.TfidfTransformer().fit_transform(COUNTS))
    assert np.array_equal(X.indices, original_indices)


def test_copy_false_transforms_in_place():
    X, transformer = sparse.csr_matrix(COUNTS, dtype=float), TfidfTransformer().fit(COUNTS)
    expected = transformer.transform(X)
    assert X.toarray().tolist() == COUNTS
    assert transformer.transform(X, copy=False) is X
    assert_same_matrix(X, expected)


def make_corrupt_matrix(attribute, index, value):
    X = sparse.csr_matrix(COUNTS, dtype=float)
    getattr(X, attribute)[index] = value
    return X


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (make_corrupt_matrix("indices", 0, 3), "outside its columns"),
        (make_corrupt_matrix("indices", 1, -1), "outside its columns"),
        (make_corrupt_matrix("indptr", 1, 9), "indptr"),
        (make_corrupt_matrix("indptr", 3, 9), "indptr"),
        (make_corrupt_matrix("data", 2, np.nan), "row 2"),
        (["red fox"], "2-D"),
        ([["red", "fox", "owl"]], "dtype"),
    ],
)
def test_invalid_matrix_is_rejected(X, message):
    with pytest.raises(ValueError, match=message):
        TfidfTransformer().fit(X)
    with pytest.raises(ValueError, match=message):
        TfidfTransformer().fit(COUNTS).transform(X)


def test_columns_must_match_fitted_columns():
    frame = pd.DataFrame(COUNTS, columns=["fox", "hen", "owl"])
    transformer = TfidfTransformer().fit(frame)
    assert transformer.get_feature_names_out().tolist() == ["fox", "hen", "owl"]
    with pytest.raises(ValueError, match="expecting 3 features"):
        transformer.transform(frame[["fox"]])
    with pytest.raises(ValueError, match="feature names"):
        transformer.transform(frame[["hen", "fox", "owl"]])
    transformer.idf_ = [1.0]
    with pytest.raises(ValueError, match="idf_ has shape"):
        transformer.transform(frame)


def test_bm25_has_the_positive_only_tag():
    assert get_tags(BM25Transformer()).input_tags.positive_only
    with pytest.raises(ValueError, match="Negative values in data"):
        BM25Transformer().fit([[1, -1]])


@pytest.mark.parametrize("cls", [TfidfTransformer, BM25Transformer])
@pytest.mark.parametrize("make_table", [pa.table, pa.record_batch, pl.DataFrame, pd.DataFrame])
def test_column_names_are_stored(cls, make_table):
    columns = {"sparse": [1, 0], "column_names": [2, 3]}
    transformer = cls().fit(make_table(columns))
    assert transformer.get_feature_names_out().tolist() == list(columns)
    assert transformer.transform(make_table(columns)).nnz == 3
    with pytest.raises(ValueError, match="feature names differ"):
        transformer.transform(make_table(dict(reversed(columns.items()))))


@pytest.mark.parametrize("dtype", ["Int64", "Float64", "int64[pyarrow]", object])
def test_pandas_na_raises_value_error(dtype):
    with pytest.raises(ValueError, match=r"row 1 .* NaN"):
        TfidfTransformer().fit(pd.DataFrame({"a": [1, pd.NA], "b": [1, 2]}, dtype=dtype))


@pytest.mark.parametrize("count", [-1, 0])
def test_sublinear_tf_rejects_nonpositive_counts(count):
    X = sparse.csr_array(([1, count], [0, 1], [0, 1, 2]))
    with pytest.raises(ValueError, match=f"sublinear_tf=True .* row 1 contains {count}"):
        TfidfTransformer(sublinear_tf=True).fit_transform(X)

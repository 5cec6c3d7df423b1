"""Comparisons of matrices and vocabularies."""

import numpy as np


def assert_same_matrix(actual, expected):
    """Assert equal type, shape, dtype and sparsity structure, and values equal up to rounding."""
    expected = expected if expected.has_sorted_indices else expected.sorted_indices()
    assert (type(actual), actual.shape, actual.dtype) == (
        type(expected),
        expected.shape,
        expected.dtype,
    )
    assert np.array_equal(actual.indptr, expected.indptr)
    assert np.array_equal(actual.indices, expected.indices)
    tolerance = {"float64": 1e-12, "float32": 1e-5}.get(actual.dtype.name, 0)
    np.testing.assert_allclose(actual.data, expected.data, rtol=tolerance)


def assert_bit_identical(actual, expected):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    for attribute in ("indptr", "indices", "data"):
        assert getattr(actual, attribute).tobytes() == getattr(expected, attribute).tobytes(), (
            attribute
        )


def assert_matches_sklearn(run_scenario):
    """Compare `run_scenario(library)`, a (vectorizer, matrix) pair, between both libraries."""
    from sklearn.feature_extraction import text as sklearn

    import fastvec

    fastvec_estimator, actual = run_scenario(fastvec)
    sklearn_estimator, expected = run_scenario(sklearn)
    assert_same_matrix(actual, expected)
    assert_same_terms(fastvec_estimator, sklearn_estimator)


def assert_same_terms(actual, expected):
    assert actual.get_feature_names_out().tolist() == expected.get_feature_names_out().tolist()

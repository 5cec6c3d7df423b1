"""The base of the estimators that weight a matrix of counts."""

from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from ..._model.statistics import TermStatistics, merge_statistics
from ..._model.weighting import TfidfScheme, Weighting, WeightingScheme
from ..._pipeline.transform.count_matrix import CountMatrix
from ..._storage.format_version import check_model_invariant
from ..._utils.errors import create_not_fitted_error, warn
from ..._utils.thread_pool import ThreadPool
from ..._utils.typing import Array, Matrix, MatrixLike, ObjectArray
from .estimator import BaseEstimator


class BaseMatrixTransformer(BaseEstimator):
    n_jobs: int | None = None
    n_features_in_: int
    feature_names_in_: Array
    document_frequency_: Array
    n_documents_: int
    idf_: Array

    _fitted_attributes: ClassVar[tuple[str, ...]] = (
        *("n_features_in_", "feature_names_in_", "document_frequency_", "n_documents_", "idf_"),
    )
    _allows_negative_counts: ClassVar[bool] = True

    def fit(self, X: MatrixLike, y: object = None) -> Self:
        """Learn the document frequencies of a matrix of counts.

        Parameters
        ----------
        X : sparse matrix or array-like of shape (n_documents, n_terms)
            Term counts.
        y : object, default=None
            Ignored. Pipelines pass it.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        ValueError
            If a parameter or `X` is invalid, or `X` has no rows.
        """
        return self._fit(X, None)

    def partial_fit(self, X: MatrixLike, y: object = None) -> Self:
        """Add rows, with the same result as one `fit` on all the rows so far.

        `X` may have new columns after the existing ones. A failed call changes nothing.

        Parameters
        ----------
        X : sparse matrix or array-like of shape (n_documents, n_terms)
            Term counts.
        y : object, default=None
            Ignored. Pipelines pass it.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        ValueError
            If `X` has fewer columns than before or different column names, or the model came from
            scikit-learn, or its `idf_` was modified.
        """
        if previous := self._get_statistics():
            self._get_fitted_weighting().check_idf_unmodified(previous, "partial_fit")
        elif vars(self).keys() & self._fitted_attributes:
            raise ValueError(
                "partial_fit needs the counts of the earlier rows, but this model came from "
                "scikit-learn or was assigned its idf_. Call fit on all the rows."
            )
        return self._fit(X, previous)

    def _fit(self, X: MatrixLike, previous: TermStatistics | None) -> Self:
        self._check_parameters()
        scheme, names = self._create_scheme(), _get_column_names(X)
        counts = CountMatrix(X, self._allows_negative_counts)
        if previous:
            shared_count = min(counts.column_count, self.n_features_in_)
            self._check_columns(shared_count, None if names is None else names[:shared_count])
            if names is None and shared_count == counts.column_count:
                names = vars(self).get("feature_names_in_")
        elif not counts.row_count:
            raise ValueError("the matrix has no rows to learn from")
        with ThreadPool(self.n_jobs) as pool:
            as_stored = isinstance(scheme, TfidfScheme) and scheme.idf == "sklearn"
            statistics = counts.compute_statistics(pool, as_stored=as_stored)
            statistics = merge_statistics(previous, statistics, pool) if previous else statistics
            weighting = scheme.fit(statistics, counts.dtype, pool)
        attributes = {
            "n_features_in_": counts.column_count,
            "feature_names_in_": names,
            "document_frequency_": statistics.document_frequency,
            "n_documents_": statistics.document_count,
            "total_length_": statistics.total_length,
            "idf_": weighting.idf,
            "method_": weighting.idf_formula,
        }
        for name in self._fitted_attributes:
            vars(self)[name] = attributes[name]
            if attributes[name] is None:
                del vars(self)[name]
        return self

    def fit_transform(self, X: MatrixLike, y: object = None, **fit_params: Any) -> Matrix:
        """Fit on a matrix of counts, and return its weights.

        Parameters
        ----------
        X : sparse matrix or array-like of shape (n_documents, n_terms)
            Term counts.
        y : object, default=None
            Ignored. Pipelines pass it.
        **fit_params : object
            Passed to `fit`, for a subclass that accepts them.

        Returns
        -------
        CSR matrix of shape (n_documents, n_terms)
            The weights, as float32 or float64.

        Raises
        ------
        ValueError
            If a parameter or `X` is invalid, or `X` has no rows.
        """
        return self.fit(X, y, **fit_params).transform(X)

    def transform(self, X: MatrixLike, copy: bool = True) -> Matrix:
        """Return the weights of a matrix of counts.

        Parameters
        ----------
        X : sparse matrix or array-like of shape (n_documents, n_terms)
            Term counts.
        copy : bool, default=True
            If False, a floating-point CSR matrix is overwritten with the result.

        Returns
        -------
        CSR matrix of shape (n_documents, n_terms)
            The weights, as float32 or float64.

        Raises
        ------
        NotFittedError
            If the estimator is not fitted.
        ValueError
            If the number or names of the columns differ from those of the fit.
        """
        if not self.__sklearn_is_fitted__():
            raise create_not_fitted_error(self)
        self._check_parameters("n_jobs")
        counts = CountMatrix(X, self._allows_negative_counts)
        self._check_columns(counts.column_count, _get_column_names(X))
        if hasattr(self, "feature_names_in_") and not hasattr(X, "columns"):
            warn(f"X has no feature names, but {type(self).__name__} was fitted with them")
        weights = counts.transform(self._get_weighting(), self.n_jobs)
        csr, is_input = counts.csr, X is counts.csr
        if not copy and is_input and csr.dtype == weights.dtype:
            for name in ("data", "indices", "indptr"):
                old, new = getattr(csr, name), getattr(weights, name)
                if old.shape == new.shape and old.flags.writeable:
                    old[:] = new
                else:
                    setattr(csr, name, new.astype(old.dtype, copy=False))
            csr.has_canonical_format = True
            if type(csr) is type(weights):
                return csr
            weights.data, weights.indices, weights.indptr = csr.data, csr.indices, csr.indptr
        return weights

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> ObjectArray:
        """Return the output column names, which equal those of the input.

        Parameters
        ----------
        input_features : array-like of str or None, default=None
            The input column names.

        Returns
        -------
        object ndarray of shape (n_terms,)
            `input_features`, or else `feature_names_in_`, or else "x0", "x1" and so on.

        Raises
        ------
        NotFittedError
            If the estimator is not fitted.
        ValueError
            If `input_features` does not match the fitted columns.
        """
        if not hasattr(self, "n_features_in_"):
            raise create_not_fitted_error(self)
        if input_features is not None:
            names = np.asarray(input_features, object)
            self._check_columns(len(names), names)
            return names
        if hasattr(self, "feature_names_in_"):
            return self.feature_names_in_.copy()
        return np.array([f"x{column}" for column in range(self.n_features_in_)], object)

    def _check_columns(self, column_count: int, names: Array | None) -> None:
        expected = getattr(self, "n_features_in_", column_count)
        if column_count != expected:
            raise ValueError(
                f"X has {column_count} features, but {type(self).__name__} is expecting {expected} "
                "features as input"
            )
        if names is not None and not np.array_equal(
            names, getattr(self, "feature_names_in_", names)
        ):
            raise ValueError("the feature names differ from those seen in fit, or their order does")

    def _get_statistics(self) -> TermStatistics | None:
        if "document_frequency_" not in vars(self):
            return None
        totals = self.n_documents_, getattr(self, "total_length_", 0)
        return TermStatistics(np.asarray(self.document_frequency_)[:, None], *totals)

    def _create_scheme(self) -> WeightingScheme:
        raise NotImplementedError

    def _get_fitted_weighting(self) -> Weighting:
        """Return the weighting that the fitted attributes describe."""
        raise NotImplementedError

    def _get_weighting(self) -> Weighting:
        """Return the weighting under the current parameters."""
        return self._get_fitted_weighting()

    def _set_fitted_fields(self, fields: dict[str, Any]) -> None:
        for name in ("n_features_in_", "n_documents_", "total_length_"):
            check_model_invariant(
                isinstance(getattr(self, name, 0), Real), f"its {name} is not a number"
            )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = not self._allows_negative_counts
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _get_column_names(X: Any) -> Array | None:
    # A pyarrow table's `columns` are its arrays.
    names = list(X.column_names if hasattr(type(X), "column_names") else getattr(X, "columns", []))
    return (
        np.array(names, object) if names and all(isinstance(name, str) for name in names) else None
    )

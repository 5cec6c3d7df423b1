"""The base of the vectorizers that have a vocabulary. A subclass chooses the weighting."""

from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ..._model.model import Model
from ..._model.vocabulary import Vocabulary
from ..._model.weighting import Weighting, WeightingScheme
from ..._pipeline.fit.diagnostics import warn_split_words, warn_unmatchable_terms
from ..._pipeline.fit.feature_selection import AlphabeticalSelection
from ..._pipeline.fit.model import FitConfig, build_model
from ..._pipeline.fit.partial_fit import check_updatable
from ..._pipeline.fit.statistics import compute_statistics
from ..._pipeline.transform.column_mappers import VocabularyMapper
from ..._pipeline.transform.csr_assembly import MatrixSpec, assemble_csr
from ..._pipeline.transform.documents import transform_documents
from ..._pipeline.transform.inspection import (
    convert_to_validated_csr,
    find_top_terms,
    list_row_terms,
)
from ..._storage.model_schema import model_from_state, model_to_state
from ..._utils.errors import check_integer_argument, create_not_fitted_error, import_optional
from ..._utils.thread_pool import ThreadPool
from ..._utils.typing import Array, Documents, Matrix, MatrixLike, ObjectArray
from . import fitted_attributes
from .batches import reject_fit_overrides, transform_batches
from .fitted_attributes import FittedState, convert_vocabulary
from .overrides import find_overrides
from .text_estimator import BaseTextEstimator
from .validation import get_matrix_dtype, is_binary

# With ngram_range, these determine a document's terms.
_TERM_PARAMETERS = (
    *("analyzer", "lowercase", "preprocessor", "stemmer", "stop_words"),
    *("strip_accents", "token_pattern", "tokenizer", "unicode"),
)


class BaseVocabularyVectorizer(BaseTextEstimator):
    vocabulary: Mapping[Any, int] | Iterable[Any] | None = None
    min_df: float
    max_df: float
    max_features: int | None
    binary: bool
    dtype: DTypeLike
    fixed_vocabulary_: bool
    vocabulary_ = fitted_attributes.vocabulary_property
    document_frequency_ = fitted_attributes.document_frequency_property
    n_documents_ = fitted_attributes.document_count_property
    _fitted_settings: dict[str, Any] | None = None

    _fitted_attributes: ClassVar[tuple[str, ...]] = ("fixed_vocabulary_",)
    _transient_attributes = (*BaseTextEstimator._transient_attributes, "_state")

    def fit(self, raw_documents: Documents, y: object = None) -> Self:
        """Learn the vocabulary and its statistics.

        The documents are read once, in batches, and no matrix is built. A failed call leaves the
        previous model unchanged.

        Parameters
        ----------
        raw_documents : iterable
            The documents, in any iterable, NumPy array, or pandas, Polars or Arrow column. Each is
            a str, bytes, a list of tokens or a missing value; see also `input`.
        y : object, default=None
            Ignored. Pipelines pass it.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        ValueError
            If a parameter is invalid, or no term remains.
        TypeError
            If a document has an unsupported type, or text and token lists are mixed.
        """
        self._fit(raw_documents, create_fit_config(self))
        return self

    def fit_transform(self, raw_documents: Documents, y: object = None) -> Matrix:
        """Fit on the documents and return their matrix, reading them once.

        Parameters
        ----------
        raw_documents : iterable
            The documents, in any iterable, NumPy array, or pandas, Polars or Arrow column. Each is
            a str, bytes, a list of tokens or a missing value; see also `input`.
        y : object, default=None
            Ignored. Pipelines pass it.

        Returns
        -------
        CSR matrix of shape (n_documents, n_terms)
            One row per document, with sorted column indices.

        Raises
        ------
        ValueError
            If a parameter is invalid, or no term remains.
        TypeError
            If a document has an unsupported type, or text and token lists are mixed.
        """
        matrix = self._fit(raw_documents, create_fit_config(self), keep_rows=True)
        assert matrix is not None
        return matrix

    def partial_fit(self, raw_documents: Documents, y: object = None) -> Self:
        """Add documents to a new, fitted or loaded model.

        Existing columns keep their indices, and new terms follow in alphabetical order. Up to
        column order, the model equals that of one `fit` on all the documents so far. A failed call
        changes nothing.

        Any `idf_` is recomputed, so earlier matrices have outdated weights. Each call takes time
        proportional to the vocabulary, so prefer large batches.

        Parameters
        ----------
        raw_documents : iterable
            The documents, in any iterable, NumPy array, or pandas, Polars or Arrow column. Each is
            a str, bytes, a list of tokens or a missing value; see also `input`.
        y : object, default=None
            Ignored. Pipelines pass it.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        ValueError
            If the first call finds no term, or the result could not be exact: `min_df`, `max_df` or
            `max_features` may prune terms; a text parameter or `vocabulary` has changed since the
            previous fit; or the model came from scikit-learn, or its `vocabulary_` or `idf_` was
            modified. Replacing one callable by another is not detected.
        TypeError
            If a document has an unsupported type, or a subclass overrides `fit` or `fit_transform`
            but not this method.

        Examples
        --------
        >>> from fastvec import CountVectorizer
        >>> CountVectorizer().fit(["red fox"]).partial_fit(["red ant"]).vocabulary_
        {'fox': 0, 'red': 1, 'ant': 2}
        """
        config, model = create_fit_config(self), self._state.model
        if "partial_fit" not in find_overrides(self, self._fastvec_class):
            reject_fit_overrides(self, "partial_fit")
        fixed = config.mapper.vocabulary if config.mapper else None
        check_updatable(model, fixed, self._create_selection().may_prune)
        settings = self._get_term_settings()
        for name, value in (self._fitted_settings or {}).items():
            if settings.get(name) != value:
                raise ValueError(
                    f"partial_fit requires the {name} of the previous fit, but {name} has changed. "
                    "Restore it, or call fit on all the text."
                )
        self._fit(raw_documents, config, previous=model)
        return self

    def _fit(
        self,
        documents: Documents,
        config: FitConfig,
        keep_rows: bool = False,
        previous: Model | None = None,
    ) -> Matrix | None:
        existing = config.mapper or previous
        corpus = self._open_corpus(documents, existing.vocabulary if existing else None)
        corpus, matrix = corpus._replace(allows_any_feature=True), None
        with ThreadPool(self.n_jobs) as pool:
            statistics, build_rows = compute_statistics(corpus, config.mapper, pool, keep_rows)
            model, column_of_node = build_model(statistics, config, pool, previous)
            del statistics  # Free them before the CSR arrays are allocated.
            if keep_rows and model.vocabulary:
                spec = self._create_matrix_spec(model.vocabulary, model.weighting)
                chunks = build_rows(column_of_node, spec.column_count)
                del build_rows, column_of_node
                matrix = assemble_csr(chunks, spec, pool)
        set_model(self, model)
        return matrix

    def transform(self, raw_documents: Documents) -> Matrix:
        """Return the matrix of the documents. Terms outside the vocabulary are ignored.

        Parameters
        ----------
        raw_documents : iterable
            The documents, in any iterable, NumPy array, or pandas, Polars or Arrow column. Each is
            a str, bytes, a list of tokens or a missing value; see also `input`.

        Returns
        -------
        CSR matrix of shape (n_documents, n_terms)
            One row per document, with sorted column indices.

        Raises
        ------
        NotFittedError
            If the estimator is not fitted. A `CountVectorizer` with a fixed `vocabulary` needs no
            fit.
        TypeError
            If a document has an unsupported type, or text and token lists are mixed.
        """
        mapper, spec = self._prepare_transform()
        if mapper.vocabulary.is_from_tokens and type(raw_documents) is list and not raw_documents:
            mapper = mapper._replace(check_terms=None)  # There is no text to warn about.
        corpus = self._open_corpus(raw_documents, mapper.vocabulary)
        return transform_documents(corpus, mapper, spec, self.n_jobs)

    def transform_batches(
        self, raw_documents: Documents, batch_size: int = 100_000
    ) -> Iterator[Matrix]:
        """Yield the rows of `transform` in batches, reading the documents lazily.

        Parameters
        ----------
        raw_documents : iterable
            The documents, in any iterable, NumPy array, or pandas, Polars or Arrow column. Each is
            a str, bytes, a list of tokens or a missing value; see also `input`.
        batch_size : int, default=100000
            The number of rows in each matrix but the last.

        Yields
        ------
        CSR matrix
            The rows of the next `batch_size` documents.

        Raises
        ------
        ValueError
            If `batch_size` is not an integer >= 1.
        TypeError
            If a document has an unsupported type, or text and token lists are mixed.
        """
        return transform_batches(self, raw_documents, batch_size, self._prepare_transform)

    def get_feature_names_out(self, input_features: object = None) -> ObjectArray:
        """Return the term of each column.

        Parameters
        ----------
        input_features : object, default=None
            Ignored. Pipelines pass it.

        Returns
        -------
        object ndarray of shape (n_terms,)
            A new array, in column order.

        Raises
        ------
        NotFittedError
            If the estimator is not fitted. A `CountVectorizer` with a fixed `vocabulary` needs no
            fit.
        """
        return self._get_model()[1].terms.copy()

    def inverse_transform(self, X: MatrixLike) -> list[Array]:
        """Return the terms that have a nonzero value in each row.

        Parameters
        ----------
        X : sparse matrix or array-like of shape (n_documents, n_terms)
            A matrix with this vectorizer's columns.

        Returns
        -------
        list of ndarray
            One array of terms per row.

        Raises
        ------
        NotFittedError
            If the estimator is not fitted. A `CountVectorizer` with a fixed `vocabulary` needs no
            fit.
        ValueError
            If `X` has more columns than the vocabulary.
        """
        vocabulary = self._get_model()[1]
        return list_row_terms(
            convert_to_validated_csr(X, vocabulary, may_be_narrower=True), vocabulary
        )

    def top_terms(
        self, X: MatrixLike, k: int = 10, largest: bool = True
    ) -> list[list[tuple[Any, float]]]:
        """Return the terms with the largest or smallest weights in each row.

        Ties are broken by ascending column index. Zeros are omitted.

        Parameters
        ----------
        X : sparse matrix or array-like of shape (n_documents, n_terms)
            A matrix with this vectorizer's columns.
        k : int, default=10
            The maximum number of terms per row.
        largest : bool, default=True
            Whether to sort by descending weight rather than ascending.

        Returns
        -------
        list of list of tuple
            For each row, up to `k` pairs `(term, weight)`.

        Raises
        ------
        NotFittedError
            If the estimator is not fitted. A `CountVectorizer` with a fixed `vocabulary` needs no
            fit.
        ValueError
            If `k` is negative, or the number of columns differs from the vocabulary's.

        Examples
        --------
        >>> from fastvec import CountVectorizer
        >>> vectorizer = CountVectorizer()
        >>> vectorizer.top_terms(vectorizer.fit_transform(["red fox", "red red owl"]), k=1)
        [[('fox', 1)], [('red', 2)]]
        """
        check_integer_argument("k", k, 0)
        vocabulary = self._get_model()[1]
        return find_top_terms(
            convert_to_validated_csr(X, vocabulary), vocabulary.term_of_column, k, largest
        )

    def to_frame(self, X: MatrixLike) -> Any:
        """Return a matrix as a sparse pandas DataFrame.

        Parameters
        ----------
        X : sparse matrix or array-like of shape (n_documents, n_terms)
            A matrix with this vectorizer's columns.

        Returns
        -------
        pandas.DataFrame
            The values of `X`, with terms as column labels.

        Raises
        ------
        NotFittedError
            If the estimator is not fitted. A `CountVectorizer` with a fixed `vocabulary` needs no
            fit.
        ValueError
            If the number of columns differs from the vocabulary's.
        ImportError
            If pandas is not installed.
        """
        pandas, vocabulary = import_optional("pandas", "pandas", "to_frame"), self._get_model()[1]
        csr, terms = convert_to_validated_csr(X, vocabulary), vocabulary.term_of_column.copy()
        frame = pandas.DataFrame.sparse.from_spmatrix(csr, columns=terms)
        # pandas may use NaN for the entries that are not stored, but they are zeros.
        return frame.fillna(0) if csr.dtype.kind == "f" else frame

    def _create_scheme(self) -> WeightingScheme | None:
        return None

    def _get_weighting(self, model: Model) -> Weighting | None:
        return None

    def _get_assignable_weighting(self, model: Model) -> Weighting | None:
        """Return the weighting that an assigned `idf_` joins."""
        return self._get_weighting(model)

    def _get_output_dtype(self) -> np.dtype[Any]:
        return get_matrix_dtype(self.dtype)

    @cached_property
    def _state(self) -> FittedState:
        return FittedState(Model())

    def _get_model(self) -> tuple[Model, Vocabulary]:
        """Return the model and its vocabulary. A fixed vocabulary needs no fit."""
        model = self._state.model
        if (vocabulary := model.vocabulary) is None:
            self.fixed_vocabulary_ = self.vocabulary is not None
            if (mapper := self._create_fixed_mapper()) is None:
                raise create_not_fitted_error(self)
            vocabulary = mapper.vocabulary
            model = self._state.model = replace(model, vocabulary=vocabulary)
        if not vocabulary.column_count:
            raise ValueError("empty vocabulary: vocabulary_ has no terms")
        return model, vocabulary

    def _create_fixed_mapper(self) -> VocabularyMapper | None:
        if self.vocabulary is None:
            return None
        self._check_parameters("vocabulary")
        check_terms = partial(warn_unmatchable_terms, self.lowercase)
        return VocabularyMapper(convert_vocabulary(self.vocabulary), check_terms)

    def _create_selection(self) -> AlphabeticalSelection:
        binary = is_binary(self.binary, self.dtype)
        return AlphabeticalSelection(
            self.min_df, self.max_df, self.max_features, binary, self.dtype
        )

    def _create_matrix_spec(
        self, vocabulary: Vocabulary, weighting: Weighting | None
    ) -> MatrixSpec:
        binary = is_binary(self.binary, self.dtype)
        return MatrixSpec(vocabulary.column_count, self._get_output_dtype(), binary, weighting)

    def _prepare_transform(self) -> tuple[VocabularyMapper, MatrixSpec]:
        is_first_use = self._state.model.vocabulary is None
        model, vocabulary = self._get_model()
        if weighting := self._get_weighting(model):
            weighting.check_column_count(vocabulary.column_count)
        check_terms = partial(warn_unmatchable_terms, self.lowercase) if is_first_use else None
        mapper = VocabularyMapper(
            vocabulary, warn_split_words if vocabulary.is_from_tokens else check_terms
        )
        return mapper, self._create_matrix_spec(vocabulary, weighting)

    def _get_term_settings(self) -> dict[str, Any]:
        settings = {
            name: "function" if callable(value := self._get_parameter(name)) else value
            for name in _TERM_PARAMETERS
        }
        if not isinstance(self.stop_words, str | None):
            settings["stop_words"] = frozenset(self.stop_words)
        return settings | {"ngram_range": tuple(self.ngram_range)}

    def __sklearn_is_fitted__(self) -> bool:
        if hasattr(type(self), "idf_"):
            return self._state.model.weighting is not None
        names = {name for name in vars(self) if name.endswith("_") and not name.startswith("_")}
        return self._state.model.vocabulary is not None or bool(names - {"fixed_vocabulary_"})

    def _get_fitted_fields(self) -> dict[str, Any]:
        return model_to_state(self._state.model)

    def _set_fitted_fields(self, fields: dict[str, Any]) -> None:
        self._state = FittedState(model_from_state(fields))


def _get_idf(vectorizer: BaseVocabularyVectorizer) -> Array:
    weighting = vectorizer._get_weighting(vectorizer._state.model)
    if weighting is None or weighting.idf is None:
        raise AttributeError("there is no idf_ when use_idf=False")
    return weighting.idf


def _set_idf(vectorizer: BaseVocabularyVectorizer, value: ArrayLike) -> None:
    model = vectorizer._state.model
    weighting = replace(
        vectorizer._get_assignable_weighting(model) or Weighting(), idf=np.asarray(value)
    )
    if vectorizer.vocabulary is not None or model.vocabulary:
        model, vocabulary = vectorizer._get_model()
        weighting.check_column_count(vocabulary.column_count)
    vectorizer._state.model = replace(model, weighting=weighting)


idf_property = property(
    _get_idf,
    _set_idf,
    doc="The inverse document frequency of each column. It can be edited or assigned.",
)


def create_fit_config(vectorizer: BaseVocabularyVectorizer) -> FitConfig:
    """Validate the parameters, and return all that a fit needs of them."""
    vectorizer._validate_for_fit()
    scheme, dtype = vectorizer._create_scheme(), vectorizer._get_output_dtype()
    mapper = vectorizer._create_fixed_mapper()
    return FitConfig(vectorizer._get_plan(), vectorizer._create_selection(), mapper, scheme, dtype)


def set_model(vectorizer: BaseVocabularyVectorizer, model: Model) -> None:
    """Replace the vectorizer's fitted state by the result of a fit."""
    vectorizer._state, vectorizer._stemmer_version = FittedState(model), None
    vectorizer.fixed_vocabulary_ = vectorizer.vocabulary is not None
    vectorizer._fitted_settings = vectorizer._get_term_settings()


def copy_for_worker[E: BaseTextEstimator](vectorizer: E) -> E:
    """Return a copy that transforms on one thread, without a progress bar or statistics."""
    worker_copy = copy(vectorizer)
    worker_copy.n_jobs = 1
    if worker_copy._get_parameter("progress"):
        worker_copy.progress = False
    if isinstance(worker_copy, BaseVocabularyVectorizer):
        worker_copy._state = FittedState(replace(worker_copy._state.model, statistics=None))
    return worker_copy

"""Okapi BM25, from text and from counts."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from .._analysis.bigrams import LONG_UNSEGMENTED_RUNS, find_word_bigrams
from .._analysis.ngrams import drop_stop_words
from .._analysis.stemming import StemmerParameter
from .._analysis.token_pattern import DEFAULT_PATTERN
from .._input.containers import open_documents
from .._model.model import Model
from .._model.weighting import BM25Scheme, Weighting
from .._pipeline.transform.documents import transform_documents
from .._storage.format_version import check_model_invariant
from .._utils.errors import create_not_fitted_error, create_parameter_error
from .._utils.typing import (
    Analyzer,
    BM25Method,
    DecodeError,
    Documents,
    DocumentTransform,
    InputOption,
    Matrix,
    StripAccents,
    Tokenizer,
    UnicodeMode,
)
from .base.matrix_transformer import BaseMatrixTransformer
from .base.validation import get_matrix_dtype
from .base.vocabulary_vectorizer import BaseVocabularyVectorizer, idf_property


def _create_bm25_scheme(estimator: BM25Vectorizer | BM25Transformer) -> BM25Scheme:
    estimator._check_parameters(*BM25Scheme._fields)
    method, k1, b = map(estimator._get_parameter, BM25Scheme._fields)
    return BM25Scheme(method, float(k1), float(b))


class BM25Vectorizer(BaseVocabularyVectorizer):
    r"""Convert documents to a sparse matrix of Okapi BM25 weights.

    `transform_queries(queries) @ X.T` scores each document of `X` for each query.

    Parameters
    ----------
    input : {"content", "filename", "file"}, default="content"
        What each document is: the text itself, a path to read, or an object with a `read` method.
    encoding : str, default="utf-8"
        The encoding of documents that are bytes or files.
    decode_error : {"strict", "ignore", "replace"}, default="strict"
        The error handler for bytes that are invalid in `encoding`, as in `bytes.decode`.
    strip_accents : {"ascii", "unicode"}, callable or None, default=None
        How accents are removed after lowercasing. "unicode" decomposes characters and drops the
        combining marks; "ascii" drops every non-ASCII character after decomposing.
    lowercase : bool, default=True
        Whether text is lowercased before tokenizing.
    preprocessor : callable or None, default=None
        Maps a decoded document to text. It replaces `lowercase` and `strip_accents`.
    tokenizer : "cjk", callable or None, default=None
        A callable maps preprocessed text to tokens, and replaces `token_pattern`. "cjk" forms
        overlapping character bigrams from Han, kana and Hangul (under `unicode="full"`, also Thai,
        Lao, Khmer and Myanmar), and applies `token_pattern` to the remaining text.
    stop_words : "english", collection of str or None, default=None
        Tokens to remove, before stemming. "english" selects `ENGLISH_STOP_WORDS`.
    token_pattern : str or None, default=r"(?u)\b\w\w+\b"
        The regular expression for a token. If it has a capturing group, the group is the token. A
        run of one character class is matched natively; see `explain`. The default matches two or
        more word characters.
    ngram_range : tuple of (int, int), default=(1, 1)
        The minimum and maximum n-gram length, both inclusive.
    analyzer : {"word", "char", "char_wb"} or callable, default="word"
        The unit of n-grams: words, characters, or characters within space-padded words. A callable
        maps a decoded document to its terms, and replaces all later stages. `tokenizer`,
        `token_pattern`, `stop_words` and `stemmer` apply only to "word".
    max_df : int or float, default=1.0
        Terms in more documents than this are pruned. An int is a count, and a float is a fraction
        of the documents.
    min_df : int or float, default=1
        Terms in fewer documents than this are pruned. An int is a count, and a float is a fraction
        of the documents.
    max_features : int or None, default=None
        The maximum number of terms. Those with the highest total counts are kept.
    vocabulary : mapping, iterable or None, default=None
        Fixed terms, which disable `min_df`, `max_df` and `max_features`. A mapping specifies each
        term's column index, a set is sorted, and any other iterable keeps its order.
    binary : bool, default=False
        Whether a term counts once per document, however often it occurs.
    dtype : dtype, default=np.float32
        np.float32 or np.float64.
    k1 : float, default=1.5
        Term frequency saturation, >= 0. With a larger value, repetitions add more weight.
    b : float, default=0.75
        The strength of document length normalization, from 0 to 1.
    method : {"lucene", "robertson", "atire"}, default="lucene"
        The BM25 variant. See Notes.
    n_jobs : int or None, default=None
        The maximum number of threads. None uses the cores available to the process, limited by
        `OMP_NUM_THREADS`; -1 uses all of them, and -2 all but one. A small input starts no threads.
    unicode : {"full", "nfc", "sklearn"}, default="full"
        "nfc" normalizes text to NFC and does not split words at combining marks. "full" also
        replaces presentation variants, and splits long runs of Chinese, Japanese, Thai, Lao, Khmer
        and Myanmar into bigrams, so use "nfc" for segmented text. "sklearn" produces scikit-learn's
        tokens. The modes are equivalent on ASCII text.
    stemmer : str, callable or None, default=None
        A Snowball language such as "english", which requires PyStemmer, or a callable from a word
        to its stem. A callable runs once per distinct word of a call, on one thread at a time,
        which may not be the caller's.
    progress : bool, default=False
        Whether to show a progress bar, which requires tqdm.

    Attributes
    ----------
    vocabulary_ : dict
        The column index of each term. It can be edited or assigned.
    fixed_vocabulary_ : bool
        Whether the terms came from the `vocabulary` parameter.
    document_frequency_ : int64 ndarray of shape (n_terms,)
        The number of fitted documents that contain each term.
    n_documents_ : int
        The number of fitted documents.
    idf_ : ndarray of shape (n_terms,)
        The inverse document frequency of each column.

    Notes
    -----
    For a term that occurs n times in a document and in df of N fitted documents, with
    `K = k1 * (1 - b + b * length / average_length)`, the weight is:

    - "lucene": `ln(1 + (N - df + 0.5) / (df + 0.5)) * n / (n + K)`
    - "robertson": `max(0, ln((N - df + 0.5) / (df + 0.5))) * n / (n + K)`
    - "atire": `ln(N / df) * (k1 + 1) * n / (n + K)`

    Zero weights are not stored. Changes to `k1`, `b` and `method` take effect without a refit.

    A document's length is the number of terms that the analyzer produced, including those without a
    column.

    The stages run in this order: decode, normalize and lowercase, strip accents, tokenize, remove
    stop words, stem, form n-grams. Token lists skip the stages up to and including tokenizing.

    Examples
    --------
    >>> from fastvec import BM25Vectorizer
    >>> vectorizer = BM25Vectorizer()
    >>> X = vectorizer.fit_transform(["red fox", "red red owl"])
    >>> scores = vectorizer.transform_queries(["owl", "red fox"]) @ X.T
    >>> scores.toarray().argmax(axis=1).tolist()
    [1, 0]
    """

    idf_ = idf_property

    def __init__(
        self,
        *,
        input: InputOption = "content",
        encoding: str = "utf-8",
        decode_error: DecodeError = "strict",
        strip_accents: StripAccents = None,
        lowercase: bool = True,
        preprocessor: DocumentTransform | None = None,
        tokenizer: Tokenizer = None,
        stop_words: Literal["english"] | Collection[str] | None = None,
        token_pattern: str | None = DEFAULT_PATTERN,
        ngram_range: tuple[int, int] = (1, 1),
        analyzer: Analyzer = "word",
        max_df: float = 1.0,
        min_df: float = 1,
        max_features: int | None = None,
        vocabulary: Mapping[Any, int] | Iterable[Any] | None = None,
        binary: bool = False,
        dtype: DTypeLike = np.float32,
        k1: float = 1.5,
        b: float = 0.75,
        method: BM25Method = "lucene",
        n_jobs: int | None = None,
        unicode: UnicodeMode = "full",
        stemmer: StemmerParameter | None = None,
        progress: bool = False,
    ) -> None:
        self._store_parameters(locals())

    def transform_queries(self, raw_documents: Documents) -> Matrix:
        """Return the term counts of queries, to multiply with document weights.

        A repeated word counts each time. Under `unicode="full"`, a word of an unsegmented script
        also counts as its bigrams if all of them are in the vocabulary.

        Parameters
        ----------
        raw_documents : iterable
            The queries, in any form that `transform` accepts.

        Returns
        -------
        CSR matrix of shape (n_queries, n_terms)
            Its product with `X.T` contains the BM25 scores.

        Raises
        ------
        NotFittedError
            If the estimator is not fitted.
        TypeError
            If a document has an unsupported type, or text and token lists are mixed.
        """
        (mapper, spec), plan = self._prepare_transform(), self._get_plan()
        spec = spec._replace(binary=False, weighting=None)

        def count_terms(queries: Documents) -> Matrix:
            corpus = self._open_corpus(queries, mapper.vocabulary)
            return transform_documents(corpus, mapper, spec, self.n_jobs)

        if plan.bigram_rule is not LONG_UNSEGMENTED_RUNS or plan.prepare:
            return count_terms(raw_documents)
        queries = self._materialize_documents(raw_documents)
        counts, bigram_lists = count_terms(queries), {}
        for row, query in enumerate(open_documents(queries, for_user_code=False)):
            if isinstance(query, str | bytes) and not query.isascii():
                tokens = self.build_tokenizer()(plan.normalizer(self.decode(query)))
                tokens = drop_stop_words(tokens, plan.stop_words)
                bigram_lists[row] = find_word_bigrams(tokens, lambda: self.vocabulary_)
        if any(bigram_lists.values()):
            counts += count_terms([bigram_lists.get(row, []) for row in range(counts.shape[0])])
        return counts

    def _create_scheme(self) -> BM25Scheme:
        return _create_bm25_scheme(self)

    def _get_output_dtype(self) -> np.dtype[Any]:
        if (dtype := get_matrix_dtype(self.dtype)).char not in "fd":
            raise create_parameter_error("dtype", "np.float32 or np.float64", self.dtype)
        return dtype

    def _get_weighting(self, model: Model) -> Weighting:
        if model.weighting is None:
            raise create_not_fitted_error(self)
        weighting, state = (
            self._create_scheme().update(model.weighting, model.statistics),
            self._state,
        )
        if weighting.idf is not model.weighting.idf and state.model is model:
            state.model = replace(model, weighting=weighting)
        return weighting


class BM25Transformer(BaseMatrixTransformer):
    """Convert a matrix of non-negative counts to Okapi BM25 weights.

    A document's length is the sum of its row.

    Parameters
    ----------
    k1 : float, default=1.5
        Term frequency saturation, >= 0. With a larger value, repetitions add more weight.
    b : float, default=0.75
        The strength of document length normalization, from 0 to 1.
    method : {"lucene", "robertson", "atire"}, default="lucene"
        The BM25 variant. See Notes.
    n_jobs : int or None, default=None
        The maximum number of threads. None uses the cores available to the process, limited by
        `OMP_NUM_THREADS`; -1 uses all of them, and -2 all but one. A small input starts no threads.

    Attributes
    ----------
    n_features_in_ : int
        The number of fitted columns.
    feature_names_in_ : object ndarray of shape (n_terms,)
        The column names, if the fitted input was a table with str names.
    document_frequency_ : ndarray of shape (n_terms,)
        The number of fitted documents that contain each term.
    n_documents_ : int
        The number of fitted documents.
    idf_ : ndarray of shape (n_terms,)
        The inverse document frequency of each column.
    total_length_ : float
        The sum of the fitted counts.
    method_ : str
        The `method` that `idf_` was computed with.

    Notes
    -----
    For a term that occurs n times in a document and in df of N fitted documents, with
    `K = k1 * (1 - b + b * length / average_length)`, the weight is:

    - "lucene": `ln(1 + (N - df + 0.5) / (df + 0.5)) * n / (n + K)`
    - "robertson": `max(0, ln((N - df + 0.5) / (df + 0.5))) * n / (n + K)`
    - "atire": `ln(N / df) * (k1 + 1) * n / (n + K)`

    Zero weights are not stored. Changes to `k1`, `b` and `method` take effect without a refit.

    Examples
    --------
    >>> from fastvec import BM25Transformer
    >>> BM25Transformer().fit_transform([[1, 0, 1], [0, 1, 2]]).toarray().round(2).tolist()
    [[0.3, 0.0, 0.08], [0.0, 0.25, 0.1]]
    """

    _fitted_attributes = (*BaseMatrixTransformer._fitted_attributes, "total_length_", "method_")
    _allows_negative_counts = False
    total_length_: float
    # The method that `idf_` was computed by.
    method_: str

    def __init__(
        self,
        *,
        k1: float = 1.5,
        b: float = 0.75,
        method: BM25Method = "lucene",
        n_jobs: int | None = None,
    ) -> None:
        self._store_parameters(locals())

    def _create_scheme(self) -> BM25Scheme:
        return _create_bm25_scheme(self)

    def _get_fitted_weighting(self) -> Weighting:
        scheme = self._create_scheme()._replace(method=self.method_)
        return scheme.create_weighting(
            np.asarray(self.idf_), self.total_length_ / self.n_documents_
        )

    def _get_weighting(self) -> Weighting:
        weighting = self._create_scheme().update(
            self._get_fitted_weighting(), self._get_statistics()
        )
        if weighting.idf_formula != self.method_:
            vars(self).update(idf_=weighting.idf, method_=weighting.idf_formula)
        return weighting

    def _set_fitted_fields(self, fields: dict[str, Any]) -> None:
        super()._set_fitted_fields(fields)
        if self.__sklearn_is_fitted__():
            has_counts = isinstance(self.document_frequency_, np.ndarray) and self.n_documents_ > 0
            check_model_invariant(has_counts and self.method_, "it lacks its counts")

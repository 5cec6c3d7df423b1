"""The hashing trick."""

from collections.abc import Collection, Iterator
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import DTypeLike

from .._analysis.stemming import StemmerParameter
from .._analysis.token_pattern import DEFAULT_PATTERN
from .._input.containers import classify_input
from .._model.weighting import Weighting
from .._pipeline.transform.column_mappers import HashMapper
from .._pipeline.transform.count_matrix import get_weight_dtype
from .._pipeline.transform.csr_assembly import MatrixSpec
from .._pipeline.transform.documents import transform_documents
from .._utils.typing import (
    Analyzer,
    DecodeError,
    Documents,
    DocumentTransform,
    InputOption,
    Matrix,
    Norm,
    StripAccents,
    Tokenizer,
    UnicodeMode,
)
from .base.batches import transform_batches
from .base.text_estimator import BaseTextEstimator
from .base.validation import get_matrix_dtype, is_binary
from .sklearn_conversion import convert_to_sklearn


class HashingVectorizer(BaseTextEstimator):
    r"""Convert documents to a sparse matrix whose column indices are hashes of terms.

    It has no vocabulary and needs no fit. A term has the same column and sign as in scikit-learn's
    class of the same name.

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
    n_features : int, default=1048576
        The number of columns, from 1 to 2,147,483,647. Fewer columns cause more hash collisions.
    binary : bool, default=False
        Whether a term counts once per document, however often it occurs.
    norm : {"l1", "l2"} or None, default="l2"
        The norm in which each nonzero row is scaled to 1. None disables scaling.
    alternate_sign : bool, default=True
        Whether a term's hash also determines its sign, so that collisions tend to cancel.
    dtype : dtype, default=np.float64
        The type of the matrix. With a `norm`, the result is always floating-point.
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

    Notes
    -----
    The stages run in this order: decode, normalize and lowercase, strip accents, tokenize, remove
    stop words, stem, form n-grams. Token lists skip the stages up to and including tokenizing.

    Examples
    --------
    >>> from fastvec import HashingVectorizer
    >>> vectorizer = HashingVectorizer(norm=None, alternate_sign=False)
    >>> X = vectorizer.transform(["red red owl"])
    >>> X.shape, sorted(X.data.tolist())
    ((1, 1048576), [1.0, 2.0])
    """

    n_features: int
    binary: bool
    norm: Norm
    alternate_sign: bool
    dtype: DTypeLike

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
        n_features: int = 2**20,
        binary: bool = False,
        norm: Norm = "l2",
        alternate_sign: bool = True,
        dtype: DTypeLike = np.float64,
        n_jobs: int | None = None,
        unicode: UnicodeMode = "full",
        stemmer: StemmerParameter | None = None,
        progress: bool = False,
    ) -> None:
        self._store_parameters(locals())

    def fit(self, X: Documents, y: object = None) -> Self:
        """Validate the parameters. The documents are not read.

        Parameters
        ----------
        X : iterable
            The documents, in any iterable, NumPy array, or pandas, Polars or Arrow column. Each is
            a str, bytes, a list of tokens or a missing value; see also `input`.
        y : object, default=None
            Ignored. Pipelines pass it.

        Returns
        -------
        self
            The estimator.

        Raises
        ------
        ValueError
            If a parameter is invalid, or `X` is a single str, bytes or dict.
        """
        classify_input(X)
        self._validate_for_fit()
        return self

    def partial_fit(self, X: Documents, y: object = None) -> Self:
        """Validate the parameters. The documents are not read.

        Parameters
        ----------
        X : iterable
            Ignored.
        y : object, default=None
            Ignored. Pipelines pass it.

        Returns
        -------
        self
            The estimator.

        Raises
        ------
        ValueError
            If a parameter is invalid.
        """
        self._check_parameters()
        return self

    def fit_transform(self, X: Documents, y: object = None) -> Matrix:
        """Validate the parameters, and return the matrix of the documents.

        Parameters
        ----------
        X : iterable
            The documents, in any iterable, NumPy array, or pandas, Polars or Arrow column. Each is
            a str, bytes, a list of tokens or a missing value; see also `input`.
        y : object, default=None
            Ignored. Pipelines pass it.

        Returns
        -------
        CSR matrix of shape (n_documents, n_features)
            One row per document, with sorted column indices.

        Raises
        ------
        ValueError
            If a parameter is invalid.
        TypeError
            If a document has an unsupported type, or text and token lists are mixed.
        """
        return self.fit(X, y).transform(X)

    def transform(self, X: Documents) -> Matrix:
        """Return the matrix of the documents.

        Parameters
        ----------
        X : iterable
            The documents, in any iterable, NumPy array, or pandas, Polars or Arrow column. Each is
            a str, bytes, a list of tokens or a missing value; see also `input`.

        Returns
        -------
        CSR matrix of shape (n_documents, n_features)
            One row per document, with sorted column indices.

        Raises
        ------
        TypeError
            If a document has an unsupported type, or text and token lists are mixed.
        """
        mapper, spec = self._prepare_transform()
        return transform_documents(self._open_corpus(X), mapper, spec, self.n_jobs)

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

    def to_sklearn(self, unicode: Literal["sklearn"] | None = None) -> Any:
        """Return the equivalent scikit-learn estimator.

        Parameters
        ----------
        unicode : "sklearn" or None, default=None
            "sklearn" converts a model of any `unicode` mode, and accepts that its tokens may differ
            on non-ASCII text.

        Returns
        -------
        sklearn.base.BaseEstimator
            An instance of scikit-learn's class of the same name.

        Raises
        ------
        ValueError
            If results could differ: for a `unicode` mode other than "sklearn", a `stemmer`,
            `tokenizer="cjk"`, a `dtype` in which counts could wrap, or an overridden method.
        ImportError
            If scikit-learn is not installed.
        """
        return convert_to_sklearn(self, unicode)

    def _prepare_transform(self) -> tuple[HashMapper, MatrixSpec]:
        self._check_parameters("n_features", "norm")
        column_count, dtype, weighting = int(self.n_features), get_matrix_dtype(self.dtype), None
        binary = is_binary(self.binary, dtype)
        if self.norm is not None:
            dtype, weighting = get_weight_dtype(dtype), Weighting(self.norm)
        return HashMapper(column_count, self.alternate_sign), MatrixSpec(
            column_count, dtype, binary, weighting
        )

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags

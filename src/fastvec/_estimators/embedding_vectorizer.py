"""Document vectors from word vectors."""

import os
from collections.abc import Collection
from functools import partial
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from .._analysis.stemming import StemmerParameter
from .._analysis.token_pattern import WORDS_PATTERN
from .._embeddings.pooling import pool_vectors
from .._embeddings.word_vectors import WordVectors
from .._kernels.matrix.csr_builder import CsrChunk
from .._model.statistics import TermStatistics
from .._model.vocabulary import Vocabulary
from .._model.weighting import TfidfScheme, Weighting
from .._pipeline.corpus_pass import Corpus
from .._pipeline.fit.diagnostics import warn_split_words
from .._pipeline.fit.statistics import compute_statistics
from .._pipeline.transform.column_mappers import VocabularyMapper
from .._pipeline.transform.documents import count_rows
from .._utils.errors import create_not_fitted_error, warn
from .._utils.thread_pool import ThreadPool
from .._utils.typing import (
    Array,
    DecodeError,
    Documents,
    DocumentTransform,
    FloatArray,
    InputOption,
    Norm,
    ObjectArray,
    Path,
    StripAccents,
    Tokenizer,
    UnicodeMode,
)
from .base.text_estimator import BaseTextEstimator


def build_dimension_names(estimator: object, wv: WordVectors) -> ObjectArray:
    prefix = type(estimator).__name__.lower()
    return np.array([f"{prefix}{dimension}" for dimension in range(wv.vector_size)], object)


def warn_no_matching_key(wv: WordVectors, parameter: str, consequence: str, token: str) -> None:
    keys = f"a key is {wv.index_to_key[0][:60]!r}" if len(wv) else "there are no keys"
    warn(
        f"No token matches a key of {parameter}, so {consequence}. A token is {token[:60]!r}, and "
        f"{keys}. Check lowercase, token_pattern and stemmer."
    )


class _VectorFile(NamedTuple):
    path: str
    vectors: WordVectors
    # The inode, size and timestamps when the file was read.
    signature: tuple[int, ...] = ()


class EmbeddingVectorizer(BaseTextEstimator):
    r"""Convert each document to a dense row by pooling the vectors of its words.

    A token matches the key that equals it. Otherwise it matches the first key that equals it after
    `lowercase` and `strip_accents`, so `berlin` matches `Berlin`. With a `stemmer`, the last
    alternative is the first key with the token's stem.

    Parameters
    ----------
    vectors : WordVectors, str or path-like
        The word vectors, or a file for `WordVectors.load`. A fit reads the file again if it has
        changed. Clones share the vectors, and a saved model contains them.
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
    token_pattern : str or None, default=r"(?u)\b\w+\b"
        The regular expression for a token. If it has a capturing group, the group is the token. A
        run of one character class is matched natively; see `explain`. The default matches one or
        more word characters.
    weighting : {"mean", "sum", "tfidf"}, default="mean"
        How the vectors are pooled. "tfidf" is a mean weighted by ln((N + 1) / (df + 1)) + 1, for a
        word in df of N fitted documents. Only "tfidf" requires a fit.
    norm : {"l1", "l2"} or None, default=None
        The norm in which each nonzero row is scaled to 1. None disables scaling.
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
    coverage_ : float
        The fraction of the fitted tokens that have vectors, excluding stop words.
    idf_ : ndarray of shape (n_keys,)
        The inverse document frequency of each key. It exists only under `weighting="tfidf"`.

    Examples
    --------
    >>> from fastvec import EmbeddingVectorizer, WordVectors
    >>> vectors = WordVectors(["red", "Fox"], [[1, 0], [0, 1]])
    >>> vectorizer = EmbeddingVectorizer(vectors)
    >>> vectorizer.fit_transform(["red fox", "red owl"]).tolist()
    [[0.5, 0.5], [1.0, 0.0]]
    >>> vectorizer.coverage_
    0.75
    """

    analyzer = "word"
    vectors: WordVectors | Path
    weighting: str
    norm: Norm
    coverage_: float
    idf_: Array
    # The checksum of the keys that `idf_` belongs to.
    _keys_checksum: int | None = None
    # False in a format-1 model with a stemmer, until it is refitted.
    _stems_keys = True
    _vector_file: _VectorFile | None = None

    _fitted_attributes = ("coverage_", "idf_")
    _transient_attributes = (*BaseTextEstimator._transient_attributes, "_vector_file")

    def __init__(
        self,
        vectors: WordVectors | Path,
        *,
        input: InputOption = "content",
        encoding: str = "utf-8",
        decode_error: DecodeError = "strict",
        strip_accents: StripAccents = None,
        lowercase: bool = True,
        preprocessor: DocumentTransform | None = None,
        tokenizer: Tokenizer = None,
        stop_words: Literal["english"] | Collection[str] | None = None,
        token_pattern: str | None = WORDS_PATTERN,
        weighting: Literal["mean", "sum", "tfidf"] = "mean",
        norm: Norm = None,
        n_jobs: int | None = None,
        unicode: UnicodeMode = "full",
        stemmer: StemmerParameter | None = None,
        progress: bool = False,
    ) -> None:
        self._store_parameters(locals())

    def fit(self, raw_documents: Documents, y: object = None) -> Self:
        """Compute `coverage_` and, under `weighting="tfidf"`, `idf_`.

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
            If a parameter or the vector file is invalid, or there are no vectors.
        TypeError
            If a document has an unsupported type, or text and token lists are mixed.
        """
        self._fit(raw_documents, keep_rows=False)
        return self

    def fit_transform(self, raw_documents: Documents, y: object = None) -> FloatArray:
        """Fit on the documents and return their vectors, reading them once.

        Parameters
        ----------
        raw_documents : iterable
            The documents, in any iterable, NumPy array, or pandas, Polars or Arrow column. Each is
            a str, bytes, a list of tokens or a missing value; see also `input`.
        y : object, default=None
            Ignored. Pipelines pass it.

        Returns
        -------
        float32 ndarray of shape (n_documents, vector_size)
            One row per document. It is zero if no token has a vector.

        Raises
        ------
        ValueError
            If a parameter or the vector file is invalid, or there are no vectors.
        TypeError
            If a document has an unsupported type, or text and token lists are mixed.
        """
        return self._fit(raw_documents, keep_rows=True)

    def transform(self, raw_documents: Documents) -> FloatArray:
        """Return the pooled vector of each document.

        Parameters
        ----------
        raw_documents : iterable
            The documents, in any iterable, NumPy array, or pandas, Polars or Arrow column. Each is
            a str, bytes, a list of tokens or a missing value; see also `input`.

        Returns
        -------
        float32 ndarray of shape (n_documents, vector_size)
            One row per document. It is zero if no token has a vector.

        Raises
        ------
        NotFittedError
            If `weighting="tfidf"` and there is no `idf_`.
        ValueError
            If `idf_` was fitted for other keys, or a sum overflows float32.
        TypeError
            If a document has an unsupported type, or text and token lists are mixed.
        """
        self._check_parameters("weighting", "norm")
        if (uses_idf := self.weighting == "tfidf") and not hasattr(self, "idf_"):
            raise create_not_fitted_error(self)
        wv = self._get_word_vectors()
        if uses_idf and self._keys_checksum not in (None, wv._keys_checksum):
            raise ValueError("idf_ was fitted for the keys of other vectors: call fit again")
        mapper = self._create_mapper(wv, self._stems_keys)
        with ThreadPool(self.n_jobs) as pool:
            chunks = count_rows(self._open_corpus(raw_documents, mapper.vocabulary), mapper, pool)
            return self._pool_vectors(chunks, wv, self.idf_ if uses_idf else None, pool)

    def coverage(self, raw_documents: Documents) -> float:
        """Return the fraction of the tokens that have vectors, excluding stop words.

        Parameters
        ----------
        raw_documents : iterable
            The documents, in any iterable, NumPy array, or pandas, Polars or Arrow column. Each is
            a str, bytes, a list of tokens or a missing value; see also `input`.

        Returns
        -------
        float
            From 0 to 1. It is 0 if there are no tokens.

        Raises
        ------
        TypeError
            If a document has an unsupported type, or text and token lists are mixed.
        """
        mapper = self._create_mapper(self._get_word_vectors(), self._stems_keys)
        with ThreadPool(self.n_jobs) as pool:
            corpus = self._open_corpus(raw_documents, mapper.vocabulary)
            return _compute_coverage(compute_statistics(corpus, mapper, pool)[0])

    def get_feature_names_out(self, input_features: object = None) -> ObjectArray:
        """Return a name for each dimension.

        Parameters
        ----------
        input_features : object, default=None
            Ignored. Pipelines pass it.

        Returns
        -------
        object ndarray of shape (vector_size,)
            The lowercase class name, followed by the index of the dimension.
        """
        return build_dimension_names(self, self._get_word_vectors())

    def _fit(self, documents: Documents, keep_rows: bool) -> FloatArray:
        self._validate_for_fit()
        file = None if isinstance(self.vectors, WordVectors) else self._load_vector_file()
        wv, idf = file.vectors if file else self._get_word_vectors(), None
        on_no_match = partial(warn_no_matching_key, wv, "vectors", "all rows are zero")
        mapper = self._create_mapper(wv, stems_keys=True)._replace(on_no_match=on_no_match)
        with ThreadPool(self.n_jobs) as pool:
            corpus = self._open_corpus(documents, mapper.vocabulary)
            statistics, build_rows = compute_statistics(corpus, mapper, pool, keep_rows)
            if self.weighting == "tfidf":
                idf = TfidfScheme().fit(statistics, np.dtype(np.float64), pool).idf
            rows = self._pool_vectors(
                build_rows(mapper.vocabulary.column_of_node, len(wv)), wv, idf, pool
            )
        self.coverage_, self._vector_file = _compute_coverage(statistics), file
        self._stems_keys, self._stemmer_version = True, None
        if idf is None:
            vars(self).pop("idf_", None)
        else:
            self.idf_, self._keys_checksum = idf, wv._keys_checksum
        return rows

    def _open_corpus(self, documents: Documents, vocabulary: Vocabulary | None = None) -> Corpus:
        return super()._open_corpus(documents, vocabulary)._replace(has_vector_keys=True)

    def _create_mapper(self, wv: WordVectors, stems_keys: bool) -> VocabularyMapper:
        if not len(wv):
            raise ValueError("empty vocabulary: the vectors have no words")
        stemmer = self._get_parameter("stemmer") if stems_keys else None
        return VocabularyMapper(
            wv._get_cached_vocabulary(self._build_normalizer(), stemmer), warn_split_words
        )

    def _pool_vectors(
        self, chunks: list[CsrChunk], wv: WordVectors, idf: Array | None, pool: ThreadPool
    ) -> FloatArray:
        if idf is not None:
            Weighting(idf=np.asarray(idf)).check_column_count(len(wv))
            idf = np.ascontiguousarray(idf, np.float64)
        return pool_vectors(chunks, wv.vectors, pool, idf, self.weighting != "sum", self.norm)

    def _get_word_vectors(self) -> WordVectors:
        if isinstance(self.vectors, WordVectors):
            return self.vectors
        self._check_parameters("vectors")
        file = self._vector_file
        if file is None or file.path != os.fspath(self.vectors):
            file = self._vector_file = self._load_vector_file()
        return file.vectors

    def _load_vector_file(self) -> _VectorFile:
        """Read the file `vectors`, unless it is cached and is unchanged or no longer exists."""
        assert not isinstance(self.vectors, WordVectors)
        path, file = os.fspath(self.vectors), self._vector_file
        signature: tuple[int, ...] = ()
        if os.path.isfile(path):
            status = os.stat(path)
            signature = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if file and file.path == path and signature in ((), file.signature):
            return file
        return _VectorFile(path, WordVectors.load(path), signature)

    def _has_vector_file(self) -> bool:
        """Whether `vectors` is the path of a file that is cached or exists."""
        if not isinstance(self.vectors, str | os.PathLike):
            return False
        path = os.fspath(self.vectors)
        return (self._vector_file is not None and self._vector_file.path == path) or os.path.exists(
            path
        )

    def __sklearn_clone__(self) -> Self:
        """Clones share the vectors, even those read from a path, which is then read only once."""
        from sklearn.base import clone

        estimator = type(self)(
            **{
                name: clone(value, safe=False)
                for name, value in self.get_params(deep=False).items()
            }
        )
        if self._has_vector_file():
            self._get_word_vectors()
            estimator._vector_file = self._load_vector_file()
        return self._copy_extra_parameters(estimator)

    def __sklearn_is_fitted__(self) -> bool:
        return self.weighting != "tfidf" or hasattr(self, "idf_")

    def _build_pickle_state(self, attributes: dict[str, Any]) -> dict[str, Any]:
        """The vectors replace their path, which may contain private directory names."""
        state = super()._build_pickle_state(attributes)
        if self._has_vector_file():
            state["vectors"] = self._get_word_vectors()
        return state

    def _build_file_state(self) -> dict[str, Any]:
        state = super()._build_file_state()
        state["_fastvec"] |= self._get_word_vectors()._to_state()
        return state | {"vectors": None}

    def _set_fitted_fields(self, fields: dict[str, Any]) -> None:
        if "word_vectors" in fields:
            wv = WordVectors._from_state(fields)
            if self.vectors is None:
                self.vectors = wv
            else:  # Format 1 stored the path too.
                self._vector_file = _VectorFile(os.fspath(self.vectors), wv)  # type: ignore[arg-type]


def _compute_coverage(statistics: TermStatistics) -> float:
    return int(statistics.term_frequency.sum()) / max(1, statistics.total_length)

"""Token ids and one-hot rows, for neural networks."""

from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._analysis.stemming import StemmerParameter
from .._analysis.token_pattern import WORDS_PATTERN
from .._kernels.matrix.csr_builder import CsrChunk
from .._model.model import Model
from .._model.vocabulary import Vocabulary
from .._pipeline.fit.diagnostics import warn_split_words
from .._pipeline.fit.feature_selection import FrequencySelection
from .._pipeline.fit.model import FitConfig, build_model
from .._pipeline.fit.statistics import compute_statistics
from .._pipeline.transform.column_mappers import VocabularyMapper
from .._pipeline.transform.csr_assembly import allocate_csr, wrap_csr
from .._pipeline.transform.token_ids import (
    FIRST_ID,
    RESERVED_TOKENS,
    Encoded,
    concatenate_ids,
    encode_documents,
    pad_ids,
)
from .._storage.model_schema import model_from_state, model_to_state
from .._utils.errors import create_not_fitted_error
from .._utils.thread_pool import ThreadPool
from .._utils.typing import (
    Array,
    DecodeError,
    Documents,
    DocumentTransform,
    InputOption,
    Matrix,
    ObjectArray,
    OffsetArray,
    StripAccents,
    Tokenizer,
    UnicodeMode,
)
from .base import fitted_attributes
from .base.fitted_attributes import FittedState
from .base.text_estimator import BaseTextEstimator
from .base.validation import CONSTRAINTS, require_choice


class TokenEncoder(BaseTextEstimator):
    r"""Convert documents to sequences of token ids.

    Id 0 is padding and id 1 is an unknown token. The vocabulary follows from id 2, in descending
    order of frequency. Ties are broken by term.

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
    token_pattern : str or None, default=r"(?u)\b\w+\b"
        The regular expression for a token. If it has a capturing group, the group is the token. A
        run of one character class is matched natively; see `explain`. The default matches one or
        more word characters.
    analyzer : {"word", "char"}, default="word"
        Whether tokens are words or characters. Under "char", a run of whitespace is one space.
    min_df : int or float, default=1
        Terms in fewer documents than this are pruned. An int is a count, and a float is a fraction
        of the documents.
    max_features : int or None, default=None
        The maximum number of tokens, excluding ids 0 and 1. The most frequent are kept.
    length : int or None, default=None
        The number of columns that `transform` returns. None uses the length of the longest document
        in each call.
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
        The id of each token. It can be edited or assigned.
    document_frequency_ : int64 ndarray of shape (n_tokens,)
        The number of fitted documents that contain each token, starting with id 2.
    n_documents_ : int
        The number of fitted documents.

    Examples
    --------
    >>> from fastvec import TokenEncoder
    >>> encoder = TokenEncoder(length=4).fit(["red fox", "red red owl"])
    >>> ids = encoder.transform(["red owl flies"])
    >>> ids.tolist()
    [[2, 4, 1, 0]]
    >>> encoder.inverse_transform(ids)
    [['red', 'owl', '<unk>']]
    """

    min_df: float
    max_features: int | None
    length: int | None
    vocabulary_ = fitted_attributes.vocabulary_property
    document_frequency_ = fitted_attributes.document_frequency_property
    n_documents_ = fitted_attributes.document_count_property

    _constraints = CONSTRAINTS | {"analyzer": require_choice("word", "char")}
    _transient_attributes = (*BaseTextEstimator._transient_attributes, "_state")
    # Format 1 stored this after a failed call on an unfitted encoder.
    _fitted_attributes = ("fixed_vocabulary_",)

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
        token_pattern: str | None = WORDS_PATTERN,
        analyzer: Literal["word", "char"] = "word",
        min_df: float = 1,
        max_features: int | None = None,
        length: int | None = None,
        n_jobs: int | None = None,
        unicode: UnicodeMode = "full",
        stemmer: StemmerParameter | None = None,
        progress: bool = False,
    ) -> None:
        self._store_parameters(locals())

    def fit(self, raw_documents: Documents, y: object = None) -> Self:
        """Learn the vocabulary. The documents are read once, in batches.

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
        self._validate_for_fit()
        corpus = self._open_corpus(raw_documents)
        config = FitConfig(corpus.plan, FrequencySelection(self.min_df, 0, self.max_features))
        with ThreadPool(self.n_jobs) as pool:
            model, _ = build_model(compute_statistics(corpus, None, pool)[0], config, pool)
        self._state, self._stemmer_version = FittedState(model, FIRST_ID), None
        return self

    def fit_transform(self, raw_documents: Documents, y: object = None) -> NDArray[np.int32]:
        """Learn the vocabulary, and return the ids of the documents.

        An input that can be read only once is kept in memory between the two passes.

        Parameters
        ----------
        raw_documents : iterable
            The documents, in any iterable, NumPy array, or pandas, Polars or Arrow column. Each is
            a str, bytes, a list of tokens or a missing value; see also `input`.
        y : object, default=None
            Ignored. Pipelines pass it.

        Returns
        -------
        int32 ndarray of shape (n_documents, length)
            Token ids, padded on the right with 0. Longer documents are truncated.

        Raises
        ------
        ValueError
            If a parameter is invalid, or no term remains.
        TypeError
            If a document has an unsupported type, or text and token lists are mixed.
        """
        documents = self._materialize_documents(raw_documents)
        return self.fit(documents).transform(documents)

    def transform(self, raw_documents: Documents) -> NDArray[np.int32]:
        """Return a fixed-length row of ids for each document.

        Parameters
        ----------
        raw_documents : iterable
            The documents, in any iterable, NumPy array, or pandas, Polars or Arrow column. Each is
            a str, bytes, a list of tokens or a missing value; see also `input`.

        Returns
        -------
        int32 ndarray of shape (n_documents, length)
            Token ids, padded on the right with 0. Longer documents are truncated.

        Raises
        ------
        NotFittedError
            If the estimator is not fitted.
        TypeError
            If a document has an unsupported type, or text and token lists are mixed.
        """
        self._check_parameters("length")
        length = self.length and int(self.length)
        with ThreadPool(self.n_jobs) as pool:
            return pad_ids(self._encode_chunks(raw_documents, pool, length), length, pool)

    def encode(self, raw_documents: Documents) -> Encoded:
        """Return the ids of all documents in one array, without padding or truncation.

        Parameters
        ----------
        raw_documents : iterable
            The documents, in any iterable, NumPy array, or pandas, Polars or Arrow column. Each is
            a str, bytes, a list of tokens or a missing value; see also `input`.

        Returns
        -------
        named tuple of (ids, offsets)
            An int32 and an int64 array. Document i has `ids[offsets[i]:offsets[i + 1]]`.

        Raises
        ------
        NotFittedError
            If the estimator is not fitted.
        TypeError
            If a document has an unsupported type, or text and token lists are mixed.

        Examples
        --------
        >>> from fastvec import TokenEncoder
        >>> documents = ["red fox", "red red owl"]
        >>> ids, offsets = TokenEncoder().fit(documents).encode(documents)
        >>> ids.tolist(), offsets.tolist()
        ([2, 3, 2, 2, 4], [0, 2, 5])
        """
        with ThreadPool(self.n_jobs) as pool:
            return concatenate_ids(self._encode_chunks(raw_documents, pool, None), pool)

    def one_hot(self, raw_documents: Documents) -> tuple[Matrix, OffsetArray]:
        """Return a one-hot row for each token, without padding or truncation.

        Parameters
        ----------
        raw_documents : iterable
            The documents, in any iterable, NumPy array, or pandas, Polars or Arrow column. Each is
            a str, bytes, a list of tokens or a missing value; see also `input`.

        Returns
        -------
        matrix : float32 CSR matrix of shape (n_tokens, n_ids)
            Each row has a 1 in the column of its token's id.
        offsets : int64 ndarray of shape (n_documents + 1,)
            Document i has the rows from `offsets[i]` up to `offsets[i + 1]`.

        Raises
        ------
        NotFittedError
            If the estimator is not fitted.
        TypeError
            If a document has an unsupported type, or text and token lists are mixed.
        """
        ids, offsets = self.encode(raw_documents)
        data, indices, indptr = allocate_csr(len(ids), len(ids), np.dtype(np.float32))
        data[:], indices[:], indptr[:] = 1, ids, np.arange(len(indptr), dtype=indptr.dtype)
        return wrap_csr(
            data, indices, indptr, FIRST_ID + self._get_vocabulary().column_count
        ), offsets

    def inverse_transform(self, ids: Encoded | Array | Sequence[ArrayLike]) -> list[Any]:
        """Convert ids to tokens. Padding is omitted, and id 1 becomes `"<unk>"`.

        Parameters
        ----------
        ids : array-like of int, sequence of such, or the result of `encode`
            One sequence of ids, or several.

        Returns
        -------
        list of str, or list of list of str
            The tokens of one sequence, or a list of tokens for each of several.

        Raises
        ------
        NotFittedError
            If the estimator is not fitted.
        ValueError
            If an id is out of range or is not an integer.
        """
        terms = self._get_vocabulary().term_of_column
        if isinstance(ids, Encoded):
            ids = [ids.ids[start:stop] for start, stop in pairwise(ids.offsets)]

        def decode_ids(sequence: object) -> list[str]:
            row = np.asarray(sequence)
            if row.size and (row.ndim != 1 or row.dtype.kind not in "iu"):
                raise ValueError("ids must be a sequence of integers, or several such sequences")
            if row.size and not 0 <= row.min() <= row.max() < FIRST_ID + len(terms):
                raise ValueError(f"ids must be from 0 to {FIRST_ID + len(terms) - 1}")
            return [
                terms[id - FIRST_ID] if id >= FIRST_ID else RESERVED_TOKENS[id]
                for id in row.tolist()
                if id
            ]

        is_nested = len(ids) and np.ndim(next(iter(ids)))
        return [decode_ids(row) for row in ids] if is_nested else decode_ids(ids)

    def get_feature_names_out(self, input_features: object = None) -> ObjectArray:
        """Return the token of each id, which is also that of each column of `one_hot`.

        Parameters
        ----------
        input_features : object, default=None
            Ignored. Pipelines pass it.

        Returns
        -------
        object ndarray of shape (n_ids,)
            `"<pad>"`, `"<unk>"` and then the vocabulary.

        Raises
        ------
        NotFittedError
            If the estimator is not fitted.
        """
        return np.concatenate(
            [np.array(RESERVED_TOKENS, object), self._get_vocabulary().term_of_column]
        )

    @cached_property
    def _state(self) -> FittedState:
        return FittedState(Model(), FIRST_ID)

    def _get_vocabulary(self) -> Vocabulary:
        if (vocabulary := self._state.model.vocabulary) is None:
            raise create_not_fitted_error(self)
        if not vocabulary.column_count:
            raise ValueError("empty vocabulary: vocabulary_ has no terms")
        return vocabulary

    def _encode_chunks(
        self, documents: Documents, pool: ThreadPool, length: int | None
    ) -> list[CsrChunk]:
        vocabulary = self._get_vocabulary()
        mapper = VocabularyMapper(
            vocabulary, warn_split_words if vocabulary.is_from_tokens else None
        )
        return encode_documents(self._open_corpus(documents, vocabulary), mapper, pool, length)

    def __sklearn_is_fitted__(self) -> bool:
        return self._state.model.vocabulary is not None

    def _get_fitted_fields(self) -> dict[str, Any]:
        return model_to_state(self._state.model)

    def _set_fitted_fields(self, fields: dict[str, Any]) -> None:
        self._state = FittedState(model_from_state(fields), FIRST_ID)

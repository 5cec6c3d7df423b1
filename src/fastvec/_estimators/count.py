"""Bag of words."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import DTypeLike

from .._analysis.stemming import StemmerParameter
from .._analysis.token_pattern import DEFAULT_PATTERN
from .._utils.typing import (
    Analyzer,
    DecodeError,
    Documents,
    DocumentTransform,
    InputOption,
    StripAccents,
    Tokenizer,
    UnicodeMode,
)
from .base.overrides import find_overrides
from .base.vocabulary_vectorizer import BaseVocabularyVectorizer
from .sklearn_conversion import convert_to_sklearn


class CountVectorizer(BaseVocabularyVectorizer):
    r"""Convert documents to a sparse matrix of term counts.

    It accepts the parameters of scikit-learn's class of the same name.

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
    dtype : dtype, default=np.int64
        The type of the matrix. A count that does not fit raises OverflowError.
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

    Notes
    -----
    The stages run in this order: decode, normalize and lowercase, strip accents, tokenize, remove
    stop words, stem, form n-grams. Token lists skip the stages up to and including tokenizing.

    Learned columns are in alphabetical order. Results do not depend on the input container or on
    `n_jobs`. Several threads may call `transform` at once.

    Examples
    --------
    >>> from fastvec import CountVectorizer
    >>> vectorizer = CountVectorizer()
    >>> vectorizer.fit_transform(["red fox", "red red owl"]).toarray()
    array([[1, 0, 1],
           [0, 1, 2]])
    >>> vectorizer.vocabulary_
    {'fox': 0, 'owl': 1, 'red': 2}
    """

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
        dtype: DTypeLike = np.int64,
        n_jobs: int | None = None,
        unicode: UnicodeMode = "full",
        stemmer: StemmerParameter | None = None,
        progress: bool = False,
    ) -> None:
        self._store_parameters(locals())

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
        # scikit-learn's CountVectorizer, unlike its TfidfVectorizer, fits through `fit_transform`.
        is_count = self._fastvec_class is CountVectorizer
        if not (is_count and "fit_transform" in find_overrides(self, CountVectorizer)):
            return super().fit(raw_documents)
        self.fit_transform(raw_documents)
        return self

    def to_sklearn(self, unicode: Literal["sklearn"] | None = None) -> Any:
        """Return the equivalent scikit-learn estimator, without a refit.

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
            `tokenizer="cjk"`, a non-default `tf` or `idf`, a `dtype` in which counts could wrap, an
            overridden method, or terms learned from token lists that preprocessing would alter.
        NotFittedError
            If the estimator requires a fit.
        ImportError
            If scikit-learn is not installed.
        """
        return convert_to_sklearn(self, unicode)

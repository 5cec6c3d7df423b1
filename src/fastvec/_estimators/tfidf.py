"""TF-IDF, from text and from counts."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from .._analysis.stemming import StemmerParameter
from .._analysis.token_pattern import DEFAULT_PATTERN
from .._model.model import Model
from .._model.weighting import TfidfScheme, Weighting
from .._pipeline.transform.count_matrix import get_weight_dtype
from .._utils.errors import create_not_fitted_error, create_parameter_error, warn
from .._utils.typing import (
    Analyzer,
    DecodeError,
    DocumentTransform,
    InputOption,
    Norm,
    StripAccents,
    Tokenizer,
    UnicodeMode,
)
from .base.matrix_transformer import BaseMatrixTransformer
from .base.validation import get_matrix_dtype
from .base.vocabulary_vectorizer import idf_property
from .count import CountVectorizer
from .sklearn_conversion import convert_to_sklearn


def _create_tfidf_scheme(estimator: TfidfVectorizer | TfidfTransformer) -> TfidfScheme:
    estimator._check_parameters("norm", "tf", "idf")
    scheme = TfidfScheme(*map(estimator._get_parameter, TfidfScheme._fields))
    if scheme.tf == "relative" and scheme.sublinear_tf:
        raise create_parameter_error(
            "sublinear_tf", "False when tf='relative'", scheme.sublinear_tf
        )
    return scheme


class TfidfVectorizer(CountVectorizer):
    r"""Convert documents to a sparse matrix of TF-IDF weights.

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
    dtype : dtype, default=np.float64
        np.float32 or np.float64. Any other type causes a warning, and is replaced by one of them.
    norm : {"l1", "l2"} or None, default="l2"
        The norm in which each nonzero row is scaled to 1. None disables scaling.
    use_idf : bool, default=True
        Whether term frequencies are multiplied by the inverse document frequency.
    smooth_idf : bool, default=True
        Whether 1 is added to both N and df in the `idf` formula.
    sublinear_tf : bool, default=False
        Whether a count n is replaced by 1 + ln(n). It requires `tf="count"`.
    tf : {"count", "relative"}, default="count"
        The term frequency: the count, or the count divided by the document's length.
    idf : {"sklearn", "textbook"}, default="sklearn"
        For a term in df of N fitted documents, "sklearn" is ln(N / df) + 1 and "textbook" is ln(N /
        df). Under "textbook", a term in no document has weight zero, and zero weights are not
        stored.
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
        The inverse document frequency of each column. It is absent if `use_idf=False`.

    Notes
    -----
    The stages run in this order: decode, normalize and lowercase, strip accents, tokenize, remove
    stop words, stem, form n-grams. Token lists skip the stages up to and including tokenizing.

    A document's length is the number of terms that the analyzer produced, including those without a
    column.

    Changes to `norm`, `use_idf`, `smooth_idf`, `sublinear_tf`, `tf` and `idf` take effect at the
    next fit. Changes to the text parameters, `binary` and `dtype` take effect immediately.

    Examples
    --------
    >>> from fastvec import TfidfVectorizer
    >>> vectorizer = TfidfVectorizer()
    >>> vectorizer.fit_transform(["red fox", "red red owl"]).toarray().round(2)
    array([[0.81, 0.  , 0.58],
           [0.  , 0.57, 0.82]])
    >>> vectorizer.get_feature_names_out().tolist()
    ['fox', 'owl', 'red']
    """

    tf, idf = "count", "sklearn"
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
        dtype: DTypeLike = np.float64,
        norm: Norm = "l2",
        use_idf: bool = True,
        smooth_idf: bool = True,
        sublinear_tf: bool = False,
        tf: Literal["count", "relative"] = "count",
        idf: Literal["sklearn", "textbook"] = "sklearn",
        n_jobs: int | None = None,
        unicode: UnicodeMode = "full",
        stemmer: StemmerParameter | None = None,
        progress: bool = False,
    ) -> None:
        self._store_parameters(locals())

    def _create_scheme(self) -> TfidfScheme:
        return _create_tfidf_scheme(self)

    def _validate_for_fit(self) -> None:
        super()._validate_for_fit()
        if self.dtype not in (np.float64, np.float32):
            warn(
                f"TF-IDF weights are np.float64 or np.float32, so dtype={self.dtype!r} gives "
                f"np.{self._get_output_dtype().name}"
            )

    def _get_output_dtype(self) -> np.dtype[Any]:
        return get_weight_dtype(get_matrix_dtype(self.dtype))

    def _get_weighting(self, model: Model) -> Weighting:
        if model.weighting is None:
            raise create_not_fitted_error(self)
        return model.weighting

    def _get_assignable_weighting(self, model: Model) -> Weighting:
        if not (scheme := self._create_scheme()).use_idf:
            raise ValueError("idf_ cannot be set when use_idf=False")
        return model.weighting or scheme.create_weighting(None)


class TfidfTransformer(BaseMatrixTransformer):
    """Convert a matrix of counts to TF-IDF weights.

    A document's length is the sum of its row.

    Parameters
    ----------
    norm : {"l1", "l2"} or None, default="l2"
        The norm in which each nonzero row is scaled to 1. None disables scaling.
    use_idf : bool, default=True
        Whether term frequencies are multiplied by the inverse document frequency.
    smooth_idf : bool, default=True
        Whether 1 is added to both N and df in the `idf` formula.
    sublinear_tf : bool, default=False
        Whether a count n is replaced by 1 + ln(n). It requires `tf="count"`.
    tf : {"count", "relative"}, default="count"
        The term frequency: the count, or the count divided by the document's length.
    idf : {"sklearn", "textbook"}, default="sklearn"
        For a term in df of N fitted documents, "sklearn" is ln(N / df) + 1 and "textbook" is ln(N /
        df). Under "textbook", a term in no document has weight zero, and zero weights are not
        stored.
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
        The inverse document frequency of each column. It is absent if `use_idf=False`.

    Notes
    -----
    Changes to `norm`, `sublinear_tf` and `tf` take effect immediately. `idf_` changes only at the
    next fit.

    Examples
    --------
    >>> from fastvec import TfidfTransformer
    >>> TfidfTransformer().fit_transform([[1, 0, 1], [0, 1, 2]]).toarray().round(2)
    array([[0.81, 0.  , 0.58],
           [0.  , 0.57, 0.82]])
    """

    tf, idf = "count", "sklearn"

    def __init__(
        self,
        *,
        norm: Norm = "l2",
        use_idf: bool = True,
        smooth_idf: bool = True,
        sublinear_tf: bool = False,
        tf: Literal["count", "relative"] = "count",
        idf: Literal["sklearn", "textbook"] = "sklearn",
        n_jobs: int | None = None,
    ) -> None:
        self._store_parameters(locals())

    def to_sklearn(self, unicode: Literal["sklearn"] | None = None) -> Any:
        """Return the equivalent scikit-learn estimator, without a refit.

        Parameters
        ----------
        unicode : "sklearn" or None, default=None
            No effect. It matches the signature of the vectorizers' method.

        Returns
        -------
        sklearn.feature_extraction.text.TfidfTransformer
            The fitted transformer.

        Raises
        ------
        ValueError
            If `tf` or `idf` is not the default, or a subclass overrides a method.
        NotFittedError
            If the estimator is not fitted.
        ImportError
            If scikit-learn is not installed.
        """
        return convert_to_sklearn(self, unicode)

    def _create_scheme(self) -> TfidfScheme:
        return _create_tfidf_scheme(self)

    def _get_fitted_weighting(self) -> Weighting:
        idf = np.asarray(self.idf_) if hasattr(self, "idf_") else None
        return self._create_scheme().create_weighting(idf)

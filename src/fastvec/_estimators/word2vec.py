"""Trains word vectors."""

from collections.abc import Collection
from dataclasses import fields
from typing import Any, Literal, Self

from .._analysis.stemming import StemmerParameter
from .._analysis.token_pattern import WORDS_PATTERN
from .._embeddings.encoded_corpus import EncodedCorpus
from .._embeddings.pooling import pool_vectors
from .._embeddings.training import TrainingConfig, Word2VecModel
from .._embeddings.word_vectors import WordVectors
from .._pipeline.fit.diagnostics import warn_split_words
from .._pipeline.fit.feature_selection import FrequencySelection
from .._pipeline.fit.model import FitConfig, build_model
from .._pipeline.fit.statistics import compute_statistics
from .._pipeline.transform.column_mappers import VocabularyMapper
from .._pipeline.transform.documents import count_rows
from .._utils.errors import create_not_fitted_error, create_parameter_error, warn
from .._utils.progress import track_progress
from .._utils.thread_pool import ThreadPool
from .._utils.typing import (
    Array,
    DecodeError,
    Documents,
    DocumentTransform,
    FloatArray,
    InputOption,
    ObjectArray,
    StripAccents,
    Tokenizer,
    UnicodeMode,
)
from .base.text_estimator import BaseTextEstimator
from .embedding_vectorizer import build_dimension_names, warn_no_matching_key


class Word2Vec(BaseTextEstimator):
    r"""Train word vectors with skip-gram or continuous bag of words.

    The training parameters have gensim's names and defaults.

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
    vector_size : int, default=100
        The number of dimensions of a vector.
    window : int, default=5
        The maximum distance from a word to a context word. Each window shrinks at random, and stops
        at the end of its document.
    min_count : int, default=5
        Words with fewer occurrences than this are ignored.
    sg : {0, 1}, default=0
        1 selects skip-gram, and 0 continuous bag of words (CBOW).
    hs : {0, 1}, default=0
        1 enables hierarchical softmax over Huffman codes.
    negative : int, default=5
        The number of negative samples. 0 disables negative sampling, and requires `hs=1`.
    ns_exponent : float, default=0.75
        Negatives are sampled in proportion to their counts raised to this power.
    sample : float, default=0.001
        The subsampling threshold: words whose fraction of the corpus exceeds it are skipped at
        random. A value of 1 or more is a count, and 0 disables subsampling.
    alpha : float, default=0.025
        The initial learning rate.
    min_alpha : float, default=0.0001
        The final learning rate. The decay is linear for skip-gram. For CBOW it follows the
        completed fraction of training raised to the power 1.4.
    epochs : int, default=5
        The number of passes over the corpus.
    seed : int or None, default=1
        The random seed. With `n_jobs=1`, the same seed and input produce bit-identical vectors on
        one instruction set.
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
    wv : WordVectors
        The trained vectors, in descending order of word frequency.
    loss_ : list of float
        The mean loss per prediction in each epoch.

    Notes
    -----
    Threads update one model without locks, so training on several threads is nondeterministic.
    Documents of any length are trained completely.

    The corpus is stored as word ids of four bytes each. Beyond 512 MiB, they are written to an
    unnamed temporary file in `TMPDIR`.

    Examples
    --------
    >>> from fastvec import Word2Vec
    >>> model = Word2Vec(vector_size=8, min_count=1, sample=0, n_jobs=1)
    >>> model = model.fit(["red fox", "red red owl"] * 50)
    >>> model.wv.index_to_key
    ['red', 'fox', 'owl']
    >>> model.wv["fox"].shape
    (8,)
    """

    analyzer = "word"
    vector_size: int
    min_count: int
    hs: int
    negative: int
    epochs: int
    loss_: list[float]
    _wv: WordVectors | None = None

    _fitted_attributes = ("loss_",)
    _transient_attributes = (*BaseTextEstimator._transient_attributes, "_wv")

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
        vector_size: int = 100,
        window: int = 5,
        min_count: int = 5,
        sg: Literal[0, 1] = 0,
        hs: Literal[0, 1] = 0,
        negative: int = 5,
        ns_exponent: float = 0.75,
        sample: float = 1e-3,
        alpha: float = 0.025,
        min_alpha: float = 0.0001,
        epochs: int = 5,
        seed: int | None = 1,
        n_jobs: int | None = None,
        unicode: UnicodeMode = "full",
        stemmer: StemmerParameter | None = None,
        progress: bool = False,
    ) -> None:
        self._store_parameters(locals())

    @property
    def wv(self) -> WordVectors:
        """The trained `WordVectors`, in descending order of word frequency. It requires a fit."""
        if self._wv is None:
            raise create_not_fitted_error(self)
        return self._wv

    def fit(
        self, raw_documents: Documents, y: object = None, init: WordVectors | None = None
    ) -> Self:
        """Train new vectors. The documents are read once, for any number of epochs.

        Parameters
        ----------
        raw_documents : iterable
            The documents, in any iterable, NumPy array, or pandas, Polars or Arrow column. Each is
            a str, bytes, a list of tokens or a missing value; see also `input`.
        y : object, default=None
            Ignored. Pipelines pass it.
        init : WordVectors or None, default=None
            Initial vectors of size `vector_size`, for the words that match a key as in
            `EmbeddingVectorizer`. The vocabulary still comes from the documents.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        ValueError
            If a parameter is invalid, no word reaches `min_count`, or training diverges.
        TypeError
            If a document has an unsupported type, or text and token lists are mixed.
        """
        self._validate_for_fit()
        if not (self.hs or self.negative):
            raise create_parameter_error("negative", ">= 1 when hs=0", self.negative)
        if init is not None and not (
            isinstance(init, WordVectors) and init.vector_size == self.vector_size
        ):
            raise create_parameter_error("init", f"WordVectors of size {self.vector_size}", init)
        training = TrainingConfig(*(getattr(self, field.name) for field in fields(TrainingConfig)))
        corpus = self._open_corpus(raw_documents)
        config = FitConfig(corpus.plan, FrequencySelection(min_count=self.min_count))
        with EncodedCorpus() as encoded, ThreadPool(self.n_jobs) as pool:
            statistics, _ = compute_statistics(corpus, None, pool, token_store=encoded)
            words, word_of_node = build_model(statistics, config, pool)
            assert words.vocabulary and words.statistics  # noqa: PT018
            keys = words.vocabulary.get_terms()
            model = Word2VecModel(words.statistics.term_frequency.copy(), training)
            if init is not None:
                self._copy_initial_vectors(init, keys, model.vectors)
            epochs = model.train(encoded, word_of_node, pool)
            losses = list(
                track_progress(epochs, self.epochs, "epochs") if corpus.progress else epochs
            )
        if not model.prediction_count:
            warn(
                f"No training pairs remain after min_count={self.min_count} and "
                f"sample={training.sample}, so the vectors are untrained. Pass documents of "
                "several words; for very little text, also pass sample=0."
            )
        self._wv, self.loss_, self._stemmer_version = WordVectors(keys, model.vectors), losses, None
        return self

    def fit_transform(
        self, raw_documents: Documents, y: object = None, init: WordVectors | None = None
    ) -> FloatArray:
        """Train new vectors, and return the mean vector of each document.

        An input that can be read only once is kept in memory between the two passes.

        Parameters
        ----------
        raw_documents : iterable
            The documents, in any iterable, NumPy array, or pandas, Polars or Arrow column. Each is
            a str, bytes, a list of tokens or a missing value; see also `input`.
        y : object, default=None
            Ignored. Pipelines pass it.
        init : WordVectors or None, default=None
            Initial vectors of size `vector_size`, for the words that match a key as in
            `EmbeddingVectorizer`. The vocabulary still comes from the documents.

        Returns
        -------
        float32 ndarray of shape (n_documents, vector_size)
            One row per document. It is zero if no token has a vector.

        Raises
        ------
        ValueError
            If a parameter is invalid, no word reaches `min_count`, or training diverges.
        TypeError
            If a document has an unsupported type, or text and token lists are mixed.
        """
        documents = self._materialize_documents(raw_documents)
        return self.fit(documents, init=init).transform(documents)

    def transform(self, raw_documents: Documents) -> FloatArray:
        """Return the mean vector of each document's known words.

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
            If the estimator is not fitted.
        TypeError
            If a document has an unsupported type, or text and token lists are mixed.
        """
        wv = self.wv
        mapper = VocabularyMapper(
            wv._get_cached_vocabulary(self._build_normalizer()), warn_split_words
        )
        with ThreadPool(self.n_jobs) as pool:
            chunks = count_rows(self._open_corpus(raw_documents, mapper.vocabulary), mapper, pool)
            return pool_vectors(chunks, wv.vectors, pool)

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

        Raises
        ------
        NotFittedError
            If the estimator is not fitted.
        """
        return build_dimension_names(self, self.wv)

    def _copy_initial_vectors(self, init: WordVectors, keys: list[str], vectors: Array) -> None:
        init_rows = init._map_tokens_to_rows(
            self._build_normalizer(), self._get_parameter("stemmer")
        )
        rows = [row for row, key in enumerate(keys) if key in init_rows]
        vectors[rows] = init.vectors[[init_rows[keys[row]] for row in rows]]
        if not rows:
            warn_no_matching_key(init, "init", "training starts from random vectors", keys[0])

    def _get_fitted_fields(self) -> dict[str, Any]:
        return {} if self._wv is None else self._wv._to_state()

    def _set_fitted_fields(self, fields: dict[str, Any]) -> None:
        self._wv = WordVectors._from_state(fields) if "word_vectors" in fields else None

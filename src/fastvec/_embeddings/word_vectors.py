"""The public container of word vectors."""

import codecs
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from numbers import Integral
from typing import Any, Self, SupportsIndex, overload

import numpy as np
from numpy.typing import ArrayLike

from .._analysis.normalization import TextNormalizer
from .._analysis.stemming import StemmerParameter, WordStemmer
from .._kernels.core.strings import pack_strings
from .._model.trie import Trie
from .._model.vocabulary import Vocabulary
from .._storage.container import MAGIC
from .._storage.format_version import FORMAT_VERSION, check_version
from .._storage.model_file import read_model, wrap_load_errors, write_model_to
from .._storage.model_schema import State, read_words
from .._utils.atomic_write import open_atomic
from .._utils.compression import open_decompressed, wrap_corruption_errors
from .._utils.errors import check_integer_argument, format_items
from .._utils.typing import Array, FloatArray, OffsetArray, Path
from ..pickling import restore
from .evaluation import Evaluator
from .formats.reader import VectorReader
from .formats.writer import write_vectors
from .neighbors import factor_unit_vectors, find_neighbors, to_unit_vectors
from .plotting import Axes, plot_words

type Term = str | int | Array
type Terms = Term | Iterable[Term | tuple[Term, float]] | None

# Each clone of an estimator may have its own copy of a user-defined stemmer.
_MAX_CACHED_VOCABULARIES = 4


class WordVectors:
    """A float32 vector for each of a list of distinct keys.

    Method and attribute names follow gensim's ``KeyedVectors``. ``len(wv)``, ``iter(wv)`` and
    ``word in wv`` apply to the keys.

    Parameters
    ----------
    keys : iterable of str
        The distinct keys, usually words.
    vectors : array-like of shape (n_keys, vector_size)
        One row per key. An aligned, C-contiguous float32 array is used without a copy.

    Attributes
    ----------
    index_to_key : list of str
        The key of each row.
    key_to_index : dict of str to int
        The row index of each key.
    vectors : ndarray of shape (n_keys, vector_size), dtype float32
        The vectors. They may be modified in place; the keys may not.
    vector_size : int
        The number of dimensions.

    Raises
    ------
    TypeError
        If a key is not a str.
    ValueError
        If a key is repeated, or `vectors` has the wrong shape or is not finite.

    Examples
    --------
    >>> from fastvec import WordVectors
    >>> wv = WordVectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
    >>> wv.most_similar("cat", topn=1)[0][0]
    'dog'
    """

    def __init__(self, keys: Iterable[str], vectors: ArrayLike) -> None:
        self._keys = list(keys)
        if invalid_keys := [key for key in self.index_to_key if not isinstance(key, str)]:
            raise TypeError(f"keys must be strings, got {format_items(invalid_keys)}")
        if len(self.key_to_index) < len(self):
            repeated = [key for key, count in Counter(self.index_to_key).items() if count > 1]
            raise ValueError(
                f"keys must be distinct, but these are repeated: {format_items(repeated)}"
            )
        self.vectors = vectors
        self._vocabularies: list[tuple[object, Vocabulary]] = []

    @classmethod
    def load(
        cls,
        path: Path,
        limit: int | None = None,
        member: str | None = None,
        encoding: str = "utf-8",
    ) -> Self:
        """Read a vector file, or the vectors in a fastvec model file.

        The format is detected by content: word2vec text or binary, GloVe, or fastText ``.vec``.
        These may be compressed with gzip, bzip2, xz, Zstandard or zip.

        Parameters
        ----------
        path : str or path-like
            The file to read.
        limit : int or None, default=None
            Read only the first `limit` vectors.
        member : str or None, default=None
            The file to read in a zip archive. Required if the archive contains several.
        encoding : str, default="utf-8"
            The encoding of the keys. Invalid bytes become U+FFFD, with a warning.

        Returns
        -------
        WordVectors
            The vectors, in file order. A repeated key keeps its first vector, with a warning.

        Raises
        ------
        ValueError
            If the file is truncated, corrupt or in an unrecognized format, or `limit` < 1.
        LookupError
            If `encoding` is unknown.
        OSError
            If the file cannot be read.

        Examples
        --------
        >>> from fastvec import WordVectors
        >>> wv = WordVectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
        >>> wv.save_word2vec_format("vectors.txt.gz")
        >>> WordVectors.load("vectors.txt.gz", limit=2).index_to_key
        ['cat', 'dog']
        """
        if limit is not None:
            check_integer_argument("limit", limit, minimum=1)
        codecs.lookup(encoding)
        with wrap_load_errors(path), wrap_corruption_errors(lambda: "it"):
            with open_decompressed(path, member) as (file, size):
                if not file.peek(len(MAGIC)).startswith(MAGIC):
                    return cls(*VectorReader(file, limit, encoding).read(size))
            class_name, state, _ = read_model(path, map_arrays=False)
            if "word_vectors" not in state["_fastvec"]:
                raise ValueError(f"it is not a vector file: its {class_name} contains no vectors")
            wv = cls._from_state(state["_fastvec"])
        return wv if limit is None else cls(wv.index_to_key[:limit], wv.vectors[:limit].copy())

    @property
    def index_to_key(self) -> list[str]:
        """The key of each row. To change the keys, create a new `WordVectors`.

        Returns
        -------
        list of str
            The keys. The list must not be modified.

        Examples
        --------
        >>> from fastvec import WordVectors
        >>> wv = WordVectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
        >>> wv.index_to_key
        ['cat', 'dog', 'car']
        """
        return self._keys

    @property
    def vectors(self) -> FloatArray:
        """The vector of each key. The array may be modified in place, or replaced.

        Returns
        -------
        ndarray of shape (n_keys, vector_size), dtype float32
            The vectors, without a copy.

        Raises
        ------
        ValueError
            On assignment, if the array does not have one row per key, or is not finite.

        Examples
        --------
        >>> from fastvec import WordVectors
        >>> wv = WordVectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
        >>> wv.vectors.shape
        (3, 2)
        """
        return self._vectors

    @vectors.setter
    def vectors(self, value: ArrayLike) -> None:
        vectors = np.require(value, np.float32, ["C", "A", "E"])
        if vectors.ndim != 2 or len(vectors) != len(self) or not vectors.shape[1]:
            raise ValueError(f"{len(self):,} keys need one row each, got {vectors.shape}")
        if not np.isfinite([vectors.min(initial=0), vectors.max(initial=0)]).all():
            raise ValueError("the vectors contain NaN or infinity")
        self._vectors: FloatArray = vectors

    @cached_property
    def key_to_index(self) -> dict[str, int]:
        """The row index of each key.

        Returns
        -------
        dict of str to int
            The inverse of `index_to_key`. The dict must not be modified.

        Examples
        --------
        >>> from fastvec import WordVectors
        >>> wv = WordVectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
        >>> wv.key_to_index["dog"]
        1
        """
        return dict(zip(self.index_to_key, range(len(self)), strict=True))

    @property
    def vector_size(self) -> int:
        """The number of dimensions.

        Returns
        -------
        int
            The length of each vector.

        Examples
        --------
        >>> from fastvec import WordVectors
        >>> wv = WordVectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
        >>> wv.vector_size
        2
        """
        return int(self.vectors.shape[1])

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __iter__(self) -> Iterator[str]:
        return iter(self.index_to_key)

    def __contains__(self, word: object) -> bool:
        return word in self.key_to_index

    def __getitem__(self, words: str | int | Iterable[str]) -> FloatArray:
        """Return the vector of a word, or the vectors of several words.

        Parameters
        ----------
        words : str, int or iterable of str
            A word, a row index, or several words.

        Returns
        -------
        ndarray of shape (vector_size,) or (n_words, vector_size), dtype float32
            A view for a single word, and a copy for several.

        Raises
        ------
        KeyError
            If a word is not in the vocabulary.

        Examples
        --------
        >>> from fastvec import WordVectors
        >>> wv = WordVectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
        >>> wv["dog"].tolist()
        [4.0, 3.0]
        """
        is_single = isinstance(words, str) or not isinstance(words, Iterable)
        return self.vectors[self._get_row(words) if is_single else self._get_rows(words)]

    def __repr__(self) -> str:
        return f"<WordVectors: {len(self):,} words, {self.vector_size} dimensions>"

    def similarity(self, w1: str, w2: str) -> float:
        """Compute the cosine similarity of two words.

        Parameters
        ----------
        w1 : str
            The first word.
        w2 : str
            The second word.

        Returns
        -------
        float
            The cosine, or 0 if either vector is zero.

        Raises
        ------
        KeyError
            If a word is not in the vocabulary.

        Examples
        --------
        >>> from fastvec import WordVectors
        >>> wv = WordVectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
        >>> round(wv.similarity("cat", "dog"), 2)
        0.8
        """
        first, second = to_unit_vectors(self[[w1, w2]])
        return float(first @ second)

    @overload
    def most_similar(
        self, positive: Terms = None, negative: Terms = None, topn: int = 10
    ) -> list[tuple[str, float]]: ...
    @overload
    def most_similar(self, positive: Terms, negative: Terms, topn: None) -> FloatArray: ...
    @overload
    def most_similar(
        self, positive: Terms = ..., negative: Terms = ..., *, topn: None
    ) -> FloatArray: ...
    def most_similar(
        self, positive: Terms = None, negative: Terms = None, topn: int | None = 10
    ) -> list[tuple[str, float]] | FloatArray:
        """Find the words nearest to the sum of `positive` minus the sum of `negative`.

        A word contributes its unit vector, and is excluded from the result.

        Parameters
        ----------
        positive : str, ndarray, iterable or None, default=None
            The terms to add: a word, a vector, or an iterable of those or of (word, weight).
        negative : str, ndarray, iterable or None, default=None
            The terms to subtract, in the same forms. An explicit weight is not negated.
        topn : int or None, default=10
            The maximum number of results. None returns the cosine of every key.

        Returns
        -------
        list of (str, float), or ndarray of shape (n_keys,)
            Words and cosines in descending order of cosine, or an array if `topn` is None.

        Raises
        ------
        KeyError
            If a word is not in the vocabulary.
        ValueError
            If there is no term, a vector has the wrong size, or `topn` < 0.
        TypeError
            If a term has none of the accepted forms.

        Examples
        --------
        >>> from fastvec import WordVectors
        >>> wv = WordVectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
        >>> [(word, round(cosine, 2)) for word, cosine in wv.most_similar("dog")]
        [('cat', 0.8), ('car', 0.6)]
        """
        query, excluded = np.zeros((1, self.vector_size)), set()
        terms = [*_parse_terms(positive, 1), *_parse_terms(negative, -1)]
        if not terms:
            raise ValueError("most_similar needs at least one word or vector")
        for term, weight in terms:
            if isinstance(term, np.ndarray):
                query += weight * self._to_queries(term).astype(np.float64)
            else:
                query += weight * to_unit_vectors(self[[term]])
                excluded.add(self._get_row(term))
        query = np.ldexp(query, -np.frexp(abs(query).max())[1])  # Scale into the float32 range.
        if topn is None:
            vectors, scales = factor_unit_vectors(self.vectors)
            return np.asarray(vectors @ to_unit_vectors(query)[0] * scales)
        check_integer_argument("topn", topn, minimum=0)
        rows, cosines = find_neighbors(self.vectors, query, topn + len(excluded))
        nearest = zip(rows[0].tolist(), cosines[0].tolist(), strict=True)
        return [(self._keys[row], cosine) for row, cosine in nearest if row not in excluded][:topn]

    def neighbors(
        self, words_or_vectors: Iterable[str] | ArrayLike, k: int = 10
    ) -> tuple[OffsetArray, FloatArray]:
        """Find the `k` nearest keys of each query, by cosine similarity.

        One call with many queries is faster than a call per query.

        Parameters
        ----------
        words_or_vectors : str, iterable of str, or array-like of shape (n_queries, vector_size)
            The queries. A word is excluded from its own neighbours.
        k : int, default=10
            The maximum number of neighbours per query.

        Returns
        -------
        indices : ndarray of shape (n_queries, n_neighbors), dtype int64
            Row indices, nearest first. Ties are broken by index.
        cosines : ndarray of shape (n_queries, n_neighbors), dtype float32
            The corresponding similarities.

        Raises
        ------
        KeyError
            If a word is not in the vocabulary.
        ValueError
            If a vector has the wrong size or is not finite, or `k` < 0.

        Examples
        --------
        >>> from fastvec import WordVectors
        >>> wv = WordVectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
        >>> indices, cosines = wv.neighbors(["cat", "dog"], k=1)
        >>> indices.tolist()
        [[1], [0]]
        """
        check_integer_argument("k", k, minimum=0)
        queries: Any = [words_or_vectors] if isinstance(words_or_vectors, str) else words_or_vectors
        queries = queries if isinstance(queries, np.ndarray) else list(queries)
        if len(queries) and not isinstance(queries[0], str):
            return find_neighbors(self.vectors, self._to_queries(queries), k)
        query_rows = self._get_rows(queries)
        rows, cosines = find_neighbors(self.vectors, self.vectors[query_rows], k + 1)
        columns = (rows == query_rows[:, None]).argsort(axis=1, kind="stable")[:, :-1]
        return np.take_along_axis(rows, columns, 1), np.take_along_axis(cosines, columns, 1)

    def doesnt_match(self, words: Iterable[str]) -> str:
        """Find the word that is least similar to the mean of the words' unit vectors.

        Parameters
        ----------
        words : iterable of str
            The words to compare.

        Returns
        -------
        str
            The outlier.

        Raises
        ------
        KeyError
            If a word is not in the vocabulary.
        ValueError
            If `words` is empty or a single str.

        Examples
        --------
        >>> from fastvec import WordVectors
        >>> wv = WordVectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
        >>> wv.doesnt_match(["cat", "dog", "car"])
        'car'
        """
        words, vectors = self._get_unit_vectors(words)
        return min(zip((vectors @ vectors.mean(axis=0)).tolist(), words, strict=True))[1]

    def plot(self, words: Iterable[str], ax: Axes | None = None) -> Axes:
        """Plot labelled words on the first two principal components of their unit vectors.

        Parameters
        ----------
        words : iterable of str
            The words to plot.
        ax : matplotlib.axes.Axes or None, default=None
            The axes to draw on. None creates a figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes.

        Raises
        ------
        KeyError
            If a word is not in the vocabulary.
        ValueError
            If `words` is empty or a single str.
        ImportError
            If matplotlib is not installed.

        Examples
        --------
        >>> from matplotlib.figure import Figure
        >>> from fastvec import WordVectors
        >>> wv = WordVectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
        >>> axes = wv.plot(["cat", "dog", "car"], Figure().subplots())
        >>> axes.figure.savefig("words.png")
        """
        return plot_words(*self._get_unit_vectors(words), ax)

    def evaluate_word_analogies(
        self,
        analogies: Path,
        restrict_vocab: int | None = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[float, list[dict[str, Any]]]:
        """Compute the accuracy on questions of the form "a is to b as c is to d".

        Parameters
        ----------
        analogies : str or path-like
            A UTF-8 file of ``: section`` lines, each followed by ``a b c d`` lines.
        restrict_vocab : int or None, default=300000
            Use only this many keys, from the start. None uses all keys.
        case_insensitive : bool, default=True
            Compare words in uppercase. Of keys that differ only in case, the first is used.
        dummy4unknown : bool, default=False
            Count a question with an unknown word as incorrect, instead of skipping it.

        Returns
        -------
        accuracy : float
            The fraction of the counted questions that were answered correctly.
        sections : list of dict
            Per section, its name ("section") and its "correct" and "incorrect" questions. The
            last entry, "Total accuracy", combines all sections.

        Raises
        ------
        ValueError
            If a line is malformed, or the file contains no questions.

        Examples
        --------
        >>> from pathlib import Path
        >>> from fastvec import WordVectors
        >>> wv = WordVectors(["man", "woman", "king", "queen"], [[1, 0], [1, 1], [3, 0], [3, 3]])
        >>> _ = Path("questions.txt").write_text(": family\\nman woman king queen\\n")
        >>> wv.evaluate_word_analogies("questions.txt")[0]
        1.0
        """
        evaluator = Evaluator(self.index_to_key, self.vectors, restrict_vocab, case_insensitive)
        return evaluator.score_analogies(analogies, dummy4unknown)

    def evaluate_word_pairs(
        self,
        pairs: Path,
        delimiter: str = "\t",
        encoding: str = "utf-8",
        restrict_vocab: int | None = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[Any, Any, float]:
        """Correlate cosine similarities with the similarity ratings of word pairs.

        Parameters
        ----------
        pairs : str or path-like
            A file of ``a b rating`` lines. A header and lines that start with "#" are skipped.
        delimiter : str, default="\\t"
            The field separator.
        encoding : str, default="utf-8"
            The encoding of the file.
        restrict_vocab : int or None, default=300000
            Use only this many keys, from the start. None uses all keys.
        case_insensitive : bool, default=True
            Compare words in uppercase. Of keys that differ only in case, the first is used.
        dummy4unknown : bool, default=False
            Use similarity 0 for a pair with an unknown word, instead of skipping it.

        Returns
        -------
        pearson : scipy.stats result
            The Pearson correlation, as `statistic` and `pvalue`.
        spearman : scipy.stats result
            The Spearman correlation, as `statistic` and `pvalue`.
        unknown_percent : float
            The percentage of pairs that contain an unknown word.

        Raises
        ------
        ValueError
            If a line is malformed, or fewer than two pairs consist of known words.

        Examples
        --------
        >>> from pathlib import Path
        >>> from fastvec import WordVectors
        >>> wv = WordVectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
        >>> _ = Path("pairs.csv").write_text("cat,dog,9\\ndog,car,3\\ncat,car,1\\n")
        >>> pearson, spearman, unknown_percent = wv.evaluate_word_pairs("pairs.csv", ",")
        >>> round(float(spearman.statistic), 2), unknown_percent
        (1.0, 0.0)
        """
        evaluator = Evaluator(self.index_to_key, self.vectors, restrict_vocab, case_insensitive)
        return evaluator.score_pairs(pairs, delimiter, encoding, dummy4unknown)

    def save_word2vec_format(
        self, fname: Path, *, binary: bool = False, write_header: bool = True
    ) -> None:
        """Write a word2vec file atomically.

        Parameters
        ----------
        fname : str or path-like
            The output file. The suffixes .gz, .bz2, .xz and .zst select compression.
        binary : bool, default=False
            Write the binary format instead of text.
        write_header : bool, default=True
            Start with the key count and the vector size. False writes the GloVe format.

        Raises
        ------
        ValueError
            If a key contains whitespace, a vector is not finite, or `binary` is set without
            `write_header`.
        OSError
            If the file cannot be written.

        Examples
        --------
        >>> from fastvec import WordVectors
        >>> wv = WordVectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
        >>> wv.save_word2vec_format("vectors.bin", binary=True)
        >>> WordVectors.load("vectors.bin")
        <WordVectors: 3 words, 2 dimensions>
        """
        write_vectors(fname, self.index_to_key, self.vectors, binary, write_header)

    def save(self, path: Path) -> None:
        """Write a model file atomically, for `fastvec.load` or `WordVectors.load`.

        Parameters
        ----------
        path : str or path-like
            The output file. Unlike a word2vec file, it can store keys that contain whitespace.

        Raises
        ------
        OSError
            If the file cannot be written.

        Examples
        --------
        >>> from fastvec import WordVectors
        >>> wv = WordVectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
        >>> wv.save("vectors.fastvec")
        >>> WordVectors.load("vectors.fastvec")
        <WordVectors: 3 words, 2 dimensions>
        """
        with open_atomic(path) as file:
            write_model_to(file, "WordVectors", self.__getstate__(), {})

    def _get_row(self, word: Any) -> int:
        if isinstance(word, Integral) and 0 <= int(word) < len(self):
            return int(word)
        if word not in self.key_to_index:
            raise KeyError(f"{word!r} is not in the vocabulary")
        return self.key_to_index[word]

    def _get_rows(self, words: Any) -> Array:
        return np.array([self._get_row(word) for word in words], np.int64)

    def _get_unit_vectors(self, words: Iterable[str]) -> tuple[list[str], Array]:
        if isinstance(words, str) or not (words := list(words)):
            raise ValueError(f"expected a list of one or more words, not {words!r}")
        return words, to_unit_vectors(self[words])

    def _to_queries(self, vectors: Any) -> Array:
        queries: Array = np.atleast_2d(np.asarray(vectors, np.float32))
        if queries.shape[1:] != (self.vector_size,):
            raise ValueError(f"expected vectors of size {self.vector_size}, not {queries.shape}")
        return queries

    def _map_tokens_to_rows(
        self, normalizer: TextNormalizer, stemmer: StemmerParameter | None
    ) -> dict[str, int]:
        """Map each token to the row of the key that equals it, else of the first key that
        normalizes to it, else of the first key whose stem it is."""
        rows = self.key_to_index.copy()
        if normalizer != TextNormalizer():
            for row, key in enumerate(self.index_to_key):
                if callable(normalizer.strip_accents) or not (key.isascii() and key.islower()):
                    rows.setdefault(normalizer(key), row)
        if stemmer is not None:
            tokens = sorted(rows, key=rows.__getitem__)
            for token, stem in zip(tokens, WordStemmer(stemmer)(tokens), strict=True):
                rows.setdefault(stem, rows[token])
        return rows

    def _get_cached_vocabulary(
        self, normalizer: TextNormalizer, stemmer: StemmerParameter | None = None
    ) -> Vocabulary:
        """Return `_map_tokens_to_rows` as a cached Vocabulary."""
        if not len(self.vectors) == len(self) == len(self.key_to_index):
            raise ValueError("the keys were modified: create a new WordVectors instead")
        settings = (normalizer, stemmer)  # A callable need not be hashable.
        for cached_settings, vocabulary in self._vocabularies:
            if cached_settings == settings:
                return vocabulary
        rows = self._map_tokens_to_rows(normalizer, stemmer)
        columns = np.fromiter(rows.values(), np.uint32, len(rows))
        vocabulary = Vocabulary(Trie(*pack_strings(list(rows))), columns, len(self))
        retained = self._vocabularies[: _MAX_CACHED_VOCABULARIES - 1]
        self._vocabularies = [(settings, vocabulary), *retained]
        return vocabulary

    @cached_property
    def _keys_checksum(self) -> int:
        return zlib.crc32(pack_strings([f"{key}\n" for key in self.index_to_key])[0].data)

    def _to_state(self) -> State:
        text, offsets = pack_strings(self.index_to_key)
        return {"word_vectors": {"text": text, "offsets": offsets, "vectors": self.vectors}}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        return cls(read_words(state["word_vectors"]), state["word_vectors"]["vectors"])

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        if type(self) is not WordVectors:  # A subclass is named by its own module.
            return super().__reduce_ex__(protocol)
        return restore, ("WordVectors",), self.__getstate__()

    def __getstate__(self) -> State:
        return {"_fastvec": {"version": FORMAT_VERSION, **self._to_state()}}

    def __setstate__(self, state: State) -> None:
        check_version(state["_fastvec"]["version"])
        vars(self).update(vars(self._from_state(state["_fastvec"])))

    def __sklearn_clone__(self) -> Self:
        """Estimators only read their vectors, so their clones share them."""
        return self


def _parse_terms(terms: Any, weight: float) -> list[tuple[Any, float]]:
    if terms is None:
        return []
    if isinstance(terms, str | Integral):
        return [(terms, weight)]
    if isinstance(terms, np.ndarray) and terms.dtype.kind in "biuf":
        return [(vector, weight) for vector in np.atleast_2d(terms)]
    terms = [tuple(term) if isinstance(term, tuple | list) else (term, weight) for term in terms]
    if any(len(term) != 2 or isinstance(term[0], float) for term in terms):
        raise TypeError("expected words, (word, weight) pairs, or vectors as NumPy arrays")
    return list(terms)

"""The base of every estimator that reads text: its stages, as methods to override."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from operator import attrgetter, is_
from typing import Any, ClassVar

from ..._analysis import ngrams, normalization
from ..._analysis.normalization import (
    ACCENT_STRIPPERS,
    FunctionChain,
    NfcPreprocessor,
    TextNormalizer,
)
from ..._analysis.plan import AnalysisPlan
from ..._analysis.planner import (
    AnalyzerConfig,
    create_plan,
    create_python_plan,
    has_string_stop_words,
)
from ..._analysis.stemming import StemmerParameter, get_snowball_version
from ..._analysis.stop_words import ENGLISH_STOP_WORDS, WORD_COLLECTIONS, add_nfc_forms
from ..._analysis.token_pattern import (
    DEFAULT_PATTERN,
    WORDS_PATTERN,
    CjkTokenizer,
    PatternTokenizer,
)
from ..._analysis.token_steps import StemmingStep, WordNgramStep
from ..._input.containers import materialize_documents
from ..._input.exhaustion import InputHistory
from ..._model.vocabulary import Vocabulary
from ..._pipeline.corpus_pass import Corpus
from ..._utils.errors import create_parameter_error, format_items, warn
from ..._utils.typing import Documents, DocumentTransform
from .estimator import BaseEstimator
from .overrides import reject_unsupported_methods

_NGRAM_HOOKS = {
    "word": {"_word_ngrams"},
    "char": {"_char_ngrams", "_white_spaces"},
    "char_wb": {"_char_wb_ngrams", "_white_spaces"},
}
_FIRST_HOOKS = {"decode", "build_preprocessor", "build_analyzer"}
_HOOKS = (*_FIRST_HOOKS, "build_tokenizer", "get_stop_words", *set().union(*_NGRAM_HOOKS.values()))
_get_hooks = attrgetter(*_HOOKS)
_get_settings = attrgetter(
    *("input", "encoding", "decode_error", "strip_accents", "lowercase", "preprocessor"),
    *("tokenizer", "token_pattern", "analyzer", "unicode", "stemmer", "n_jobs"),
)


class BaseTextEstimator(BaseEstimator):
    input: str
    encoding: str
    decode_error: str
    strip_accents: str | DocumentTransform | None
    lowercase: bool
    preprocessor: DocumentTransform | None
    tokenizer: str | DocumentTransform | None
    stop_words: str | Collection[str] | None
    token_pattern: str | None
    analyzer: str | DocumentTransform
    ngram_range: tuple[int, int] = (1, 1)
    # A subclass written for scikit-learn may set its parameters itself, and knows none of these.
    unicode: str = "full"
    stemmer: StemmerParameter | None = None
    n_jobs: int | None = None
    progress: bool = False

    _transient_attributes: ClassVar[tuple[str, ...]] = (
        "_cached_plan",
        "_checked_stop_words",
        "_history",
    )
    # The settings that are compared by identity, those compared by value, and their plan.
    _cached_plan: tuple[tuple[object, ...], object, AnalysisPlan] | None = None
    _checked_stop_words: object = None
    # The PyStemmer release of a loaded model's fit.
    _stemmer_version: str | None = None
    _white_spaces = ngrams.WHITE_SPACES

    def decode(self, doc: Any) -> Any:
        """Read a document if it is a file, and decode it if it is bytes.

        Parameters
        ----------
        doc : object
            One document, of the kind that `input` specifies.

        Returns
        -------
        str or object
            The text. Content that is not bytes is returned unchanged, except that `np.nan` becomes
            an empty string.

        Raises
        ------
        UnicodeDecodeError
            If the bytes are invalid in `encoding` and `decode_error="strict"`.
        """
        return normalization.decode(self.input, self.encoding, self.decode_error, doc)

    def build_preprocessor(self) -> DocumentTransform:
        """Return the callable that prepares a document's text for tokenizing.

        Returns
        -------
        callable
            `preprocessor` if it is set. Otherwise a callable that applies `unicode`, `lowercase`
            and `strip_accents`.
        """
        return self._build_normalizer() if self.preprocessor is None else self.preprocessor

    def build_tokenizer(self) -> DocumentTransform:
        """Return the callable that splits preprocessed text into tokens.

        Returns
        -------
        callable
            Maps a str to a list of tokens.

        Raises
        ------
        ValueError
            If `tokenizer` and `token_pattern` are both None.
        """
        if callable(self.tokenizer):
            return self.tokenizer
        if self.token_pattern is None and self.tokenizer is None:
            raise create_parameter_error("token_pattern", "a str when there is no tokenizer", None)
        pattern = DEFAULT_PATTERN if self.token_pattern is None else self.token_pattern
        tokenizer = PatternTokenizer(pattern, self._get_parameter("unicode"))
        return tokenizer if self.tokenizer is None else CjkTokenizer(tokenizer)

    def get_stop_words(self) -> Collection[str] | None:
        """Return the stop words in effect.

        Returns
        -------
        frozenset of str or None
            The words, or None if `stop_words` is None.

        Raises
        ------
        ValueError
            If `stop_words` is a str other than "english".
        """
        if isinstance(self.stop_words, str):
            self._check_parameters("stop_words")
            return ENGLISH_STOP_WORDS
        return None if self.stop_words is None else frozenset(self.stop_words)

    def build_analyzer(self) -> DocumentTransform:
        """Return a callable that runs every stage on one document.

        It runs in Python, and produces the same terms as the native stages.

        Returns
        -------
        callable
            Maps a document to its terms, in order and with repetitions.

        Examples
        --------
        >>> from fastvec import CountVectorizer
        >>> CountVectorizer(ngram_range=(1, 2)).build_analyzer()("Red fox")
        ['red', 'fox', 'red fox']
        """
        self._check_parameters("analyzer")
        if callable(self.analyzer):
            return FunctionChain([self.decode, self.analyzer])
        config = self._build_analyzer_config(set())
        steps = [self.decode, config.preprocess]
        if config.tokenize is None:
            steps += [self._char_ngrams if self.analyzer == "char" else self._char_wb_ngrams]
        elif config.stemmer is not None:
            steps += [
                config.tokenize,
                StemmingStep(config.stemmer, config.stop_words),
                self._word_ngrams,
            ]
        elif config.stop_words is not None:
            steps += [config.tokenize, WordNgramStep(self._word_ngrams, config.stop_words)]
        else:
            steps += [config.tokenize, self._word_ngrams]
        return FunctionChain(steps)

    def explain(self) -> str:
        """Describe which stages run natively, and why any other runs in Python.

        Returns
        -------
        str
            One line per stage.

        Examples
        --------
        >>> from fastvec import CountVectorizer
        >>> print(CountVectorizer().explain())
        decoding: native
        preprocessing: native
        tokenizing: native
        counting: native
        """
        return "\n".join(
            f"{stage}: {'native' if reason is None else f'Python, because {reason}'}"
            for stage, reason in self._get_plan().python_reasons
        )

    def _word_ngrams(self, tokens: Any, stop_words: Collection[str] | None = None) -> Any:
        return ngrams.build_word_ngrams(
            ngrams.drop_stop_words(tokens, stop_words), *self.ngram_range
        )

    def _char_ngrams(self, text_document: Any) -> list[str]:
        return ngrams.build_character_ngrams(text_document, *self.ngram_range, self._white_spaces)

    def _char_wb_ngrams(self, text_document: Any) -> list[str]:
        return ngrams.build_padded_ngrams(text_document, *self.ngram_range, self._white_spaces)

    def _get_unicode_flags(self) -> tuple[bool, bool]:
        """Return whether text is normalized to NFC, and whether variants are replaced."""
        mode = self._get_parameter("unicode")
        return mode in ("full", "nfc"), mode == "full"

    def _build_normalizer(self) -> TextNormalizer:
        strip: Any = self.strip_accents or None
        if strip:
            self._check_parameters("strip_accents")
            strip = strip if callable(strip) else ACCENT_STRIPPERS[strip]
        return TextNormalizer(bool(self.lowercase), strip, *self._get_unicode_flags())

    def _build_analyzer_config(self, overrides: set[str]) -> AnalyzerConfig:
        uses_nfc, replaces_variants = self._get_unicode_flags()
        decode = partial(normalization.decode, self.input, self.encoding, self.decode_error)
        preprocess, tokenize, stop_words = self.build_preprocessor(), None, None
        if uses_nfc and not isinstance(preprocess, TextNormalizer):
            preprocess = NfcPreprocessor(preprocess, replaces_variants)
        if self.analyzer == "word":
            tokenize, stop_words = self.build_tokenizer(), self.get_stop_words()
        if tokenize is not None and stop_words is not None:
            stop_words = add_nfc_forms(stop_words, replaces_variants) if uses_nfc else stop_words
            self._check_stop_words(stop_words, FunctionChain([preprocess, tokenize]))
        return AnalyzerConfig(
            input=self.input,
            encoding=self.encoding,
            decode=self.decode if "decode" in overrides else decode,
            decode_bytes=decode,
            preprocess=preprocess,
            analyzer=str(self.analyzer),
            tokenize=tokenize,
            stop_words=stop_words,
            stemmer=self._get_parameter("stemmer") if self.analyzer == "word" else None,
            ngram_range=self.ngram_range,
            has_custom_tokenizer=callable(self.tokenizer) or "build_tokenizer" in overrides,
        )

    def _check_stop_words(self, stop_words: Collection[str], split: DocumentTransform) -> None:
        if not isinstance(stop_words, WORD_COLLECTIONS) or stop_words == self._checked_stop_words:
            return
        self._checked_stop_words, tokens = stop_words, set[str]()
        with suppress(Exception):  # A user-defined callable need not accept single words.
            for word in stop_words:
                tokens.update(token for token in split(word) if token not in stop_words)
        if tokens:
            warn(
                "Your stop_words may be inconsistent with your preprocessing. Analyzing them "
                f"gives tokens that are not stop words: {format_items(sorted(tokens, key=str))}"
            )

    def _find_overridden_hooks(self) -> set[str]:
        hooks = _get_hooks(type(self))
        if hooks == _BUILTIN_HOOKS and vars(self).keys().isdisjoint(_HOOKS):
            return set()
        pairs = zip(_HOOKS, hooks, _BUILTIN_HOOKS, strict=True)
        return {name for name, hook, builtin in pairs if hook is not builtin or name in vars(self)}

    def _get_plan(self) -> AnalysisPlan:
        """Return the plan for the current parameters and overrides."""
        if (overrides := self._find_overridden_hooks()) or callable(self.analyzer):
            return self._build_plan(overrides)  # An override may depend on anything.
        # Settings are compared by identity, since a user-defined callable may define any equality.
        settings, ngram_range, cached = _get_settings(self), self.ngram_range, self._cached_plan
        values = (
            tuple(ngram_range) if isinstance(ngram_range, list) else ngram_range,
            self.get_stop_words(),
        )
        if not (cached and cached[1] == values and all(map(is_, cached[0], settings, strict=True))):
            cached = self._cached_plan = (settings, values, self._build_plan(overrides))
        return cached[2]

    def _build_plan(self, overrides: set[str]) -> AnalysisPlan:
        self._check_parameters("analyzer", "tokenizer", "unicode", "stemmer", "n_jobs")
        reject_unsupported_methods(self)
        has_tokenizer = callable(self.tokenizer) or "build_tokenizer" in overrides
        if callable(self.analyzer):
            plan = create_python_plan(self.build_analyzer(), "analyzer is a callable")
        else:
            self._check_parameters("ngram_range")
            if hooks := sorted(overrides & {"build_analyzer", *_NGRAM_HOOKS[self.analyzer]}):
                plan = create_python_plan(self.build_analyzer(), f"{hooks[0]} is overridden")
            elif self.ngram_range[0] < 1:
                plan = create_python_plan(self.build_analyzer(), "ngram_range starts below 1")
            elif has_string_stop_words(config := self._build_analyzer_config(overrides)):
                plan = create_plan(config)
            else:
                plan = create_python_plan(self.build_analyzer(), "the stop words are not strings")
        return replace(
            plan,
            term_normalizer=TextNormalizer(False, None, *self._get_unicode_flags()),
            starts_in_user_code=callable(self.analyzer)
            or self.preprocessor is not None
            or not overrides.isdisjoint(_FIRST_HOOKS)
            or (self.analyzer == "word" and has_tokenizer and not self.lowercase),
        )

    @cached_property
    def _history(self) -> InputHistory:
        return InputHistory()

    def _open_corpus(self, documents: Documents, vocabulary: Vocabulary | None = None) -> Corpus:
        record = None if type(documents) is list else self._history.record(documents)
        return Corpus(
            documents, self._get_plan(), self._get_parameter("progress"), record, vocabulary
        )

    def _materialize_documents(self, documents: Documents) -> Documents:
        """Return the documents in a container that can be read twice."""
        record = self._history.record(documents)
        container: Documents = materialize_documents(documents, self.input == "file")
        if record:
            record.check_exhaustion(bool(container))
        return container

    def _validate_for_fit(self) -> None:
        self._check_parameters()
        unused = {}
        if callable(self.tokenizer) and self.token_pattern is not None:
            unused["token_pattern"] = "'tokenizer' is not None"
        if callable(self.analyzer):
            if self.preprocessor is not None:
                unused["preprocessor"] = "'analyzer' is callable"
            if tuple(self.ngram_range) != (1, 1):
                unused["ngram_range"] = "'analyzer' is callable"
        if self.analyzer != "word":
            for name in ("stop_words", "tokenizer", "stemmer"):
                if self._get_parameter(name) is not None:
                    unused[name] = "'analyzer' != 'word'"
            if self.token_pattern not in (None, DEFAULT_PATTERN, WORDS_PATTERN):
                unused["token_pattern"] = "'analyzer' != 'word'"
        for name, reason in unused.items():
            warn(f"The parameter {name!r} will not be used since {reason}")

    def _build_pickle_state(self, attributes: dict[str, Any]) -> dict[str, Any]:
        state = super()._build_pickle_state(attributes)
        if state["_fastvec"].pop("stemmer_version", None) or isinstance(
            self._get_parameter("stemmer"), str
        ):
            state["_fastvec"]["stemmer_version"] = self._stemmer_version or get_snowball_version()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if self._stemmer_version and get_snowball_version() not in (None, self._stemmer_version):
            warn(
                f"The model was fitted with PyStemmer {self._stemmer_version}, but "
                f"{get_snowball_version()} is installed. Terms whose stems differ no longer match: "
                f"install PyStemmer=={self._stemmer_version}, or fit again."
            )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


_BUILTIN_HOOKS = _get_hooks(BaseTextEstimator)

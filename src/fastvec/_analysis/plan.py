"""How documents become terms: optional Python steps, then a chain of native stages."""

from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any

from .._input.documents import DocumentTypeError, add_document_index, is_missing
from .._kernels.analysis import ngrams
from .._kernels.analysis.character_table import CharacterTable
from .._kernels.analysis.readers import TextReader, TokenReader
from .._kernels.analysis.stage import Stage
from .._kernels.analysis.token_filters import Stemmer, StopFilter
from .._kernels.analysis.tokenizer import BigramSplitter, BoundaryTrimmer, RunTokenizer
from .._kernels.core.strings import pack_strings
from .._kernels.input.chunks import Preprocessed
from .._kernels.vocabulary.word_table import WordTable
from .._model.trie import Trie
from .._utils.typing import DocumentTransform
from .bigrams import BigramRule
from .character_properties import build_ascii_bitmap, get_character_table, sorts_above_space
from .normalization import TextNormalizer
from .stemming import StemmerParameter, WordStemmer
from .token_pattern import CharacterClass, CharacterRunPattern

# A chunk takes about a millisecond: long relative to its GIL time, short enough to balance load.
CHUNK_SIZE = 1 << 19
# A block's text, spans and ids fit in the level-2 cache.
BLOCK_SIZE = 1 << 15

_NON_SPACE_PATTERN = CharacterRunPattern(CharacterClass(r"\S"))


class NgramMode(Enum):
    """What the last stage emits."""

    STRINGS = auto()  # Every term.
    WORD_IDS = auto()  # Single words. The consumer forms n-grams from their ids.
    LONGEST_ONLY = auto()  # The longest character n-gram at each offset.


@dataclass(frozen=True)
class AnalysisPlan:
    """If only `tokenize` is set, the terms are whatever that callable returns."""

    # Python steps for each document: to text, and from that to tokens.
    prepare: DocumentTransform | None = None
    tokenize: DocumentTransform | None = None
    # Whether documents that are token lists skip tokenizing.
    accepts_token_lists: bool = False
    # Whether a user-defined callable is the first to receive each document.
    starts_in_user_code: bool = False
    # Whether every possible term also results from a document of just that term.
    is_idempotent_on_terms: bool = False
    decode: DocumentTransform = str
    bytes_are_utf8: bool = False
    normalizer: TextNormalizer = field(default_factory=TextNormalizer)
    # The Unicode normalization of a user-defined vocabulary's terms.
    term_normalizer: TextNormalizer = field(default_factory=TextNormalizer)
    analyzer: str = "word"
    pattern: CharacterRunPattern | None = None
    bigram_rule: BigramRule | None = None
    stop_words: frozenset[str] = frozenset()
    stemmer: StemmerParameter | None = None
    min_n: int = 1
    max_n: int = 1
    # For each stage, why it runs in Python, or None.
    python_reasons: tuple[tuple[str, str | None], ...] = ()

    @cached_property
    def is_native(self) -> bool:
        """Whether no stage runs in Python."""
        return not (self.prepare or self.tokenize) and self.stemmer is None

    def scale_size_for_analyzer(self, size: int) -> int:
        """Character n-grams are about eight times as many terms as the words of the same text."""
        return size if self.analyzer == "word" else max(1, size // 8)

    def coerce_document(self, document: Any, index: int) -> str:
        """Return a document that the kernels cannot read directly as a str, or raise."""
        try:
            text = self.decode(document) if isinstance(document, bytes) else document
            if isinstance(text, str) and type(text).lower is str.lower:
                return text
            if is_missing(text):
                return ""
            # An object with its own `lower` method is normalized in Python.
            if not (hasattr(text, "lower") and isinstance(text := self.normalizer(text), str)):
                raise DocumentTypeError(text)
            return Preprocessed(text)
        except Exception as error:
            raise add_document_index(error, index) from error.__cause__

    def build_tokenizer_stage(self, source: Stage) -> Stage:
        pattern, table = self.pattern or _NON_SPACE_PATTERN, self.character_tables[0]
        bitmap, min_length = build_ascii_bitmap(pattern.members), pattern.min_length
        if rule := self.bigram_rule:
            # The tokenizer may drop short tokens only if none of them can contain a selected run.
            is_prefiltered = min_length <= rule.min_cjk_length
            stage = RunTokenizer(source, bitmap, min_length if is_prefiltered else 1)
            lengths = rule.min_cjk_length, rule.min_southeast_asian_length or 1
            return BigramSplitter(stage, table, min_length, is_prefiltered, *lengths)
        stage = RunTokenizer(source, bitmap, min_length)
        if pattern.at_start or pattern.at_stop:
            return BoundaryTrimmer(stage, table, pattern.at_start, pattern.at_stop, min_length)
        return stage

    @cached_property
    def tokens_sort_above_space(self) -> bool:
        """Whether n-grams sort, and split, as the sequences of their words do."""
        pattern = self.pattern
        return bool(pattern and sorts_above_space(pattern.members) and not callable(self.stemmer))

    @cached_property
    def character_tables(self) -> tuple[CharacterTable, CharacterTable]:
        """The tables for raw text, and for text that Python has normalized."""
        members = None if self.analyzer == "char" else (self.pattern or _NON_SPACE_PATTERN).members
        return (
            get_character_table(self.normalizer, members, self.bigram_rule),
            get_character_table(TextNormalizer(), members, self.bigram_rule),
        )

    @cached_property
    def stop_word_table(self) -> WordTable:
        table = WordTable()
        table.add_words(*pack_strings(list(self.stop_words)))
        return table


class BoundAnalyzer:
    """A plan, applied to one call's input."""

    def __init__(self, plan: AnalysisPlan, has_token_lists: bool = False) -> None:
        self.plan = plan
        self.has_token_lists = has_token_lists
        self._stem_words = None if plan.stemmer is None else WordStemmer(plan.stemmer)

    def select_ngram_mode(self, trie: Trie | None = None) -> NgramMode:
        """Return the fastest mode for finding the terms of `trie` or, without one, new terms."""
        plan, min_n, max_n = self.plan, self.plan.min_n, self.plan.max_n
        if trie is None and plan.analyzer != "word" and min_n < max_n:
            return NgramMode.LONGEST_ONLY
        if trie is not None:
            prefers_ids = trie.depth > 1
        elif min_n <= 3:
            prefers_ids = max_n > 1
        else:
            # A trie also has nodes for the prefixes shorter than `min_n`. Approximate peak bytes
            # per token: 50 per node; 100 per term string, and 12 per word in it.
            prefers_ids = 50 * max_n < (max_n - min_n + 1) * (100 + 6 * (min_n + max_n))
        uses_ids = prefers_ids and plan.tokens_sort_above_space and not self.has_token_lists
        return NgramMode.WORD_IDS if uses_ids else NgramMode.STRINGS

    def build_stage(self, mode: NgramMode = NgramMode.STRINGS) -> Stage:
        """Return the last stage of a new chain, for one thread."""
        plan = self.plan
        stage: Stage
        ngram_options = (plan.min_n, plan.max_n, mode is NgramMode.LONGEST_ONLY)
        if self.has_token_lists or plan.tokenize:
            stage = TokenReader()
        else:
            # The stemmer acquires the GIL once per block.
            block_size = plan.scale_size_for_analyzer(
                CHUNK_SIZE // 4 if self._stem_words else BLOCK_SIZE
            )
            stage = TextReader(*plan.character_tables, block_size)
            if plan.analyzer == "char":
                return ngrams.CharacterNgrams(stage, *ngram_options, plan.character_tables[0])
            stage = plan.build_tokenizer_stage(stage)
            if plan.analyzer == "char_wb":
                return ngrams.PaddedCharacterNgrams(stage, *ngram_options)
        if plan.stop_words:
            stage = StopFilter(stage, plan.stop_word_table)
        if self._stem_words:
            stage = Stemmer(stage, self._stem_words)
        if mode is NgramMode.WORD_IDS:
            return ngrams.NgramLimit(stage, plan.min_n, plan.max_n)
        return stage if plan.max_n == 1 else ngrams.WordNgrams(stage, *ngram_options)

"""Maps terms to columns that are known in advance, by a vocabulary or by hashing."""

from collections.abc import Callable
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ..._analysis.normalization import TextNormalizer
from ..._analysis.plan import AnalysisPlan, BoundAnalyzer, NgramMode
from ..._kernels.input.chunks import Chunk
from ..._kernels.matrix.csr_builder import CsrChunk
from ..._kernels.matrix.feature_hasher import HashCounter
from ..._kernels.matrix.term_lookup import TermCounter, TermTable
from ..._model.non_string_features import reject_feature
from ..._model.vocabulary import Vocabulary
from ..._utils.typing import Allocator

type RowCounter = TermCounter | HashCounter
type ColumnMapper = VocabularyMapper | HashMapper

# Up to these limits, an input needs no threads, and its counter retains little memory.
SMALL_INPUT_SIZE = 1 << 13
_MAX_CACHED_N = 8

_NO_NORMALIZATION = TextNormalizer()
# Creating a counter takes longer than counting one document, so counters outlast the call.
_cached_counters: WeakKeyDictionary[Vocabulary, tuple[AnalysisPlan, list[RowCounter]]]
_cached_counters = WeakKeyDictionary()


class CounterPool:
    """Provides a counter for each chunk. Small chunks use those in `cached`, if it is given."""

    def __init__(
        self, create: Callable[[], RowCounter], cached: list[RowCounter] | None = None
    ) -> None:
        self._create = create
        self._available: list[RowCounter] = []
        self._cached = self._available if cached is None else cached

    def count_rows(self, allocator: Allocator, chunk: Chunk) -> CsrChunk:
        is_small = chunk.size + chunk.document_count <= SMALL_INPUT_SIZE
        counters = self._cached if is_small else self._available
        try:
            counter = counters.pop()
        except IndexError:
            counter = self._create()
        rows = counter.count_rows(chunk, allocator)
        counters.append(counter)
        return rows


class VocabularyMapper(NamedTuple):
    vocabulary: Vocabulary
    # Runs before counting, to warn of terms that cannot match.
    check_terms: Callable[[Vocabulary, BoundAnalyzer], None] | None = None
    # Receives a sample token if no token of a fit's input has a column.
    on_no_match: Callable[[str], None] | None = None

    def encode_feature(self, feature: object, _document_index: int) -> bytes:
        return self.vocabulary.features.find(feature)

    def get_string_table(self, analyzer: BoundAnalyzer) -> TermTable:
        """Return the table of term strings, with the normalized forms that `analyzer` emits."""
        vocabulary, normalizer = self.vocabulary, _NO_NORMALIZATION
        if vocabulary.is_user_defined:
            normalizer = analyzer.plan.term_normalizer
        elif vocabulary.is_from_tokens and not analyzer.has_token_lists:
            normalizer = analyzer.plan.normalizer
        return vocabulary.get_string_table(normalizer)

    def create_counters(self, analyzer: BoundAnalyzer) -> CounterPool:
        vocabulary, plan = self.vocabulary, analyzer.plan
        if self.check_terms:
            self.check_terms(vocabulary, analyzer)
        if (mode := analyzer.select_ngram_mode(vocabulary.trie)) is NgramMode.WORD_IDS:
            table, ngram_range = vocabulary.word_id_table, (plan.min_n, plan.max_n)
        else:
            table, ngram_range = self.get_string_table(analyzer), (1, 1)

        def create_counter() -> TermCounter:
            return TermCounter(analyzer.build_stage(mode), table, *ngram_range)

        if analyzer.has_token_lists or not plan.is_native or plan.max_n > _MAX_CACHED_N:
            return CounterPool(create_counter)
        cached = _cached_counters.get(vocabulary)
        if cached is None or cached[0] is not plan:
            cached = _cached_counters[vocabulary] = (plan, [])
        return CounterPool(create_counter, cached[1])


class HashMapper(NamedTuple):
    column_count: int
    alternate_sign: bool

    def encode_feature(self, feature: object, document_index: int) -> bytes:
        return (
            bytes(feature)
            if isinstance(feature, bytes)
            else reject_feature(feature, document_index)
        )

    def create_counters(self, analyzer: BoundAnalyzer) -> CounterPool:
        return CounterPool(lambda: HashCounter(analyzer.build_stage(), *self))

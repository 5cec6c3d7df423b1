"""Counts one batch of chunks on threads, and retains the token ids that its rows need."""

from collections.abc import Iterator
from itertools import chain
from typing import Protocol

from ..._analysis.plan import NgramMode
from ..._kernels.core.memory import Arena, allocate
from ..._kernels.input.chunks import Chunk
from ..._kernels.matrix.csr_builder import CsrChunk, RowBuilder, remap_and_sort_rows, remap_ids
from ..._kernels.vocabulary.frequency_counter import FrequencyTotals
from ..._kernels.vocabulary.prefix_links import PrefixLinks
from ..._kernels.vocabulary.term_accumulator import TermAccumulator
from ..._kernels.vocabulary.word_table import WordTable
from ..._model.frequencies import allocate_frequencies
from ..._model.statistics import TermStatistics
from ..._model.trie import Trie
from ..._model.word_sort import WordFrequencies, concatenate_words, sort_words
from ..._utils.thread_pool import ThreadLocal, ThreadPool, drain, split_range
from ..._utils.typing import Array, IdArray, OffsetArray
from ..corpus_pass import CorpusPass
from .ngram_sort import WordSequence, build_ngram_trie, map_pending_level
from .partitioned_terms import PartitionedTerms

# A batch of word n-grams ends when it contains this many words, or half as many as there are terms
# so far, which keeps the total merge time linear. With batches this small, the vocabulary
# determines the peak memory, and the length of the input does not.
MAX_SEQUENCE_WORDS = 3 << 20
# From this `min_n`, term strings dominate memory, so they are sorted in groups of this size.
_MIN_LONG_NGRAM = 10
MAX_TABLE_WORDS = 1 << 17
# Above this mean size, one id per token would take far more memory than the row.
MAX_MEAN_DOCUMENT_SIZE = 1 << 15
_TASK_TERM_COUNT = 1 << 15

# A chunk's token ids or, for long documents, its rows with ids as columns.
type _RetainedChunk = WordSequence | CsrChunk


class TokenStore(Protocol):
    """Receives the token ids of a whole corpus."""

    def add_chunk(self, first_index: int, ids: IdArray, offsets: OffsetArray) -> None: ...
    def finish(self, node_of_id: IdArray) -> None: ...


def export_frequencies(totals: FrequencyTotals, term_count: int, pool: ThreadPool) -> Array:
    frequencies, ranges = (
        allocate_frequencies(term_count),
        split_range(term_count, _TASK_TERM_COUNT),
    )
    pool.map(lambda ids: totals.export_range(frequencies, ids.start, ids.stop), ranges)
    return frequencies


class FitBatch:
    """Threads assign ids in one shared table. Sorting its words turns the ids into nodes."""

    def __init__(
        self,
        corpus_pass: CorpusPass,
        keep_rows: bool = False,
        token_store: TokenStore | None = None,
    ) -> None:
        self._pass, self._pool, self._plan = (
            corpus_pass,
            corpus_pass.pool,
            corpus_pass.analyzer.plan,
        )
        self._keep_rows, self._token_store = keep_rows, token_store
        self._mode = corpus_pass.analyzer.select_ngram_mode()
        # For each table: the chunks that use its ids, and the node of each id.
        self._groups: list[tuple[list[_RetainedChunk], IdArray]] = []
        self._sequences: list[WordSequence] = []
        self._document_count = self._total_length = 0

    def count(self, chunks: Iterator[Chunk], existing_term_count: int) -> TermStatistics:
        """Count `chunks`. Only a batch of word n-grams that keeps no rows can end early."""
        plan = self._plan
        if self._mode is NgramMode.WORD_IDS:
            max_size = (
                None if self._keep_rows else max(MAX_SEQUENCE_WORDS, existing_term_count // 2)
            )
            return self._count_word_ngrams(self._count_words(chunks, max_size))
        is_long = plan.min_n >= _MIN_LONG_NGRAM
        words = self._count_long_ngrams(chunks) if is_long else self._count_words(chunks)
        if self._token_store:
            self._token_store.finish(self._groups[0][1])
        trie = Trie(words.text, words.offsets)
        return TermStatistics(words.frequencies, self._document_count, self._total_length, trie)

    def build_rows(self, column_of_node: IdArray, column_count: int) -> list[CsrChunk]:
        builders, arena = ThreadLocal(RowBuilder), Arena()
        ngram_range = (self._plan.min_n, self._plan.max_n) if self._sequences else (1, 1)

        def build_chunk(task: tuple[_RetainedChunk, IdArray]) -> CsrChunk:
            chunk, column_map = task
            if isinstance(chunk, CsrChunk):
                remap_and_sort_rows(chunk, column_map, column_count)
                return chunk
            levels = chunk.map_levels_to_columns(column_map, ngram_range[0])
            options = (None, column_count, *ngram_range, arena)
            return builders.get().count_ngrams(levels, chunk.offsets, *options)

        map_pending_level(self._sequences, column_of_node)
        tasks: list[tuple[_RetainedChunk, IdArray]]
        tasks = [(sequence, column_of_node) for sequence in drain(self._sequences)]
        for chunks, id_map in drain(self._groups):
            ranges = [id_map[ids] for ids in split_range(len(id_map), _TASK_TERM_COUNT)]
            self._pool.map(lambda nodes: remap_ids(nodes, column_of_node), ranges)
            tasks += [(chunk, id_map) for chunk in drain(chunks)]
        return self._pool.map(build_chunk, drain(tasks))

    def _count_words(self, chunks: Iterator[Chunk], max_size: int | None = None) -> WordFrequencies:
        """Count chunks in a new table until it exceeds `max_size`, and return its sorted words."""
        retained, words = self._fill_table(chunks, max_size)
        words, node_of_id = sort_words(words, self._pool)
        self._groups.append((retained, node_of_id))
        return words

    def _fill_table(
        self, chunks: Iterator[Chunk], max_size: int | None
    ) -> tuple[list[_RetainedChunk], WordFrequencies]:
        table, totals, builders = WordTable(), FrequencyTotals(), ThreadLocal(RowBuilder)
        accumulators = ThreadLocal(lambda: self._create_accumulator(table, totals))
        has_ngram_ids, arena = self._mode is NgramMode.WORD_IDS, self._pass.arena
        max_mean_size = self._plan.scale_size_for_analyzer(MAX_MEAN_DOCUMENT_SIZE)

        def count_chunk(chunk: Chunk) -> _RetainedChunk | None:
            accumulator = accumulators.get()
            if self._token_store:
                ids, offsets, _ = accumulator.count_and_encode(chunk, arena)
                self._token_store.add_chunk(chunk.first_document_index, ids, offsets)
            elif not (self._keep_rows or has_ngram_ids):
                accumulator.count_terms(chunk)
            elif has_ngram_ids or chunk.size <= max_mean_size * chunk.document_count:
                ids, offsets, max_length = accumulator.count_and_encode(chunk, arena)
                return WordSequence([ids], offsets, max_length)
            else:
                ids, offsets, _ = accumulator.count_and_encode(chunk, allocate)
                return builders.get().count_ngrams([ids], offsets, None, table.size, 1, 1, arena)
            return None

        def take_chunks(max_size: int) -> Iterator[Chunk]:
            document_count = 0
            for chunk in chunks:
                yield chunk
                document_count += chunk.document_count
                token_count = sum(source.occurrence_count for source in accumulators.get_all())
                if (document_count + token_count if has_ngram_ids else table.size) > max_size:
                    return

        results = self._pass.map_chunks(count_chunk, take_chunks(max_size) if max_size else chunks)
        self._document_count += sum(source.document_count for source in accumulators.get_all())
        self._total_length += sum(source.occurrence_count for source in accumulators.get_all())
        words = WordFrequencies(
            *table.export_words(), export_frequencies(totals, table.size, self._pool)
        )
        return [result for result in results if result], words

    def _create_accumulator(self, table: WordTable, totals: FrequencyTotals) -> TermAccumulator:
        is_linked = self._mode is NgramMode.LONGEST_ONLY
        links = PrefixLinks(self._plan.min_n, self._plan.max_n) if is_linked else None
        return TermAccumulator(self._pass.analyzer.build_stage(self._mode), table, totals, links)

    def _count_word_ngrams(self, words: WordFrequencies) -> TermStatistics:
        chunks, node_of_id = self._groups.pop()
        sequences = [chunk for chunk in drain(chunks) if isinstance(chunk, WordSequence)]
        self._pool.map(lambda sequence: remap_ids(sequence.levels[0], node_of_id), sequences)
        min_n, max_n = self._plan.min_n, self._plan.max_n
        trie, frequencies, occurrences = build_ngram_trie(
            words, sequences, max_n, self._pool, self._keep_rows
        )
        self._sequences = sequences if self._keep_rows else []
        return TermStatistics(
            frequencies, self._document_count, sum(occurrences[min_n - 1 :]), trie, min_n
        )

    def _count_long_ngrams(self, chunks: Iterator[Chunk]) -> WordFrequencies:
        """Count all the chunks in groups, because sorting copies the terms of a group."""
        terms = PartitionedTerms()
        for chunk in chunks:
            max_size = max(MAX_TABLE_WORDS, len(terms) // 4)
            existing_map, added_map = terms.merge(
                self._count_words(chain([chunk], chunks), max_size), self._pool
            )
            if not self._keep_rows:
                self._groups.clear()
            for index, (_, node_of_id) in enumerate(self._groups, 1):
                remap_ids(node_of_id, added_map if index == len(self._groups) else existing_map)
        return concatenate_words(terms.partitions, self._pool)

"""Computes the statistics of a corpus in one pass."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain

import numpy as np

from ..._kernels.core.memory import allocate
from ..._kernels.core.strings import unpack_strings
from ..._kernels.input.chunks import Chunk
from ..._kernels.matrix.csr_builder import CsrChunk
from ..._kernels.vocabulary.frequency_counter import FrequencyCounter, FrequencyTotals
from ..._kernels.vocabulary.term_accumulator import TermAccumulator
from ..._kernels.vocabulary.word_table import WordTable
from ..._model.non_string_features import NonStringFeatures, reject_feature
from ..._model.statistics import TermStatistics, merge_statistics
from ..._utils.thread_pool import ThreadLocal, ThreadPool
from ..._utils.typing import IdArray
from ..corpus_pass import Corpus, CorpusPass
from ..transform.column_mappers import VocabularyMapper
from .accumulation import FitBatch, TokenStore, export_frequencies

# Returns the retained rows, given the column of each node and the number of columns.
type RowFactory = Callable[[IdArray, int], list[CsrChunk]]


def compute_statistics(
    corpus: Corpus,
    mapper: VocabularyMapper | None,
    pool: ThreadPool,
    keep_rows: bool = False,
    token_store: TokenStore | None = None,
) -> tuple[TermStatistics, RowFactory]:
    """Count the terms of `mapper` or, without one, all terms.

    Unless `keep_rows` or `token_store` retains the documents, one batch is in memory at a time.
    """
    if mapper:
        statistics, rows = count_fixed_terms(corpus, mapper, pool, keep_rows)
        return statistics, lambda *_: rows
    features = NonStringFeatures()
    encode_feature = features.add if corpus.allows_any_feature else reject_feature
    with CorpusPass(corpus, encode_feature, pool) as corpus_pass:
        first_batch = FitBatch(corpus_pass, keep_rows, token_store)
        total = first_batch.count(corpus_pass.chunks, 0)
        for chunk in corpus_pass.chunks:
            chunks = chain([chunk], corpus_pass.chunks)
            total = merge_statistics(
                total, FitBatch(corpus_pass).count(chunks, len(total.trie)), pool
            )
    is_from_tokens = corpus_pass.analyzer.has_token_lists
    return replace(total, features=features, is_from_tokens=is_from_tokens), first_batch.build_rows


def count_fixed_terms(
    corpus: Corpus, mapper: VocabularyMapper, pool: ThreadPool, keep_rows: bool
) -> tuple[TermStatistics, list[CsrChunk]]:
    totals, column_count = FrequencyTotals(), mapper.vocabulary.column_count
    frequency_counters = ThreadLocal(lambda: FrequencyCounter(totals))
    sample_chunks: list[Chunk] = []
    with CorpusPass(corpus, mapper.encode_feature, pool) as corpus_pass:
        counters = mapper.create_counters(corpus_pass.analyzer)

        def count_chunk(chunk: Chunk) -> tuple[int, int, CsrChunk | None]:
            rows = counters.count_rows(corpus_pass.arena if keep_rows else allocate, chunk)
            frequency_counters.get().add_entries(
                rows.columns, rows.counts.astype(np.int32), column_count
            )
            if (length := int(rows.lengths.sum())) and not sample_chunks:
                sample_chunks.append(chunk)
            return chunk.document_count, length, rows if keep_rows else None

        results = corpus_pass.map_chunks(count_chunk)
    frequencies = export_frequencies(totals, column_count, pool)
    if mapper.on_no_match and sample_chunks and not frequencies.any():
        stage, table = corpus_pass.analyzer.build_stage(), WordTable()
        TermAccumulator(stage, table, FrequencyTotals()).count_terms(sample_chunks[0])
        mapper.on_no_match(unpack_strings(*table.export_words(), np.zeros(1, np.uint32), [])[0])
    document_count = sum(count for count, _, _ in results)
    total_length = sum(length for _, length, _ in results)
    chunks = [rows for *_, rows in results if rows]
    return TermStatistics(frequencies, document_count, total_length), chunks

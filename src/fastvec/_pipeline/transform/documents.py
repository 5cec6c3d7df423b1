"""Transforms documents into sparse rows."""

from collections.abc import Iterator
from functools import partial

from ..._analysis.plan import BoundAnalyzer
from ..._kernels.core.memory import allocate
from ..._kernels.input.chunks import create_small_input_chunk
from ..._kernels.matrix.csr_builder import CsrChunk
from ..._utils.thread_pool import ThreadPool
from ..._utils.typing import Matrix
from ..corpus_pass import Corpus, CorpusPass
from .column_mappers import SMALL_INPUT_SIZE, ColumnMapper
from .csr_assembly import MatrixSpec, assemble_csr, assemble_small_csr


def transform_documents(
    corpus: Corpus, mapper: ColumnMapper, spec: MatrixSpec, n_jobs: int | None
) -> Matrix:
    # For a list of a few short strings, setting up a pass would take longer than reading it.
    is_eligible = corpus.plan.is_native and not corpus.progress
    if is_eligible and (chunk := create_small_input_chunk(corpus.documents, SMALL_INPUT_SIZE)):
        counters = mapper.create_counters(BoundAnalyzer(corpus.plan))
        return assemble_small_csr(counters.count_rows(allocate, chunk), spec)
    with ThreadPool(n_jobs) as pool:
        return assemble_csr(count_rows(corpus, mapper, pool), spec, pool)


def count_rows(corpus: Corpus, mapper: ColumnMapper, pool: ThreadPool) -> list[CsrChunk]:
    with CorpusPass(corpus, mapper.encode_feature, pool) as corpus_pass:
        counters = mapper.create_counters(corpus_pass.analyzer)
        return corpus_pass.map_chunks(partial(counters.count_rows, corpus_pass.arena))


def transform_in_batches(
    corpus: Corpus, mapper: ColumnMapper, spec: MatrixSpec, n_jobs: int | None, batch_size: int
) -> Iterator[Matrix]:
    """An invalid input raises here, not at the first batch."""
    corpus_pass = CorpusPass(corpus, mapper.encode_feature, ThreadPool(n_jobs), batch_size)

    def generate_matrices() -> Iterator[Matrix]:
        with corpus_pass.pool as pool, corpus_pass:
            analyzer = None
            for index, chunks in enumerate(corpus_pass.iterate_batches()):
                if analyzer is not corpus_pass.analyzer:
                    counters = mapper.create_counters(analyzer := corpus_pass.analyzer)
                rows = corpus_pass.map_chunks(
                    partial(counters.count_rows, corpus_pass.arena), chunks
                )
                yield assemble_csr(rows, spec, pool, index * batch_size)

    return generate_matrices()

"""Transforms documents into sequences of token ids."""

import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._kernels.core.memory import allocate
from ..._kernels.matrix.csr_builder import CsrChunk
from ..._kernels.matrix.term_lookup import WordEncoder, pad_sequences
from ..._model.non_string_features import reject_feature
from ..._utils.thread_pool import ThreadLocal, ThreadPool
from ..._utils.typing import OffsetArray
from ...pickling import restore
from ..corpus_pass import Corpus, CorpusPass
from .chunk_writing import ChunkLayout
from .column_mappers import VocabularyMapper

RESERVED_TOKENS = ("<pad>", "<unk>")
FIRST_ID, UNKNOWN_ID = len(RESERVED_TOKENS), 1


class Encoded(NamedTuple):
    """Document i has the ids from `offsets[i]` to `offsets[i + 1]`."""

    ids: NDArray[np.int32]
    offsets: OffsetArray

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, ("Encoded", *self)


def encode_documents(
    corpus: Corpus, mapper: VocabularyMapper, pool: ThreadPool, max_length: int | None = None
) -> list[CsrChunk]:
    """Return chunks whose columns are token ids in text order, `max_length` per row at most."""
    with CorpusPass(corpus, reject_feature, pool) as corpus_pass:
        analyzer = corpus_pass.analyzer
        if mapper.check_terms:
            mapper.check_terms(mapper.vocabulary, analyzer)
        options = mapper.get_string_table(analyzer), FIRST_ID, UNKNOWN_ID, max_length or sys.maxsize
        encoders = ThreadLocal(lambda: WordEncoder(analyzer.build_stage(), *options))
        return corpus_pass.map_chunks(lambda chunk: encoders.get().encode(chunk, corpus_pass.arena))


def concatenate_ids(chunks: list[CsrChunk], pool: ThreadPool) -> Encoded:
    layout = ChunkLayout(chunks)
    ids, offsets = allocate(layout.entry_count, np.int32), allocate(layout.row_count + 1, np.int64)

    def write_chunk(rows: CsrChunk, first_row: int, first_entry: int) -> None:
        ids[first_entry : first_entry + len(rows.columns)] = rows.columns
        offsets[first_row : first_row + len(rows.offsets)] = rows.offsets + first_entry

    layout.write(write_chunk, pool)
    return Encoded(ids, offsets)


def pad_ids(chunks: list[CsrChunk], length: int | None, pool: ThreadPool) -> NDArray[np.int32]:
    """Return one row of ids per document, padded with zeros to `length` or to the longest."""
    if length is None:
        length = max((int(rows.lengths.max()) for rows in chunks), default=0)
    layout = ChunkLayout(chunks)
    padded = allocate(layout.row_count * length, np.int32).reshape(layout.row_count, length)
    layout.write(lambda rows, row, _: pad_sequences(rows.columns, rows.offsets, padded[row:]), pool)
    return padded

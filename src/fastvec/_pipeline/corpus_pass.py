"""One pass over one input."""

import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from itertools import repeat
from operator import attrgetter
from typing import Any, NamedTuple, Self

from .._analysis import plan as analysis_plan
from .._analysis.plan import AnalysisPlan, BoundAnalyzer
from .._input import chunking
from .._input.containers import count_documents, open_documents
from .._input.exhaustion import InputRecord
from .._kernels.core.memory import Arena
from .._kernels.input.arrow import ArrowColumn
from .._kernels.input.chunks import Chunk, PrefetchingIterator
from .._model.non_string_features import reject_feature
from .._model.vocabulary import Vocabulary
from .._utils.progress import track_progress
from .._utils.thread_pool import ThreadPool
from .._utils.typing import Documents, FeatureEncoder

UNLIMITED_BATCH_SIZE = sys.maxsize
# The maximum chunk size is `CHUNK_SIZE` for each this many threads. Every chunk takes a fixed GIL
# time, so this keeps the rate of chunks, and the GIL's utilization, independent of thread count.
_THREADS_PER_CHUNK_SIZE = 8


class Corpus(NamedTuple):
    """One call's documents, and how to read them."""

    documents: Documents
    plan: AnalysisPlan
    progress: bool = False
    # Set if an earlier call may have exhausted `documents`.
    input_record: InputRecord | None = None
    # If this has tokens with spaces, such tokens in the input are intended.
    vocabulary: Vocabulary | None = None
    # Whether a learned term may be something other than a string.
    allows_any_feature: bool = False
    # Whether `vocabulary` has word-vector keys, a few of which may contain spaces by accident.
    has_vector_keys: bool = False

    def allows_spaces(self, token: str) -> bool:
        """Return whether `token`, which resembles the text of a table row, is intended."""
        if self.has_vector_keys and self.vocabulary:
            return self.plan.starts_in_user_code or token in self.vocabulary.term_set
        space_count = self.vocabulary.max_space_count if self.vocabulary else 0
        return self.plan.starts_in_user_code or space_count >= self.plan.max_n


class CorpusPass:
    """The chunks of a corpus, the analyzer for them, and the memory for their results.

    A chunk ends after every `batch_size` documents. `analyzer` may be replaced after a batch
    that contains only missing values.
    """

    def __init__(
        self,
        corpus: Corpus,
        encode_feature: FeatureEncoder,
        pool: ThreadPool,
        batch_size: int = UNLIMITED_BATCH_SIZE,
    ) -> None:
        self._corpus, self._batch_size, plan = corpus, batch_size, corpus.plan
        needs_strings = plan.max_n > 1 or plan.stemmer is not None
        self._encode_feature = reject_feature if needs_strings else encode_feature
        self.pool, self.arena = pool, Arena()
        documents = open_documents(corpus.documents, for_user_code=plan.starts_in_user_code)
        if plan.prepare:
            documents = chunking.apply_step(plan.prepare, documents)
        has_token_lists: bool | None = False
        if plan.accepts_token_lists and not isinstance(documents, ArrowColumn):
            has_token_lists, documents = chunking.peek_for_tokens(documents, batch_size)
        self.analyzer = BoundAnalyzer(plan, bool(has_token_lists))
        self.chunks = self._generate_chunks(documents, has_token_lists)
        if corpus.progress:
            total, get_size = count_documents(corpus.documents), attrgetter("document_count")
            self.chunks = track_progress(self.chunks, total, "documents", get_size)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.chunks.close()

    def map_chunks[T](
        self, function: Callable[[Chunk], T], chunks: Iterable[Chunk] | None = None
    ) -> list[T]:
        """Apply `function` to `chunks`, by default to all the remaining ones."""
        chunks = self.chunks if chunks is None else chunks
        if self._corpus.plan.tokenize:  # Workers would only contend with it for the GIL.
            return [function(chunk) for chunk in chunks]
        return self.pool.map(function, chunks)

    def iterate_batches(self) -> Iterator[Iterator[Chunk]]:
        """Yield the chunks of each batch. A batch is read only when it is requested."""

        def generate_batch(chunk: Chunk | None) -> Iterator[Chunk]:
            while chunk:
                is_last = (
                    chunk.first_document_index + chunk.document_count
                ) % self._batch_size == 0
                yield chunk
                chunk = None if is_last else next(self.chunks, None)

        return map(generate_batch, self.chunks)

    def _generate_chunks(
        self, documents: Iterator[Any], has_token_lists: bool | None
    ) -> Generator[Chunk]:
        first_index, chunk = 0, None
        while has_token_lists is None:
            yield from self._split_documents(repeat(None, self._batch_size), first_index)
            first_index += self._batch_size
            has_token_lists, documents = chunking.peek_for_tokens(documents, self._batch_size)
            if has_token_lists:
                self.analyzer = BoundAnalyzer(self._corpus.plan, has_token_lists)
        for chunk in self._split_documents(documents, first_index):
            yield chunk
        if self._corpus.input_record:
            self._corpus.input_record.check_exhaustion(bool(chunk or first_index))

    def _split_documents(self, documents: Iterator[Any], first_index: int) -> Iterator[Chunk]:
        plan = self._corpus.plan
        sizes = (
            first_index,
            plan.scale_size_for_analyzer(analysis_plan.CHUNK_SIZE),
            self._batch_size,
        )
        if self.analyzer.has_token_lists:
            documents = chunking.check_token_lists(
                documents, first_index, self._corpus.allows_spaces
            )
        elif plan.tokenize:
            documents = chunking.apply_step(plan.tokenize, documents, first_index)
        else:
            return self._split_text(documents, *sizes[:2])
        return chunking.split_token_chunks(documents, *sizes, self._encode_feature)

    def _split_text(self, documents: Iterator[Any], index: int, min_size: int) -> Iterator[Chunk]:
        """On many threads, size the chunks of an in-memory input by guided self-scheduling.

        They shrink toward the end of a batch, so that the threads finish it together.
        """
        plan, batch_size = self._corpus.plan, self._batch_size
        options = (batch_size, plan.coerce_document, plan.bytes_are_utf8)
        is_zero_copy = isinstance(documents, PrefetchingIterator | ArrowColumn)
        size, total_size, total_count = min_size, 0, None
        while chunk := next(chunking.split_text_chunks(documents, index, size, *options), None):
            index, total_size = index + chunk.document_count, total_size + chunk.size
            yield chunk
            if is_zero_copy and (thread_count := self.pool.thread_count) > _THREADS_PER_CHUNK_SIZE:
                if total_count is None:
                    total_count = count_documents(self._corpus.documents) or 0
                remaining_count = min(total_count - index, batch_size - index % batch_size)
                size = remaining_count * total_size // (index * 2 * thread_count)
                size = max(min_size, min(size, min_size * thread_count // _THREADS_PER_CHUNK_SIZE))

"""Splits a stream of documents into chunks, running any Python stage on the way."""

import re
import reprlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, repeat
from typing import Any

from .._kernels.input.arrow import ArrowColumn
from .._kernels.input.chunks import Chunk, PrefetchingIterator, TextChunk, TokenChunk, is_word_list
from .._utils.typing import DocumentTransform, FeatureEncoder
from .documents import (
    ROW_INPUT_HINT,
    TOKEN_LIST_TYPES,
    VerifiedTokens,
    add_document_index,
    is_missing,
)

_INNER_SPACE = re.compile(r"[^\0- ][\t\n\r ]+[^\0- ]")
# Also no-break and ideographic spaces, and CJK sentence punctuation that follows a letter.
_INNER_SEPARATOR = re.compile(
    r"[^\0- \xa0\u3000][\t\n\r \xa0\u3000]+[^\0- \xa0\u3000]|[^\W\d][。，！？；]"
)


def apply_step(
    step: DocumentTransform, documents: Iterable[Any], first_index: int = 0
) -> Iterator[Any]:
    """Map a Python stage over documents. A missing value that it rejects yields None."""
    for index, document in enumerate(documents, first_index):
        try:
            result = step(document)
        except Exception as error:
            if not (is_missing(document) and isinstance(error, TypeError | AttributeError)):
                raise add_document_index(error, index) from error.__cause__
            result = None
        yield result


def peek_for_tokens(documents: Iterator[Any], limit: int) -> tuple[bool | None, Iterator[Any]]:
    """Return whether the first non-missing document is a token list, and the documents.

    If the first `limit` are all missing, returns None and the documents after those.
    """
    missing_count = 0
    for document in islice(documents, limit):
        if type(document) is str or not is_missing(document):
            if type(documents) is PrefetchingIterator:  # A chain would add a call to each document.
                documents.rewind(missing_count + 1)
            else:
                documents = chain(repeat(None, missing_count), (document,), documents)
            return isinstance(document, TOKEN_LIST_TYPES), documents
        missing_count += 1
    return (None, documents) if missing_count == limit else (False, repeat(None, missing_count))


def check_token_lists(
    documents: Iterable[Any], first_index: int, allows_spaces: Callable[[str], bool]
) -> Iterator[Any]:
    """Yield token lists. Raises on text among them, and on what may be a table row.

    The rows of a table have equal lengths. After a longer list, a one-item list is
    therefore tokens too, such as an unsegmented sentence that `str.split` left whole.
    """
    has_typical_list = False
    for index, tokens in enumerate(documents, first_index):
        if is_word_list(tokens):
            if type(tokens) is list and (has_typical_list or len(tokens) > 1):
                has_typical_list = True
            elif not (text := "\0".join(tokens)).isascii() and _INNER_SEPARATOR.search(text):
                _check_tokens(tokens, index, allows_spaces)
            yield tokens
        elif type(tokens) is VerifiedTokens:
            yield tokens
        elif not isinstance(tokens, TOKEN_LIST_TYPES):
            if not is_missing(tokens):
                raise TypeError(
                    f"document {index} is of type {type(tokens).__name__}, but those before it "
                    "are lists of tokens: pass text or tokens, not both"
                )
            yield None
        elif len(tokens) == 1 and is_missing(tokens[0]):
            yield None
        else:
            _check_tokens(tokens, index, allows_spaces)
            yield tokens


def _check_tokens(tokens: Any, index: int, allows_spaces: Callable[[str], bool]) -> None:
    # Tokenizers return lists, whereas database rows are tuples and table rows may be arrays.
    is_typical = isinstance(tokens, list) and len(tokens) != 1
    separator = _INNER_SPACE if is_typical else _INNER_SEPARATOR
    for token in tokens:
        if not isinstance(token, str):
            has_text = any(isinstance(other, str) for other in tokens)
            hint = "For features that are not strings, pass analyzer=list to a vectorizer."
            raise TypeError(
                f"document {index} has a token of type {type(token).__name__}, not str: "
                f"{reprlib.repr(token)}. {ROW_INPUT_HINT if has_text else hint}"
            )
        if separator.search(token) and not allows_spaces(token):
            raise ValueError(
                f"document {index} is a {type(tokens).__name__} whose item {reprlib.repr(token)} "
                f"contains a space or sentence punctuation. {ROW_INPUT_HINT} If each item is one "
                "token, pass tokenizer=list and token_pattern=None or, to a sparse vectorizer, "
                "analyzer=list."
            )


def split_text_chunks(
    documents: Iterator[Any],
    first_index: int,
    chunk_size: int,
    batch_size: int,
    coerce_document: Callable[[Any, int], str],
    bytes_are_utf8: bool,
) -> Iterator[Chunk]:
    def read_chunk(index: int, max_count: int) -> tuple[Chunk, bool]:
        chunk = TextChunk(index, max_count, coerce_document)
        if isinstance(documents, ArrowColumn) and (bytes_are_utf8 or not documents.is_binary):
            return chunk, documents.fill(chunk, chunk_size)
        return chunk, chunk.fill(documents, chunk_size, bytes_are_utf8)

    return _generate_chunks(read_chunk, first_index, batch_size)


def split_token_chunks(
    documents: Iterator[Any],
    first_index: int,
    chunk_size: int,
    batch_size: int,
    encode_feature: FeatureEncoder,
) -> Iterator[Chunk]:
    def read_chunk(index: int, max_count: int) -> tuple[Chunk, bool]:
        chunk = TokenChunk(index, max_count)
        return chunk, chunk.fill(documents, chunk_size, encode_feature)

    return _generate_chunks(read_chunk, first_index, batch_size)


def _generate_chunks(
    read_chunk: Callable[[int, int], tuple[Chunk, bool]], index: int, batch_size: int
) -> Iterator[Chunk]:
    has_more = True
    while has_more:
        chunk, has_more = read_chunk(index, batch_size - index % batch_size)
        if chunk.document_count:
            index += chunk.document_count
            yield chunk

"""Chunks partition their input in order, near the target size, and own their documents."""

import sys

import numpy as np
import pytest
from helpers.kernel_inputs import (
    IDENTITY_TABLE,
    UNLIMITED,
    create_text_reader,
    decode_document,
    read_tokens,
)

from fastvec._kernels.analysis.tokenizer import RunTokenizer
from fastvec._kernels.input.arrow import ArrowColumn
from fastvec._kernels.input.chunks import PrefetchingIterator, TextChunk

pa = pytest.importorskip("pyarrow")

DOCUMENT_OVERHEAD = 32
LENGTHS = np.random.default_rng(0).integers(0, 60, 3000)
DOCUMENTS = [
    f"{index}é{'x' * length}" if length > 5 else None for index, length in enumerate(LENGTHS)
]
ASCII_DOCUMENTS = [document and document.replace("é", "e") for document in DOCUMENTS]


def create_sliced_array(documents, arrow_type):
    return pa.array(["before", None, *documents, "after"], arrow_type)[2:-1]


def create_sliced_struct(documents):
    child = create_sliced_array(["before", *documents], pa.string())
    return pa.StructArray.from_arrays([child], ["text"])[1:]


EXACTLY_SIZED_SOURCES = {
    "iterator": iter,
    "list": PrefetchingIterator,
    "strided_array": lambda values: PrefetchingIterator(np.array(values[::-1], object)[::-1]),
    "string": lambda values: ArrowColumn(create_sliced_array(values, pa.string())),
    "large_binary": lambda values: ArrowColumn(create_sliced_array(values, pa.large_binary())),
    "struct": lambda values: ArrowColumn(create_sliced_struct(values)),
    "batches": lambda values: ArrowColumn(pa.table({"text": values}).to_reader(7)),
}
SAMPLED_SOURCES = {
    "view": lambda values: ArrowColumn(create_sliced_array(values, pa.string_view())),
    "dictionary": lambda values: ArrowColumn(pa.array(values).dictionary_encode()),
}
SOURCES = EXACTLY_SIZED_SOURCES | SAMPLED_SOURCES


def split_chunks(source, target_size, max_documents=UNLIMITED):
    chunks, first_index, has_more = [], 0, True
    while has_more:
        chunk = TextChunk(first_index, max_documents, decode_document)
        if isinstance(source, ArrowColumn):
            has_more = source.fill(chunk, target_size)
        else:
            has_more = chunk.fill(source, target_size, True)
        first_index += chunk.document_count
        chunks.append(chunk)
    return [chunk for chunk in chunks if chunk.document_count]


def read_documents(chunk):
    tokenizer = RunTokenizer(create_text_reader(IDENTITY_TABLE), b"\xff" * 16, 1)
    return [b"".join(tokens).decode() or None for tokens in read_tokens(tokenizer, chunk)]


@pytest.mark.parametrize(
    ("target_size", "max_documents"),
    [(1, UNLIMITED), (500, UNLIMITED), (UNLIMITED, 100), (UNLIMITED, UNLIMITED)],
)
@pytest.mark.parametrize("name", SOURCES)
def test_chunks_contain_all_documents_in_order(name, target_size, max_documents):
    expected = DOCUMENTS[:450]
    chunks = split_chunks(SOURCES[name](expected), target_size, max_documents)
    assert [document for chunk in chunks for document in read_documents(chunk)] == expected
    assert max(chunk.document_count for chunk in chunks) <= max_documents


@pytest.mark.parametrize("name", EXACTLY_SIZED_SOURCES)
def test_chunk_ends_at_first_document_that_reaches_target_size(name):
    for chunk in split_chunks(SOURCES[name](ASCII_DOCUMENTS), 5000)[:-1]:
        lengths = [len(document or "") for document in read_documents(chunk)]
        assert chunk.size == sum(lengths)
        total_size = chunk.size + DOCUMENT_OVERHEAD * len(lengths)
        assert total_size - lengths[-1] - DOCUMENT_OVERHEAD < 5000 <= total_size


@pytest.mark.parametrize("name", SAMPLED_SOURCES)
def test_sampled_size_is_near_actual_size(name):
    for chunk in split_chunks(SOURCES[name](ASCII_DOCUMENTS), 50_000)[:-1]:
        actual_size = sum(len(document or "") for document in read_documents(chunk))
        assert chunk.size == pytest.approx(actual_size, rel=0.3)


@pytest.mark.parametrize("offset", [-1, -(2**63), 2**63 - 1, 5000])
@pytest.mark.parametrize("index", [1, 500, 999])
def test_corrupt_offset_is_rejected_when_its_range_is_read(index, offset):
    offsets = np.arange(1001)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"x" * 1000)]
    column = ArrowColumn(pa.Array.from_buffers(pa.large_string(), 1000, buffers))
    offsets[index] = offset
    chunks = split_chunks(column, 4000)
    with pytest.raises(ValueError, match="corrupt: a value lies outside its buffer"):
        list(map(read_documents, chunks))


def test_items_that_need_conversion_keep_their_order():
    documents = ["a", float("nan"), np.str_("b"), b"c", None, b"\xffd", "e"]
    (chunk,) = split_chunks(PrefetchingIterator(documents), UNLIMITED)
    assert read_documents(chunk) == ["a", None, "b", "c", None, "\ufffdd", "e"]


def test_chunk_owns_its_documents_until_it_is_freed():
    document = "-".join(["red", "fox"])
    initial_count, documents = sys.getrefcount(document), [document] * 100
    (chunk,) = split_chunks(PrefetchingIterator(documents), UNLIMITED)
    documents.clear()
    assert sys.getrefcount(document) == initial_count + 100
    del chunk
    assert sys.getrefcount(document) == initial_count

"""Arrow buffers received over a network may be unaligned. `make sanitize` checks the loads."""

import pyarrow as pa
import pytest
from helpers.assertions import assert_bit_identical
from helpers.example_estimators import DOCUMENTS

from fastvec import HashingVectorizer


def misalign_buffers(array):
    return [buffer and pa.py_buffer(b"\0" + buffer.to_pybytes())[1:] for buffer in array.buffers()]


def assert_reads_as_documents(array):
    vectorizer = HashingVectorizer()
    assert_bit_identical(vectorizer.transform(array), vectorizer.transform(DOCUMENTS))


@pytest.mark.parametrize("arrow_type", [pa.string(), pa.large_string(), pa.string_view()], ids=str)
def test_misaligned_string_buffers_are_read(arrow_type):
    buffers = misalign_buffers(pa.array(DOCUMENTS, arrow_type))
    assert_reads_as_documents(pa.Array.from_buffers(arrow_type, len(DOCUMENTS), buffers))


@pytest.mark.parametrize("arrow_type", ["int16", "uint16", "int32", "uint32", "int64"])
def test_misaligned_dictionary_indices_are_read(arrow_type):
    indices = pa.array(range(300, 300 + len(DOCUMENTS)), arrow_type)
    indices = pa.Array.from_buffers(indices.type, len(indices), misalign_buffers(indices))
    assert_reads_as_documents(pa.DictionaryArray.from_arrays(indices, [""] * 300 + DOCUMENTS))

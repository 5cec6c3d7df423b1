"""Every container yields a result that is bit-identical to that of a list."""

import io
import random

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers.assertions import assert_bit_identical
from helpers.random_inputs import generate_documents

from fastvec import CountVectorizer, HashingVectorizer, TfidfVectorizer
from fastvec._input.containers import open_documents
from fastvec._kernels.input.arrow import ArrowColumn


def make_slice_factory(arrow_type):
    return lambda texts: pa.array(["skipped", None, "too", *texts, "and this"], arrow_type)[3:-1]


def make_chunked_array(texts):
    return pa.chunked_array([texts[:1], [], texts[1:9], texts[9:]], pa.string())


ARROW_CONTAINERS = {
    "string": make_slice_factory(pa.string()),
    "large_string": make_slice_factory(pa.large_string()),
    "string_view": make_slice_factory(pa.string_view()),
    "binary": make_slice_factory(pa.binary()),
    "large_binary": make_slice_factory(pa.large_binary()),
    "binary_view": make_slice_factory(pa.binary_view()),
    "dictionary": lambda texts: pa.array(["skipped", *texts]).dictionary_encode()[1:],
    "null in dictionary": lambda texts: pa.array(texts).dictionary_encode("encode"),
    "struct": lambda texts: pa.StructArray.from_arrays(
        [make_slice_factory(None)(["x", *texts])], ["a"]
    )[1:],
    "chunked": make_chunked_array,
    "table": lambda texts: pa.table({"text": make_chunked_array(texts)}),
    "record batch": lambda texts: pa.record_batch({"text": pa.array(texts)}),
    "stream": lambda texts: pa.table({"text": make_chunked_array(texts)}).to_reader(),
    "pandas str": lambda texts: pd.Series(texts, index=range(5, len(texts) + 5), dtype="str"),
    "pandas arrow": lambda texts: pd.Series(texts, dtype=pd.ArrowDtype(pa.string())),
    "pandas index": pd.Index,
    "pandas frame": lambda texts: pd.DataFrame({"text": texts}),
    "polars": pl.Series,
    "polars categorical": lambda texts: pl.Series(texts, dtype=pl.Categorical),
    "polars frame": lambda texts: pl.DataFrame({"text": texts}),
}
OTHER_CONTAINERS = {
    "tuple": tuple,
    "generator": lambda texts: (text for text in texts),
    "dict values": lambda texts: dict(enumerate(texts)).values(),
    "bytes": lambda texts: [text and text.encode() for text in texts],
    "object array": lambda texts: np.array(texts[::-1], object)[::-1],
    "column array": lambda texts: np.array(texts, object)[:, None],
    "unicode array": lambda texts: np.array([text or "" for text in texts]),
    "pandas object": lambda texts: pd.Series(texts, dtype=object),
    "pandas python string": lambda texts: pd.Series(texts, dtype="string[python]"),
    "pandas categorical": lambda texts: pd.Series(texts, dtype="category"),
    "StringDType": lambda texts: np.array(texts, np.dtypes.StringDType(na_object=None)),
}


def generate_texts(seed):
    rng = random.Random(seed)
    texts = [text + "." for text in generate_documents(rng)] * 5
    texts += ["", "twelve bytes", "13 bytes long"]
    return [None if rng.random() < 0.2 else text for text in texts]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("container", ARROW_CONTAINERS | OTHER_CONTAINERS)
@pytest.mark.parametrize(
    "options", [{"ngram_range": (1, 2)}, {"analyzer": "char"}, {"tokenizer": str.split}], ids=str
)
def test_container_is_bit_identical_to_list(container, options, small_chunk_sizes):
    make_container = (ARROW_CONTAINERS | OTHER_CONTAINERS)[container]
    for seed in range(4):
        texts = generate_texts(seed)
        expected = TfidfVectorizer(**options).fit_transform(texts)
        assert_bit_identical(
            TfidfVectorizer(**options).fit_transform(make_container(texts)), expected
        )


@pytest.mark.parametrize("container", ARROW_CONTAINERS)
def test_arrow_input_is_zero_copy(container):
    documents = open_documents(ARROW_CONTAINERS[container](generate_texts(0)), for_user_code=False)
    assert isinstance(documents, ArrowColumn)


@pytest.mark.parametrize("index", ["int8", "uint8", "int16", "uint16", "uint32", "int64", "uint64"])
def test_all_dictionary_index_types_are_read(index):
    column = pa.DictionaryArray.from_arrays(pa.array([1, None, 0], index), ["owl", "red fox"])
    X = CountVectorizer().fit_transform(column)
    assert X.toarray().tolist() == [[1, 0, 1], [0, 0, 0], [0, 1, 0]]


def test_arrow_memory_is_released():
    initial_bytes = pa.total_allocated_bytes()
    CountVectorizer().fit(pa.table({"text": ["red fox"] * 100_000}).to_reader(1000))
    with pytest.raises(ValueError, match="empty vocabulary"):
        CountVectorizer().fit(pa.array(["x"] * 100_000))
    assert pa.total_allocated_bytes() == initial_bytes


def test_corrupt_arrow_column_is_rejected():
    offsets = pa.py_buffer(np.array([0, 9, 3], np.int32))
    descending_offsets = pa.Array.from_buffers(
        pa.string(), 2, [None, offsets, pa.py_buffer(b"abc")]
    )
    out_of_range_index = pa.DictionaryArray.from_arrays([0, 5], ["owl"], safe=False)
    for column in (descending_offsets, out_of_range_index):
        with pytest.raises(ValueError, match="corrupt"):
            CountVectorizer().fit(column)


def test_arrow_stream_error_message_is_propagated():
    def generate_batches():
        yield pa.record_batch({"text": ["red fox"]})
        raise RuntimeError("disk read failed")

    stream = pa.RecordBatchReader.from_batches(pa.schema({"text": pa.string()}), generate_batches())
    with pytest.raises(OSError, match="disk read failed"):
        CountVectorizer().fit(stream)


@pytest.mark.parametrize("make_container", [pa.array, pl.Series, pd.Series, iter])
def test_token_list_column_matches_list(make_container):
    tokens = [None, ["Red", "fox"], [], ["owl"]]
    assert_bit_identical(
        *(
            CountVectorizer().fit_transform(documents)
            for documents in (make_container(tokens), tokens)
        )
    )


@pytest.mark.parametrize("make_container", [pa.array, pl.Series, pd.Series, np.array, list])
def test_null_empty_and_integer_columns(make_container):
    assert HashingVectorizer().transform(make_container([None, None])).shape[0] == 2
    assert TfidfVectorizer().fit(["owl"]).transform(make_container([])).shape == (0, 1)
    with pytest.raises(TypeError, match="document 0 is of type int"):
        CountVectorizer().fit(make_container([1, 2]))


@pytest.mark.parametrize(
    "make_container",
    [pd.DataFrame, pl.DataFrame, pa.table, dict, lambda data: pa.table(data).to_reader()],
)
def test_multiple_columns_are_rejected_with_hint(make_container):
    with pytest.raises(ValueError, match="pass"):
        CountVectorizer().fit(make_container({"title": ["red"], "body": ["fox"]}))


@pytest.mark.parametrize("source", ["red fox", b"red fox", np.array([["red", "fox"]])])
def test_single_string_and_2d_array_are_rejected(source):
    with pytest.raises(ValueError, match="pass"):
        CountVectorizer().fit(source)


def test_mixed_text_and_token_lists_are_rejected():
    for documents in (["red fox", ["owl"]], [["owl"], "red fox"], [["owl"], [7]]):
        with pytest.raises(TypeError, match="document 1"):
            CountVectorizer().fit(documents)


def test_filename_and_file_inputs_are_read(tmp_path):
    path = tmp_path / "note.txt"
    path.write_bytes("Café\r\nnoir".encode("utf-16"))
    vectorizer = CountVectorizer(input="filename", encoding="utf-16").fit([path, None, str(path)])
    assert vectorizer.vocabulary_ == {"café": 0, "noir": 1}
    with pytest.raises(FileNotFoundError, match="document 1"):
        vectorizer.fit([path, tmp_path / "absent.txt"])
    with pytest.raises(TypeError, match='input="filename"'):
        CountVectorizer().fit([path])

    def generate_open_files():  # Each file is closed when the iterator advances.
        for stream in (io.StringIO("red"), io.BytesIO(b"fox")):
            with stream:
                yield stream

    assert CountVectorizer(input="file").fit(generate_open_files()).vocabulary_ == {
        "fox": 0,
        "red": 1,
    }

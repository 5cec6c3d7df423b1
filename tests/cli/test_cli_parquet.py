import gzip
import json
import lzma
import subprocess
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from cli_helpers import (
    COMMAND,
    DOCUMENTS,
    assert_documents,
    assert_output_matches,
    get_error,
    run_command,
    write_file,
)
from cli_helpers import working_directory as working_directory

import fastvec


@pytest.mark.parametrize("method", ["tfidf", "hashing"])
def test_parquet_from_standard_input(method):
    documents = DOCUMENTS * 21_000 + [""]
    arguments = ["vectorize", "-", "-o", "out.parquet", "--method", method]
    text = gzip.compress("\n".join([*documents, ""]).encode())
    subprocess.run([*COMMAND, *arguments], input=text, check=True)
    vectorizer = fastvec.TfidfVectorizer() if method == "tfidf" else fastvec.HashingVectorizer()
    X = vectorizer.fit_transform(documents).tocoo()
    terms = vectorizer.get_feature_names_out()[X.col] if method == "tfidf" else X.col
    file = pq.ParquetFile("out.parquet")
    expected = {"row": X.row.tolist(), "term": terms.tolist(), "value": X.data.tolist()}
    assert file.read().to_pydict() == expected
    assert file.num_row_groups == 2
    assert json.loads(file.metadata.metadata[b"shape"]) == list(X.shape)


def test_numeric_column_is_read_as_text():
    pq.write_table(pa.table({"id": [17.0, np.nan]}), "a.parquet")
    write_file("a.parquet.xz", lzma.compress(Path("a.parquet").read_bytes()))
    assert_documents("a.parquet a.parquet.xz", ["17", ""] * 2)


@pytest.mark.parametrize(
    "convert",
    [pa.array, lambda values: pa.array(values).dictionary_encode(), lambda values: [[values[0]]]],
)
def test_encoding_applies_to_binary_columns(convert):
    pq.write_table(pa.table({"text": convert(["café".encode("cp1252")])}), "a.parquet")
    assert "--encoding" in get_error("vectorize a.parquet -o out.npz")
    run_command("vectorize a.parquet -o out.npz --encoding cp1252")
    assert_output_matches(fastvec.TfidfVectorizer(), ["café"])


@pytest.mark.parametrize(
    "column",
    [
        pa.array([[("a", "b")]], pa.map_(pa.string(), pa.string())),
        [{"a": "b"}],
        [[{"a": "b"}]],
        [[["a"]]],
    ],
)
def test_nested_column_is_an_error(column):
    pq.write_table(pa.table({"text": column}), "a.parquet")
    assert "column 'text'" in get_error("vectorize a.parquet -o out.npz")


def test_lone_surrogate_is_escaped_in_output():
    write_file("a.jsonl", json.dumps("a\ud83d"))
    run_command("vectorize a.jsonl -o out.parquet --analyzer char")
    assert pq.read_table("out.parquet")["term"].to_pylist() == ["a", "\\ud83d"]


def test_batches_are_bounded_by_entries():
    documents = [" ".join(f"w{index}" for index in range(1000))] * 1000
    write_file("a.txt", "\n".join(documents))
    run_command("vectorize a.txt -o out.parquet --ngram-range 1 2")
    metadata = pq.read_metadata("out.parquet")
    entry_counts = [metadata.row_group(index).num_rows for index in range(metadata.num_row_groups)]
    assert max(entry_counts) < 600_000
    rows = pq.read_table("out.parquet", columns=["row"])["row"].to_numpy()
    assert np.array_equal(rows, np.repeat(np.arange(1000), 1999))

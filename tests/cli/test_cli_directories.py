import gzip
import os
import subprocess
import sys

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from cli_helpers import (
    COMMAND,
    CSV,
    DOCUMENTS,
    JSONL,
    TEXT,
    assert_documents,
    assert_output_matches,
    get_error,
    run_command,
    write_file,
)
from cli_helpers import working_directory as working_directory
from helpers.corpora import load_stdlib_paragraphs

import fastvec


def test_inputs_are_read_in_order(capsys):
    lines = [" ".join(value.split()) for value in load_stdlib_paragraphs()]
    write_file("long.txt", "\r\n".join(lines) + "\r\n")
    pd.DataFrame({"Note": ["pale owl", None]}, index=[7, 3]).to_parquet("a.parquet")
    for name in ["b", "a/z", ".hidden", ".git/config", "c"]:
        write_file(f"tree/{name}", f"file\n{name}{name}")
    run_command("vectorize long.txt a.parquet tree in.txt -o out.npz")
    files = ["file a/za/z", "file bb", "file cc"]
    assert_output_matches(fastvec.TfidfVectorizer(), [*lines, "pale owl", "", *files, *DOCUMENTS])
    (summary,) = capsys.readouterr().err.splitlines()
    assert f"{len(lines) + 10:,} documents from column 'Note'" in summary


@pytest.mark.parametrize(
    ("format", "suffix", "content"),
    [("text", "", TEXT), ("csv", ".csv", CSV), ("jsonl", ".json", JSONL)],
)
def test_format_applies_to_partitions(format, suffix, content):
    for index, partition in enumerate([content, "", content]):
        write_file(f"parts/part-0000{index}{suffix}", partition)
    write_file("parts/_SUCCESS", '{"committer": "magic"}')
    assert "--format" in get_error("vectorize parts -o out.npz")
    assert_documents(f"parts --format {format}", DOCUMENTS * 2)


@pytest.mark.parametrize("name", ["0.part", "00.part.gz", "000000_0", "000001_0_copy_1", "part-0"])
def test_partition_name_requires_format(name):
    write_file(f"parts/{name}", TEXT)
    assert "--format" in get_error("vectorize parts -o out.npz")
    assert_documents("parts --format text", DOCUMENTS)


@pytest.mark.parametrize("marker", ["_temporary/0/attempt_0/data", "_spark_metadata/0"])
def test_marker_directories_are_skipped(marker):
    write_file("parts/_notes", TEXT)
    write_file(f"parts/{marker}", "uncommitted row\n")
    assert "--format" in get_error("vectorize parts -o out.npz")
    assert_documents("parts --format text", DOCUMENTS)
    assert_documents(f"parts/{os.path.dirname(marker)} --format text", ["uncommitted row"])


def test_empty_compressed_partition_is_skipped():
    write_file("parts/0.csv.gz", gzip.compress(b""))
    write_file("parts/1.csv.gz", gzip.compress(CSV.encode()))
    assert_documents("parts --format csv", DOCUMENTS)
    write_file("parts/0.csv.gz", gzip.compress(CSV.encode())[:10])
    assert "0.csv.gz is truncated" in get_error("vectorize parts --format csv -o out.npz")


def test_format_files_reads_each_file_as_a_document():
    write_file("parts/a.csv", CSV)
    assert "--format files" in get_error("vectorize parts -o out.npz")
    assert_documents("parts --format files", [CSV])


def test_parquet_output_among_parquet_partitions_is_skipped():
    os.mkdir("parts")
    pq.write_table(pa.table({"text": DOCUMENTS}), "parts/0.parquet")
    for _ in range(2):
        run_command("vectorize parts --format parquet -o parts/out.parquet")
    assert_documents("parts --format parquet", DOCUMENTS)
    assert "is an input" in get_error("vectorize parts --format parquet -o parts/0.parquet")


def test_previous_outputs_are_skipped():
    run_command("vectorize . -o first.npz --save-model first.fastvec")
    for _ in range(2):
        assert_documents(". --save-model model", [TEXT])


def test_previous_vectors_are_skipped_but_documents_are_not_replaced(capsys):
    for _ in range(2):
        run_command("word2vec . -o v.txt.gz --min-count 1 --sample 0")
        assert "1 document " in capsys.readouterr().err
    assert "is an input" in get_error("word2vec . -o in.txt")


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
def test_symlink_cycles_are_skipped():
    write_file("tree/sub/a", "red fox")
    for name, target in {"b": ".", "c": "..", "sub/d": "..", "e": "e"}.items():
        os.symlink(target, f"tree/{name}")
    subprocess.run([*COMMAND, "vectorize", "tree", "-o", "out.npz"], check=True, timeout=30)
    assert_output_matches(fastvec.TfidfVectorizer(), ["red fox"])

import errno
import os
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from cli_helpers import COMMAND, DOCUMENTS, TEXT, get_error, run_command, write_file
from cli_helpers import working_directory as working_directory
from helpers.assertions import assert_bit_identical
from scipy import sparse

import fastvec


def test_hashing_removes_stale_terms():
    run_command("vectorize in.txt -o out.npz")
    run_command("vectorize in.txt -o out.npz --method hashing --n-features 64")
    expected = fastvec.HashingVectorizer(n_features=64).transform(DOCUMENTS)
    assert_bit_identical(sparse.load_npz("out.npz"), expected)
    assert not Path("out.terms.json").exists()


@pytest.mark.parametrize(
    ("command_line", "expected"),
    [
        ("vectorize in.parquet -o ./in.parquet", "is an input"),
        ("vectorize in.txt -o link.npz", "is an input"),
        ("vectorize in.terms.json -o in.npz --format text", "is an input"),
        ("vectorize in.txt -o out.npz --save-model in.txt", "is an input"),
        ("vectorize in.terms.json -o a.npz --stop-words in.txt --save-model in.txt", "is an input"),
        ("word2vec in.txt -o in.txt", "is an input"),
        ("vectorize . -o out.npz", "--format"),
        ("vectorize in.txt -o out.npz --stop-words french", "'english' or a file"),
        ("vectorize in.txt -o out.npz --save-model out.npz", "different names"),
        ("vectorize in.txt -o out.csv", ".npz or .parquet"),
        ("vectorize in.txt -o absent/out.npz", "directory is missing"),
        ("vectorize in.txt -o out.npz --min-df 9 --save-model .", "not a regular file"),
        ("vectorize absent.txt -o out.npz", "absent.txt: No such file"),
        ("vectorize in.txt -o out.npz --format text --column a", "no columns"),
        ("vectorize in.txt -o out.npz --k1 2", "--k1 does not apply to --method tfidf"),
        ("vectorize in.txt -o out.npz --min-df 9", "no terms remain"),
        ("vectorize in.txt -o out.npz --token-pattern (", "not a regular expression"),
        ("vectorize in.txt -o out.npz --encoding klingon", "unknown encoding"),
        ("transform in.txt in.txt -o out.npz", "not a fastvec model"),
        ("inspect in.txt", "not a fastvec model"),
        ("similar in.txt fox", "not a vector file"),
    ],
)
def test_usage_error_changes_no_file(command_line, expected):
    write_file("in.terms.json", TEXT)
    pq.write_table(pa.table({"text": DOCUMENTS}), "in.parquet")
    os.link("in.txt", "link.npz")
    assert expected in get_error(command_line)


def test_late_decoding_error_preserves_previous_output():
    run_command("vectorize in.txt -o out.parquet --method hashing")
    write_file("late.txt", b"red fox\n" * 150_000 + b"\xff")
    assert "late.txt" in get_error("vectorize late.txt -o out.parquet --method hashing")


@pytest.mark.parametrize(("output", "file_count"), [("out.npz", 3), ("out.parquet", 2)])
def test_full_disk_preserves_every_output(output, file_count, monkeypatch):
    run_command(f"vectorize in.txt -o {output} --save-model model")
    write_file("new.txt", "pale owl")
    for failing_index in range(file_count):
        inodes = {}

        def sync_or_fail(descriptor, inodes=inodes, failing_index=failing_index):
            if inodes.setdefault(os.fstat(descriptor).st_ino, len(inodes)) == failing_index:
                raise OSError(errno.ENOSPC, "No space left on device")

        monkeypatch.setattr(os, "fsync", sync_or_fail)
        assert "No space" in get_error(f"vectorize new.txt -o {output} --save-model model")


@pytest.mark.skipif(sys.platform == "win32", reason="needs /dev/stdout")
def test_standard_output_is_appended_to():
    write_file("log", "previous line\n")
    arguments = ["word2vec", "in.txt", "-o", "/dev/stdout", "--min-count", "1", "--sample", "0"]
    with open("log", "ab") as log:
        subprocess.run([*COMMAND, *arguments], stdout=log, check=True)
    assert Path("log").read_bytes().startswith(b"previous line\n7 100\nred ")

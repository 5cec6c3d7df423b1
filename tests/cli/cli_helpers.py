"""Sample files and assertions for the command's tests."""

import json
import signal
import sys
from pathlib import Path

import pytest
from helpers.assertions import assert_bit_identical
from scipy import sparse

import fastvec
from fastvec._cli.main import main

DOCUMENTS = ["Red fox, red", "", "007", "NULL", 'a "grey" café']
TEXT = "\n".join(DOCUMENTS) + "\n"
CSV = 'id,text\n1,"Red fox, red"\n2,\n3,007\n4,NULL\n5,"a ""grey"" café"\n'
TSV = "id\ttext\n" + "".join(f"{id}\t{text}\n" for id, text in enumerate(DOCUMENTS))
JSONL = "".join(json.dumps({"id": 1, "text": text}) + "\n" for text in DOCUMENTS)
COMMAND = [sys.executable, "-m", "fastvec"]


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    write_file("in.txt", TEXT)


def run_command(command_line):
    main(command_line.split())


def read_all_files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def get_error(command_line):
    """Run a command that must fail without changing any file, and return its message."""
    original_files = read_all_files()
    with pytest.raises(SystemExit) as exit_info:
        run_command(command_line)
    assert read_all_files() == original_files
    assert exit_info.value.code.startswith("fastvec: error: ")
    return exit_info.value.code


def write_file(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def assert_output_matches(vectorizer, documents=DOCUMENTS):
    assert_bit_identical(sparse.load_npz("out.npz"), vectorizer.fit_transform(documents))
    assert json.loads(Path("out.terms.json").read_bytes()) == list(vectorizer.vocabulary_)


def assert_documents(input_arguments, expected):
    run_command(f"vectorize {input_arguments} -o out.npz --analyzer char --no-lowercase")
    assert_output_matches(fastvec.TfidfVectorizer(analyzer="char", lowercase=False), expected)

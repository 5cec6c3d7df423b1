"""Real text for tests and benchmarks."""

import json
import lzma
import os
import sysconfig
from functools import cache
from pathlib import Path

import pytest


def find_corpus(name):
    directory = os.environ.get("FASTVEC_CORPORA")
    paths = (Path(directory or "", name + suffix) for suffix in (".jsonl.xz", ".jsonl", ".txt"))
    return next(filter(Path.is_file, paths), None) if directory else None


def read_records(name):
    """Yield each record of corpus `name` in FASTVEC_CORPORA, as a dict with a `text` key."""
    path = find_corpus(name)
    if path is None:
        pytest.skip(f"FASTVEC_CORPORA has no corpus named {name}")
    with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8-sig") as lines:
        for line in lines:
            if path.suffix == ".txt":
                yield {"text": line.rstrip("\n")}
            elif line.strip():
                yield json.loads(line)


@cache
def load_corpus(name):
    return [record["text"] for record in read_records(name)]


@cache
def load_stdlib_paragraphs():
    """Return paragraphs of the standard library's source code, about 3 MB in total."""
    paths = sorted(Path(sysconfig.get_path("stdlib")).glob("[a-p]*.py"))
    return [paragraph for path in paths for paragraph in path.read_text("utf-8").split("\n\n")]

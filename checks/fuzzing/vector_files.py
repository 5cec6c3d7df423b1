"""Any file loads or raises an explicit ValueError, and the kernel parser matches the Python one.

An input is a byte for the block size, one for the limit, one for the encoding, and the file.
"""

import tempfile
import zipfile
from pathlib import Path

import numpy as np

from fastvec import WordVectors
from fastvec._embeddings.formats import reader
from fastvec._embeddings.formats.text_parser import _count_numbers, parse_row
from fastvec._kernels.embeddings.vector_parser import parse_lines

BLOCK_SIZES = [reader.BLOCK_SIZE, 64, 7]
LIMITS = [None, None, 1, 3]
ENCODINGS = ["utf-8", "utf-8", "latin-1", "utf-16", "shift-jis"]

_directory = tempfile.TemporaryDirectory()
PATH = Path(_directory.name, "vectors")


def generate_seeds():
    rng = np.random.default_rng(0)
    keys = ["the", "é", "東京", "1.5", "x" * 98]
    for vector_size in (1, 2, 5):
        numbers = rng.normal(size=(len(keys), vector_size)) * 10.0 ** rng.integers(
            -9, 9, vector_size
        )
        vectors = WordVectors(keys, numbers)
        for options in ({"binary": True}, {}, {"write_header": False}):
            for suffix in (".gz", ".bz2", ".xz", ".zst", ""):
                vectors.save_word2vec_format(PATH.with_suffix(suffix), **options)
                yield bytes(3) + PATH.with_suffix(suffix).read_bytes()
            with zipfile.ZipFile(PATH.with_suffix(".zip"), "w", zipfile.ZIP_DEFLATED) as archive:
                archive.write(PATH, PATH.name)
            yield bytes(3) + PATH.with_suffix(".zip").read_bytes()
        yield bytes([0, 0, ENCODINGS.index("utf-16")]) + PATH.read_text("utf-8").encode("utf-16")


def check_input(data):
    selectors = zip((BLOCK_SIZES, LIMITS, ENCODINGS), data.ljust(3, b"\0"), strict=False)
    reader.BLOCK_SIZE, limit, encoding = (values[byte % len(values)] for values, byte in selectors)
    content = data[3:]
    assert_parsers_match(content)
    PATH.write_bytes(content)
    try:
        vectors = WordVectors.load(PATH, limit, encoding=encoding)
    except ValueError as error:
        if error.__cause__:  # The reader wrapped an unexpected exception.
            raise
    else:
        assert len(vectors) <= (limit or len(vectors))
        assert np.isfinite(vectors.vectors).all()


def assert_parsers_match(block):
    vector_size = max(1, _count_numbers(block.rstrip().rpartition(b"\n")[2]))
    vectors, line_spans, _ = parse_lines(block, vector_size)
    for vector, (_, start, key_end, end) in zip(vectors, line_spans.tolist(), strict=True):
        if key_end >= 0:
            key, expected = parse_row(block[start:end], vector_size)
            assert (block[start:key_end], vector.tobytes()) == (key, expected.tobytes())

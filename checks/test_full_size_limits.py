"""The limits that take gigabytes to reach. tests/pipeline/test_limits.py has the others."""

import itertools
import re
from pathlib import Path

import numpy as np
import pytest

from fastvec import CountVectorizer, HashingVectorizer

MAX_DOCUMENT_BYTES = 2_147_483_392


def skip_without_memory(gib):
    """Skip the test unless `gib` GiB are available, to avoid the out-of-memory killer."""
    meminfo = Path("/proc/meminfo")
    available_match = meminfo.exists() and re.search(r"MemAvailable: +(\d+)", meminfo.read_text())
    if not available_match or int(available_match[1]) < gib << 20:
        pytest.skip(f"needs {gib} GiB of free memory, as Linux reports it")


def test_maximum_size_document_is_read_completely():
    skip_without_memory(7)
    vectorizer = CountVectorizer()
    X = vectorizer.fit_transform([b"fox", b"owl".rjust(MAX_DOCUMENT_BYTES)])
    assert (vectorizer.vocabulary_, X.toarray().tolist()) == (
        {"fox": 0, "owl": 1},
        [[1, 0], [0, 1]],
    )


def test_limit_counts_utf8_bytes():
    skip_without_memory(5)
    with pytest.raises(ValueError, match="document 1 is too large"):
        HashingVectorizer().transform(["owl", "é" * (MAX_DOCUMENT_BYTES // 2 + 1)])


def test_token_list_has_the_same_limit():
    skip_without_memory(7)
    with pytest.raises(ValueError, match="document 1 is too large"):
        HashingVectorizer().transform([["owl"], ["x" * 2**20] * 2**11])


def test_stems_over_4_gib_raise():
    skip_without_memory(10)
    stem = "x" * 2**20
    with pytest.raises(OverflowError, match=r"stems .* must total < 4 GiB"):
        CountVectorizer(stemmer=lambda _: stem).fit([" ".join(f"w{i}" for i in range(2**12))])


def test_nnz_over_int32_uses_int64_indices():
    skip_without_memory(20)
    column_count, row_count = 1024, 2**21 + 1
    words = [f"{number:03x}" for number in range(column_count)]
    documents = itertools.chain(itertools.repeat(" ".join(words), row_count - 1), ["3ff 001 3ff"])
    X = CountVectorizer(dtype=np.uint8).fit_transform(documents)
    assert (X.shape, X.nnz) == ((row_count, column_count), 2**31 + 2)
    assert X.indices.dtype == X.indptr.dtype == np.int64
    assert np.array_equal(X.indptr[:-1], np.arange(row_count) * column_count)
    assert (X.indices[-2:].tolist(), X.data[-2:].tolist()) == ([1, 1023], [1, 2])
    for rows in np.split(X.indices[:-2].reshape(-1, column_count), 512):
        assert (rows == np.arange(column_count)).all()
    assert X.data[:-2].min() == X.data[:-2].max() == 1

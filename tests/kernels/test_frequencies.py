"""Narrow frequency arrays, and the idf table."""

import numpy as np
import pytest
from helpers.kernel_inputs import pack_trie

from fastvec._model import idf
from fastvec._model.statistics import TermStatistics, merge_statistics
from fastvec._model.trie import Trie
from fastvec._utils.thread_pool import ThreadPool


@pytest.mark.parametrize(("total_length", "dtype"), [(2**31 - 2, np.uint32), (2**31 - 1, np.int64)])
def test_merge_widens_frequencies_before_a_prefix_overflows(total_length, dtype):
    trie = Trie(*pack_trie([(b"a",), (b"a", b"a")]))
    frequencies = np.array([[1, total_length + 1], [1, total_length]], np.uint32)
    statistics = TermStatistics(frequencies, 1, total_length, trie, min_n=2)
    merged = merge_statistics(statistics, statistics, ThreadPool(1))
    assert merged.frequencies.dtype == dtype
    assert merged.term_frequency.tolist() == [2 * total_length + 2, 2 * total_length]


@pytest.mark.parametrize("formula", ["sklearn", "textbook", "lucene", "robertson"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("document_count", [1, 1023, 1024, 3000])
def test_tabulated_idf_is_bit_identical(formula, dtype, document_count, monkeypatch):
    frequencies = np.arange(5000, dtype=np.uint32)[:, None] % (document_count + 1)
    arguments = formula, TermStatistics(frequencies, document_count, 0), np.dtype(dtype)
    smooth = formula == "sklearn"
    actual = idf.compute_idf(*arguments, ThreadPool(1), smooth)
    monkeypatch.setattr(idf, "_TABLE_SIZE", len(frequencies))
    assert actual.tobytes() == idf.compute_idf(*arguments, ThreadPool(1), smooth).tobytes()

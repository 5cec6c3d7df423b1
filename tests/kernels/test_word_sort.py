"""The string radix sort, against `sorted`."""

import random

import numpy as np
import pytest
from helpers.kernel_inputs import pack_words, unpack_words

from fastvec._model import word_sort
from fastvec._utils.thread_pool import ThreadPool


def generate_words(rng, word_count, prefix=b""):
    """Return words with many duplicates and common prefixes, and the extreme byte values."""
    alphabet = rng.choice([b"\0\1", b"ab", b"\0a\x7f\x80\xff", bytes(range(256))])
    return [prefix + bytes(rng.choices(alphabet, k=rng.randrange(18))) for _ in range(word_count)]


def assert_sorts_and_merges(words, thread_count=1):
    frequencies = np.random.default_rng(0).integers(2**40, size=(len(words), 2))
    unsorted = word_sort.WordFrequencies(*pack_words(words), frequencies)
    with ThreadPool(thread_count) as pool:
        pool.map(int, range(100), start_all_threads=True)
        merged, ranks = word_sort.sort_words(unsorted, pool)
    expected = sorted(set(words))
    assert unpack_words(merged.text, merged.offsets) == expected
    assert len(merged.text) == sum(map(len, expected))
    assert [expected[rank] for rank in ranks] == words
    expected_totals = np.zeros((len(expected), 2), np.int64)
    np.add.at(expected_totals, ranks, frequencies)
    np.testing.assert_array_equal(merged.frequencies, expected_totals)


def test_order_is_independent_of_following_bytes():
    for length in range(18):
        word = b"abcdefghijklmnopqr"[:length]
        for tail_length in range(10):
            assert_sorts_and_merges([word, b"\0" * 9, word, b"\xff" * tail_length])


def test_every_small_word_count_matches_sorted():
    for word_count in range(70):
        assert_sorts_and_merges(generate_words(random.Random(word_count), word_count))


@pytest.mark.parametrize("word_count", [10, 300])
def test_every_common_prefix_length_matches_sorted(word_count):
    for length in [*range(30), 1000]:
        assert_sorts_and_merges(generate_words(random.Random(length), word_count, b"p" * length))


@pytest.mark.parametrize("thread_count", [1, 2, 7])
@pytest.mark.parametrize("range_size", [1, 100, 3000])
@pytest.mark.parametrize("prefix", [b"", b"common prefix of thirty bytes."])
def test_key_ranges_concatenate_to_sorted_order(thread_count, range_size, prefix, monkeypatch):
    monkeypatch.setattr(word_sort, "MIN_RANGE_SIZE", range_size)
    for seed in range(6):
        assert_sorts_and_merges(generate_words(random.Random(seed), 3000, prefix), thread_count)


@pytest.mark.parametrize("byte", [b"\0", b"a", b"\xff"])
def test_words_that_differ_only_in_length(byte):
    assert_sorts_and_merges([byte * length for length in reversed(range(40))] * 30)

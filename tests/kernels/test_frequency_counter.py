"""Frequencies that threads count through a shared word table, against naive references."""

import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers.kernel_inputs import count_frequencies

from fastvec import CountVectorizer, TfidfVectorizer
from fastvec._kernels.vocabulary.frequency_counter import FrequencyCounter, FrequencyTotals


def test_entries_are_summed_across_counters_and_overflows():
    rng, totals, id_count = np.random.default_rng(0), FrequencyTotals(), 2000
    columns = rng.integers(id_count, size=(4, 100_000), dtype=np.int32)
    counts = rng.choice(np.array([1, 1, 1, 2, 126, 127, 128, 2**31 - 1], np.int32), columns.shape)
    counters = [FrequencyCounter(totals) for _ in columns]
    with ThreadPoolExecutor(4) as executor:
        list(executor.map(FrequencyCounter.add_entries, counters, columns, counts, [id_count] * 4))
    actual, expected = np.zeros((2, id_count, 2), np.int64)
    totals.export_range(actual, 0, id_count)
    np.add.at(expected[:, 0], columns, 1)
    np.add.at(expected[:, 1], columns, counts)
    assert actual.tolist() == expected.tolist()


def test_document_frequency_survives_generation_wraparound():
    # A generation has 18 bits, so the first and last documents have the same one.
    documents = ["fox", *[""] * (2**18 - 2), "fox"]
    vectorizer = CountVectorizer(min_df=2, n_jobs=1).fit(documents)
    assert vectorizer.vocabulary_ == {"fox": 0}


@pytest.mark.parametrize("n_jobs", [1, 2, 7, 64])
def test_threads_that_insert_the_same_words_count_each_once(n_jobs, small_chunk_sizes):
    rng = random.Random(0)
    words = [f"w{index}" * rng.choice([1, 1, 4, 12]) for index in range(5000)] + ["the"] * 2000
    documents = [rng.choices(words, k=rng.randrange(40)) for _ in range(2000)]
    expected = sorted(count_frequencies(documents).items())
    vectorizer = CountVectorizer(n_jobs=n_jobs)
    X = vectorizer.fit_transform(map(" ".join, documents))
    assert vectorizer.get_feature_names_out().tolist() == [term for term, _ in expected]
    assert X.sum(axis=0).A1.tolist() == [frequencies[1] for _, frequencies in expected]
    idf = TfidfVectorizer(n_jobs=n_jobs, smooth_idf=False).fit(map(" ".join, documents)).idf_
    document_frequencies = np.rint(len(documents) / np.exp(idf - 1))
    assert document_frequencies.tolist() == [frequencies[0] for _, frequencies in expected]

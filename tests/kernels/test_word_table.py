import os
import tracemalloc

import pytest
from helpers.assertions import assert_bit_identical
from helpers.corpora import load_stdlib_paragraphs

from fastvec import CountVectorizer, TfidfVectorizer
from fastvec._kernels.vocabulary.word_table import set_hash_seed


@pytest.mark.parametrize(("hash_bits", "max_n"), [(64, 1), (6, 1), (64, 2)])
def test_results_are_independent_of_hash_seed_and_collisions(hash_bits, max_n):
    documents, vectorizer = load_stdlib_paragraphs()[:3000], CountVectorizer(ngram_range=(1, max_n))
    expected = vectorizer.fit(documents[::2]).transform(documents)
    set_hash_seed(bytes(range(32)), hash_bits)
    try:
        assert_bit_identical(vectorizer.fit(documents[::2]).transform(documents), expected)
    finally:
        set_hash_seed(os.urandom(32))


def test_nul_keys_are_distinct_from_padding_and_empty_slots():
    tokens = ["", "\0", "\0" * 11, "\0" * 12, "\0" * 13, "a", "a\0", "ÿ"]
    vectorizer = CountVectorizer().fit([tokens[::2]])
    assert vectorizer.transform([tokens]).data.tolist() == [1] * 4
    assert [*vectorizer.fit([tokens * 2]).vocabulary_] == tokens


def test_transform_allocation_is_independent_of_vocabulary_size():
    vectorizer = TfidfVectorizer().fit(load_stdlib_paragraphs())
    assert len(vectorizer.vocabulary_) > 10_000
    vectorizer.transform(["warm up"])
    tracemalloc.start()
    vectorizer.transform(["import this module"])
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 10_000

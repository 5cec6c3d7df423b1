import random
import re
from itertools import count

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from helpers.assertions import assert_bit_identical
from helpers.corpora import load_stdlib_paragraphs
from helpers.random_inputs import generate_analyzer_options, generate_documents
from scipy import sparse

from fastvec import BM25Vectorizer, CountVectorizer, HashingVectorizer, TfidfVectorizer

VECTORIZERS = [CountVectorizer, TfidfVectorizer, BM25Vectorizer, HashingVectorizer]
CONTAINERS = [
    list,
    iter,
    pl.Series,
    lambda documents: pa.chunked_array([documents[:3], documents[3:]], pa.string()),
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(60))
def test_stacked_batches_match_transform(seed, small_chunk_sizes):
    rng = random.Random(seed)
    documents, batch_size = [*generate_documents(rng), "red fox 12, grey owl"], rng.randint(1, 12)
    options = generate_analyzer_options(rng) | {"ngram_range": (1, rng.randint(1, 3)), "n_jobs": 3}
    vectorizer = rng.choice(VECTORIZERS)(**options)
    vectorizer.fit([*documents, "abc, -12 ABC bc"])
    batches = list(vectorizer.transform_batches(rng.choice(CONTAINERS)(documents), batch_size))
    starts = range(0, len(documents), batch_size)
    assert [X.shape[0] for X in batches] == [
        len(documents[start : start + batch_size]) for start in starts
    ]
    assert_bit_identical(sparse.vstack(batches), vectorizer.transform(documents))


def test_threaded_batches_match_transform():
    documents = load_stdlib_paragraphs()
    vectorizer = TfidfVectorizer(n_jobs=2).fit(documents)
    batches = list(vectorizer.transform_batches(documents, len(documents) // 2 + 1))
    assert len(batches) == 2
    assert_bit_identical(sparse.vstack(batches), vectorizer.transform(documents))


@pytest.mark.parametrize("make_document", [str, lambda number: [str(number)]])
def test_input_is_read_one_batch_at_a_time(make_document):
    numbers = count()
    batches = HashingVectorizer().transform_batches(map(make_document, numbers), 7)
    assert [next(batches).shape[0] for _ in range(3)] == [7, 7, 7]
    assert next(numbers) == 21


def test_empty_input_yields_no_batches():
    assert list(HashingVectorizer().transform_batches([], 5)) == []


def test_error_reports_global_document_index():
    with pytest.raises(TypeError, match="document 5 "):
        list(HashingVectorizer().transform_batches(["aa"] * 5 + [7], 2))
    uint8_vectorizer = CountVectorizer(vocabulary=["ha"], dtype=np.uint8)
    with pytest.raises(OverflowError, match="document 5 "):
        list(uint8_vectorizer.transform_batches(["ha"] * 5 + ["ha " * 300], 2))


def test_arguments_are_validated_before_iteration():
    with pytest.raises(ValueError, match="not fitted"):
        TfidfVectorizer().transform_batches(["red fox"], 2)
    with pytest.raises(ValueError, match=re.escape("[document]")):
        HashingVectorizer().transform_batches("red fox", 2)
    for batch_size in (0, 1.5, None):
        with pytest.raises(ValueError, match="batch_size"):
            HashingVectorizer().transform_batches(["red fox"], batch_size)


def test_batches_use_overridden_transform():
    class DoublingVectorizer(HashingVectorizer):
        def transform(self, X):
            return 2 * super().transform(X)

    documents = ["red fox", "grey owl", "owl"]
    batches = DoublingVectorizer().transform_batches(iter(documents), 2)
    assert_bit_identical(sparse.vstack(list(batches)), 2 * HashingVectorizer().transform(documents))

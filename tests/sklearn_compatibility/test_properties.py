"""Random options and Unicode text: results match scikit-learn and agree across code paths."""

import random
from collections import Counter
from functools import lru_cache

import numpy as np
import pytest
from helpers.assertions import assert_bit_identical, assert_same_matrix, assert_same_terms
from helpers.random_inputs import (
    RUN_PATTERNS,
    generate_analyzer_options,
    generate_counting_options,
    generate_documents,
    generate_weighting_options,
)
from sklearn.feature_extraction import text as sklearn

import fastvec
from fastvec._kernels.simd import dispatch

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SEEDS_PER_TEST = 50
MIN_COMPARED_FRACTION = 0.7


def split_seeds(seed_count, group_size):
    return [range(start, start + group_size) for start in range(0, seed_count, group_size)]


def generate_case(seed):
    rng = random.Random(seed)
    name = rng.choice(["CountVectorizer", "TfidfVectorizer", "HashingVectorizer"])
    options = generate_analyzer_options(rng)
    if name == "HashingVectorizer":
        options |= {
            "n_features": rng.choice([1, 7, 1000, 2**20, 2**31 - 2]),
            "alternate_sign": rng.random() < 0.7,
            "binary": rng.random() < 0.2,
            "norm": rng.choice(["l1", "l2", None]),
            "dtype": rng.choice([np.float64, np.float32, np.int32]),
        }
    else:
        options |= generate_counting_options(rng)
        options |= generate_weighting_options(rng) if name == "TfidfVectorizer" else {}
    return name, options, generate_documents(rng, max_document_count=60)


def assert_enough_seeds_compared(compared_count, seeds):
    """Fail if so many seeds yield an empty vocabulary that the test compares little."""
    assert compared_count >= MIN_COMPARED_FRACTION * len(seeds)


@lru_cache(maxsize=SEEDS_PER_TEST)
def compute_sklearn_results(seed):
    """Return the reference results for `seed`, or None if the fit raises ValueError."""
    name, options, documents = generate_case(seed)
    estimator = getattr(sklearn, name)(**options)
    try:
        training_matrix = estimator.fit_transform(documents[::2])
    except ValueError:
        return None
    terms = list(map(estimator.build_analyzer(), documents[::2]))
    return estimator, training_matrix, estimator.transform(documents), terms


# The instruction set varies fastest, so that consecutive tests share the cached results.
@pytest.mark.parametrize("instruction_set", dispatch.list_instruction_sets(), indirect=True)
@pytest.mark.parametrize("seeds", split_seeds(600, SEEDS_PER_TEST))
def test_random_options_match_sklearn(seeds, instruction_set, small_chunk_sizes):
    compared_count = 0
    for seed in seeds:
        name, options, documents = generate_case(seed)
        training_documents = documents[::2]
        vectorizer = getattr(fastvec, name)(**options, unicode="sklearn", n_jobs=seed % 3 + 1)
        if (results := compute_sklearn_results(seed)) is None:
            with pytest.raises(ValueError, match=r"empty vocabulary|no terms remain"):
                vectorizer.fit_transform(training_documents)
            continue
        sklearn_estimator, expected_training_matrix, expected_matrix, expected_terms = results
        assert_same_matrix(vectorizer.fit_transform(training_documents), expected_training_matrix)
        assert_same_matrix(vectorizer.transform(documents), expected_matrix)
        vectorizer.fit(iter(training_documents))
        assert_same_matrix(vectorizer.transform(training_documents), expected_training_matrix)
        if name != "HashingVectorizer":
            assert_same_terms(vectorizer, sklearn_estimator)
            assert vectorizer.vocabulary_ == sklearn_estimator.vocabulary_
        assert list(map(vectorizer.build_analyzer(), training_documents)) == expected_terms
        compared_count += 1
    assert_enough_seeds_compared(compared_count, seeds)


@pytest.mark.parametrize("seeds", split_seeds(300, 100))
def test_small_input_path_matches_threaded_path(seeds):
    compared_count = 0
    for seed in seeds:
        name, options, documents = generate_case(seed)
        vectorizer = getattr(fastvec, name)(**options)
        try:
            vectorizer.fit(documents[::2])
        except ValueError:
            continue
        for batch in (documents[:1], documents[1:4], documents):
            assert_bit_identical(vectorizer.transform(batch), vectorizer.transform(iter(batch)))
        compared_count += 1
    assert_enough_seeds_compared(compared_count, seeds)


def assert_native_stages_match_python_stages(seeds):
    """Covers the features that scikit-learn lacks: full Unicode, stemming and CJK bigrams."""
    compared_count = 0
    for seed in seeds:
        rng = random.Random(seed)
        options, documents = generate_analyzer_options(rng), generate_documents(rng)
        if options["analyzer"] == "word":
            options["stemmer"] = rng.choice([None, None, "english", lambda word: word[:2] + " x"])
            options["tokenizer"] = rng.choice([None, None, "cjk"])
        vectorizer = fastvec.CountVectorizer(
            **options, unicode=rng.choice(["full", "full", "nfc", "sklearn"])
        )
        expected = [Counter(terms) for terms in map(vectorizer.build_analyzer(), documents)]
        if not any(expected):
            continue
        X = vectorizer.fit_transform(documents)
        assert vectorizer.get_feature_names_out().tolist() == sorted(set().union(*expected))
        assert [dict(row) for row in vectorizer.top_terms(X, k=10**9)] == expected, seed
        assert_bit_identical(vectorizer.transform([document.encode() for document in documents]), X)
        compared_count += 1
    assert_enough_seeds_compared(compared_count, seeds)


@pytest.mark.parametrize("seeds", split_seeds(400, 100))
def test_native_stages_equal_python_ones(seeds, small_chunk_sizes):
    assert_native_stages_match_python_stages(seeds)


def test_native_stages_match_python_on_every_instruction_set(instruction_set, small_chunk_sizes):
    assert_native_stages_match_python_stages(range(400, 600))


@pytest.mark.parametrize("pattern", RUN_PATTERNS)
def test_character_run_patterns_use_native_tokenizer(pattern):
    assert "Python" not in fastvec.CountVectorizer(token_pattern=pattern).explain()


@pytest.mark.parametrize("seed", range(40))
def test_fixed_vocabulary_matches_sklearn(seed, small_chunk_sizes):
    rng = random.Random(seed)
    options, documents = generate_analyzer_options(rng), generate_documents(rng)
    analyze = sklearn.CountVectorizer(**options).build_analyzer()
    terms = sorted({"absent term", *(term for document in documents for term in analyze(document))})
    options["vocabulary"] = rng.sample(terms, len(terms) // 2 + 1)
    fastvec_estimator = fastvec.TfidfVectorizer(**options, unicode="sklearn")
    sklearn_estimator = sklearn.TfidfVectorizer(**options)
    expected = sklearn_estimator.fit_transform(documents)
    assert_same_matrix(fastvec_estimator.fit_transform(documents), expected)
    assert_same_matrix(fastvec_estimator.fit(documents).transform(documents), expected)
    assert_same_terms(fastvec_estimator, sklearn_estimator)
    assert np.array_equal(fastvec_estimator.idf_, sklearn_estimator.idf_)


def test_tokens_across_every_edge_of_a_vector(instruction_set):
    documents = [
        " " * offset + letter * length + "." + letter
        for letter in "Aéあ𐐀"
        for offset in range(66)
        for length in (1, 2, 3, 12, 13, 31, 32, 33, 63, 64, 65, 129)
    ]
    for pattern in RUN_PATTERNS[:2]:
        fastvec_estimator = fastvec.CountVectorizer(token_pattern=pattern, unicode="nfc")
        sklearn_estimator = sklearn.CountVectorizer(token_pattern=pattern)
        assert_same_matrix(
            fastvec_estimator.fit_transform(documents), sklearn_estimator.fit_transform(documents)
        )
        assert_same_terms(fastvec_estimator, sklearn_estimator)


def test_rows_of_every_length_are_sorted(instruction_set):
    rng = random.Random(0)
    boundaries = [base + delta for base in (256, 1024, 4096, 8192) for delta in (-1, 0, 1)]
    row_lengths = [*range(150), *boundaries, 20_000]
    documents = [
        " ".join(f"w{rng.randrange(70_000)}" for _ in range(length)) for length in row_lengths
    ]
    # This count is too large to pack into one sort key with a column index.
    documents.append("often " * 70_000 + documents[-1])
    fastvec_estimator, expected = (
        fastvec.CountVectorizer(),
        sklearn.CountVectorizer().fit_transform(documents),
    )
    assert_same_matrix(fastvec_estimator.fit_transform(documents), expected)
    assert_same_matrix(fastvec_estimator.transform(documents), expected)

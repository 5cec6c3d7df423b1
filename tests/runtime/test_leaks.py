"""Counts Python blocks and malloc bytes, to detect a leak of one object per fit."""

import ctypes
import gc
import sys

import pytest
from helpers.example_estimators import DOCUMENTS, EXAMPLES
from sklearn.base import clone

from fastvec import CountVectorizer

libc = ctypes.CDLL(None) if sys.platform == "linux" else None
pytestmark = pytest.mark.skipif(not hasattr(libc, "mallinfo2"), reason="needs glibc 2.33")

TEXT_EXAMPLES = [
    estimator for name, estimator in EXAMPLES.items() if not name.endswith("transformer")
]


class MallocInfo(ctypes.Structure):
    _fields_ = [
        ("leading_fields", ctypes.c_size_t * 4),
        ("hblkhd", ctypes.c_size_t),
        ("middle_fields", ctypes.c_size_t * 2),
        ("uordblks", ctypes.c_size_t),
        ("trailing_fields", ctypes.c_size_t * 2),
    ]


def measure_allocations():
    libc.mallinfo2.restype = MallocInfo
    gc.collect()
    sys._clear_internal_caches()
    info = libc.mallinfo2()
    return sys.getallocatedblocks(), info.hblkhd + info.uordblks  # mmap bytes + heap bytes


def assert_no_leak(run, iteration_count):
    """Warm up the caches, then check that `iteration_count` calls retain almost no memory."""
    for iteration in range(100):
        run(iteration)
    initial_blocks, initial_bytes = measure_allocations()
    for iteration in range(iteration_count):
        run(iteration)
    final_blocks, final_bytes = measure_allocations()
    assert final_blocks - initial_blocks < 300
    assert final_bytes - initial_bytes < 100_000


def copy_documents():
    """Return new string objects, so that a leaked reference also leaks memory."""
    return [document + " " for document in DOCUMENTS]


@pytest.mark.parametrize("allocate", [object, lambda: bytes(600)])
def test_leak_check_detects_a_leak(allocate):
    leaked = []
    with pytest.raises(AssertionError):
        assert_no_leak(lambda _: leaked.append(allocate()), 1000)


def test_fit_does_not_leak():
    estimators = list(map(clone, TEXT_EXAMPLES))

    def fit(iteration):
        estimator = estimators[iteration % len(estimators)]
        estimator.fit_transform(copy_documents())
        if iteration % 10 == 0:
            estimator.transform(copy_documents())

    assert_no_leak(fit, 10_000)


@pytest.mark.parametrize("estimator", TEXT_EXAMPLES, ids=lambda estimator: type(estimator).__name__)
def test_fit_releases_input_without_garbage_collection(estimator):
    documents = copy_documents()
    reference_count = sys.getrefcount(documents)
    gc.disable()
    try:
        clone(estimator).fit(documents).fit_transform(documents)
        assert sys.getrefcount(documents) == reference_count
    finally:
        gc.enable()


def raise_value_error(word):
    raise ValueError(word)


FAILING_CASES = [
    ({}, [7]),
    ({"ngram_range": (1, 2)}, [b"\xff"]),
    ({"analyzer": "char"}, [["tokens"]]),
    ({"stemmer": raise_value_error}, []),
    ({"analyzer": lambda document: [[document]]}, []),
    ({"min_df": 0.99}, []),
]


def assert_fit_fails(iteration, copy_count=1):
    options, invalid_documents = FAILING_CASES[iteration % len(FAILING_CASES)]
    with pytest.raises((TypeError, ValueError)):
        CountVectorizer(**options, n_jobs=2).fit_transform(
            copy_documents() * copy_count + invalid_documents
        )


def test_failed_fit_does_not_leak():
    assert_no_leak(assert_fit_fails, 10_000)


def test_threaded_fit_does_not_leak(small_chunk_sizes):
    def fit_and_fail(iteration):
        CountVectorizer(ngram_range=(1, 1 + iteration % 2), n_jobs=2).fit(copy_documents() * 4)
        assert_fit_fails(iteration, copy_count=4)

    assert_no_leak(fit_and_fail, 400)

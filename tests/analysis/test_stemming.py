import multiprocessing
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers.assertions import assert_bit_identical
from helpers.peak_memory import measure_peak_mib

from fastvec import CountVectorizer, HashingVectorizer


@pytest.mark.parametrize("stemmer", ["'english'", "lambda word: word[:-1]"])
def test_stem_caches_are_bounded(stemmer):
    setup = f"vectorizer = HashingVectorizer(stemmer={stemmer}, n_jobs=1)"
    statement = """
for _ in vectorizer.transform_batches((f"id{i:0500}" for i in range(100_000)), 1000):
    pass
"""
    assert measure_peak_mib(setup, statement) < 50


def test_cache_eviction_does_not_change_results():
    documents = [f"cats id{index % 15_000:0300}s" for index in range(30_000)]
    assert_bit_identical(
        HashingVectorizer(stemmer=lambda word: word[:-1], n_jobs=1).transform(documents),
        HashingVectorizer().transform([text.replace("s", "") for text in documents]),
    )


def test_concurrent_calls_serialize_the_stemmer():
    lock = threading.Lock()

    def stem_word(word):
        assert lock.acquire(blocking=False)
        time.sleep(0.005)
        lock.release()
        return word

    vectorizer = HashingVectorizer(stemmer=stem_word)
    with ThreadPoolExecutor(4) as executor:
        list(executor.map(vectorizer.transform, [["red fox"]] * 8))


def test_stemmer_can_call_its_vectorizer_with_worker_threads(small_chunk_sizes):
    def stem_word(word):
        if word == "outer":
            vectorizer.transform([f"inner{index}" for index in range(2000)])
        return word

    vectorizer = HashingVectorizer(stemmer=stem_word, n_jobs=3)
    assert vectorizer.transform(["outer"]).nnz == 1


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_fork_while_another_thread_runs_the_stemmer():
    started, released = threading.Event(), threading.Event()

    def stem_word(word):
        if word == "block":
            started.set()
            released.wait(timeout=30)
        return word

    analyze = CountVectorizer(stemmer=stem_word).build_analyzer()
    child = multiprocessing.get_context("fork").Process(target=analyze, args=["fox"], daemon=True)
    with ThreadPoolExecutor(1) as executor:
        executor.submit(analyze, "block")
        assert started.wait(timeout=30)
        child.start()
        released.set()
    child.join(timeout=30)
    assert child.exitcode == 0


def test_snowball_leaves_words_with_unpaired_surrogates_unstemmed():
    vectorizer = CountVectorizer(stemmer="english", token_pattern=r"\S+")
    document, expected = "cats do\ud800gs", ["cat", "do\ud800gs"]
    assert list(vectorizer.fit([document]).vocabulary_) == expected
    assert vectorizer.build_analyzer()(document) == expected

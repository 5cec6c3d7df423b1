"""Concurrent modification of the input or the model, and fork() during a call."""

import itertools
import multiprocessing
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from helpers.example_estimators import DOCUMENTS, EXAMPLES, assert_identical, to_dense
from sklearn.base import clone

from fastvec import CountVectorizer, TfidfVectorizer, WordVectors

TIMEOUT_SECONDS = 60


@contextmanager
def run_concurrently(action):
    """Call `action(0)`, `action(1)`, ... on another thread, with a short GIL switch interval."""
    done, switch_interval = threading.Event(), sys.getswitchinterval()

    def repeat():
        for iteration in itertools.takewhile(lambda _: not done.is_set(), itertools.count()):
            action(iteration)

    sys.setswitchinterval(1e-5)
    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(repeat)
        try:
            yield
        finally:
            done.set()
            sys.setswitchinterval(switch_interval)
    future.result()


@pytest.mark.parametrize("input_type", ["str", "bytes", "tokens", "array"])
def test_fit_tolerates_concurrent_document_replacement(input_type, small_chunk_sizes):
    convert = {"bytes": str.encode, "tokens": str.split}.get(input_type, str)

    def create_documents(document_count, iteration):
        return [convert(f"wörd{iteration}x{i} " * 5) for i in range(document_count)]

    documents = (
        np.array(create_documents(60, 0), object)
        if input_type == "array"
        else create_documents(60, 0)
    )

    def replace_documents(iteration):
        # The old documents are freed, and a list shrinks and grows.
        documents[:] = create_documents(
            60 if input_type == "array" else 30 + iteration % 2 * 60, iteration
        )

    vectorizer, vocabularies = CountVectorizer(n_jobs=2), set()
    deadline = time.monotonic() + TIMEOUT_SECONDS
    with run_concurrently(replace_documents):
        while len(vocabularies) < 30:
            assert time.monotonic() < deadline, f"timeout after {len(vocabularies)} vocabularies"
            X = vectorizer.fit_transform(documents)
            assert X.data.tolist() == [5] * X.shape[0]
            vocabularies.add(tuple(vectorizer.vocabulary_))
    assert all(term.startswith("wörd") for terms in vocabularies for term in terms)


@pytest.mark.parametrize("name", ["count", "tfidf", "bm25", "encoder", "word2vec", "embedding"])
def test_transform_during_refit_uses_one_consistent_model(name, small_chunk_sizes):
    corpora, estimator = [DOCUMENTS, DOCUMENTS[:2]], clone(EXAMPLES[name])
    expected_results = [
        to_dense(estimator.fit(corpus).transform(DOCUMENTS)).tolist() for corpus in corpora
    ]
    assert expected_results[0] != expected_results[1]
    switch_count = previous_index = 0
    deadline = time.monotonic() + TIMEOUT_SECONDS
    with run_concurrently(lambda iteration: estimator.fit(corpora[iteration % 2])):
        while switch_count < 30:
            assert time.monotonic() < deadline, f"timeout after {switch_count} model switches"
            model_index = expected_results.index(to_dense(estimator.transform(DOCUMENTS)).tolist())
            switch_count, previous_index = (
                switch_count + (model_index != previous_index),
                model_index,
            )


def assert_succeeds_in_forked_process(call):
    child = multiprocessing.get_context("fork").Process(target=call, daemon=True)
    child.start()
    child.join(TIMEOUT_SECONDS)
    child.kill()
    assert child.exitcode == 0


@contextmanager
def pause_in_function(function_name, call):
    """Run `call` on another thread, and block it on entry to `function_name`."""
    entered, resume = threading.Event(), threading.Event()

    def pause_on_entry(frame, *_):
        if frame.f_code.co_name == function_name:
            entered.set()
            resume.wait()

    with ThreadPoolExecutor(1, initializer=sys.setprofile, initargs=[pause_on_entry]) as executor:
        future = executor.submit(call)
        try:
            assert entered.wait(TIMEOUT_SECONDS)
            yield
        finally:
            resume.set()
    future.result()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
class TestForking:
    @pytest.mark.parametrize(
        "function_name", ["character_tables", "__missing__", "word_id_table", "_start_worker"]
    )
    def test_child_can_fit_while_parent_thread_is_in_a_call(self, function_name, small_chunk_sizes):
        def fit_and_transform():
            vectorizer = TfidfVectorizer(
                stemmer=str.upper, n_jobs=1 + (function_name == "_start_worker")
            )
            X = vectorizer.fit_transform(DOCUMENTS * 9)
            assert_identical(vectorizer.transform(DOCUMENTS * 9), X)

        with pause_in_function(function_name, fit_and_transform):
            assert_succeeds_in_forked_process(fit_and_transform)

    def test_child_can_index_vectors_while_parent_thread_is_indexing(self):
        with pause_in_function("key_to_index", lambda: WordVectors(["owl"], [[1]])):
            assert_succeeds_in_forked_process(lambda: WordVectors(["fox"], [[1]]))

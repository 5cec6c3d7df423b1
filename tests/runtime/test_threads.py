import itertools
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from helpers.assertions import assert_bit_identical
from helpers.corpora import load_stdlib_paragraphs

from fastvec import CountVectorizer, TfidfVectorizer
from fastvec._utils import cpu_count
from fastvec._utils.cpu_count import read_cpu_quotas, resolve_thread_count
from fastvec._utils.thread_pool import ThreadPool


@pytest.fixture
def started_threads(monkeypatch):
    threads, start = [], threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda self: (threads.append(self), start(self)))
    return threads


@pytest.mark.parametrize(
    ("n_jobs", "omp_num_threads", "expected"),
    [
        (None, "", 8),
        (None, "3,1", 3),
        (None, "99", 8),
        (5, "1", 5),
        (-1, "1", 8),
        (-2, "", 7),
        (-99, "", 1),
    ],
)
def test_thread_count_follows_n_jobs_and_omp_num_threads(
    n_jobs, omp_num_threads, expected, monkeypatch
):
    monkeypatch.setattr(cpu_count, "_count_cores", lambda: 8)
    monkeypatch.setenv("OMP_NUM_THREADS", omp_num_threads)
    assert resolve_thread_count(n_jobs) == expected


def test_small_input_starts_no_thread(started_threads):
    TfidfVectorizer(n_jobs=8, ngram_range=(1, 2)).fit_transform(load_stdlib_paragraphs()[:100])
    assert not started_threads


def test_large_input_starts_threads_and_joins_them(started_threads):
    TfidfVectorizer(n_jobs=3).fit_transform(load_stdlib_paragraphs() * 3)
    assert 1 <= len(started_threads) <= 2
    assert not any(thread.is_alive() for thread in started_threads)


def test_tasks_run_concurrently():
    barrier = threading.Barrier(3, timeout=30)
    with ThreadPool(3) as pool:
        assert sorted(pool.map(lambda _: barrier.wait(), range(3))) == [0, 1, 2]


def test_start_all_threads_starts_one_thread_per_task():
    barrier = threading.Barrier(8, timeout=30)
    with ThreadPool(8) as pool:
        arrival_indices = pool.map(lambda _: barrier.wait(), range(8), start_all_threads=True)
        assert sorted(arrival_indices) == list(range(8))


def test_task_error_stops_consuming_input():
    with pytest.raises(ZeroDivisionError), ThreadPool(3) as pool:
        pool.map(lambda task: 1 / (task - 50), itertools.count())


def test_callables_run_on_the_calling_thread(small_chunk_sizes):
    thread_ids = set()

    def record_thread_id(text):
        thread_ids.add(threading.get_ident())
        return text

    CountVectorizer(preprocessor=record_thread_id, n_jobs=4).fit(
        map(record_thread_id, load_stdlib_paragraphs()[:500])
    )
    assert thread_ids == {threading.get_ident()}


@contextmanager
def interrupt_after(delay_seconds):
    """Raise KeyboardInterrupt from a signal handler after `delay_seconds`."""
    original_handler = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, delay_seconds)
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, original_handler)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer signal")
@pytest.mark.parametrize("n_jobs", [1, 3])
def test_keyboard_interrupt_stops_fit_and_joins_threads(n_jobs, started_threads):
    documents = itertools.repeat("red fox " * 10**6, 2000)
    with pytest.raises(KeyboardInterrupt), interrupt_after(0.1):
        CountVectorizer(n_jobs=n_jobs).fit(documents)
    assert not any(thread.is_alive() for thread in started_threads)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer signal")
def test_kernel_polls_for_signals_within_one_document():
    """The traceback shows whether a kernel or the interpreter ran the signal handler."""
    vectorizer, documents = CountVectorizer(n_jobs=1), ["red fox " * 10**7]
    # A signal can also arrive between two kernel calls, so try several delays.
    for delay_milliseconds in range(5, 205, 5):
        try:
            with interrupt_after(delay_milliseconds / 1000):
                vectorizer.fit(documents)
        except KeyboardInterrupt as error:
            frames = traceback.extract_tb(error.__traceback__)
            if any(frame.filename.endswith("interrupts.pyx") for frame in frames):
                return
    pytest.fail("no KeyboardInterrupt was raised from interrupts.pyx")


def test_concurrent_transforms_match_fit_transform():
    documents = load_stdlib_paragraphs()[:2000]
    vectorizer = TfidfVectorizer(ngram_range=(1, 2), stemmer="english")
    X = vectorizer.fit_transform(documents)
    with ThreadPoolExecutor(8) as executor:
        rows = executor.map(lambda document: vectorizer.transform([document]), documents)
        for index, row in enumerate(rows):
            assert_bit_identical(row, X[index])


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_transform_works_in_forked_process():
    vectorizer = TfidfVectorizer(n_jobs=2)
    X = vectorizer.fit_transform(load_stdlib_paragraphs())
    child = multiprocessing.get_context("fork").Process(
        target=lambda: assert_bit_identical(vectorizer.transform(load_stdlib_paragraphs()), X),
        daemon=True,
    )
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


def test_list_cleared_during_fit_yields_valid_rows(small_chunk_sizes):
    documents = [f"word{number} " * 5 for number in range(1000)]

    def stem(word):
        documents.clear()
        return word

    X = CountVectorizer(stemmer=stem, n_jobs=1).fit_transform(documents)
    assert 0 < X.shape[0] < 1000
    assert X.data.tolist() == [5] * X.shape[0]


@pytest.mark.parametrize("ngram_range", [(1, 1), (1, 2)])
def test_small_input_path_tracks_parameters_and_releases_documents(ngram_range):
    vectorizer = CountVectorizer(ngram_range=ngram_range).fit(["red fox"])
    document, term_count = "RED FOX".center(9), len(vectorizer.vocabulary_)
    reference_count = sys.getrefcount(document)
    for lowercase in [True, True, False, False, True]:
        vectorizer.set_params(lowercase=lowercase)
        assert vectorizer.transform([document]).nnz == term_count * lowercase
        assert vectorizer.transform([["fox"]]).nnz == 1
        assert sys.getrefcount(document) == reference_count


def make_v1_files(directory, quota):
    return {f"{directory}/cpu.cfs_quota_us": quota, f"{directory}/cpu.cfs_period_us": "100"}


V1_MOUNT = "cgroup cgroup rw,cpu,cpuacct"
V2_MOUNT = "cgroup2 cgroup2 rw"


@pytest.mark.parametrize(
    ("groups", "mount_root", "file_system", "files", "expected"),
    [
        ("0::/", "/", V2_MOUNT, {"cpu.max": "150 100"}, 2),
        ("0::/a/b", "/", V2_MOUNT, {"a/cpu.max": "200 100", "a/b/cpu.max": "500 100"}, 2),
        ("0::/a/b", "/", V2_MOUNT, {"a/cpu.max": "max 100", "a/b/cpu.max": "10 100"}, 1),
        ("0::/a", "/", V2_MOUNT, {"a/cpu.max": "max 100", "b/cpu.max": "100 100"}, None),
        ("3:cpuset:/b\n2:cpu,cpuacct:/a/c\n0::/", "/", V1_MOUNT, make_v1_files("a", "300"), 3),
        ("2:cpuacct,cpu:/docker/id", "/docker/id", V1_MOUNT, make_v1_files(".", "200"), 2),
        ("2:cpu:/a b/c", r"/a\040b", V1_MOUNT, make_v1_files("c", "200"), 2),
        ("2:cpu:/a", "/", V1_MOUNT, make_v1_files("a", "-1"), None),
        ("malformed", "/", V2_MOUNT, {}, None),
    ],
)
def test_cgroup_cpu_quota(groups, mount_root, file_system, files, expected, tmp_path):
    contents = {f"mnt/cpu/{name}": text for name, text in files.items()} | {
        "proc/self/cgroup": groups,
        "proc/self/mountinfo": f"37 36 0:33 {mount_root} /mnt/cpu rw shared:9 - {file_system}",
    }
    for name, text in contents.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert min(read_cpu_quotas(tmp_path), default=None) == expected


def test_small_input_does_not_read_cpu_quotas(monkeypatch):
    monkeypatch.setattr(cpu_count, "_get_cached_cpu_quotas", None)
    TfidfVectorizer().fit(["red fox"]).transform(["red fox"])

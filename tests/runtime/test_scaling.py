"""The number of threads follows the input's size, and never changes a result."""

import threading
from operator import attrgetter

import pytest
from helpers.assertions import assert_bit_identical
from helpers.corpora import load_stdlib_paragraphs
from scipy import sparse

from fastvec import CountVectorizer, HashingVectorizer, TfidfVectorizer
from fastvec._analysis import plan
from fastvec._model.non_string_features import reject_feature
from fastvec._pipeline.corpus_pass import UNLIMITED_BATCH_SIZE, CorpusPass
from fastvec._utils.thread_pool import ThreadPool

# Each job takes the documents and the estimator's parameters, and returns a matrix.
JOBS = {
    "fit": lambda documents, **options: (
        TfidfVectorizer(**options).fit(documents).transform(documents[:20])
    ),
    "fit_transform": lambda documents, **options: TfidfVectorizer(**options).fit_transform(
        documents
    ),
    "transform": lambda documents, **options: fit_serially(documents, options).transform(documents),
    "transform_batches": lambda documents, **options: sparse.vstack(
        list(fit_serially(documents, options).transform_batches(documents, batch_size=1500))
    ),
    "hashing": lambda documents, **options: HashingVectorizer(**options).transform(documents),
}


def fit_serially(documents, options):
    return TfidfVectorizer(**options | {"n_jobs": 1}).fit(documents).set_params(**options)


@pytest.fixture
def documents(monkeypatch):
    """Return an input of hundreds of chunks."""
    monkeypatch.setattr(plan, "CHUNK_SIZE", 4000)
    return load_stdlib_paragraphs()[:4000]


@pytest.fixture
def thread_counts(monkeypatch):
    """The final thread count of each pool."""
    counts, close = [], ThreadPool.__exit__

    def record_and_close(pool, *exception):
        counts.append(pool.thread_count)
        close(pool, *exception)

    monkeypatch.setattr(ThreadPool, "__exit__", record_and_close)
    return counts


@pytest.mark.parametrize("job", JOBS)
def test_large_input_starts_all_threads(job, documents, thread_counts):
    JOBS[job](documents, n_jobs=32)
    assert max(thread_counts) == 32


@pytest.mark.parametrize("job", JOBS)
def test_small_input_starts_no_thread(job, thread_counts):
    JOBS[job](load_stdlib_paragraphs()[:100], n_jobs=32)
    assert max(thread_counts, default=1) == 1


@pytest.mark.parametrize("ngram_range", [(1, 1), (1, 2)])
@pytest.mark.parametrize("job", JOBS)
def test_result_is_bit_identical_for_all_thread_counts(job, ngram_range, documents):
    expected = JOBS[job](documents, n_jobs=1, ngram_range=ngram_range)
    for n_jobs in (2, 7, 64):
        assert_bit_identical(JOBS[job](documents, n_jobs=n_jobs, ngram_range=ngram_range), expected)


def test_tasks_of_earlier_calls_count_toward_starting_workers():
    barrier = threading.Barrier(32, timeout=30)
    with ThreadPool(32) as pool:
        pool.map(abs, range(32))
        assert pool.thread_count < 32
        assert sorted(pool.map(lambda _: barrier.wait(), range(32))) == list(range(32))


def test_short_calls_start_one_worker_per_task_at_most():
    with ThreadPool(32) as pool:
        for _ in range(100):
            pool.map(abs, range(4))
        assert pool.thread_count <= 5


def list_chunk_sizes(documents, n_jobs, batch_size=UNLIMITED_BATCH_SIZE):
    """Return the sizes of each batch's chunks, in characters."""
    corpus = CountVectorizer()._open_corpus(documents)
    with (
        ThreadPool(n_jobs) as pool,
        CorpusPass(corpus, reject_feature, pool, batch_size) as corpus_pass,
    ):
        batches = corpus_pass.iterate_batches()
        return [corpus_pass.map_chunks(attrgetter("size"), chunks) for chunks in batches]


@pytest.mark.usefixtures("documents")
def test_chunks_grow_only_for_many_threads_and_a_large_batch_in_memory():
    documents = ["red fox " * 25] * 30_000
    (sizes,) = list_chunk_sizes(documents, 32)
    assert max(sizes) > 3 * plan.CHUNK_SIZE
    assert max(sizes[-32:]) <= plan.CHUNK_SIZE
    for arguments in [(documents, 2), (iter(documents), 32), (documents, 32, 500)]:
        assert max(map(max, list_chunk_sizes(*arguments))) <= plan.CHUNK_SIZE

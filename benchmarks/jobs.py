"""The benchmark jobs by name, shared by the `compare_*.py` scripts."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fnmatch import filter as filter_names
from functools import partial

import numpy as np
import workloads
from corpora import ATYPICAL_CORPORA, SHORT_CORPUS_SIZES, load_documents
from helpers.assertions import assert_same_matrix
from measurement import measure_peak_memory

import fastvec


@dataclass(frozen=True)
class Job:
    """A function of `workloads`, its corpus, and its limits against the peer library."""

    prepare: Callable
    corpus: str = "paragraphs"
    # Minimum speedup over the peer on 1 and on 2 threads. None omits that measurement.
    min_speedups: tuple[float | None, float | None] = (None, None)
    # Maximum peak memory, as a fraction of the peer's.
    max_memory_ratio: float | None = None
    check: Callable = assert_same_matrix
    uses_n_jobs: bool = True


def configure_tfidf(**parameters):
    return partial(workloads.prepare_fit_transform, **parameters)


configure_counts = partial(configure_tfidf, class_name="CountVectorizer")
configure_hashing = partial(configure_tfidf, class_name="HashingVectorizer")

BIGRAMS = {"ngram_range": (1, 2)}
PRUNED = BIGRAMS | {"min_df": 5, "max_features": 100_000, "stop_words": "english"}
CHAR_WB = {"analyzer": "char_wb", "ngram_range": (2, 4)}
CHAR = {"analyzer": "char", "ngram_range": (3, 5)}
WORD_FEATURES = {"words": {}, "bigrams": BIGRAMS}
PATTERNS = {"word": r"\w+", "non-space": r"\S+", "letters": "[a-z]{3,}"}
CONTAINERS = ["pandas", "pandas-object", "polars", "arrow"]
# Job name: Word2Vec's parameters, and the minimum speedup over gensim in compare_training.py.
TRAINING_JOBS = {
    "word2vec-skip-gram": ({"sg": 1}, 12),
    "word2vec-skip-gram-300": ({"sg": 1, "vector_size": 300}, 8),
    "word2vec-cbow": ({}, 5),
    "word2vec-hierarchical": ({"sg": 1, "hs": 1, "negative": 0}, 2),
}

HEADLINE_JOBS = {
    "tfidf-words": Job(configure_tfidf(), "paragraphs", (22, 35), 0.75),
    "count-words": Job(configure_counts(), "paragraphs", (22, 35), 0.75),
    "tfidf-news": Job(configure_tfidf(), "news", (20, 28)),
    "tfidf-reviews": Job(configure_tfidf(), "reviews", (20, 28)),
    "transform-words": Job(workloads.prepare_transform, "paragraphs", (20, 35)),
    "tfidf-bigrams": Job(configure_tfidf(**BIGRAMS), "paragraphs", (35, 55), 0.5),
    "tfidf-pruned": Job(configure_tfidf(**PRUNED), "paragraphs", (35, 55), 0.3),
    "tfidf-multilingual": Job(configure_tfidf(), "multilingual", (12, 19)),
    "tfidf-char-wb": Job(configure_tfidf(**CHAR_WB), "names", (20, 32)),
    "tfidf-char": Job(configure_tfidf(**CHAR), "news", (22, 35), 0.75),
}

JOBS = HEADLINE_JOBS | {
    "hashing-words": Job(configure_hashing(), "paragraphs", (15, 27)),
    **{
        f"{operation}-{feature}": Job(partial(prepare, **parameters), corpus, (15, 27))
        for operation, prepare in [
            ("hashing", configure_hashing()),
            ("transform", workloads.prepare_transform),
        ]
        for feature, corpus, parameters in [
            ("bigrams", "paragraphs", BIGRAMS),
            ("char-wb", "names", CHAR_WB),
            ("char", "news", CHAR),
        ]
    },
    "strip-accents": Job(configure_tfidf(strip_accents="unicode"), "multilingual", (12, 18)),
    **{
        f"pattern-{name}": Job(configure_tfidf(token_pattern=pattern), "news", (12, 18))
        for name, pattern in PATTERNS.items()
    },
    "pattern-compound": Job(configure_tfidf(token_pattern=r"\w+(?:[-']\w+)*"), "news", (1.5, 1.5)),
    "python-tokenizer": Job(
        configure_tfidf(tokenizer=lambda text: text.split(), token_pattern=None), "news", (1.5, 1.5)
    ),
    "stemming": Job(workloads.prepare_stemming, "paragraphs", (15, 20)),
    "token-lists": Job(workloads.prepare_token_lists, "paragraphs", (8, 8)),
    **{
        f"one-document-{feature}": Job(
            partial(workloads.prepare_single_documents, **parameters),
            min_speedups=(15, 15),
            check=workloads.check_matrices,
        )
        for feature, parameters in WORD_FEATURES.items()
    },
    "feature-names": Job(
        workloads.prepare_feature_names, min_speedups=(15, 20), check=workloads.check_feature_names
    ),
    "small-fit": Job(workloads.prepare_first_documents, "news", (8, 8)),
    **{
        f"transformer-{name}": Job(
            partial(workloads.prepare_transformer, is_sorted=name == "sorted"), min_speedups=(2, 3)
        )
        for name in ("unsorted", "sorted")
    },
    "bm25": Job(workloads.prepare_bm25, min_speedups=(None, 40), check=workloads.check_bm25),
    "save-load": Job(
        partial(workloads.prepare_save_load, **BIGRAMS),
        min_speedups=(None, 10),
        check=workloads.check_save_load,
    ),
    "token-ids": Job(
        workloads.prepare_token_ids, min_speedups=(None, 40), check=workloads.check_token_ids
    ),
    "polars-expression": Job(
        workloads.prepare_polars_counts, min_speedups=(None, 5), check=workloads.check_polars_counts
    ),
    "vectors-load-text": Job(
        workloads.prepare_vector_load,
        "",
        (None, 15),
        check=workloads.check_vectors,
        uses_n_jobs=False,
    ),
    "vectors-neighbors": Job(
        workloads.prepare_neighbors,
        "",
        (None, 8),
        check=workloads.check_neighbors,
        uses_n_jobs=False,
    ),
    "vectors-mean": Job(
        workloads.prepare_mean_vectors,
        min_speedups=(None, 40),
        check=partial(np.testing.assert_allclose, atol=1e-5),
    ),
    "dask-parquet": Job(
        workloads.prepare_dask_parquet,
        min_speedups=(None, 8),
        check=workloads.check_dask_arrays,
        uses_n_jobs=False,
    ),
    **{
        f"{interface}-{size}": replace(job, corpus=f"short-{size}", min_speedups=(None, 1))
        for interface, sizes, job in [
            ("list", SHORT_CORPUS_SIZES, Job(configure_tfidf())),
            ("list-bigrams", ["1"], Job(configure_counts(**BIGRAMS))),
            ("pandas", ["1", "10k"], Job(partial(workloads.prepare_column, container="pandas"))),
            ("generator", ["1", "10k"], Job(workloads.prepare_generator)),
            (
                "command",
                ["1", "1m"],
                Job(workloads.prepare_command, check=workloads.check_matrix_files),
            ),
            ("dask-bag", ["10k", "1m"], Job(workloads.prepare_dask_bag, uses_n_jobs=False)),
        ]
        for size in sizes
    },
    **{f"text-{corpus}": Job(configure_tfidf(), corpus, (None, 1)) for corpus in ATYPICAL_CORPORA},
    # The remaining jobs are not timed against a peer here.
    **{
        name: Job(partial(prepare, **parameters), corpus)
        for feature, parameters in WORD_FEATURES.items()
        for name, prepare, corpus in [
            (f"fit-{feature}", workloads.prepare_fit, "paragraphs"),
            (f"scale-{feature}-500k", configure_tfidf(), "paragraphs-500k"),
            (f"scale-{feature}-5m", configure_tfidf(), "paragraphs-5m"),
        ]
    },
    **{
        f"stream-{feature}-{copy_count}x": Job(
            partial(workloads.prepare_streamed_fit, copy_count=copy_count, **parameters)
        )
        for feature, parameters in WORD_FEATURES.items()
        for copy_count in (1, 10)
    },
    **{
        f"column-{container}{suffix}": Job(
            partial(workloads.prepare_column, container=container), corpus
        )
        for suffix, corpus in [("", "paragraphs"), ("-multilingual", "multilingual")]
        for container in CONTAINERS
    },
    "textbook": Job(configure_tfidf(tf="relative", idf="textbook")),
    "textbook-no-norm": Job(configure_tfidf(tf="relative", idf="textbook", norm=None)),
    "command": Job(workloads.prepare_command),
    "import": Job(workloads.prepare_import, "", uses_n_jobs=False),
    "import-scipy": Job(
        partial(workloads.prepare_import, module="scipy.sparse"), "", uses_n_jobs=False
    ),
    "vectors-save-text": Job(workloads.prepare_vector_save, "", uses_n_jobs=False),
    "vectors-load-binary": Job(
        partial(workloads.prepare_vector_load, binary=True), "", uses_n_jobs=False
    ),
    **{
        name: Job(partial(workloads.prepare_short_training, **parameters))
        for name, (parameters, _) in TRAINING_JOBS.items()
    },
}


def select_names(patterns, names):
    """Return the `names` that match the comma-separated glob `patterns`. "all" matches any."""
    selected_names = []
    for pattern in patterns.split(","):
        matches = filter_names(names, "*" if pattern == "all" else pattern)
        if not matches:
            raise SystemExit(f"no job matches {pattern!r}; the jobs are: {', '.join(names)}")
        selected_names += matches
    return list(dict.fromkeys(selected_names))


def prepare_job(name, **parameters):
    """Return fastvec's call for the job `name`."""
    return JOBS[name].prepare(fastvec, load_documents(JOBS[name].corpus), **parameters)


def measure_job_memory(name, thread_count):
    """Return the rise in peak resident bytes. Call this in a new process."""
    with workloads.RESOURCES:
        return measure_peak_memory(prepare_job(name, n_jobs=thread_count))[0]

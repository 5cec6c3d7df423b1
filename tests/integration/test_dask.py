import os
import random
import signal
import threading
from functools import partial

import dask
import dask.bag as db
import dask.dataframe as dd
import pandas as pd
import pytest
import sklearn
from helpers.assertions import assert_bit_identical, assert_same_terms
from helpers.cluster import start_local_cluster
from helpers.corpora import load_stdlib_paragraphs
from helpers.random_inputs import (
    generate_analyzer_options,
    generate_counting_options,
    generate_documents,
)
from scipy import sparse

import fastvec
from fastvec import BM25Vectorizer, CountVectorizer, HashingVectorizer, TfidfVectorizer
from fastvec._input.documents import VerifiedTokens

DOCUMENTS = ["red fox", "grey owl", None, "red owl, red ant", "zebra"]


def make_bag(documents, partition_count=3):
    return db.from_sequence(documents, npartitions=partition_count)


def make_series(documents, partition_count=3):
    return dd.from_pandas(pd.Series(documents), npartitions=partition_count)


def assert_matches_local_fit(create_estimator, documents, collection):
    local, distributed = create_estimator(), fastvec.dask.fit(create_estimator(), collection)
    expected = local.fit_transform(documents)
    assert_bit_identical(fastvec.dask.transform(distributed, collection).compute(), expected)
    assert_bit_identical(distributed.transform(documents), expected)
    if not isinstance(local, HashingVectorizer):
        assert_same_terms(distributed, local)


class TestThreadedScheduler:
    @pytest.fixture(autouse=True)
    def use_threaded_scheduler(self):
        with dask.config.set(scheduler="threads"):
            yield

    @pytest.mark.filterwarnings("ignore")
    @pytest.mark.parametrize("seed", range(40))
    def test_random_options_match_local_fit(self, seed):
        rng = random.Random(seed)
        documents = generate_documents(rng) * 2
        create_estimator = partial(
            CountVectorizer, **generate_analyzer_options(rng), **generate_counting_options(rng)
        )
        bag = make_bag(documents, rng.randint(1, 7))
        try:
            create_estimator().fit(documents)
        except ValueError as error:
            with pytest.raises(ValueError, match=str(error)[:16]):
                fastvec.dask.fit(create_estimator(), bag)
        else:
            assert_matches_local_fit(create_estimator, documents, bag)

    @pytest.mark.parametrize("ngram_range", [(1, 2), (2, 2)])
    def test_token_lists_with_all_missing_partition_match_local_fit(self, ngram_range):
        documents = [None, None, VerifiedTokens(["ice cream", "cone"]), ["ice", "cream"]]
        create_estimator = partial(CountVectorizer, ngram_range=ngram_range)
        assert_matches_local_fit(create_estimator, documents, make_bag(documents, 2))

    def test_empty_partitions_match_local_fit(self):
        bag = make_bag(DOCUMENTS, 5).filter(lambda text: text and "red" in text)
        assert_matches_local_fit(TfidfVectorizer, bag.compute(), bag)

    def test_non_string_features_match_local_fit(self):
        documents = [[3, 1], [2], [1, 4], [4, 4]]
        create_estimator = partial(CountVectorizer, analyzer=list, min_df=2)
        assert_matches_local_fit(create_estimator, documents, make_bag(documents))

    def test_transform_is_lazy_and_snapshots_the_model(self):
        computed_documents, vectorizer = [], TfidfVectorizer().fit(DOCUMENTS)
        expected = vectorizer.transform(DOCUMENTS)
        bag = make_bag(DOCUMENTS, 2).map(lambda text: computed_documents.append(text) or text)
        X = fastvec.dask.transform(vectorizer, bag)
        vectorizer.fit(["other words"])
        assert not computed_documents
        assert X.compute_chunk_sizes().shape == expected.shape
        assert [block.compute().format for block in X.blocks] == ["csr", "csr"]
        assert_bit_identical(X.compute(), expected)

    def test_error_reports_partition_index(self):
        vectorizer = CountVectorizer().fit(["red fox"])
        with pytest.raises(TypeError, match=r"(?s)document 1 .*partition 1"):
            fastvec.dask.fit(vectorizer, make_bag(["aa", "bb", "cc", 7], 2))
        assert list(vectorizer.vocabulary_) == ["fox", "red"]

    def test_unsupported_arguments_are_rejected(self):
        class CustomFitVectorizer(TfidfVectorizer):
            def fit(self, raw_documents, y=None):
                return super().fit(raw_documents[:1])

        with pytest.raises(TypeError, match="overrides fit"):
            fastvec.dask.fit(CustomFitVectorizer(), make_bag(DOCUMENTS))
        with pytest.raises(TypeError, match="bag or Series"):
            fastvec.dask.fit(CountVectorizer(), DOCUMENTS)
        with pytest.raises(TypeError, match="TokenEncoder"):
            fastvec.dask.fit(fastvec.TokenEncoder(), make_bag(DOCUMENTS))
        with pytest.raises(ValueError, match="not fitted"):
            fastvec.dask.transform(TfidfVectorizer(), make_bag(DOCUMENTS))


@pytest.fixture(scope="class")
def cluster():
    with start_local_cluster():
        yield


@pytest.mark.usefixtures("cluster")
class TestOnACluster:
    @pytest.mark.parametrize("make_collection", [make_bag, make_series])
    @pytest.mark.parametrize(
        "create_estimator",
        [
            partial(CountVectorizer, vocabulary=["self", "return"]),
            partial(TfidfVectorizer, ngram_range=(1, 2), min_df=2, max_df=0.2, max_features=3000),
            BM25Vectorizer,
            HashingVectorizer,
        ],
        ids=["fixed", "pruned", "bm25", "hashing"],
    )
    def test_result_is_bit_identical_to_local_fit(self, create_estimator, make_collection):
        documents = [*load_stdlib_paragraphs()[:3000], None]
        assert_matches_local_fit(create_estimator, documents, make_collection(documents, 5))

    def test_generator_partitions_match_local_fit(self):
        bag = make_bag(DOCUMENTS * 40, 20).map_partitions(lambda texts: (text for text in texts))
        assert_matches_local_fit(TfidfVectorizer, DOCUMENTS * 40, bag)

    def test_sparse_interface_setting_applies_on_workers(self):
        with sklearn.config_context(sparse_interface="sparray"):
            X = fastvec.dask.transform(HashingVectorizer(), make_bag(DOCUMENTS))
        assert type(X.blocks[0].compute()) is type(X.compute()) is sparse.csr_array

    def test_worker_deserializes_model_once_and_starts_no_threads(self, tmp_path):
        def record_deserialization():
            with open(tmp_path / str(os.getpid()), "a") as log:
                log.write("x")
            return Preprocessor()

        class Preprocessor:
            def __reduce__(self):
                return record_deserialization, ()

            def __call__(self, text):
                assert "fastvec" not in [thread.name for thread in threading.enumerate()]
                return text

        vectorizer = HashingVectorizer(preprocessor=Preprocessor(), n_jobs=4)
        bag = make_bag(range(12), 12).map(lambda _: ["word " * 100_000] * 6).flatten()
        assert fastvec.dask.transform(vectorizer, bag).compute().shape[0] == 72
        assert {log.read_text() for log in tmp_path.iterdir()} == {"x"}

    def test_a_killed_worker_changes_no_result(self, tmp_path):
        documents = [
            *load_stdlib_paragraphs()[:500],
            "Kill the worker",
            *load_stdlib_paragraphs()[500:600],
        ]

        def kill_worker_once(marker, text):
            if text == "Kill the worker" and not marker.exists():
                marker.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return text

        fit_bag, transform_bag = (
            make_bag(documents, 8).map(partial(kill_worker_once, tmp_path / name)) for name in "ab"
        )
        vectorizer = fastvec.dask.fit(TfidfVectorizer(min_df=2), fit_bag)
        X = fastvec.dask.transform(vectorizer, transform_bag).compute()
        assert len([*tmp_path.iterdir()]) == 2
        assert_bit_identical(X, TfidfVectorizer(min_df=2).fit_transform(documents))

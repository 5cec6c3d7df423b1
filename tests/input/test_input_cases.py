"""Inputs that could lose or misread documents: each yields one row per document, or an error."""

import csv
import subprocess
import sys
import weakref
from itertools import chain, count, islice, permutations, repeat

import dask
import dask.bag as db
import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers.example_estimators import assert_identical
from tqdm import tqdm

import fastvec
from fastvec import CountVectorizer, HashingVectorizer, TfidfVectorizer, TokenEncoder, Word2Vec

DOCUMENTS = ["red fox", "grey owl", "red hen"]
TABLE = pa.table({"text": DOCUMENTS})
ROWS = [("Red fox", "It runs."), ("Grey owl", "It sits.")]
ROW_ERROR = r"row\[0\] for row in rows.*analyzer=list"

CONTAINERS = {
    "dask series": lambda: dd.from_pandas(pd.Series(DOCUMENTS, name="text"), 1).repartition(
        npartitions=2
    ),
    "unnamed dask series": lambda: dd.from_pandas(pd.Series(DOCUMENTS), 2),
    "dask frame": lambda: dd.from_pandas(TABLE.to_pandas(), 2),
    "arrow reader": TABLE.to_reader,
    "polars batches": lambda: pl.DataFrame(TABLE).lazy().collect_batches(),
    "duckdb relation": lambda: duckdb.connect().from_arrow(TABLE.to_reader()),
    "tqdm generator": lambda: tqdm((text for text in DOCUMENTS), disable=True),
    "tqdm with total": lambda: tqdm(iter(DOCUMENTS), total=3, disable=True),
}
ESTIMATORS = {
    "default": TfidfVectorizer,
    "progress": lambda: TfidfVectorizer(progress=True),
    "preprocessor": lambda: CountVectorizer(preprocessor=lambda text: str.upper(text)),
    "analyzer": lambda: CountVectorizer(analyzer=str.split),
    "encoder": TokenEncoder,
    "word2vec": lambda: Word2Vec(vector_size=4, min_count=1, sample=0, n_jobs=1),
}


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_container_matches_list(container, estimator):
    create_estimator, open_container = ESTIMATORS[estimator], CONTAINERS[container]
    expected = create_estimator().fit_transform(DOCUMENTS)
    assert_identical(create_estimator().fit_transform(open_container()), expected)
    assert_identical(create_estimator().fit(open_container()).transform(open_container()), expected)


class RecordDataset:
    """Iterates as a Hugging Face dataset does."""

    def __init__(self, table):
        self.table, self.to_list = table, table.to_pylist

    def __arrow_c_stream__(self, requested_schema=None):
        return self.table.__arrow_c_stream__()

    def __iter__(self):
        return iter(self.to_list())


def test_callable_receives_records_only_from_several_columns():
    expected = CountVectorizer().fit_transform(DOCUMENTS)
    vectorizer = CountVectorizer(preprocessor=str.lower)
    assert_identical(vectorizer.fit_transform(RecordDataset(TABLE)), expected)
    two_column_table = TABLE.append_column("label", [[0, 1, 0]])
    vectorizer.set_params(preprocessor=lambda record: record["text"])
    assert_identical(vectorizer.fit_transform(RecordDataset(two_column_table)), expected)
    with pytest.raises(ValueError, match="one column"):
        vectorizer.fit(two_column_table.to_reader())


@pytest.mark.parametrize("cls", [CountVectorizer, HashingVectorizer, TokenEncoder, Word2Vec])
@pytest.mark.parametrize("rows", [ROWS, ROWS[:1], [*csv.reader(["id,text", "1,red fox"])]])
def test_table_rows_are_rejected(cls, rows):
    with pytest.raises(ValueError, match=ROW_ERROR):
        cls().fit_transform(rows)


@pytest.mark.parametrize("ngram_range", [(1, 1), (1, 2)])
def test_model_fitted_on_text_rejects_token_with_space(ngram_range):
    vectorizer = CountVectorizer(ngram_range=ngram_range).fit(DOCUMENTS)
    with pytest.raises(ValueError, match=ROW_ERROR):
        vectorizer.transform([["red fox"]])
    assert vectorizer.transform([["red", "\n", " "]]).nnz == 1


@pytest.mark.parametrize(
    "options",
    [
        {"analyzer": list},
        {"tokenizer": list, "token_pattern": None},
        {"vocabulary": ["New York", "is"]},
    ],
)
def test_tokens_with_spaces_are_accepted_when_explicit(options):
    X = CountVectorizer(**options).fit_transform([["New York", "is"], ["New York"]])
    assert X.toarray().tolist() == [[1, 1], [1, 0]]


@pytest.mark.parametrize("partition_count", [1, 3])
def test_outcome_is_independent_of_order_and_partitions(partition_count):
    def fit_bag(documents):
        with dask.config.set(scheduler="sync"):
            bag = db.from_sequence(documents, npartitions=partition_count)
            return fastvec.dask.fit(CountVectorizer(), bag)

    for documents in permutations([[None], ["aa", "bb"], None]):
        assert fit_bag(documents).vocabulary_ == {"aa": 0, "bb": 1}
    for documents in permutations([["aa bb"], ["cc dd"], ["aa", "bb"]]):
        with pytest.raises(ValueError, match=ROW_ERROR):
            fit_bag(documents)


def test_integer_tokens_error_suggests_analyzer():
    with pytest.raises(TypeError, match="analyzer=list") as exception_info:
        CountVectorizer().fit([[3, 1], [2]])
    assert "row[0]" not in str(exception_info.value)


@pytest.mark.parametrize("estimator", ["default", "analyzer", "encoder", "word2vec"])
@pytest.mark.parametrize(
    "create_iterator", [iter, lambda texts: (text for text in texts), lambda _: TABLE.to_reader()]
)
def test_exhausted_iterator_is_rejected(estimator, create_iterator):
    iterator = create_iterator(DOCUMENTS)
    fitted = ESTIMATORS[estimator]().fit(iterator)
    with pytest.raises(ValueError, match="exhausted"):
        fitted.transform(iterator)
    for empty in ([], iter([]), (text for text in [])):
        assert fitted.transform(empty).shape[0] == 0


def test_rewound_file_is_read_again(tmp_path):
    (tmp_path / "lines").write_text("\n".join(DOCUMENTS))
    with open(tmp_path / "lines") as lines:
        vectorizer = CountVectorizer().fit(lines)
        lines.seek(0)
        assert vectorizer.transform(lines).shape[0] == 3


@pytest.mark.parametrize("document", ["red fox", ["red", "fox"]])
@pytest.mark.parametrize("options", [{}, {"token_pattern": r"\w+(?:-\w+)*"}])
def test_leading_missing_values_are_read_one_batch_at_a_time(document, options):
    vectorizer, read_counter = CountVectorizer(**options).fit(DOCUMENTS), count()
    documents = (None for _ in islice(read_counter, 1000))
    assert next(vectorizer.transform_batches(documents, 4)).shape[0] == 4
    assert next(read_counter) == 4
    for make_container in (list, iter):
        batches = vectorizer.transform_batches(
            make_container(chain(repeat(None, 9), [document] * 4)), 4
        )
        assert [X.nnz for X in batches] == [0, 0, 6, 2]


def test_arrow_producer_memory_error_is_propagated():
    def generate_batches():
        raise MemoryError
        yield

    reader = pa.RecordBatchReader.from_batches(TABLE.schema, generate_batches())
    with pytest.raises(MemoryError):
        CountVectorizer().fit(reader)


def test_unfinished_arrow_stream_is_released_without_the_gil():
    program = """
import os, pyarrow as pa, pyarrow.dataset as ds, fastvec
batch = pa.record_batch({"text": ["red fox"] * 10})
generator = (batch for _ in range(2000))
reader = ds.Scanner.from_batches(generator, schema=batch.schema).to_reader()
batches = fastvec.HashingVectorizer().transform_batches(reader, 5)
del reader
assert next(batches).shape[0] == 5
del batches
os._exit(0)  # pyarrow's read-ahead thread can deadlock the interpreter's shutdown.
"""
    assert subprocess.run([sys.executable, "-c", program], timeout=120).returncode == 0


@pytest.mark.parametrize("cls", [CountVectorizer, fastvec.BM25Vectorizer, TokenEncoder])
def test_text_matches_terms_learned_from_cased_tokens(cls, tmp_path):
    cls().fit([["Hello", "World"], ["foo"]]).save(tmp_path / "model")
    fitted = fastvec.load(tmp_path / "model")
    assert_identical(fitted.transform(["Hello foo"]), fitted.transform([["Hello", "foo"]]))
    assert_identical(fitted.transform([["hello"]]), fitted.transform([["unknown"]]))


def test_query_word_matches_inside_a_clause_but_not_in_segmented_text():
    vectorizer = fastvec.BM25Vectorizer()
    X = vectorizer.fit_transform(["このファイルを開いてください", "環境変数を設定する", "fox"])
    scores = vectorizer.transform_queries(["ファイル", "環境変数", "fox", None]) @ X.T
    assert (scores.toarray() > 0).tolist() == np.eye(4, 3, dtype=bool).tolist()
    vectorizer.fit(["人工智能 研究", "人工 智能"])
    assert vectorizer.top_terms(vectorizer.transform_queries(["人工智能"])) == [[("人工智能", 1)]]


class OneShotIterable:
    def __init__(self, documents):
        self.iterator = iter(documents)

    def __iter__(self):
        yield from self.iterator


@pytest.mark.parametrize("estimator", ["default", "encoder"])
@pytest.mark.parametrize(
    "create_input", [iter, OneShotIterable, lambda texts: tqdm(iter(texts), disable=True)]
)
def test_input_exhausted_several_calls_earlier_is_rejected(estimator, create_input):
    documents, fitted = create_input(DOCUMENTS), ESTIMATORS[estimator]()
    fitted.fit_transform(documents)
    for _ in range(2):
        fitted.transform(create_input(DOCUMENTS))
    for exhausted in (documents, tqdm(documents, disable=True)):
        with pytest.raises(ValueError, match="exhausted"):
            fitted.transform(exhausted)


def test_empty_iterable_is_accepted_repeatedly_and_not_retained():
    vectorizer, documents = HashingVectorizer(), OneShotIterable([])
    assert [vectorizer.transform(documents).shape[0] for _ in range(2)] == [0, 0]
    reference = weakref.ref(documents)
    del documents
    assert reference() is None


@pytest.mark.parametrize("text", ["我喜欢喝绿茶。", "red\xa0fox", "赤い\u3000狐"])
@pytest.mark.parametrize(
    "create_row", [lambda text: (text,), lambda text: ("1", text), lambda text: [text]]
)
def test_rows_without_ascii_spaces_are_rejected(text, create_row):
    with pytest.raises(ValueError, match=ROW_ERROR):
        CountVectorizer().fit([create_row(text)])


def test_segmented_tuples_are_tokens():
    tokens = ("中华人民共和国", "。", "\u3000", "１，０００", "\xa0")
    assert CountVectorizer().fit([tokens]).vocabulary_.keys() == set(tokens)


def test_vector_key_with_space_allows_only_that_token():
    vectorizer = fastvec.EmbeddingVectorizer(fastvec.WordVectors(["red", "New York"], np.eye(2)))
    assert vectorizer.transform([["New York"], ["new york"]]).tolist() == [[0, 1], [0, 1]]
    for method in (vectorizer.fit, vectorizer.transform, vectorizer.coverage):
        with pytest.raises(ValueError, match=ROW_ERROR):
            method(ROWS)


def test_unsegmented_sentence_among_split_documents_is_one_token():
    documents = ["red fox", "まず、ファイルを開く。"]
    vectorizer = CountVectorizer().fit([document.split() for document in documents])
    assert vectorizer.get_feature_names_out().tolist() == ["fox", "red", documents[1]]

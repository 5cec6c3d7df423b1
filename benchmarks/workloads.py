"""The calls that are timed, and the checks of their results.

Each `prepare_*(library, documents, **parameters)` does the untimed setup and returns the call to
time. `library` is `fastvec`, or scikit-learn's text module to select the peer's implementation.
`parameters` go to fastvec's estimator. Only fastvec's public API is used, so any revision can run
these. Optional libraries are imported on use, so that a job requires only its own.
"""

import compileall
import os
import pickle
import re
import subprocess
import sys
import tempfile
import warnings
from contextlib import ExitStack
from functools import partial
from itertools import chain, repeat
from pathlib import Path

import numpy as np
from helpers.assertions import assert_same_matrix
from helpers.cluster import start_local_cluster
from scipy import sparse

import fastvec

PACKAGE_DIRECTORY = Path(fastvec.__file__).resolve().parent
# The current job's temporary directories and Dask cluster. The runner closes it after each job.
RESOURCES = ExitStack()
SKLEARN_SCRIPT = """
import json, sys
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
vectorizer = TfidfVectorizer()
with open(sys.argv[1], encoding="utf-8") as lines:
    sparse.save_npz(sys.argv[2], vectorizer.fit_transform(lines), compressed=False)
with open(sys.argv[2] + ".json", "w") as terms:
    json.dump(sorted(vectorizer.vocabulary_), terms)
"""

warnings.filterwarnings("ignore", "Sending large graph|Most of this text")
find_words = re.compile(r"\w+").findall


def create_temporary_path(name):
    return Path(RESOURCES.enter_context(tempfile.TemporaryDirectory()), name)


def run_python(*arguments):
    """Run a new interpreter that imports the same fastvec build as this process."""
    environment = os.environ | {"PYTHONPATH": str(PACKAGE_DIRECTORY.parent)}
    command = [sys.executable, "-P", *arguments]
    process = subprocess.run(command, env=environment, capture_output=True, text=True)
    if process.returncode:
        raise RuntimeError(f"{command} exited with {process.returncode}: {process.stderr}")


def prepare_fit_transform(library, documents, class_name="TfidfVectorizer", **parameters):
    return lambda: getattr(library, class_name)(**parameters).fit_transform(documents)


def prepare_fit(library, documents, **parameters):
    return lambda: library.TfidfVectorizer(**parameters).fit(documents)


def prepare_streamed_fit(library, documents, copy_count, **parameters):
    def fit_stream():
        # Create new strings, as reading a file does, so that retaining them raises the peak.
        stream = (document + " " for document in chain.from_iterable(repeat(documents, copy_count)))
        return library.TfidfVectorizer(**parameters).fit(stream)

    return fit_stream


def prepare_first_documents(library, documents, **parameters):
    return prepare_fit_transform(library, documents[:100], **parameters)


def prepare_transform(library, documents, **parameters):
    vectorizer = library.TfidfVectorizer(**parameters).fit(documents[::2])
    return partial(vectorizer.transform, documents[1::2])


def prepare_single_documents(library, documents, **parameters):
    vectorizer = library.TfidfVectorizer(**parameters).fit(documents[::2])
    queries = documents[1 :: max(1, len(documents) // 2000) * 2]
    return lambda: [vectorizer.transform([document]) for document in queries]


def check_matrices(actual, expected):
    for matrices in zip(actual, expected, strict=True):
        assert_same_matrix(*matrices)


def prepare_column(library, documents, container, **parameters):
    import pandas as pd
    import polars as pl
    import pyarrow as pa

    constructors = {
        "pandas": pd.Series,
        "pandas-object": partial(pd.Series, dtype=object),
        "polars": pl.Series,
        "arrow": pa.array,
    }
    return prepare_fit_transform(library, constructors[container](documents), **parameters)


def prepare_generator(library, documents, **parameters):
    return lambda: library.TfidfVectorizer(**parameters).fit_transform(text for text in documents)


def prepare_feature_names(library, documents, **parameters):
    def get_features():
        vectorizer = library.TfidfVectorizer(**parameters)
        X = vectorizer.fit_transform(documents)
        return X, vectorizer.get_feature_names_out(), vectorizer.vocabulary_

    return get_features


def check_feature_names(actual, expected):
    assert_same_matrix(actual[0], expected[0])
    assert (actual[1].tolist(), actual[2]) == (expected[1].tolist(), expected[2])


def prepare_stemming(library, documents, **parameters):
    if library is fastvec:
        return prepare_fit_transform(library, documents, stemmer="english", **parameters)
    import Stemmer

    tokenize, stem_words = re.compile(r"\b\w\w+\b").findall, Stemmer.Stemmer("english").stemWords
    return prepare_fit_transform(
        library, documents, tokenizer=lambda text: stem_words(tokenize(text)), token_pattern=None
    )


def prepare_token_lists(library, documents, **parameters):
    token_lists = [re.findall(r"\w\w+", document.lower()) for document in documents]
    if library is not fastvec:
        parameters = {"tokenizer": lambda tokens: tokens, "token_pattern": None, "lowercase": False}
    return prepare_fit_transform(library, token_lists, **parameters)


def prepare_transformer(library, documents, is_sorted, unicode=None, **parameters):
    from sklearn.feature_extraction.text import CountVectorizer

    counter = fastvec.CountVectorizer(unicode="sklearn") if is_sorted else CountVectorizer()
    counts = counter.fit_transform(documents)
    return prepare_fit_transform(library, counts, "TfidfTransformer", **parameters)


def prepare_bm25(library, documents, **parameters):
    if library is fastvec:
        return prepare_fit_transform(library, documents, "BM25Vectorizer", **parameters)
    import bm25s

    def build_index():
        index = bm25s.BM25()
        tokens = bm25s.tokenize(documents, stopwords=None, show_progress=False)
        index.index(tokens, show_progress=False)
        return index

    return build_index


def check_bm25(X, index):
    columns = [index.vocab_dict[term] for term in sorted(index.vocab_dict) if term]
    arrays = (index.scores[name] for name in ("data", "indices", "indptr"))
    assert_same_matrix(X, sparse.csc_matrix(tuple(arrays), X.shape)[:, columns].tocsr())


def prepare_polars_counts(library, documents, **parameters):
    if library is fastvec:
        return prepare_fit_transform(library, documents, **parameters)
    import polars as pl

    frame = pl.DataFrame({"text": documents}).with_row_index().lazy()
    terms = pl.col("text").str.to_lowercase().str.extract_all(r"\w\w+")
    query = frame.with_columns(terms).explode("text").drop_nulls().group_by("index", "text").len()
    return query.collect


def check_polars_counts(X, counts):
    np.testing.assert_allclose(X.nnz, len(counts), rtol=0.01)  # Polars defines \w differently.


def prepare_save_load(library, documents, **parameters):
    vectorizer = library.TfidfVectorizer(**parameters).fit(documents)

    def save_and_load():
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "model")
            if library is fastvec:
                vectorizer.save(path)
                loaded = fastvec.load(path)
            else:
                path.write_bytes(pickle.dumps(vectorizer))
                loaded = pickle.loads(path.read_bytes())
            return loaded.transform(documents[-1:]), loaded

    return save_and_load


def check_save_load(actual, expected):
    assert_same_matrix(actual[0], expected[0])


def prepare_token_ids(library, documents, **parameters):
    def encode_with_fastvec():
        encoder = fastvec.TokenEncoder(**parameters).fit(documents)
        return encoder.encode(documents).ids, encoder

    if library is fastvec:
        return encode_with_fastvec
    from gensim.corpora import Dictionary

    def encode_with_gensim():
        token_lists = [find_words(document.lower()) for document in documents]
        dictionary = Dictionary(token_lists, prune_at=None)
        return [dictionary.doc2idx(tokens) for tokens in token_lists], dictionary

    return encode_with_gensim


def check_token_ids(actual, expected):
    (token_ids, encoder), (sequences, dictionary) = actual, expected
    expected_tokens = [dictionary[token_id] for token_id in chain.from_iterable(sequences)]
    assert encoder.get_feature_names_out()[token_ids].tolist() == expected_tokens


def prepare_import(library, documents, module="fastvec", **parameters):
    compileall.compile_dir(PACKAGE_DIRECTORY, quiet=1)  # As pip does on installation.
    return partial(run_python, "-c", f"import {module}")


def prepare_command(library, documents, **parameters):
    input_path = create_temporary_path("input.txt")
    input_path.write_text("\n".join(documents) + "\n", "utf-8")
    output_path = input_path.with_name("output.npz")
    arguments = ["-c", SKLEARN_SCRIPT, input_path, output_path]
    if library is fastvec:
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in parameters.items()]
        arguments = ["-m", "fastvec", "vectorize", input_path, "-o", output_path, *flags]

    def run_command():
        run_python(*arguments)
        return output_path

    return run_command


def check_matrix_files(actual_path, expected_path):
    assert_same_matrix(sparse.load_npz(actual_path), sparse.load_npz(expected_path))


def ensure_dask_cluster():
    from distributed import default_client

    try:
        default_client()
    except ValueError:
        RESOURCES.enter_context(start_local_cluster())


def prepare_dask_bag(library, documents, n_jobs=None, **parameters):
    import dask.bag

    ensure_dask_cluster()
    bag = dask.bag.from_sequence(documents, npartitions=4).persist()
    bag.count().compute()

    def vectorize_with_fastvec():
        vectorizer = fastvec.dask.fit(fastvec.TfidfVectorizer(**parameters), bag)
        return fastvec.dask.transform(vectorizer, bag).compute()

    def vectorize_with_sklearn():
        # scikit-learn cannot merge statistics, so it fits in one task.
        partitions = bag.to_delayed()
        stream = dask.delayed(chain.from_iterable)(partitions)
        vectorizer = dask.delayed(library.TfidfVectorizer().fit)(stream)
        return sparse.vstack(dask.compute(*map(vectorizer.transform, partitions)))

    return vectorize_with_fastvec if library is fastvec else vectorize_with_sklearn


def prepare_dask_parquet(library, documents, n_jobs=None, **parameters):
    import dask.dataframe as dd
    import pandas as pd
    from distributed import wait

    ensure_dask_cluster()
    path = create_temporary_path("corpus")
    dd.from_pandas(pd.DataFrame({"text": documents}), npartitions=8).to_parquet(path)
    if library is not fastvec:
        from dask_ml.feature_extraction.text import CountVectorizer

    def vectorize_column():
        column = dd.read_parquet(path)["text"]
        if library is fastvec:
            vectorizer = fastvec.dask.fit(fastvec.CountVectorizer(**parameters), column)
            array = fastvec.dask.transform(vectorizer, column).persist()
        else:
            array = CountVectorizer().fit_transform(column.to_bag()).persist()
        wait(array)
        return array

    return vectorize_column


def check_dask_arrays(actual, expected):
    assert_same_matrix(actual.compute(), sparse.csr_matrix(expected.compute()))


def generate_vectors(library, words, vector_size):
    """Return seeded vectors, as fastvec's `WordVectors` or gensim's `KeyedVectors`."""
    vectors = np.random.default_rng(0).normal(0, 0.3, (len(words), vector_size)).astype(np.float32)
    if library is fastvec:
        return fastvec.WordVectors(words, vectors)
    from gensim.models import KeyedVectors

    keyed_vectors = KeyedVectors(vector_size)
    keyed_vectors.add_vectors(words, vectors)
    return keyed_vectors


def generate_words(word_count):
    return [f"word{index}" for index in range(word_count)]


def prepare_vector_save(library, documents, **parameters):
    vectors = generate_vectors(fastvec, generate_words(100_000), 100)
    path = create_temporary_path("vectors.txt")

    def save_vectors():
        vectors.save_word2vec_format(path)
        return path

    return save_vectors


def prepare_vector_load(library, documents, binary=False, **parameters):
    path = create_temporary_path("vectors.bin" if binary else "vectors.txt")
    generate_vectors(fastvec, generate_words(30_000), 300).save_word2vec_format(path, binary=binary)
    if library is fastvec:
        return partial(fastvec.WordVectors.load, path)
    from gensim.models import KeyedVectors

    return partial(KeyedVectors.load_word2vec_format, path, binary=binary)


def check_vectors(actual, expected):
    assert actual.index_to_key == expected.index_to_key
    assert np.array_equal(actual.vectors, expected.vectors)


def prepare_neighbors(library, documents, **parameters):
    vectors = generate_vectors(library, generate_words(100_000), 300)
    queries = vectors.index_to_key[::100]
    if library is fastvec:
        return partial(vectors.neighbors, queries)
    return lambda: [vectors.most_similar(word) for word in queries]


def check_neighbors(actual, expected):
    indices, cosines = actual
    np.testing.assert_allclose(cosines, [[item[1] for item in row] for row in expected], atol=1e-6)
    expected_indices = [[int(word.removeprefix("word")) for word, _ in row] for row in expected]
    assert (indices == expected_indices).mean() > 0.999  # Rounding can reorder near ties.


def prepare_mean_vectors(library, documents, **parameters):
    words = list(fastvec.TokenEncoder(min_df=5, unicode="sklearn").fit(documents).vocabulary_)
    vectors = generate_vectors(library, words, 100)
    if library is fastvec:
        return lambda: fastvec.EmbeddingVectorizer(vectors, **parameters).transform(documents)
    compute_mean = partial(vectors.get_mean_vector, pre_normalize=False)
    return lambda: np.array([compute_mean(find_words(text.lower()) or [""]) for text in documents])


def prepare_short_training(library, documents, **parameters):
    """Train for one epoch on a fifth of the documents."""
    sample = documents[::5]

    def train_vectors():
        vectors = fastvec.Word2Vec(epochs=1, seed=1, **parameters).fit(sample).wv
        # Training on several threads is nondeterministic, so only the vocabulary is comparable.
        return vectors if parameters["n_jobs"] == 1 else vectors.index_to_key

    return train_vectors

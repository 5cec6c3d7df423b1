import pickle
import random
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from helpers.assertions import assert_bit_identical, assert_same_matrix
from helpers.corpora import load_stdlib_paragraphs
from helpers.random_inputs import (
    generate_analyzer_options,
    generate_documents,
    generate_weighting_options,
)
from scipy import sparse
from sklearn.feature_extraction import text as sklearn

import fastvec
from fastvec import (
    BM25Transformer,
    BM25Vectorizer,
    CountVectorizer,
    TfidfTransformer,
    TfidfVectorizer,
)
from fastvec._input.documents import VerifiedTokens

FIRST_BATCH, SECOND_BATCH = ["red fox", "grey owl", "red owl"], ["an ant", "a red zebra"]


def assert_equal_up_to_column_order(updated, reference, documents):
    assert updated.vocabulary_.keys() == reference.vocabulary_.keys()
    order = [updated.vocabulary_[term] for term in reference.get_feature_names_out()]
    assert np.array_equal(updated.document_frequency_[order], reference.document_frequency_)
    assert updated.n_documents_ == reference.n_documents_
    X = updated.transform(documents)
    assert X.has_sorted_indices
    assert_same_matrix(X[:, order].sorted_indices(), reference.transform(documents))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(150))
def test_partial_fit_matches_single_fit(seed, small_chunk_sizes, tmp_path):
    rng = random.Random(seed)
    documents = ["red fox, 12 grey owls, ten ants, one cow, two hens", *generate_documents(rng)]
    options = generate_analyzer_options(rng)
    cls = rng.choice([CountVectorizer, TfidfVectorizer, BM25Vectorizer])
    if cls is TfidfVectorizer:
        options |= generate_weighting_options(rng)
    if options.get("token_pattern") == r"\d+":
        options["ngram_range"] = (1, 2)
    boundaries = [0, *sorted(rng.choices(range(1, len(documents) + 1), k=3)), len(documents)]
    try:
        updated = rng.choice([cls.fit, cls.partial_fit])(cls(**options), documents[: boundaries[1]])
    except ValueError:
        pytest.skip("the first documents have no terms under these options")
    for start, stop in pairwise(boundaries[1:]):
        previous_names = updated.get_feature_names_out().tolist()
        if rng.random() < 0.5:
            updated.save(tmp_path / "model")
            callables = {name: value for name, value in options.items() if callable(value)}
            updated = fastvec.load(tmp_path / "model", **callables)
        names = updated.partial_fit(iter(documents[start:stop])).get_feature_names_out().tolist()
        assert names == previous_names + sorted(names[len(previous_names) :])
    assert_equal_up_to_column_order(updated, cls(**options).fit(documents), documents)


def test_threaded_partial_fit_matches_single_fit():
    documents = load_stdlib_paragraphs()
    updated = TfidfVectorizer(ngram_range=(1, 3), n_jobs=2)
    for start in range(3):
        updated.partial_fit(documents[start::3])
    reference = TfidfVectorizer(ngram_range=(1, 3)).fit(documents)
    assert_equal_up_to_column_order(updated, reference, documents)


@pytest.mark.parametrize("ngram_range", [(1, 2), (2, 3)])
@pytest.mark.parametrize("order", [1, -1])
def test_text_and_token_batches_can_be_mixed(ngram_range, order):
    tokens = [VerifiedTokens(["red", "fox", "ice cream"]), ["red\1", "owl"]]
    updated = CountVectorizer(ngram_range=ngram_range)
    for documents in (["red fox ice cream", "grey owl"], tokens)[::order]:
        updated.partial_fit(documents)
    all_tokens = [["red", "fox", "ice", "cream"], ["grey", "owl"], *tokens]
    reference = CountVectorizer(ngram_range=ngram_range).fit(all_tokens)
    assert_equal_up_to_column_order(updated, reference, all_tokens)


def test_non_string_features_are_appended():
    updated = CountVectorizer(analyzer=list).fit([[30, 10]]).partial_fit([[20, 10, 5], [5]])
    assert updated.vocabulary_ == {10: 0, 30: 1, 5: 2, 20: 3}
    assert updated.document_frequency_.tolist() == [2, 1, 2, 1]
    assert updated.transform([[5, 30, 5]]).toarray().tolist() == [[0, 1, 2, 0]]


@pytest.mark.parametrize("cls", [CountVectorizer, TfidfVectorizer, BM25Vectorizer])
def test_fixed_vocabulary_updates_only_frequencies(cls):
    options = {"vocabulary": ["zebra", "red"], "min_df": 2}
    updated = pickle.loads(pickle.dumps(cls(**options).partial_fit(FIRST_BATCH))).partial_fit(
        SECOND_BATCH
    )
    assert updated.fixed_vocabulary_
    assert_bit_identical(
        updated.transform(SECOND_BATCH),
        cls(**options).fit(FIRST_BATCH + SECOND_BATCH).transform(SECOND_BATCH),
    )
    assert updated.document_frequency_.tolist() == [1, 3]


def test_partial_fit_after_transform_with_fixed_vocabulary():
    vectorizer = CountVectorizer(vocabulary=["red"])
    vectorizer.transform(FIRST_BATCH)
    assert vectorizer.partial_fit(SECOND_BATCH).document_frequency_.tolist() == [1]


@pytest.mark.parametrize(
    "pruning_options",
    [{"min_df": 2}, {"min_df": 0.5}, {"max_df": 1}, {"max_df": 0.5}, {"max_features": 2}],
)
def test_pruning_parameters_are_rejected(pruning_options):
    fitted = CountVectorizer(**pruning_options).fit(FIRST_BATCH)
    unlimited = (
        CountVectorizer(**pruning_options)
        .fit(FIRST_BATCH)
        .set_params(min_df=1, max_df=1.0, max_features=None)
    )
    for vectorizer in (CountVectorizer(**pruning_options), fitted, unlimited):
        with pytest.raises(ValueError, match="Call fit on all the text"):
            vectorizer.partial_fit(SECOND_BATCH)


def test_model_without_statistics_is_rejected():
    edited = TfidfVectorizer().fit(FIRST_BATCH)
    edited.vocabulary_["wolf"] = edited.vocabulary_.pop("fox")
    with_assigned_idf = TfidfVectorizer(vocabulary=["red"])
    with_assigned_idf.idf_ = [2.0]
    for vectorizer in (
        edited,
        with_assigned_idf,
        fastvec.from_sklearn(sklearn.CountVectorizer().fit(FIRST_BATCH)),
    ):
        with pytest.raises(ValueError, match="needs the counts"):
            vectorizer.partial_fit(SECOND_BATCH)
    with pytest.raises(ValueError, match="needs the counts"):
        fastvec.from_sklearn(sklearn.TfidfTransformer().fit([[1]])).partial_fit([[1]])


@pytest.mark.parametrize(
    ("fitted_vocabulary", "new_vocabulary"), [(None, ["red"]), (["red"], None), (["red"], ["owl"])]
)
def test_changed_vocabulary_parameter_is_rejected(fitted_vocabulary, new_vocabulary):
    vectorizer = (
        CountVectorizer(vocabulary=fitted_vocabulary)
        .fit(FIRST_BATCH)
        .set_params(vocabulary=new_vocabulary)
    )
    with pytest.raises(ValueError, match=r"vocabulary parameter .* has changed"):
        vectorizer.partial_fit(SECOND_BATCH)


@pytest.mark.parametrize(
    "change", [{"ngram_range": (1, 2)}, {"lowercase": False}, {"stop_words": ["red"]}]
)
def test_changed_analysis_parameter_is_rejected(change, tmp_path):
    CountVectorizer().fit(FIRST_BATCH).save(tmp_path / "model")
    with pytest.raises(ValueError, match=f"{next(iter(change))} has changed"):
        fastvec.load(tmp_path / "model").set_params(**change).partial_fit(SECOND_BATCH)


def test_overridden_fit_is_rejected():
    class ReversingVectorizer(TfidfVectorizer):
        def fit(self, raw_documents, y=None):
            return super().fit(text[::-1] for text in raw_documents)

    with pytest.raises(TypeError, match="overrides fit"):
        ReversingVectorizer().partial_fit(FIRST_BATCH)


@pytest.mark.parametrize("vocabulary", [None, ["red", "ant"]])
def test_failed_partial_fit_leaves_state_unchanged(vocabulary):
    vectorizer = TfidfVectorizer(vocabulary=vocabulary).fit(FIRST_BATCH)
    original_state = pickle.dumps(vectorizer)
    with pytest.raises(TypeError, match="document 2"):
        vectorizer.partial_fit([*SECOND_BATCH, 7])
    assert pickle.dumps(vectorizer) == original_state


TRANSFORMERS = [TfidfTransformer, lambda: TfidfTransformer(idf="textbook"), BM25Transformer]


@pytest.mark.parametrize("create_transformer", TRANSFORMERS)
def test_transformer_accepts_appended_columns(create_transformer, tmp_path):
    documents, vectorizer, updated = (
        load_stdlib_paragraphs()[:600],
        CountVectorizer(),
        create_transformer(),
    )
    for batch in (documents[:100], [], documents[100:]):
        updated.partial_fit(vectorizer.partial_fit(batch).transform(batch)).save(tmp_path / "model")
        updated = fastvec.load(tmp_path / "model")
    X = vectorizer.transform(documents)
    assert_bit_identical(updated.transform(X), create_transformer().fit_transform(X))


@pytest.mark.parametrize("create_transformer", TRANSFORMERS)
def test_transformer_rejects_incompatible_input(create_transformer):
    transformer = create_transformer().fit(pd.DataFrame({"fox": [1, 0], "owl": [2, 1]}))
    original_state = pickle.dumps(transformer)
    for X, message in [
        (sparse.csr_array([[1]]), "1 features"),
        (pd.DataFrame({"owl": [1], "fox": [1]}), "names differ"),
        ([[np.nan, 1]], "NaN"),
    ]:
        with pytest.raises(ValueError, match=message):
            transformer.partial_fit(X)
    assert pickle.dumps(transformer) == original_state


def get_fit_input(cls):
    return FIRST_BATCH if cls in (TfidfVectorizer, BM25Vectorizer) else [[1, 0], [2, 1], [1, 0]]


@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize(
    "cls", [TfidfVectorizer, BM25Vectorizer, TfidfTransformer, BM25Transformer]
)
def test_modified_idf_is_not_overwritten(cls, in_place):
    X = get_fit_input(cls)
    estimator = cls().fit(X)
    if in_place:
        estimator.idf_[0] *= 1.001
    else:
        estimator.idf_ = estimator.idf_ - 1
    estimator = pickle.loads(pickle.dumps(estimator))
    expected = estimator.transform(X)
    with pytest.raises(ValueError, match="partial_fit would overwrite idf_"):
        estimator.partial_fit(X)
    if cls in (BM25Vectorizer, BM25Transformer):
        with pytest.raises(ValueError, match="method to 'atire' would overwrite idf_"):
            estimator.set_params(method="atire").transform(X)
        estimator.set_params(method="lucene")
    assert_bit_identical(estimator.transform(X), expected)
    estimator.fit(X).partial_fit(X)


@pytest.mark.parametrize(
    ("cls", "change"),
    [
        (TfidfVectorizer, {"smooth_idf": False, "idf": "textbook", "dtype": np.float32}),
        (TfidfTransformer, {"smooth_idf": False}),
        (BM25Vectorizer, {"method": "robertson"}),
        (BM25Transformer, {"method": "robertson"}),
    ],
)
def test_rounding_and_parameter_changes_are_not_idf_edits(cls, change):
    X = get_fit_input(cls)
    estimator = cls().fit(X)
    estimator.idf_ = np.nextafter(estimator.idf_, np.inf)
    estimator.set_params(**change).partial_fit(X).partial_fit(X)

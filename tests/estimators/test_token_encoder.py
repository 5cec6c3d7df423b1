import io
import random
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from helpers.peak_memory import measure_peak_mib
from helpers.random_inputs import generate_documents

from fastvec import TokenEncoder

DOCUMENTS = ["a fox, a hen", "", "the fox a"]


def test_ids_are_ordered_by_frequency_then_term():
    encoder = TokenEncoder().fit(DOCUMENTS)
    assert encoder.vocabulary_ == {"a": 2, "fox": 3, "hen": 4, "the": 5}
    assert encoder.get_feature_names_out()[:3].tolist() == ["<pad>", "<unk>", "a"]
    ids = encoder.transform(["the owl", None, "a"])
    assert (ids.dtype, ids.tolist()) == (np.int32, [[5, 1], [0, 0], [2, 0]])
    assert encoder.inverse_transform(ids) == [["the", "<unk>"], [], ["a"]]
    assert encoder.inverse_transform([3, 4]) == ["fox", "hen"]


def test_length_truncates_only_transform():
    encoder = TokenEncoder(length=3, max_features=2)
    assert encoder.fit_transform(iter(DOCUMENTS)).tolist() == [[2, 3, 2], [0, 0, 0], [1, 3, 2]]
    X, offsets = encoder.one_hot(DOCUMENTS)
    assert offsets.tolist() == [0, 4, 4, 7]
    assert np.array_equal(X.toarray(), np.eye(4)[[2, 3, 2, 1, 1, 3, 2]])


def test_empty_input_yields_empty_arrays():
    encoder = TokenEncoder().fit(DOCUMENTS)
    assert encoder.transform([]).shape == (0, 0)
    assert encoder.transform(["", ""]).shape == (2, 0)
    assert encoder.one_hot([""])[0].shape == (0, 6)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", range(60))
def test_encoding_matches_reference_implementation(seed, small_chunk_sizes):
    rng = random.Random(seed)
    documents = [f"{document} ab" for document in generate_documents(rng)] * 2
    min_df, max_features = rng.choice([1, 2]), rng.choice([None, 5])
    options = rng.choice(
        [{"analyzer": "char"}, {"stop_words": "english", "stemmer": "english"}, {}]
    )
    encoder = TokenEncoder(min_df=min_df, max_features=max_features, n_jobs=3, **options)
    training_documents = documents[: len(documents) // 2 + 1]
    tokens = [*map(encoder.fit(training_documents).build_analyzer(), documents)]

    term_frequencies = Counter(token for row in tokens[: len(training_documents)] for token in row)
    document_frequencies = Counter(
        token for row in tokens[: len(training_documents)] for token in set(row)
    )
    expected_terms = sorted(
        (token for token in term_frequencies if document_frequencies[token] >= min_df),
        key=lambda token: (-term_frequencies[token], token),
    )[:max_features]
    assert [*encoder.vocabulary_] == expected_terms
    assert encoder.document_frequency_.tolist() == [
        document_frequencies[token] for token in expected_terms
    ]
    expected = [
        [expected_terms.index(token) + 2 if token in expected_terms else 1 for token in row]
        for row in tokens
    ]
    ids, offsets = encoder.encode(documents)
    assert [row.tolist() for row in np.split(ids, offsets[1:-1])] == expected
    assert [row[row > 0].tolist() for row in encoder.transform(documents)] == expected
    length = rng.randint(1, 8)
    truncated = encoder.set_params(length=length).transform(documents)
    assert truncated.tolist() == [(row + [0] * length)[:length] for row in expected]


def test_transform_memory_is_proportional_to_length():
    setup = "encoder = TokenEncoder(length=128, n_jobs=2).fit(['a b'])"
    assert measure_peak_mib(setup, "encoder.transform(['a b ' * 5000] * 3000)") < 40


def test_pruning_error_does_not_name_max_df():
    with pytest.raises(ValueError, match="Lower min_df") as error:
        TokenEncoder(min_df=3).fit(DOCUMENTS)
    assert "max_df" not in str(error.value)


def test_vocabulary_edit_takes_effect():
    encoder = TokenEncoder().fit(DOCUMENTS)
    encoder.vocabulary_["owl"] = 6
    assert encoder.transform(["owl a"]).tolist() == [[6, 2]]


def test_invalid_parameters_and_ids_are_rejected():
    for options in ({"analyzer": "char_wb"}, {"length": 0}):
        with pytest.raises(ValueError, match=next(iter(options))):
            TokenEncoder(**options).fit(DOCUMENTS)
    for ids in ([[6]], [-1], [[0.5]]):
        with pytest.raises(ValueError, match="ids must"):
            TokenEncoder().fit(DOCUMENTS).inverse_transform(ids)


def test_files_are_read_once():
    ids = TokenEncoder(input="file").fit_transform([io.StringIO("a fox"), None, io.BytesIO(b"a")])
    assert ids.tolist() == [[2, 3], [0, 0], [2, 0]]


def test_inverse_transform_accepts_encoded_ids_series_and_aliases():
    encoder = TokenEncoder(length=np.int8(100)).fit(["a b c"])
    assert encoder.inverse_transform(encoder.encode(["a b", "c"])) == [["a", "b"], ["c"]]
    assert encoder.inverse_transform(pd.Series([2, 3], index=[5, 6])) == ["a", "b"]
    encoder.vocabulary_["c"] = 2
    assert encoder.inverse_transform(encoder.transform(["b", "c"])) == [["b"], ["a"]]

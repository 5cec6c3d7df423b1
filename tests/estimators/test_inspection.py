import numpy as np
import pytest
from helpers.peak_memory import measure_peak_mib

from fastvec import CountVectorizer, HashingVectorizer, TfidfVectorizer

DOCUMENTS = ["owl red fox fox", "", "owl"]


@pytest.mark.parametrize("dtype", [np.int64, np.uint8, np.float32])
def test_top_terms_are_ordered_by_value(dtype):
    vectorizer = CountVectorizer(dtype=dtype)
    X = vectorizer.fit_transform(DOCUMENTS)
    assert vectorizer.top_terms(X, k=2) == [[("fox", 2), ("owl", 1)], [], [("owl", 1)]]
    assert vectorizer.top_terms(X.toarray()[:1], 2, largest=False) == [[("owl", 1), ("red", 1)]]
    with pytest.raises(ValueError, match="2 columns, for 3 terms"):
        vectorizer.top_terms(X[:, :2])


@pytest.mark.parametrize("cls", [CountVectorizer, TfidfVectorizer])
def test_to_frame_returns_sparse_frame_with_term_labels(cls):
    vectorizer = cls()
    X = vectorizer.fit_transform(DOCUMENTS)
    frame = vectorizer.to_frame(X)
    assert frame.columns.tolist() == ["fox", "owl", "red"]
    assert np.array_equal(frame.to_numpy(), X.toarray())
    assert frame.sparse.density == pytest.approx(4 / 9)


def test_aliased_terms_do_not_shift_column_labels():
    vectorizer = CountVectorizer().fit(DOCUMENTS)
    vectorizer.vocabulary_ = {"fox": 0, "foxes": 0, "owl": 1}
    X = vectorizer.transform(["owl foxes fox"])
    assert vectorizer.top_terms(X) == [[("fox", 2), ("owl", 1)]]
    assert vectorizer.to_frame(X).iloc[0][["fox", "owl"]].tolist() == [2, 1]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [1, 2, 1]),
        ({"min_df": 2}, [2]),
        ({"vocabulary": ["owl", "hen"]}, [2, 0]),
        ({"ngram_range": (1, 2)}, [1, 1, 2, 1, 1, 1]),
    ],
)
def test_fit_sets_document_frequency_and_document_count(options, expected):
    vectorizer = TfidfVectorizer(**options)
    assert not hasattr(vectorizer, "document_frequency_")
    vectorizer.fit(DOCUMENTS)
    assert (vectorizer.document_frequency_.tolist(), vectorizer.n_documents_) == (expected, 3)


def test_feature_names_are_returned_as_a_copy():
    vectorizer = CountVectorizer().fit(DOCUMENTS)
    vectorizer.get_feature_names_out()[0] = "wolf"
    assert vectorizer.get_feature_names_out()[0] == "fox"


@pytest.mark.parametrize(
    ("options", "expected_line"),
    [
        ({"token_pattern": r"\w+-\w+"}, "tokenizing: Python, because token_pattern"),
        ({"tokenizer": str.split}, "tokenizing: Python, because the tokenizer"),
        ({"preprocessor": str.upper}, "tokenizing: native"),
        ({"analyzer": str.split}, "analysis: Python, because analyzer"),
        ({"input": "filename"}, "decoding: Python, because input='filename'"),
        ({"analyzer": "char_wb"}, "n-grams: native"),
    ],
)
def test_explain_reports_native_and_python_stages(options, expected_line):
    assert expected_line in HashingVectorizer(**options).explain()


def test_progress_is_written_to_stderr_only_when_enabled(capsys):
    CountVectorizer().fit(DOCUMENTS)
    assert not capsys.readouterr().err
    CountVectorizer(progress=True).fit(DOCUMENTS)
    assert "3/3" in capsys.readouterr().err


def test_inverse_transform_memory_is_independent_of_other_terms():
    setup = """
vectorizer = CountVectorizer()
X = vectorizer.fit_transform(["red fox", "x" * 500, " ".join(map(str, range(100_000)))])
"""
    assert measure_peak_mib(setup, "vectorizer.inverse_transform(X[:2])") < 20


def test_inverse_transform_pads_each_row_separately():
    vectorizer = CountVectorizer()
    many_terms = " ".join(map(str, range(10, 2010)))
    X = vectorizer.fit_transform(["red fox", "", "x" * 5000, "x" * 5000 + " " + many_terms])
    rows = vectorizer.inverse_transform(X)
    assert [row.dtype for row in rows] == ["U3", "U1", "U5000", object]
    names = vectorizer.get_feature_names_out()
    assert [row.tolist() for row in rows] == [names[row.indices].tolist() for row in X]

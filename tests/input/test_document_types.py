"""Missing values, token lists, table rows and documents of unsupported types."""

import numpy as np
import pandas as pd
import pytest
from helpers.term_counts import ANALYSIS_PATH_OPTIONS, PYTHON_REGEX_OPTIONS, count_terms

from fastvec import CountVectorizer, HashingVectorizer

pytestmark = pytest.mark.filterwarnings("error")


def test_single_column_frame_is_read_as_its_column():
    frame = pd.DataFrame({"note": ["red fox", "owl", "fox"], "id": [1, 2, 3]})
    assert count_terms(frame[["note"]]) == [{"red": 1, "fox": 1}, {"owl": 1}, {"fox": 1}]


@pytest.mark.parametrize(
    "options",
    [
        *ANALYSIS_PATH_OPTIONS,
        {"tokenizer": "cjk"},
        {"preprocessor": str.lower},
        {"analyzer": str.split},
    ],
)
@pytest.mark.parametrize(
    "missing_value", [None, float("nan"), np.nan, np.float32("nan"), pd.NA, pd.NaT]
)
def test_missing_values_are_empty_documents(missing_value, options):
    assert count_terms([missing_value, "red fox", missing_value], **options) == [
        {},
        {"red": 1, "fox": 1},
        {},
    ]


@pytest.mark.parametrize(
    "options", [*ANALYSIS_PATH_OPTIONS, {"analyzer": "char"}, {"lowercase": False}]
)
@pytest.mark.parametrize("value", [7, 1.5, {"text": "owl"}])
def test_type_error_names_document_index_and_type(value, options):
    with pytest.raises(TypeError) as exception_info:
        CountVectorizer(**options).fit(["red fox", value])
    assert f"document 1 is of type {type(value).__name__}" in str(exception_info.value)


@pytest.mark.parametrize("options", [*ANALYSIS_PATH_OPTIONS, {"encoding": "ascii"}])
def test_decode_error_names_document_index(options):
    with pytest.raises(UnicodeDecodeError) as exception_info:
        HashingVectorizer(**options).transform([b"ok", b"caf\xe9"])
    assert "document 1" in str(exception_info.value)


def test_token_lists_bypass_tokenization():
    assert count_terms([["Red", "a-b"], None, ("owl",)]) == [{"Red": 1, "a-b": 1}, {}, {"owl": 1}]
    options = {"stop_words": "english", "stemmer": "english", "ngram_range": (2, 2)}
    assert count_terms([["cats", "the", "dogs"], []], **options) == [{"cat dog": 1}, {}]


@pytest.mark.parametrize("options", [{}, PYTHON_REGEX_OPTIONS])
def test_database_rows_are_rejected_with_hint(options):
    rows = [("red fox",), (None,), ("owl",)]
    with pytest.raises(ValueError, match=r"row\[0\] for row in rows.*analyzer=list"):
        CountVectorizer(**options).fit(rows)
    for invalid_rows in ([(1, "red fox")], [{"text": "owl"}], [("red\nfox",), ("owl",)]):
        with pytest.raises((TypeError, ValueError), match=r"row\[0\] for row in rows"):
            CountVectorizer(**options).fit(invalid_rows)
    assert count_terms(rows[::2], analyzer=list) == [{"red fox": 1}, {"owl": 1}]
    assert count_terms([("fox",), ("owl",)], **options) == [{"fox": 1}, {"owl": 1}]

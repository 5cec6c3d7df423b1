"""Pickles of the `build_*` results do not depend on the private module layout."""

import pickle
import re

import pytest

from fastvec import CountVectorizer

TEXT = "The ﬁnancial studies of किताब 我喜欢喝绿茶 กินข้าว"


@pytest.mark.parametrize("method", ["build_analyzer", "build_tokenizer", "build_preprocessor"])
@pytest.mark.parametrize("unicode", ["full", "nfc", "sklearn"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"stop_words": "english", "strip_accents": "unicode", "ngram_range": (1, 2)},
        {"stop_words": ["the"], "stemmer": "english"},
        {"preprocessor": str.upper, "tokenizer": "cjk"},
        {"token_pattern": r"\w+(?:-\w+)*"},
        {"analyzer": "char_wb"},
        {"analyzer": str.split},
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore:The parameter")
def test_pickle_names_no_private_module(options, unicode, method):
    component = getattr(CountVectorizer(**options, unicode=unicode).fit([TEXT]), method)()
    payload = pickle.dumps(component)
    assert re.findall(rb"fastvec\._[\w.]+", payload) == []
    assert pickle.loads(payload)(TEXT) == component(TEXT)

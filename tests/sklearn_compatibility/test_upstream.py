"""scikit-learn's text vectorizer tests, loaded from its wheel and run against fastvec."""

import importlib.util
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest
from sklearn.feature_extraction import text

import fastvec

EXPECTED_FAILURES = {
    "test_tfidf_vectorizer_setters": "reads the private _tfidf",
    "test_tfidfvectorizer_export_idf": "reads the private _tfidf",
    "test_vectorizer_stop_words_inconsistent": "calls a private consistency check",
    "test_stop_word_validation_custom_preprocessor": "calls a private consistency check",
    "test_countvectorizer_sort_features_64bit_sparse_indices": "calls the private _sort_features",
    "test_hashingvectorizer_nan_in_docs": "NaN is an empty document here",
}

# Maps a substring of scikit-learn's `match` pattern to the pattern of fastvec's message.
# All other patterns apply unchanged.
MESSAGE_PATTERNS = {
    "Vocabulary contains repeated indices": "none has column 1",
    "doesn't contain index": "none has column 0",
    "More than 1 capturing group": "token_pattern has 2 capturing groups",
    "Upper case characters found": "Upper case characters found in vocabulary",
    "`idf_` cannot be set": "idf_ cannot be set when use_idf=False",
    "Iterable over raw text documents expected": "expected an iterable of documents",
    "'dtype' should be used": r"dtype=.*np\.float64",
    "ngram_range=": r"'ngram_range' parameter must be .*\(2, 1\)",
}


def _translate_match(check):
    """Wrap `pytest.raises` or `pytest.warns` to look up `match` in MESSAGE_PATTERNS."""

    def check_message(*arguments, match=None, **keywords):
        patterns = (pattern for key, pattern in MESSAGE_PATTERNS.items() if key in (match or ""))
        return check(*arguments, match=next(patterns, match), **keywords)

    return check_message


def _load_tests():
    path = Path(text.__file__).parent / "tests" / "test_text.py"
    spec = importlib.util.spec_from_file_location("sklearn_test_text", path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    with mock.patch.object(sys.modules[text.__package__], "text", fastvec):
        sys.modules[text.__name__] = fastvec
        try:
            spec.loader.exec_module(module)
        finally:
            sys.modules[text.__name__] = text
    assert module.TfidfVectorizer is fastvec.TfidfVectorizer
    module.pytest = SimpleNamespace(**vars(pytest))
    module.pytest.raises = _translate_match(pytest.raises)
    module.pytest.warns = _translate_match(pytest.warns)
    tests = {name: test for name, test in vars(module).items() if name.startswith("test_")}
    for name, reason in EXPECTED_FAILURES.items():
        tests[name] = pytest.mark.xfail(reason=reason)(tests[name])
    return tests


globals().update(_load_tests())

import subprocess
import sys

import numpy as np
import pytest
from helpers.assertions import assert_bit_identical
from sklearn.utils._param_validation import InvalidParameterError

from fastvec import CountVectorizer, HashingVectorizer, TfidfVectorizer


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("analyzer", "words"),
        ("binary", 1),
        ("decode_error", "skip"),
        ("dtype", np.float16),
        ("dtype", str),
        ("input", "path"),
        ("max_df", 1.5),
        ("max_features", 0),
        ("min_df", 0),
        ("n_jobs", 0),
        ("n_jobs", 1.5),
        ("ngram_range", (2, 1)),
        ("ngram_range", 2),
        ("norm", "max"),
        ("preprocessor", "lower"),
        ("stemmer", "klingon"),
        ("stop_words", "french"),
        ("stop_words", iter(["once"])),
        ("strip_accents", "latin"),
        ("token_pattern", None),
        ("tokenizer", "jieba"),
        ("unicode", "nfkc"),
        ("vocabulary", "owl"),
    ],
)
def test_invalid_parameter_error_names_parameter(name, value):
    with pytest.raises(InvalidParameterError, match=f"'{name}' parameter must be"):
        TfidfVectorizer(**{name: value}).fit(["red fox"])


def test_sets_and_lists_are_accepted_as_parameters():
    vectorizer = CountVectorizer(stop_words={"the"}, ngram_range=[2, 2]).fit(["red the fox"])
    assert vectorizer.vocabulary_ == {"red fox": 0}


def test_set_params_with_unknown_parameter_is_atomic():
    vectorizer = CountVectorizer()
    with pytest.raises(ValueError, match="no parameter 'mindf'"):
        vectorizer.set_params(binary=True, mindf=2)
    assert not vectorizer.binary


@pytest.mark.parametrize(
    "invalid_documents", [["owl"] * 500 + [7], ["owl"] * 500 + [b"\xff"], ["x"]]
)
@pytest.mark.parametrize("method", ["fit", "fit_transform"])
def test_failed_fit_leaves_model_unchanged(method, invalid_documents, small_chunk_sizes):
    vectorizer = TfidfVectorizer(n_jobs=3)
    X = vectorizer.fit_transform(["red fox", "fox"])
    with pytest.raises((TypeError, ValueError), match=r"document 500|empty vocabulary"):
        getattr(vectorizer, method)(invalid_documents)
    assert_bit_identical(vectorizer.transform(["red fox", "fox"]), X)


def test_callable_error_keeps_type_and_reports_document_index():
    with pytest.raises(ZeroDivisionError, match="document 1"):
        CountVectorizer(analyzer=lambda doc: (str(1 / len(doc)) for _ in "x")).fit(["owl", ""])
    with pytest.raises(TypeError, match="preprocessor must return a str"):
        CountVectorizer(preprocessor=lambda doc: None).fit(["owl"])
    with pytest.raises(TypeError, match="stemmer must return a str"):
        CountVectorizer(stemmer=len).fit(["owl"])
    with pytest.raises(StopIteration):
        CountVectorizer(stemmer=lambda word: next(iter(word[3:]))).fit(["owls and hens"])


def test_negative_hash_sign_overflows_unsigned_dtype():
    with pytest.raises(OverflowError, match="uint32"):
        HashingVectorizer(dtype=np.uint32, norm=None).transform(["cc"])


def test_infinite_idf_is_rejected_in_transform():
    vectorizer = TfidfVectorizer(vocabulary=["owl", "fox"], smooth_idf=False)
    with pytest.warns(RuntimeWarning, match="divide by zero"):
        vectorizer.fit(["owl"])
    with pytest.raises(ValueError, match="smooth_idf"):
        vectorizer.transform(["fox"])


@pytest.mark.parametrize(
    "make_case",
    [
        lambda: (["x" * 10**7, "x" * 10**7 + "y"], {}, 2),
        lambda: (["ha " * 10**6], {"ngram_range": (1, 2)}, 2),
        lambda: (["e" + "\u0301\u0323" * 10**5], {}, 1),
        lambda: ([""] * 10**6 + ["owl"], {}, 1),
        lambda: (["red fox", "owl"], {"ngram_range": (1, 10**12)}, 4),
        lambda: ([f"{'prefix' * 20}{number}" for number in range(10**5)], {}, 10**5),
    ],
    ids=["token", "repeats", "marks", "empty", "range", "prefixes"],
)
def test_edge_case_sizes_are_vectorized(make_case):
    documents, options, term_count = make_case()
    vectorizer = CountVectorizer(**options)
    X = vectorizer.fit_transform(documents)
    assert X.shape == (len(documents), term_count)
    assert_bit_identical(vectorizer.transform(documents), X)


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS and /proc")
def test_running_out_of_memory_raises():
    program = """
import resource, fastvec
documents = [" ".join(f"w{i}x{j}" for j in range(500)) for i in range(4000)]
used_bytes = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
for headroom_mib in (1, 4, 16, 40, 80, 120):
    soft_limit, n_jobs = used_bytes + (headroom_mib << 20), 1 + headroom_mib % 3
    resource.setrlimit(resource.RLIMIT_AS, (soft_limit, resource.RLIM_INFINITY))
    try:
        fastvec.TfidfVectorizer(ngram_range=(1, 2), n_jobs=n_jobs).fit_transform(documents)
    except MemoryError:
        print("MemoryError")
resource.setrlimit(resource.RLIMIT_AS, (resource.RLIM_INFINITY,) * 2)
print(fastvec.CountVectorizer().fit_transform(documents).nnz)
"""
    output = subprocess.check_output([sys.executable, "-c", program], text=True, timeout=120)
    assert output.split() == ["MemoryError"] * 6 + ["2000000"]

"""Each test starts a new interpreter, in which scikit-learn is not imported yet."""

import subprocess
import sys

LATE_IMPORT_PROGRAM = """
import fastvec
try:
    fastvec.TfidfVectorizer().transform(["red fox"])
except ValueError as error:
    from sklearn.exceptions import NotFittedError
    print(isinstance(error, NotFittedError))
"""

FIT_PROGRAM = """
import contextlib, sys
from fastvec import *
documents = ["red fox", "grey owl"]
for cls in [CountVectorizer, TfidfVectorizer, BM25Vectorizer, HashingVectorizer, TokenEncoder]:
    cls().fit(documents).transform(documents)
TfidfVectorizer().partial_fit(documents).transform(documents)
TfidfTransformer().fit_transform(CountVectorizer().fit_transform(documents))
EmbeddingVectorizer(Word2Vec(min_count=1, sample=0).fit(documents).wv).fit_transform(documents)
with contextlib.suppress(ValueError):
    CountVectorizer(min_df=-1).fit(documents)
print("sklearn" in sys.modules)
"""


def run_program(program):
    return subprocess.check_output([sys.executable, "-c", program], text=True, timeout=120).strip()


def test_not_fitted_error_matches_sklearn_class_imported_later():
    assert run_program(LATE_IMPORT_PROGRAM) == "True"


def test_fit_and_parameter_error_do_not_import_sklearn():
    assert run_program(FIT_PROGRAM) == "False"

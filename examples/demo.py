"""Vectorizes real text with fastvec and with scikit-learn, and compares the two."""

import argparse
import os
import re
import sys
import sysconfig
import time
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer as SklearnVectorizer

import fastvec


def read_standard_library() -> list[str]:
    root = Path(sysconfig.get_path("stdlib"))
    paths = [path for path in sorted(root.rglob("*.py")) if "site-packages" not in path.parts]
    texts = (path.read_text("utf-8", errors="replace") for path in paths)
    return [paragraph for text in texts for paragraph in re.split(r"\n\s*\n", text)]


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        sys.exit(f"{path} is not UTF-8 text ({error}). Save it as UTF-8.")
    except OSError as error:
        sys.exit(f"cannot read {path}: {error.strerror}")


def read_documents(path: Path) -> list[str]:
    if not path.is_dir():
        return read_text(path).removesuffix("\n").split("\n")
    files = (entry for entry in sorted(path.rglob("*")) if entry.is_file())
    return [
        read_text(file)
        for file in files
        if not any(part.startswith(".") for part in file.relative_to(path).parts)
    ]


def time_fit_transform(vectorizer: Any, documents: list[str]) -> tuple[Any, float]:
    """Return the matrix, and the minimum duration in seconds of up to three runs."""
    durations: list[float] = []
    while len(durations) < 3 and sum(durations) < 10:
        X = None
        start = time.perf_counter()
        X = vectorizer.fit_transform(documents)
        durations.append(time.perf_counter() - start)
    return X, min(durations)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "path",
        nargs="?",
        type=Path,
        help="a file with one document per line, or a directory with one per file "
        "(default: the paragraphs of Python's standard library)",
    )
    path = parser.parse_args().path
    documents = read_documents(path.expanduser()) if path else read_standard_library()
    print(f"{len(documents):,} documents, {sum(map(len, documents)):,} characters")

    # This mode produces scikit-learn's tokens on any text, so the results must match.
    fastvec_vectorizer, sklearn_vectorizer = (
        fastvec.TfidfVectorizer(unicode="sklearn"),
        SklearnVectorizer(),
    )
    try:
        X, fastvec_seconds = time_fit_transform(fastvec_vectorizer, documents)
    except ValueError as error:
        sys.exit(str(error))
    expected, sklearn_seconds = time_fit_transform(sklearn_vectorizer, documents)

    print(f"TF-IDF matrix: {X.shape[0]:,} x {X.shape[1]:,}, {X.nnz:,} entries")
    row = int(np.diff(X.indptr).argmax())
    top_terms = ", ".join(
        f"{term} {weight:.3f}" for term, weight in fastvec_vectorizer.top_terms(X[row], k=5)[0]
    )
    print(f"Top terms of document {row:,}, which has the most terms: {top_terms}")
    print(f"scikit-learn: {sklearn_seconds:.3f} s")
    print(
        f"fastvec:      {fastvec_seconds:.3f} s, {sklearn_seconds / fastvec_seconds:.0f}x "
        f"({os.process_cpu_count()} CPUs)"
    )
    if (
        fastvec_vectorizer.vocabulary_ != sklearn_vectorizer.vocabulary_
        or abs(X - expected).max() > 1e-12
    ):
        sys.exit("The results differ.")
    print("The results match: the same vocabulary, and weights within 1e-12.")


if __name__ == "__main__":
    main()

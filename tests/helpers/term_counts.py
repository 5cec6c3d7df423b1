"""Term counts as dicts, and options that select each analysis path."""

from fastvec import CountVectorizer

PYTHON_REGEX_OPTIONS = {"token_pattern": r"\w\w+(?:-\w+)*"}
# The native path, tokenization in Python, and n-gram generation in Python.
ANALYSIS_PATH_OPTIONS = [{}, PYTHON_REGEX_OPTIONS, {"ngram_range": (0, 1)}]


def count_terms(documents, **options):
    """Return one {term: count} dict per document, from `CountVectorizer(**options)`."""
    vectorizer = CountVectorizer(**options)
    return [dict(row) for row in vectorizer.top_terms(vectorizer.fit_transform(documents))]

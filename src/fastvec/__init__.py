"""scikit-learn's text vectorizers, with the same answers, many times faster."""

from importlib import import_module
from typing import TYPE_CHECKING

from ._analysis.stop_words import ENGLISH_STOP_WORDS
from ._estimators.bm25 import BM25Transformer, BM25Vectorizer
from ._estimators.count import CountVectorizer
from ._estimators.hashing import HashingVectorizer
from ._estimators.sklearn_conversion import from_sklearn
from ._estimators.tfidf import TfidfTransformer, TfidfVectorizer
from ._estimators.token_encoder import TokenEncoder
from ._storage.format1_pickles import register_format1_names
from .preprocessing import strip_accents_ascii, strip_accents_unicode, strip_tags

if TYPE_CHECKING:
    from ._embeddings.word_vectors import WordVectors
    from ._estimators.embedding_vectorizer import EmbeddingVectorizer
    from ._estimators.loading import load
    from ._estimators.word2vec import Word2Vec

__version__ = "0.1.0"

__all__ = [
    "ENGLISH_STOP_WORDS",
    "BM25Transformer",
    "BM25Vectorizer",
    "CountVectorizer",
    "EmbeddingVectorizer",
    "HashingVectorizer",
    "TfidfTransformer",
    "TfidfVectorizer",
    "TokenEncoder",
    "Word2Vec",
    "WordVectors",
    "from_sklearn",
    "load",
    "strip_accents_ascii",
    "strip_accents_unicode",
    "strip_tags",
]

register_format1_names()

# Word vectors are imported on first use, so that a program without them starts sooner.
_LAZY_MODULES = {
    "EmbeddingVectorizer": "._estimators.embedding_vectorizer",
    "Word2Vec": "._estimators.word2vec",
    "WordVectors": "._embeddings.word_vectors",
    "load": "._estimators.loading",
}


def __getattr__(name: str) -> object:
    if name == "dask":
        return import_module(".dask", __name__)
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY_MODULES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__

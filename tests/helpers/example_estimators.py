"""One configured example of every estimator, for the suites that all of them must pass."""

import numpy as np
from scipy import sparse

import fastvec

DOCUMENTS = [
    "The red fox and the grey owl",
    "An owl hoots; the fox barks at the owl",
    "Éléphants and foxes, किताब, 東京",
    "",
    "incomprehensibilities of the red hen",
]
COUNTS = [[3, 0, 1], [0, 0, 0], [2, 5, 0]]
VECTORS = fastvec.WordVectors(["Fox", "owl", "the"], [[1, 0], [0.5, 2], [0, -1]])

EXAMPLES = {
    "count": fastvec.CountVectorizer(ngram_range=(1, 3), stop_words={"the", "an"}, dtype=np.int32),
    "fixed": fastvec.CountVectorizer(vocabulary={"owl": 0, "red fox": 1}, ngram_range=[1, 2]),
    "tfidf": fastvec.TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 3), min_df=2),
    "textbook": fastvec.TfidfVectorizer(tf="relative", idf="textbook", norm=None, dtype=np.float32),
    "hashing": fastvec.HashingVectorizer(n_features=64, strip_accents="unicode", tokenizer="cjk"),
    "bm25": fastvec.BM25Vectorizer(method="atire", stemmer="english", ngram_range=(2, 2)),
    "encoder": fastvec.TokenEncoder(length=6, max_features=9),
    "word2vec": fastvec.Word2Vec(vector_size=5, min_count=1, sample=0, sg=1, n_jobs=1),
    "embedding": fastvec.EmbeddingVectorizer(VECTORS, weighting="tfidf", norm="l2"),
    "tfidf_transformer": fastvec.TfidfTransformer(sublinear_tf=True),
    "bm25_transformer": fastvec.BM25Transformer(k1=1.2),
}


def get_input(name):
    return COUNTS if name.endswith("transformer") else DOCUMENTS


def to_dense(result):
    return result.toarray() if sparse.issparse(result) else result


def assert_identical(actual, expected):
    assert actual.dtype == expected.dtype
    assert np.array_equal(to_dense(actual), to_dense(expected))

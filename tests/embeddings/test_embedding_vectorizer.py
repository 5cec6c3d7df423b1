import copy
import os
import pickle
from collections import Counter

import numpy as np
import pytest
from helpers.corpora import load_stdlib_paragraphs
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import fastvec
from fastvec import EmbeddingVectorizer, WordVectors

WV = WordVectors(["Berlin", "BERLIN", "Apple", "apple", "a", "Cafe\u0301"], np.eye(6))


@pytest.mark.parametrize("weighting", ["mean", "sum", "tfidf"])
@pytest.mark.parametrize("norm", [None, "l1", "l2"])
def test_pooling_matches_reference(weighting, norm, small_chunk_sizes):
    documents = load_stdlib_paragraphs()[:300]
    tokens = [*map(EmbeddingVectorizer(WV).build_analyzer(), documents)]
    keys = sorted({token for document_tokens in tokens for token in document_tokens})[::3]
    wv = WordVectors(keys, np.random.default_rng(0).normal(size=(len(keys), 19)))
    document_frequencies = Counter(
        token for document_tokens in tokens[:200] for token in set(document_tokens)
    )
    expected = np.zeros((300, 19))
    for row, document_tokens in zip(expected, tokens, strict=True):
        if known_tokens := [token for token in document_tokens if token in wv]:
            idf = [np.log(201 / (1 + document_frequencies[token])) + 1 for token in known_tokens]
            weights = np.array(idf if weighting == "tfidf" else [1] * len(known_tokens))
            row += weights @ wv[known_tokens] / (1 if weighting == "sum" else weights.sum())
            row /= np.linalg.norm(row, int(norm[1])) if norm else 1

    vectorizer = EmbeddingVectorizer(wv, weighting=weighting, norm=norm, n_jobs=3)
    X = vectorizer.fit(documents[:200]).transform(documents)
    assert X.dtype == np.float32
    np.testing.assert_allclose(X, expected, rtol=1e-5, atol=1e-7)


def test_tokens_match_cased_keys():
    documents = ["berlin", "APPLE", "A", "café"]
    assert EmbeddingVectorizer(WV).transform(documents).argmax(axis=1).tolist() == [0, 3, 4, 5]
    cased = EmbeddingVectorizer(WV, lowercase=False).transform(["berlin Apple"])
    assert cased.tolist() == [[0, 0, 1, 0, 0, 0]]


def test_coverage_is_fraction_of_tokens_with_vectors():
    vectorizer = EmbeddingVectorizer(WV, stop_words=["the"]).fit(["the apple, the pear", "a a"])
    assert vectorizer.coverage_ == 0.75
    assert (vectorizer.coverage(["pear berlin"]), vectorizer.coverage([])) == (0.5, 0)


def test_clones_share_the_vectors():
    assert clone(EmbeddingVectorizer(WV)).vectors is WV
    with pytest.raises(NotFittedError):
        EmbeddingVectorizer(WV, weighting="tfidf").transform(["apple"])


def test_saved_model_is_independent_of_the_vector_file(tmp_path):
    path = tmp_path / "vectors.txt"
    WV.save_word2vec_format(path)
    vectorizer = EmbeddingVectorizer(path, weighting="tfidf")
    X = vectorizer.fit_transform(["apple berlin", "apple"])
    path.unlink()
    vectorizer.save(tmp_path / "model")
    for loaded in (fastvec.load(tmp_path / "model"), pickle.loads(pickle.dumps(vectorizer))):
        assert np.array_equal(loaded.transform(["apple berlin", "apple"]), X)


def test_clones_do_not_read_the_file_again(tmp_path):
    WV.save_word2vec_format(tmp_path / "vectors")
    vectorizer = EmbeddingVectorizer(tmp_path / "vectors")
    clone(vectorizer)
    (tmp_path / "vectors").unlink()
    assert clone(vectorizer).fit(["apple"]).coverage_ == 1


def test_accents_are_stripped_from_keys_too():
    assert EmbeddingVectorizer(WV, strip_accents="unicode").coverage(["café cafe"]) == 1


def test_modified_keys_raise():
    wv = WordVectors("ab", np.eye(2))
    vectorizer = EmbeddingVectorizer(wv, weighting="tfidf").fit(["a", "a b"])
    with pytest.raises(ValueError, match="fit again"):
        copy.copy(vectorizer).set_params(vectors=WordVectors("ba", np.eye(2))).transform(["a"])
    wv.index_to_key.pop()
    wv.vectors = wv.vectors[:1]
    with pytest.raises(ValueError, match="keys were modified"):
        vectorizer.transform(["b"])


@pytest.mark.parametrize("stemmer", ["english", lambda word: word[:4]])
def test_keys_are_stemmed(stemmer):
    wv = WordVectors(["Happy", "studies", "study", "running", "runn", "run"], np.eye(6))
    vectorizer = EmbeddingVectorizer(wv, stemmer=stemmer)
    assert vectorizer.transform(["happy", "studying", "run"]).argmax(axis=1).tolist() == [0, 1, 5]
    assert vectorizer.coverage(["happy studies"]) == 1
    assert EmbeddingVectorizer(wv).coverage(["happi stud studi"]) == 0


def test_stored_model_stems_keys_only_after_refit():
    vectorizer = EmbeddingVectorizer(WordVectors(["happy"], [[1]]), stemmer="english")
    vectorizer._stems_keys = False
    vectorizer = pickle.loads(pickle.dumps(vectorizer))
    with pytest.raises(TypeError):
        vectorizer.fit([1])
    assert vectorizer.coverage(["happy"]) == 0
    assert vectorizer.fit(["happy"]).coverage_ == vectorizer.coverage(["happy"]) == 1


@pytest.mark.parametrize("document", ["Pear", ["pear"]])
@pytest.mark.parametrize("method", ["fit", "fit_transform"])
def test_fit_warns_if_no_token_has_a_vector(document, method, small_chunk_sizes):
    with pytest.warns(UserWarning, match="token is 'pear'.*key is 'Berlin'"):
        getattr(EmbeddingVectorizer(WV), method)(iter([document[:0]] * 500 + [document] * 500))


def test_refit_reads_changed_file(tmp_path):
    path = tmp_path / "vectors.txt"
    path.write_text("apple 1 2\n")
    os.utime(path, (0, 0))
    vectorizer = EmbeddingVectorizer(path).fit(["apple"])
    path.write_text("apple 3 4\n")
    assert clone(vectorizer).transform(["apple"]).tolist() == [[3, 4]]
    assert vectorizer.transform(["apple"]).tolist() == [[1, 2]]
    assert vectorizer.fit(["apple"]).transform(["apple"]).tolist() == [[3, 4]]


@pytest.mark.parametrize("is_fitted", [False, True])
def test_stored_model_contains_no_directory_name(is_fitted, tmp_path):
    path = tmp_path / "vectors.txt"
    WV.save_word2vec_format(path)
    vectorizer = EmbeddingVectorizer(path)
    pickled = pickle.dumps(vectorizer.fit(["apple"]) if is_fitted else vectorizer)
    vectorizer.save(tmp_path / "model")
    assert tmp_path.name.encode() not in pickled + (tmp_path / "model").read_bytes()
    assert vectorizer.vectors is path
    for loaded in (pickle.loads(pickled), fastvec.load(tmp_path / "model")):
        assert loaded.fit(["apple"]).coverage_ == 1


@pytest.mark.parametrize("scale", [2.0**-149, 1e-25, 1e20, 8e37])
@pytest.mark.parametrize("weighting", ["mean", "sum", "tfidf"])
@pytest.mark.parametrize(("norm", "length"), [("l1", 7), ("l2", 5)])
def test_norm_is_independent_of_scale(scale, weighting, norm, length):
    wv = WordVectors("a", [[3 * scale, -4 * scale]])
    X = EmbeddingVectorizer(wv, weighting=weighting, norm=norm).fit_transform(["a a a", ""])
    np.testing.assert_allclose(X, [[3 / length, -4 / length], [0, 0]], rtol=1e-6)


def test_sum_overflow_raises():
    with pytest.raises(ValueError, match="document 1 overflows float32"):
        EmbeddingVectorizer(WordVectors("a", [[3e38]]), weighting="sum").transform(["a", "a a"])

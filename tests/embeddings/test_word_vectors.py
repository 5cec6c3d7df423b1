import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

import fastvec
from fastvec import WordVectors
from fastvec._embeddings import neighbors


@pytest.fixture(scope="module")
def implementations(gensim, datapath):
    """The same random 5-D vectors in fastvec and gensim, for mixed-case words of its test sets."""
    text = "".join(
        Path(datapath(name)).read_text("utf-8")
        for name in ("questions-words.txt", "wordsim353.tsv")
    )
    keys = list(dict.fromkeys([*text.split()[::3], *text.upper().split()[:500]]))
    vectors = np.random.default_rng(0).normal(size=(len(keys), 5)).astype(np.float32)
    expected = gensim.models.KeyedVectors(5)
    expected.add_vectors(keys, vectors)
    return WordVectors(keys, vectors), expected


def assert_same_ranking(actual, expected):
    assert [word for word, _ in actual] == [word for word, _ in expected]
    assert [similarity for _, similarity in actual] == pytest.approx(
        [similarity for _, similarity in expected], abs=1e-5
    )


def test_queries_match_gensim(implementations):
    actual, expected = implementations
    a, b, c, d = actual.index_to_key[10:14]
    for query in [
        (a,),
        ([a, b], [c]),
        ([(a, 2.0), (b, -0.5)], None, 3),
        (actual[a],),
        ([actual[a], b], c),
    ]:
        assert_same_ranking(actual.most_similar(*query), expected.most_similar(*query))
    np.testing.assert_allclose(
        actual.most_similar(a, topn=None), expected.most_similar(a, topn=None), atol=1e-6
    )
    assert actual.similarity(a, b) == pytest.approx(expected.similarity(a, b), abs=1e-6)
    assert actual.doesnt_match([a, b, c, d]) == expected.doesnt_match([a, b, c, d])
    assert (len(actual), a in actual, "unheard of" in actual) == (len(expected), True, False)
    assert actual.key_to_index == expected.key_to_index


@pytest.mark.parametrize(
    "options", [{}, {"case_insensitive": False, "dummy4unknown": True, "restrict_vocab": 900}]
)
def test_evaluation_scores_match_gensim(implementations, options, datapath):
    analogies, pairs = datapath("questions-words.txt"), datapath("wordsim353.tsv")
    actual, expected = (wv.evaluate_word_analogies(analogies, **options) for wv in implementations)
    assert actual == expected
    assert actual[0] > 0
    actual, expected = (wv.evaluate_word_pairs(pairs, **options) for wv in implementations)
    assert np.hstack(actual) == pytest.approx(np.hstack(expected), abs=1e-3)


def test_invalid_evaluation_files_raise(implementations, tmp_path):
    path = tmp_path / "questions"
    path.write_text(": section\n\none two three\n")
    with pytest.raises(ValueError, match="line 3"):
        implementations[0].evaluate_word_analogies(path)
    path.write_text("# ratings\nlove,sex,6.77\n")
    with pytest.raises(ValueError, match=r"line 2.*delimiter"):
        implementations[0].evaluate_word_pairs(path)


def test_google_news_neighbors_match_gensim(gensim):
    path = Path(os.environ.get("FASTVEC_CORPORA", ""), "google-news-sample.txt.gz")
    if not path.exists():
        pytest.skip(f"FASTVEC_CORPORA has no {path.name}")
    actual, expected = WordVectors.load(path), gensim.models.KeyedVectors.load_word2vec_format(path)
    assert actual.most_similar(["king", "woman"], ["man"], 1) == [
        ("queen", pytest.approx(0.7118, abs=5e-5))
    ]
    for word in actual.index_to_key[::10]:
        assert_same_ranking(actual.most_similar(word), expected.most_similar(word))


@pytest.mark.parametrize("k", [0, 1, 7, 500])
def test_neighbors_match_full_sort(k, monkeypatch):
    monkeypatch.setattr(neighbors, "_QUERY_BATCH_SIZE", 16)
    monkeypatch.setattr(neighbors, "_VECTOR_BATCH_SIZE", 70)
    # Norms of 2 or 0 make the cosines exact and produce many ties.
    rng = np.random.default_rng(k)
    vectors = rng.permuted(np.tile([1, -1, 1, 1] + [0] * 15, (200, 1)), axis=1)
    vectors[5] = 0
    wv, cosines = WordVectors(map(str, range(200)), vectors), vectors @ vectors.T / 4
    for queries in (vectors, wv.index_to_key):
        expected = (-cosines).argsort(kind="stable")[
            :, : min(k, 200 if queries is vectors else 199)
        ]
        indices, similarities = wv.neighbors(queries, k)
        assert np.array_equal(indices, expected)
        assert np.array_equal(similarities, np.take_along_axis(cosines, expected, 1))
        np.fill_diagonal(cosines, -9)


def test_in_place_modification_affects_queries():
    wv = WordVectors("abc", [[1, 0], [1, 1], [0, 1]])
    assert wv.most_similar("a", topn=1)[0][0] == "b"
    assert wv.most_similar(np.array([0, 7]), topn=1) == [("c", 1)]
    wv.vectors[2] = [5e20, 0]
    assert wv.most_similar("a", topn=1) == [("c", pytest.approx(1))]


def test_unknown_words_and_invalid_input_raise():
    wv = WordVectors("ab", np.eye(2))
    for method in (wv.__getitem__, wv.most_similar, wv.neighbors, wv.doesnt_match, wv.plot):
        with pytest.raises(KeyError, match="wolf"):
            method(["a", "wolf"])
    for keys, vectors in [("aa", np.eye(2)), ("abc", np.eye(2)), ("a", [[np.nan]])]:
        with pytest.raises(ValueError, match=r"keys|NaN"):
            WordVectors(keys, vectors)
    for query in ([[1.0, 2, 3]], [[np.nan, 1]]):
        with pytest.raises(ValueError, match=r"size 2|NaN"):
            wv.neighbors(query)


def test_plot_preserves_labels_and_relative_distances(tmp_path):
    words, figure = ["cat", "dog", "$_$"], Figure()
    axes = WordVectors(words, [[1, 0, 0], [1, 0.1, 0], [0, 0, 1]]).plot(words, figure.subplots())
    figure.savefig(tmp_path / "plot.png")
    cat, dog, other = (np.array(label.xy) for label in axes.texts)
    assert [label.get_text() for label in axes.texts] == words
    assert 10 * np.linalg.norm(cat - dog) < np.linalg.norm(cat - other)


def test_save_and_pickle_round_trip(tmp_path):
    wv, path = WordVectors(["new york", "", "\n"], np.eye(3)), tmp_path / "model"
    wv.save(path)
    pickled = pickle.loads(pickle.dumps(wv))
    for loaded in (
        fastvec.load(path),
        fastvec.load(path, mmap=True),
        WordVectors.load(path),
        pickled,
    ):
        assert loaded.key_to_index == wv.key_to_index
        assert np.array_equal(loaded.vectors, wv.vectors)
    model = fastvec.Word2Vec(min_count=1, preprocessor=str.upper).fit(["red fox"])
    model.save(path)
    assert WordVectors.load(path, limit=1).index_to_key == ["FOX"]


@pytest.mark.parametrize("scale", [2.0**-149, 8e37])
def test_cosines_are_independent_of_scale(scale):
    wv = WordVectors("abc", np.array([[3, 4], [4, 3], [-4, 3]]) * scale)
    assert wv.similarity("a", "b") == pytest.approx(0.96)
    assert wv.most_similar("a", topn=1) == [("b", pytest.approx(0.96))]
    assert wv.most_similar([wv["a"]] * 2, topn=None) == pytest.approx([1, 0.96, 0], abs=1e-6)
    assert wv.neighbors(wv["a"], k=3)[1][0] == pytest.approx([1, 0.96, 0], abs=1e-6)
    assert wv.doesnt_match(["a", "b", "c"]) == "c"


@pytest.mark.parametrize("line", ["a\tb\tNaN", "a\tb\t#N/A", "a\tb\t~7", "Total\t\t6"])
def test_invalid_first_pair_is_not_a_header(line, tmp_path):
    wv, path = WordVectors("abc", [[1, 0], [1, 1], [1, 3]]), tmp_path / "pairs"
    rows = "a\tb\t1\na\tc\t2\nb\tc\t3\n"
    path.write_text(f"word1\tword2\tscore\n{rows}")
    assert wv.evaluate_word_pairs(path)[2] == 0
    path.write_text(f"{line}\n{rows}")
    with pytest.raises(ValueError, match="line 1"):
        wv.evaluate_word_pairs(path)

import inspect
import random
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from fastvec import Word2Vec, WordVectors
from fastvec._embeddings import encoded_corpus, training
from fastvec._kernels.core import interrupts

TOPICS = [["cat", "dog", "hen", "owl", "fox"], ["red", "blue", "grey", "pink", "tan"]]
MODES = [{}, {"sg": 1}, {"hs": 1, "negative": 0}, {"sg": 1, "hs": 1}]


def generate_sentences(sentence_count=400):
    rng = random.Random(0)
    return [" ".join(rng.choices(TOPICS[index % 2], k=8)) for index in range(sentence_count)]


def make_small_word2vec(**options):
    return Word2Vec(**{"vector_size": 12, "sample": 0, "min_count": 1, "n_jobs": 1} | options)


def assert_topics_cluster(wv):
    for topic in TOPICS:
        assert {word for word, _ in wv.most_similar(topic[0], topn=4)} == set(topic[1:])


def test_defaults_match_gensim(gensim):
    gensim_parameters = inspect.signature(gensim.models.Word2Vec).parameters
    shared = {
        name: value for name, value in Word2Vec().get_params().items() if name in gensim_parameters
    }
    assert len(shared) == 12
    assert shared == {name: gensim_parameters[name].default for name in shared}


@pytest.mark.parametrize("mode", MODES, ids=str)
@pytest.mark.parametrize("n_jobs", [1, 3])
def test_training_on_strings_clusters_topics(mode, n_jobs, instruction_set, small_chunk_sizes):
    model = make_small_word2vec(**mode, n_jobs=n_jobs).fit(generate_sentences())
    assert_topics_cluster(model.wv)
    assert [type(loss) for loss in model.loss_] == [float] * 5
    assert 0 < model.loss_[-1] < model.loss_[0] < 10


@pytest.mark.parametrize("mode", MODES, ids=str)
def test_seeded_single_threaded_training_is_bit_identical(mode):
    first, other = (
        make_small_word2vec(**mode, seed=seed).fit(generate_sentences()) for seed in (5, 6)
    )
    for documents in (iter(generate_sentences()), [text.split() for text in generate_sentences()]):
        repeated = make_small_word2vec(**mode, seed=5).fit(documents)
        assert (repeated.wv.vectors.tobytes(), repeated.loss_) == (
            first.wv.vectors.tobytes(),
            first.loss_,
        )
    assert not np.array_equal(first.wv.vectors, other.wv.vectors)


def test_document_longer_than_a_shard_is_trained_to_its_end():
    document = "filler " * (encoded_corpus.SHARD_SIZE + 20_000) + " ".join(
        generate_sentences()[::2] + generate_sentences()[1::2]
    )
    assert_topics_cluster(make_small_word2vec().fit([document]).wv)


def test_vocabulary_is_pruned_and_transform_averages_vectors():
    model = make_small_word2vec(min_count=2, stop_words=["the"]).fit(
        ["b a a c c the the", None, "c d"]
    )
    assert model.wv.index_to_key == ["c", "a"]
    X = model.transform(["A c c b", "b", None])
    assert X.dtype == np.float32
    np.testing.assert_allclose(
        X, [model.wv[["a", "c", "c"]].mean(axis=0), *np.zeros((2, 12))], atol=1e-7
    )


def test_init_is_copied_and_trained():
    init = WordVectors(["owl", "absent"], np.ones((2, 12)))
    assert np.array_equal(
        make_small_word2vec(alpha=0, min_alpha=0).fit(generate_sentences(), init=init).wv["owl"],
        init["owl"],
    )
    assert not np.array_equal(
        make_small_word2vec().fit(generate_sentences(), init=init).wv["owl"], init["owl"]
    )
    assert (init.vectors == 1).all()
    with pytest.raises(ValueError, match="size 13"):
        make_small_word2vec(vector_size=13).fit(generate_sentences(), init=init)


@pytest.mark.parametrize("mode", MODES, ids=str)
def test_divergence_raises_and_preserves_the_previous_model(mode, instruction_set):
    model = make_small_word2vec(**mode).fit(generate_sentences())
    previous_vectors = model.wv
    with pytest.raises(ValueError, match=r"diverged.*alpha"):
        model.set_params(alpha=50).fit(generate_sentences())
    assert model.wv is previous_vectors


@pytest.mark.parametrize("mode", MODES, ids=str)
@pytest.mark.parametrize("word_count", [1, 2, 5, 30])
@pytest.mark.parametrize(
    "options",
    [{"window": 20, "negative": 20}, {"window": 10, "negative": 10, "alpha": 0.05}, {"alpha": 0.2}],
    ids=str,
)
def test_small_vocabularies_do_not_diverge(mode, word_count, options):
    words = random.Random(0).choices(range(word_count), k=20_000)
    model = make_small_word2vec(**options | mode, vector_size=50).fit(
        [[str(word) for word in words]]
    )
    assert np.abs(model.wv.vectors).max() < 20


@pytest.mark.parametrize("mode", MODES, ids=str)
@pytest.mark.parametrize("alpha", [0.025, 0.1])
def test_thread_local_rows_reach_single_threaded_loss(mode, alpha, monkeypatch):
    monkeypatch.setattr(training, "WARM_UP_WORDS", 10_000)
    monkeypatch.setattr(encoded_corpus, "SHARD_SIZE", 2000)
    single_threaded, multithreaded = (
        make_small_word2vec(**mode, alpha=alpha, n_jobs=n).fit(generate_sentences(5000))
        for n in (1, 16)
    )
    assert_topics_cluster(multithreaded.wv)
    assert multithreaded.loss_[-1] == pytest.approx(single_threaded.loss_[-1], rel=0.05)


@pytest.mark.parametrize(
    ("n_jobs", "rate", "warm_up_epochs", "max_uses"),
    [(3, 0.025, 2, 32), (3, 0.1, 4, 8), (3, 0, 0, 64), (3, 0.11, 0, None), (1, 0.025, 0, None)],
)
def test_local_rows_depend_on_threads_rate_and_warm_up(
    n_jobs, rate, warm_up_epochs, max_uses, monkeypatch
):
    """The kernels are replaced by stubs that record the row cache state of each shard."""
    caches, max_uses_by_shard = [], []

    class StubRowCache:
        def __init__(self, _matrix):
            self.max_uses = None
            caches.append(self)

        def enable_local_rows(self, max_uses):
            self.max_uses = max_uses

        def merge_local_rows(self):
            self.max_uses = None

    class StubTrainer:
        def __init__(self, vectors, outputs, *_):
            self.caches = vectors, outputs

        def train(self, *_):
            max_uses_by_shard.append({cache.max_uses for cache in self.caches})
            return 1.0, 1

    monkeypatch.setattr(training, "RowCache", StubRowCache)
    monkeypatch.setattr(training, "Word2VecTrainer", StubTrainer)
    # Each of the 5 epochs has 10 shards of 320 words.
    monkeypatch.setattr(training, "WARM_UP_WORDS", 3200 * warm_up_epochs)
    monkeypatch.setattr(encoded_corpus, "SHARD_SIZE", 320)
    make_small_word2vec(alpha=rate, min_alpha=rate, n_jobs=n_jobs).fit(
        [" ".join(generate_sentences())]
    )
    expected = [{None}] * 10 * warm_up_epochs + [{max_uses}] * 10 * (5 - warm_up_epochs)
    assert max_uses_by_shard == expected
    assert {cache.max_uses for cache in caches} == {None}


@pytest.mark.parametrize(
    ("options", "message"),
    [({"min_count": 999}, "min_count"), ({"negative": 0}, "hs=0"), ({"window": 0}, "window")],
)
def test_invalid_parameters_raise(options, message):
    with pytest.raises(ValueError, match=message):
        make_small_word2vec(**options).fit(generate_sentences())


def test_spilled_ids_train_identically_and_the_file_is_closed(monkeypatch, small_chunk_sizes):
    expected, files, create_file = (
        make_small_word2vec().fit(generate_sentences()).wv.vectors,
        [],
        tempfile.TemporaryFile,
    )
    monkeypatch.setattr(encoded_corpus, "MAX_RESIDENT_BYTES", 1000)
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda: files.append(create_file()) or files[-1])
    assert np.array_equal(
        make_small_word2vec().fit(iter(generate_sentences())).wv.vectors, expected
    )

    def yield_then_interrupt():
        yield from generate_sentences()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        make_small_word2vec().fit(yield_then_interrupt())
    assert [file.closed for file in files] == [True, True]


def count_open_files(directory):
    file_count = 0
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(FileNotFoundError):
            file_count += descriptor.readlink().parent == directory
    return file_count


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc/self/fd")
def test_spill_file_is_unlinked_while_open(monkeypatch, tmp_path, small_chunk_sizes):
    """A file without a directory entry is removed even if the process is killed."""
    monkeypatch.setattr(encoded_corpus, "MAX_RESIDENT_BYTES", 1000)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    states = []

    def yield_then_record_state():
        yield from generate_sentences()
        states.append((count_open_files(tmp_path), list(tmp_path.iterdir())))

    make_small_word2vec().fit(yield_then_record_state())
    assert states == [(1, [])]
    assert count_open_files(tmp_path) == 0


def test_corpus_without_training_pairs_warns():
    with pytest.warns(UserWarning, match="untrained"):
        make_small_word2vec().fit(["red", "fox"])


@pytest.mark.parametrize("stemmer", [None, "english"])
def test_init_keys_are_normalized_like_tokens(stemmer):
    init = WordVectors(["Berlin", "Studies"], np.eye(2, 12))
    model = make_small_word2vec(alpha=1e-9, min_alpha=0, stemmer=stemmer).fit(
        ["Berlin Studies"] * 5, init=init
    )
    np.testing.assert_allclose(model.transform(["berlin", "studies"]), init.vectors, atol=1e-6)


def test_init_without_matching_key_warns():
    with pytest.warns(UserWarning, match="token is 'fox'.*key is 'owl'"):
        make_small_word2vec().fit(["fox fox"], init=WordVectors(["owl"], np.ones((1, 12))))


def test_text_matches_keys_from_cased_token_lists():
    model = make_small_word2vec().fit([["Hello", "World"], ["foo"]])
    for documents in (["Hello"], ["hello"], [["Hello"]]):
        assert np.array_equal(model.transform(documents)[0], model.wv["Hello"])


@pytest.mark.parametrize("sg", [0, 1])
def test_expensive_predictions_poll_for_interrupts(sg, monkeypatch):
    class CancelledTrainer:
        def __init__(self, *arguments):
            self.trainer = create_trainer(*arguments)

        def train(self, *arguments):
            with monkeypatch.context() as patch:
                patch.setattr(threading.current_thread(), "fastvec_cancelled", True, raising=False)
                return self.trainer.train(*arguments)

    create_trainer = training.Word2VecTrainer
    monkeypatch.setattr(training, "Word2VecTrainer", CancelledTrainer)
    with pytest.raises(interrupts.CancelledError):
        make_small_word2vec(sg=sg, negative=1000, vector_size=1000, epochs=1, alpha=1e-4).fit(
            generate_sentences(20)
        )

import json
import os
import pickle
import random
import subprocess
import sys
from mmap import mmap as MemoryMap
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers.example_estimators import DOCUMENTS, EXAMPLES, assert_identical, get_input, to_dense
from sklearn.base import clone

import fastvec
from fastvec._storage import container

STORED_DIRECTORY = Path(__file__).parents[1] / "stored" / "format-1"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.fastvec"


@pytest.mark.parametrize(
    "name", sorted(file_path.stem for file_path in STORED_DIRECTORY.glob("*.fastvec"))
)
def test_format_1_files_return_stored_results(name):
    """These files were written once. Never regenerate them."""
    data, expected = json.loads((STORED_DIRECTORY / "results.json").read_text())[name]
    pickled = pickle.loads((STORED_DIRECTORY / f"{name}.pickle").read_bytes())
    for estimator in (fastvec.load(STORED_DIRECTORY / f"{name}.fastvec"), pickled):
        np.testing.assert_allclose(to_dense(estimator.transform(data)), expected, rtol=1e-6)
        assert repr(clone(estimator)) == repr(estimator)


def test_every_example_has_a_stored_file():
    assert EXAMPLES.keys() <= {file_path.stem for file_path in STORED_DIRECTORY.glob("*.fastvec")}


@pytest.mark.parametrize("name", EXAMPLES)
@pytest.mark.parametrize("mmap", [False, True])
def test_truncated_modified_or_extended_file_is_rejected(name, mmap, path):
    clone(EXAMPLES[name]).fit(get_input(name)).save(path)
    original_bytes, rng = path.read_bytes(), random.Random(name)
    for offset in [
        *range(32),
        *rng.sample(range(len(original_bytes)), 150),
        len(original_bytes) - 1,
    ]:
        changed = (
            original_bytes[:offset]
            + bytes([original_bytes[offset] ^ rng.randint(1, 255)])
            + original_bytes[offset + 1 :]
        )
        for content in (original_bytes[:offset], changed, original_bytes + bytes(offset + 1)):
            path.write_bytes(content)
            with pytest.raises(ValueError, match=r"corrupt|not a fastvec model|format \d+"):
                fastvec.load(path, mmap=mmap)


def mutate_json(value, rng):
    """Return `value` with one randomly selected node replaced."""
    if isinstance(value, list | dict) and value and rng.random() < 0.93:
        key = rng.choice([*value] if isinstance(value, dict) else range(len(value)))
        value[key] = mutate_json(value[key], rng)
        return value
    return rng.choice([None, -1, 0, 2**70, 0.5, "", "x", [], {}, {"array": 0}, {"tuple": [1]}])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", EXAMPLES)
def test_corrupt_content_with_valid_checksums_does_not_crash(name, path):
    clone(EXAMPLES[name]).fit(get_input(name)).save(path)
    original_bytes, rng, rejected_count = path.read_bytes(), random.Random(name), 0
    for _ in range(150):
        path.write_bytes(original_bytes)
        content, arrays = container.read(path, map_arrays=False)
        if arrays and rng.random() < 0.6:
            array_bytes = rng.choice(arrays).reshape(-1).view(np.uint8)
            array_bytes[rng.randrange(array_bytes.size + 1) :][:1] = rng.choice(
                [0, 1, 0x7F, 0xFE, 0xFF]
            )
        else:
            content = mutate_json(content, rng)
        with path.open("wb") as file:
            container.write(file, content, arrays)
        try:
            loaded = fastvec.load(path)
            loaded.transform(get_input(name))
            getattr(loaded, "vocabulary_", None)
        except ValueError:
            rejected_count += 1
    assert rejected_count > 20


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"<html>Not found</html>", "not a fastvec model file"),
        (pickle.dumps([]), "looks like a pickle"),
        (container.MAGIC + bytes([3]) + bytes(15), "format 3.*upgrade fastvec"),
        (container.MAGIC + bytes([1]) + bytes(7) + b"\xff" * 8, "truncated"),
    ],
)
def test_unrecognized_format_error_names_cause(content, cause, path):
    path.write_bytes(content)
    with pytest.raises(ValueError, match=f"model.fastvec.*{cause}"):
        fastvec.load(path)


def test_newer_pickle_version_is_rejected():
    state = fastvec.CountVectorizer().__getstate__()
    state["_fastvec"]["version"] += 1
    with pytest.raises(ValueError, match="upgrade fastvec"):
        fastvec.CountVectorizer().__setstate__(state)


def test_failed_save_preserves_existing_file(path, monkeypatch):
    path.write_bytes(b"existing")
    monkeypatch.setattr(os, "fsync", lambda _: os.close(-1))
    with pytest.raises(OSError, match="descriptor"):
        fastvec.CountVectorizer().fit(DOCUMENTS).save(path)
    assert [file_path.read_bytes() for file_path in path.parent.iterdir()] == [b"existing"]


def test_killed_save_preserves_existing_file(path):
    path.write_bytes(b"existing")
    program = f"""
import os, fastvec
os.fsync = lambda _: os._exit(9)
fastvec.CountVectorizer().fit(["owl"]).save({str(path)!r})
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 9
    assert path.read_bytes() == b"existing"


@pytest.mark.skipif(os.name != "posix", reason="needs modes and links")
def test_save_preserves_permissions_and_symlinks(path):
    path.touch(0o600)
    link = path.with_name("link")
    link.symlink_to(path)
    fastvec.HashingVectorizer().save(link)
    assert (link.is_symlink(), path.stat().st_mode & 0o777) == (True, 0o600)
    with pytest.raises(FileNotFoundError, match="absent/model"):
        fastvec.HashingVectorizer().save(path.parent / "absent" / "model")


def is_memory_mapped(array):
    """Return whether the buffer of `array` belongs to a memory map."""
    owner = array
    while isinstance(owner, np.ndarray | memoryview):
        owner = owner.base if isinstance(owner, np.ndarray) else owner.obj
    return isinstance(owner, MemoryMap)


@pytest.mark.parametrize("mmap", [False, True])
def test_arrays_are_mapped_only_with_mmap(mmap, path):
    fastvec.TfidfVectorizer().fit(DOCUMENTS).save(path)
    assert is_memory_mapped(fastvec.load(path, mmap=mmap).idf_) == mmap


@pytest.mark.skipif(os.name != "posix", reason="Windows cannot replace a mapped file")
def test_mapped_model_is_copy_on_write_and_can_overwrite_its_file(path):
    fastvec.TfidfVectorizer().fit(DOCUMENTS).save(path)
    mapped, original_bytes = fastvec.load(path, mmap=True), path.read_bytes()
    assert is_memory_mapped(mapped.idf_)
    mapped.idf_[0] = 9
    assert path.read_bytes() == original_bytes
    mapped.save(path)
    assert_identical(fastvec.load(path).transform(DOCUMENTS), mapped.transform(DOCUMENTS))


def test_load_requires_callables_as_keywords(path):
    vectorizer = fastvec.CountVectorizer(tokenizer=str.split, token_pattern=None).fit(DOCUMENTS)
    vectorizer.save(path)
    with pytest.raises(ValueError, match=r"load\(path, tokenizer=str.split\)"):
        fastvec.load(path)
    with pytest.raises(ValueError, match="no user-defined callable for stemmer"):
        fastvec.load(path, tokenizer=str.split, stemmer=str.upper)
    loaded = fastvec.load(path, tokenizer=str.split)
    assert_identical(loaded.transform(DOCUMENTS), vectorizer.transform(DOCUMENTS))


def test_non_string_features_round_trip(path):
    def extract_tuple_features(document):
        return [(len(word), word.encode()) for word in document.split()]

    vectorizer = fastvec.CountVectorizer(analyzer=extract_tuple_features).fit(DOCUMENTS)
    vectorizer.save(path)
    assert fastvec.load(path, analyzer=extract_tuple_features).vocabulary_ == vectorizer.vocabulary_
    with pytest.raises(ValueError, match="type object cannot be stored"):
        fastvec.CountVectorizer(analyzer=lambda _: [object()]).fit(["owl"]).save(path)


def test_subclass_is_saved_as_base_class_unless_it_overrides_methods(path):
    class PresetVectorizer(fastvec.CountVectorizer):
        def __init__(self):
            super().__init__(binary=True)

    class SplittingVectorizer(PresetVectorizer):
        def build_tokenizer(self):
            return str.split

    PresetVectorizer().fit(DOCUMENTS).save(path)
    assert repr(fastvec.load(path)) == "CountVectorizer(binary=True)"
    patched = fastvec.CountVectorizer()
    patched.build_tokenizer = lambda: str.split
    for estimator in (SplittingVectorizer(), patched):
        with pytest.raises(ValueError, match=r"overrides build_tokenizer.*pickle"):
            estimator.fit(DOCUMENTS).save(path)


def test_parameter_values_round_trip_exactly(path):
    stop_words = pd.Series(["the", float("inf")], dtype=object)
    fastvec.CountVectorizer(max_df=np.float32(0.7), stop_words=stop_words).save(path)
    loaded = fastvec.load(path)
    assert (type(loaded.max_df), loaded.stop_words) == (np.float32, ["the", float("inf")])
    assert b"Infinity" not in path.read_bytes()


@pytest.mark.parametrize(
    "options",
    [
        {"dtype": np.dtype("g")},
        {"analyzer": lambda _: [Path("a")]},
        {"analyzer": lambda _: [range(2)]},
    ],
)
def test_unserializable_values_are_rejected(options, path):
    with pytest.raises(ValueError, match="cannot be stored"):
        fastvec.CountVectorizer(**options).fit(DOCUMENTS).save(path)


def test_file_omits_pruned_features_and_ignores_dict_order(path):
    vectorizer = fastvec.CountVectorizer(analyzer=lambda text: zip(text.split()), min_df=2)
    vectorizer.fit(["owl zebra", "owl"]).save(path)
    assert b"zebra" not in path.read_bytes()
    contents = set()
    for vocabulary in ({"red": 0, "fox": 1}, {"fox": 1, "red": 0}):
        fastvec.CountVectorizer(vocabulary=vocabulary).fit(DOCUMENTS).save(path)
        contents.add(path.read_bytes())
    assert len(contents) == 1


def test_threaded_checksums_match_serial_checksums(tmp_path, monkeypatch):
    vectorizer = fastvec.TfidfVectorizer(ngram_range=(1, 2)).fit(["red fox", "grey owl"])
    vectorizer.save(tmp_path / "serial")
    monkeypatch.setattr("fastvec._storage.container.MIN_PARALLEL_BYTES", 0)
    vectorizer.save(path := tmp_path / "threaded")
    content = path.read_bytes()
    assert content == (tmp_path / "serial").read_bytes()
    assert fastvec.load(path).vocabulary_ == vectorizer.vocabulary_
    path.write_bytes(content.replace(b"greyowl", b"greyowk"))
    with pytest.raises(ValueError, match="an array fails its checksum"):
        fastvec.load(path)

"""Minimal corrupt files that the parsers must reject."""

import zipfile

import numpy as np
import pytest

import fastvec
from fastvec._storage import container
from fastvec._storage.model_schema import model_from_state, model_to_state


@pytest.mark.parametrize("name", [b"\xfe7", b"\xfex"])
def test_out_of_range_feature_reference_is_rejected(name, tmp_path):
    path = tmp_path / "model.fastvec"
    fastvec.CountVectorizer(analyzer=lambda _: [(1, 2)]).fit(["owl"]).save(path)
    content, arrays = container.read(path, map_arrays=False)
    (text,) = (array for array in arrays if array.tobytes() == b"\xfe0")
    text[:] = np.frombuffer(name, np.uint8)
    with open(path, "wb") as file:
        container.write(file, content, arrays)
    with pytest.raises(ValueError, match=r"corrupt.*features that it lacks"):
        fastvec.load(path, analyzer=list)


@pytest.mark.parametrize("corruption", ["duplicate term", "term without column"])
def test_partial_fit_rejects_inconsistent_column_map(corruption, tmp_path):
    path = tmp_path / "model.fastvec"
    fastvec.CountVectorizer(ngram_range=(2, 2)).fit(["aa bb", "aa cc", "aa dd"]).save(path)
    content, arrays = container.read(path, map_arrays=False)
    array_values = [array.tolist() for array in arrays]
    invalid_id = 2**32 - 1
    if corruption == "duplicate term":
        arrays[array_values.index([1, 2, 3])][:] = 1
    else:
        arrays[array_values.index([invalid_id] * 4 + [0, 1, 2])][3:5] = 0, invalid_id
    with open(path, "wb") as file:
        container.write(file, content, arrays)
    with pytest.raises(ValueError, match=r"corrupt.*one for each term"):
        fastvec.load(path).partial_fit([["ee", "ff"]])


@pytest.mark.parametrize("name", ["n_documents", "total_length"])
@pytest.mark.parametrize("value", [None, -1, 0.5, 2**70])
def test_invalid_totals_are_rejected(name, value):
    vectorizer = fastvec.BM25Vectorizer().fit(["red fox"])
    state = model_to_state(vectorizer._state.model)
    state["counts"][name] = value
    with pytest.raises(ValueError, match="totals are not counts"):
        model_from_state(state)


@pytest.mark.parametrize(
    ("record", "offset", "cause"),
    [(b"PK\5\6", 16, "lies outside the archive"), (b"PK\1\2", 6, "cannot be extracted")],
    ids=["directory offset", "version"],
)
def test_corrupt_zip_directory_is_rejected(record, offset, cause, tmp_path):
    path = tmp_path / "vectors.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("vectors.txt", "owl 1 2\n")
    content = bytearray(path.read_bytes())
    content[content.index(record) + offset] = 0xFF
    path.write_bytes(content)
    with pytest.raises(ValueError, match=cause):
        fastvec.WordVectors.load(path)

"""Any model file is rejected with a ValueError, or loads as a model that is safe to use.

An input is a file whose checksums are all zero, so that mutations pass verification.
"""

import contextlib
import copy
import os
import pickle
import random
import re
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from helpers.example_estimators import COUNTS, DOCUMENTS, EXAMPLES, VECTORS, get_input

import fastvec
from fastvec._storage import container

container.zlib = SimpleNamespace(crc32=lambda _: 0)
os.fsync = lambda _: None

EDGE_CASE_VALUES = [None, True, -1, 0, 1, 2**31, 2**32, 2**70, 0.5, 1e308, "", "x", [], {}]

_directory = tempfile.TemporaryDirectory()
PATH = Path(_directory.name, "model")


def generate_seeds():
    models = [copy.copy(model).fit(get_input(name)) for name, model in EXAMPLES.items()]
    non_string_model = fastvec.CountVectorizer(vocabulary=[(1, b"a"), 2.5, "owl"]).fit(DOCUMENTS)
    for model in (*models, non_string_model, VECTORS):
        model.save(PATH)
        yield PATH.read_bytes()


def check_input(data):
    PATH.write_bytes(data)
    try:
        model = fastvec.load(PATH, mmap=len(data) % 128 == 0)
    except ValueError as error:
        if "Out of bounds on buffer access" in str(error):  # `load` has wrapped a bounds check.
            raise
        return
    for operation in iterate_operations(model):
        # Parameters may contradict each other, be an invalid pattern, or request a huge result.
        with contextlib.suppress(ValueError, re.error, MemoryError):
            operation()


def iterate_operations(model):
    yield lambda: pickle.loads(pickle.dumps(model))
    if isinstance(model, fastvec.WordVectors):
        yield lambda: model.neighbors(model.index_to_key[:2])
    elif not hasattr(model, "input"):
        yield lambda: model.transform(COUNTS)
        yield from iterate_updates(model, COUNTS)
    elif model.input == "content":
        yield lambda: model.transform(DOCUMENTS)
        yield from iterate_updates(model, [*DOCUMENTS, "some new words"])
        if getattr(model, "analyzer", "word") == "word":
            tokens = [document.split() for document in DOCUMENTS]
            yield lambda: model.transform(tokens)
            yield from iterate_updates(model, tokens)
        yield lambda: getattr(model, "vocabulary_", None)


def iterate_updates(model, data):
    if hasattr(model, "partial_fit"):
        yield lambda: copy.deepcopy(model).partial_fit(data).transform(data).tocsc()


def mutate(data, max_size, seed):
    """Change one array or one value of the header, in a file that stays well-formed."""
    rng = random.Random(seed)
    if rng.random() < 0.8:
        PATH.write_bytes(data)
        with contextlib.suppress(Exception):  # The container cannot be parsed.
            content, arrays = container.read(PATH, map_arrays=False)
            if arrays and rng.random() < 0.5:
                index = rng.randrange(len(arrays))
                arrays[index] = mutate_array(arrays[index], rng)
            else:
                mutate_value(content, rng)
            with open(PATH, "wb") as file:
                container.write(file, content, arrays)
            return PATH.read_bytes()[:max_size]
    return mutate_bytes(data, len(data))


def mutate_bytes(data, max_size):
    import atheris  # Imported here, so that inputs can be replayed without it.

    return atheris.Mutate(data, max_size)


def mutate_array(array, rng):
    if array.size and rng.random() < 0.5:
        array.flat[rng.randrange(array.size)] = rng.choice([0, 1, *array.flat]) + rng.choice([0, 1])
        return array
    raw = mutate_bytes(array.tobytes() or b"\0", array.nbytes + rng.choice([1, 16]))
    dtype = np.dtype(rng.choice("?BIqefdD")) if rng.random() < 0.1 else array.dtype
    flat = np.frombuffer(raw, dtype, len(raw) // dtype.itemsize)
    return flat.reshape(array.shape) if flat.size == array.size else flat


def mutate_value(content, rng):
    locations = list(iterate_locations(content))
    (parent, key), (other_parent, other_key) = rng.choices(locations, k=2)
    match rng.randrange(4):
        case 0:
            del parent[key]
        case 1:
            parent[key] = copy.deepcopy(other_parent[other_key])
        case 2 if isinstance(parent[key], str):
            parent[key] = mutate_bytes(parent[key].encode() or b"x", 40).decode("latin-1")
        case _:
            parent[key] = rng.choice(EDGE_CASE_VALUES)


def iterate_locations(value):
    """Yield every location in a JSON value as (parent, key)."""
    if isinstance(value, list | dict):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from iterate_locations(value[key])

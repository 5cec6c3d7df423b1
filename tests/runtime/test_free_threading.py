"""Shared inputs, estimators and allocators under concurrent use, which needs no GIL."""

import os
import subprocess
import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from helpers.example_estimators import DOCUMENTS, EXAMPLES, assert_identical, get_input
from sklearn.base import clone

from fastvec import HashingVectorizer
from fastvec._kernels.core.memory import Arena, allocate
from fastvec._kernels.core.strings import pack_strings

THREAD_COUNT = 4

IMPORT_AND_USE_SCRIPT = """
import importlib, pkgutil, sys
import fastvec
from helpers.example_estimators import EXAMPLES, get_input

for module in pkgutil.walk_packages(fastvec.__path__, "fastvec."):
    if module.name not in ("fastvec.__main__", "fastvec.dask"):  # Dask is optional.
        importlib.import_module(module.name)
for name, estimator in EXAMPLES.items():
    estimator.fit(get_input(name)).transform(get_input(name))
assert not sys._is_gil_enabled()
"""


def run_on_threads(function):
    """Call `function(thread_index)` on THREAD_COUNT threads at once, and return the results."""
    barrier = threading.Barrier(THREAD_COUNT)
    with ThreadPoolExecutor(THREAD_COUNT, initializer=barrier.wait) as executor:
        return list(executor.map(function, range(THREAD_COUNT)))


@pytest.mark.skipif(
    not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="requires a free-threaded build"
)
def test_gil_stays_disabled_after_importing_and_using_all_modules():
    # PYTHON_GIL=0 would hide a module that does not declare support.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHON_GIL"}
    command = [sys.executable, "-c", IMPORT_AND_USE_SCRIPT]
    subprocess.run(command, cwd=Path(__file__).parents[1], env=environment, check=True)


@pytest.mark.parametrize("name", EXAMPLES)
def test_threads_share_an_estimator_from_its_first_transform(name):
    documents = get_input(name)
    expected = clone(EXAMPLES[name]).fit(documents).transform(documents)
    for _ in range(10):
        estimator = clone(EXAMPLES[name]).fit(documents)
        for actual in run_on_threads(lambda _, shared=estimator: shared.transform(documents)):
            assert_identical(actual, expected)


def pack_all_strings(strings):
    with suppress(IndexError):
        pack_strings(strings)


@pytest.mark.parametrize("item_count", [20, 2000], ids=["small_input", "chunked_input"])
@pytest.mark.parametrize("role", ["documents", "tokens", "terms"])
def test_list_is_read_while_another_thread_frees_its_items(role, item_count):
    items, is_done, vectorizer = [], threading.Event(), HashingVectorizer(n_features=8, n_jobs=1)
    read_items = {
        "documents": lambda: vectorizer.transform(items),
        "tokens": lambda: vectorizer.transform([items] * 3),
        "terms": lambda: pack_all_strings(items),
    }[role]

    def read_or_replace_items(thread_index):
        while thread_index == 0 and not is_done.is_set():
            items[1:] = [f"wörd{index}" for index in range(item_count)]
            del items[1:]
        try:
            for _ in range(100):
                read_items()
        finally:
            is_done.set()

    items.append(DOCUMENTS[0].split()[0])
    run_on_threads(read_or_replace_items)


@pytest.mark.parametrize(("allocator", "byte_count"), [(allocate, 1 << 19), (Arena(), 50_000)])
def test_threads_receive_disjoint_zeroed_arrays(allocator, byte_count):
    def allocate_and_fill(thread_index):
        for _ in range(100):
            array = allocator(byte_count, np.uint8)
            assert not array.any()
            array[:] = thread_index + 1
            assert (array == thread_index + 1).all()

    run_on_threads(allocate_and_fill)

"""Runs one target under atheris: `run.py TARGET [libFuzzer's options | an input to replay]`.

A target is a module with `generate_seeds()`, `check_input(data)` and, optionally,
a structure-aware `mutate`.
"""

import importlib
import os
import sys
import traceback
import warnings
from functools import partial
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["fastvec"]):
    # Some of the names are imported lazily.
    from fastvec import *  # noqa: F403


def abort_on_ignored_error(unraisable):
    """A bounds check that fails in a `noexcept` kernel cannot raise."""
    sys.__unraisablehook__(unraisable)
    os.abort()


def abort_on_error(check_input, data):
    """On an abort, libFuzzer saves the input at once. On an exit, it may time out first."""
    try:
        check_input(data)
    except Exception:
        traceback.print_exc()
        os.abort()


def main(name, *arguments):
    warnings.simplefilter("ignore")
    sys.unraisablehook = abort_on_ignored_error
    target = importlib.import_module(name)
    corpus = Path("build/fuzz/corpus", name)
    corpus.mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(list(target.generate_seeds())):
        (corpus / f"seed-{index}").write_bytes(seed)
        target.check_input(seed)  # Fill the caches before the timeout applies.
    options = [
        f"-artifact_prefix=build/fuzz/{name}-",
        "-max_len=4096",
        "-timeout=90",
        "-detect_leaks=0",
        "-rss_limit_mb=4096",
        "-print_final_stats=1",
        *arguments,
    ]
    if all(argument.startswith("-") for argument in arguments):
        options.append(str(corpus))
    mutator = {"custom_mutator": target.mutate} if hasattr(target, "mutate") else {}
    atheris.Setup([sys.argv[0], *options], partial(abort_on_error, target.check_input), **mutator)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])

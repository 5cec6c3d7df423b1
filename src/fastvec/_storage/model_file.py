"""Writes an estimator's pickle state to a model file, and reads it back."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from .._utils.errors import get_callable_name
from .._utils.typing import Array, Path
from . import container
from .json_codec import decode_value, encode_value

_ENCODABLE_COLLECTIONS = (str, bytes, tuple, set, frozenset, Mapping, np.ndarray)


class StoredModel(NamedTuple):
    class_name: str
    state: dict[str, Any]
    # The name of the callable, for each parameter whose value was one.
    callables: dict[str, str]


def write_model_to(
    file: BinaryIO, class_name: str, state: dict[str, Any], metadata: dict[str, Any]
) -> None:
    arrays: list[Array] = []
    encoded, callables = {}, {}
    for name in sorted(state):
        if callable(state[name]) and name != "dtype":
            callables[name] = get_callable_name(state[name])
            continue
        try:
            encoded[name] = encode_value(_to_builtin(state[name]), arrays)
        except ValueError as error:
            subject = "the model" if name == "_fastvec" else name
            raise ValueError(f"cannot save {subject}: {error}") from None
    content = {"class": class_name, "state": encoded, "functions": callables, "metadata": metadata}
    container.write(file, content, arrays)


def _to_builtin(parameter: Any) -> Any:
    """Convert a path to str, and a collection such as a pandas column to list."""
    if isinstance(parameter, os.PathLike):
        return os.fspath(parameter)
    if isinstance(parameter, Collection) and not isinstance(parameter, _ENCODABLE_COLLECTIONS):
        return list(parameter)
    return parameter


def read_model(path: Path, map_arrays: bool) -> StoredModel:
    content, arrays = container.read(path, map_arrays)
    state = {name: decode_value(value, arrays) for name, value in content["state"].items()}
    return StoredModel(content["class"], state, dict(content["functions"]))


def read_model_metadata(path: Path) -> dict[str, Any]:
    with open(path, "rb") as file:
        return dict(container.read_header(file)["content"].get("metadata", {}))


@contextmanager
def wrap_load_errors(path: Path) -> Iterator[None]:
    """Add the file name to errors, and convert those from a malformed header to ValueError."""
    name = os.fspath(path)
    try:
        yield
    except ValueError as error:
        raise ValueError(f"cannot load {name!r}: {error}") from None
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError) as error:
        raise ValueError(f"cannot load {name!r}: the model is corrupt ({error!r})") from error

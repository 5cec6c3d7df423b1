"""Encodes Python values as JSON. Only data is stored, so decoding executes no code."""

import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._utils.typing import Array

_COLLECTIONS = {"tuple": tuple, "set": set, "frozenset": frozenset}
_TYPE_NAMES: dict[type, str] = {cls: cls.__name__ for cls in (bool, int, float, complex)} | {
    np.dtype(code).type: f"numpy.{np.dtype(code).name}" for code in "?bBhHqQiIlLefdFD"
}
_NUMBER_TYPES = {name: cls for cls, name in _TYPE_NAMES.items()}


def encode_value(value: Any, arrays: list[Array]) -> Any:
    """Encode lists and JSON scalars as themselves, and any other value as {tag: payload}.

    Numeric arrays are appended to `arrays`.
    """
    if isinstance(value, np.generic) and value.dtype.kind in "biuSU":
        value = value.item()
    if isinstance(value, float | np.float32 | np.float16):
        is_native = isinstance(value, float) and math.isfinite(value)
        return value if is_native else {"float": [np.asarray(value).dtype.name, repr(float(value))]}
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, np.ndarray) and value.dtype.type in _TYPE_NAMES:
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if isinstance(value, np.ndarray):
        return {"objects": encode_value(value.tolist(), arrays)}
    if isinstance(value, bytes):
        return {"bytes": value.hex()}
    if isinstance(value, np.dtype) and value.type in _TYPE_NAMES:
        return {"dtype": value.name}
    if isinstance(value, type) and value in _TYPE_NAMES:
        return {"type": _TYPE_NAMES[value]}
    if isinstance(value, list):
        return [encode_value(item, arrays) for item in value]
    if isinstance(value, Mapping):
        keys = [(encode_value(key, arrays), key) for key in value]
        keys.sort(key=lambda pair: json.dumps(pair[0]))
        return {"dict": [[name, encode_value(value[key], arrays)] for name, key in keys]}
    for name, cls in _COLLECTIONS.items():
        if isinstance(value, cls):
            items = [encode_value(item, arrays) for item in value]
            # A set's order changes from one process to the next.
            return {name: items if cls is tuple else sorted(items, key=json.dumps)}
    raise ValueError(f"a value of type {type(value).__name__} cannot be stored as data: {value!r}")


def decode_value(value: Any, arrays: list[Array]) -> Any:
    if isinstance(value, list):
        return [decode_value(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    ((tag, payload),) = value.items()
    match tag:
        case "array":
            return arrays[payload]
        case "objects":
            return np.fromiter(decode_value(payload, arrays), object)
        case "float":
            return _NUMBER_TYPES[f"numpy.{payload[0]}"](payload[1])
        case "bytes":
            return bytes.fromhex(payload)
        case "dtype":
            return np.dtype(_NUMBER_TYPES[f"numpy.{payload}"])
        case "type":
            return _NUMBER_TYPES[payload]
        case "dict":
            return dict(decode_value(payload, arrays))
    return _COLLECTIONS[tag](decode_value(payload, arrays))

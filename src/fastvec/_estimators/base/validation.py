"""The valid values of each parameter. A name has the same meaning in every estimator."""

import math
import os
from collections.abc import Callable, Iterable
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from ..._utils.errors import create_parameter_error


class Constraint(NamedTuple):
    description: str
    is_valid: Callable[[Any], bool]


def require_choice(*choices: str | None, or_callable: bool = False) -> Constraint:
    *others, last = [*map(repr, choices), *["a callable"] * or_callable]
    return Constraint(
        f"{', '.join(others)} or {last}",
        lambda value: (
            value in choices if isinstance(value, str | None) else or_callable and callable(value)
        ),
    )


def _require_number(minimum: float, maximum: float = math.inf, cls: type = Real) -> Constraint:
    bounds = f">= {minimum}" if maximum == math.inf else f"from {minimum} to {maximum:,}"
    return Constraint(
        f"{'an integer' if cls is Integral else 'a number'} {bounds}",
        lambda value: isinstance(value, cls) and minimum <= value <= maximum and value != math.inf,  # type: ignore[operator]
    )


def _require_integer(minimum: int, maximum: float = math.inf) -> Constraint:
    return _require_number(minimum, maximum, Integral)


def _allow_none(constraint: Constraint) -> Constraint:
    description, is_valid = constraint
    return Constraint(f"None or {description}", lambda value: value is None or is_valid(value))


def _is_collection(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _is_ngram_range(value: Any) -> bool:
    is_pair = isinstance(value, tuple | list) and len(value) == 2
    return is_pair and all(isinstance(n, Integral) for n in value) and value[0] <= value[1]


def _parse_sparse_dtype(value: Any) -> np.dtype[Any] | None:
    try:
        dtype: np.dtype[Any] = np.dtype(value)
    except TypeError:
        return None
    return dtype if dtype.kind in "biufc" and dtype.char != "e" and dtype.isnative else None


_FLAGS = "alternate_sign binary lowercase progress smooth_idf sublinear_tf use_idf"
_MAX_INT32 = 2**31 - 1

CONSTRAINTS = {
    **dict.fromkeys(
        _FLAGS.split(),
        Constraint("True or False", lambda value: isinstance(value, bool | np.bool_)),
    ),
    **dict.fromkeys(["alpha", "k1", "min_alpha", "sample"], _require_number(0)),
    **dict.fromkeys(["hs", "sg"], _require_integer(0, 1)),
    **dict.fromkeys(
        ["max_df", "min_df"],
        Constraint(
            "a number of documents >= 1, or a fraction of them from 0.0 to 1.0",
            lambda value: (
                int(value) >= 1
                if isinstance(value, Integral)
                else isinstance(value, Real) and 0 <= float(value) <= 1
            ),
        ),
    ),
    "analyzer": require_choice("word", "char", "char_wb", or_callable=True),
    "b": _require_number(0, 1),
    "decode_error": require_choice("strict", "ignore", "replace"),
    "dtype": Constraint(
        "a numeric type that SciPy's sparse matrices support",
        lambda value: _parse_sparse_dtype(value) is not None,
    ),
    "encoding": Constraint("the name of an encoding", lambda value: isinstance(value, str)),
    "epochs": _require_integer(1),
    "idf": require_choice("sklearn", "textbook"),
    "input": require_choice("content", "filename", "file"),
    "length": _allow_none(_require_integer(1, _MAX_INT32)),
    "max_features": _allow_none(_require_integer(1)),
    "method": require_choice("lucene", "robertson", "atire"),
    "min_count": _require_integer(0),
    "n_features": _require_integer(1, _MAX_INT32),
    "n_jobs": _allow_none(
        Constraint("a nonzero integer", lambda value: isinstance(value, Integral) and value != 0)
    ),
    "negative": _require_integer(0, 1 << 20),
    "ngram_range": Constraint("two integers, the smaller first", _is_ngram_range),
    "norm": require_choice("l1", "l2", None),
    "ns_exponent": _require_number(-100, 100),
    "preprocessor": require_choice(None, or_callable=True),
    "seed": _allow_none(_require_integer(0)),
    "stemmer": Constraint(
        "None, a Snowball language or a callable",
        lambda value: isinstance(value, str | None) or callable(value),
    ),
    "stop_words": Constraint(
        "None, 'english' or a collection of words",
        lambda value: (
            value in (None, "english")
            if isinstance(value, str | None)
            else _is_collection(value) and iter(value) is not value
        ),
    ),
    "strip_accents": require_choice("ascii", "unicode", None, or_callable=True),
    "tf": require_choice("count", "relative"),
    "token_pattern": Constraint("a str or None", lambda value: isinstance(value, str | None)),
    "tokenizer": require_choice(None, "cjk", or_callable=True),
    "unicode": require_choice("full", "nfc", "sklearn"),
    "vector_size": _require_integer(1, 1 << 20),
    "vectors": Constraint(
        "WordVectors or a path",
        lambda value: isinstance(value, str | os.PathLike) or hasattr(value, "neighbors"),
    ),
    "vocabulary": _allow_none(Constraint("a mapping or a collection of terms", _is_collection)),
    "weighting": require_choice("mean", "sum", "tfidf"),
    "window": _require_integer(1, _MAX_INT32),
}


def is_binary(binary: bool, dtype: Any) -> bool:
    """Return whether a term counts once in a document, however often it occurs."""
    return binary or get_matrix_dtype(dtype).kind == "b"


def get_matrix_dtype(value: Any) -> np.dtype[Any]:
    if (dtype := _parse_sparse_dtype(value)) is None:
        raise create_parameter_error("dtype", CONSTRAINTS["dtype"].description, value)
    return dtype

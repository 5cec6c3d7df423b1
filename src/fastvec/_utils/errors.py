"""Errors and warnings. Errors have scikit-learn's types where a program can catch those."""

import importlib
import os
import sys
import warnings
from contextlib import suppress
from numbers import Integral
from types import ModuleType

_PACKAGE_DIRECTORY = os.path.dirname(os.path.dirname(__file__)) + os.sep


class NotFittedError(ValueError, AttributeError):
    """The fallback for scikit-learn's exception of the same name."""


class InvalidParameterError(ValueError, TypeError):
    """The fallback for scikit-learn's exception of the same name."""


def create_not_fitted_error(estimator: object) -> Exception:
    message = f"this {type(estimator).__name__} is not fitted yet: call fit first"
    # The handler may import scikit-learn after this call, or run in another process.
    return _select_error_class("sklearn.exceptions", NotFittedError)(message)


def create_parameter_error(name: str, expected: str, value: object) -> Exception:
    message = f"the {name!r} parameter must be {expected}, not {value!r}"
    if "sklearn" not in sys.modules:  # Its class is private, and the import is slow.
        return InvalidParameterError(message)
    return _select_error_class("sklearn.utils._param_validation", InvalidParameterError)(message)


def check_integer_argument(name: str, value: object, minimum: int) -> None:
    if not isinstance(value, Integral) or int(value) < minimum:
        raise create_parameter_error(name, f"an integer >= {minimum}", value)


def _select_error_class(module: str, fallback: type[Exception]) -> type[Exception]:
    with suppress(ImportError):
        return getattr(importlib.import_module(module), fallback.__name__, fallback)
    return fallback


def import_optional(module: str, package: str, purpose: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(f"{purpose} needs {package}: run `pip install {package}`") from error


def warn(message: str) -> None:
    """Issue a UserWarning that is attributed to the first caller outside fastvec."""
    warnings.warn(message, UserWarning, skip_file_prefixes=(_PACKAGE_DIRECTORY,))


def format_items(items: list[object] | list[str], max_count: int = 10) -> str:
    text = ", ".join(map(repr, items[:max_count]))
    return text if len(items) <= max_count else f"{text} and {len(items) - max_count:,} more"


def get_callable_name(function: object) -> str:
    return getattr(function, "__qualname__", type(function).__qualname__)

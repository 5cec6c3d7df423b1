"""Classifies an input and iterates over its documents. No container library is imported."""

import sys
from collections.abc import Iterable, Iterator, Mapping, MappingView, Sequence, Set
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from .._kernels.input.arrow import ArrowColumn
from .._kernels.input.chunks import PrefetchingIterator
from .._utils.errors import format_items
from .documents import is_missing

# `__len__` does not prove that an input can be read twice, so only these types are trusted.
_IN_MEMORY_TYPES = (Sequence, Set, MappingView, np.ndarray)
_IN_MEMORY_LIBRARY_TYPES = {
    "pandas": ("Series", "Index", "DataFrame", "Categorical"),
    "polars": ("Series", "DataFrame"),
    "pyarrow": ("Array", "ChunkedArray", "RecordBatch", "Table"),
}


class Layout(Enum):
    VALUES = auto()
    ARROW = auto()
    TABLE = auto()


class InputType(NamedTuple):
    layout: Layout
    is_reiterable: bool


def classify_input(source: Any) -> InputType:
    """Return how `source` is read. Raises ValueError if iterating would not yield documents."""
    if isinstance(source, str | bytes):
        raise ValueError(
            f"expected an iterable of documents, but got one {type(source).__name__}: "
            "for a single document, pass [document]"
        )
    if isinstance(source, Mapping):
        raise ValueError(
            "expected an iterable of documents, but got a dict: pass its .values(), its "
            ".keys(), or the entry that contains the text"
        )
    if _is_library_instance(source, "polars", "LazyFrame"):
        raise ValueError("expected an iterable of documents, but got a query: call its .collect()")
    is_reiterable = isinstance(source, _IN_MEMORY_TYPES) or any(
        _is_library_instance(source, library, *names)
        for library, names in _IN_MEMORY_LIBRARY_TYPES.items()
    )
    cls = type(source)
    # A Dask Series has `columns` too. Query results that have no `ndim` are Arrow streams.
    if hasattr(cls, "columns") and getattr(source, "ndim", 2 if is_reiterable else None) == 2:
        return InputType(Layout.TABLE, is_reiterable)
    is_arrow = hasattr(cls, "__arrow_c_stream__") or hasattr(cls, "__arrow_c_array__")
    if is_arrow and not _is_library_instance(source, "pandas", "Series"):
        return InputType(Layout.ARROW, is_reiterable)
    return InputType(Layout.VALUES, is_reiterable)


def _is_library_instance(value: object, library: str, *class_names: str) -> bool:
    module = sys.modules.get(library)
    return isinstance(value, tuple(getattr(module, name, ()) for name in class_names))


def count_documents(source: Any) -> int | None:
    """Return the number of documents, if that is known without reading them."""
    return len(source) if classify_input(source).is_reiterable else None


def open_documents(source: Any, *, for_user_code: bool) -> Iterator[Any]:
    """Return an iterator over the documents: an ArrowColumn if they can be read in place.

    With `for_user_code`, records, array rows and missing values are yielded as iterating over
    `source` yields them, since a user-defined callable may expect them.
    """
    if type(source) is list:
        return PrefetchingIterator(source)
    match classify_input(source).layout:
        case Layout.TABLE:
            names = getattr(source, "column_names", None)
            name = _require_single_column(names if isinstance(names, list) else source.columns)
            return open_documents(source[name], for_user_code=for_user_code)
        case Layout.ARROW:
            return iter(_open_arrow(source, for_user_code))
    return iter(source if for_user_code else _open_values(source))


def _require_single_column(column_names: Sequence[Any]) -> Any:
    if len(column_names) != 1:
        raise ValueError(
            f"expected one column of text, but the table has {len(column_names)} "
            f"({format_items(list(column_names))}): pass one of them, such as table[name], or join "
            "them into one"
        )
    return column_names[0]


def _open_values(source: Any) -> Iterable[Any]:
    if _is_library_instance(source, "pandas", "Series", "Index"):
        if getattr(source.dtype, "storage", None) == "pyarrow":
            return _open_arrow(source.array.__arrow_array__(), for_user_code=False)
        source = np.asarray(source)
    if not isinstance(source, np.ndarray):
        values: Iterable[Any] = source
        return values
    if source.ndim != 1 and source.shape[1:] != (1,):
        raise ValueError(
            f"expected one column of text, but the array has shape {source.shape}: pass one "
            "column, such as array[:, 0], or array.tolist() if its rows are lists of tokens"
        )
    if type(source) is np.ndarray and source.dtype == object:
        return PrefetchingIterator(source.reshape(-1))
    return source.flat


def _open_arrow(source: Any, for_user_code: bool) -> Iterable[Any]:
    values: Iterable[Any] = source
    if for_user_code and _is_library_instance(source, "polars", "Series"):
        return values
    column = ArrowColumn(source)
    if column.contains_text:
        return column
    if column.column_names is not None:
        # A Hugging Face dataset yields records. Streams yield batches, and pyarrow its scalars.
        yields_records = hasattr(source, "to_list") and not isinstance(source, Iterator)
        if for_user_code and yields_records:
            return values
        _require_single_column(column.column_names)
    elif to_list := getattr(source, "to_pylist", None) or getattr(source, "to_list", None):
        return PrefetchingIterator(to_list())
    raise TypeError(f"the Arrow column in this {type(source).__name__} does not contain text")


def materialize_documents(source: Any, are_open_files: bool) -> Any:
    """Return the documents in a container that can be read twice."""
    if are_open_files:
        files = open_documents(source, for_user_code=False)
        return [None if is_missing(file) else _BufferedFile(file.read()) for file in files]
    if classify_input(source).is_reiterable:
        return source
    return list(open_documents(source, for_user_code=False))


class _BufferedFile:
    def __init__(self, content: str | bytes) -> None:
        self.read = lambda: content

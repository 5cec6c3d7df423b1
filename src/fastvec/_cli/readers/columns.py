"""Input options, selection of a table's text columns, and conversion to documents."""

import reprlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from ..._input.documents import VerifiedTokens

type Document = str | VerifiedTokens | None

_NAME_LIST_REPR = reprlib.Repr(maxlist=50, maxstring=60)


@dataclass(frozen=True)
class ReaderOptions:
    format: str | None = None
    columns: Sequence[str] = ()
    no_header: bool = False
    encoding: str = "utf-8"
    delimiter: str | None = None
    quotes: bool | None = None
    escapechar: str | None = None
    skip_lines: int = 0

    @property
    def has_table_flags(self) -> bool:
        has_dialect = (self.delimiter, self.quotes, self.escapechar) != (None, None, None)
        return has_dialect or self.no_header or bool(self.columns)


class AmbiguousColumnError(ValueError):
    """No column, or more than one, matches a name."""


@dataclass
class ColumnSelector:
    requested: Sequence[str] = ()
    # The columns that a saved model was fitted on.
    stored: Sequence[str] = ()
    # The names that were read from each table.
    selections: list[list[str]] = field(default_factory=list)

    def find_indices(self, names: Sequence[str], allow_single: bool = True) -> list[int]:
        """Find the requested columns, else the stored ones, else a single column or "text"."""
        expected = self.requested
        if not expected and any(_match_name(names, name) for name in self.stored):
            expected = self.stored
        if not expected and allow_single and len(names) == 1:
            return [0]
        indices = []
        for name in expected or ["text"]:
            matches = _match_name(names, name)
            if len(matches) != 1:
                raise AmbiguousColumnError(
                    f"{'more than one' if matches else 'no'} column is named {name!r}. Choose "
                    f"with --column from {_NAME_LIST_REPR.repr(list(names))}."
                )
            indices += matches
        return indices

    def select_indices(self, names: Sequence[str], allow_single: bool = True) -> list[int]:
        """Call `find_indices`, and record the selection."""
        indices = self.find_indices(names, allow_single)
        self.selections.append([names[index] for index in indices])
        return indices


def normalize_name(name: str) -> str:
    return name.strip().casefold()


def _match_name(names: Sequence[str], expected: str) -> list[int]:
    """Return the indices of the exact matches, or else of the matches after `normalize_name`."""
    if expected not in names:
        names, expected = list(map(normalize_name, names)), normalize_name(expected)
    return [index for index, name in enumerate(names) if name == expected]


def convert_value(value: Any, column: str) -> Document:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list) and all(isinstance(token, str) for token in value):
        return VerifiedTokens(value)
    raise ValueError(
        f"column {column!r} is neither text nor a list of tokens: {reprlib.repr(value)}"
    )


def join_documents(documents: Sequence[Document]) -> Document:
    """Join one row's columns: text with line feeds, token lists by concatenation."""
    if len(documents) == 1:
        return documents[0]
    texts = [document or "" for document in documents if not isinstance(document, list)]
    if len(texts) == len(documents):
        return "\n".join(texts)
    if any(texts):
        raise ValueError("--column cannot join text and a list of tokens")
    return VerifiedTokens(chain.from_iterable(filter(None, documents)))


def join_fields(record: dict[str, Any], columns: list[str]) -> Document:
    """Return the document in a JSON object. An absent key is a missing value."""
    documents = []
    for column in columns:
        if column not in record:
            name = normalize_name(column)
            column = next((key for key in record if normalize_name(key) == name), column)
        documents.append(convert_value(record.get(column), column))
    return join_documents(documents)

"""What one document may be: text, a list of tokens, or a missing value."""

import os
import sys
from collections.abc import Sized

import numpy as np

TOKEN_LIST_TYPES = (list, tuple, np.ndarray)
ROW_INPUT_HINT = (
    "If the documents are records or database rows, pass their text: [row[0] for row in rows]."
)


class VerifiedTokens(list[str]):
    """A token list from a source that cannot be a table row, so its tokens may contain spaces."""


def is_missing(value: object) -> bool:
    if value is None:
        return True
    if isinstance(value, float | np.floating):
        return bool(value != value)
    pandas, masked = sys.modules.get("pandas"), sys.modules.get("numpy.ma")
    return (pandas is not None and (value is pandas.NA or value is pandas.NaT)) or (
        masked is not None and value is masked.masked
    )


class DocumentTypeError(TypeError):
    """A document has a type that no built-in stage reads."""

    def __init__(self, value: object, index: int | None = None) -> None:
        subject = "the document" if index is None else f"document {index}"
        hint = "Convert it with str(), or pass a preprocessor that does."
        if isinstance(value, os.PathLike):
            hint = 'To read files, pass input="filename".'
        elif hasattr(value, "read"):
            hint = 'To read open files, pass input="file".'
        elif isinstance(value, TOKEN_LIST_TYPES):
            hint = 'Lists of tokens need analyzer="word", and cannot be mixed with text.'
        elif isinstance(value, bytearray | memoryview):
            hint = "Convert it with bytes()."
        elif isinstance(value, Sized):
            hint = f"{ROW_INPUT_HINT} Tokens must be in a list."
        super().__init__(f"{subject} is of type {type(value).__name__}, not str or bytes. {hint}")
        self.value = value

    def __reduce__(self) -> tuple[type[TypeError], tuple[object, ...]]:
        return TypeError, self.args


def add_document_index(error: Exception, index: int) -> Exception:
    """Return `error`, extended with the index of the document that caused it."""
    if isinstance(error, DocumentTypeError):
        return TypeError(*DocumentTypeError(error.value, index).args)
    if isinstance(error, UnicodeDecodeError):
        error.reason += f" (in document {index}; see the encoding and decode_error parameters)"
    else:
        error.add_note(f"raised on document {index}")
    return error

"""Terminal output. File names and file content are untrusted, so all of it is escaped."""

import re
import sys
from collections.abc import Iterable
from importlib.util import find_spec

# Control characters, bidirectional overrides and lone surrogates.
_UNSAFE_CHARACTER = re.compile("[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MAX_MESSAGE_LENGTH = 900


def escape_text(text: str) -> str:
    return _UNSAFE_CHARACTER.sub(lambda match: ascii(match[0])[1:-1], text)


def format_message(message: str) -> str:
    """Escape and truncate `message`. The location at its start and the hint at its end remain."""
    message, half_length = escape_text(message), _MAX_MESSAGE_LENGTH // 2
    if len(message) > _MAX_MESSAGE_LENGTH:
        return f"{message[:half_length]} ... {message[-half_length:]}"
    return message


def print_message(message: str) -> None:
    if sys.stderr is not None:
        print(format_message(message), file=sys.stderr)


def print_rows(rows: Iterable[Iterable[str]]) -> None:
    """Write tab-separated rows to standard output."""
    if sys.stdout is None:
        raise OSError("standard output is closed")
    text = "".join("\t".join(map(escape_text, row)) + "\n" for row in rows)
    try:
        print(text, end="", flush=True)
    except OSError:
        sys.stdout = None  # The interpreter would flush again at exit, and report a second error.
        raise


def can_show_progress() -> bool:
    return sys.stderr is not None and sys.stderr.isatty() and find_spec("tqdm") is not None

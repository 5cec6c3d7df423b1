"""Infers the vector size of a text file, and parses the lines that the kernel rejects."""

import re
from itertools import takewhile

import numpy as np

from ..._utils.typing import Array

# The possessive quantifier prevents quadratic backtracking on a long run of digits.
_NUMBER = re.compile(
    rb"[-+]?(?:(?:\d++\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|inf(?:inity)?)", re.IGNORECASE
)
_NUMBERS_IN_KEY = re.compile(rb"[ \t][-+]?\d*\.\d+[,;]?(?:[ \t]+[-+]?\d*\.\d|$)")
CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1b]")
_ONE_NUMBER_ROWS = re.compile(rb"(?:\S+[ \t]+\S+\s*\n){2}")
_DECIMAL_BEFORE_TAB = re.compile(rb"[^\t]* [-+]?\d*\.\d[^\t ]*\t.*\t")
_SAMPLE_LINE_COUNT = 100
_FIELD = re.compile(rb"[^ \t]+")


def _count_numbers(line: bytes, key_may_be_blank: bool = False) -> int:
    """Count the trailing numeric fields. The first field is the key, even if numeric."""
    fields = _FIELD.findall(line.rstrip(b" \t\r\n"))
    candidates = fields if key_may_be_blank and line.startswith(b" ") else fields[1:]
    return len(list(takewhile(_NUMBER.fullmatch, reversed(candidates))))


def _count_numbers_after_tab(line: bytes) -> int:
    return _count_numbers(b"key " + line.strip().partition(b"\t")[2])


def _list_vector_sizes(line: bytes) -> set[int]:
    """The vector sizes that `line` is consistent with.

    A key may be blank. It may end in a number if a tab follows it, and always in a word such as
    "infinity", which is not a valid vector element.
    """
    number_count = _count_numbers(line)
    numbers = _FIELD.findall(line.rstrip())[-number_count:]
    word_count = len(list(takewhile(bytes.isalpha, numbers)))
    return {
        number_count,
        number_count - word_count,
        _count_numbers(line, key_may_be_blank=True),
        _count_numbers_after_tab(line),
    }


def _has_space_after_key(body: bytes) -> bool:
    """Whether most lines are like "key 0.1<TAB>0.2<TAB>0.3", where no tab terminates the key."""
    lines = list(
        filter(None, map(bytes.strip, body.split(b"\n", _SAMPLE_LINE_COUNT)[:_SAMPLE_LINE_COUNT]))
    )
    return 2 * sum(bool(_DECIMAL_BEFORE_TAB.match(line)) for line in lines) > len(lines)


def infer_vector_size(body: bytes) -> int:
    """Return the vector size of a file without a header, or 0 if it is not a vector file."""
    first_line, _, remainder = body.partition(b"\n")
    if CONTROL_BYTE.search(first_line):
        return 0
    if (size := _count_numbers_after_tab(first_line)) > 1 and not _has_space_after_key(body):
        return size
    size = _count_numbers(remainder.lstrip(b"\r\n").partition(b"\n")[0])
    size = size if size and size in _list_vector_sizes(first_line) else _count_numbers(first_line)
    # "Error 404" or a rated pair of words would parse as a vector of one number.
    return size if size != 1 or _ONE_NUMBER_ROWS.match(body) else 0


def parse_row(line: bytes, size: int) -> tuple[bytes, Array]:
    """Return the key and the vector, which is the last `size` fields."""
    line = line.rstrip(b" \t\r\n")
    if b"\r" in line:
        raise ValueError("has a carriage return inside it: lines must end in LF or CRLF")
    if size not in _list_vector_sizes(line):
        raise ValueError(
            f"ends in {_count_numbers(line):,} numbers, but the header or first line has {size:,}"
        )
    fields = list(_FIELD.finditer(line))
    with np.errstate(over="ignore"):
        vector = np.array([float(field[0]) for field in fields[-size:]]).astype(np.float32)
    if not np.isfinite(vector).all():
        raise ValueError("has a number that is NaN, infinite or too large for float32")
    if len(fields) == size:  # The key is a space or empty.
        return line[: fields[0].start() - 1], vector
    key = line[fields[0].start() : fields[-size - 1].end()]
    if _NUMBERS_IN_KEY.search(key) and key != line.partition(b"\t")[0].strip():
        raise ValueError(f"has numbers in its key, {key[:60]!r}: is a line end or a space missing?")
    return key, vector


def is_truncated(previous: bytes, line: bytes) -> bool:
    """Whether the last number has fewer decimals than the fixed precision of both lines."""
    numbers = [*_FIELD.findall(previous.rstrip())[1:], *_FIELD.findall(line)[1:]]
    *others, last = (len(field.partition(b".")[2]) for field in numbers or [b""])
    has_fixed_precision = len(others) > 4 and len(set(others)) == 1 and others[0] > 4
    return has_fixed_precision and last < others[0] and line == line.rstrip()


def is_text_row(line: bytes, size: int) -> bool:
    """Whether a key is followed by decimal numbers, which binary floats rarely resemble."""
    pattern = rb"\S+\s[-+.,\deE\s]{3,}$|.*?(?:[ \t][-+]?\d*[.,]\d+){2}"
    return _count_numbers(line, True) >= size or bool(re.match(pattern, line[:4096]))

"""Reads plain text, as one document or as lines."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

# In characters. The first block determines the line ending, so it is larger.
_FIRST_BLOCK_SIZE = 1 << 20
_BLOCK_SIZE = 1 << 16


def read_document(text: IO[str]) -> str:
    return _validate_and_strip_bom(text.read())


def read_lines(text: IO[str], skip_lines: int, is_csv: bool) -> Iterator[str]:
    """Return the lines without their endings. `text` must not translate newlines."""
    return islice(chain.from_iterable(_read_line_batches(text, is_csv)), skip_lines, None)


def _read_line_batches(text: IO[str], is_csv: bool) -> Iterator[list[str]]:
    block = _validate_and_strip_bom(text.read(_FIRST_BLOCK_SIZE) + text.readline())
    # In a file of LF lines, a lone CR is data. CSV with CR lines may have LF in a quoted field.
    splits_at_cr = "\n" not in block or (is_csv and re.match(r"[^\r\n]*+\r++[^\n]", block))
    while block:
        while not splits_at_cr and block[-1] == "\r" and (continuation := text.readline()):
            block += continuation
        if "\r" in block:
            # Writing CRLF to a text-mode file on Windows doubles the CR.
            block = block.replace("\r\r\n", "\n").replace("\r\n", "\n")
            block = block.replace("\r", "\n") if splits_at_cr else block
        yield block.removesuffix("\n").split("\n")
        block = text.read(_BLOCK_SIZE) + text.readline()


def _validate_and_strip_bom(block: str) -> str:
    """Reject binary data, and remove the byte-order mark."""
    if "\0" in block[:4]:
        raise UnicodeError("NUL character")
    return block.removeprefix("\ufeff")

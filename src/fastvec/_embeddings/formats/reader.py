"""Reads word2vec text and binary, GloVe and fastText files. The format is detected by content."""

import codecs
import re
import sys
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

import numpy as np

from ..._kernels.core.memory import allocate
from ..._kernels.embeddings.vector_parser import parse_lines, parse_records
from ..._utils.compression import wrap_corruption_errors
from ..._utils.errors import format_items, warn
from ..._utils.thread_pool import ThreadPool, drain
from ..._utils.typing import Array
from . import text_parser

BLOCK_SIZE = 1 << 21
MAX_VECTOR_SIZE = 1 << 20
# Bounds the memory that a file without record boundaries can consume.
MAX_RECORD_BYTES = 1 << 25
_MAX_BATCH_BLOCKS = 32
# How far past the first space of a binary key to search for the key's end.
_MAX_KEY_SUFFIX_BYTES = 256

_HEADER = re.compile(rb"(\d{1,18})[ \t]+(\d{1,18})[ \t\r]*(?:\n|$)")
_KEY_SUFFIX = re.compile(rb"[^\x00-\x1f]{0,%d} " % (_MAX_KEY_SUFFIX_BYTES - 1))
_UNSUPPORTED_FORMATS = {
    rb"\s*\Z": "it is empty",
    rb"\xba\x16\x4f\x2f": "it is a fastText model. Load the corresponding .vec file.",
    rb"\x80[\x02-\x05]": "it is a pickle, as gensim's save() writes. If you trust it, open it with "
    "gensim and export the vectors with save_word2vec_format().",
    rb"\x93NUMPY": "it is a NumPy array, without keys. Use WordVectors(keys, numpy.load(path)).",
    rb"\xff\xfe|\xfe\xff": 'it appears to be UTF-16. If so, pass encoding="utf-16".',
    rb"\s*<": "it appears to be an HTML page, possibly from a failed download.",
    rb".{0,59}" + text_parser.CONTROL_BYTE.pattern: "it is binary data with no word2vec header.",
}


class VectorReader:
    """Memory use is proportional to the file's content, regardless of the count in its header."""

    def __init__(self, file: IO[bytes], limit: int | None, encoding: str) -> None:
        self._file: Any = file
        self._limit = limit or sys.maxsize
        self._encoding = codecs.lookup(encoding).name.removesuffix("-sig")
        if " \n".encode(self._encoding) != b" \n":
            self._file, self._encoding = codecs.EncodedFile(file, "utf-8", encoding), "utf-8"
        self._keys: list[str] = []
        self._chunks: list[Array] = []
        self._vector_size = self._line_count = 0
        self._invalid_keys: list[str] = []
        self._declared_count: int | None = None
        self._is_binary = False
        self._last_line = b""

    def read(self, file_size: int | None) -> tuple[list[str], Array]:
        start = self._detect_format(file_size)
        if self._is_binary:
            self._read_records(start)
        else:
            self._read_lines(start)
        if len(self._keys) < min(self._declared_count or 0, self._limit):
            raise ValueError(
                f"the header declares {self._declared_count:,} vectors, but the file ends after "
                f"record {len(self._keys):,}"
            )
        if self._invalid_keys:
            warn(
                f"{len(self._invalid_keys):,} of the keys are not valid {self._encoding}, and have "
                f"U+FFFD for the invalid bytes: {format_items(self._invalid_keys, 3)}. If the file "
                "has another encoding, pass encoding=."
            )
        return self._merge_chunks()

    def _detect_format(self, file_size: int | None) -> bytes:
        """Detect the format, and return the record bytes that were read to do so."""
        start = self._read_block()
        while len(start) < MAX_RECORD_BYTES and start.count(b"\n") < 2:
            if not (next_block := self._read_block()):
                break
            start += next_block
        start = start.removeprefix(codecs.BOM_UTF8)
        body = re.sub(rb"\A(?:[ \t\r]*\n)+", b"", start)
        self._line_count = start.count(b"\n", 0, len(start) - len(body))
        if header := _HEADER.match(body):
            self._declared_count, vector_size = map(int, header.groups())
            body = body[header.end() :]
            self._line_count += 1
        else:
            vector_size = text_parser.infer_vector_size(body)
        if not vector_size:
            raise ValueError(f"it is not a vector file: {_describe_content(start)}")
        if vector_size > MAX_VECTOR_SIZE:
            raise ValueError(f"vector size {vector_size:,}: the maximum is {MAX_VECTOR_SIZE:,}")
        if file_size and min(self._declared_count or 0, self._limit) * 2 * vector_size > file_size:
            raise ValueError(
                f"the header declares {self._declared_count:,} vectors of size {vector_size:,}, "
                f"more than {file_size:,} bytes can contain: the file is truncated or corrupt"
            )
        self._vector_size = vector_size
        self._is_binary = bool(header) and self._has_binary_records(body)
        return body

    def _has_binary_records(self, body: bytes) -> bool:
        """Whether the records are binary. A malformed text file must be rejected as text."""
        if text_parser.is_text_row(body.lstrip(b"\r\n").partition(b"\n")[0], self._vector_size):
            return False
        # A few floats may be printable by chance. Then they fill the first record exactly.
        values = body.partition(b" ")[2]
        if len(values) < 4096 and self._declared_count:
            _, spans, consumed = parse_records(body, self._vector_size)
            if len(spans) == self._declared_count and not body[consumed:].strip():
                return True
        has_control_byte = text_parser.CONTROL_BYTE.search(values, 0, 4096)
        return bool(has_control_byte) or not values[: 4 * self._vector_size].isascii()

    def _read_block(self, pending_bytes: int = 0) -> bytes:
        if pending_bytes > MAX_RECORD_BYTES:
            raise ValueError(f"{self._get_location()} is over {MAX_RECORD_BYTES:,} bytes long")
        with wrap_corruption_errors(lambda: f"the data at or after {self._get_location()}"):
            return bytes(self._file.read(BLOCK_SIZE))

    def _get_location(self) -> str:
        if self._is_binary:
            return f"record {len(self._keys) + 1:,}"
        return f"line {self._line_count + 1:,}"

    @property
    def _remaining_count(self) -> int:
        return self._limit - len(self._keys)

    def _read_line_blocks(self, pending: bytes) -> Iterator[tuple[bytes, bool]]:
        """Yield blocks of complete lines, and whether the final newline had to be appended."""
        while True:
            if end := pending.rfind(b"\n") + 1:
                yield pending, False
            if not (next_block := self._read_block(len(pending) - end)):
                break
            pending = pending[end:] + next_block
        if pending[end:]:
            yield pending[end:] + b"\n", True

    def _read_lines(self, start: bytes) -> None:
        def parse(block: tuple[bytes, bool]) -> tuple[bytes, bool, Array, Array, int]:
            return *block, *parse_lines(block[0], self._vector_size)

        blocks, batch_size = self._read_line_blocks(start), 1
        with ThreadPool(None) as pool:
            while self._remaining_count and (batch := pool.map(parse, islice(blocks, batch_size))):
                for parsed_block in drain(batch):
                    self._add_lines(*parsed_block)
                batch_size = min(4 * batch_size, _MAX_BATCH_BLOCKS)

    def _add_lines(
        self, block: bytes, lacks_newline: bool, vectors: Array, spans: Array, line_count: int
    ) -> None:
        records = spans[: self._remaining_count].tolist()
        for row, (line, start, key_end, end) in enumerate(records):
            try:
                if key_end < 0:
                    key, vectors[row] = text_parser.parse_row(block[start:end], self._vector_size)
                else:
                    key = block[start:key_end]
                if lacks_newline and text_parser.is_truncated(self._last_line, block[start:end]):
                    raise ValueError("is truncated in its last number")
                self._add_key(key)
            except ValueError as error:
                raise ValueError(f"line {self._line_count + line + 1:,} {error}") from None
        self._chunks.append(vectors[: len(records)])
        self._line_count += line_count
        if records:
            self._last_line = block[records[-1][1] : records[-1][3]]

    def _read_records(self, pending: bytes) -> None:
        is_last_block = False
        while True:
            # `_check_key_end` reads past a record's end.
            block = pending if is_last_block else pending[:-_MAX_KEY_SUFFIX_BYTES]
            vectors, spans, consumed = parse_records(block, self._vector_size)
            records = spans[: self._remaining_count].tolist()
            is_finite: Any = np.isfinite(vectors).all(axis=1).tolist()
            for row, (start, end) in enumerate(records):
                try:
                    if suffix := _KEY_SUFFIX.match(pending, end + 1):
                        self._check_key_end(pending, start, end, suffix[0])
                    if not is_finite[row]:
                        raise ValueError("has a number that is NaN or infinite")
                    if b"\n" in pending[start:end]:
                        raise ValueError("has a newline in its key: check the vector size")
                    self._add_key(pending[start:end])
                except ValueError as error:
                    raise ValueError(f"{self._get_location()} {error}") from None
            self._chunks.append(vectors[: len(records)])
            if not self._remaining_count:
                return
            if is_last_block:
                break
            next_block = self._read_block(len(pending) - consumed)
            pending, is_last_block = pending[consumed:] + next_block, not next_block
        if pending[consumed:].strip():
            raise ValueError(f"{self._get_location()} is truncated")

    def _check_key_end(self, block: bytes, start: int, end: int, suffix: bytes) -> None:
        """Reject a binary key that continues into `suffix`, past the space at offset `end`.

        The format ends a key at its first space, and valid floats can also start with text and a
        space. But misaligned floats have arbitrary exponents, so compare the two alignments.
        """
        byte_count = 4 * self._vector_size
        for space in re.finditer(b" ", suffix):
            if "\ufffd" in suffix[: space.start()].decode(self._encoding, "replace"):
                return
            offset = end + 1 + space.end()
            if offset + byte_count > len(block):
                return
            deviation = _compute_exponent_deviation(block[end + 1 : end + 1 + byte_count])
            shifted_deviation = _compute_exponent_deviation(block[offset : offset + byte_count])
            if deviation > 16 and shifted_deviation < min(deviation, 32):
                key = block[start : offset - 1].decode(self._encoding, "replace")
                raise ValueError(
                    f"has a space in its key, {key[:60]!r}, which the binary format cannot "
                    "represent: save the vectors as text, or replace the spaces in the keys"
                )

    def _add_key(self, encoded_key: bytes) -> None:
        # GloVe's header does not count its final <unk> row.
        key_count = len(self._keys) + (encoded_key != b"<unk>")
        if self._declared_count is not None and key_count > self._declared_count:
            raise ValueError(f"is one more than the declared count, {self._declared_count:,}")
        key = encoded_key.decode(self._encoding, "replace")
        if "\ufffd" in key and key.encode(self._encoding, "replace") != encoded_key:
            self._invalid_keys.append(key)
        self._keys.append(key)

    def _merge_chunks(self) -> tuple[list[str], Array]:
        keys, chunks, size = self._keys, drain(self._chunks), self._vector_size
        if len(set(keys)) < len(keys):
            first_rows: dict[str, int] = {}
            is_first = np.array([first_rows.setdefault(key, i) == i for i, key in enumerate(keys)])
            duplicates = list(dict.fromkeys(keys[row] for row in np.flatnonzero(~is_first)))
            warn(f"Using the first vector of each repeated key: {format_items(duplicates)}")
            masks = np.split(is_first, np.cumsum([len(chunk) for chunk in self._chunks]))
            keys = list(first_rows)
            chunks = (chunk[mask] for chunk, mask in zip(chunks, masks, strict=False))
        vectors = allocate(len(keys) * size, np.float32).reshape(len(keys), size)
        offset = 0
        for chunk in chunks:
            vectors[offset : offset + len(chunk)] = chunk
            offset += len(chunk)
        return keys, vectors


def _compute_exponent_deviation(values: bytes) -> int:
    """The maximum distance, in powers of two, of a nonzero float32 from the typical 2**-4."""
    magnitudes = np.frombuffer(values, "<i4") & 0x7FFFFFFF
    return int(abs((magnitudes[magnitudes > 0] >> 23) - (127 - 4)).max(initial=0))


def _describe_content(start: bytes) -> str:
    for signature, description in _UNSUPPORTED_FORMATS.items():
        if re.match(signature, start, re.DOTALL):
            return description
    return f"line 1 is neither a header nor a key and numbers, separated by spaces: {start[:60]!r}"

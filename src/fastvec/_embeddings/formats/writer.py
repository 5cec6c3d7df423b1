"""Writes word2vec's text and binary formats."""

import re

import numpy as np

from ..._utils.compression import open_compressed_writer
from ..._utils.thread_pool import split_range
from ..._utils.typing import Array, Path

# A compressor does not handle signals during a write, and xz processes about 1 MB per second.
_MAX_WRITE_BYTES = 1 << 16


def write_vectors(path: Path, keys: list[str], vectors: Array, binary: bool, header: bool) -> None:
    if binary and not header:
        raise ValueError("a binary file cannot be read without its header")
    vector_size = vectors.shape[1]
    # Nine significant digits round-trip every float32.
    template = b" %.9g" * vector_size + b"\n"
    with open_compressed_writer(path) as file:
        if header:
            file.write(b"%d %d\n" % vectors.shape)
        for rows in split_range(len(keys), max(1, (1 << 18) // vector_size)):
            if not np.isfinite(vectors[rows]).all():
                raise ValueError("the vectors contain NaN or infinity")
            records = (
                _encode_key(key)
                + (b" %b\n" % vector.tobytes() if binary else template % tuple(vector.tolist()))
                for key, vector in zip(keys[rows], vectors[rows], strict=True)
            )
            block = memoryview(b"".join(records))
            for byte_slice in split_range(len(block), _MAX_WRITE_BYTES):
                file.write(block[byte_slice])


def _encode_key(key: str) -> bytes:
    if re.search("[ \t\r\n]", key):
        raise ValueError(
            f"other tools could not read the white space in the key {key!r}: replace it, as with "
            "an underscore, or save a .fastvec model file instead"
        )
    return key.encode()

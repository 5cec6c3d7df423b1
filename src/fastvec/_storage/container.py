"""The model file: a JSON header and raw arrays, with a checksum over every byte.

docs/model-files.md describes the layout.
"""

import json
import math
import mmap
import os
import struct
import zlib
from collections.abc import Callable
from functools import partial
from typing import Any, BinaryIO

import numpy as np

from .._kernels.core.memory import allocate
from .._utils.atomic_write import flush_and_fsync
from .._utils.thread_pool import ThreadPool
from .._utils.typing import Array, Path
from .format_version import FORMAT_VERSION, check_model_invariant, check_version

MAGIC = b"\x89fastvec"
# The magic, the format version, the header's checksum and the header's size.
_PREAMBLE = struct.Struct("<8sIIQ")
_ALIGNMENT = 64
MIN_PARALLEL_BYTES = 1 << 24
_COMPRESSED_SIGNATURES = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"PK\3\4")
_DTYPES = {np.dtype(code).str for code in "?bBhHiIqQefdFD"}


def write(file: BinaryIO, content: Any, arrays: list[Array]) -> None:
    """Store JSON `content` and `arrays`, in a new seekable `file`."""
    arrays = [np.asarray(array, array.dtype.newbyteorder("<"), order="C") for array in arrays]
    # The header is written last, so that computing the checksums overlaps with disk I/O.
    header_size = len(_encode_header(content, arrays, [2**32 - 1] * len(arrays)))
    header_size += _get_padding_size(_PREAMBLE.size + header_size)
    with _create_pool(arrays) as pool:

        def write_arrays() -> None:
            file.seek(_PREAMBLE.size + header_size)
            for array in arrays:
                file.writelines([_as_bytes(array), bytes(_get_padding_size(array.nbytes))])
            if pool.thread_count > 1:
                flush_and_fsync(file)

        tasks: list[Callable[[], Any]] = [write_arrays]
        tasks += [partial(zlib.crc32, _as_bytes(array)) for array in arrays]
        _, *checksums = pool.map(lambda task: task(), tasks, start_all_threads=True)
        header = _encode_header(content, arrays, checksums).ljust(header_size)
        file.seek(0)
        file.write(_PREAMBLE.pack(MAGIC, FORMAT_VERSION, zlib.crc32(header), header_size) + header)


def _encode_header(content: Any, arrays: list[Array], checksums: list[int]) -> bytes:
    entries = [
        {"dtype": array.dtype.str, "shape": array.shape, "crc32": checksum}
        for array, checksum in zip(arrays, checksums, strict=True)
    ]
    return json.dumps({"arrays": entries, "content": content}, sort_keys=True).encode()


def read(path: Path, map_arrays: bool) -> tuple[Any, list[Array]]:
    """Return the content and the arrays. Shapes are checked against the file size first."""
    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        header = read_header(file)
        layouts = [_read_layout(entry) for entry in header["arrays"]]
        expected = file.tell() + sum(
            n_bytes + _get_padding_size(n_bytes) for *_, n_bytes in layouts
        )
        check_model_invariant(size >= expected, f"it is truncated: {size:,} of {expected:,} bytes")
        check_model_invariant(size == expected, f"it has {size - expected:,} bytes after its end")
        # Copy-on-write, so that idf_ is writable and the file stays unchanged.
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY) if map_arrays else None
        arrays = []
        for dtype, shape, n_bytes in layouts:
            if mapped is None:
                raw = allocate(n_bytes, np.uint8)
                file.readinto(raw.data)
            else:
                raw = np.frombuffer(mapped, np.uint8, n_bytes, file.tell())
                file.seek(n_bytes, os.SEEK_CUR)
            check_model_invariant(not any(file.read(_get_padding_size(n_bytes))), "nonzero padding")
            arrays.append(raw.view(dtype).reshape(shape))
    with _create_pool(arrays) as pool:
        checksums = pool.map(zlib.crc32, map(_as_bytes, arrays), start_all_threads=True)
    for checksum, entry in zip(checksums, header["arrays"], strict=True):
        check_model_invariant(checksum == entry["crc32"], "an array fails its checksum")
    return header["content"], arrays


def read_header(file: BinaryIO) -> Any:
    preamble = file.read(_PREAMBLE.size)
    check_model_invariant(preamble, "it is empty")
    if not MAGIC.startswith(preamble[: len(MAGIC)]):
        hint = ""
        if preamble.startswith(b"\x80"):
            hint = " It looks like a pickle, such as gensim's: unpickle it only if you trust it."
        elif preamble.startswith(_COMPRESSED_SIGNATURES):
            hint = " It is compressed, or an archive: decompress it first."
        raise ValueError(f"it is not a fastvec model file.{hint}")
    check_model_invariant(len(preamble) == _PREAMBLE.size, "it is truncated")
    _, version, checksum, header_size = _PREAMBLE.unpack(preamble)
    check_version(version)
    check_model_invariant(
        file.tell() + header_size <= os.fstat(file.fileno()).st_size, "it is truncated"
    )
    header = file.read(header_size)
    check_model_invariant(zlib.crc32(header) == checksum, "its header fails its checksum")
    return json.loads(header)


def _read_layout(entry: Any) -> tuple[np.dtype[Any], list[int], int]:
    shape = entry["shape"]
    is_valid = entry["dtype"] in _DTYPES and all(type(n) is int and n >= 0 for n in shape)
    check_model_invariant(is_valid, "an array has an invalid dtype or shape")
    dtype = np.dtype(entry["dtype"])
    return dtype, shape, math.prod(shape) * dtype.itemsize


def _create_pool(arrays: list[Array]) -> ThreadPool:
    return ThreadPool(None if sum(array.nbytes for array in arrays) >= MIN_PARALLEL_BYTES else 1)


def _as_bytes(array: Array) -> memoryview:
    return array.reshape(-1).view(np.uint8).data


def _get_padding_size(n_bytes: int) -> int:
    return -n_bytes % _ALIGNMENT

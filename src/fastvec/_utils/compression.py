"""Compressed files. The format is detected by signature to read, and by suffix to write."""

import importlib
import os
import re
import sys
import zlib
from collections.abc import Buffer, Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from io import DEFAULT_BUFFER_SIZE, BufferedReader, RawIOBase
from typing import IO, Any

from .atomic_write import open_atomic
from .errors import format_items
from .typing import Path

# The suffixes and the signature of each module in the `compression` package.
_CODECS = {
    "gzip": ((".gz", ".gzip"), rb"\x1f\x8b"),
    "bz2": ((".bz2",), rb"BZh[1-9](1AY&SY|\x17rE8P\x90)"),
    "lzma": ((".xz",), rb"\xfd7zXZ\0"),
    "zstd": ((".zst", ".zstd"), rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"),
}
_CODEC_ERRORS = {"lzma": "LZMAError", "compression.zstd": "ZstdError", "zipfile": "BadZipFile"}


def split_compression_suffix(path: Path) -> tuple[str, str | None]:
    """Return the lowercased path without its compression suffix, and that suffix's codec."""
    name = os.fsdecode(path).lower()
    for codec, (suffixes, _) in _CODECS.items():
        if name.endswith(suffixes):
            return name.rpartition(".")[0], codec
    return name, None


@contextmanager
def wrap_corruption_errors(get_subject: Callable[[], str]) -> Iterator[None]:
    """Convert a decompressor's error for corrupt data to a ValueError about `get_subject()`."""
    try:
        yield
    except Exception as error:
        # The codecs are imported on demand, and one that was never imported has not raised.
        classes = [getattr(sys.modules.get(key), name, ()) for key, name in _CODEC_ERRORS.items()]
        is_io_error = isinstance(error, OSError) and error.errno is not None
        if is_io_error or not isinstance(error, (OSError, EOFError, zlib.error, *classes)):
            raise
        raise ValueError(f"{get_subject()} is truncated or corrupt: {error}") from None


@contextmanager
def open_decompressed(
    path: Path, member: str | None
) -> Iterator[tuple[BufferedReader, int | None]]:
    """Yield the decompressed content, and its byte count if that is known without reading it."""
    with ExitStack() as stack:
        file: Any = stack.enter_context(open(path, "rb"))
        byte_count = os.path.getsize(path) if os.path.isfile(path) else None
        if file.peek(4).startswith((b"PK\3\4", b"PK\5\6")):
            try:
                file, byte_count = _open_member(file, member, stack)
            except RuntimeError as error:  # Encryption, or an unsupported version or compression.
                raise ValueError(f"the archive cannot be extracted: {error}") from None
        elif member is not None:
            raise ValueError(f"member={member!r} was passed, but the file is not a zip archive")
        content = decompress_stream(file, stack)
        yield content, byte_count if content is file else None


def decompress_stream(file: Any, stack: ExitStack) -> Any:
    """Wrap a buffered `file` in the decompressor for its signature, if it has one."""
    if not file.seekable():
        # peek() makes one read, which may be short on a pipe. Reads of a buffered file are not.
        file = stack.enter_context(BufferedReader(file))
    for codec, (_, signature) in _CODECS.items():
        if re.match(signature, file.peek(10)):
            file = stack.enter_context(_open_decompressor(codec, file))
    return file


def _open_decompressor(codec: str, file: IO[bytes]) -> Any:
    module = importlib.import_module(f"compression.{codec}")
    match codec:
        case "bz2":
            return BufferedReader(_MultiStreamReader(file, module.BZ2Decompressor))
        case "lzma":
            factory = partial(module.LZMADecompressor, module.FORMAT_XZ)
            return BufferedReader(_MultiStreamReader(file, factory))
        case "zstd":  # The default limit rejects the window of `zstd --long=31`.
            return module.open(file, options={module.DecompressionParameter.window_log_max: 31})
    return module.open(file)


class _MultiStreamReader(RawIOBase):
    """Decompresses concatenated streams, skipping the NUL padding between them.

    BZ2File and LZMAFile report end of file at padding, or at a corrupt stream after the first.
    """

    def __init__(self, file: IO[bytes], create_decompressor: Callable[[], Any]) -> None:
        self._file, self._create_decompressor = file, create_decompressor
        self._decompressor = create_decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer) -> int:
        view, data = memoryview(buffer).cast("B"), b""
        while view and not data:
            block = b""
            if self._decompressor.eof:
                block = self._decompressor.unused_data
                while not (block := block.lstrip(b"\0")):
                    if not (block := self._file.read(DEFAULT_BUFFER_SIZE)):
                        return 0
                self._decompressor = self._create_decompressor()
            elif self._decompressor.needs_input:
                block = self._file.read(DEFAULT_BUFFER_SIZE)
                if not block:
                    raise EOFError("the compressed data ends before its end-of-stream marker")
            data = self._decompressor.decompress(block, len(view))
        view[: len(data)] = data
        return len(data)


def _open_member(file: IO[bytes], member: str | None, stack: ExitStack) -> tuple[IO[bytes], int]:
    import zipfile

    archive = stack.enter_context(zipfile.ZipFile(file))
    names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)\.[^./]", name)]
    if member is None and len(names) == 1:
        (member,) = names
    if member is None or member not in names:
        raise ValueError(
            f"the archive contains {format_items(names) or 'no files'}: choose one with member="
        )
    entry = archive.getinfo(member)
    if not 0 <= entry.header_offset < file.seek(0, os.SEEK_END):
        raise zipfile.BadZipFile(f"{member} lies outside the archive")
    return stack.enter_context(archive.open(member)), entry.file_size


@contextmanager
def open_compressed_writer(path: Path) -> Iterator[IO[bytes]]:
    """Yield a file to write atomically, compressed according to the suffix of `path`."""
    _, codec = split_compression_suffix(path)
    with open_atomic(path) as file, _open_compressor(codec, file, path) as compressor:
        yield compressor


def _open_compressor(codec: str | None, file: IO[bytes], path: Path) -> Any:
    if codec is None:
        return nullcontext(file)
    module = importlib.import_module(f"compression.{codec}")
    match codec:
        case "gzip":  # The header stores a file name, which must not be the temporary file's.
            return module.GzipFile(path, "wb", fileobj=file)
        case "zstd":
            return module.open(file, "wb", options={module.CompressionParameter.checksum_flag: 1})
    return module.open(file, "wb")

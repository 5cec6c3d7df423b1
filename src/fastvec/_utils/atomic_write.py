"""Atomic file output: a path is replaced only by a complete, synced file."""

import errno
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import BinaryIO

from .typing import Path

_MAX_SYMLINK_DEPTH = 40


def resolve_output(path: Path) -> str | int:
    """Return the real path or the file descriptor that `path` names. Raise if it is unwritable."""
    if (descriptor := _find_descriptor(os.fsdecode(path))) is not None:
        os.stat(path)  # Raises if the descriptor is closed.
        return descriptor
    target = os.path.realpath(os.fsdecode(path))
    exists = os.path.exists(target)
    if not os.path.basename(path) or (exists and not os.path.isfile(target)):
        raise (IsADirectoryError if os.path.isdir(target) else OSError)(
            f"cannot write {os.fspath(path)!r}: it is not a regular file"
        )
    # A rename ignores the target's permissions, and os.access ignores them for root.
    if exists and not (os.access(target, os.W_OK) and os.stat(target).st_mode & 0o222):
        raise PermissionError(errno.EACCES, "the file is read-only", os.fspath(path))
    return target


def _find_descriptor(path: str) -> int | None:
    """Return N if `path` resolves through /dev/fd/N, as /dev/stdout does."""
    for _ in range(_MAX_SYMLINK_DEPTH):
        directory, name = os.path.split(path)
        if name.isdecimal() and os.path.realpath(directory) == os.path.realpath("/dev/fd"):
            return int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(directory, os.readlink(path))
    return None


def flush_and_fsync(file: BinaryIO) -> None:
    """Flush `file` and wait until its data is on disk."""
    file.flush()
    os.fsync(file.fileno())


@contextmanager
def open_atomic(path: Path) -> Iterator[BinaryIO]:
    """Yield a seekable file that atomically replaces `path` if the block succeeds."""
    with open_atomic_group([path]) as (file,):
        yield file


@contextmanager
def open_atomic_group(paths: Sequence[Path]) -> Iterator[list[BinaryIO]]:
    """Yield a seekable file per path. No path is replaced until every file is synced."""
    targets = [resolve_output(path) for path in paths]
    with ExitStack() as stack:
        files = [
            stack.enter_context(_open_temporary(path, target))
            for path, target in zip(paths, targets, strict=True)
        ]
        yield files
        renames = []
        for file, target in zip(files, targets, strict=True):
            if isinstance(target, str):
                flush_and_fsync(file)
                file.close()
                renames.append((file.name, target))
        for file, target in zip(files, targets, strict=True):
            if isinstance(target, int):
                _copy_to_descriptor(file, target)
        for temporary_path, target in renames:
            os.replace(temporary_path, target)


@contextmanager
def _open_temporary(path: Path, target: str | int) -> Iterator[BinaryIO]:
    if isinstance(target, int):
        import tempfile

        with tempfile.TemporaryFile() as spool:
            yield spool
        return
    temporary_path = os.path.join(os.path.dirname(target), f".fastvec-{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary_path, "xb") as file:
            with suppress(FileNotFoundError):
                _copy_permissions(os.stat(target), file)
            yield file
    except BaseException as error:
        with suppress(OSError):
            os.remove(temporary_path)
        if isinstance(error, OSError) and error.filename == temporary_path:
            error.filename = os.fspath(path)
        raise


def _copy_permissions(status: os.stat_result, file: BinaryIO) -> None:
    if hasattr(os, "fchown"):
        # Separate calls, because a non-root user may change the group but not the owner.
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):
                os.fchown(file.fileno(), owner, group)
    os.fchmod(file.fileno(), stat.S_IMODE(status.st_mode))


def _copy_to_descriptor(file: BinaryIO, descriptor: int) -> None:
    """Write through the descriptor itself, which preserves its offset and append mode."""
    import shutil

    file.seek(0)
    with open(descriptor, "wb", closefd=False) as destination:
        shutil.copyfileobj(file, destination)

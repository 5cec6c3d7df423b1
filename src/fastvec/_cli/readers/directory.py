"""Lists a directory's input files."""

import errno
import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import PurePath

from ..._storage.container import MAGIC
from ..._utils.compression import open_decompressed
from ..writers import PARQUET_COLUMNS, TERMS_SUFFIX
from .parquet import import_parquet

# The start of a model file, or the header of a word2vec file.
_OUTPUT_SIGNATURE = re.compile(re.escape(MAGIC) + rb"|\d+ \d+\n")


def list_files(directory: str, outputs: Collection[str]) -> list[str]:
    """List files recursively in name order, without hidden files and fastvec's outputs."""
    root = PurePath(os.path.realpath(directory))
    output_paths = {os.path.realpath(path) for path in outputs}
    paths = _walk_directory(directory, root, {root, *root.parents})
    return [path for path, real_path in paths if not _is_output(path, real_path in output_paths)]


def _walk_directory(
    directory: str, real_directory: PurePath, visited: set[PurePath]
) -> Iterator[tuple[str, str]]:
    """Yield each file's path and real path. Each directory is visited once, which ends cycles."""
    for entry in sorted(os.scandir(directory), key=lambda entry: entry.name):
        if entry.name.startswith("."):
            continue
        real_path = os.path.join(real_directory, entry.name)
        try:
            if entry.is_symlink():
                real_path = os.path.realpath(entry, strict=True)
        except OSError as error:
            if error.errno == errno.ELOOP:
                continue
            raise
        if not entry.is_dir():
            yield entry.path, real_path
        elif (subdirectory := PurePath(real_path)) not in visited:
            visited.add(subdirectory)
            yield from _walk_directory(entry.path, subdirectory, visited)


def _is_output(path: str, will_be_replaced: bool) -> bool:
    """Whether fastvec wrote `path`. Any other file stays an input, so it cannot be replaced."""
    name = path.lower()
    if name.endswith((".npz", TERMS_SUFFIX, ".fastvec")):
        return True
    with suppress(ValueError, OSError, EOFError):
        if name.endswith(".parquet"):
            return bool(import_parquet().read_schema(path).names == PARQUET_COLUMNS)
        if will_be_replaced:
            with open_decompressed(path, None) as (file, _):
                return bool(_OUTPUT_SIGNATURE.match(file.read(64)))
    return False

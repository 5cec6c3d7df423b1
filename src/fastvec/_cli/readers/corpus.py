"""Resolves a command's inputs to files and formats, and reads their documents in order."""

import codecs
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from io import TextIOWrapper
from itertools import batched, chain
from typing import IO, Any

from ..._utils import compression
from ..._utils.errors import format_items, import_optional, warn
from .columns import ColumnSelector, Document, ReaderOptions
from .csv import check_no_header, read_csv
from .directory import list_files
from .jsonl import read_json
from .parquet import read_parquet
from .text import read_document, read_lines

STANDARD_INPUT = "-"
FORMATS = ("text", "files", "csv", "tsv", "json", "jsonl", "parquet")
_SUFFIXES = {
    "csv": (".csv",),
    "tsv": (".tsv", ".tab"),
    "json": (".json",),
    "jsonl": (".jsonl", ".ndjson"),
    "parquet": (".parquet", ".pq"),
    "archive": (".tar", ".tgz", ".tbz", ".tbz2", ".txz", ".tzst", ".zip", ".xls", ".xlsx", ".ods"),
}
# The names that Hadoop, Spark, Hive and Dask use in a partitioned dataset.
_MARKER_NAME = re.compile(r"_(SUCCESS|temporary|(common_|spark_)?metadata|(started|committed)_\w+)")
_PARTITION_NAME = re.compile(r"(part[-.]([mr]-)?\d+|\d+\.part|\d{6}_\d{1,2}(_copy_\d+)?)\b.*")
_BATCH_SIZE = 1 << 8


class Corpus(ExitStack):
    """Re-iterable documents. Each iteration reads the inputs again, up to `pass_count` times."""

    def __init__(
        self,
        inputs: Sequence[str],
        options: ReaderOptions,
        *,
        outputs: Collection[str] = (),
        stored_columns: Sequence[str] = (),
        pass_count: int = 1,
        show_progress: bool = False,
    ) -> None:
        super().__init__()
        if inputs.count(STANDARD_INPUT) > 1:
            raise ValueError("standard input can be read only once")
        codecs.lookup(options.encoding)
        self._options, self._pass_count = options, pass_count
        self._sources = [
            source for path in inputs for source in _resolve_input(path, options, outputs)
        ]
        self.paths = [path for path, _ in self._sources]
        self.formats = {format for _, format in self._sources}
        self.selector = ColumnSelector(options.columns, stored_columns)
        self._spools: dict[str, IO[bytes]] = {}
        self._document_count: int | None = None
        self._progress_bar = self._open_progress_bar() if show_progress else None

    @property
    def summary(self) -> str:
        columns = list(dict.fromkeys(chain.from_iterable(self.selector.selections)))
        formats = self.formats
        origins = [f"column {format_items(columns)}"] if columns else []
        origins += ["plain lines"] * ("text" in formats) + ["whole files"] * ("files" in formats)
        origin = f" from {' and '.join(origins)}" if origins else ""
        return f"{self._document_count:,} document{'s' * (self._document_count != 1)}{origin}"

    def __iter__(self) -> Iterator[Document]:
        return chain.from_iterable(self._read_batches())

    def _open_progress_bar(self) -> Any:
        is_sized = all(path != STANDARD_INPUT and os.path.isfile(path) for path in self.paths)
        total = self._pass_count * sum(map(os.path.getsize, self.paths)) if is_sized else None
        tqdm = import_optional("tqdm", "tqdm", "a progress bar").tqdm
        unit = "B" if is_sized else " documents"
        return self.enter_context(tqdm(total=total, unit=unit, unit_scale=True, leave=False))

    def _read_batches(self) -> Iterator[tuple[Document, ...]]:
        document_count, bar = 0, self._progress_bar
        for path, format in self._sources:
            with _add_file_context(path, self._options.encoding), ExitStack() as stack:
                file, start = self._open_file(path, stack), 0 if bar is None else bar.n
                documents = self._read_documents(file, format, stack)
                for batch in batched(documents, _BATCH_SIZE, strict=False):
                    document_count += len(batch)
                    if bar is not None:
                        bar.update(start + file.tell() - bar.n if bar.total else len(batch))
                    yield batch
        if self._document_count not in (None, document_count):
            raise ValueError("the input changed while it was being read")
        self._document_count = document_count

    def _open_file(self, path: str, stack: ExitStack) -> IO[bytes]:
        if path not in self._spools:
            source = 0 if path == STANDARD_INPUT else path
            file = stack.enter_context(open(source, "rb", closefd=source != 0))  # noqa: SIM115
            if self._pass_count == 1 or (source != 0 and file.seekable()):
                return file
            self._spools[path] = _spool_stream(file, self)
        descriptor = self._spools[path].fileno()
        os.lseek(descriptor, 0, os.SEEK_SET)
        return stack.enter_context(open(descriptor, "rb", closefd=False))

    def _read_documents(self, file: IO[bytes], format: str, stack: ExitStack) -> Iterable[Document]:
        options = replace(self._options, format=format)
        content = compression.decompress_stream(file, stack)
        if format == "parquet":
            seekable = file if content is file else _spool_stream(content, stack)
            return read_parquet(seekable, options, self.selector)
        newline = None if format == "files" else ""
        text = stack.enter_context(TextIOWrapper(content, options.encoding, newline=newline))
        if format == "files":
            return [read_document(text)]
        is_csv = format in ("csv", "tsv")
        lines = read_lines(text, options.skip_lines, is_csv)
        if format == "text" and not self._options.format and self.selector.stored:
            return check_no_header(lines, self.selector.stored)
        read_table = read_csv if is_csv else read_json
        return lines if format == "text" else read_table(lines, options, self.selector)


def _spool_stream(stream: IO[bytes], stack: ExitStack) -> IO[bytes]:
    import shutil
    import tempfile

    spool = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(stream, spool)
    spool.flush()
    return spool


@contextmanager
def _add_file_context(path: str, encoding: str) -> Iterator[None]:
    name = "standard input" if path == STANDARD_INPUT else path
    with compression.wrap_corruption_errors(lambda: name):
        try:
            yield
        except UnicodeError as error:
            raise ValueError(
                f"{name} is not {encoding} text ({getattr(error, 'reason', error)}). Pass its "
                "--encoding, such as cp1252 or utf-16, or save it as UTF-8 text or CSV."
            ) from None
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None


def _resolve_input(
    path: str, options: ReaderOptions, outputs: Collection[str]
) -> list[tuple[str, str]]:
    """Return an input's files, each with its format."""
    if path != STANDARD_INPUT and os.path.isdir(path):
        paths = list_files(path, outputs)
        format = options.format or _infer_directory_format(path, paths, options)
        if format != "files":  # An empty partition has no header.
            paths = [file for file in paths if not _is_marker(file, path) and _has_content(file)]
    else:
        if path != STANDARD_INPUT:
            os.stat(path)
        default = "csv" if options.has_table_flags else "text"
        paths, format = [path], options.format or _get_suffix_format(path) or default
    if format == "archive":
        raise ValueError(f"{path} is an archive or a workbook: extract it, or save it as CSV")
    if format in ("text", "files") and options.has_table_flags:
        raise ValueError(f"--format {format} has no columns, header, delimiter or quotes")
    if format == "files" and options.skip_lines:
        raise ValueError("--skip-lines does not apply to --format files")
    return [(file_path, format) for file_path in paths]


def _infer_directory_format(directory: str, paths: list[str], options: ReaderOptions) -> str:
    """Return "files", unless the flags or the file names indicate a partitioned dataset."""
    names = [os.path.basename(path) for path in paths]
    formats = {_get_suffix_format(name) for name in names}
    message = (
        f"{directory} is a directory. To read the rows of its files, pass their --format, such as "
        "text, csv or parquet. To read each file as one document, pass --format files."
    )
    if (
        options.has_table_flags
        or options.skip_lines
        or "parquet" in formats
        or (formats and None not in formats)
        or any(map(_PARTITION_NAME.fullmatch, names))
        or any(_is_marker(path, directory) for path in paths)
    ):
        raise ValueError(message)
    if formats - {None}:
        warn(message)
    return "files"


def _is_marker(path: str, directory: str) -> bool:
    """Whether `path`, which starts with `directory`, is a marker or is in a marker directory."""
    return any(map(_MARKER_NAME.fullmatch, path.removeprefix(directory).split(os.sep)))


def _has_content(path: str) -> bool:
    """Whether the file is non-empty after decompression."""
    if not os.path.getsize(path):
        return False
    with _add_file_context(path, "utf-8"), open(path, "rb") as file, ExitStack() as stack:
        return bool(compression.decompress_stream(file, stack).read(1))


def _get_suffix_format(path: str) -> str | None:
    name, _ = compression.split_compression_suffix(path)
    return next((format for format, suffixes in _SUFFIXES.items() if name.endswith(suffixes)), None)

"""Writes a matrix, its terms and its model as one atomic group of files."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, BinaryIO

import numpy as np
from scipy import sparse

from .. import HashingVectorizer
from .._estimators.base.estimator import write_estimator
from .._utils.atomic_write import flush_and_fsync, open_atomic_group, resolve_output
from .._utils.errors import import_optional
from .._utils.thread_pool import split_range
from .._utils.typing import Matrix
from .readers.columns import Document
from .readers.parquet import import_parquet

TERMS_SUFFIX = ".terms.json"
PARQUET_COLUMNS = ["row", "term", "value"]
# A batch ends at either limit. An n-gram count is bounded by the characters or tokens it spans.
_MAX_BATCH_ROWS = 100_000
_MAX_BATCH_NGRAMS = 1 << 22
_MAX_ROW_GROUP_ENTRIES = 1 << 19


def check_outputs(outputs: Sequence[str], inputs: Iterable[str | int]) -> None:
    """Raise, before any work, if an output is unwritable or would replace an input."""
    if len({os.path.normcase(os.path.realpath(path)) for path in outputs}) < len(outputs):
        raise ValueError(f"the outputs need different names: {', '.join(outputs)}")
    for path in outputs:
        if isinstance(target := resolve_output(path), str):
            directory = os.path.dirname(target)
            if not (os.path.isdir(directory) and os.access(directory, os.W_OK)):
                raise ValueError(f"cannot write {path}: its directory is missing or read-only")
    if existing := {_get_file_id(path): path for path in outputs if os.path.isfile(path)}:
        for source in inputs:
            if path := existing.get(_get_file_id(source), ""):
                raise ValueError(f"{path} is an input, so it cannot also be an output")


def _get_file_id(file: str | int) -> tuple[int, int]:
    status = os.stat(file)
    return status.st_dev, status.st_ino


class MatrixWriter:
    """Writes OUT.npz with OUT.terms.json, or OUT.parquet; and the model, if it has a path."""

    def __init__(self, vectorizer: Any, path: str, model_path: str | None = None) -> None:
        stem, suffix = os.path.splitext(path)
        if suffix.lower() not in (".npz", ".parquet"):
            raise ValueError(f"--output must end in .npz or .parquet, got {path}")
        self.is_parquet = suffix.lower() == ".parquet"
        if self.is_parquet:
            import_parquet()
        self.has_terms = not isinstance(vectorizer, HashingVectorizer)
        self._vectorizer = vectorizer
        self._matrix_paths = [path] if self.is_parquet else [path, stem + TERMS_SUFFIX]
        self._model_paths = [model_path] if model_path else []
        self.paths = self._matrix_paths + self._model_paths

    def transform_batches(self, documents: Iterable[Document]) -> Iterator[Matrix]:
        """Transform `documents` in batches whose entry count is bounded."""
        min_n, max_n = self._vectorizer.ngram_range
        max_length = _MAX_BATCH_NGRAMS // (max_n - min_n + 1)
        batch, length = [], 0
        for document in documents:
            batch.append(document)
            length += len(document or "")
            if length >= max_length or len(batch) == _MAX_BATCH_ROWS:
                yield self._vectorizer.transform(batch)
                batch, length = [], 0
        yield self._vectorizer.transform(batch)

    def write_outputs(
        self, batches: Iterable[Matrix], get_metadata: Callable[[], dict[str, Any]] = dict
    ) -> str:
        """Write and commit every output, and return a summary."""
        paths = self._matrix_paths[: 1 + self.has_terms]
        with open_atomic_group(paths + self._model_paths) as files:
            if self.is_parquet:
                shape = self._write_parquet(files[0], batches)
            else:
                shape = self._write_npz(files[: len(paths)], *batches)
            if self._model_paths:
                write_estimator(self._vectorizer, files[-1], get_metadata())
        for stale_path in self._matrix_paths[len(paths) :]:
            with suppress(FileNotFoundError):  # These terms describe a previous matrix.
                os.remove(stale_path)
        return f"{' and '.join(paths)}: {shape[0]:,} x {shape[1]:,}"

    def _write_npz(self, files: list[BinaryIO], matrix: Matrix) -> tuple[int, int]:
        sparse.save_npz(files[0], matrix, compressed=False)
        if self.has_terms:
            # Materialize the terms while the matrix is synced.
            with ThreadPoolExecutor(1) as executor:
                future = executor.submit(flush_and_fsync, files[0])
                terms = self._vectorizer.get_feature_names_out().tolist()
                # ASCII-only JSON decodes identically in every locale.
                files[1].write(json.dumps(terms, separators=(",\n", ":")).encode())
            future.result()
        return matrix.shape

    def _write_parquet(self, file: BinaryIO, batches: Iterable[Matrix]) -> tuple[int, int]:
        arrow = import_optional("pyarrow", "pyarrow", "Parquet")
        terms, empty, row_count = None, self._vectorizer.transform([]), 0
        if self.has_terms:
            # Parquet strings are UTF-8, which cannot represent a lone surrogate.
            names = self._vectorizer.get_feature_names_out()
            encoded = (name.encode(errors="backslashreplace") for name in names)
            terms = arrow.array(encoded, arrow.large_string(), size=len(names))
        term_type = arrow.int32() if terms is None else terms.type
        types = [arrow.int64(), term_type, arrow.from_numpy_dtype(empty.dtype)]
        schema = arrow.schema(zip(PARQUET_COLUMNS, types, strict=True))
        with import_parquet().ParquetWriter(file, schema) as writer:
            for matrix in batches:
                rows = np.repeat(np.arange(matrix.shape[0]) + row_count, np.diff(matrix.indptr))
                for entries in split_range(matrix.nnz, _MAX_ROW_GROUP_ENTRIES):
                    indices = matrix.indices[entries]
                    term = indices if terms is None else terms.take(indices)
                    writer.write_table(
                        arrow.table([rows[entries], term, matrix.data[entries]], schema=schema)
                    )
                row_count += matrix.shape[0]
            # Trailing empty rows have no entries, so the row count must be stored.
            writer.add_key_value_metadata({"shape": json.dumps([row_count, empty.shape[1]])})
        return row_count, empty.shape[1]

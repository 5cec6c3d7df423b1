"""Reads Parquet with pyarrow."""

from collections.abc import Iterator
from typing import IO, Any

from ..._utils.errors import import_optional
from .columns import ColumnSelector, Document, ReaderOptions, convert_value, join_documents

_BATCH_SIZE = 1 << 10
# Without a buffer size, pyarrow reads a row group's entire column at once.
_BUFFER_SIZE = 1 << 20


def import_parquet() -> Any:
    return import_optional("pyarrow.parquet", "pyarrow", "Parquet")


def read_parquet(
    file: IO[bytes], options: ReaderOptions, selector: ColumnSelector
) -> Iterator[Document]:
    parquet, arrow = import_parquet(), import_optional("pyarrow", "pyarrow", "Parquet")
    if options.skip_lines or options.no_header:
        raise ValueError("--skip-lines and --no-header do not apply to Parquet")
    try:
        table = parquet.ParquetFile(file, pre_buffer=False, buffer_size=_BUFFER_SIZE)
        # pandas stores an unnamed index under this prefix.
        names = [name for name in table.schema_arrow.names if not name.startswith("__index_level_")]
        names = [names[index] for index in selector.select_indices(names)]
        for batch in table.iter_batches(_BATCH_SIZE, columns=names, use_threads=False):
            columns = [
                _convert_column(arrow, batch[name], name, options.encoding) for name in names
            ]
            if len(columns) == 1:
                yield from columns[0]
            else:
                yield from map(join_documents, zip(*columns, strict=True))
    except arrow.ArrowNotImplementedError as error:
        raise ValueError(f"unsupported Parquet data: {error}") from None


def _convert_column(arrow: Any, array: Any, name: str, encoding: str) -> list[Any]:
    types = arrow.types
    if types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if types.is_struct(array.type) or types.is_map(array.type):
        raise ValueError(f"column {name!r} has type {array.type}, not text or a list of tokens")
    if types.is_nested(array.type):
        return [convert_value(_decode_value(row, encoding), name) for row in array.to_pylist()]
    if "binary" in str(array.type):  # Also large_binary, binary_view and fixed_size_binary.
        return [_decode_value(value, encoding) for value in array.to_pylist()]
    if types.is_floating(array.type):  # Converts NaN to null.
        array = arrow.array(array.to_pylist(), array.type, from_pandas=True)
    return list(array.cast(arrow.large_string()).to_pylist())


def _decode_value(value: Any, encoding: str) -> Any:
    if isinstance(value, list):
        return [_decode_value(token, encoding) for token in value]
    return value.decode(encoding) if isinstance(value, bytes) else value

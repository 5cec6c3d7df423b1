"""Reads JSON Lines and JSON."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, chain, islice
from typing import Any

from .columns import ColumnSelector, Document, ReaderOptions, join_fields, normalize_name

# The number of records whose keys are collected before the columns are selected.
_BATCH_SIZE = 1 << 10
_RECORD_HINTS = {
    "jsonl": "For one array of those, pass --format json.",
    "json": 'An array may be a table row or a token list, so write {"text": "red fox"} or '
    '{"text": ["red", "fox"]}.',
}
# Numbers keep their source text. NaN is how Python writes a missing value.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda name: None if name == "NaN" else name
)


def read_json(
    lines: Iterator[str], options: ReaderOptions, selector: ColumnSelector
) -> Iterator[Document]:
    """Read JSON Lines or, with the "json" format, also an array of records or object of columns."""
    remaining = (entry for entry in enumerate(lines, options.skip_lines + 1) if entry[1].strip())
    head = list(islice(remaining, 2))
    numbered_lines = chain(head, remaining)
    if options.format == "jsonl" or not head or (len(head) == 2 and _is_complete_value(head[0][1])):
        values = ((number, _parse_json(line, [number])) for number, line in numbered_lines)
        return _convert_records(values, "line", options, selector)
    line_numbers, texts = zip(*numbered_lines, strict=True)
    value = _parse_json("\n".join(texts), line_numbers)
    if isinstance(value, dict):
        value = _split_object(value, selector)
    records = value if isinstance(value, list) else [value]
    return _convert_records(enumerate(records, 1), "record", options, selector)


def _is_complete_value(line: str) -> bool:
    try:
        _DECODER.decode(line)
    except json.JSONDecodeError, RecursionError:
        return False
    return True


def _parse_json(text: str, line_numbers: Sequence[int]) -> Any:
    """`line_numbers` contains the number in the file of each line of `text`."""
    try:
        return _DECODER.decode(text)
    except (json.JSONDecodeError, RecursionError) as error:
        line_number = line_numbers[getattr(error, "lineno", 1) - 1]
        raise ValueError(
            f"line {line_number:,} is not JSON ({getattr(error, 'msg', 'nested too deeply')}). "
            "--format jsonl reads one value per line, and --format json one value per file."
        ) from None


def _split_object(table: dict[str, Any], selector: ColumnSelector) -> list[dict[str, Any]]:
    """Return the records of a top-level object, which is one record or a table of columns."""
    names = list(table)
    selected = [table[names[index]] for index in selector.find_indices(names)]
    if not any(isinstance(value, list | dict) for value in selected):
        return [table]
    columns = list(table.values())
    # pandas' to_json() writes each column as an object whose keys are the row indices.
    if all(isinstance(column, dict) and all(map(str.isdecimal, column)) for column in columns):
        keys = dict.fromkeys(chain.from_iterable(columns))
        columns = [[column.get(key) for key in keys] for column in columns]
    if not all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
        raise ValueError(
            "the object's values are not arrays of equal length, so they are not columns. To "
            "read it as one record, pass --format jsonl."
        )
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _convert_records(
    records: Iterable[tuple[int, Any]], unit: str, options: ReaderOptions, selector: ColumnSelector
) -> Iterator[Document]:
    """Convert numbered objects and strings. The columns are the union of the objects' keys."""
    keys: dict[str, str] = {}
    columns, number = list(selector.requested), 0
    for batch in batched(records, _BATCH_SIZE, strict=False):
        objects = (record for _, record in batch if isinstance(record, dict))
        for key in dict.fromkeys(chain.from_iterable(objects)):
            keys.setdefault(normalize_name(key), key)
        if not selector.requested and (names := list(keys.values())):
            previous, columns = columns, [names[index] for index in selector.find_indices(names)]
            if previous and previous != columns:
                raise ValueError(f"only later records have {columns[0]!r}. Choose with --column.")
        for number, record in batch:
            try:
                if isinstance(record, dict):
                    yield join_fields(record, columns)
                elif record is None or isinstance(record, str):
                    yield record
                else:
                    hint = _RECORD_HINTS[str(options.format)]
                    raise ValueError(f"expected an object or a string. {hint}")
            except ValueError as error:
                raise ValueError(f"{unit} {number:,}: {error}") from None
    # Writers omit null values, so a requested key may first occur in the last record.
    if columns and number:
        selector.select_indices(list(keys.values()))

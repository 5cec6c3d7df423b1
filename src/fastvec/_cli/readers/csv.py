"""Reads CSV and TSV with the `csv` module. An ambiguous file is an error that names a flag."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

from .columns import AmbiguousColumnError, ColumnSelector, ReaderOptions

_DELIMITERS = ",;\t|"
_DELIMITER_DIRECTIVE = re.compile(r'"?sep=([^"])"?\s*', re.IGNORECASE)
_HEADER_HINT = "If there is no header, pass --no-header; to skip a preamble, --skip-lines N."
_QUOTE_HINT = "If quotes are ordinary text, pass --no-quotes."
_ESCAPE_HINT = "If they are escaped as \\\", pass --escapechar '\\'."


def read_csv(
    lines: Iterator[str], options: ReaderOptions, selector: ColumnSelector
) -> Iterator[str]:
    delimiter = options.delimiter
    preamble_length, blank_line_count = options.skip_lines, 0
    for first_line in lines:
        if directive := _DELIMITER_DIRECTIVE.fullmatch(first_line):
            delimiter = delimiter or directive[1]
        elif first_line.strip() or (options.no_header and "\t" in first_line):
            break
        else:
            blank_line_count += 1
        preamble_length += 1
    else:
        if options.no_header:
            return
        raise ValueError("the file is empty, but a table needs a header")
    csv.field_size_limit(2**31 - 1)
    delimiter = delimiter or _find_delimiter(first_line, options, selector)
    delimiter_hint = f"If the delimiter is not {delimiter!r}, pass --delimiter."
    reader = _create_reader(first_line, lines, delimiter, options, strict=True)
    line_count = 0

    def create_row_error(problem: str) -> ValueError:
        return ValueError(f"the row on line {preamble_length + line_count + 1:,} has {problem}")

    try:
        names = first_row = next(reader)
        width, rows = len(first_row), reader
        if options.no_header:
            names = [str(number) for number in range(1, width + 1)]
            rows = chain([[]] * blank_line_count, [first_row], reader)
        else:
            line_count = reader.line_num
        indices = selector.select_indices(names, allow_single=options.no_header)
        first_data_width = 0
        for row in rows:
            if len(row) < 2 and not "".join(row).strip():
                if width == 1:
                    yield "".join(row)
            else:
                first_data_width = first_data_width or len(row)
                # An unquoted delimiter also adds a field, so trailing ones must be consistent.
                if len(row) != width and not (
                    len(row) == first_data_width and _matches_width(row, width)
                ):
                    hint = "To read entire lines, pass --format text --skip-lines 1."
                    raise create_row_error(
                        f"{len(row)} fields, expected {width}. Quote fields that contain "
                        f"{delimiter!r}. {delimiter_hint} {_QUOTE_HINT} {_ESCAPE_HINT} "
                        f"{hint if width == 1 else ''}"
                    )
                is_multiline = reader.line_num > line_count + 1
                if (
                    is_multiline
                    and not options.quotes
                    and _is_merged_rows(row, reader.dialect, width)
                ):
                    raise create_row_error(
                        "a quoted field whose lines each resemble a row. If it is one field, "
                        f"pass --quotes. {_QUOTE_HINT}"
                    )
                yield row[indices[0]] if len(indices) == 1 else "\n".join(row[i] for i in indices)
            line_count = reader.line_num
    except AmbiguousColumnError as error:
        raise ValueError(f"{error} {_HEADER_HINT} {delimiter_hint}") from None
    except csv.Error as error:
        if "new-line" in str(error):
            raise create_row_error("an unquoted carriage return. Remove or quote it.") from None
        raise create_row_error(
            f"an unmatched quote ({error}). {_QUOTE_HINT} {_ESCAPE_HINT} {delimiter_hint}"
        ) from None


def check_no_header(lines: Iterator[str], columns: Sequence[str]) -> Iterator[str]:
    """Return `lines`, unless the first non-blank one has a field or JSON key in `columns`."""
    head = []
    for line in lines:
        head.append(line)
        if line.strip():
            break
    separator = f'[{_DELIMITERS}"]'
    for name in columns:
        if re.search(
            rf"(?i)(^|{separator}) *{re.escape(name.strip())} *({separator}|$)", "".join(head[-1:])
        ):
            raise ValueError(
                f"the first line contains the model's column {name!r}. To read that column, pass "
                "--format csv, tsv, json or jsonl. To read entire lines, pass --format text."
            )
    return chain(head, lines)


def _create_reader(
    first_line: str, lines: Iterable[str], delimiter: str, options: ReaderOptions, strict: bool
) -> Any:
    return csv.reader(
        (line + "\n" for line in chain([first_line], lines)),
        delimiter=delimiter,
        escapechar=options.escapechar,
        quoting=csv.QUOTE_NONE if options.quotes is False else csv.QUOTE_MINIMAL,
        skipinitialspace=0 < first_line.count(delimiter) == first_line.count(f"{delimiter} "),
        strict=strict,
    )


def _find_delimiter(first_line: str, options: ReaderOptions, selector: ColumnSelector) -> str:
    """Return the one delimiter that splits the first line into fields with the text columns."""
    default = "\t" if options.format == "tsv" else ","
    if default == "\t" and (options.no_header or "\t" in first_line):
        return default
    splitting, matching = [], []
    for delimiter in _DELIMITERS:
        with suppress(csv.Error, AmbiguousColumnError):
            names = next(_create_reader(first_line, [], delimiter, options, strict=False))
            if len(names) > 1:
                splitting.append(delimiter)
                if not options.no_header:
                    selector.find_indices(names)
                matching.append(delimiter)
    if len(matching) > 1:
        raise ValueError(f"the delimiter is ambiguous. Choose with --delimiter from {matching}.")
    if matching:
        return matching[0]
    # The header is a single name, or the caller reports that the column is missing.
    return splitting[0] if splitting and default == "," else default


def _matches_width(fields: list[str], width: int) -> bool:
    """Whether there are `width` fields, apart from trailing delimiters."""
    return len(fields) >= width and not "".join(fields[width:]).strip()


def _is_merged_rows(row: list[str], dialect: Any, width: int) -> bool:
    """Whether `row` may be several rows that lie between two literal quotes."""
    delimiter = dialect.delimiter
    # Such a row may have extra delimiters in its text. In prose, a space follows each of them.
    separator = re.escape(delimiter) + ("" if dialect.skipinitialspace else "(?! )")
    lines = [line for line in delimiter.join(row).split("\n") if line.strip()]
    is_multi_row = width > 1 and len(lines) > 1
    return is_multi_row and all(
        _matches_width(line.split(delimiter), width) or len(re.split(separator, line)) >= width
        for line in lines
    )

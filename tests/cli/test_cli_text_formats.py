import gzip
import json
import os
import re
import sys
import threading
import tracemalloc
from compression import zstd

import pandas as pd
import pyarrow.parquet as pq
import pytest
from cli_helpers import (
    CSV,
    DOCUMENTS,
    JSONL,
    TEXT,
    TSV,
    assert_documents,
    get_error,
    run_command,
    write_file,
)
from cli_helpers import working_directory as working_directory

VALID_FILES = {
    "lines": ("a.txt", TEXT, ""),
    "no last line end": ("a.txt", TEXT[:-1], ""),
    "CRLF and BOM": ("a.txt", "\ufeff" + TEXT.replace("\n", "\r\n"), ""),
    "CR": ("a.txt", TEXT.replace("\n", "\r"), ""),
    "gzip": ("a.txt.gz", gzip.compress(TEXT.encode()), ""),
    "cp1252": ("a.txt", TEXT.encode("cp1252"), "--encoding cp1252"),
    "preamble over lines": ("a.txt", "Notes\n" + TEXT, "--skip-lines 1"),
    "csv": ("a.csv", CSV, ""),
    "uppercase": ("A.CSV", CSV.replace("id,text", "ID, Text "), ""),
    "a named column": ("a.csv", CSV.replace("text", "Body"), "--column BODY"),
    "Excel csv": ("a.csv", "\ufeff" + CSV.replace("\n", "\r\n"), ""),
    "doubled CRs": ("a.csv", CSV.replace("\n", "\r\r\n"), ""),
    "csv with CR": ("a.csv", CSV.replace("\n", "\r"), ""),
    "spaces before fields": ("a.csv", re.sub(r"(?m)^(\w+),", r"\1, ", CSV), ""),
    "semicolons": ("a.csv", TSV.replace("\t", ";"), ""),
    "another delimiter": ("a.csv", TSV.replace("\t", "~"), "--delimiter ~"),
    "blank last line": ("a.csv", CSV + "\n \n", ""),
    "double-spaced csv": ("a.csv", CSV.replace("\n", "\n\n"), ""),
    "sep directive": ("a.csv", "sep=~\n" + TSV.replace("\t", "~"), ""),
    "trailing delimiters": ("a.csv", CSV.replace("\n", ",\n").replace("text,", "text"), ""),
    "comma in a column name": (
        "a.csv",
        "id;Price, net;text\n" + "".join(f"1;2,5;{text}\n" for text in DOCUMENTS),
        "",
    ),
    "escapechar": ("a.csv", CSV.replace('""grey""', r"\"grey\""), "--escapechar \\"),
    "headerless tsv": ("a.tsv", TSV.partition("\n")[2], "--no-header --column 2"),
    "headerless csv": ("a.dat", CSV.partition("\n")[2], "--no-header --column 2"),
    "double-spaced jsonl": ("a.jsonl", JSONL.replace("\n", "\n\n"), ""),
    "jsonl named json": ("a.json", JSONL, ""),
    "json records": ("a.json", json.dumps([{"text": text} for text in DOCUMENTS], indent=1), ""),
    "json strings": ("a.json", json.dumps(DOCUMENTS), ""),
    "json columns": ("a.json", json.dumps({"text": DOCUMENTS, "label": [0] * 5}), ""),
    "pandas json": ("a.json", pd.DataFrame({"id": 1, "text": DOCUMENTS}).to_json(), ""),
    "blank lines above": ("a.csv", "\n\n" + CSV, ""),
    "preamble": ("a.csv", "My export\n\n" + CSV, "--skip-lines 1"),
    "one column": ("a.csv", 'note\n"Red fox, red"\n\n007\nNULL\na "grey" café\n', "--column note"),
    "csv by another name": ("a.dat", CSV, "--column text"),
    "zstd csv": ("a.csv.zstd", zstd.compress(CSV.encode()), ""),
    "gzipped csv": ("a.csv.gzip", gzip.compress(CSV.encode()), ""),
    "tsv": ("a.tsv", TSV, ""),
    "utf-16": ("a.tsv", TSV.encode("utf-16"), "--encoding utf-16"),
    "jsonl": ("a.jsonl", JSONL, ""),
    "jsonl with doubled CRs": ("a.jsonl", JSONL.replace("\n", "\r\r\n"), ""),
    "null": ("a.jsonl", JSONL.replace('""', "null"), ""),
    "NaN": ("a.jsonl", JSONL.replace('""', "NaN"), ""),
    "a missing key": ("a.jsonl", JSONL.replace(', "text": ""', ""), ""),
    "a key in uppercase": ("a.jsonl", JSONL.replace('"text": "007"', '"Text": "007"'), ""),
    "strings": ("a.ndjson", "\n".join(json.dumps(value) for value in DOCUMENTS), ""),
}


@pytest.mark.parametrize(("name", "content", "flags"), VALID_FILES.values(), ids=VALID_FILES)
def test_valid_file_yields_expected_documents(name, content, flags):
    write_file(name, content)
    assert_documents(f"{name} {flags}", DOCUMENTS)


INVALID_FILES = {
    "cp1252": ("a.txt", TEXT.encode("cp1252"), "--encoding"),
    "utf-16": ("a.csv", CSV.encode("utf-16"), "--encoding"),
    "utf-16 without BOM": ("a.txt", "red fox".encode("utf-16-le"), "--encoding"),
    "truncated gzip": ("a.txt.gz", gzip.compress(TEXT.encode())[:-9], "truncated or corrupt"),
    "empty": ("a.csv", "", "needs a header"),
    "an ambiguous column": ("a.csv", "id,body\n1,fox\n", "'id', 'body'"),
    "a repeated column": ("a.csv", "text,text\nred,fox\n", "more than one"),
    "a long row": ("a.csv", 'id,text\n1,"two\nlines"\n2,red, fox\n', "line 4 has 3"),
    "a short row": ("a.csv", "id,text\nfox\n", "line 2 has 1"),
    "an open quote": ("a.csv", 'id,text\n1,ok\n2,"red\n3,fox\n', "line 3 has an unmatched quote"),
    "a literal quote": ("a.tsv", 'id\ttext\n1\t"red" fox\n', "--no-quotes"),
    "two literal quotes": ("a.tsv", 'id\ttext\n1\t"red\n2\towl\n3\t5"\n', "--quotes"),
    "a lone CR": ("a.csv", "text\nred\rfox\n", "carriage return"),
    "a comma in one column": ("a.csv", "text\nred, fox\n", "--format text --skip-lines 1"),
    "ambiguous delimiter": ("a.csv", "text;a,text\nred;b,fox\n", "--delimiter"),
    "unquoted delimiter": ("a.csv", "text,label\nowl,0\nred, fox,\n", "line 3 has 3"),
    "backslash escapes": ("a.csv", 'id,text\n1,"she said \\"hi\\""\n', "--escapechar"),
    "single column": ("a.csv", "Acme\nGlobex Corp\nInitech Ltd\n", "--no-header"),
    "json object with tokens": ("a.json", '{"id": 1, "text": ["red"]}', "--format jsonl"),
    "truncated json": ("a.json", '[\n\n{"text": "red"},\n{"te', "line 4 is not JSON"),
    "a late key": ("a.jsonl", '{"id": "aa"}\n' * 1024 + '{"text": "fox"}', "only later records"),
    "corrupt zstd": (
        "a.txt.zst",
        zstd.compress(TEXT.encode())[:4] + TEXT.encode(),
        "truncated or corrupt",
    ),
    "a zstd archive": ("a.tzst", zstd.compress(b"notes"), "extract it"),
    "an archive": ("a.tar.gz", gzip.compress(b"notes"), "extract it"),
    "preamble": ("a.csv", "Export\n" + CSV, "--skip-lines"),
    "padded preamble": ("a.csv", "Export,\n" + CSV, "--skip-lines"),
    "preamble over semicolons": ("a.csv", "Export\nid;text\n1;fox\n", "--skip-lines"),
    "preamble over one column": ("a.csv", "Export\nnote\nred fox\n", "--skip-lines"),
    "no header": ("a.csv", "the red fox\nthe owl\n", "--no-header"),
    "broken JSON": ("a.jsonl", JSONL + "{oops\n", "line 6 is not JSON"),
    "a JSON array": ("a.jsonl", json.dumps([{"text": "fox"}]), "--format json"),
    "a nested value": ("a.jsonl", '{"text": {"en": "fox"}}', "line 1"),
    "not Parquet": ("a.parquet", CSV, "Parquet"),
}


@pytest.mark.parametrize(("name", "content", "expected"), INVALID_FILES.values(), ids=INVALID_FILES)
def test_invalid_file_error_names_file_and_cause(name, content, expected):
    write_file(name, content)
    message = get_error(f"vectorize {name} -o out.npz --save-model model")
    assert name in message
    assert expected in message


@pytest.mark.parametrize(
    ("name", "content", "flags", "documents"),
    [
        ("a.txt", "red\rfox\x0c\u2028\n\n", "", ["red\rfox\x0c\u2028", ""]),
        ("a.csv", 'text\r\n"red\r\nfox"\r\n#owl\r\n', "", ["red\nfox", "#owl"]),
        ("a.tsv", 'text\n"red\nfox"\n', "--no-quotes", ['"red', 'fox"']),
        ("a.csv", "text\n" + "x" * 200_000, "", ["x" * 200_000]),
        ("a.jsonl", '{"id": 1}\n{"text": 1.50}\n{"text": true}', "", ["", "1.50", "true"]),
        ("a.tsv", 'id\ttext\n1\t"red\n2\towl"\n', "--quotes", ["red\n2\towl"]),
        ("a.jsonl", '{"id": 1}\n' * 1024 + '{"A": "x"}', "--column a", [""] * 1024 + ["x"]),
    ],
    ids=[
        "inner CR",
        "quoted line break",
        "no quotes",
        "long field",
        "JSON scalars",
        "explicit quotes",
        "late key",
    ],
)
def test_rows_are_neither_split_nor_merged(name, content, flags, documents):
    write_file(name, content)
    assert_documents(f"{name} {flags}", documents)


@pytest.mark.parametrize("delimiter", [",", ", ", ";", "\t"])
@pytest.mark.parametrize("line_ending", ["\n", "\n\n", "\r\n"])
def test_rows_between_two_quotes_require_a_flag(delimiter, line_ending):
    content = 'id,text\n1,"red fox\n2,grey owl\n3,a pipe of 5"\n4,dog\n'
    write_file("a.csv", content.replace(",", delimiter).replace("\n", line_ending))
    assert re.search("line [23] .*--quotes.*--no-quotes", get_error("vectorize a.csv -o out.npz"))
    assert_documents("a.csv --no-quotes", ['"red fox', "grey owl", 'a pipe of 5"', "dog"])


@pytest.mark.parametrize("delimiter", [",", ", ", ";", "\t"])
@pytest.mark.parametrize("text", ["red fox", "grey owl", "pipe 5"])
def test_rows_with_extra_delimiters_between_two_quotes_require_a_flag(delimiter, text):
    content = 'id,text\n1,"red fox\n2,grey owl\n3,pipe 5"\n4,dog\n'.replace(",", delimiter)
    write_file("a.csv", content.replace(text, text.replace(" ", f"{delimiter} ")))
    assert re.search("line 2 .*--quotes.*--no-quotes", get_error("vectorize a.csv -o out.npz"))


def test_multiline_prose_with_commas_needs_no_flag():
    prose = "Well, the fox ran.\nThe owl, however, sat."
    write_file("a.csv", f'id,text\n1,"{prose}"\n')
    assert_documents("a.csv", [prose])


@pytest.mark.parametrize("content", ['[["red fox"],["owl"]]', '["red fox"]\n["owl"]\n'])
def test_json_array_record_error_shows_valid_records(content):
    write_file("a.json", content)
    message = get_error("vectorize a.json -o out.npz")
    assert '{"text": "red fox"} or {"text": ["red", "fox"]}' in message
    assert "--format" not in message


def test_multiline_fields_that_are_not_rows_need_no_flag():
    write_file("a.csv", 'id,text\n1,"red\n\nfox"\n2,"owl\n"\n')
    assert_documents("a.csv", ["red\n\nfox", "owl\n"])


def test_headerless_single_column_keeps_every_line():
    write_file("a.csv", "\nAcme\n\nGlobex Corp\n")
    assert_documents("a.csv --no-header", ["", "Acme", "", "Globex Corp"])


@pytest.mark.parametrize(("name", "header"), [("a.txt", ""), ("a.csv", "text\r")])
def test_cr_file_is_streamed(name, header):
    write_file(name, header + ("!" * 999 + "\r") * 30_000)
    run_command("vectorize in.txt -o out.parquet --method hashing")  # Imports the modules.
    tracemalloc.start()
    try:
        run_command(f"vectorize {name} -o out.parquet --method hashing --n-jobs 1")
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert json.loads(pq.read_metadata("out.parquet").metadata[b"shape"])[0] == 30_000
    assert peak_bytes < 25_000_000


@pytest.mark.skipif(sys.platform == "win32", reason="needs /dev/fd")
def test_gzip_pipe_with_one_byte_first_read():
    data = gzip.compress(TEXT.encode())
    read_descriptor, write_descriptor = os.pipe()

    def write_remainder():
        os.write(write_descriptor, data[1:])
        os.close(write_descriptor)

    run_command("vectorize in.txt -o out.npz")  # Imports the modules.
    os.write(write_descriptor, data[:1])
    threading.Timer(0.3, write_remainder).start()
    assert_documents(f"/dev/fd/{read_descriptor}", DOCUMENTS)
    os.close(read_descriptor)

import json
from pathlib import Path

import pandas as pd
import pytest
from cli_helpers import (
    CSV,
    DOCUMENTS,
    assert_documents,
    assert_output_matches,
    get_error,
    run_command,
    write_file,
)
from cli_helpers import working_directory as working_directory
from scipy import sparse

import fastvec

WRITERS = {
    "csv": lambda frame, name: frame.to_csv(name, index=False),
    "jsonl": lambda frame, name: frame.to_json(name, orient="records", lines=True),
    "json": lambda frame, name: frame.to_json(name, orient="records"),
    "parquet": lambda frame, name: frame.to_parquet(name),
}


def write_table(suffix, **columns):
    WRITERS[suffix](pd.DataFrame(columns), f"a.{suffix}")


@pytest.mark.parametrize("suffix", WRITERS)
def test_repeated_column_flag_joins_columns(suffix):
    write_table(suffix, a=["red", "grey"], b=["fox", None])
    assert_documents(f"a.{suffix} --column b --column a", ["fox\nred", "\ngrey"])


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize("output", ["first.npz", "first.parquet"])
def test_transform_reads_stored_column(suffix, output):
    write_table(suffix, body=["red fox", "owl"], text=["aa", "bb"])
    run_command(f"vectorize a.{suffix} -o {output} --column body --save-model model")
    run_command(f"transform model a.{suffix} -o out.npz")
    assert_output_matches(fastvec.TfidfVectorizer(), ["red fox", "owl"])
    run_command(f"transform model a.{suffix} -o out.npz --column text")
    assert sparse.load_npz("out.npz").nnz == 0


def test_transform_reads_text_column_if_stored_column_is_absent():
    write_table("csv", body=DOCUMENTS)
    write_file("b.csv", CSV)
    run_command("vectorize a.csv -o first.npz --column body --save-model model")
    for name in ["b.csv", "in.txt"]:
        run_command(f"transform model {name} -o out.npz")
        assert_output_matches(fastvec.TfidfVectorizer())


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
def test_stored_column_number_requires_no_header(name):
    write_file(name, "2,red fox\n3,owl\n")
    run_command(f"vectorize {name} -o first.npz --no-header --column 2 --save-model model")
    assert "--no-header" in get_error(f"transform model {name} -o out.npz")
    run_command(f"transform model {name} -o out.npz --no-header")
    assert_output_matches(fastvec.TfidfVectorizer(), ["red fox", "owl"])
    run_command("transform model in.txt -o out.npz --format text")
    assert sparse.load_npz("out.npz").shape[0] == len(DOCUMENTS)


@pytest.mark.parametrize(
    ("format", "content"),
    [
        ("csv", "id,body\n1,red fox\n2,owl\n"),
        ("csv", '\n"id"; "Body"\n1; red fox\n2; owl\n'),
        ("csv", "body\nred fox\nowl\n"),
        ("tsv", "body\tid\nred fox\t1\nowl\t2\n"),
        ("jsonl", '{"body": "red fox"}\n{"body": "owl"}\n'),
    ],
)
def test_stored_column_in_file_of_unknown_format_requires_format(format, content):
    write_table("csv", body=["red fox", "owl"])
    write_file("b.dat", content)
    run_command("vectorize a.csv -o first.npz --column body --save-model model")
    message = get_error("transform model b.dat -o out.npz")
    assert all(text in message for text in ["b.dat", "'body'", "--format csv", "--format text"])
    run_command(f"transform model b.dat -o out.npz --format {format}")
    assert_output_matches(fastvec.TfidfVectorizer(), ["red fox", "owl"])
    run_command("transform model b.dat -o out.npz --format text")
    assert sparse.load_npz("out.npz").shape[0] == content.count("\n")


def test_stored_column_name_in_prose_is_not_a_header():
    write_table("csv", body=["red fox", "owl"])
    write_file("b.txt", "\nthe body of a fox, red\nbody\n")
    run_command("vectorize a.csv -o first.npz --column body --save-model model")
    run_command("transform model b.txt -o out.npz")
    assert sparse.load_npz("out.npz").getnnz(axis=1).tolist() == [0, 2, 0]


@pytest.mark.parametrize("suffix", ["jsonl", "json", "parquet"])
def test_token_lists_may_contain_spaces(suffix):
    write_table(suffix, text=[["ice cream"], None], tags=[["cold"], ["hot"]], title=["a", "b"])
    run_command(f"vectorize a.{suffix} -o out.npz --column text --column tags")
    assert json.loads(Path("out.terms.json").read_bytes()) == ["cold", "hot", "ice cream"]
    assert "cannot join" in get_error(f"vectorize a.{suffix} -o b.npz --column text --column title")

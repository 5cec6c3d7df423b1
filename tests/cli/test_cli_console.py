import os
import subprocess
import sys

import pytest
from cli_helpers import COMMAND, get_error, run_command, write_file
from cli_helpers import working_directory as working_directory

import fastvec


def test_similar_escapes_control_characters(capsys):
    fastvec.WordVectors(["red", "\x1b[2J"], [[1], [1]]).save("model")
    run_command("similar model red")
    assert capsys.readouterr().out == "\\x1b[2J\t1.0000\n"


@pytest.mark.parametrize(
    "command", ["", "vectorize", "transform", "word2vec", "similar", "inspect"]
)
def test_help_has_examples(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        run_command(f"{command} --help")
    assert f"examples:\n  fastvec {command}" in capsys.readouterr().out


def test_version_and_exit_status():
    assert fastvec.__version__ in subprocess.check_output([*COMMAND, "--version"], text=True)
    failed = subprocess.run([*COMMAND, "inspect", "absent"], capture_output=True, text=True)
    assert (failed.returncode, failed.stderr.count("\n")) == (1, 1)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_progress_bar_is_shown_on_terminal():
    import termios

    reader, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    subprocess.run([*COMMAND, "vectorize", "in.txt", "-o", "out.npz"], stderr=terminal, check=True)
    assert b"0%|" in os.read(reader, 4096)


def test_error_escapes_file_name():
    assert "\\x1b[2J: No such file" in get_error("vectorize \x1b[2J -o out.npz")


def test_usage_error_escapes_argument(capsys):
    with pytest.raises(SystemExit):
        run_command("inspect model \x1b[2J")
    assert "\\x1b[2J" in capsys.readouterr().err


def test_error_truncates_quoted_input():
    write_file("a.csv", "id," + "x" * 100_000)
    assert len(get_error("vectorize a.csv -o out.npz")) < 400
    fastvec.WordVectors(["red"], [[1]]).save("model")
    assert len(get_error(f"similar model {'x' * 100_000}")) < 1000


def test_closed_standard_output_fails_only_commands_that_print(monkeypatch):
    monkeypatch.setattr(sys, "stdout", None)
    run_command("vectorize in.txt -o out.npz --save-model model")
    assert "standard output is closed" in get_error("inspect model")

"""Argument parsing and help text."""

import argparse
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from typing import Any, NoReturn

from .. import __version__
from .commands import METHODS, run_inspect, run_similar, run_transform, run_vectorize, run_word2vec
from .console import format_message
from .readers.corpus import FORMATS

_EXAMPLES = {
    "vectorize": [
        "fastvec vectorize notes.txt -o notes.npz",
        "fastvec vectorize reviews.csv --column body -o X.npz --ngram-range 1 2 --min-df 5",
        "fastvec vectorize 2026/*.jsonl.gz -o X.parquet --method bm25 --save-model bm25.fastvec",
    ],
    "transform": ["fastvec transform bm25.fastvec today.jsonl -o today.npz"],
    "word2vec": ["fastvec word2vec articles/ -o vectors.txt --sg --vector-size 200"],
    "similar": ["fastvec similar vectors.txt king woman --minus man"],
    "inspect": ["fastvec inspect bm25.fastvec"],
}


def parse_frequency(text: str) -> float:
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        raise ArgumentTypeError(f"expected a number such as 5 or 0.05, got {text!r}") from None


def parse_count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"expected an integer >= 0, got {text!r}")
    return int(text)


def parse_character(text: str) -> str:
    character = "\t" if text in ("tab", r"\t") else text
    if len(character) != 1 or character in '"\r\n':
        raise ArgumentTypeError(f"expected one character or 'tab', got {text!r}")
    return character


class _Parser(ArgumentParser):
    def __init__(self, examples: list[str], **options: Any) -> None:
        options["formatter_class"] = argparse.RawDescriptionHelpFormatter
        options["epilog"] = "\n  ".join(["examples:", *examples])
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        super().error(format_message(message))


def _define_flag(name: str, help: str, **options: Any) -> tuple[str, dict[str, Any]]:
    """Define a flag for the estimator parameter of the same name, or for `dest`."""
    options.setdefault("dest", name.removeprefix("--").removeprefix("no-").replace("-", "_"))
    if "type" in options:
        options.setdefault("metavar", "N")
    return name, {"help": help, "default": argparse.SUPPRESS, **options}


def _define_switch(name: str, help: str) -> tuple[str, dict[str, Any]]:
    return _define_flag(name, help, action="store_const", const=not name.startswith("--no-"))


_THREADS = _define_flag("--n-jobs", "maximum thread count (default: all cores)", type=int)
_TEXT = [
    _define_switch("--no-lowercase", "preserve letter case"),
    _define_flag("--strip-accents", "remove accents", choices=["ascii", "unicode"]),
    _define_flag("--token-pattern", "regular expression that matches a token", metavar="REGEX"),
    _define_flag("--tokenizer", "character bigrams for CJK text", choices=["cjk"]),
    _define_flag("--stop-words", "'english', or a file with one word per line", metavar="LIST"),
    _define_flag("--stemmer", "Snowball language, such as english", metavar="LANGUAGE"),
    _define_flag("--unicode", "Unicode mode (default: full)", choices=["full", "nfc", "sklearn"]),
    _THREADS,
]
_MATRIX = [
    _define_flag("--analyzer", "word or character n-grams", choices=["word", "char", "char_wb"]),
    _define_flag("--ngram-range", "n-gram lengths", type=int, nargs=2, metavar=("MIN", "MAX")),
    _define_flag("--min-df", "minimum document count or proportion", type=parse_frequency),
    _define_flag("--max-df", "maximum document count or proportion", type=parse_frequency),
    _define_flag("--max-features", "keep only the N most frequent terms", type=int),
    _define_switch("--binary", "count a term once per document"),
    _define_flag("--dtype", "value type", choices=["float32", "float64", "int32", "int64"]),
    _define_flag("--norm", "tfidf, hashing: row norm (default: l2)", choices=["l1", "l2", "none"]),
    _define_switch("--sublinear-tf", "tfidf: use 1 + ln(count)"),
    _define_switch("--no-use-idf", "tfidf: disable idf weighting"),
    _define_switch("--no-smooth-idf", "tfidf: do not add 1 to document frequencies"),
    _define_flag("--tf", "tfidf: 'relative' divides by the length", choices=["count", "relative"]),
    _define_flag("--idf", "tfidf: 'textbook' does not add 1", choices=["sklearn", "textbook"]),
    _define_flag("--n-features", "hashing: column count (default: 1048576)", type=int),
    _define_switch("--no-alternate-sign", "hashing: keep all values non-negative"),
    _define_flag("--k1", "bm25: term frequency saturation (default: 1.5)", type=float),
    _define_flag("--b", "bm25: length normalization, 0 to 1 (default: 0.75)", type=float),
    _define_flag(
        "--formula", "bm25: variant", choices=["lucene", "robertson", "atire"], dest="method"
    ),
]
_TRAINING = [
    _define_flag("--vector-size", "dimensions (default: 100)", type=int),
    _define_flag("--window", "maximum distance to a context word (default: 5)", type=int),
    _define_flag("--min-count", "minimum word frequency (default: 5)", type=int),
    _define_switch("--sg", "skip-gram instead of CBOW"),
    _define_switch("--hs", "hierarchical softmax"),
    _define_flag("--negative", "negative samples per prediction (default: 5)", type=int),
    _define_flag("--sample", "subsampling threshold (default: 0.001)", type=float),
    _define_flag("--alpha", "initial learning rate (default: 0.025)", type=float),
    _define_flag("--epochs", "passes over the corpus (default: 5)", type=int),
    _define_flag("--seed", "random seed; reproducible with --n-jobs 1 (default: 1)", type=int),
]


def build_parser() -> ArgumentParser:
    examples = [command_examples[0] for command_examples in _EXAMPLES.values()]
    parser = _Parser(examples, prog="fastvec", description="Turns text into vectors.")
    parser.add_argument("--version", action="version", version=f"fastvec {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def add_command(name: str, run_command: Callable[..., str | None], help: str) -> ArgumentParser:
        command = subparsers.add_parser(name, help=help, description=help, examples=_EXAMPLES[name])
        command.set_defaults(run_command=run_command)
        return command

    matrix_help = "OUT.npz, with the terms in OUT.terms.json; or OUT.parquet, of (row, term, value)"
    command = add_command("vectorize", run_vectorize, "fit a vectorizer, and write the matrix")
    command.add_argument(
        "--method", dest="vectorizer", choices=METHODS, default="tfidf", help="(default: tfidf)"
    )
    command.add_argument("--save-model", metavar="MODEL", help="save the model, for transform")
    _add_file_arguments(command, "OUT", matrix_help)
    _add_flags(command, text=_TEXT, matrix=_MATRIX)

    command = add_command("transform", run_transform, "write the matrix under a saved model")
    command.add_argument("model", metavar="MODEL", help="a vectorizer's model file")
    _add_file_arguments(command, "OUT", matrix_help)
    _add_flags(command, performance=[_THREADS])

    command = add_command("word2vec", run_word2vec, "train word vectors")
    _add_file_arguments(
        command, "VECTORS", "word2vec text; binary if .bin; a model file if .fastvec"
    )
    _add_flags(command, text=_TEXT, training=_TRAINING)

    command = add_command("similar", run_similar, "list the words nearest to a sum of words")
    command.add_argument("vectors", metavar="VECTORS", help="word2vec, GloVe, .vec or model file")
    command.add_argument("words", metavar="WORD", nargs="+", help="words to add")
    command.add_argument(
        "--minus", metavar="WORD", nargs="+", action="extend", help="words to subtract"
    )
    command.add_argument("--topn", type=parse_count, default=10, metavar="N", help="(default: 10)")
    command.add_argument("--member", metavar="NAME", help="the file to read in a zip archive")
    command.add_argument("--encoding", default="utf-8", help="(default: utf-8)")

    command = add_command("inspect", run_inspect, "describe a model file")
    command.add_argument("model", metavar="MODEL")
    return parser


def _add_file_arguments(command: ArgumentParser, output_metavar: str, output_help: str) -> None:
    command.add_argument(
        "inputs",
        metavar="INPUT",
        nargs="+",
        help="text with one document per line, a directory with one per file, CSV, TSV, JSON, "
        "JSON Lines or Parquet; - is standard input",
    )
    command.add_argument("-o", "--output", metavar=output_metavar, required=True, help=output_help)
    add = command.add_argument_group("input").add_argument
    add("--format", choices=FORMATS, help="also for a directory's files (default: by suffix)")
    add(
        "--column",
        dest="columns",
        action="append",
        default=[],
        metavar="NAME",
        help="text column; repeat to join several (default: the model's, or 'text')",
    )
    add("--no-header", action="store_true", help="CSV has no header; columns are numbered from 1")
    add("--encoding", default="utf-8", help="such as cp1252 or utf-16 (default: utf-8)")
    add("--delimiter", type=parse_character, metavar="CHARACTER", help="(default: from the header)")
    add("--quotes", action=argparse.BooleanOptionalAction, help="whether quotes enclose fields")
    add("--escapechar", type=parse_character, metavar="CHARACTER", help="such as \\ for Spark CSV")
    add("--skip-lines", type=parse_count, default=0, metavar="N", help="skip N lines of each file")


def _add_flags(command: ArgumentParser, **groups: list[tuple[str, dict[str, Any]]]) -> None:
    """Add estimator flags, and set `parameter_flags`, which maps parameter names to them."""
    parameter_flags = {}
    for title, flags in groups.items():
        group = command.add_argument_group(title)
        for name, options in flags:
            parameter_flags[group.add_argument(name, **options).dest] = name
    command.set_defaults(parameter_flags=parameter_flags)

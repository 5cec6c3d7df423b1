"""The commands. One that writes files returns a summary for standard error."""

import os
import re
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

import fastvec

from .._estimators.loading import read_metadata
from .._storage.model_file import read_model, wrap_load_errors
from .._utils.compression import split_compression_suffix
from .console import can_show_progress, print_rows
from .readers.columns import Document, ReaderOptions
from .readers.corpus import STANDARD_INPUT, Corpus
from .writers import MatrixWriter, check_outputs

METHODS = {
    "tfidf": fastvec.TfidfVectorizer,
    "count": fastvec.CountVectorizer,
    "hashing": fastvec.HashingVectorizer,
    "bm25": fastvec.BM25Vectorizer,
}
# The word2vec formats delimit keys with whitespace, and encode them as UTF-8.
_INVALID_KEY_CHARACTER = re.compile("[ \t\r\n\ud800-\udfff]")


def run_vectorize(arguments: Namespace) -> str:
    vectorizer = _create_estimator(METHODS[arguments.vectorizer], arguments)
    writer = MatrixWriter(vectorizer, arguments.output, arguments.save_model)
    needs_fit_pass = writer.is_parquet and writer.has_terms
    with _open_corpus(arguments, writer.paths, pass_count=1 + needs_fit_pass) as corpus:
        if writer.is_parquet:
            vectorizer.fit(corpus if needs_fit_pass else [])
            batches = writer.transform_batches(corpus)
        else:
            batches = iter([vectorizer.fit_transform(corpus)])
        key, selections = _get_columns_key(arguments), corpus.selector.selections
        result = writer.write_outputs(batches, lambda: {key: selections[0]} if selections else {})
    return f"{corpus.summary} -> {result}"


def run_transform(arguments: Namespace) -> str:
    vectorizer: Any = fastvec.load(arguments.model)
    if type(vectorizer) not in METHODS.values():
        raise ValueError(
            f"{arguments.model} contains a {type(vectorizer).__name__}, but transform needs a "
            "count, TF-IDF, hashing or BM25 vectorizer"
        )
    # These parameters describe the program that saved the model. Documents are never file names.
    vectorizer.set_params(input="content", progress=False, n_jobs=vars(arguments).get("n_jobs"))
    writer = MatrixWriter(vectorizer, arguments.output)
    metadata = read_metadata(arguments.model)
    columns = metadata.get(_get_columns_key(arguments), [])
    if not (isinstance(columns, list) and all(isinstance(name, str) for name in columns)):
        raise ValueError(f"{arguments.model} is corrupt: its columns are not a list of names")
    with _open_corpus(arguments, writer.paths, stored_columns=columns) as corpus:
        if "column_numbers" in metadata and "text" in corpus.formats and not arguments.format:
            raise ValueError(
                f"{arguments.model} was fitted on a table without a header. To read the same "
                "columns, pass --no-header. To read entire lines, pass --format text."
            )
        if writer.is_parquet:
            result = writer.write_outputs(writer.transform_batches(corpus))
        else:
            result = writer.write_outputs([vectorizer.transform(corpus)])
    return f"{corpus.summary} -> {result}"


def run_word2vec(arguments: Namespace) -> str:
    path = arguments.output
    model = _create_estimator(fastvec.Word2Vec, arguments).set_params(progress=can_show_progress())
    is_model_file = path.lower().endswith(".fastvec")
    with _open_corpus(arguments, [path], show_progress=False) as corpus:
        model.fit(corpus if is_model_file else _iterate_with_key_check(corpus, model, arguments))
    if is_model_file:
        model.set_params(progress=False).save(path)
    else:
        is_binary = split_compression_suffix(path)[0].endswith(".bin")
        model.wv.save_word2vec_format(path, binary=is_binary)
    return f"{corpus.summary} -> {path}: {len(model.wv):,} words x {model.vector_size:,}"


def run_similar(arguments: Namespace) -> None:
    wv = fastvec.WordVectors.load(arguments.vectors, None, arguments.member, arguments.encoding)
    neighbors = wv.most_similar(arguments.words, arguments.minus, arguments.topn)
    print_rows([word, f"{similarity:.4f}"] for word, similarity in neighbors)


def run_inspect(arguments: Namespace) -> None:
    with wrap_load_errors(arguments.model):
        class_name, state, callables = read_model(arguments.model, map_arrays=True)
    stubs = {parameter: _CallableStub(name) for parameter, name in callables.items()}
    model: Any = fastvec.load(arguments.model, mmap=True, **stubs)
    lines = [repr(model)]
    # An attribute is missing if the model is unfitted, or if its class does not define it.
    with suppress(AttributeError):
        lines.append(f"documents: {model.n_documents_:,}")
    with suppress(AttributeError):
        lines.append(f"columns: {len(model.get_feature_names_out()):,}")
    if class_name != "WordVectors" and "word_vectors" in state["_fastvec"]:
        lines.append(f"word vectors: {fastvec.WordVectors._from_state(state['_fastvec'])!r}")
    print_rows([line] for line in lines)


@dataclass(frozen=True)
class _CallableStub:
    """Replaces a user-defined callable, of which a model file stores only the name."""

    name: str

    def __repr__(self) -> str:
        return f"<callable {self.name}>"

    def __call__(self, *_: object) -> None:
        raise NotImplementedError


def _create_estimator(cls: type, arguments: Namespace) -> Any:
    estimator, flags = cls(), arguments.parameter_flags
    parameters = {name: value for name, value in vars(arguments).items() if name in flags}
    if unsupported := sorted(parameters.keys() - estimator.get_params().keys()):
        flag = flags[unsupported[0]]
        raise ValueError(f"{flag} does not apply to --method {arguments.vectorizer}")
    if parameters.get("norm") == "none":
        parameters["norm"] = None
    if "ngram_range" in parameters:
        parameters["ngram_range"] = tuple(parameters["ngram_range"])
    if "dtype" in parameters:
        parameters["dtype"] = getattr(np, parameters["dtype"])
    estimator.set_params(**parameters)
    if path := _get_stop_word_path(arguments):
        words = _read_stop_words(path, arguments.encoding)
        # Text is preprocessed before stop words are removed, but token lists are not.
        words |= set(map(estimator.set_params(stop_words=None).build_preprocessor(), words))
        estimator.set_params(stop_words=sorted(words - {""}))
    return estimator


def _get_stop_word_path(arguments: Namespace) -> str | None:
    stop_words = vars(arguments).get("stop_words")
    return None if stop_words == "english" else stop_words


def _read_stop_words(path: str, encoding: str) -> set[str]:
    if not os.path.exists(path):
        raise ValueError(f"--stop-words takes 'english' or a file, and {path} is neither")
    with Corpus([path], ReaderOptions("text", encoding=encoding)) as lines:
        # In Snowball's lists, "|" starts a comment.
        return {str(line).partition("|")[0].strip() for line in lines}


@contextmanager
def _open_corpus(
    arguments: Namespace, outputs: Sequence[str], show_progress: bool = True, **keywords: Any
) -> Iterator[Corpus]:
    """Open the command's inputs, and validate `outputs` against them."""
    flags = {field.name: getattr(arguments, field.name) for field in fields(ReaderOptions)}
    keywords |= {"outputs": outputs, "show_progress": show_progress and can_show_progress()}
    with Corpus(arguments.inputs, ReaderOptions(**flags), **keywords) as corpus:
        paths = [*corpus.paths, vars(arguments).get("model"), _get_stop_word_path(arguments)]
        check_outputs(outputs, [0 if path == STANDARD_INPUT else path for path in paths if path])
        yield corpus


def _get_columns_key(arguments: Namespace) -> str:
    """Return the metadata key. Column numbers have their own, so they never match a header."""
    return "column_numbers" if arguments.no_header else "columns"


def _iterate_with_key_check(corpus: Corpus, model: Any, arguments: Namespace) -> Iterator[Document]:
    """Yield the documents; raise once a token that cannot be written reaches --min-count."""
    analyze, find_invalid = model.build_analyzer(), _INVALID_KEY_CHARACTER.search
    has_pattern = "token_pattern" in arguments  # The default pattern matches valid keys only.
    counts: Counter[str] = Counter()
    for document in corpus:
        if find_invalid("".join(document)) if isinstance(document, list) else has_pattern:
            for token in filter(find_invalid, analyze(document or "")):
                counts[token] += 1
                if counts[token] >= model.min_count:
                    raise ValueError(
                        f"the token {token!r} contains whitespace or a lone surrogate, which "
                        "word2vec files cannot store. Replace it, or use a .fastvec output."
                    )
        yield document

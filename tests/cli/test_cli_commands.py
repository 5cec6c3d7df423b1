from pathlib import Path

import numpy as np
import pytest
from cli_helpers import DOCUMENTS, assert_output_matches, get_error, run_command, write_file
from cli_helpers import working_directory as working_directory
from helpers.assertions import assert_bit_identical
from scipy import sparse

import fastvec
from fastvec._cli.main import main


@pytest.mark.parametrize(
    ("flags", "vectorizer"),
    [
        ("--method count --binary --dtype int32", fastvec.CountVectorizer(binary=True, dtype="i4")),
        ("--method bm25 --b 0.5 --formula atire", fastvec.BM25Vectorizer(b=0.5, method="atire")),
        ("--ngram-range 1 2 --norm none", fastvec.TfidfVectorizer(ngram_range=(1, 2), norm=None)),
        ("--min-df 1 --max-df 1.0 --max-features 2", fastvec.TfidfVectorizer(max_features=2)),
        ("--unicode nfc", fastvec.TfidfVectorizer(unicode="nfc")),
        ("--stop-words stop.txt", fastvec.TfidfVectorizer(stop_words=["red", "fox"])),
    ],
)
def test_flags_reach_saved_model(flags, vectorizer):
    write_file("stop.txt", "\ufeffred \r\n\r\nfox")
    run_command(f"vectorize in.txt -o first.npz --save-model model {flags}")
    run_command("transform model in.txt -o out.npz")
    assert_output_matches(vectorizer)
    assert_bit_identical(sparse.load_npz("first.npz"), sparse.load_npz("out.npz"))


def test_transform_never_reads_lines_as_file_names():
    fastvec.CountVectorizer(input="filename").fit(["in.txt"]).save("model")
    write_file("names.txt", "in.txt")
    run_command("transform model names.txt -o out.npz")
    assert sparse.load_npz("out.npz").nnz == 0


@pytest.mark.parametrize("name", ["v.txt", "v.bin.gz", "v.bin.zst", "v.fastvec"])
def test_word2vec_output_formats(name, capsys):
    run_command(
        f"word2vec in.txt -o {name} --min-count 1 --sample 0 --sg --vector-size 8 --n-jobs 1"
    )
    wv = fastvec.Word2Vec(min_count=1, sample=0, sg=1, vector_size=8, n_jobs=1).fit(DOCUMENTS).wv
    assert np.array_equal(fastvec.WordVectors.load(name).vectors, wv.vectors)
    run_command(f"similar {name} red grey --minus fox --topn 2")
    neighbors = wv.most_similar(["red", "grey"], ["fox"], 2)
    assert capsys.readouterr().out == "".join(f"{word}\t{value:.4f}\n" for word, value in neighbors)
    assert get_error(f"similar {name} wolf").endswith(": 'wolf' is not in the vocabulary")


def test_inspect(capsys):
    fastvec.BM25Vectorizer(preprocessor=str.upper, k1=2).fit(DOCUMENTS).save("model")
    run_command("inspect model")
    assert capsys.readouterr().out.splitlines() == [
        "BM25Vectorizer(k1=2, preprocessor=<callable str.upper>)",
        "documents: 5",
        "columns: 6",
    ]


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parents[1].glob("stored/*/*.fastvec")), ids=str
)
def test_inspect_stored_models(path, capsys):
    main(["inspect", str(path)])
    assert capsys.readouterr().out.lstrip("<").startswith(type(fastvec.load(path)).__name__)


@pytest.mark.parametrize("content", ["Red\nCAFÉ\n", " | A comment\nred | colour\ncafé|noun\n"])
def test_stop_word_file_is_normalized(content):
    write_file("stop.txt", content)
    run_command("vectorize in.txt -o out.npz --stop-words stop.txt")
    assert_output_matches(fastvec.TfidfVectorizer(stop_words=["red", "café"]))


@pytest.mark.parametrize("input_arguments", ["a.jsonl", "--token-pattern [^,]+ in.txt"])
def test_unwritable_token_fails_before_training(input_arguments):
    write_file("a.jsonl", '{"text": ["ice cream", "cone"]}\n')
    # Reading the last input would raise another error, so training cannot have started.
    write_file("corrupt.txt", b"\xff")
    assert ".fastvec" in get_error(f"word2vec -o v.txt --min-count 1 {input_arguments} corrupt.txt")


def test_unwritable_token_below_min_count_is_accepted():
    write_file("a.jsonl", '{"text": ["ice cream", "cone", "cone"]}\n')
    run_command("word2vec a.jsonl -o v.txt --min-count 2 --sample 0")
    assert fastvec.WordVectors.load("v.txt").index_to_key == ["cone"]

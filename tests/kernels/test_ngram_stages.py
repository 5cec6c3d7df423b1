"""The stages that materialize n-grams, against slices of Python strings."""

import random
import re

import pytest
from helpers.kernel_inputs import (
    create_character_table,
    create_text_chunk,
    create_text_reader,
    read_tokens,
)

from fastvec._kernels.analysis.character_table import CharacterFlag
from fastvec._kernels.analysis.ngrams import CharacterNgrams, PaddedCharacterNgrams, WordNgrams
from fastvec._kernels.analysis.tokenizer import RunTokenizer

TABLE = create_character_table(lambda char: int(CharacterFlag.SPACE) if char.isspace() else 0)
# Every ASCII character except the space, 0x20.
NON_SPACE_BITMAP = b"\xfb" + b"\xff" * 15

pytestmark = [
    pytest.mark.parametrize(
        "alphabet", ["abcdefgh ", "ab \t\0", "a" * 40 + " ", "aé東𐐀 \xa0"], ids=ascii
    ),
    pytest.mark.parametrize(("min_n", "max_n"), [(1, 1), (2, 4), (5, 5), (3, 20)]),
    pytest.mark.parametrize("only_longest", [False, True]),
]


def list_ngrams(units, min_n, max_n, only_longest):
    if only_longest:
        return [units[start : start + max_n] for start in range(len(units) - min_n + 1)]
    lengths = range(min_n, max_n + 1)
    return [units[start : start + n] for n in lengths for start in range(len(units) - n + 1)]


def create_tokenizer():
    return RunTokenizer(create_text_reader(TABLE, 500), NON_SPACE_BITMAP, 1)


def assert_ngrams_equal(stage, alphabet, analyze):
    rng = random.Random(0)
    documents = ["".join(rng.choices(alphabet, k=length)) for length in [*range(70), 1000, 0]]
    expected = [[ngram.encode() for ngram in analyze(document)] for document in documents]
    assert read_tokens(stage, create_text_chunk(documents)) == expected


def test_character_ngrams_match_slices(alphabet, min_n, max_n, only_longest):
    def analyze(document):
        return list_ngrams(re.sub(r"\s\s+", " ", document), min_n, max_n, only_longest)

    stage = CharacterNgrams(create_text_reader(TABLE, 500), min_n, max_n, only_longest, TABLE)
    assert_ngrams_equal(stage, alphabet, analyze)


def test_padded_character_ngrams_match_slices(alphabet, min_n, max_n, only_longest):
    def analyze(document):
        for word in re.findall("[^ ]+", document):
            yield from list_ngrams(f" {word} ", min(min_n, len(word) + 2), max_n, only_longest)

    stage = PaddedCharacterNgrams(create_tokenizer(), min_n, max_n, only_longest)
    assert_ngrams_equal(stage, alphabet, analyze)


def test_word_ngrams_match_slices(alphabet, min_n, max_n, only_longest):
    def analyze(document):
        return map(" ".join, list_ngrams(re.findall("[^ ]+", document), min_n, max_n, only_longest))

    stage = WordNgrams(create_tokenizer(), min_n, max_n, only_longest)
    assert_ngrams_equal(stage, alphabet, analyze)

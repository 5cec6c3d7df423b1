"""The tokenizer and the stages that refine its tokens, against `re`."""

import random
import re
from functools import cache
from itertools import chain

import pytest
from helpers.kernel_inputs import (
    IDENTITY_TABLE,
    OTHER_WORD_CHARACTER,
    SEPARATOR,
    create_character_table,
    create_text_chunk,
    create_text_reader,
    encode_utf8,
    read_tokens,
)

from fastvec._kernels.analysis.character_table import CharacterFlag
from fastvec._kernels.analysis.tokenizer import BigramSplitter, BoundaryTrimmer, RunTokenizer

CJK_CHARACTERS = "東京都𠮷"


def get_flags(character):
    flags = CharacterFlag.WORD if re.match(r"\w", character) else 0
    if character in CJK_CHARACTERS:
        flags |= CharacterFlag.CJK | CharacterFlag.BIGRAM_SCRIPT
    return int(flags)


@cache
def get_table(character_class):
    def encode_character(character):
        if character.isascii() or re.match(character_class, character):
            return encode_utf8(character)
        return OTHER_WORD_CHARACTER if re.match(r"\w", character) else SEPARATOR

    return create_character_table(get_flags, lambda text: b"".join(map(encode_character, text)))


def build_ascii_bitmap(character_class):
    """ASCII character 0xHL is bit H of byte L."""
    bitmap = bytearray(16)
    for code_point in range(128):
        if re.match(character_class, chr(code_point)):
            bitmap[code_point & 15] |= 1 << (code_point >> 4)
    return bytes(bitmap)


def create_tokenizer(character_class, min_length, block_size=1 << 15):
    reader = create_text_reader(get_table(character_class), block_size)
    return RunTokenizer(reader, build_ascii_bitmap(character_class), min_length)


def generate_documents(alphabet):
    rng = random.Random(0)
    return ["".join(rng.choices(alphabet, k=length)) for length in [*range(140), 3000, 0]]


def assert_tokens_equal(stage, documents, tokenize):
    expected = [[token.encode() for token in tokenize(document)] for document in documents]
    assert read_tokens(stage, create_text_chunk(documents)) == expected


@pytest.mark.parametrize("min_length", [1, 2, 3])
@pytest.mark.parametrize("character", ["a", "é", "東", "𠮷"])
def test_token_at_every_offset_and_tail_length(character, min_length, instruction_set):
    documents = [
        " " * offset + character * length + tail
        for offset in range(130)
        for length in (1, 2, 3, 63, 64, 65)
        for tail in ("", " ", " b")
    ]
    # With block_size=1, each document starts a block, so `offset` is its offset in the bit masks.
    tokenizer = create_tokenizer(r"\w", min_length, block_size=1)
    assert_tokens_equal(tokenizer, documents, re.compile(rf"\w{{{min_length},}}").findall)


@pytest.mark.parametrize("block_size", [1, 90, 1 << 15])
@pytest.mark.parametrize("min_length", [1, 2, 5])
@pytest.mark.parametrize("character_class", [r"\w", r"\S", "[a-zé]"])
def test_random_text_matches_findall(character_class, min_length, block_size, instruction_set):
    documents = generate_documents("aaabZ9_ -\0") + generate_documents("aaab é東𠮷—\xa0")
    tokenizer = create_tokenizer(character_class, min_length, block_size)
    pattern = re.compile(f"{character_class}{{{min_length},}}")
    assert_tokens_equal(tokenizer, documents, pattern.findall)


def test_every_ascii_character_is_classified(instruction_set):
    text = "".join(map(chr, range(128)))
    for character in text:
        character_class = f"[{re.escape(character)}]"
        tokenizer = RunTokenizer(
            create_text_reader(IDENTITY_TABLE), build_ascii_bitmap(character_class), 1
        )
        assert_tokens_equal(tokenizer, [text], re.compile(character_class).findall)


def test_maximum_token_density(instruction_set):
    documents = [("a " * 200)[:length] for length in range(400)]
    assert_tokens_equal(create_tokenizer(r"\w", 1, block_size=1), documents, str.split)


@pytest.mark.parametrize("min_length", [1, 3])
@pytest.mark.parametrize(("start", "stop"), [(r"\b", ""), ("", r"\b"), (r"\b", r"\b")])
def test_boundary_trimmer_matches_word_boundaries(start, stop, min_length):
    character_class = r"[\w'—]"
    tokenizer, table = create_tokenizer(character_class, min_length), get_table(character_class)
    trimmer = BoundaryTrimmer(tokenizer, table, bool(start), bool(stop), min_length)
    pattern = re.compile(f"{start}{character_class}{{{min_length},}}{stop}")
    assert_tokens_equal(trimmer, generate_documents("aaé東''— …"), pattern.findall)


@pytest.mark.parametrize("block_size", [1, 1 << 15])
@pytest.mark.parametrize(("min_length", "min_run_length"), [(1, 1), (2, 1), (2, 3), (4, 2)])
def test_bigram_splitter_matches_reference(min_length, min_run_length, block_size):
    def tokenize(document):
        for token in re.findall(r"\w+", document):
            parts = re.split(f"([{CJK_CHARACTERS}]{{{min_run_length},}})", token)
            for index, part in enumerate(parts):
                if index % 2:
                    yield from (part[start : start + 2] for start in range(max(1, len(part) - 1)))
                elif len(part) >= min_length:
                    yield part

    is_prefiltered = min_length <= min_run_length
    tokenizer = create_tokenizer(r"\w", min_length if is_prefiltered else 1, block_size)
    splitter = BigramSplitter(
        tokenizer, get_table(r"\w"), min_length, is_prefiltered, min_run_length, min_run_length
    )
    # Documents without CJK characters alternate with the others, so they share blocks.
    documents = map(generate_documents, [f"aé {CJK_CHARACTERS}", "aaé ", "東京" * 9 + "a"])
    assert_tokens_equal(splitter, [*chain(*zip(*documents, strict=True))], tokenize)

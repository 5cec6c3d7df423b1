"""The stages that copy and normalize documents, against Python's string methods."""

import random
import re
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import pytest
from helpers.kernel_inputs import (
    IDENTITY_TABLE,
    UNLIMITED,
    create_character_table,
    create_text_chunk,
    create_text_reader,
    encode_utf8,
    read_tokens,
)

from fastvec._kernels.analysis.character_table import CharacterFlag
from fastvec._kernels.analysis.readers import TokenReader
from fastvec._kernels.analysis.tokenizer import RunTokenizer
from fastvec._kernels.input.chunks import Preprocessed, TokenChunk


def normalize_text(text):
    return encode_utf8(unicodedata.normalize("NFC", text.lower()))


def get_flags(character):
    flags = CharacterFlag.CASED if character.lower() != character.upper() else 0
    if character == "Σ":
        flags |= CharacterFlag.FINAL_SIGMA
    if character == "'":
        flags |= CharacterFlag.CASE_IGNORABLE
    if unicodedata.combining(character):
        flags |= CharacterFlag.COMBINING | CharacterFlag.CASE_IGNORABLE
    return int(flags)


LOWERCASE_TABLE = create_character_table(get_flags, normalize_text, lowercase=True)


def read_documents(documents, table=LOWERCASE_TABLE, block_size=1 << 15):
    """Return the reader's output: a tokenizer that accepts all of ASCII yields it as one token."""
    tokenizer = RunTokenizer(create_text_reader(table, block_size), b"\xff" * 16, 1)
    return [b"|".join(tokens) for tokens in read_tokens(tokenizer, create_text_chunk(documents))]


@pytest.mark.parametrize("block_size", [1, 90, 1 << 15])
@pytest.mark.parametrize("as_bytes", [False, True])
def test_ascii_of_every_length_is_copied(as_bytes, block_size, instruction_set):
    text = "".join(map(chr, range(128))) * 3
    texts = [text[start : start + length] for start in (0, 63, 90) for length in range(200)]
    encoded = [text.encode() for text in texts]
    documents = encoded if as_bytes else texts
    assert read_documents(documents, IDENTITY_TABLE, block_size) == encoded
    assert read_documents(documents, block_size=block_size) == [*map(bytes.lower, encoded)]


# Every str width; lowercase forms that are shorter and longer in UTF-8; a combining mark.
@pytest.mark.parametrize(
    "character", ["É", "Ж", "東", "𐐀", "\u212a", "Ⱥ", "İ", "\u0301"], ids=ascii
)
@pytest.mark.parametrize("as_bytes", [False, True])
def test_non_ascii_character_at_every_offset(character, as_bytes, instruction_set):
    texts = [
        "E" * offset + character + "Z" * tail_length
        for offset, tail_length in [*product(range(130), [0, 1]), *product([0, 1], range(130))]
    ]
    documents = [text.encode() for text in texts] if as_bytes else texts
    assert read_documents(documents) == [*map(normalize_text, texts)]


# Code units whose low byte is an ASCII capital, or whose sign bit is set, must saturate.
@pytest.mark.parametrize(
    "alphabet", ["É\x80ÿ", "\u0141\u8041\uff41Ⱥ", "\U00010041\U00018041𐐀É"], ids=ascii
)
@pytest.mark.parametrize("ascii_weight", [0.2, 4, 30, 200])
@pytest.mark.parametrize("as_bytes", [False, True])
def test_every_non_ascii_density(alphabet, ascii_weight, as_bytes, instruction_set):
    rng = random.Random(0)
    characters = [*alphabet, *"@AZ[a \0\x7f"]
    weights = [1 / len(alphabet)] * len(alphabet) + [ascii_weight / 8] * 8
    texts = ["".join(rng.choices(characters, weights, k=length)) for length in [*range(300), 5000]]
    documents = [text.encode() for text in texts] if as_bytes else texts
    assert read_documents(documents) == [*map(normalize_text, texts)]


@pytest.mark.parametrize("prefix", ["", "." * 40], ids=["dense", "sparse"])
@pytest.mark.parametrize("as_bytes", [False, True])
def test_orphan_marks_become_separators(prefix, as_bytes):
    mark, joiner = "\u093f", "\u200c"
    flags = {mark: CharacterFlag.MARK, joiner: CharacterFlag.JOINER}
    flags |= dict.fromkeys("aक", CharacterFlag.WORD)
    table = create_character_table(lambda char: int(flags.get(char, 0)), joins_marks=True)
    word_or_orphans = re.compile(f"([aक](?:{joiner}?[aक{mark}])*)|[{mark}{joiner}]")
    letters = f"aक.{mark}{joiner}"
    texts = [prefix + "".join(chars) for n in range(6) for chars in product(letters, repeat=n)]
    expected = [
        "|".join(word_or_orphans.sub(lambda match: match[1] or " ", text).split()).encode()
        for text in texts
    ]
    documents = [text.encode() for text in texts] if as_bytes else texts
    assert read_documents(documents, table) == expected


def test_threads_fill_a_shared_table():
    table = create_character_table(get_flags, normalize_text, lowercase=True)
    texts = [f"A{chr(code_point)}" for code_point in range(0x400, 0x2400)]
    with ThreadPoolExecutor(4) as executor:
        results = list(executor.map(lambda _: read_documents(texts, table), range(4)))
    assert results == [[*map(normalize_text, texts)]] * 4


@pytest.mark.parametrize("alphabet", ["AΣ' ", "Eo\u0301\u0323 ", "aÉȺ東𐐀İ\u212a"], ids=ascii)
@pytest.mark.parametrize("block_size", [1, 1 << 15])
def test_context_dependent_normalization_matches_python(alphabet, block_size):
    texts = ["".join(letters) for n in range(5) for letters in product(alphabet, repeat=n)]
    for documents in (texts, [text.encode() for text in texts]):
        assert read_documents(documents, block_size=block_size) == [*map(normalize_text, texts)]


def test_normalization_that_expands_beyond_four_bytes():
    table = create_character_table(
        normalize=lambda text: unicodedata.normalize("NFKD", text).encode()
    )
    texts = ["a\ufdfa" * count for count in (1, 2, 1000)]
    expected = [unicodedata.normalize("NFKD", text).encode() for text in texts]
    assert read_documents(texts, table) == expected


def test_cluster_cache_eviction_does_not_change_output():
    marks = [chr(code_point) for code_point in range(0x300, 0x32A)]
    texts = [" ".join(f"E{a}{b}{c}" for b, c in product(marks, repeat=2)) for a in marks]
    assert len(marks) ** 3 > 1 << 16
    assert read_documents([*texts, texts[0]]) == [*map(normalize_text, [*texts, texts[0]])]


def test_invalid_utf8_is_decoded_by_the_callback(instruction_set):
    sequences = [b"\x80", b"\xc0\x80", b"\xc3", b"\xe0\x9f\xbf", b"\xe6\x9d", b"\xed\xa0\x80"]
    sequences += [b"\xf0\x8f\xbf\xbf", b"\xf4\x90\x80\x80", b"\xfe", b"\xff"]
    documents = [
        b"A" * offset + sequence + tail
        for offset, sequence, tail in product(range(66), sequences, [b"", "É".encode()])
    ]
    expected = [normalize_text(document.decode(errors="replace")) for document in documents]
    assert read_documents(documents) == expected


def test_preprocessed_and_missing_documents():
    documents = [Preprocessed("AB"), None, Preprocessed("É\u0301\ud800"), float("nan"), "A\ud800"]
    expected = ["AB", "", "É\u0301\ud800", "", "a\ud800"]
    assert read_documents(documents) == [*map(encode_utf8, expected)]


@pytest.mark.parametrize("document_count", [1, 2, 200])
def test_token_reader_passes_tokens_unchanged(document_count):
    rng = random.Random(document_count)
    tokens = ["", "\0", "A b", "É", "東京", "𐐀", "\ud800", *("x" * length for length in range(70))]
    documents = [rng.choices(tokens, k=length) for length in range(document_count)]
    chunk = TokenChunk(0, UNLIMITED)
    chunk.fill(iter([*documents, None, (7,)]), UNLIMITED, lambda token, _: b"\xff%d" % token)
    expected = [[*map(encode_utf8, document)] for document in documents]
    assert read_tokens(TokenReader(), chunk) == [*expected, [], [b"\xff7"]]

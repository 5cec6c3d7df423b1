import bz2
import gzip
import lzma
import pickle
import random
import warnings
import zipfile
from compression import zstd
from contextlib import suppress

import numpy as np
import pytest

import fastvec
from fastvec import WordVectors
from fastvec._embeddings.formats import reader

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

KEYS = ["the", "café", "2010"]
VECTORS = np.array([[0.5, -1.25, 3], [0.1, 0.2, 0.3], [1e-5, 0, -7]], np.float32)
ROWS = "the 0.5 -1.25 3\ncafé 0.1 0.2 0.3\n2010 0.00001 0 -7\n"
TEXT = "3 3\n" + ROWS
# pzstd starts its files with a skippable frame.
SKIPPABLE_FRAME = b"P*M\x18\4\0\0\0size"


def compress_with_max_window(text):
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    return compressor.compress(text.encode()) + compressor.flush()


def encode_binary(keys=KEYS, vectors=VECTORS, end=b"\n", declared_count=None):
    keys = [key if isinstance(key, bytes) else key.encode() for key in keys]
    records = (
        b"%b %b%b" % (key, row.tobytes(), end) for key, row in zip(keys, vectors, strict=True)
    )
    return b"%d %d\n" % (declared_count or len(keys), vectors.shape[1]) + b"".join(records)


@pytest.fixture(params=[1 << 21, 7], ids=["one block", "small blocks"])
def load(request, tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "BLOCK_SIZE", request.param)

    def load(content, **options):
        (tmp_path / "vectors").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return WordVectors.load(tmp_path / "vectors", **options)

    return load


def assert_contains(wv, keys=KEYS, vectors=VECTORS):
    assert list(wv.index_to_key) == list(keys)
    assert wv.vectors.dtype == np.float32
    assert np.array_equal(wv.vectors, vectors)


@pytest.mark.parametrize("text", [TEXT, ROWS], ids=["word2vec", "glove"])
@pytest.mark.parametrize(
    "convert",
    [
        lambda text: text,
        lambda text: text.replace("\n", " \n"),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace(" ", "\t"),
        lambda text: text.replace(" ", "  "),
        lambda text: text + "\n \n",
        lambda text: "\n" + text.replace("\n", "\n\n"),
        lambda text: text[:-1],
        lambda text: text.replace("0.00001", "1E-05").replace("0.5", "+.5e+0"),
        lambda text: gzip.compress(text.encode()),
        lambda text: bz2.compress(text.encode()),
        lambda text: lzma.compress(text.encode()),
        lambda text: zstd.compress(text.encode()),
        lambda text: SKIPPABLE_FRAME + zstd.compress(text.encode()),
        compress_with_max_window,
    ],
)
def test_text_format_variants_load(load, text, convert):
    assert_contains(load(convert(text)))
    assert_contains(load(convert(text), limit=2), KEYS[:2], VECTORS[:2])


@pytest.mark.parametrize("end", [b"\n", b"", b"\r\n"])
def test_binary_format_loads(load, end):
    assert_contains(load(encode_binary(end=end)))
    assert_contains(load(gzip.compress(encode_binary(end=end)), limit=1), KEYS[:1], VECTORS[:1])
    newlines = np.frombuffer(b"\n \x80?" * 9, np.float32).reshape(3, 3)
    assert_contains(load(encode_binary(vectors=newlines, end=end)), KEYS, newlines)


@pytest.mark.parametrize(
    "key", ["\xa0", "\x85", "1e5", "nan", ". . .", "at name@host", "1 a", "web 2 go"]
)
@pytest.mark.parametrize("header", ["2 2\n", ""])
def test_keys_with_spaces_or_numbers_load(load, key, header):
    assert_contains(load(f"{header}{key} 1 2\nx 3 4\n"), [key, "x"], [[1, 2], [3, 4]])
    assert_contains(load(f"{header}x 1 2\n{key} 3 4\n"), ["x", key], [[1, 2], [3, 4]])


def test_blank_and_indented_keys_load(load):
    assert_contains(load("2 2\n  1 2\nx 3 4\n"), " x", [[1, 2], [3, 4]])
    assert_contains(load("  7 1 2\n  8 3 4\n"), "78", [[1, 2], [3, 4]])


def test_printable_binary_values_are_not_parsed_as_text(load):
    vectors = np.float32([[0.7, 0.9]])
    assert_contains(load(encode_binary("a", vectors)), "a", vectors)


def test_short_last_number_is_not_truncation(load):
    assert load("cat 0.1234 0.5678 0.9012\ndog 0.2345 0.6789 0.125")["dog"][2] == 0.125


def test_encoding_parameter_selects_the_codec(load):
    for encoding in ("latin-1", "utf-16"):
        assert_contains(load(TEXT.encode(encoding), encoding=encoding))
    with pytest.raises(ValueError, match="encoding"):
        load(TEXT.encode("utf-16"))


@pytest.mark.parametrize(
    "content",
    [TEXT.encode("latin-1"), ROWS.encode("latin-1"), encode_binary(["the", b"caf\xe9", "2010"])],
)
def test_invalid_utf8_key_loads_with_one_warning(load, content):
    with pytest.warns(UserWarning, match="^1 of the keys are not valid utf-8.*encoding=") as caught:
        assert_contains(load(content), ["the", "caf\ufffd", "2010"])
    assert len(caught) == 1


def test_literal_replacement_character_is_valid(load):
    assert "caf\ufffd" in load(TEXT.replace("é", "\ufffd"))


def test_glove_header_excludes_unk_row(load):
    assert_contains(load("2 3\n" + ROWS.replace("2010", "<unk>")), ["the", "café", "<unk>"])
    with pytest.raises(ValueError, match="line 4 is one more"):
        load("1 3\n" + ROWS.replace("café", "<unk>"))


@pytest.mark.parametrize(
    "line",
    [
        "to infinity {} {}",
        "my nan {} {}",
        "Apollo 11\t{} {}",
        "Apollo 11\t{}\t{}",
        "Web 2.0\t{}\t{}",
        "9 11\t{} {}",
    ],
)
@pytest.mark.parametrize("header", ["2 2\n", ""])
def test_key_that_ends_in_numeric_word(load, line, header):
    key, line = line.partition("{")[0].strip(), line.format(0.5, 2)
    assert_contains(load(f"{header}{line}\nx 3 4\n"), [key, "x"], [[0.5, 2], [3, 4]])
    assert_contains(load(f"{header}x 3 4\n{line}\n"), ["x", key], [[3, 4], [0.5, 2]])


@pytest.mark.parametrize("separator", [" ", "\t"])
@pytest.mark.parametrize("key", ["Gemini 7", "Web 2.0"])
def test_every_key_ends_in_number_before_tab(load, key, separator):
    content = f"Apollo 11\t1{separator}2\n{key}\t3{separator}4\n"
    assert_contains(load(content), ["Apollo 11", key], [[1, 2], [3, 4]])


def test_space_after_key_with_tabs_between_numbers_loads(load):
    assert_contains(load("a 0.5\t1\t2\nb -1.5\t3\t4\n"), "ab", [[0.5, 1, 2], [-1.5, 3, 4]])


@pytest.mark.parametrize("key", ["route 66", "route 666", "a b", "new york city", "東京 都", "x "])
@pytest.mark.parametrize("end", [b"", b"\n"])
def test_binary_key_with_space_is_rejected(load, key, end):
    for seed in range(30):
        keys = ["first", "last"]
        keys.insert(seed % 3, key)
        vectors = np.random.default_rng(seed).normal(size=(3, 10)).astype(np.float32)
        with pytest.raises(ValueError, match=f"record {seed % 3 + 1} has a space in its key"):
            load(encode_binary(keys, vectors, end))


@pytest.mark.parametrize("vector_size", [1, 2, 50])
def test_binary_values_that_start_with_text_are_not_a_key(load, vector_size):
    vectors = np.random.default_rng(0).normal(size=(200, vector_size)).astype(np.float32)
    vectors.view(np.uint8)[:, :3] = list(b"66 ")
    keys = [f"key{index}" for index in range(200)]
    assert_contains(load(encode_binary(keys, vectors, b"")), keys, vectors)


def test_unsupported_formats_are_named(load, tmp_path):
    WordVectors(KEYS, VECTORS).save(tmp_path / "model")
    np.save(tmp_path / "array.npy", VECTORS)
    for content, message in [
        (gzip.compress((tmp_path / "model").read_bytes()), "decompress it"),
        (pickle.dumps({"vectors": VECTORS}), "pickle.*save_word2vec_format"),
        (gzip.compress(pickle.dumps(KEYS, 2)), "pickle"),
        ((tmp_path / "array.npy").read_bytes(), "NumPy array"),
        (bytes(range(1, 9)), "binary data"),
    ]:
        with pytest.raises(ValueError, match=message) as caught:
            load(content)
        assert "\\x" not in str(caught.value)


def test_compressor_writes_are_small_enough_to_interrupt(tmp_path, monkeypatch):
    byte_counts = []
    monkeypatch.setattr(lzma.LZMAFile, "write", lambda _, block: byte_counts.append(len(block)))
    WordVectors("ab", np.ones((2, 100_000))).save_word2vec_format(tmp_path / "vectors.txt.xz")
    assert max(byte_counts) <= 1 << 16 < sum(byte_counts)


def test_keys_truncated_inside_a_character_warn(load):
    with pytest.warns(UserWarning, match="^2 of the keys") as caught:
        wv = load(encode_binary([b"caf\xc3", "x", "日本".encode()[:5]]))
    assert len(caught) == 1
    assert_contains(wv, ["caf\ufffd", "x", "日\ufffd"])


@pytest.mark.parametrize(
    "content",
    ["a 1\nb 2\na 3\nc 4\nb 5\n", encode_binary("abacb", np.arange(1, 6, dtype="f")[:, None])],
)
def test_duplicate_keys_warn_and_keep_the_first(load, content):
    with pytest.warns(UserWarning, match="repeated.*'a', 'b'") as caught:
        assert_contains(load(content), "abc", [[1], [2], [4]])
    assert len(caught) == 1


def test_zip_archive_member_selection(tmp_path):
    path = tmp_path / "glove.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("glove.3d.txt", ROWS)
        archive.writestr("__MACOSX/._glove.3d.txt", "resource fork")
    assert_contains(WordVectors.load(path))
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("glove.1d.txt", "the 1\n")
    with pytest.raises(ValueError, match=r"'glove\.3d\.txt', 'glove\.1d\.txt'.*member="):
        WordVectors.load(path)
    assert_contains(WordVectors.load(path, member="glove.3d.txt"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEXT.replace(" 0.2", ""), "line 3 ends in 2 numbers"),
        (TEXT.replace(" 0.2", " 0.2 0.2"), "line 3 ends in 4 numbers"),
        (TEXT.replace(" 0.5", ""), "line 2 ends in 2 numbers"),
        (ROWS.replace(" -7", ""), "line 3 ends in 2 numbers"),
        (TEXT.replace("0.2", "0,2"), "line 3 ends in 1 numbers"),
        (TEXT.replace("0.2", "nan"), "line 3 .*NaN"),
        (TEXT.replace("0.2", "1e39"), "line 3 .*too large"),
        (ROWS.replace("\n", "\r"), "line 1 has a carriage return"),
        ("4 3\n" + ROWS, "declares 4 vectors.*after record 3"),
        ("2 3\n" + ROWS, "line 4 is one more"),
        ("a 0.12345 0.23456 0.34567\nb 0.12345 0.23456 0.3", "line 2 is truncated"),
        (encode_binary()[:-4], "record 3 is truncated"),
        (encode_binary(declared_count=4), "declares 4 vectors.*after record 3"),
        (encode_binary(declared_count=2), "record 3 is one more"),
        (encode_binary(vectors=VECTORS * np.float32([[1], [np.nan], [1]])), "record 2 .*NaN"),
        (gzip.compress(TEXT.encode())[:-12], "truncated or corrupt"),
        (b"PK\3\4 and no more", "truncated or corrupt"),
        ("999999999999 300\n" + ROWS, "more than .* bytes can contain"),
        (gzip.compress(b"999999999999 3\n" + ROWS.encode()), "after record 3"),
        ("1 999999999999\n" + ROWS, "the maximum is"),
        ("", "not a vector file: it is empty"),
        ("<!DOCTYPE html>\n<h1>Error 404</h1>\n", "not a vector file.*HTML"),
        (b"2 3\ncaf\xe9 0.11 0.22222\nb 0.1 0.2 0.33\n", "line 2 ends in 2 numbers"),
        ("a 0.1 0.2\nb 0.4 0.5 c 0.7 0.8\n", "line 2 has numbers in its key"),
        ("king, 0.1, 0.2\nqueen, 0.4, 0.5\n", "not a vector file"),
        ("love\tsex\t6.77\ntiger\tcat\t7.35\n", "not a vector file"),
        ("Error 404\n", "not a vector file"),
        ("word,x,y\nthe,1,2\n", "not a vector file"),
    ],
)
def test_invalid_files_raise(load, content, message):
    with pytest.raises(ValueError, match=message):
        load(content)


def test_models_without_vectors_are_rejected(datapath, tmp_path):
    with pytest.raises(ValueError, match=r"not a vector file.*fastText"):
        WordVectors.load(datapath("lee_fasttext_new.bin"))
    fastvec.HashingVectorizer().save(tmp_path / "model")
    with pytest.raises(ValueError, match=r"not a vector file.*HashingVectorizer"):
        WordVectors.load(tmp_path / "model")


def test_corrupt_file_raises_value_error_or_loads_finite_vectors(load):
    rng = random.Random(0)
    for _ in range(600):
        content = bytearray(
            rng.choice([bytes, gzip.compress, bz2.compress, lzma.compress, zstd.compress])(
                rng.choice([TEXT.encode(), encode_binary()])
            )
        )
        offset = rng.randrange(len(content))
        content[offset : offset + rng.choice([0, 1, 99])] = rng.choice(
            [b"", b" ", b"\n", b"e", b"-", b"9", b"\xff"]
        )
        with suppress(ValueError), warnings.catch_warnings(action="ignore"):
            assert np.isfinite(load(bytes(content)).vectors).all()


def test_number_rounding_matches_python(tmp_path):
    rng = np.random.default_rng(0)
    floats = (rng.normal(size=5000) * 10.0 ** rng.integers(-45, 37, 5000)).astype(np.float32)
    ties = (floats.astype(float) + np.nextafter(floats, np.inf)) / 2
    texts = [
        format(value, format_spec)
        for value in [*floats.tolist(), *ties.tolist()]
        for format_spec in (".6f", ".9g", ".17g", ".40e")
    ] + ["-0", "0e999999", "1e-400", "5.", "000.5", "16777217", "9" * 30]
    (tmp_path / "v").write_text("".join(f"k{row} {text}\n" for row, text in enumerate(texts)))
    expected = np.array([float(text) for text in texts]).astype(np.float32)
    assert WordVectors.load(tmp_path / "v").vectors.tobytes() == expected.tobytes()


@pytest.mark.parametrize("is_binary", [False, True])
@pytest.mark.parametrize("name", ["vectors", "vectors.gz", "vectors.bz2"])
def test_files_round_trip_through_gensim(is_binary, name, gensim, tmp_path):
    keys, path = [f"é{number}" for number in range(200)], tmp_path / name
    vectors = np.random.default_rng(0).normal(size=(200, 17)).astype(np.float32)
    WordVectors(keys, vectors).save_word2vec_format(path, binary=is_binary)
    expected = gensim.models.KeyedVectors.load_word2vec_format(path, binary=is_binary)
    assert_contains(expected, keys, vectors)
    expected.save_word2vec_format(str(path), binary=is_binary)
    assert_contains(WordVectors.load(path), keys, vectors)


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst"])
def test_corrupt_compressed_file_raises(suffix, tmp_path, load):
    vectors = np.random.default_rng(0).normal(size=(3, 200)).astype(np.float32)
    WordVectors(KEYS, vectors).save_word2vec_format(path := tmp_path / f"a{suffix}", binary=True)
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    with pytest.raises(ValueError, match="truncated or corrupt"):
        load(content)


def test_gzip_header_stores_the_target_file_name(tmp_path):
    WordVectors(KEYS, VECTORS).save_word2vec_format(tmp_path / "vectors.txt.gz")
    assert (tmp_path / "vectors.txt.gz").read_bytes()[10:].startswith(b"vectors.txt\0")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("test_glove.txt", {"no_header": True}),
        ("lee_fasttext.vec", {}),
        ("crime-and-punishment.vec", {}),
        ("toy-model.vec", {}),
        ("pang_lee_polarity_fasttext.vec", {"encoding": "latin-1"}),
        ("word2vec_pre_kv_c", {}),
        ("high_precision.kv.txt", {}),
        ("high_precision.kv.bin", {"binary": True}),
        ("euclidean_vectors.bin", {"binary": True}),
        ("poincare_vectors.bin", {"binary": True}),
        ("EN.1-10.cbow1_wind5_hs0_neg10_size300_smpl1e-05.txt", {}),
    ],
)
@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_gensim_test_files_match_gensim(name, options, gensim, datapath):
    expected = gensim.models.KeyedVectors.load_word2vec_format(datapath(name), **options)
    actual = WordVectors.load(datapath(name), encoding=options.get("encoding", "utf-8"))
    assert_contains(actual, expected.index_to_key, expected.vectors)


@pytest.mark.parametrize(
    ("key", "is_binary"), [("new york", True), ("a\nb", False), ("new york", False)]
)
def test_keys_that_cannot_round_trip_are_rejected(key, is_binary, tmp_path):
    with pytest.raises(ValueError, match="white space"):
        WordVectors(["x", key], np.ones((2, 2))).save_word2vec_format(
            tmp_path / "v", binary=is_binary
        )
    assert not list(tmp_path.iterdir())

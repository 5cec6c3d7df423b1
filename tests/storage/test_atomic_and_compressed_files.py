import bz2
import lzma
import os
import stat

import pytest

import fastvec

VECTORS = fastvec.WordVectors(["red"], [[1.0, 2.0]])
ROWS = [b"red 1 2\n", b"fox 3 4\n", b"owl 5 6\n"]


@pytest.mark.parametrize("codec", [bz2, lzma])
@pytest.mark.parametrize("offset", [0, 8, 30])
def test_corrupt_second_stream_is_an_error(codec, offset, tmp_path):
    streams = [bytearray(codec.compress(row)) for row in ROWS]
    streams[1][offset] ^= 1
    (tmp_path / "vectors").write_bytes(b"".join(streams))
    with pytest.raises(ValueError, match="corrupt"):
        fastvec.WordVectors.load(tmp_path / "vectors")


@pytest.mark.parametrize("padding_size", [0, 4, 1 << 18])
def test_xz_stream_padding_is_skipped(padding_size, tmp_path):
    streams = [lzma.compress(row) + bytes(padding_size) for row in ROWS]
    (tmp_path / "vectors").write_bytes(b"".join(streams))
    assert fastvec.WordVectors.load(tmp_path / "vectors").index_to_key == ["red", "fox", "owl"]


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid() != 0, reason="needs root")
def test_save_preserves_owner(tmp_path):
    path = tmp_path / "model"
    path.touch(0o640)
    os.chown(path, 1234, 5678)
    VECTORS.save(path)
    status = path.stat()
    assert (status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode)) == (1234, 5678, 0o640)


@pytest.mark.parametrize("save", [VECTORS.save, VECTORS.save_word2vec_format])
def test_save_rejects_read_only_file(save, tmp_path):
    path = tmp_path / "model"
    path.touch(0o444)
    with pytest.raises(PermissionError):
        save(path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b""

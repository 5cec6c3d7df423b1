"""The linear-time paths for long runs of characters. `make edge-case-sizes` times them."""

import unicodedata

import pytest

from fastvec import WordVectors
from fastvec._analysis.normalization import normalize


@pytest.mark.parametrize("form", ["NFC", "NFKD"])
def test_mark_and_voicing_sign_order_matches_unicodedata(form):
    text = "ｶ" + "\u0301\uff9e\u0323\uff9f" * 300 + "e" + "\u0301\u0323" * 300
    assert normalize(form, text) == unicodedata.normalize(form, text)


def test_long_invalid_number_is_rejected(tmp_path):
    path = tmp_path / "vectors.txt"
    path.write_text(f"owl {'1' * 10**6}x\n")
    with pytest.raises(ValueError, match="not a vector file"):
        WordVectors.load(path)

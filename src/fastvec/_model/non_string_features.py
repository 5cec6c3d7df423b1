"""Features that are not strings, which a user-defined analyzer may return."""

import reprlib
from collections.abc import Hashable, Iterable
from typing import Any

# No UTF-8 sequence starts with this byte, so an encoded feature never equals a string.
FEATURE_PREFIX = b"\xfe"


class NonStringFeatures:
    """Encodes each feature as bytes, so that the kernels can treat it as a word."""

    def __init__(self, features: Iterable[Hashable] = ()) -> None:
        self._encodings: dict[Hashable, bytes] = {}
        for feature in features:
            self.add(feature)

    def __len__(self) -> int:
        return len(self._encodings)

    def add(self, feature: Hashable, _document_index: int = 0) -> bytes:
        return self._encodings.setdefault(feature, b"%b%d" % (FEATURE_PREFIX, len(self)))

    def find(self, feature: Hashable, _document_index: int = 0) -> bytes:
        return self._encodings.get(feature, FEATURE_PREFIX)

    def encode_terms(self, terms: Iterable[Hashable]) -> list[str | bytes]:
        return [term if isinstance(term, str) else self.add(term) for term in terms]

    def to_list(self) -> list[Any]:
        """Return the features, in the order of the indices in their encodings."""
        return list(self._encodings)


def reject_feature(feature: object, document_index: int) -> bytes:
    raise TypeError(
        f"document {document_index} has a token of type {type(feature).__name__}, not str: "
        f"{reprlib.repr(feature)}. Convert it with str()."
    )

"""Decoding, normalizing, lowercasing and stripping accents, in Python.

The kernels' character tables are computed with these same functions.
"""

import re
import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._input.documents import TOKEN_LIST_TYPES, DocumentTypeError, is_missing
from .._utils.typing import DocumentTransform
from ..pickling import restore
from ..preprocessing import strip_accents_ascii, strip_accents_unicode
from .unicode_forms import normalize

ACCENT_STRIPPERS = {"ascii": strip_accents_ascii, "unicode": strip_accents_unicode}

# The soft hyphen, tatweel, directional marks, word joiner and byte order mark.
_REMOVED_VARIANTS = dict.fromkeys([0x00AD, 0x0640, 0x200E, 0x200F, 0x2060, 0xFEFF])
# Removed variants; Kangxi radicals; Latin ligatures; Arabic presentation forms; width variants.
_VARIANT = re.compile(
    f"[{''.join(map(chr, _REMOVED_VARIANTS))}"
    r"\u2f00-\u2fdf\ufb00-\ufb06\ufb50-\ufdff\ufe70-\uffef]"
)


def replace_variants(text: str) -> str:
    """Remove or replace presentation variants. The result may not be in NFC."""
    return text if text.isascii() else _VARIANT.sub(_replace_variant, text)


def _replace_variant(match: re.Match[str]) -> str:
    # The NFKC forms of some Arabic presentation forms contain a tatweel.
    return unicodedata.normalize("NFKC", match[0]).translate(_REMOVED_VARIANTS)


def coerce_text(document: object) -> str:
    """Return a str unchanged, and "" for a missing value. Raise for any other type."""
    if isinstance(document, str):
        return document
    if is_missing(document):
        return ""
    raise DocumentTypeError(document)


def decode(input: str, encoding: str, errors: str, document: Any) -> Any:
    if document is np.nan:
        return ""
    if input == "filename":
        with open(document, "rb") as file:
            document = file.read()
    elif input == "file":
        document = document.read()
    return document.decode(encoding, errors) if isinstance(document, bytes) else document


@dataclass(frozen=True)
class TextNormalizer:
    """The built-in preprocessor."""

    lowercase: bool = False
    strip_accents: DocumentTransform | None = None
    nfc: bool = False
    # Whether presentation variants are replaced first. It requires `nfc`.
    replaces_variants: bool = False

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = self.lowercase, self.strip_accents, self.nfc, self.replaces_variants
        return restore, ("TextNormalizer", *arguments)

    def __call__(self, document: Any) -> Any:
        if not isinstance(document, str):
            if isinstance(document, TOKEN_LIST_TYPES) or not (self.lowercase or self.strip_accents):
                return document
            if is_missing(document) or (self.lowercase and not hasattr(document, "lower")):
                return coerce_text(document)
        if self.lowercase:
            has_builtin_lower = isinstance(document, str) and type(document).lower is str.lower
            if has_builtin_lower and self.nfc and not document.isascii():
                document = to_nfc(document, self.replaces_variants).replace("İ", "I")
            document = document.lower()
        if self.nfc:  # Some marks compose only with lowercase letters.
            document = to_nfc(document, self.replaces_variants)
        return self.strip_accents(document) if self.strip_accents else document


def to_nfc(document: Any, replaces_variants: bool = False) -> Any:
    if not isinstance(document, str):
        return document
    return normalize("NFC", replace_variants(document) if replaces_variants else document)


@dataclass(frozen=True)
class NfcPreprocessor:
    """Calls a user-defined preprocessor on the original document, then normalizes its result.

    If the document was already in NFC, the result is returned unchanged, unless
    `replaces_variants` is set and the result contains a presentation variant.
    """

    preprocess: DocumentTransform
    replaces_variants: bool = False

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, ("NfcPreprocessor", self.preprocess, self.replaces_variants)

    def __call__(self, document: Any) -> Any:
        was_nfc = isinstance(document, str) and normalize("NFC", document) == document
        text = self.preprocess(document)
        has_variant = self.replaces_variants and isinstance(text, str) and _VARIANT.search(text)
        return text if was_nfc and not has_variant else to_nfc(text, self.replaces_variants)


class FunctionChain(tuple[DocumentTransform, ...]):
    """Applies callables in order. Unlike a closure, it is picklable."""

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, ("FunctionChain", tuple(self))

    def __call__(self, document: Any) -> Any:
        for step in self:
            document = step(document)
        return document

"""Text cleanup functions, for use as `preprocessor` or `strip_accents`."""

import re
import unicodedata

from ._analysis.unicode_forms import normalize

_TAG = re.compile("<[^>]+>")


def strip_accents_unicode(s: str) -> str:
    """Decompose text (NFKD), and remove its combining characters.

    Parameters
    ----------
    s : str
        The text.

    Returns
    -------
    str
        The text without accents. Characters with no ASCII equivalent remain.

    Examples
    --------
    >>> from fastvec import strip_accents_unicode
    >>> strip_accents_unicode("café Straße")
    'cafe Straße'
    """
    if s.isascii():
        return s
    return "".join([char for char in normalize("NFKD", s) if not unicodedata.combining(char)])


def strip_accents_ascii(s: str) -> str:
    """Decompose text (NFKD), and remove its non-ASCII characters.

    Parameters
    ----------
    s : str
        The text.

    Returns
    -------
    str
        ASCII text. Characters with no ASCII equivalent are removed.

    Examples
    --------
    >>> from fastvec import strip_accents_ascii
    >>> strip_accents_ascii("café Straße")
    'cafe Strae'
    """
    return normalize("NFKD", s).encode("ascii", "ignore").decode()


def strip_tags(s: str) -> str:
    """Replace each HTML or XML tag with a space.

    Parameters
    ----------
    s : str
        The text. It is not parsed: a tag is any match of ``<[^>]+>``.

    Returns
    -------
    str
        The text without tags. Entities such as ``&amp;`` are unchanged.

    Examples
    --------
    >>> from fastvec import strip_tags
    >>> strip_tags("a <b>bold</b> word")
    'a  bold  word'
    """
    # No tag starts after the last ">", and searching there would take quadratic time.
    end = s.rfind(">") + 1
    return _TAG.sub(" ", s[:end]) + s[end:]

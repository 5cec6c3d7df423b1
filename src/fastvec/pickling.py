"""The entry point that pickles name, so that they do not depend on the private module layout."""

from pkgutil import resolve_name
from typing import Any

import fastvec

# The keys are part of the stored format. Only the values may change.
_CONSTRUCTORS = {
    "CjkTokenizer": "fastvec._analysis.token_pattern:CjkTokenizer",
    "Encoded": "fastvec._pipeline.transform.token_ids:Encoded",
    "FunctionChain": "fastvec._analysis.normalization:FunctionChain",
    "NfcPreprocessor": "fastvec._analysis.normalization:NfcPreprocessor",
    "PatternTokenizer": "fastvec._analysis.token_pattern:PatternTokenizer",
    "StemmingStep": "fastvec._analysis.token_steps:StemmingStep",
    "SwappedCall": "fastvec._storage.format1_pickles:SwappedCall",
    "TextNormalizer": "fastvec._analysis.normalization:TextNormalizer",
    "WordNgramStep": "fastvec._analysis.token_steps:WordNgramStep",
    "WordStemmer": "fastvec._analysis.stemming:WordStemmer",
}


def restore(name: str, *arguments: Any) -> Any:
    """Reconstruct a pickled fastvec object. `pickle` calls this; programs need not.

    Parameters
    ----------
    name : str
        The stored name of the object's class.
    *arguments : object
        The arguments of its constructor. A public class takes none.

    Returns
    -------
    object
        The new instance. That of a public class is uninitialized until `pickle` calls its
        `__setstate__`.

    Raises
    ------
    ValueError
        If `name` comes from a later release of fastvec.

    Examples
    --------
    >>> from fastvec.pickling import restore
    >>> type(restore("CountVectorizer")).__name__
    'CountVectorizer'
    """
    if name in fastvec.__all__ and isinstance(cls := getattr(fastvec, name), type):
        return object.__new__(cls)
    if name not in _CONSTRUCTORS:
        raise ValueError(f"the pickle contains a {name}, unknown to this release: upgrade fastvec")
    return resolve_name(_CONSTRUCTORS[name])(*arguments)

"""Opens model files."""

from collections.abc import Callable
from typing import Any

import fastvec

from .._storage.model_file import read_model, read_model_metadata, wrap_load_errors
from .._utils.errors import format_items
from .._utils.typing import Path
from .base.estimator import get_defaults

# The class names that a model file may contain. They are part of the format.
STORED_CLASS_NAMES = {
    *("BM25Transformer", "BM25Vectorizer", "CountVectorizer", "EmbeddingVectorizer"),
    *("HashingVectorizer", "TfidfTransformer", "TfidfVectorizer", "TokenEncoder", "Word2Vec"),
}
# The last two are keys of format 1.
_PRIVATE_KEYS = {"_fastvec", "_fitted_settings", "_keys_checksum"}


def load(path: Path, mmap: bool = False, **callables: Callable[..., Any]) -> Any:
    """Read a model file that `save` wrote. It contains only data, so loading runs no stored code.

    Parameters
    ----------
    path : str or path-like
        The model file.
    mmap : bool, default=False
        Whether large arrays are memory-mapped instead of read, so that processes share them.
    **callables : callable
        Each parameter of the saved estimator that was a callable, by name.

    Returns
    -------
    estimator or WordVectors
        An instance of the saved fastvec class.

    Raises
    ------
    ValueError
        If the file is truncated, corrupt, in an unrecognized format or from a newer release, or
        `callables` does not match the model's.
    OSError
        If the file cannot be read.

    Examples
    --------
    >>> import fastvec
    >>> vectorizer = fastvec.CountVectorizer(analyzer=str.split).fit(["red fox"])
    >>> vectorizer.save("model.fastvec")
    >>> fastvec.load("model.fastvec", analyzer=str.split).vocabulary_
    {'fox': 0, 'red': 1}
    """
    with wrap_load_errors(path):
        class_name, state, stored_callables = read_model(path, mmap)
        if class_name == "WordVectors":
            return fastvec.WordVectors._from_state(state["_fastvec"])
        if class_name not in STORED_CLASS_NAMES:
            raise ValueError(
                f"it contains a {class_name}, which this release lacks: upgrade fastvec"
            )
        if missing := [
            f"{key}={name}" for key, name in stored_callables.items() if key not in callables
        ]:
            raise ValueError(
                "the model used callables, which a file does not contain. Pass them again: "
                f"load(path, {', '.join(missing)})"
            )
        if extra := sorted(callables.keys() - stored_callables.keys()):
            raise ValueError(f"the model had no user-defined callable for {', '.join(extra)}")
        if invalid := [name for name, value in callables.items() if not callable(value)]:
            raise ValueError(f"{invalid[0]} must be a callable")
        cls, state = getattr(fastvec, class_name), state | callables
        if unknown := sorted(
            state.keys() - {*get_defaults(cls), *cls._fitted_attributes, *_PRIVATE_KEYS}
        ):
            raise ValueError(
                f"this release's {class_name} has no {format_items(unknown)}: upgrade fastvec"
            )
        estimator = cls.__new__(cls)
        estimator.__setstate__(state)
        estimator._check_parameters()
    return estimator


def read_metadata(path: Path) -> dict[str, Any]:
    """Return the `metadata` that `write_estimator` stored."""
    with wrap_load_errors(path):
        return read_model_metadata(path)

"""Plots word vectors on their first two principal components."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from .._utils.errors import import_optional
from .._utils.typing import Array

if TYPE_CHECKING:
    import matplotlib.axes

# An alias is evaluated lazily, so `inspect.signature` works without matplotlib.
type Axes = matplotlib.axes.Axes

# In points, at the default font size.
_GAP, _LETTER_WIDTH, _LINE_HEIGHT = 7, 7, 11
_SHIFTS = sorted(range(-4 * _LINE_HEIGHT, 4 * _LINE_HEIGHT, 2), key=abs)


def plot_words(words: list[str], vectors: Array, axes: Axes | None) -> Axes:
    if axes is None:
        pyplot = import_optional("matplotlib.pyplot", "matplotlib", "plot")
        return plot_words(words, vectors, pyplot.subplots(layout="tight")[1])
    u, s, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    points = np.zeros((len(words), 2))
    points[:, : len(s)] = (u * s)[:, :2]
    axes.scatter(points[:, 0], points[:, 1], s=16)
    axes.margins(0.15)
    axes.set_aspect("equal", adjustable="datalim")
    axes.set(xlabel="first principal component", ylabel="second principal component")
    axes.autoscale_view()
    axes.apply_aspect()
    positions = axes.transData.transform(points) * 72 / axes.figure.dpi
    for word, (x, y), shift in zip(words, points, _compute_shifts(words, positions), strict=True):
        axes.annotate(
            word,
            (x, y),
            xytext=(_GAP, shift),
            textcoords="offset points",
            verticalalignment="center",
            arrowprops={"arrowstyle": "-", "color": "0.7", "relpos": (0, 0.5)} if shift else None,
            # A word such as "$5" is text, not the start of a formula.
            parse_math=False,
            usetex=False,
        )
    return axes


def _compute_shifts(words: list[str], positions: Array) -> Iterator[int]:
    """Yield each label's smallest vertical shift that avoids the previous labels, or else 0."""
    lefts, heights = positions.T.copy()
    rights = lefts + [_LETTER_WIDTH * len(word) for word in words]
    for i in range(len(words)):
        distances = heights[:i][(lefts[:i] < rights[i]) & (rights[:i] > lefts[i])] - heights[i]
        shift = next((dy for dy in _SHIFTS if all(abs(distances - dy) >= _LINE_HEIGHT)), 0)
        heights[i] += shift
        yield shift

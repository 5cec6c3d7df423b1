"""Everything that a fit produces, as one value, so that a refit replaces it atomically."""

from dataclasses import dataclass

from .statistics import TermStatistics
from .vocabulary import Vocabulary
from .weighting import Weighting


@dataclass(frozen=True, eq=False)
class Model:
    vocabulary: Vocabulary | None = None
    # By column. A model that was converted or edited has none.
    statistics: TermStatistics | None = None
    weighting: Weighting | None = None

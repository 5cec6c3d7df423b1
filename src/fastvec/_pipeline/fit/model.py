"""Builds a model from statistics."""

from typing import Any, NamedTuple

import numpy as np

from ..._analysis.plan import AnalysisPlan
from ..._model.model import Model
from ..._model.statistics import TermStatistics, merge_statistics
from ..._model.weighting import WeightingScheme
from ..._utils.thread_pool import ThreadPool
from ..._utils.typing import IdArray
from ..transform.column_mappers import VocabularyMapper
from .diagnostics import check_has_terms
from .feature_selection import FeatureSelection, build_vocabulary
from .partial_fit import append_terms


class FitConfig(NamedTuple):
    """The validated parameters of a fit."""

    plan: AnalysisPlan
    selection: FeatureSelection
    # A fixed vocabulary, which makes `selection` unused.
    mapper: VocabularyMapper | None = None
    scheme: WeightingScheme | None = None
    dtype: np.dtype[Any] = np.dtype(np.float64)


def build_model(
    statistics: TermStatistics, config: FitConfig, pool: ThreadPool, previous: Model | None = None
) -> tuple[Model, IdArray]:
    """Return the model, and the column of each node that was counted.

    A `previous` model keeps its columns, and its statistics are added.
    """
    if config.mapper:
        vocabulary, columns = config.mapper.vocabulary, config.mapper.vocabulary.column_of_node
        if previous and previous.statistics:
            statistics = merge_statistics(previous.statistics, statistics, pool)
    else:
        if previous and previous.vocabulary and previous.statistics:
            statistics, columns = append_terms(
                previous.vocabulary, previous.statistics, statistics, pool
            )
        else:
            check_has_terms(config.plan, statistics)
            columns = config.selection.assign_columns(statistics, pool)
        vocabulary, statistics = build_vocabulary(statistics, columns, pool)
    weighting = config.scheme.fit(statistics, config.dtype, pool) if config.scheme else None
    return Model(vocabulary, statistics, weighting), columns

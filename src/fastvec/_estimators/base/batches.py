"""`transform_batches`, and the check that batched calls honour a subclass's overrides."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from ..._input.containers import open_documents
from ..._pipeline.corpus_pass import UNLIMITED_BATCH_SIZE
from ..._pipeline.transform.column_mappers import ColumnMapper
from ..._pipeline.transform.csr_assembly import MatrixSpec
from ..._pipeline.transform.documents import transform_in_batches
from ..._utils.errors import check_integer_argument
from ..._utils.typing import Documents, Matrix
from .overrides import find_overrides
from .text_estimator import BaseTextEstimator


def transform_batches(
    estimator: Any,
    documents: Documents,
    batch_size: int,
    prepare: Callable[[], tuple[ColumnMapper, MatrixSpec]],
) -> Iterator[Matrix]:
    check_integer_argument("batch_size", batch_size, 1)
    batch_size = min(int(batch_size), UNLIMITED_BATCH_SIZE)
    if "transform" in find_overrides(estimator, estimator._fastvec_class):
        iterator = open_documents(documents, for_user_code=True)
        return map(estimator.transform, iter(lambda: list(islice(iterator, batch_size)), []))
    mapper, spec = prepare()
    corpus = estimator._open_corpus(documents, getattr(mapper, "vocabulary", None))
    return transform_in_batches(corpus, mapper, spec, estimator.n_jobs, batch_size)


def reject_fit_overrides(estimator: BaseTextEstimator, caller: str) -> None:
    overrides = find_overrides(estimator, estimator._fastvec_class)
    if names := {"fit", "fit_transform"}.intersection(overrides):
        raise TypeError(
            f"{type(estimator).__name__} overrides {min(names)}, which {caller} would never call: "
            "move the change into a preprocessor, or apply it to the documents"
        )

"""Fit and transform Dask bags and Series, with results that are bit-identical to one process's."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial, reduce
from importlib import import_module
from itertools import batched
from typing import Any
from uuid import uuid4

import numpy as np

from ._estimators.base.batches import reject_fit_overrides
from ._estimators.base.vocabulary_vectorizer import (
    BaseVocabularyVectorizer,
    copy_for_worker,
    create_fit_config,
    set_model,
)
from ._estimators.hashing import HashingVectorizer
from ._model.statistics import TermStatistics, merge_statistics
from ._pipeline.corpus_pass import Corpus
from ._pipeline.fit.model import FitConfig, build_model
from ._pipeline.fit.statistics import compute_statistics
from ._utils.errors import import_optional
from ._utils.thread_pool import ThreadPool
from ._utils.typing import Documents, Matrix

__all__ = ["fit", "transform"]

dask = import_optional("dask", "dask", "fastvec.dask")
cloudpickle = import_optional("cloudpickle", "dask", "fastvec.dask")
Delayed = import_module("dask.delayed").Delayed
HighLevelGraph = import_module("dask.highlevelgraph").HighLevelGraph
task_spec = import_module("dask.task_spec")

type SparseVectorizer = BaseVocabularyVectorizer | HashingVectorizer

# The number of statistics that one task merges. Each level of the tree waits for the scheduler.
_FAN_IN = 4


def fit[V: SparseVectorizer](vectorizer: V, collection: Any) -> V:
    """Fit a vectorizer on a Dask collection.

    Workers count the partitions and merge their statistics, and the calling process selects the
    terms. The model is bit-identical to that of `vectorizer.fit`, including pruning.

    Parameters
    ----------
    vectorizer : CountVectorizer, TfidfVectorizer, BM25Vectorizer or HashingVectorizer
        The vectorizer to fit.
    collection : dask.bag.Bag or dask.dataframe.Series
        The documents.

    Returns
    -------
    CountVectorizer, TfidfVectorizer, BM25Vectorizer or HashingVectorizer
        `vectorizer`, fitted in place.

    Raises
    ------
    TypeError
        If an argument has an unsupported type, text and token lists are mixed, or a subclass
        overrides `fit` or `fit_transform`.
    ValueError
        If a parameter is invalid, or no term remains.

    Examples
    --------
    >>> import dask
    >>> import dask.bag
    >>> import fastvec.dask
    >>> documents = ["red fox", "red red owl"]
    >>> bag = dask.bag.from_sequence(documents, npartitions=2)
    >>> with dask.config.set(scheduler="threads"):
    ...     vectorizer = fastvec.dask.fit(fastvec.CountVectorizer(), bag)
    >>> vectorizer.vocabulary_
    {'fox': 0, 'owl': 1, 'red': 2}
    """
    partitions = _list_partitions(vectorizer, collection)
    reject_fit_overrides(vectorizer, "fastvec.dask.fit")
    if not isinstance(vectorizer, BaseVocabularyVectorizer):
        vectorizer.fit([])
        return vectorizer
    config = create_fit_config(vectorizer)
    # A copy of the plan has none of its cached native tables, which cannot be pickled.
    graph, name = _build_graph(
        _count_partition, (config._replace(plan=replace(config.plan)),), partitions
    )
    _count_partition(config, [])  # Warnings about the parameters belong in this process.
    tasks = [Delayed(key, graph, layer=name) for key in graph.layers[name]]
    while len(tasks) > 1:
        tasks = [
            dask.delayed(_merge_all)(*group) for group in batched(tasks, _FAN_IN, strict=False)
        ]
    with ThreadPool(vectorizer.n_jobs) as pool:
        set_model(vectorizer, build_model(tasks[0].compute(), config, pool)[0])
    return vectorizer


def transform(vectorizer: SparseVectorizer, collection: Any) -> Any:
    """Transform a Dask collection lazily.

    The result uses a copy of the vectorizer, so later changes to it have no effect.

    Parameters
    ----------
    vectorizer : CountVectorizer, TfidfVectorizer, BM25Vectorizer or HashingVectorizer
        The fitted vectorizer.
    collection : dask.bag.Bag or dask.dataframe.Series
        The documents.

    Returns
    -------
    dask.array.Array
        One CSR block per partition. The row counts are unknown until `compute_chunk_sizes` is
        called.

    Raises
    ------
    TypeError
        If an argument has an unsupported type.
    NotFittedError
        If the vectorizer requires a fit.

    Examples
    --------
    >>> import dask
    >>> import dask.bag
    >>> import fastvec.dask
    >>> documents = ["red fox", "red red owl"]
    >>> bag = dask.bag.from_sequence(documents, npartitions=2)
    >>> X = fastvec.dask.transform(fastvec.CountVectorizer().fit(documents), bag)
    >>> X.compute(scheduler="threads").toarray().tolist()
    [[1, 0, 1], [0, 1, 2]]
    """
    array = import_optional("dask.array", "dask", "fastvec.dask")
    partitions = _list_partitions(vectorizer, collection)
    empty = vectorizer.transform([])
    graph, name = _build_graph(
        _transform_partition, (copy_for_worker(vectorizer), type(empty)), partitions
    )
    chunks = ((np.nan,) * len(partitions), empty.shape[1:])
    return array.Array(graph, name, chunks, meta=empty[:, :0])


def _list_partitions(vectorizer: object, collection: Any) -> list[Any]:
    if not isinstance(vectorizer, BaseVocabularyVectorizer | HashingVectorizer):
        raise TypeError(
            "expected fastvec's CountVectorizer, TfidfVectorizer, BM25Vectorizer or "
            f"HashingVectorizer, not {type(vectorizer).__module__}.{type(vectorizer).__name__}"
        )
    if not (dask.is_dask_collection(collection) and hasattr(collection, "map_partitions")):
        raise TypeError(f"expected a Dask bag or Series, not {type(collection).__name__}")
    if type(collection).__module__.startswith("dask.bag"):
        # A partition may be a generator, which a cluster cannot send to another worker.
        collection = collection.map_partitions(_materialize_partition)
    return list(collection.to_delayed())


def _materialize_partition(documents: Documents) -> Documents:
    # Dask's optimizer would remove a call to `list` itself.
    return list(documents) if isinstance(documents, Iterator) else documents


class _SerializedPayload:
    """A value that is sent as bytes, and that a worker deserializes once for all its tasks."""

    def __init__(self, pickled: bytes) -> None:
        self._pickled = pickled
        self.arguments = cloudpickle.loads(pickled)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._pickled,)


def _build_graph(
    function: Callable[..., Any], arguments: object, partitions: list[Any]
) -> tuple[Any, str]:
    """Return a graph of `function(*arguments, partition)`, keyed as array blocks, and its name."""
    # As a task of the graph, the payload survives the loss of a worker. Scattered data would not.
    payload = dask.delayed(_SerializedPayload)(cloudpickle.dumps(arguments))
    name, layer = f"fastvec{function.__name__}-{uuid4().hex}", {}
    for index, partition in enumerate(partitions):
        key, references = (name, index, 0), map(task_spec.TaskRef, (payload.key, partition.key))
        layer[key] = task_spec.Task(key, _run_partition, function, index, *references)
    return HighLevelGraph.from_collections(name, layer, [payload, *partitions]), name


def _run_partition(
    function: Callable[..., Any], index: int, payload: _SerializedPayload, documents: Documents
) -> Any:
    try:
        return function(*payload.arguments, documents)
    except Exception as error:
        error.add_note(f"raised in partition {index}, whose documents count from 0")
        raise


def _count_partition(config: FitConfig, documents: Documents) -> TermStatistics:
    vocabulary = config.mapper.vocabulary if config.mapper else None
    corpus = Corpus(documents, config.plan, vocabulary=vocabulary, allows_any_feature=True)
    # Dask already runs a task on each of a worker's cores.
    return compute_statistics(corpus, config.mapper, ThreadPool(1))[0]


def _merge_all(*partitions: TermStatistics) -> TermStatistics:
    if len({statistics.is_from_tokens for statistics in partitions if statistics.total_length}) > 1:
        raise TypeError(
            "some partitions contain text and others lists of tokens: pass text or tokens, not both"
        )
    return reduce(partial(merge_statistics, pool=ThreadPool(1)), partitions)


def _transform_partition(
    vectorizer: SparseVectorizer, matrix_type: type[Matrix], documents: Documents
) -> Matrix:
    # A worker does not know the caller's choice between sparse matrices and sparse arrays.
    block = vectorizer.transform(documents)
    return block if type(block) is matrix_type else matrix_type(block)

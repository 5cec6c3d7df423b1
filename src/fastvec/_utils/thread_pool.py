"""A thread pool that lasts for one call."""

import threading
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, chain, islice
from queue import Empty, SimpleQueue
from typing import Any, Self

from .cpu_count import resolve_thread_count

# On fewer tasks, starting a thread costs about as much as it saves.
_MIN_TASK_COUNT = 3
# Queued tasks for each worker. They last while the calling thread runs a task itself.
READ_AHEAD = 2

# A function, its argument, and the list and index that receive its result.
type _Task = tuple[Callable[[Any], Any], Any, list[Any], int]


class ThreadLocal[T]:
    """One value for each thread, created on first use."""

    def __init__(self, create: Callable[[], T]) -> None:
        self._create = create
        self._values: dict[int, T] = {}

    def get(self) -> T:
        thread_id = threading.get_ident()
        if thread_id not in self._values:
            self._values[thread_id] = self._create()
        return self._values[thread_id]

    def get_all(self) -> list[T]:
        return list(self._values.values())


class _Worker(threading.Thread):
    # Kernels poll this during long tasks.
    fastvec_cancelled = False


class ThreadPool:
    """Runs tasks on the calling thread and on workers, `n_jobs` threads at most.

    Only the calling thread consumes task iterators, so users' iterators stay on it.
    After `map` raises, the pool can only be closed.
    """

    def __init__(self, n_jobs: int | None) -> None:
        self._n_jobs = n_jobs
        self._max_thread_count = self._unfinished_count = self._submitted_count = 0
        self._workers: list[_Worker] = []
        self._pending: SimpleQueue[_Task | None] = SimpleQueue()
        self._outcomes: SimpleQueue[BaseException | None] = SimpleQueue()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._workers:
            worker.fastvec_cancelled = True
            self._pending.put(None)
        for worker in self._workers:
            if worker.is_alive():
                worker.join()

    @property
    def thread_count(self) -> int:
        """The number of threads so far, the calling one included."""
        return 1 + len(self._workers)

    def map[T, R](
        self, function: Callable[[T], R], items: Iterable[T], start_all_threads: bool = False
    ) -> list[R]:
        """Return the results in order. The first failure cancels the other tasks.

        A worker starts for every `READ_AHEAD` tasks of the pool's lifetime, so the queue is never
        full before all have started. If `start_all_threads` is true, one starts for each task.
        """
        items, min_count = iter(items), 2 if self._workers else _MIN_TASK_COUNT
        first_items = list(islice(items, min_count))
        is_parallel, items = len(first_items) == min_count, chain(drain(first_items), items)
        if is_parallel and not self._max_thread_count:
            self._max_thread_count = resolve_thread_count(self._n_jobs)
        if not is_parallel or self._max_thread_count == 1:
            return [function(item) for item in items]
        results: list[Any] = []
        for index, item in enumerate(items):
            while not self._outcomes.empty():
                self._collect_outcome()
            results.append(None)
            self._unfinished_count += 1
            self._submitted_count += 1
            self._pending.put((function, item, results, index))
            worker_count = len(self._workers)
            max_queue_size = READ_AHEAD * worker_count
            # Many short calls start no more workers than one of them can use.
            if worker_count <= index and worker_count + 1 < self._max_thread_count:
                if start_all_threads or self._submitted_count > max_queue_size:
                    self._start_worker()
            elif self._pending.qsize() > max_queue_size:
                self._run_pending_task()
        while self._run_pending_task():
            pass
        while self._unfinished_count:
            self._collect_outcome()
        return results

    def _start_worker(self) -> None:
        self._workers.append(_Worker(target=self._run_worker_loop, name="fastvec", daemon=True))
        try:
            self._workers[-1].start()
        except RuntimeError:  # The system's thread limit is reached.
            self._workers.pop()
            self._max_thread_count = self.thread_count

    def _run_pending_task(self) -> bool:
        """Run a queued task on the calling thread, and return whether there was one."""
        try:
            task = self._pending.get_nowait()
        except Empty:
            return False
        assert task is not None
        _run_task(*task)
        self._unfinished_count -= 1
        return True

    def _run_worker_loop(self) -> None:
        worker = threading.current_thread()
        assert isinstance(worker, _Worker)
        while (task := self._pending.get()) and not worker.fastvec_cancelled:
            try:
                _run_task(*task)
                del task
                self._outcomes.put(None)
            except BaseException as error:
                self._outcomes.put(error)

    def _collect_outcome(self) -> None:
        self._unfinished_count -= 1
        if (error := self._outcomes.get()) is not None:
            raise error


def _run_task(function: Callable[[Any], Any], item: Any, results: list[Any], index: int) -> None:
    results[index] = function(item)


def drain[T](items: list[T]) -> Iterator[T]:
    """Yield a list's items while emptying it, so that each is freed after its use."""
    items.reverse()
    while items:
        yield items.pop()


def split_range(length: int, step: int = 1 << 18) -> list[slice]:
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def compute_offsets(sizes: Iterable[int]) -> list[int]:
    """Return the start offset of each consecutive item, followed by the total size."""
    return [0, *accumulate(sizes)]

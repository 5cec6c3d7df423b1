"""Distinguishes an exhausted input from one that never had documents."""

import inspect
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from .containers import classify_input

_MAX_RECORD_COUNT = 8


@dataclass
class InputRecord:
    """An input that may be readable only once."""

    get_source: Callable[[], object]
    is_consumed: bool = False

    def check_exhaustion(self, has_documents: bool) -> None:
        """Record the outcome of a complete read. Raises if an earlier read left no documents."""
        if self.is_consumed and not has_documents:
            raise ValueError(
                "the iterator is exhausted: an earlier call has read its documents. Pass a list "
                "or a new iterator, or call fit_transform."
            )
        self.is_consumed = has_documents


class InputHistory:
    """The last few inputs of an estimator that may be readable only once."""

    def __init__(self) -> None:
        self._records: list[InputRecord] = []

    def record(self, source: object) -> InputRecord | None:
        """Return the record of `source`, which is about to be read, if it needs one."""
        # Each call may wrap the same input in a new progress bar.
        while type(source).__module__.startswith("tqdm."):
            source = getattr(source, "iterable", None)
        is_iterator = isinstance(source, Iterator)
        if not is_iterator and classify_input(source).is_reiterable:
            return None
        for record in self._records:
            if record.get_source() is source:
                record.is_consumed |= is_iterator  # The earlier read may have been incomplete.
                return record
        try:
            record = InputRecord(weakref.ref(source))
        except TypeError:  # Built-in iterators have no weak references.
            if not is_iterator:
                return None
            record = InputRecord(lambda: source)
        record.is_consumed = inspect.isgenerator(source) and source.gi_frame is None
        live_records = [other for other in self._records if other.get_source() is not None]
        self._records = [record, *live_records][:_MAX_RECORD_COUNT]
        return record

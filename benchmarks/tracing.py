"""Records a call's serial sections, tasks and GIL time, on each thread's CPU clock."""

import ctypes
import os
import subprocess
import threading
from collections import defaultdict
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
from measurement import time_call

from fastvec._utils.thread_pool import ThreadPool

MAX_EVENT_COUNT = 1 << 23
LIBRARY_PATH = Path(__file__).resolve().parents[1] / "build" / "gil_trace.so"


class EventKind(IntEnum):
    TAKE_GIL = 0
    DROP_GIL = 1
    MAP_START = 2  # The value is the pool's thread count.
    ITEM_PRODUCED = 3
    ITEM_SUBMITTED = 4  # The value is the pool's thread count.
    TASK_START = 5  # The value is the task's index.
    TASK_END = 6
    MAP_END = 7


class Section(list):
    """Consecutive durations on one thread: with the GIL at even indices, without it at odd ones."""

    def add_duration(self, seconds, holds_gil):
        if len(self) % 2 != holds_gil:
            self.append(0.0)
        self[-1] += seconds

    @property
    def gil_seconds(self):
        return sum(self[::2])


@dataclass
class MapCall:
    """One call of `ThreadPool.map`, which is a barrier, and the serial section before it."""

    name: str = ""
    serial: Section = field(default_factory=Section)
    # The calling thread's time to produce each item, and then to exhaust the iterator.
    productions: list[Section] = field(default_factory=list)
    tasks: dict[int, Section] = field(default_factory=dict)
    # The pool's thread count at the start, and after each item is submitted.
    thread_counts: list[int] = field(default_factory=list)


@dataclass
class Trace:
    calls: list[MapCall]
    # The number of threads that ran at least one task.
    active_thread_count: int
    wall_seconds: float


def preload_library():
    """Compile gil_trace.c, and load it into the processes that start from now on."""
    LIBRARY_PATH.parent.mkdir(exist_ok=True)
    source_path = Path(__file__).with_name("gil_trace.c")
    command = ["cc", "-O2", "-shared", "-fPIC", source_path, "-o", LIBRARY_PATH, "-ldl"]
    subprocess.run(command, check=True)
    os.environ["LD_PRELOAD"] = f"{LIBRARY_PATH} {os.environ.get('LD_PRELOAD', '')}"


@cache
def open_library():
    """Return the preloaded library. Calls through `PyDLL` keep the GIL, unlike `CDLL`'s."""
    library = ctypes.PyDLL(LIBRARY_PATH)
    ctypes.CDLL(LIBRARY_PATH).identify_condition(EventKind.DROP_GIL)
    library.identify_condition(EventKind.TAKE_GIL)
    library.set_buffer.argtypes = ctypes.c_void_p, ctypes.c_int64
    library.set_buffer.restype = ctypes.c_int64
    return library


def record_trace(call):
    """Run `call` in a process that started after `preload_library`, and return its trace."""
    library, original_map, names = open_library(), ThreadPool.map, []
    record_event, map_lock = library.record_event, threading.Lock()

    def generate_items(pool, items):
        for indexed_item in enumerate(items):
            record_event(EventKind.ITEM_PRODUCED, 0)
            yield indexed_item
            record_event(EventKind.ITEM_SUBMITTED, pool.thread_count)
        record_event(EventKind.ITEM_PRODUCED, 0)

    def map_with_events(pool, function, items, *arguments, **options):
        def run_task(indexed_item):
            record_event(EventKind.TASK_START, indexed_item[0])
            result = function(indexed_item[1])
            record_event(EventKind.TASK_END, 0)
            return result

        if map_lock.locked():  # A nested call is part of the section that makes it.
            return original_map(pool, function, items, *arguments, **options)
        with map_lock:
            names.append(getattr(function, "func", function).__qualname__)
            record_event(EventKind.MAP_START, pool.thread_count)
            items = generate_items(pool, items)
            results = original_map(pool, run_task, items, *arguments, **options)
            record_event(EventKind.MAP_END, 0)
        return results

    events = np.empty((MAX_EVENT_COUNT, 4), np.int64)
    with patch.object(ThreadPool, "map", map_with_events):
        library.set_buffer(events.ctypes.data, len(events))
        record_event(EventKind.MAP_END, 0)
        wall_seconds, result = time_call(call)
        record_event(EventKind.MAP_START, 1)
        event_count = library.set_buffer(None, 0)
    del result
    if event_count > len(events):
        raise RuntimeError(f"the trace has {event_count:,} events; the maximum is {len(events):,}")
    if not (events[:event_count, 1] == EventKind.DROP_GIL).any():
        raise RuntimeError(f"no GIL events: {LIBRARY_PATH} must be preloaded, and the GIL enabled")
    return Trace(*parse_events(events[:event_count].tolist(), [*names, "return"]), wall_seconds)


@dataclass
class ThreadState:
    cpu_nanoseconds: int | None = None
    holds_gil: bool = True
    # The section being recorded, or None in the pool's own code.
    section: Section | None = None
    # GIL time in the pool's own code, which the thread's next section inherits.
    pool_seconds: float = 0.0

    def start_section(self):
        self.section, self.pool_seconds = Section([self.pool_seconds]), 0.0
        return self.section


def parse_events(events, names):
    """Return the calls and the active thread count. The simulation replaces the pool's waits."""
    calls, threads, active_thread_ids = [], defaultdict(ThreadState), set()
    for thread_id, kind, value, cpu_nanoseconds in events:
        thread = threads[thread_id]
        seconds = (cpu_nanoseconds - (thread.cpu_nanoseconds or cpu_nanoseconds)) / 1e9
        thread.cpu_nanoseconds = cpu_nanoseconds
        if thread.section is not None:
            thread.section.add_duration(seconds, thread.holds_gil)
        elif thread.holds_gil:
            thread.pool_seconds += seconds
        match kind:
            case EventKind.TAKE_GIL | EventKind.DROP_GIL:
                thread.holds_gil = kind == EventKind.TAKE_GIL
            case EventKind.MAP_START | EventKind.ITEM_SUBMITTED:
                calls[-1].thread_counts.append(value)
                calls[-1].productions.append(thread.start_section())
            case EventKind.ITEM_PRODUCED | EventKind.TASK_END:
                thread.section = None
            case EventKind.TASK_START:
                calls[-1].tasks[value] = thread.start_section()
                active_thread_ids.add(thread_id)
            case EventKind.MAP_END:
                calls.append(MapCall(names[len(calls)], thread.start_section()))
    return calls, len(active_thread_ids)

"""Replays a trace with one core for each thread, and the GIL as a shared resource."""

import heapq
import statistics
import sys
import threading
import time
from collections import deque
from itertools import count
from queue import SimpleQueue
from typing import NamedTuple

from measurement import time_call

from fastvec._utils.thread_pool import READ_AHEAD


class Latencies(NamedTuple):
    # From signalling a blocked thread until it runs.
    wake_seconds: float
    # How long `Thread.start` blocks its caller.
    start_seconds: float


def measure_latencies(round_count=200):
    requests, wake_times = SimpleQueue(), SimpleQueue()

    def respond():
        requests.get()
        wake_times.put(time.perf_counter())

    wake_durations, start_durations = [], []
    for _ in range(round_count):
        thread = threading.Thread(target=respond)
        start_durations.append(time_call(thread.start)[0])
        time.sleep(0.001)  # The thread blocks, and its core becomes idle.
        request_time = time.perf_counter()
        requests.put(None)
        wake_durations.append(wake_times.get() - request_time)
        thread.join()
    return Latencies(statistics.median(wake_durations), statistics.median(start_durations))


class Simulation:
    """A discrete-event model of `ThreadPool` and of CPython's GIL.

    A thread is a generator. It yields a duration to run for, or a deque to block in.
    """

    def __init__(self, latencies):
        self._latencies, self._time = latencies, 0.0
        self._events, self._event_ids = [], count()
        self._is_gil_held, self._gil_take_time, self._gil_waiters = True, 0.0, deque()
        self._pending, self._idle_workers, self._blocked_caller = deque(), deque(), deque()
        self._worker_count = self._unfinished_count = 0
        self._durations = []

    def replay_trace(self, trace):
        """Return the projected seconds of each call's serial section and of its tasks."""
        self._schedule_thread(self._run_caller(trace), 0.0)
        while self._events:
            self._time, _, thread = heapq.heappop(self._events)
            match next(thread, None):
                case float(seconds):
                    self._schedule_thread(thread, seconds)
                case deque() as waiters:
                    waiters.append(thread)
        return self._durations

    def _schedule_thread(self, thread, delay_seconds):
        heapq.heappush(self._events, (self._time + delay_seconds, next(self._event_ids), thread))

    def _wake_thread(self, waiters):
        if waiters:
            self._schedule_thread(waiters.popleft(), self._latencies.wake_seconds)

    def _take_gil(self):
        # The GIL is not fair: a running thread can take it before the woken one does.
        while self._is_gil_held:
            yield self._gil_waiters
        self._is_gil_held, self._gil_take_time = True, self._time

    def _yield_without_gil(self, request):
        self._is_gil_held = False
        self._wake_thread(self._gil_waiters)
        yield request
        yield from self._take_gil()

    def _run_section(self, section):
        for index, seconds in enumerate(section):
            if index % 2:
                yield from self._yield_without_gil(seconds)
                continue
            yield seconds
            if self._gil_waiters and self._time - self._gil_take_time > sys.getswitchinterval():
                yield from self._yield_without_gil(2 * self._latencies.wake_seconds)

    def _run_pending_task(self):
        yield from self._run_section(self._pending.popleft())
        self._unfinished_count -= 1

    def _run_worker(self):
        yield from self._take_gil()
        while True:
            while not self._pending:
                yield from self._yield_without_gil(self._idle_workers)
            yield from self._run_pending_task()
            self._wake_thread(self._blocked_caller)

    def _run_caller(self, trace):
        for call in trace.calls:
            start_time = self._time
            yield from self._run_section(call.serial)
            map_time = self._time
            yield from self._run_map(call)
            self._durations.append((map_time - start_time, self._time - map_time))

    def _run_map(self, call):
        if call.thread_counts[0] <= self._worker_count:  # The call uses a new pool.
            self._worker_count, self._pending, self._idle_workers = 0, deque(), deque()
        for index, thread_count in enumerate(call.thread_counts[1:]):
            yield from self._run_section(call.productions[index])
            self._pending.append(call.tasks[index])
            self._unfinished_count += 1
            self._wake_thread(self._idle_workers)
            while self._worker_count + 1 < thread_count:
                self._worker_count += 1
                self._schedule_thread(self._run_worker(), self._latencies.start_seconds / 2)
                yield from self._yield_without_gil(self._latencies.start_seconds)
            if len(self._pending) > READ_AHEAD * self._worker_count:
                yield from self._run_pending_task()
        yield from self._run_section(call.productions[-1])
        while self._pending:
            yield from self._run_pending_task()
        while self._unfinished_count:
            yield from self._yield_without_gil(self._blocked_caller)

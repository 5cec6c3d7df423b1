"""Timing, peak memory, worker processes and Markdown output."""

import ctypes
import multiprocessing
import re
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

# A call faster than this is noisy, and gets three times as many rounds.
SHORT_CALL_SECONDS = 0.1


def time_call(call):
    """Return the elapsed seconds and the result. Freeing the result is not timed."""
    start_time = time.perf_counter()
    result = call()
    return time.perf_counter() - start_time, result


def make_timer(call):
    return lambda: time_call(call)[0]


def measure_medians(timers, round_count):
    """Return the median of each timer's seconds. Their order alternates, to cancel drift."""
    samples = [(timer, []) for timer in timers]
    for round_index in range(round_count):
        for timer, durations in reversed(samples) if round_index % 2 else samples:
            durations.append(timer())
    return [statistics.median(durations) for _, durations in samples]


def read_memory_status(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024


def measure_peak_memory(call):
    """Return the rise in peak resident bytes during `call`, and its result. Requires Linux."""
    # Release free heap pages, which the call could otherwise reuse without raising the peak.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    initial_bytes = read_memory_status("VmRSS")
    result = call()
    return read_memory_status("VmHWM") - initial_bytes, result


def create_worker():
    """Return an executor with one process, which starts at the first `submit`."""
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def run_in_new_process(function, *arguments):
    with create_worker() as worker:
        return worker.submit(function, *arguments).result()


def format_times(*durations):
    return " → ".join(
        f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"
        for seconds in durations
    )


def format_sizes(*byte_counts):
    return " → ".join(f"{byte_count / 1e6:,.0f} MB" for byte_count in byte_counts)


def format_speedup(ratio):
    return f"{ratio:.0f}x" if ratio >= 9.95 else f"{ratio:.1f}x"


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*titles):
    print()
    print_row(*titles)
    print("|---" * len(titles) + "|")

"""Trace five jobs on a large input, and project their speedup on more cores."""

import argparse
import time
from collections import Counter, defaultdict, deque
from fnmatch import fnmatch
from functools import cache, partial
from itertools import product
from statistics import median
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from corpora import read_corpus
from measurement import (
    format_sizes,
    format_times,
    measure_peak_memory,
    print_header,
    print_row,
    run_in_new_process,
    time_call,
)
from simulation import Simulation, measure_latencies
from tracing import preload_library, record_trace

from fastvec import HashingVectorizer, TfidfVectorizer
from fastvec._kernels.core.memory import allocate


@cache
def fit_vectorizer():
    return TfidfVectorizer().fit(read_corpus("paragraphs"))


JOBS = {
    "fit": lambda documents, n_jobs: TfidfVectorizer(n_jobs=n_jobs).fit(documents),
    "fit_transform": lambda documents, n_jobs: TfidfVectorizer(n_jobs=n_jobs).fit_transform(
        documents
    ),
    "transform": lambda documents, n_jobs: (
        fit_vectorizer().set_params(n_jobs=n_jobs).transform(documents)
    ),
    "transform_batches": lambda documents, n_jobs: deque(
        fit_vectorizer().set_params(n_jobs=n_jobs).transform_batches(documents), maxlen=0
    ),
    "hashing": lambda documents, n_jobs: HashingVectorizer(n_jobs=n_jobs).transform(documents),
}
CONTAINERS = {"list": list, "arrow": partial(pa.array, type=pa.large_string())}


class Usage(NamedTuple):
    wall_seconds: float
    cpu_seconds: float
    peak_bytes: int


def measure_usage(call):
    def time_both_clocks():
        start_time = time.process_time()
        wall_seconds, _result = time_call(call)
        return wall_seconds, time.process_time() - start_time

    # A large allocation evicts fastvec's cached mappings, which would hide part of the peak.
    allocate(1 << 27, np.uint8)
    peak_bytes, durations = measure_peak_memory(time_both_clocks)
    return Usage(*durations, peak_bytes)


def print_phases(trace, durations):
    """Print the totals of the `map` calls of each function."""
    totals = defaultdict(Counter)
    for call, (serial_seconds, map_seconds) in zip(trace.calls, durations, strict=True):
        sections = [*call.productions, *call.tasks.values()]
        totals[call.name].update(
            {
                "calls": 1,
                "tasks": len(call.tasks),
                "GIL releases": sum(len(section) // 2 for section in sections),
                "CPU ms": 1e3 * sum(map(sum, sections)),
                "GIL ms": 1e3 * sum(section.gil_seconds for section in sections),
                "producer ms": 1e3 * sum(map(sum, call.productions)),
                "projected ms": 1e3 * map_seconds,
                "preceding serial ms": 1e3 * serial_seconds,
            }
        )
    for name, total in totals.items():
        print(f"    {name}:", ", ".join(f"{key} {value:.0f}" for key, value in total.items()))


def measure_round(run_job, arguments, latencies):
    """Return the figures of one row. Those that start with `many` are for `arguments.cores`."""
    one, many, two = (measure_usage(partial(run_job, n_jobs)) for n_jobs in (1, arguments.cores, 2))
    traces = [record_trace(partial(run_job, n_jobs)) for n_jobs in (2, arguments.cores)]
    two_durations, many_durations = (Simulation(latencies).replay_trace(trace) for trace in traces)
    if arguments.phases:
        print_phases(traces[1], many_durations)
    return {
        "one_cpu_seconds": one.cpu_seconds,
        "two_peak_bytes": two.peak_bytes,
        "two_untraced_seconds": two.wall_seconds,
        "two_traced_seconds": traces[0].wall_seconds,
        "two_projected_seconds": sum(map(sum, two_durations)),
        "many_active_threads": traces[1].active_thread_count,
        "many_cpu_seconds": many.cpu_seconds,
        "many_peak_bytes": many.peak_bytes,
        "many_projected_seconds": sum(map(sum, many_durations)),
    }


def print_medians(name, rounds):
    row = SimpleNamespace({key: median(figures[key] for figures in rounds) for key in rounds[0]})
    cpu_seconds = row.one_cpu_seconds, row.many_cpu_seconds
    peak_bytes = row.two_peak_bytes, row.many_peak_bytes
    print_row(
        f"`{name}`",
        int(row.many_active_threads),
        f"{format_times(*cpu_seconds)} ({cpu_seconds[1] / cpu_seconds[0]:.2f})",
        f"{format_sizes(*peak_bytes)} ({peak_bytes[1] / peak_bytes[0]:.2f})",
        f"{row.one_cpu_seconds / row.many_projected_seconds:.1f}x",
        format_times(row.two_projected_seconds),
        *(
            f"{format_times(seconds)} ({row.two_projected_seconds / seconds - 1:+.0%})"
            for seconds in (row.two_traced_seconds, row.two_untraced_seconds)
        ),
    )


def print_projections(arguments):
    latencies, core_count = measure_latencies(), arguments.cores
    print("Latency to wake a thread:", format_times(latencies.wake_seconds))
    print("Latency to start a thread:", format_times(latencies.start_seconds))
    print_header(
        "Job",
        "Active threads",
        f"CPU time, 1 → {core_count} threads",
        f"Memory, 2 → {core_count} threads",
        f"Projected speedup on {core_count} cores",
        "2 threads: projected",
        "Traced (error)",
        "Untraced (error)",
    )
    paragraphs = read_corpus("paragraphs")
    load_input = cache(lambda container: CONTAINERS[container](paragraphs * arguments.copies))
    for container, job in product(CONTAINERS, JOBS):
        name = f"{job}-{container}"
        if not any(fnmatch(name, pattern) for pattern in arguments.jobs.split(",")):
            continue
        JOBS[job](paragraphs, 2)  # Builds the model and its hash tables.
        run_job = partial(JOBS[job], load_input(container))
        rounds = [measure_round(run_job, arguments, latencies) for _ in range(arguments.rounds)]
        print_medians(name, rounds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", default="*", help="comma-separated names or globs")
    parser.add_argument("--copies", type=int, default=10, help="copies of `paragraphs`")
    parser.add_argument("--cores", type=int, default=32, help="the core count to project to")
    parser.add_argument("--rounds", type=int, default=1, help="rounds to take the medians of")
    parser.add_argument("--phases", action="store_true", help="also print each phase's times")
    arguments = parser.parse_args()
    preload_library()
    run_in_new_process(print_projections, arguments)


if __name__ == "__main__":
    main()

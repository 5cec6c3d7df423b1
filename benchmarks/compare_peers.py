"""Time each job against its peer library and check the results, then measure fastvec's overheads.

Prints Markdown tables, and exits with status 1 if a figure violates its limit.
"""

import argparse
import statistics
import sys
from functools import cache, partial

import workloads
from corpora import MissingCorpusError, load_documents
from jobs import CONTAINERS, JOBS, WORD_FEATURES, measure_job_memory, prepare_job, select_names
from measurement import (
    SHORT_CALL_SECONDS,
    format_sizes,
    format_speedup,
    format_times,
    make_timer,
    measure_medians,
    measure_peak_memory,
    print_header,
    print_row,
    run_in_new_process,
    time_call,
)

import fastvec

ROUND_COUNT = 5
CAN_MEASURE_MEMORY = sys.platform == "linux"

# Job name: the reference jobs, whose times are summed, and the maximum ratio to that sum.
TIME_OVERHEADS = {
    **{f"scale-{name}-5m": ([f"scale-{name}-500k"], 12) for name in WORD_FEATURES},
    **{f"fit-{name}": ([f"tfidf-{name}"], None) for name in WORD_FEATURES},
    **{f"column-{name}": (["tfidf-words"], 1.1) for name in CONTAINERS},
    **{f"column-{name}-multilingual": (["tfidf-multilingual"], 1.1) for name in CONTAINERS},
    **dict.fromkeys(["textbook", "textbook-no-norm", "bm25"], (["tfidf-words"], 1.2)),
    "command": (["import", "tfidf-words"], 2),
    "import": (["import-scipy"], 1.3),
}

violations = []


def get_round_count(seconds):
    """Return the number of rounds for a call that takes `seconds`."""
    limits = [(5, 1), (2, 3), (SHORT_CALL_SECONDS, ROUND_COUNT)]
    return next((count for limit, count in limits if seconds > limit), 3 * ROUND_COUNT)


def measure_against_peer(name):
    """Return the peer's median seconds and peak bytes, and fastvec's seconds by thread count."""
    from sklearn.feature_extraction import text as sklearn_text

    job = JOBS[name]
    with workloads.RESOURCES:
        prepare = partial(job.prepare, documents=load_documents(job.corpus))
        peer_call = prepare(sklearn_text)
        first_round = partial(time_call, peer_call)
        if job.max_memory_ratio and CAN_MEASURE_MEMORY:
            peer_bytes, (peer_seconds, expected) = measure_peak_memory(first_round)
        else:
            peer_bytes, (peer_seconds, expected) = None, first_round()
        job.check(prepare(fastvec, unicode="sklearn")(), expected)
        del expected

        thread_counts = [count for count in (1, 2) if job.min_speedups[count - 1]]
        timers = [make_timer(prepare(fastvec, n_jobs=count)) for count in thread_counts]
        peer_timer, peer_round_count = make_timer(peer_call), get_round_count(peer_seconds)
        if peer_round_count >= ROUND_COUNT:
            peer_seconds, *durations = measure_medians([peer_timer, *timers], peer_round_count)
        else:
            later_rounds = [peer_timer() for _ in range(peer_round_count - 1)]
            peer_seconds = statistics.median([peer_seconds, *later_rounds])
            durations = measure_medians(timers, ROUND_COUNT)
    return peer_seconds, peer_bytes, dict(zip(thread_counts, durations, strict=True))


@cache
def measure_memory(name, thread_count=2):
    return run_in_new_process(measure_job_memory, name, thread_count)


def report_speedup(name):
    job = JOBS[name]
    if job.max_memory_ratio:
        peer_seconds, peer_bytes, durations = run_in_new_process(measure_against_peer, name)
    else:
        peer_seconds, peer_bytes, durations = measure_against_peer(name)
    cells = ["", "", ""]
    for thread_count, seconds in durations.items():
        speedup, minimum = peer_seconds / seconds, job.min_speedups[thread_count - 1]
        cells[thread_count - 1] = format_speedup(speedup)
        if speedup < minimum:
            violations.append(f"{name}, n_jobs={thread_count}: speedup {speedup:.2f} < {minimum}")
    if peer_bytes:
        cells[2] = check_ratio(
            f"{name}, memory", peer_bytes, measure_memory(name), job.max_memory_ratio
        )
    print_row(f"`{name}`", format_times(peer_seconds, durations[2]), *cells)


def check_ratio(label, reference, actual, max_ratio):
    """Return `actual / reference` as text, and record a violation if it exceeds `max_ratio`."""
    ratio = actual / max(reference, sys.float_info.min)
    if max_ratio and ratio > max_ratio:
        violations.append(f"{label}: ratio {ratio:.2f} > {max_ratio}")
    return f"{ratio:.2f}"


def report_time_overhead(name):
    reference_names, max_ratio = TIME_OVERHEADS[name]
    with workloads.RESOURCES:
        timers = [make_timer(prepare_job(job, n_jobs=2)) for job in [*reference_names, name]]
        warmup_seconds = max(timer() for timer in timers)
        round_count = max(3, get_round_count(warmup_seconds))
        *reference_durations, seconds = measure_medians(timers, round_count)
    durations = sum(reference_durations), seconds
    reference = " + ".join(f"`{job}`" for job in reference_names)
    ratio = check_ratio(name, *durations, max_ratio)
    print_row(f"`{name}`", reference, format_times(*durations), ratio)


def measure_result_memory(name):
    """Return the bytes of the job's matrix and saved model, and the rise in peak resident bytes."""
    job = JOBS[name]
    vectorizer = fastvec.TfidfVectorizer(**job.prepare.keywords, n_jobs=2)
    fit_transform = partial(vectorizer.fit_transform, load_documents(job.corpus))
    peak_bytes, X = measure_peak_memory(fit_transform)
    with workloads.RESOURCES:
        path = workloads.create_temporary_path("model")
        vectorizer.save(path)
        return X.data.nbytes + X.indices.nbytes + X.indptr.nbytes + path.stat().st_size, peak_bytes


def compare_result_memory(name):
    return "Its matrix and model", run_in_new_process(measure_result_memory, name), 1.6


def compare_stream_memory(name):
    reference_name = name.replace("-10x", "-1x")
    return f"`{reference_name}`", (measure_memory(reference_name), measure_memory(name)), 1.2


def compare_thread_memory(name):
    return "2 threads, then 32", (measure_memory(name), measure_memory(name, 32)), 2


# Job name: a function that returns a label, the reference and actual bytes, and the maximum ratio.
MEMORY_OVERHEADS = {
    **{f"scale-{name}-5m": compare_result_memory for name in WORD_FEATURES},
    **{f"stream-{name}-10x": compare_stream_memory for name in WORD_FEATURES},
    **{
        f"tfidf-{name}": compare_thread_memory
        for name in ("words", "news", "reviews", "bigrams", "char")
    },
    "hashing-words": compare_thread_memory,
    "fit-words": compare_thread_memory,
}


def report_memory_overhead(name):
    reference, byte_counts, max_ratio = MEMORY_OVERHEADS[name](name)
    ratio = check_ratio(f"{name}, memory", *byte_counts, max_ratio)
    print_row(f"`{name}`", reference, format_sizes(*byte_counts), ratio)


def main():
    tables = [
        (
            [name for name, job in JOBS.items() if any(job.min_speedups)],
            report_speedup,
            ["Peer → fastvec", "1 thread", "2 threads", "Memory"],
        ),
        (TIME_OVERHEADS, report_time_overhead, ["Reference", "Times", "Ratio"]),
        (
            MEMORY_OVERHEADS if CAN_MEASURE_MEMORY else [],
            report_memory_overhead,
            ["Reference", "Sizes", "Ratio"],
        ),
    ]
    all_names = list(dict.fromkeys(name for names, _, _ in tables for name in names))
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Jobs: {', '.join(all_names)}")
    parser.add_argument("--jobs", default="all", help="comma-separated names or globs")
    selected_names = select_names(parser.parse_args().jobs, all_names)
    for names, report_job, titles in tables:
        if names := [name for name in names if name in selected_names]:
            print_header("Job", *titles)
        for name in names:
            try:
                report_job(name)
            except MissingCorpusError as error:
                print(f"Skipped {name}: {error}", file=sys.stderr)
            except AssertionError as error:
                violations.append(f"{name}: the result differs from the peer's: {error}")
    if violations:
        sys.exit("\n" + "\n".join(violations))


if __name__ == "__main__":
    main()

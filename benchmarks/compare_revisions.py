"""Time the working tree against a baseline build in alternating rounds, and compare results."""

import argparse
import hashlib
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import workloads
from corpora import MissingCorpusError
from jobs import HEADLINE_JOBS, JOBS, measure_job_memory, prepare_job, select_names
from measurement import (
    SHORT_CALL_SECONDS,
    create_worker,
    format_sizes,
    format_times,
    measure_medians,
    print_header,
    print_row,
    time_call,
)
from scipy import sparse

import fastvec

ROOT = Path(__file__).resolve().parents[1]

# The call that a worker process times.
current_call = None


def build_baseline(baseline):
    """Return the directory that contains the `fastvec` package of a revision or existing build."""
    for directory in (Path(baseline, "src"), Path(baseline)):
        if (directory / "fastvec" / "__init__.py").is_file():
            return directory.resolve()
    command = ["git", "rev-parse", "--verify", "--quiet", f"{baseline}^{{commit}}"]
    commit = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout.strip()
    if not commit:
        sys.exit(f"baseline {baseline!r} is neither a revision nor a directory with a build")
    directory = ROOT / "build" / "revisions" / commit
    if not (directory / "built").exists():
        print(f"Building {commit[:7]}, which takes about a minute...", file=sys.stderr)
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir(parents=True)
        archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=directory, check=True)
        command = [sys.executable, "setup.py", "--quiet", "build_ext", "--inplace"]
        subprocess.run(command, cwd=directory, stdout=sys.stderr, check=True)
        (directory / "built").touch()
    return directory / "src"


def serialize_result(result):
    """Yield buffers that are equal for two results only if the results are bit-identical."""
    match result:
        case Path(suffix=".npz"):
            yield from serialize_result(sparse.load_npz(result))
        case Path():
            yield result.read_bytes()
        case np.ndarray() if result.dtype.kind in "OUT":
            yield repr(result.tolist()).encode()
        case np.ndarray():
            yield f"{result.dtype}{result.shape}".encode()
            yield np.ascontiguousarray(result)
        case list() | tuple():
            for item in result:
                yield from serialize_result(item)
        case dict():
            yield repr(sorted(result.items())).encode()
        case str() | int() | None:
            yield repr(result).encode()
        case fastvec.WordVectors():
            yield from serialize_result((result.index_to_key, result.vectors))
        case fastvec.TfidfVectorizer() | fastvec.TokenEncoder():
            idf = getattr(result, "idf_", None)
            yield from serialize_result((result.get_feature_names_out(), idf))
        case _ if sparse.issparse(result):
            yield from serialize_result((result.shape, result.indptr, result.indices, result.data))
        case _:
            yield from serialize_result(result.compute())  # A Dask array.


def get_package_directory():
    return workloads.PACKAGE_DIRECTORY


def release_job():
    global current_call
    current_call = None
    workloads.RESOURCES.close()


def load_job(name, **parameters):
    """Prepare the job and run one warm-up round. Return its seconds and the result's digest."""
    global current_call
    release_job()
    current_call = prepare_job(name, **parameters)
    seconds, result = time_call(current_call)
    digest = hashlib.sha256()
    for buffer in serialize_result(result):
        digest.update(buffer)
    return seconds, digest.digest()


def compute_nfc_digest(name, **parameters):
    """Return the digest under unicode="nfc", which is the default of builds that reject it."""
    try:
        fastvec.CountVectorizer(unicode="nfc").fit(["probe"])
    except ValueError:
        return load_job(name, **parameters)[1]
    return load_job(name, unicode="nfc", **parameters)[1]


def time_current_call():
    return time_call(current_call)[0]


def call_worker(worker, function, *arguments, **parameters):
    return worker.submit(function, *arguments, **parameters).result()


def start_worker(build_directory):
    """Start a process that imports fastvec from `build_directory`."""
    worker = create_worker()
    with patch.object(sys, "path", [str(build_directory), *sys.path]):  # The child inherits it.
        package_directory = call_worker(worker, get_package_directory)
    if package_directory != (build_directory / "fastvec").resolve():
        sys.exit(f"expected fastvec in {build_directory}; imported {package_directory}")
    return worker


def compare_job(workers, name, thread_count, round_count):
    """Return the median seconds of each worker, and a description of how their results compare."""

    def call_workers(function):
        return [call_worker(worker, function, name, n_jobs=thread_count) for worker in workers]

    try:
        warmup_durations, digests = zip(*call_workers(load_job), strict=True)
        if max(warmup_durations) < SHORT_CALL_SECONDS:
            round_count *= 3
        timers = [partial(call_worker, worker, time_current_call) for worker in workers]
        durations = measure_medians(timers, round_count)
        if len(set(digests)) == 1:
            return durations, "identical"
        if len(set(call_workers(compute_nfc_digest))) == 1:
            return durations, 'default tokens differ; identical with unicode="nfc"'
        return durations, "DIFFERENT"
    finally:
        for worker in workers:
            call_worker(worker, release_job)


def measure_build_memory(build_directory, name, thread_count):
    with start_worker(build_directory) as worker:
        return call_worker(worker, measure_job_memory, name, thread_count)


def parse_positive_integer(text):
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected an integer >= 1; got {text!r}")
    return int(text)


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Jobs: {', '.join(JOBS)}")
    parser.add_argument("baseline", help="a git revision, or a directory with a built package")
    parser.add_argument("--jobs", default=",".join(HEADLINE_JOBS), help="names, globs or 'all'")
    parser.add_argument("--rounds", type=parse_positive_integer, default=7)
    parser.add_argument(
        "--threads",
        type=lambda text: [parse_positive_integer(item) for item in text.split(",")],
        default=[1, 2],
        help="comma-separated values of n_jobs",
    )
    parser.add_argument("--memory", action="store_true", help="also measure peak memory")
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    names = select_names(arguments.jobs, JOBS)
    builds = [build_baseline(arguments.baseline), ROOT / "src"]
    statuses = []
    memory_titles = ["Peak memory"] if arguments.memory else []
    print_header("Job", "Threads", "Baseline → working tree", "Speedup", *memory_titles, "Result")
    with start_worker(builds[0]) as baseline_worker, start_worker(builds[1]) as current_worker:
        workers = [baseline_worker, current_worker]
        for name in names:
            for thread_count in arguments.threads if JOBS[name].uses_n_jobs else [None]:
                try:
                    durations, status = compare_job(workers, name, thread_count, arguments.rounds)
                except MissingCorpusError as error:
                    print(f"Skipped {name}: {error}", file=sys.stderr)
                    break
                cells = [format_times(*durations), f"{durations[0] / durations[1]:.2f}x"]
                if arguments.memory:
                    peaks = [measure_build_memory(build, name, thread_count) for build in builds]
                    cells.append(format_sizes(*peaks))
                print_row(f"`{name}`", thread_count or "default", *cells, status)
                statuses.append(status)
    if not statuses or "DIFFERENT" in statuses:
        sys.exit("the builds returned different results" if statuses else "no job ran")


if __name__ == "__main__":
    main()

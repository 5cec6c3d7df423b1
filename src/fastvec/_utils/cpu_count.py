"""The number of threads that a call may use."""

import math
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePosixPath


def resolve_thread_count(n_jobs: int | None) -> int:
    if n_jobs is None:
        with suppress(ValueError):
            cap = int(os.environ.get("OMP_NUM_THREADS", "").partition(",")[0])
            if cap > 0:
                return min(cap, _count_cores())
        return _count_cores()
    return n_jobs if n_jobs > 0 else max(1, _count_cores() + 1 + n_jobs)


def _count_cores() -> int:
    """The cores that this process may use, within any cgroup CPU quota."""
    quotas = _get_cached_cpu_quotas(int(time.monotonic()))
    return min((os.process_cpu_count() or 1, *quotas))


@lru_cache(maxsize=1)
def _get_cached_cpu_quotas(_second: int) -> tuple[int, ...]:
    """Quotas can change at run time, so the result expires after a second."""
    return tuple(read_cpu_quotas(Path("/")))


def read_cpu_quotas(root: Path) -> Iterator[int]:
    """Yield the CPU quota, rounded up to cores, of each cgroup that limits this process."""
    for directory in {root / "sys/fs/cgroup", *_find_cgroup_directories(root)}:
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with suppress(ValueError):  # The files are missing, or the quota is "max".
                fields = " ".join(_read_text(directory / name) for name in names).split()
                quota, period = map(int, fields)
                if quota > 0 and period > 0:
                    yield math.ceil(quota / period)


def _find_cgroup_directories(root: Path) -> Iterator[Path]:
    """Yield the directories of this process's v2 and v1 CPU cgroups, and of their ancestors."""
    groups, mounts = (_read_text(root / "proc/self" / name) for name in ("cgroup", "mountinfo"))
    v1_patterns = (r"(?:\w+,)*cpu(?:,[^:]+)?", r"cgroup .*\bcpu\b")
    for controllers, file_system in (v1_patterns, ("", "cgroup2 ")):
        if not (group := re.search(rf"(?m)^\d+:{controllers}:(/.*)", groups)):
            continue
        for mount in re.findall(rf"(?m)^(?:\S+ ){{3}}(\S+) /(\S*) .*- {file_system}", mounts):
            mount_root, mount_point = (
                re.sub(r"\\([0-7]{3})", lambda escape: chr(int(escape[1], 8)), field)
                for field in mount
            )
            yield root / mount_point
            # A container mounts only a subtree of the hierarchy.
            for path in (own_path := PurePosixPath(group[1]), *own_path.parents):
                if path.is_relative_to(mount_root):
                    yield root / mount_point / path.relative_to(mount_root)


def _read_text(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes())
    except OSError:
        return ""

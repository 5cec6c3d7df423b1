"""Measures the peak memory of a statement in a new process."""

import subprocess
import sys

import pytest

_SCRIPT = """
import numpy as np
from fastvec import *

def read_status(field):
    with open("/proc/self/status") as lines:
        return next(int(line.split()[1]) for line in lines if line.startswith(field))

{setup}
with open("/proc/self/clear_refs", "w") as file:
    file.write("5")  # Resets VmHWM.
baseline = read_status("VmRSS")
{statement}
print(read_status("VmHWM") - baseline)
"""


def measure_peak_mib(setup, statement):
    """Return the peak increase in resident memory during `statement`, in MiB."""
    if sys.platform != "linux":
        pytest.skip("requires /proc")
    with open("/proc/self/maps") as maps:
        if any("libasan" in line or "libtsan" in line for line in maps):
            pytest.skip("sanitizers add memory overhead")
    script = _SCRIPT.format(setup=setup, statement=statement)
    return int(subprocess.check_output([sys.executable, "-c", script])) / 1024

"""How many threads are worth running."""

import os
from pathlib import Path


def usable_cores() -> int:
    """The cores that this process may use, within its container's CPU quota."""
    cores = os.process_cpu_count() or 1
    try:
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return min(cores, -(-int(quota) // int(period)))
    except OSError, ValueError:  # no cgroup, or a quota of "max"
        return cores

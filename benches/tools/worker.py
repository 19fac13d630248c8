"""Runs one job of one tool, in that tool's environment: worker.py TOOL JOB RESULT ARGUMENTS."""

import importlib
import json
import resource
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any


def timed(work: Callable[[], Any], runs: int = 1) -> float:
    """The median seconds of `work`."""
    elapsed = []
    for _ in range(runs):
        started = time.perf_counter()
        work()
        elapsed.append(time.perf_counter() - started)
    return statistics.median(elapsed)


def peak_megabytes() -> float:
    if sys.platform == "linux":  # there, getrusage starts from the parent's peak
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


if __name__ == "__main__":
    tool, job, result, arguments = sys.argv[1:]
    found = getattr(importlib.import_module(f"run_{tool}"), job)(**json.loads(arguments))
    Path(result).write_text(json.dumps(found | {"megabytes": peak_megabytes()}))

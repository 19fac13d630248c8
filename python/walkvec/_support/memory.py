"""Refusing work that cannot fit, before it starts."""

from __future__ import annotations

import sys
from pathlib import Path

# Asking the system costs more than a small job does.
_ALWAYS_FITS = 128 * 2**20


class TooLargeError(MemoryError, ValueError):
    """A request that needs more memory than this process can have."""


def size_text(size: float) -> str:
    for unit in ("kB", "MB", "GB"):
        size /= 1000
        if size < 1000:
            return f"{size:.3g} {unit}"
    return f"{size / 1000:,.1f} TB"


def available() -> int:
    """Free memory, within this process's address-space limit and its container's."""
    import psutil

    free = [int(psutil.virtual_memory().available)]
    if sys.platform == "linux":
        process = psutil.Process()
        used = process.memory_info()
        limit = process.rlimit(psutil.RLIMIT_AS)[0]
        if limit != psutil.RLIM_INFINITY:
            free.append(limit - used.vms)
        free += [cap - used.rss for cap in _control_group_limits()]
    return max(min(free), 0)


def _control_group_limits() -> list[int]:
    """The caps that containers and batch schedulers set, in either version of the interface."""
    root, membership = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
    files: list[Path] = []
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controllers, path = line.split(":", 2)
        name = {"": "memory.max", "memory": "memory.limit_in_bytes"}.get(controllers)
        if name:
            group = Path(path.lstrip("/"))
            files += [root / controllers / folder / name for folder in (group, *group.parents)]
    caps = [file.read_text().strip() for file in files if file.exists()]
    return [int(cap) for cap in caps if cap.isdigit()]


def require(size: float, what: str, fix: str) -> None:
    if size > _ALWAYS_FITS and size > (free := available()):
        raise TooLargeError(
            f"{what} would need {size_text(size)} of memory, and {size_text(free)} is free; {fix}"
        )

"""Arrays that several processes share, in memory that has no name and so cannot be left behind."""

from __future__ import annotations

import math
import mmap
import os
import shutil
import tempfile
from collections.abc import Mapping
from typing import IO, Any, TypeAlias

import numpy as np

from walkvec._support.checks import Array

# The shape and the type of each array, by name.
Shapes: TypeAlias = Mapping[str, tuple[tuple[int, ...], Any]]

_ALIGNMENT = 128


def _sizes(shapes: Shapes) -> list[int]:
    sizes = (math.prod(shape) * np.dtype(kind).itemsize for shape, kind in shapes.values())
    return [size + -size % _ALIGNMENT for size in sizes]


def unnamed_file(size: int) -> IO[bytes]:
    """A file in memory with room for `size` bytes, or an OSError."""
    if hasattr(os, "memfd_create"):
        return os.fdopen(os.memfd_create("walkvec"), "r+b")
    # Python lacks that call on macOS, and where it was built for an old Linux, as in conda.
    for folder in ("/dev/shm", tempfile.gettempdir()):
        if os.access(folder, os.W_OK) and shutil.disk_usage(folder).free > 2 * size:
            return tempfile.TemporaryFile(dir=folder)
    raise OSError("there is no room for shared memory")


def total_size(shapes: Shapes) -> int:
    return sum(_sizes(shapes))


def zeroed_arrays(shapes: Shapes) -> dict[str, Array]:
    """The arrays for this process alone."""
    block = np.zeros(total_size(shapes) + _ALIGNMENT, np.uint8)
    return _carve(shapes, block[-block.ctypes.data % _ALIGNMENT :])


def mapped_arrays(shapes: Shapes, descriptor: int) -> dict[str, Array]:
    """The arrays in an open file of their total size."""
    return _carve(shapes, mmap.mmap(descriptor, total_size(shapes)))


def _carve(shapes: Shapes, block: Any) -> dict[str, Array]:
    starts = np.cumsum([0, *_sizes(shapes)]).tolist()
    return {
        name: np.ndarray(shape, kind, block, start)
        for (name, (shape, kind)), start in zip(shapes.items(), starts, strict=False)
    }

from typing import TypeAlias, final

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "MAX_WALK_LENGTH",
    "VERSION",
    "Walker",
    "census",
    "count_pairs",
    "group",
    "join",
    "role_distances",
]

MAX_WALK_LENGTH: int
VERSION: str

# Starts, seed, walk length, first walk, stride, total walks.
_Job: TypeAlias = tuple[NDArray[np.int32], int, int, int, int, int]
# Stored walks and the number of the first, or a walker, its job and a number of walks.
_Source: TypeAlias = tuple[NDArray[np.int32], int] | tuple[Walker, _Job, int]

@final
class Walker:
    def __new__(
        cls,
        offsets: NDArray[np.uint32],
        targets: NDArray[np.uint32],
        weights: NDArray[np.float64],
        p: NDArray[np.float64],
        q: NDArray[np.float64],
        gamma: float | None,
        restart: float,
        strategy: str,
        threads: int,
    ) -> Walker: ...
    def fill(self, job: _Job, walks: NDArray[np.int32], threads: int) -> None: ...
    def fill_wide(self, job: _Job, walks: NDArray[np.int64], threads: int) -> None: ...
    def probabilities(self, previous: int | None, node: int) -> NDArray[np.float64]: ...

def count_pairs(
    source: _Source,
    window: int,
    keep: NDArray[np.float32] | None,
    seed: int,
    counts: NDArray[np.uint32],
    threads: int,
) -> int: ...
def census(source: _Source, window: int, totals: NDArray[np.uint64], threads: int) -> int: ...
def join(
    walks: NDArray[np.int32], keep: NDArray[np.float32], seed: int
) -> tuple[NDArray[np.int32], NDArray[np.int32]]: ...
def group(ids: NDArray[np.int32]) -> list[tuple[NDArray[np.int64], NDArray[np.int64]]]: ...
def role_distances(
    offsets: NDArray[np.uint32],
    targets: NDArray[np.uint32],
    pairs: NDArray[np.uint32],
    distances: NDArray[np.float32],
    threads: int,
) -> None: ...

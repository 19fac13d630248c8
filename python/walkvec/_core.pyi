from typing import ClassVar, final

import numpy as np
from numpy.typing import NDArray

from walkvec.walks.jobs import Adjacency, PlannedWalks, StoredWalks
from walkvec.walks.model import WalkModel
from walkvec.walks.states import StateLinks

__all__ = [
    "MAX_WALK_LENGTH",
    "VERSION",
    "Groups",
    "NeighbourSampler",
    "Sample",
    "Sampler",
    "Tickets",
    "Tokens",
    "Walker",
    "census",
    "count_pairs",
    "fill",
    "fill_wide",
    "group",
    "role_distances",
    "segments",
]

MAX_WALK_LENGTH: int
VERSION: str

@final
class Sampler:
    FirstOrder: ClassVar[Sampler]
    Alias: ClassVar[Sampler]
    Rejection: ClassVar[Sampler]
    def __int__(self) -> int: ...

@final
class Walker:
    def __new__(
        cls,
        graph: Adjacency,
        links: StateLinks | None,
        model: WalkModel,
        sampler: Sampler,
        threads: int,
    ) -> Walker: ...
    def note_edges(self, threads: int) -> None: ...
    def probabilities(self, previous: int | None, node: int) -> NDArray[np.float64]: ...

@final
class NeighbourSampler:
    def __new__(cls, graph: Adjacency, threads: int) -> NeighbourSampler: ...
    def sample(
        self, starts: NDArray[np.int64], fanouts: list[int], replace: bool, seed: int, threads: int
    ) -> Sample: ...

@final
class Sample:
    @property
    def nodes(self) -> NDArray[np.int64]: ...
    @property
    def offsets(self) -> NDArray[np.int64]: ...
    @property
    def edge_index(self) -> NDArray[np.int64]: ...
    @property
    def edges(self) -> NDArray[np.uint32]: ...
    @property
    def reached(self) -> list[int]: ...

@final
class Tokens:
    @property
    def nodes(self) -> NDArray[np.int32]: ...
    @property
    def walks(self) -> NDArray[np.int32]: ...

@final
class Groups:
    @property
    def ids(self) -> NDArray[np.int64]: ...
    @property
    def places(self) -> NDArray[np.int64]: ...
    @property
    def buckets(self) -> NDArray[np.int64]: ...
    @property
    def starts(self) -> NDArray[np.int64]: ...

@final
class Tickets:
    WORDS: ClassVar[int]
    def __new__(cls, counters: NDArray[np.uint64], phase_size: int) -> Tickets: ...
    def open(self, phases: int) -> None: ...
    def all_finished(self) -> bool: ...
    def claim(self, had_task: bool) -> int | None: ...

def fill(planned: PlannedWalks, walks: NDArray[np.int32], threads: int) -> None: ...
def fill_wide(planned: PlannedWalks, walks: NDArray[np.int64], threads: int) -> None: ...
def count_pairs(
    source: StoredWalks | PlannedWalks,
    window: int,
    keep: NDArray[np.float32] | None,
    seed: int,
    counts: NDArray[np.uint32],
    threads: int,
) -> int: ...
def census(
    source: StoredWalks | PlannedWalks, window: int, totals: NDArray[np.uint64], threads: int
) -> int: ...
def segments(
    walks: NDArray[np.int32], keep: NDArray[np.float32], seed: int, segment: int
) -> Tokens: ...
def group(ids: NDArray[np.int32], parts: int) -> Groups: ...
def role_distances(
    graph: Adjacency, pairs: NDArray[np.uint32], distances: NDArray[np.float32], threads: int
) -> None: ...

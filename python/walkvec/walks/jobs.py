"""Sets of walks that are made on demand, and the structs that describe them to the Rust core."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from walkvec import _core
from walkvec._support import memory
from walkvec._support.checks import Array
from walkvec.graph import Graph


class Adjacency(NamedTuple):
    """A graph in compressed sparse rows. Without weights, `weights` is empty."""

    offsets: Array
    targets: Array
    weights: Array

    @classmethod
    def of(cls, graph: Graph) -> Adjacency:
        weights = np.empty(0) if graph.weights is None else np.ascontiguousarray(graph.weights)
        return cls(graph.offsets, graph.targets.view(np.uint32), weights)


class StoredWalks(NamedTuple):
    walks: Array
    first: int
    """The number of the first of them, among all the walks."""


class PlannedWalks(NamedTuple):
    """`size` walks of a job. The k-th is number `(first + k) * stride % job.n_walks`."""

    job: WalkJob
    first: int
    size: int
    stride: int = 1


@dataclass(frozen=True)
class WalkJob:
    """Walk number w starts at `starts[w % len(starts)]`."""

    walker: _core.Walker
    starts: Array
    n_walks: int
    length: int
    seed: int

    def part(self, numbers: slice, stride: int = 1) -> PlannedWalks:
        return PlannedWalks(self, numbers.start, numbers.stop - numbers.start, stride)

    def parts(self, size: int) -> Iterator[slice]:
        for first in range(0, self.n_walks, size):
            yield slice(first, min(first + size, self.n_walks))

    def allocate(self, n_walks: int, dtype: type = np.int32) -> Array:
        fix = "take them a block at a time from Walker.batches, or use embed, which stores none"
        size = np.dtype(dtype).itemsize * n_walks * self.length
        memory.require(size, f"{n_walks:,} walks of {self.length:,} nodes", fix)
        return np.empty((n_walks, self.length), dtype)

    def make(self, numbers: slice, threads: int, stride: int = 1) -> Array:
        walks = self.allocate(numbers.stop - numbers.start)
        _core.fill(self.part(numbers, stride), walks, threads)
        return walks


@dataclass(frozen=True)
class Batches:
    """Walks that are made afresh, a block at a time, on each iteration."""

    job: WalkJob
    n_nodes: int
    batch_size: int
    threads: int

    def __len__(self) -> int:
        return -(-self.job.n_walks // self.batch_size)

    def __iter__(self) -> Iterator[Array]:
        for numbers in self.job.parts(self.batch_size):
            yield self.job.make(numbers, self.threads)

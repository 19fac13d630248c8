"""Walks as the trainers see them, whether stored or made on demand."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from walkvec import _core
from walkvec._support import memory
from walkvec._support.checks import Array
from walkvec._support.threads import slices
from walkvec.walks.jobs import Batches, PlannedWalks, StoredWalks, WalkJob

_STEPS_PER_CALL = 2**24
# Each thread counts into its own array, as long as they fit in this many bytes together.
_COUNTER_BYTES = 2**29

Advance = Callable[[float], None]
Fetch = Callable[[], Array]


def _shuffling_stride(total: int) -> int:
    """Stepping through the walks by this visits each once, far from the last few."""
    stride = max(1, round(total * 0.6180339887))
    while math.gcd(stride, total) != 1:
        stride += 1
    return stride


@dataclass(frozen=True)
class Census:
    """Totals for each node over all the walks."""

    visits: Array
    in_company: Array
    """Its visits in walks that hold another node too."""
    pair_weight: Array
    """The row sums of the co-occurrence counts."""
    ended_early: int

    @property
    def met(self) -> Array:
        """Whether the node shared a walk with another."""
        return self.in_company > 0


class Corpus(ABC):
    """`n_walks` walks over `n_nodes` nodes, `tokens` in all with their padding."""

    n_nodes: int
    n_walks: int
    tokens: int
    length: int

    @abstractmethod
    def _sources(self, tokens: int) -> Iterator[tuple[StoredWalks | PlannedWalks, int]]:
        """The walks in order, about `tokens` at a time, each with its true size."""

    @abstractmethod
    def shuffled(self, tokens: int) -> Iterator[Fetch]:
        """The walks in a mixed order, about `tokens` at a time, to be fetched on any thread."""

    def _counters(self, shape: tuple[int, int], dtype: Any, threads: int) -> Array:
        size = math.prod(shape) * np.dtype(dtype).itemsize
        parts = max(1, min(threads, _COUNTER_BYTES // size, self.tokens // 2**16))
        memory.require(size * parts, f"counting over {self.n_nodes:,} nodes", "use fewer nodes")
        return np.zeros((parts, *shape), dtype)

    def census(self, window: int, threads: int, advance: Advance) -> Census:
        totals, ended_early = self._counters((self.n_nodes, 3), np.uint64, threads), 0
        for source, tokens in self._sources(_STEPS_PER_CALL):
            ended_early += _core.census(source, window, totals, threads)
            advance(tokens)
        visits, company, pair_weight = totals.sum(axis=0).T.astype(np.float64)
        return Census(visits, company, pair_weight / window, ended_early)

    def count_pairs(
        self, window: int, keep: Array | None, seed: int, threads: int, advance: Advance
    ) -> tuple[Array, int]:
        """Integer counts of each node after each other, and the number of walks that ended early.

        A pair k steps apart counts `window - k + 1`.
        """
        # So many tokens cannot overflow a 32-bit count.
        safe = (2**32 - 1) // (window * min(window, self.length))
        if safe < self.length:
            raise ValueError(f"window={window} is too wide for walks of {self.length:,} nodes")
        counts = self._counters((self.n_nodes, self.n_nodes), np.uint32, threads)
        spilled: Any = None
        pending = ended_early = 0
        for source, tokens in self._sources(min(_STEPS_PER_CALL, safe)):
            if pending + tokens > safe:
                spilled = counts.sum(axis=0, dtype=np.uint64) + (0 if spilled is None else spilled)
                counts[:], pending = 0, 0
            ended_early += _core.count_pairs(source, window, keep, seed, counts, threads)
            pending += tokens
            advance(tokens)
        for part in counts[1:]:
            counts[0] += part
        return (counts[0] if spilled is None else spilled + counts[0]), ended_early


class WalkedCorpus(Corpus):
    """Walks that are never stored: each pass makes them again."""

    def __init__(self, job: WalkJob, n_nodes: int) -> None:
        self._job, self.n_nodes = job, n_nodes
        self.n_walks, self.length, self.tokens = job.n_walks, job.length, job.n_walks * job.length

    def _sources(self, tokens: int) -> Iterator[tuple[StoredWalks | PlannedWalks, int]]:
        for part in self._job.parts(max(1, tokens // self.length)):
            planned = self._job.part(part)
            yield planned, planned.size * self.length

    def shuffled(self, tokens: int) -> Iterator[Fetch]:
        stride = _shuffling_stride(self.n_walks)
        for part in self._job.parts(max(1, tokens // self.length)):
            yield lambda part=part: self._job.make(part, 1, stride)  # type: ignore[misc]


def _walk_array(walks: Any) -> Array:
    if isinstance(walks, list | tuple) and len({*map(np.shape, walks)}) > 1:
        padded = np.full((len(walks), max(map(len, walks))), -1, np.asarray(walks[0]).dtype)
        for row, walk in zip(padded, walks, strict=True):
            row[: len(walk)] = walk
        walks = padded
    walks = np.asarray(walks)
    if walks.ndim != 2 or walks.dtype.kind not in "iu":
        raise TypeError(
            "walks must be integer node indices of shape (walks, length), "
            f"not {walks.dtype} of shape {walks.shape}; graph.index(labels) gives indices"
        )
    if walks.dtype != np.int32 and walks.size and not -1 <= walks.min() <= walks.max() < 2**31:
        raise ValueError("walks must hold node indices, with -1 as padding")
    return np.ascontiguousarray(walks, np.int32)


def stacked(batches: list[Array]) -> Array:
    """One array of all the walks, padded to the longest."""
    length = max(batch.shape[1] for batch in batches)
    widths = (((0, 0), (0, length - batch.shape[1])) for batch in batches)
    return np.concatenate(
        [
            np.pad(batch, width, constant_values=-1)
            for batch, width in zip(batches, widths, strict=True)
        ]
    )


class StoredCorpus(Corpus):
    """One array of walks, or batches of them that can be iterated again."""

    def __init__(self, walks: Any, n_nodes: int | None) -> None:
        if not isinstance(walks, Iterable) or isinstance(walks, Iterator | str):
            raise TypeError(
                "walks must be an array, or batches that can be iterated more than once, "
                f"such as a list or Walker.batches(); got a {type(walks).__name__}"
            )
        one_array = hasattr(walks, "__array__") or (
            isinstance(walks, list | tuple) and bool(walks) and np.ndim(walks[0]) == 1
        )
        self._batches: Iterable[Any] = [_walk_array(walks)] if one_array else walks
        if isinstance(walks, list | tuple) and len(walks) > 1 and not one_array:
            # Walks are shuffled within a batch, and a batch may hold those of one node.
            self._batches = [stacked(list(map(_walk_array, walks)))]
        self.n_walks = self.tokens = self.length = 0
        largest = -1
        for batch in self._arrays():
            self.n_walks, self.tokens = self.n_walks + len(batch), self.tokens + batch.size
            self.length, largest = max(self.length, batch.shape[1]), max(largest, int(batch.max()))
        if largest < 0:
            raise ValueError("there are no walks to train on")
        if n_nodes is not None and largest >= n_nodes:
            raise ValueError(f"the walks visit node {largest:,}, but there are {n_nodes:,} nodes")
        self.n_nodes = largest + 1 if n_nodes is None else n_nodes

    def _arrays(self) -> Iterator[Array]:
        return (batch for batch in map(_walk_array, self._batches) if batch.size)

    def _sources(self, tokens: int) -> Iterator[tuple[StoredWalks | PlannedWalks, int]]:
        first = 0
        for batch in self._arrays():
            for part in slices(len(batch), max(1, tokens // batch.shape[1])):
                yield StoredWalks(batch[part], first + part.start), batch[part].size
            first += len(batch)
        if first != self.n_walks:
            raise ValueError("the batches of walks changed between one pass and the next")

    def shuffled(self, tokens: int) -> Iterator[Fetch]:
        for batch in self._arrays():
            stride = _shuffling_stride(len(batch))
            for part in slices(len(batch), max(1, tokens // batch.shape[1])):
                walks = batch[np.arange(part.start, part.stop) * stride % len(batch)]
                yield lambda walks=walks: walks  # type: ignore[misc]


def as_corpus(walks: Any, n_nodes: int | None) -> Corpus:
    if isinstance(walks, Batches) and walks.job.n_walks and n_nodes in (None, walks.n_nodes):
        return WalkedCorpus(walks.job, walks.n_nodes)
    return StoredCorpus(walks, n_nodes)


def as_words(walks: Array, words: Array) -> Iterator[list[str]]:
    """Each walk as a list of its nodes' `words`."""
    # One list at a time: a batch of live lists would keep the garbage collector busy.
    for spelled, length in zip(words[walks], (walks >= 0).sum(axis=1).tolist(), strict=True):
        yield spelled[:length].tolist()

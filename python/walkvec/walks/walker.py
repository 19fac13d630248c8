"""Exact second-order random walks."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from walkvec import _core
from walkvec._support import memory, seeds
from walkvec._support.checks import Array, check_bool, check_choice, check_float, check_int
from walkvec._support.progress import progress_bar
from walkvec._support.threads import slices, thread_count
from walkvec.graph import Graph, as_graph
from walkvec.presets import PRESETS, with_preset

# Past this many slots the edge tables leave the cache and take longer to build than rejection
# sampling takes to walk. It is a constant so that a seed means the same on every machine.
TABLE_LIMIT = 2**22
_STEPS_PER_BATCH = 2**23
_DEFAULT = PRESETS["network"]


def _bias_values(name: str, value: Any, nodes: int) -> Array:
    if hasattr(value, "items"):
        raise TypeError(f"Walker takes {name} by row index, as a number or an array")
    values = np.asarray(value)
    if values.dtype.kind not in "iuf":
        raise TypeError(f"{name} must be a number, or one for each node, not {value!r}")
    if values.shape not in ((), (nodes,)):
        raise ValueError(f"{name} needs one value or {nodes:,}, not shape {values.shape}")
    values = values.astype(np.float64).reshape(-1)
    if (faulty := ~((values >= 1e-100) & (values <= 1e100))).any():
        raise ValueError(
            f"{name} must be positive, between 1e-100 and 1e100, not {values[faulty][0]:g}"
        )
    return values


def sampler_plan(graph: Graph, p: Any, q: Any, strategy: str = "auto") -> tuple[str, int]:
    """The sampler that a `Walker` would use, and the bytes that it would hold."""
    check_choice("strategy", strategy, ("auto", "alias", "rejection"))
    edges, weighted = len(graph.targets), graph.weights is not None
    size = 4 * len(graph) + 4 * edges + weighted * (16 * len(graph) + 8 * edges)
    if strategy == "auto" and np.all(np.equal(p, 1)) and np.all(np.equal(q, 1)):
        return "first-order", size + weighted * 8 * edges
    if strategy == "alias" or (strategy == "auto" and edges <= TABLE_LIMIT):
        degrees = graph.degrees
        arrivals = np.bincount(graph.targets, minlength=len(graph)) if graph.directed else degrees
        slots = edges + int((arrivals * degrees).sum())
        if strategy == "alias" or slots <= TABLE_LIMIT:
            return "alias", size + 16 * edges + 8 * slots
    return "rejection", size + (2 + weighted * 8) * edges + 8 * len(graph)


@dataclass(frozen=True)
class WalkJob:
    """A set of walks, any of which can be made on demand."""

    core: _core.Walker
    starts: Array
    rows: int
    length: int
    seed: int

    def arguments(self, first: int, stride: int = 1) -> _core._Job:
        return self.starts, self.seed, self.length, first, stride, self.rows

    def make(self, part: slice, threads: int, stride: int = 1) -> Array:
        walks = self.allocate(part.stop - part.start)
        self.core.fill(self.arguments(part.start, stride), walks, threads)
        return walks

    def allocate(self, rows: int, dtype: type = np.int32) -> Array:
        fix = "take them a block at a time from Walker.batches, or use embed, which stores none"
        size = np.dtype(dtype).itemsize * rows * self.length
        memory.require(size, f"{rows:,} walks of {self.length:,} nodes", fix)
        return np.empty((rows, self.length), dtype)

    def parts(self, rows: int) -> Iterator[slice]:
        for first in range(0, self.rows, rows):
            yield slice(first, min(first + rows, self.rows))


class Walker:
    """A reusable sampler of node2vec walks. It takes and returns row indices, not labels.

    After a step from t to v, the next node x is drawn in proportion to `weight(v, x) * bias`.
    The bias is 1/p if x is t, 1 if the edge t -> x exists, and 1/q otherwise. A walker can be
    pickled, shared between threads and used after a fork.

    Args:
        graph: A `Graph`, or anything that it takes.
        p: The return parameter: one number, or one for each node, read at the current node.
        q: The in-out parameter, likewise.
        strategy: "alias" builds a table for every edge, "rejection" needs memory linear in the
            edges, and "auto" chooses by the size of the tables. All are exact.
        extended: Use node2vec+ (Liu, Hirn and Krishnan 2023), whose bias heeds the weights.
        gamma: For node2vec+, an edge is noise if it weighs less than its node's mean weight
            plus `gamma` standard deviations.
        restart: The chance that a step jumps back to the walk's start instead.
        n_jobs: The threads that build the tables.

    Attributes:
        strategy: The sampler in use: "alias", "rejection" or "first-order".

    Examples:
        >>> walker = Walker([[0, 1, 1], [1, 0, 1], [1, 1, 0]], p=0.25)
        >>> walker.transition_probabilities(0, 1)
        array([0.8, 0. , 0.2])
    """

    def __init__(
        self,
        graph: Any,
        *,
        p: Any = 1.0,
        q: Any = 1.0,
        strategy: str = "auto",
        extended: bool = False,
        gamma: float = 0.0,
        restart: float = 0.0,
        n_jobs: int | None = -1,
    ) -> None:
        self.graph = graph = as_graph(graph)
        biases = _bias_values("p", p, len(graph)), _bias_values("q", q, len(graph))
        p_values, q_values = (values.copy() for values in np.broadcast_arrays(*biases))
        if not check_bool("extended", extended) and check_float("gamma", gamma) != 0:
            raise ValueError("gamma applies to node2vec+ alone; pass extended=True")
        self.strategy, size = sampler_plan(graph, p_values, q_values, strategy)
        if self.strategy == "alias":
            what, fix = "alias tables for every edge", 'use strategy="auto" or "rejection"'
        else:
            what, fix = "the walker", "use a machine with more memory"
        memory.require(size, what, fix)
        if self.strategy == "alias" and size >= 8 * 2**32:
            raise memory.TooLargeError(f"{what} would need {memory.size_text(size)}; {fix}")

        p, q = (values if len(values) > 1 else values[0] for values in biases)
        self._options = {"p": p, "q": q, "strategy": strategy, "extended": extended}
        self._options |= {"gamma": gamma, "restart": restart, "n_jobs": n_jobs}
        self._core = _core.Walker(
            graph.offsets,
            graph.targets.view(np.uint32),
            np.empty(0) if graph.weights is None else np.ascontiguousarray(graph.weights),
            p_values,
            q_values,
            check_float("gamma", gamma) if extended else None,
            check_float("restart", restart),
            self.strategy,
            thread_count(n_jobs),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        # Building the tables again is quicker than sending them.
        return partial(Walker, **self._options), (self.graph,)

    def __repr__(self) -> str:
        return f"<Walker: {self.strategy} sampler on {self.graph.summary()}>"

    def job(self, num_walks: int, walk_length: int, starts: Any, seed: seeds.Seed) -> WalkJob:
        nodes = len(self.graph)
        indices = np.arange(nodes) if starts is None else np.atleast_1d(np.asarray(starts))
        if indices.ndim != 1 or (indices.size and indices.dtype.kind not in "iu"):
            raise TypeError("starts must be a list of row indices; graph.index(labels) gives them")
        if indices.size and not 0 <= indices.min() <= indices.max() < nodes:
            outside = indices[(indices < 0) | (indices >= nodes)][0]
            raise ValueError(f"starts must be between 0 and {nodes - 1:,}, not {outside}")
        rows = check_int("num_walks", num_walks) * len(indices)
        length = check_int("walk_length", walk_length, 1, _core.MAX_WALK_LENGTH)
        stream = seeds.spawn(seeds.resolve(seed))
        return WalkJob(self._core, indices.astype(np.int32), rows, length, stream)

    def walks(
        self,
        *,
        num_walks: int = _DEFAULT["num_walks"],
        walk_length: int = _DEFAULT["walk_length"],
        starts: Any = None,
        seed: seeds.Seed = None,
        n_jobs: int | None = -1,
        progress: bool | None = None,
    ) -> Array:
        """Walks of `walk_length` nodes, `num_walks` from each of `starts` (default: every node).

        Returns:
            int32 row indices of shape `(num_walks * len(starts), walk_length)`. Row
            `r * len(starts) + i` is the r-th walk from `starts[i]`. After a dead end, a walk
            is padded with -1. A seed gives the same walks for any `n_jobs` on any machine.
        """
        job, threads = self.job(num_walks, walk_length, starts, seed), thread_count(n_jobs)
        walks = job.allocate(job.rows)
        with progress_bar("walking", job.rows, progress) as advance:
            for part in slices(job.rows, max(1, threads * _STEPS_PER_BATCH // job.length)):
                self._core.fill(job.arguments(part.start), walks[part], threads)
                advance(part.stop - part.start)
        return walks

    def batches(
        self,
        *,
        num_walks: int = _DEFAULT["num_walks"],
        walk_length: int = _DEFAULT["walk_length"],
        starts: Any = None,
        batch_size: int | None = None,
        seed: seeds.Seed = None,
        n_jobs: int | None = -1,
    ) -> Batches:
        """The rows of `walks`, `batch_size` walks at a time (default: about 32 MB).

        The result can be iterated many times, and gives the same walks each time.
        """
        job = self.job(num_walks, walk_length, starts, seed)
        if batch_size is None:
            batch_size = max(1, _STEPS_PER_BATCH // job.length)
        return Batches(
            job, len(self.graph), check_int("batch_size", batch_size), thread_count(n_jobs)
        )

    def transition_probabilities(self, previous: int | None, current: int) -> Array:
        """The exact chance of stepping to each node from `current`, if the walk does not restart.

        `previous=None` is a walk's first step. At a dead end, every chance is 0.
        """
        last = len(self.graph) - 1
        current = check_int("current", current, 0, last)
        if previous is not None:
            previous = check_int("previous", previous, 0, last)
            if current not in self._neighbours(previous):
                raise ValueError(f"no walk comes from {previous} to {current}: that is no edge")
        chances = np.zeros(len(self.graph))
        chances[self._neighbours(current)] = self._core.probabilities(previous, current)
        return chances

    def _neighbours(self, node: int) -> Array:
        return self.graph.targets[self.graph.offsets[node] : self.graph.offsets[node + 1]]


@dataclass(frozen=True)
class Batches:
    """Walks that are made afresh, a block at a time, on each iteration."""

    job: WalkJob
    n_nodes: int
    batch_size: int
    threads: int

    def __len__(self) -> int:
        return -(-self.job.rows // self.batch_size)

    def __iter__(self) -> Iterator[Array]:
        for part in self.job.parts(self.batch_size):
            yield self.job.make(part, self.threads)


def by_row(graph: Graph, values: Any, default: float) -> Any:
    """Turns a mapping from labels to p or q into one value for each row."""
    if not hasattr(values, "items"):
        return values
    given, rows = dict(values.items()), np.full(len(graph), default, np.float64)
    rows[graph.index(list(given))] = list(given.values())
    return rows


def random_walks(
    graph: Any,
    *,
    preset: str = "network",
    num_walks: int | None = None,
    walk_length: int | None = None,
    p: Any = None,
    q: Any = None,
    starts: Any = None,
    seed: seeds.Seed = None,
    n_jobs: int | None = -1,
    progress: bool | None = None,
    **walker_options: Any,
) -> Array:
    """Builds a `Walker` and returns its `walks`, as row indices.

    `starts` are labels here, and `p` and `q` may map labels to values. The other options are
    those of `Walker`.

    Examples:
        >>> random_walks([[0, 1], [1, 0]], num_walks=1, walk_length=3, seed=1).tolist()
        [[0, 1, 0], [1, 0, 1]]
    """
    graph = as_graph(graph)
    chosen = with_preset(preset, num_walks=num_walks, walk_length=walk_length, p=p, q=q)
    p, q = (by_row(graph, chosen[name], PRESETS[preset][name]) for name in "pq")
    return Walker(graph, p=p, q=q, n_jobs=n_jobs, **walker_options).walks(
        num_walks=chosen["num_walks"],
        walk_length=chosen["walk_length"],
        starts=None if starts is None else graph.index(starts),
        seed=seed,
        n_jobs=n_jobs,
        progress=progress,
    )

"""Exact second-order random walks."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from walkvec import _core
from walkvec._support import memory, seeds
from walkvec._support.checks import Array, check_int, preview
from walkvec._support.progress import progress_bar
from walkvec._support.settings import taking
from walkvec._support.threads import slices, thread_count
from walkvec.graph import Graph, as_graph
from walkvec.graph.edges import among
from walkvec.presets import NETWORK, with_preset
from walkvec.walks.jobs import Adjacency, Batches, WalkJob
from walkvec.walks.layered import layer_states
from walkvec.walks.metapaths import as_paths, metapath_states
from walkvec.walks.model import Switching, WalkModel
from walkvec.walks.states import StateGraph

# Past this many slots the edge tables leave the cache and take longer to build than rejection
# sampling takes to walk. It is a constant so that a seed means the same on every machine.
TABLE_LIMIT = 2**22
_STEPS_PER_BATCH = 2**23
_SAMPLERS = {
    "first-order": _core.Sampler.FirstOrder,
    "alias": _core.Sampler.Alias,
    "rejection": _core.Sampler.Rejection,
}


def _two_step_paths(graph: Graph) -> int:
    degrees = graph.degrees
    arrivals = np.bincount(graph.targets, minlength=len(graph)) if graph.directed else degrees
    return int((arrivals * degrees).sum())


def _steps_worth_notes(graph: Graph, model: WalkModel) -> float:
    """The steps of rejection sampling that repay, twice over, a note of 32 bytes on each edge.

    A note spares the search for common neighbours, except in long rows. It changes no walk.
    """
    edges = len(graph.targets)
    if model.extended or np.all(np.equal(model.q, 1)) or edges > TABLE_LIMIT:
        return np.inf
    paths = _two_step_paths(graph)
    return 16 * edges + paths / 2 if paths <= 128 * edges else np.inf


def sampler_plan(graph: Graph, model: WalkModel, on_states: bool = False) -> tuple[str, int]:
    """The sampler that a `Walker` would use, and about the bytes that it would hold."""
    if on_states:
        if model.extended or model.strategy == "alias":
            option = "extended=True" if model.extended else 'strategy="alias"'
            raise ValueError(f"{option} does not apply to walks along metapaths or across layers")
        plain = model.strategy == "auto" and model.is_first_order
        return "first-order" if plain else "rejection", 40 * len(graph.edges(typed=True).sources)
    edges, weighted = len(graph.targets), graph.weights is not None
    size = 4 * len(graph) + 4 * edges + weighted * (16 * len(graph) + 8 * edges)
    if model.strategy == "auto" and model.is_first_order:
        return "first-order", size + weighted * 8 * edges
    if model.strategy == "alias" or (model.strategy == "auto" and edges <= TABLE_LIMIT):
        slots = edges + _two_step_paths(graph)
        if model.strategy == "alias" or slots <= TABLE_LIMIT:
            return "alias", size + 16 * edges + 8 * slots
    return "rejection", size + (2 + weighted * 8) * edges + 8 * len(graph)


class Walker:
    """A reusable sampler of node2vec walks. It takes and returns node indices, not labels.

    After a step from t to v, the next node x is drawn in proportion to `weight(v, x) * bias`.
    The bias is 1/p if x is t, 1 if the edge t -> x exists, and 1/q otherwise. A walker can be
    pickled, shared between threads and used after a fork.

    Args:
        graph: A `Graph`, or anything that it takes.
        metapath: Node types, edge types or both, which each walk follows over and over. Or a list
            of such paths, of which each walk draws one.
        switch: Walk within layers (edge types), and draw the layer anew with this chance a step.
        n_jobs: The threads that build the tables.
        **options: `p`, `q`, `extended`, `gamma`, `restart` and `strategy`. `p` and `q` are one
            number, or one for each node, which is read at the current node.

    Attributes:
        strategy: The sampler in use: "alias", "rejection" or "first-order".
        starts: Where walks start by default: at every node, or those of a metapath's first type.

    Examples:
        >>> walker = Walker([[0, 1, 1], [1, 0, 1], [1, 1, 0]], p=0.25)
        >>> walker.transition_probabilities(0, 1)
        array([0.8, 0. , 0.2])
    """

    @taking(WalkModel.options())
    def __init__(
        self,
        graph: Any,
        *,
        metapath: Any = None,
        switch: float | None = None,
        n_jobs: int | None = -1,
        **options: Any,
    ) -> None:
        graph, states = as_graph(graph), None
        model = WalkModel(**{name: value for name, value in options.items() if value is not None})
        if metapath is not None and switch is not None:
            raise ValueError("a metapath says which edges to take, so switch does not apply")
        if metapath is not None:
            states = metapath_states(graph, metapath := as_paths(metapath))
        elif switch is not None:
            states = layer_states(graph, Switching(switch=switch).switch)
        self._arguments = {
            "metapath": metapath,
            "switch": switch,
            "n_jobs": n_jobs,
        } | model.values()
        self._build(graph, states, model, n_jobs)

    @classmethod
    def through(cls, graph: Graph, states: StateGraph, model: WalkModel, threads: int) -> Walker:
        """For a method that has states of its own."""
        walker = cls.__new__(cls)
        walker._build(graph, states, model, threads)
        return walker

    def _build(
        self, graph: Graph, states: StateGraph | None, model: WalkModel, n_jobs: int | None
    ) -> None:
        model.require_nodes(len(graph))
        self.graph, self._on_states = graph, states is not None
        self.starts = (
            np.arange(len(graph)) if not states or states.starts is None else states.starts
        )
        self.strategy, size = sampler_plan(graph, model, self._on_states)
        if self.strategy == "alias":
            what, fix = "alias tables for every edge", 'use strategy="auto" or "rejection"'
        else:
            what, fix = "the walker", "use a machine with more memory"
        memory.require(size, what, fix)
        if self.strategy == "alias" and size >= 8 * 2**32:
            raise memory.TooLargeError(f"{what} would need {memory.size_text(size)}; {fix}")
        rows, links = Adjacency.of(graph), None
        if states:
            rows, links = states.for_core(graph, with_neighbours=bool(np.any(model.q != 1)))
            model = model.of_nodes(states.row_nodes()) if np.ndim(model.p * model.q) else model
        self._threads = thread_count(n_jobs)
        self._core = _core.Walker(rows, links, model, _SAMPLERS[self.strategy], self._threads)
        plain = self.strategy == "rejection" and not states
        self._steps_to_notes = _steps_worth_notes(graph, model) if plain else np.inf

    def __reduce__(self) -> tuple[Any, ...]:
        # Building the tables again is quicker than sending them.
        return partial(Walker, **self._arguments), (self.graph,)

    def __repr__(self) -> str:
        return f"<Walker: {self.strategy} sampler on {self.graph.summary()}>"

    def job(self, num_walks: int, walk_length: int, starts: Any, seed: seeds.Seed) -> WalkJob:
        nodes = len(self.graph)
        indices = self.starts if starts is None else np.atleast_1d(np.asarray(starts))
        if indices.ndim != 1 or (indices.size and indices.dtype.kind not in "iu"):
            raise TypeError("starts must be a list of node indices; graph.index(labels) gives them")
        if indices.size and not 0 <= indices.min() <= indices.max() < nodes:
            outside = indices[(indices < 0) | (indices >= nodes)][0]
            raise ValueError(f"starts must be between 0 and {nodes - 1:,}, not {outside}")
        if (
            starts is not None
            and len(self.starts) < nodes
            and (wrong := ~among(indices, self.starts)).any()
        ):
            strangers = preview(self.graph.nodes[indices[wrong]])
            raise ValueError(
                f"a metapath starts only from its first type, and not from {strangers}"
            )
        n_walks = check_int("num_walks", num_walks) * len(indices)
        length = check_int("walk_length", walk_length, 1, _core.MAX_WALK_LENGTH)
        stream = seeds.spawn(seeds.resolve(seed))
        self._steps_to_notes -= min(n_walks * length, 2**62)
        if self._steps_to_notes < 0:
            self._steps_to_notes = np.inf
            self._core.note_edges(self._threads)
        return WalkJob(self._core, indices.astype(np.int32), n_walks, length, stream)

    def walks(
        self,
        *,
        num_walks: int = NETWORK["num_walks"],
        walk_length: int = NETWORK["walk_length"],
        starts: Any = None,
        seed: seeds.Seed = None,
        n_jobs: int | None = -1,
        progress: bool | None = None,
    ) -> Array:
        """Walks of `walk_length` nodes, `num_walks` from each of `starts` (default: `self.starts`).

        Returns:
            int32 node indices of shape `(num_walks * len(starts), walk_length)`. Walk
            `r * len(starts) + i` is the r-th walk from `starts[i]`. After a dead end, a walk
            is padded with -1. A seed gives the same walks for any `n_jobs` on any machine.
        """
        job, threads = self.job(num_walks, walk_length, starts, seed), thread_count(n_jobs)
        walks = job.allocate(job.n_walks)
        with progress_bar("walking", job.n_walks, progress) as advance:
            for part in slices(job.n_walks, max(1, threads * _STEPS_PER_BATCH // job.length)):
                _core.fill(job.part(part), walks[part], threads)
                advance(part.stop - part.start)
        return walks

    def batches(
        self,
        *,
        num_walks: int = NETWORK["num_walks"],
        walk_length: int = NETWORK["walk_length"],
        starts: Any = None,
        batch_size: int | None = None,
        seed: seeds.Seed = None,
        n_jobs: int | None = -1,
    ) -> Batches:
        """The same walks as `walks`, `batch_size` walks at a time (default: about 32 MB).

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
        if self._on_states:
            raise ValueError(
                "along a metapath or across layers, two nodes do not settle the chances"
            )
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


def by_row(graph: Graph, values: Any, default: float) -> Any:
    """Turns a mapping from labels to p or q into one value for each node."""
    if not hasattr(values, "items"):
        return values
    given, by_index = dict(values.items()), np.full(len(graph), default, np.float64)
    by_index[graph.index(list(given))] = list(given.values())
    return by_index


def biases_by_node(graph: Graph, preset: str, options: dict[str, Any]) -> dict[str, Any]:
    """`options`, with `by_row` applied to p and q. Nodes that they leave out keep the preset's."""
    defaults = with_preset(preset)
    given = [name for name in "pq" if name in options]
    return options | {name: by_row(graph, options[name], defaults[name]) for name in given}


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
    """Builds a `Walker` and returns its `walks`, as node indices.

    `starts` are labels here, and `p` and `q` may map labels to values. The other options are
    those of `Walker`, such as `metapath` and `switch`.

    Examples:
        >>> random_walks([[0, 1], [1, 0]], num_walks=1, walk_length=3, seed=1).tolist()
        [[0, 1, 0], [1, 0, 1]]
    """
    graph = as_graph(graph)
    chosen = with_preset(preset, num_walks=num_walks, walk_length=walk_length, p=p, q=q)
    chosen = biases_by_node(graph, preset, chosen)
    return Walker(graph, p=chosen["p"], q=chosen["q"], n_jobs=n_jobs, **walker_options).walks(
        num_walks=chosen["num_walks"],
        walk_length=chosen["walk_length"],
        starts=None if starts is None else graph.index(starts),
        seed=seed,
        n_jobs=n_jobs,
        progress=progress,
    )

"""Walks for PyTorch, with the signatures and conventions of torch_cluster."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from typing import Any

import numpy as np

from walkvec import _core
from walkvec._support.checks import Array, check_int
from walkvec._support.extras import optional
from walkvec.graph import Graph
from walkvec.graph.edges import Edges
from walkvec.graph.inputs import RawGraph, check_size
from walkvec.walks import Walker

torch = optional("torch", "torch")

_KEPT_WALKERS = 4


def _array(tensor: Any) -> Array:
    values: Array = tensor.detach().cpu().numpy()
    return values


def _identity(tensor: Any) -> tuple[Any, ...] | None:
    """Equal for two views of the same, unchanged memory. torch counts each write to a tensor."""
    if tensor is None:
        return None
    # Tensors made in inference mode have no count, so their contents must be compared.
    version = hash(_array(tensor).tobytes()) if tensor.is_inference() else tensor._version
    return tensor.data_ptr(), tensor.device, tensor.dtype, tensor.shape, tensor.stride(), version


@dataclass(frozen=True)
class _Kept:
    walker: Walker
    tensors: tuple[Any, ...]
    """Held so that their memory, which identifies them, is not reused."""


_local = threading.local()


def _kept() -> dict[Any, _Kept]:
    kept: dict[Any, _Kept] = _local.__dict__.setdefault("kept", {})
    return kept


def clear_cache() -> None:
    """Frees this thread's tables. Call it after changing a graph's tensors through numpy."""
    _kept().clear()


def _graph(sources: Array, targets: Array, weights: Any, nodes: int | None) -> Graph:
    if (
        sources.shape != targets.shape
        or sources.ndim != 1
        or {sources.dtype.kind, targets.dtype.kind} != {"i"}
    ):
        raise ValueError("the edges must be two one-dimensional integer tensors of one length")
    if weights is not None and tuple(weights.shape) != sources.shape:
        raise ValueError(f"there are {len(sources):,} edges, but weights of {tuple(weights.shape)}")
    largest = int(max(sources.max(initial=0), targets.max(initial=0)))
    nodes = largest + 1 if nodes is None else check_int("num_nodes", nodes)
    if largest >= nodes or min(sources.min(initial=0), targets.min(initial=0)) < 0:
        raise ValueError(f"the edges must join nodes from 0 to {nodes - 1:,}")
    check_size(nodes, len(sources))
    values = None if weights is None else _array(weights.double()).copy()
    edges = Edges(nodes, sources.astype(np.int32), targets.astype(np.int32), values)
    return Graph(RawGraph(edges, directed=True))


def _walker(
    rows: Any, col: Any, weights: Any, nodes: int | None, p: float, q: float, *, compressed: bool
) -> Walker:
    kept, tensors = _kept(), (rows, col, weights)
    key = (*map(_identity, tensors), nodes, float(p), float(q), compressed)
    if (found := kept.pop(key, None)) is None:
        sources = _array(rows)
        if compressed:
            sources = np.repeat(np.arange(len(sources) - 1), np.diff(sources))
        graph = _graph(sources, _array(col), weights, nodes)
        found = _Kept(
            Walker(graph, p=float(p), q=float(q), n_jobs=torch.get_num_threads()), tensors
        )
    kept[key] = found
    if len(kept) > _KEPT_WALKERS:
        del kept[next(iter(kept))]
    return found.walker


def _walks(walker: Walker, start: Any, walk_length: int) -> Array:
    seed = int(torch.randint(2**62, (), device="cpu"))
    job = walker.job(1, check_int("walk_length", walk_length, 0) + 1, _array(start), seed)
    walks = job.allocate(job.n_walks, np.int64)
    if job.n_walks:
        _core.fill_wide(job.part(slice(0, job.n_walks)), walks, torch.get_num_threads())
    return walks


def _edge_indices(row: Array, col: Array, walks: Array, nodes: int, coalesced: bool) -> Array:
    keys, steps = row.astype(np.int64) * nodes + col, walks[:, :-1] * nodes + walks[:, 1:]
    order = np.argsort(keys, kind="stable")
    ordered = np.append(keys[order], -1)
    places = ordered[:-1].searchsorted(steps)
    return np.where(
        ordered[places] == steps, places if coalesced else np.append(order, -1)[places], -1
    )


def random_walk(
    row: Any,
    col: Any,
    start: Any,
    walk_length: int,
    p: float = 1,
    q: float = 1,
    coalesced: bool = True,
    num_nodes: int | None = None,
    return_edge_indices: bool = False,
    *,
    edge_weight: Any = None,
) -> Any:
    """`torch_cluster.random_walk`, with edge weights.

    It returns int64 nodes of shape `(len(start), walk_length + 1)` on the device of `start`. A
    dead end repeats its node, parallel edges add up, and `torch.manual_seed` is honoured. The
    tables of the last four graphs are kept, so a loop over batches builds them once.

    With `return_edge_indices` it also returns each step's edge, or -1 at a dead end. As in
    torch_cluster, edges are numbered in sorted order if `coalesced`, and as given otherwise.
    """
    walker = _walker(row, col, edge_weight, num_nodes, p, q, compressed=False)
    if num_nodes is None and len(start) and (last := int(start.max())) >= len(walker.graph):
        # Nodes past the last edge are dead ends. Rounding up spares a rebuild for each batch.
        walker = _walker(row, col, edge_weight, 1 << last.bit_length(), p, q, compressed=False)
    walks = _walks(walker, start, walk_length)
    nodes = torch.from_numpy(walks).to(start.device)
    if not return_edge_indices:
        return nodes
    edges = _edge_indices(_array(row), _array(col), walks, len(walker.graph), coalesced)
    return nodes, torch.from_numpy(edges).to(start.device)


def random_walk_fn(
    rowptr: Any,
    col: Any,
    start: Any,
    walk_length: int,
    p: float = 1,
    q: float = 1,
    *,
    edge_weight: Any = None,
) -> Any:
    """A function to assign to `random_walk_fn` of PyTorch Geometric's `Node2Vec`.

    For weights, bind `edge_weight`, in the order of the model's `col`, with `functools.partial`.
    """
    walker = _walker(rowptr, col, edge_weight, len(rowptr) - 1, p, q, compressed=True)
    return torch.from_numpy(_walks(walker, start, walk_length)).to(start.device)

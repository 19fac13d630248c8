"""Vectors whose dot products approximate the edge weights."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from walkvec import _core
from walkvec._support import memory, seeds
from walkvec._support.checks import Array
from walkvec._support.progress import progress_bar
from walkvec._support.settings import choice, number
from walkvec._support.threads import serial_blas, slices, thread_map
from walkvec.graph import Graph
from walkvec.graph.edges import Edges
from walkvec.methods.method import Fitter, Method
from walkvec.training import tuned
from walkvec.training.fit import require_memory
from walkvec.training.optimizer import RowOptimizer
from walkvec.training.run import Fit, Run
from walkvec.training.scatter import Scatter
from walkvec.training.settings import Epochs

_SHARD_EDGES = 1024
# Up to this size a dense decomposition is the quicker one.
_DENSE_NODES = 1200


@dataclass(frozen=True, kw_only=True, eq=False)
class Factorization(Epochs):
    pairs: str = choice(
        ("all", "edges"), "Whether factorization fits all pairs or the edges alone."
    )
    regularization: float = number(
        0.1, "The L2 term of factorization on the edges, over the mean weight.", low=0
    )

    def unused(self) -> dict[str, str]:
        names = ("regularization", "epochs") if self.pairs == "all" else ()
        return super().unused() | dict.fromkeys(names, 'to pairs="all"')


def _decompose(
    matrix: Any, rank: int, directed: bool, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Left vectors, values and right vectors, the largest values first."""
    from scipy.sparse import linalg

    nodes = matrix.shape[0]
    with serial_blas():
        if nodes <= max(_DENSE_NODES, 3 * rank):
            memory.require(48 * nodes**2, "a dense decomposition", "use fewer dimensions")
            found: Any = (np.linalg.svd if directed else np.linalg.eigh)(matrix.toarray())
        elif directed:
            found = linalg.svds(matrix, rank, v0=rng.standard_normal(nodes), tol=1e-4)
        else:
            found = linalg.eigsh(matrix, rank, which="LA", v0=rng.standard_normal(nodes), tol=1e-8)
    left, values, right = (
        (found[0], found[1], found[2].T) if directed else (found[1], found[0], found[1])
    )
    order = np.argsort(-values, kind="stable")[:rank]
    return left[:, order], np.maximum(values[order], 0), right[:, order]


def _fit_all_pairs(
    edges: Edges, directed: bool, settings: Factorization, run: Run
) -> tuple[Array, list[float]]:
    from scipy.sparse import csr_array

    weights, dimensions = edges.dense_weights(), settings.dimensions
    matrix = csr_array((weights, (edges.sources, edges.targets)), shape=(edges.size, edges.size))
    memory.require(60 * edges.size * dimensions, "the eigensolver", "use fewer dimensions")
    left, values, right = _decompose(
        matrix, dimensions, directed, seeds.generator(run.seed, seeds.TRAINING)
    )
    # A direction's sign is arbitrary; fixing it makes seeds agree.
    signs = np.sign(left[np.abs(left).argmax(axis=0), np.arange(len(values))])
    table = np.zeros((2, edges.size, dimensions), np.float32)
    table[:, :, : len(values)] = np.stack([left, right]) * (signs * np.sqrt(values))
    return table, [max(0.0, float(weights @ weights - values @ values))]


def edge_gradient(table: Array, ids: Array, weights: Array, penalties: Array, out: Array) -> float:
    """The loss of the edges `ids[0] -> ids[1]`, with its gradient for both ends in `out`.

    Each edge carries its share, `penalties`, of the L2 term of its two nodes.
    """
    ends = table.take(ids, axis=0)
    errors = np.einsum("ij,ij->i", ends[0], ends[1]) - weights
    shares = penalties[ids]
    np.multiply(ends[::-1], errors[:, None], out=out)
    lengths = np.einsum("kij,kij->ki", ends, ends)
    ends *= shares[..., None]
    out += ends
    return float(errors @ errors + (shares * lengths).sum()) / 2


def _fit_edges(
    edges: Edges, directed: bool, settings: Factorization, run: Run
) -> tuple[Array, list[float]]:
    """Ahmed et al. 2013: half the squared error on the edges, plus an L2 term."""
    dimensions, rng = settings.dimensions, seeds.generator(run.seed, seeds.TRAINING)
    require_memory("stream", edges.size, dimensions)
    edges = edges if directed else edges.select(edges.sources <= edges.targets)
    ids = np.stack([edges.sources, edges.targets + directed * edges.size]).astype(np.int32)
    weights = edges.dense_weights().astype(np.float32)
    table = rng.standard_normal(((1 + directed) * edges.size, dimensions), np.float32)
    table *= tuned.EDGE_START_SPREAD / dimensions**0.5
    uses = np.bincount(ids.ravel(), minlength=len(table))
    table[uses == 0] = 0
    penalties = (settings.regularization / np.maximum(uses, 1)).astype(np.float32)
    optimizer = RowOptimizer(
        table, np.full(len(table), tuned.EDGE_ADAGRAD_PRIOR / dimensions, np.float32)
    )
    batch = int(np.clip(len(weights) // 10, 1, 16 * _SHARD_EDGES))
    gradients = np.zeros((2 * batch + 1, dimensions), np.float32)
    scatters = [Scatter(optimizer, gradients) for _ in slices(batch, 2 * _SHARD_EDGES)]
    passes, history = tuned.EDGE_PASSES_PER_EPOCH * settings.epochs, []

    def shard(chosen: Array, part: slice) -> float:
        out = gradients[: 2 * len(chosen)].reshape(2, len(chosen), -1)[:, part]
        return edge_gradient(table, ids[:, chosen[part]], weights[chosen[part]], penalties, out)

    def update(groups: _core.Groups, part: int) -> None:
        scatters[part].step(groups, part, tuned.EDGE_RATE / dimensions**0.5)

    with thread_map(run.threads) as map_, progress_bar("training", passes, run.progress) as advance:
        for _ in range(passes):
            order, loss = rng.permutation(len(weights)), 0.0
            for part in slices(len(order), batch):
                chosen = order[part]
                loss += sum(map_(partial(shard, chosen), slices(len(chosen), _SHARD_EDGES)))
                gradients[2 * len(chosen)] = 0
                groups = _core.group(ids[:, chosen].ravel(), len(scatters))
                map_(partial(update, groups), range(len(scatters)))
            history.append(loss)
            advance(1)
    return table.reshape(-1, edges.size, dimensions), history


def prepare(graph: Graph, settings: Factorization, threads: int) -> Fitter:
    linked = graph.linked()
    edges = graph.edges().renumbered(np.where(linked, np.cumsum(linked) - 1, -1), int(linked.sum()))
    # In units of the mean weight, one step size and one L2 term suit every graph.
    peak = edges.dense_weights().max()
    unit = float(peak * (edges.dense_weights() / peak).mean())
    if not 1e-60 < unit < 1e60:
        raise ValueError(
            f"float32 vectors cannot give dot products near {unit:g}; rescale the weights"
        )
    edges = edges._replace(weights=edges.dense_weights() / unit)

    def fit(run: Run) -> Fit:
        solve = _fit_all_pairs if settings.pairs == "all" else _fit_edges
        table, history = solve(edges, graph.directed, settings, run)
        result = np.zeros((2, len(graph), settings.dimensions), np.float32)
        result[:, linked] = table * np.float32(unit**0.5)
        return Fit(result[0], result[1], ~linked, [loss * unit**2 for loss in history])

    return fit


FACTORIZATION = Method(
    "factorization",
    "their dot product is their edge's weight",
    "graph factorization (Ahmed et al. 2013)",
    Factorization,
    prepare,
)

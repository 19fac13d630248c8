"""struc2vec (Ribeiro, Saverese and Figueiredo 2017): nodes with like roles get like vectors.

It uses the paper's three optimisations: compressed degree sequences, about 2 log n candidates
of similar degree for each node, and a bounded number of layers. Weights and direction are ignored.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from walkvec import _core
from walkvec._support import memory
from walkvec._support.checks import Array
from walkvec._support.settings import integer, number
from walkvec.graph import Graph
from walkvec.graph.edges import Edges
from walkvec.graph.inputs import RawGraph
from walkvec.methods.method import Fitter, Method
from walkvec.training.fit import fit_pairs
from walkvec.training.pairs import WalkPairs
from walkvec.training.run import Fit, Run
from walkvec.training.settings import SkipGram
from walkvec.walks import Walker
from walkvec.walks.corpus import StoredCorpus
from walkvec.walks.jobs import Adjacency, Batches
from walkvec.walks.model import WalkSizes


@dataclass(frozen=True, kw_only=True, eq=False)
class Struc2Vec(SkipGram, WalkSizes):
    layers: int = integer(6, "struc2vec's most layers: rings of neighbours to compare.", high=32)
    stay: float = number(0.3, "struc2vec's chance of a step within the layer.", low=0.01, high=1)


def candidate_pairs(graph: Graph) -> Edges:
    """Each node with those nearest in degree, the lower index first."""
    degrees, edges = graph.degrees, graph.edges()
    # Among equal degrees, the neighbours' degrees are the best guess at who is alike.
    order = np.lexsort((np.bincount(edges.sources, degrees[edges.targets], len(graph)), degrees))
    order = order[degrees[order] > 0].astype(np.int32)
    wanted = min(len(order) - 1, int(np.ceil(2 * np.log2(len(order)))))
    shifts = np.arange(1, wanted + 1).repeat(2) * np.tile([1, -1], wanted)
    places = np.arange(len(order))[:, None] + shifts
    others = order[places.clip(0, len(order) - 1)]
    gaps = np.abs(np.log(degrees[others] / degrees[order, None]))
    gaps[(places < 0) | (places >= len(order))] = np.inf
    nearest = np.take_along_axis(others, np.argsort(gaps, kind="stable")[:, :wanted], axis=1)
    return (
        Edges(len(graph), order.repeat(wanted), nearest.ravel(), None)
        .upward()
        .distinct(mirror=False)
    )


def role_distances(graph: Graph, pairs: Edges, layers: int, threads: int) -> Array:
    """For each pair and layer, the summed warping distance of the rings up to that many hops."""
    runs = min(len(np.unique(graph.degrees)), len(graph))
    size = 12 * len(graph) * min(layers * runs, len(graph)) + 150 * len(pairs.sources) * layers
    memory.require(size, "struc2vec's rings and layers", "use fewer layers")
    distances = np.empty((len(pairs.sources), layers), np.float32)
    ends = np.column_stack([pairs.sources, pairs.targets]).astype(np.uint32)
    _core.role_distances(Adjacency.of(graph), ends, distances, threads)
    return distances


def multilayer_graph(pairs: Edges, distances: Array, stay: float) -> Graph:
    """A graph on which two first-order steps are one step of the paper's walk.

    State `k * n + u` is node u on arrival in layer k. From there one edge stands for any number
    of changes of layer, and leads to `(layers + j) * n + u`: u, about to move within layer j.
    """
    nodes, layers = pairs.size, distances.shape[1]
    pair, layer = np.nonzero(np.isfinite(distances))
    distance = np.tile(distances[pair, layer].astype(np.float64), 2)
    sources = np.concatenate([pairs.sources[pair], pairs.targets[pair]]) + np.tile(layer, 2) * nodes
    targets = np.concatenate([pairs.targets[pair], pairs.sources[pair]]) + np.tile(layer, 2) * nodes
    layer = np.tile(layer, 2)

    weights = np.exp(-distance)
    mean = np.bincount(layer, weights, layers) / np.maximum(np.bincount(layer, minlength=layers), 1)
    similar = np.bincount(sources, weights > mean[layer], layers * nodes).reshape(layers, nodes).T
    least = np.full(layers * nodes, np.inf)
    np.minimum.at(least, sources, distance)
    present = np.isfinite(least).reshape(layers, nodes).T

    # A node with many similar ones in a layer tends to move up, where they are told apart.
    change, lower = np.zeros((nodes, layers, layers)), np.arange(layers - 1)
    change[:, lower, lower + 1] = np.log(similar[:, :-1] + np.e) * present[:, 1:]
    change[:, lower + 1, lower] = present[:, 1:]
    change += np.eye(layers) * (change.sum(axis=2, keepdims=True) == 0)
    change /= change.sum(axis=2, keepdims=True)
    settled = stay * np.linalg.inv(np.eye(layers) - (1 - stay) * change)
    node, old, new = np.nonzero((settled > 1e-12) & present[:, :, None] & present[:, None, :])

    edges = Edges(
        2 * layers * nodes,
        np.concatenate([old * nodes + node, layers * nodes + sources]).astype(np.int32),
        np.concatenate([(layers + new) * nodes + node, targets]).astype(np.int32),
        np.concatenate([settled[node, old, new], np.exp(least[sources] - distance)]),
    )
    return Graph(RawGraph(edges, directed=True))


@dataclass(frozen=True)
class _NodeWalks:
    """Walks on the multilayer graph, as the nodes that they arrive at."""

    batches: Batches
    nodes: int

    def __iter__(self) -> Iterator[Array]:
        for states in self.batches:
            yield np.fmod(states[:, ::2], self.nodes)  # fmod leaves the padding at -1


def prepare(graph: Graph, settings: Struc2Vec, threads: int) -> Fitter:
    plain = Graph(
        Graph(graph, transform="binary", self_loops=False), directed=False, transform="binary"
    )
    pairs = candidate_pairs(plain)
    distances = role_distances(plain, pairs, settings.layers, threads)
    walker = Walker(multilayer_graph(pairs, distances, settings.stay), n_jobs=threads)

    def fit(run: Run) -> Fit:
        batches = walker.batches(
            num_walks=settings.num_walks,
            walk_length=2 * settings.walk_length - 1,
            starts=np.flatnonzero(plain.degrees),
            seed=run.seed,
            n_jobs=threads,
        )
        pairs = WalkPairs(StoredCorpus(_NodeWalks(batches, len(graph)), len(graph)))
        return fit_pairs(pairs, settings, run)

    return fit


STRUC2VEC = Method(
    "struc2vec",
    "they play the same role, however far apart",
    "struc2vec (Ribeiro et al. 2017)",
    Struc2Vec,
    prepare,
    warm_start=True,
    cohorts=True,
)

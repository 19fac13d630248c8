"""Generated graphs with planted classes, in families that strain a trainer in different ways."""

from collections.abc import Callable

import numpy as np
import walkvec as wv
from numpy.random import Generator
from scipy.spatial import KDTree

Planted = tuple[wv.Graph, np.ndarray]


def _graph(
    classes: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray | None = None,
    directed: bool = False,
) -> Planted:
    """Repeated edges add up if there are weights."""
    options = {"nodes": range(len(classes)), "directed": directed, "self_loops": False}
    options |= {} if weights is None else {"duplicates": "sum"}
    return wv.Graph.from_edges(sources, targets, weights, **options), classes


def _draw(chances: np.ndarray, size: int, rng: Generator) -> np.ndarray:
    return rng.choice(len(chances), size, p=chances / chances.sum())


def _partners(
    sources: np.ndarray, classes: np.ndarray, popularity: np.ndarray, within: float, rng: Generator
) -> np.ndarray:
    """A node for each source, drawn by popularity, and from its class with the chance `within`."""
    targets, inside = _draw(popularity, len(sources), rng), rng.random(len(sources)) < within
    for own in np.unique(classes):
        chosen = inside & (classes[sources] == own)
        targets[chosen] = _draw(popularity * (classes == own), int(chosen.sum()), rng)
    return targets


def _communities(
    nodes: int, rng: Generator, degree: float, within: float, skew: float = 0, kinds: int = 10
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    classes, popularity = rng.integers(kinds, size=nodes), (np.arange(nodes) + 2.0) ** -skew
    sources = _draw(popularity, int(degree * nodes / 2), rng)
    return classes, sources, _partners(sources, classes, popularity, within, rng)


def blocks(nodes: int, rng: Generator) -> Planted:
    return _graph(*_communities(nodes, rng, 20, 0.3))


def sparse_blocks(nodes: int, rng: Generator) -> Planted:
    return _graph(*_communities(nodes, rng, 4, 0.7))


def many_blocks(nodes: int, rng: Generator) -> Planted:
    return _graph(*_communities(nodes, rng, 12, 0.3, kinds=min(nodes // 25, 60)))


def skewed_degrees(nodes: int, rng: Generator) -> Planted:
    return _graph(*_communities(nodes, rng, 20, 0.4, skew=0.8))


def skewed_counts(nodes: int, rng: Generator) -> Planted:
    """Like the co-occurrences of words: Zipf's law, with repeats as weights."""
    classes, sources, targets = _communities(nodes, rng, 178, 0.15, skew=1, kinds=20)
    return _graph(classes, sources, targets, np.ones(len(sources)))


def skewed_weights(nodes: int, rng: Generator) -> Planted:
    classes, sources, targets = _communities(nodes, rng, 40, 0.4)
    return _graph(classes, sources, targets, rng.lognormal(0, 2, len(sources)))


def dense(nodes: int, rng: Generator) -> Planted:
    """Correlations of signals that share a global part and one for each class."""
    classes, times = rng.integers(10, size=min(nodes, 2500)), 150
    signals = rng.normal(size=(len(classes), times)) + 0.3 * rng.normal(size=(10, times))[classes]
    correlations = np.corrcoef(signals + 0.4 * rng.normal(size=times))
    return wv.Graph(correlations, negative_weights="clip", self_loops=False), classes


def bipartite(nodes: int, rng: Generator) -> Planted:
    classes, items = rng.integers(10, size=nodes), nodes // 4
    popularity = np.where(np.arange(nodes) < items, (np.arange(nodes) + 2.0) ** -0.6, 0)
    users = np.repeat(np.arange(items, nodes), 6)
    return _graph(classes, users, _partners(users, classes, popularity, 0.5, rng))


def hubs(nodes: int, rng: Generator) -> Planted:
    """Every edge has one of 40 hubs at an end."""
    classes, leaves = np.arange(nodes) % 10, np.repeat(np.arange(40, nodes), 5)
    popularity = (np.arange(nodes) < 40).astype(float)
    return _graph(classes, leaves, _partners(leaves, classes, popularity, 0.5, rng))


def tree(nodes: int, rng: Generator) -> Planted:
    """Each node hangs from an earlier one. The first 200 found the branches that share a class."""
    children = np.arange(1, nodes)
    parents, classes = rng.integers(children), rng.integers(10, size=nodes)
    for child, parent in zip(children[199:], parents[199:], strict=True):
        classes[child] = classes[parent]
    return _graph(classes, children, parents)


def grid(nodes: int, rng: Generator) -> Planted:
    """Each class is a few patches."""
    places = np.arange(int(nodes**0.5) ** 2).reshape(int(nodes**0.5), -1)
    ends = [
        np.concatenate([places[part].ravel(), places.T[part].ravel()])
        for part in (slice(-1), slice(1, None))
    ]
    points = np.column_stack(np.divmod(places.ravel(), len(places)))
    return _graph(KDTree(len(places) * rng.random((40, 2))).query(points)[1] % 10, *ends)


def small_world(nodes: int, rng: Generator) -> Planted:
    sources = np.repeat(np.arange(nodes), 3)
    targets = (sources + np.tile([1, 2, 3], nodes)) % nodes
    rewired = rng.random(len(sources)) < 0.3
    targets[rewired] = rng.integers(nodes, size=rewired.sum())
    return _graph(np.arange(nodes) * 40 // nodes % 10, sources, targets)


def nearest_neighbours(nodes: int, rng: Generator) -> Planted:
    """Points in 8 dimensions, each joined to its 6 nearest."""
    points = rng.random((nodes, 8))
    nearest = KDTree(points).query(points, 7)[1][:, 1:]
    classes = KDTree(rng.uniform(0.3, 0.7, (10, 8))).query(points)[1]
    return _graph(classes, np.repeat(np.arange(nodes), 6), nearest.ravel())


def sinks(nodes: int, rng: Generator) -> Planted:
    """Directed, and half of the nodes have no edge out."""
    classes, sources = rng.integers(10, size=nodes), rng.integers(nodes // 2, size=10 * nodes)
    targets = _partners(sources, classes, np.ones(nodes), 0.7, rng)
    return _graph(classes, sources, targets, directed=True)


def citations(nodes: int, rng: Generator) -> Planted:
    """Directed from later nodes to earlier ones, so that every walk ends."""
    classes, *ends = _communities(nodes, rng, 20, 0.8, skew=0.4)
    return _graph(classes, np.maximum(*ends), np.minimum(*ends), directed=True)


FAMILIES: dict[str, Callable[[int, Generator], Planted]] = {
    family.__name__: family
    for family in (
        blocks, sparse_blocks, many_blocks, skewed_degrees, skewed_counts, skewed_weights, dense,
        bipartite, hubs, tree, grid, small_world, nearest_neighbours, sinks, citations,
    )
}  # fmt: skip


def planted(family: str, nodes: int, seed: int) -> Planted:
    """The graph, and for each node and class whether the node has it. Isolated nodes have none."""
    graph, classes = FAMILIES[family](nodes, np.random.default_rng([seed, nodes]))
    return graph, (classes[:, None] == np.unique(classes)) & graph.linked()[:, None]

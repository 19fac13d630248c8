"""Link prediction: scoring it on held-out edges, and ranking new ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from walkvec._support import seeds
from walkvec._support.checks import Array, check_choice, check_float, check_int
from walkvec._support.extras import optional
from walkvec._support.progress import progress_bar
from walkvec._support.threads import slices
from walkvec.analysis.results import beside
from walkvec.embedding import Embedding
from walkvec.embedding.vectors import EDGE_OPERATORS
from walkvec.evaluate.common import logistic, summary
from walkvec.graph import Graph, as_graph
from walkvec.graph.edges import Edges
from walkvec.methods import embed

# A linear model of this size has learnt all it can from so many edges.
_MOST_TRAINING_EDGES = 50_000
_TILE = 1024


def _links(graph: Graph) -> Edges:
    """Each edge between two nodes, once."""
    edges = graph.edges()
    return edges.select(
        edges.sources != edges.targets if graph.directed else edges.sources < edges.targets
    )


def _keys(sources: Array, targets: Array, nodes: int) -> Array:
    keys: Array = sources.astype(np.int64) * nodes + targets
    return keys


def _among(keys: Array, sorted_keys: Array) -> Array:
    found: Array = (
        sorted_keys[sorted_keys.searchsorted(keys).clip(max=len(sorted_keys) - 1)] == keys
    )
    return found


def non_edges(graph: Graph, wanted: int, rng: np.random.Generator) -> Array:
    """Up to `wanted` distinct pairs without an edge, drawn evenly among linked nodes."""
    links, usable = _links(graph), np.flatnonzero(graph.linked())
    present = _keys(links.sources, links.targets, len(graph))
    absent = len(usable) * (len(usable) - 1) // (1 if graph.directed else 2) - len(present)
    if absent < 2:
        raise ValueError(
            "the graph is complete, so there are no missing links; thin it with density="
        )
    found = np.empty(0, np.int64)
    while len(found) < min(wanted, absent):
        if absent < 4 * max(wanted, len(present)):  # drawing would mostly repeat itself
            ends = np.reshape(np.meshgrid(usable, usable), (2, -1))
        else:
            ends = rng.choice(usable, (2, 3 * wanted + 10))
        ends = ends if graph.directed else np.sort(ends, axis=0)
        keys = _keys(ends[0], ends[1], len(graph))[ends[0] != ends[1]]
        found = np.union1d(found, keys[~_among(keys, present)])
    return np.column_stack(np.divmod(rng.permutation(found)[:wanted], len(graph)))


@dataclass(frozen=True)
class EdgeSplit:
    """The graph to embed, and pairs of rows with whether each is an edge of the whole graph."""

    graph: Graph
    train_pairs: Array
    train_truth: Array
    test_pairs: Array
    test_truth: Array


def _labelled(edges: Array, absent: Array) -> tuple[Array, Array]:
    return np.vstack([edges, absent]), np.arange(len(edges) + len(absent)) < len(edges)


def split_edges(graph: Any, *, test_fraction: float = 0.1, seed: seeds.Seed = 0) -> EdgeSplit:
    """Holds out edges without isolating a node, beside as many true non-edges."""
    graph, rng = as_graph(graph), seeds.generator(seeds.resolve(seed), seeds.SPLIT)
    links = _links(graph)
    pairs = np.column_stack([links.sources, links.targets])[rng.permutation(len(links.sources))]
    # The first edge of each node stays; so does its first edge out, which its walks need.
    kept = np.zeros(len(pairs), bool)
    kept[np.unique(pairs.ravel(), return_index=True)[1] // 2] = True
    if graph.directed:
        kept[np.unique(pairs[:, 0], return_index=True)[1]] = True
    size = round(check_float("test_fraction", test_fraction, 0, 1) * len(pairs))
    if not 0 < size <= (~kept).sum():
        raise ValueError(
            f"test_fraction={test_fraction} asks for {size:,} edges, but between 1 and "
            f"{(~kept).sum():,} can go without isolating a node"
        )
    held = rng.choice(np.flatnonzero(~kept), size, replace=False)
    testing, training = (
        pairs[held],
        rng.permutation(np.delete(pairs, held, axis=0))[:_MOST_TRAINING_EDGES],
    )
    absent = non_edges(graph, size + len(training), rng)
    cut = min(size, len(absent) // 2)

    edges = graph.edges()
    ends = edges if graph.directed else edges.upward()
    removed = _among(
        _keys(ends.sources, ends.targets, len(graph)),
        np.sort(_keys(testing[:, 0], testing[:, 1], len(graph))),
    )
    return EdgeSplit(
        graph.with_edges(edges.select(~removed)),
        *_labelled(training, absent[cut:]),
        *_labelled(testing, absent[:cut]),
    )


def _ranking_scores(truth: Array, scores: Array) -> dict[str, float]:
    metrics = optional("sklearn.metrics", "sklearn")
    return {
        "auc": metrics.roc_auc_score(truth, scores),
        "average_precision": metrics.average_precision_score(truth, scores),
    }


def link_scores(features: Array, split: EdgeSplit, operator: str) -> dict[str, float]:
    combine = EDGE_OPERATORS[check_choice("operator", operator, EDGE_OPERATORS)]
    weights, _ = logistic(combine(*features[split.train_pairs.T]), split.train_truth)
    parts = [
        combine(*features[split.test_pairs[part].T]) @ weights
        for part in slices(len(split.test_pairs), 2**14)
    ]
    return _ranking_scores(split.test_truth, np.concatenate(parts))


def link_auc(features: Array, split: EdgeSplit, *, operator: str = "hadamard") -> float:
    """The AUC of logistic regression on any tool's vectors of `split.graph`, in its row order."""
    return float(link_scores(features, split, operator)["auc"])


def _neighbourhood_scores(graph: Graph, pairs: Array) -> dict[str, Array]:
    links = _links(graph).distinct(mirror=True)
    matrix = Graph(graph.with_edges(links), directed=False).to_scipy()
    degrees = np.diff(matrix.indptr).astype(float)
    shared: list[Any] = []
    for part in slices(len(pairs), 2**12):
        shared.append(matrix[pairs[part, 0]].multiply(matrix[pairs[part, 1]]).sum(axis=1))
    return {
        "common neighbours": np.concatenate(shared),
        "preferential attachment": degrees[pairs].prod(axis=1),
    }


def baseline_rows(split: EdgeSplit) -> list[dict[str, Any]]:
    scores = _neighbourhood_scores(split.graph, split.test_pairs)
    return [
        {"features": name} | _ranking_scores(split.test_truth, values)
        for name, values in scores.items()
    ]


def link_prediction(
    graph: Any,
    *,
    operators: Sequence[str] | str = ("hadamard",),
    kind: str = "vectors",
    test_fraction: float = 0.1,
    splits: int = 3,
    seed: seeds.Seed = 0,
    **options: Any,
) -> pd.DataFrame:
    """AUC and average precision on edges that were removed before embedding.

    Args:
        graph: A `Graph`, or anything that it takes.
        operators: Any of "hadamard", "average", "l1" and "l2".
        kind: Which `Embedding.features` to use.
        test_fraction: The share of the edges to hold out.
        splits: The number of splits. Each is embedded afresh.
        seed: The seed of the splits and the fits.
        **options: Those of `embed`.
    """
    optional("sklearn", "sklearn")
    if options.get("init") is not None:
        raise ValueError(
            "init has seen the held-out edges, so it does not apply to link prediction"
        )
    operators = [
        check_choice("operator", name, EDGE_OPERATORS)
        for name in ([operators] if isinstance(operators, str) else operators)
    ]
    graph, seed, rows = as_graph(graph), seeds.resolve(seed), []
    for number in range(check_int("splits", splits)):
        split_seed = seeds.spawn(seed, seeds.SPLIT, number)
        split = split_edges(graph, test_fraction=test_fraction, seed=split_seed)
        features = embed(split.graph, seed=split_seed, **options).features(kind)
        rows += [
            {"features": f"embedding, {name}"} | link_scores(features, split, name)
            for name in operators
        ]
        rows += baseline_rows(split)
    return summary(rows)


def _best_pairs(
    left: Array,
    right: Array,
    graph: Graph,
    rows: Array,
    top: int,
    everyone: bool,
    progress: bool | None,
) -> tuple[Array, Array]:
    """The keys and scores of the best new pairs, found a tile at a time."""
    edges, nodes = graph.edges(), len(graph)
    present = _keys(edges.sources, edges.targets, nodes)
    columns = np.flatnonzero(right.any(axis=1))
    keys, scores, floor = np.empty(0, np.int64), np.empty(0, np.float32), -np.inf
    right = right[columns]
    with progress_bar("ranking", len(rows), progress) as advance:
        for part in slices(len(rows), _TILE):
            block = left[rows[part]]
            for span in slices(len(columns), _TILE):
                if everyone and not graph.directed and columns[span][-1] <= rows[part][0]:
                    continue
                tile = block @ right[span].T
                if tile.max() <= floor:
                    continue
                i, j = np.nonzero(tile > floor)
                ends = np.stack([rows[part][i], columns[span][j]])
                found = _keys(ends[0], ends[1], nodes)
                new = (ends[0] != ends[1]) & ~_among(found, present)
                if not graph.directed:  # a pair of two chosen nodes comes up twice
                    new &= (ends[0] < ends[1]) | ~_among(ends[1], rows)
                keys, scores = np.append(keys, found[new]), np.append(scores, tile[i, j][new])
                if len(scores) >= top:
                    best = np.argpartition(-scores, top - 1)[:top]
                    keys, scores, floor = keys[best], scores[best], scores[best].min()
            advance(len(block))
    order = np.lexsort((keys, -scores))
    return keys[order], scores[order]


def predict_links(
    graph: Any,
    embedding: Embedding,
    *,
    top: int = 100,
    nodes: Any = None,
    kind: str = "vectors",
    seed: seeds.Seed = 0,
    progress: bool | None = None,
) -> pd.DataFrame:
    """The `top` likeliest edges that `graph` lacks, among all pairs or those from `nodes`.

    The score is the log-odds of a logistic regression on Hadamard features, learnt from the
    graph's edges against as many non-edges. Every pair is scored, in memory linear in the nodes.
    """
    graph, rng = as_graph(graph), seeds.generator(seeds.resolve(seed), seeds.SPLIT)
    embedding = embedding.like(graph)
    features = embedding.features(kind)
    links = _links(graph)
    known = rng.permutation(np.column_stack([links.sources, links.targets]))[:_MOST_TRAINING_EDGES]
    pairs, truth = _labelled(known, non_edges(graph, len(known), rng))
    weights, intercept = logistic(features[pairs].prod(axis=1), truth)
    rows = np.arange(len(graph)) if nodes is None else np.unique(embedding.index(nodes))
    rows = rows[features[rows].any(axis=1)]
    weighted = features * weights.astype(np.float32)
    keys, scores = _best_pairs(
        weighted, features, graph, rows, check_int("top", top), nodes is None, progress
    )
    best = np.column_stack(np.divmod(keys, len(graph)))
    shared = _neighbourhood_scores(graph, best)["common neighbours"] if len(best) else np.empty(0)
    columns = {"source": graph.nodes[best[:, 0]], "target": graph.nodes[best[:, 1]]}
    table = pd.DataFrame(
        columns | {"score": scores + intercept, "common_neighbours": shared.astype(int)}
    )
    return beside(
        table,
        embedding.columns_of(best[:, 0], "source_") | embedding.columns_of(best[:, 1], "target_"),
    )

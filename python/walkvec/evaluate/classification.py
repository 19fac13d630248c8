"""Node classification, by the protocol of the node2vec paper."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from walkvec._support import seeds
from walkvec._support.checks import Array, check_float, check_int, count, notice, preview, show
from walkvec._support.extras import optional
from walkvec._support.threads import serial_blas
from walkvec.columns.names import has_role
from walkvec.embedding import Embedding
from walkvec.evaluate.common import logistic, read_if_file, summary
from walkvec.graph import as_graph
from walkvec.graph.labels import Labelled
from walkvec.io.annotations import label_columns, read_labels


def _from_frame(frame: pd.DataFrame, nodes: Labelled) -> Any:
    """A table of 0s and 1s by node, a column of classes by node, or columns of both."""
    if frame.shape[1] == 1:
        return frame.iloc[:, 0]
    if frame.isin([0, 1]).all(axis=None):
        return {
            node: list(frame.columns[own > 0])
            for node, own in zip(frame.index, frame.to_numpy(), strict=True)
        }
    node, place = label_columns(names := frame.columns.tolist(), None)
    if not has_role(names[node], "gene", "id"):
        labelled = frame.index.name is not None or frame.index.dtype.kind not in "iu"
        if labelled and (nodes.lookup(frame.index) >= 0).any():
            return frame.iloc[:, place]
        # Rows that repeat show a measure, such as the degree, where the nodes would be.
        if frame.iloc[:, [node, place]].astype(str).duplicated().mean() > 0.25:
            raise ValueError(
                f"the nodes may be the index or the column {show(names[node])}; "
                'name one of them "node", or pass a Series of classes by node'
            )
    return pd.Series(frame.iloc[:, place].to_numpy(), frame.iloc[:, node])


def _are_pairs(values: Any, nodes: Labelled) -> bool:
    """Whether each value is another node and then its class, and not two classes."""
    firsts = [own[0] for own in values if isinstance(own, list | tuple) and len(own) == 2]
    return len({*nodes.lookup(firsts).tolist()} - {-1}) == len(values)


def class_matrix(labels: Any, nodes: Labelled, **reading: Any) -> Array:
    """For each node and class, whether the node has it. Classes that no node has are dropped."""
    labels = read_if_file(labels, read_labels, reading)
    size = len(nodes.nodes)
    values: Any
    labels = _from_frame(labels, nodes) if hasattr(labels, "columns") else labels
    if hasattr(labels, "items") and not hasattr(labels, "toarray"):
        names, values = zip(*labels.items(), strict=True)
        rows = nodes.lookup(names, any_case=True)
        if (rows < 0).all():
            raise ValueError(
                f"no labelled node ({preview(names, 3)}) is in the graph "
                f"({preview(nodes.nodes, 3)})"
            )
        if (rows < 0).any():
            unknown = [name for name, row in zip(names, rows, strict=True) if row < 0]
            notice(
                f"left out {count(len(unknown), 'labelled node')} not in the graph: "
                f"{preview(unknown)}"
            )
    else:
        values = labels.toarray() if hasattr(labels, "toarray") else labels
        if len(values) != size:
            raise ValueError(f"there are {size:,} nodes but labels for {len(values):,}")
        if hasattr(labels, "toarray") or getattr(labels, "ndim", 1) == 2:
            nodes.require_order("the matrix of labels")
        rows = np.arange(size)
        if isinstance(values, np.ndarray) and values.ndim == 2 and values.shape[1] > 1:
            if not np.isin(values, (0, 1)).all():
                raise ValueError(
                    "a matrix of labels holds 0 or 1 for each node and class; "
                    "for pairs of a node and its class, pass dict(labels)"
                )
            values = [np.flatnonzero(row).tolist() for row in values]
        elif _are_pairs(values, nodes):
            raise ValueError("labels pairs each node with a class; pass dict(labels)")
    places: dict[Any, int] = {}
    found = [
        (row, places.setdefault(name, len(places)))
        for row, value in sorted(zip(rows.tolist(), values, strict=True), key=lambda pair: pair[0])
        for name in (value if isinstance(value, list | tuple | set | np.ndarray) else [value])
        if row >= 0 and not pd.isna(name)
    ]
    if len(places) < 2:
        raise ValueError("classification needs at least two classes")
    classes = np.zeros((size, len(places)), bool)
    classes[tuple(np.transpose(found))] = True
    return classes


def node_splits(
    rows: Array, train_fraction: float, splits: int, seed: int
) -> Iterator[tuple[Array, Array]]:
    size = round(check_float("train_fraction", train_fraction, 0, 1) * len(rows))
    if not 0 < size < len(rows):
        raise ValueError(
            f"train_fraction={train_fraction} of {len(rows):,} labelled nodes leaves one side empty"
        )
    for split in range(check_int("splits", splits)):
        order = seeds.generator(seed, seeds.SPLIT, split).permutation(rows)
        yield order[:size], order[size:]


def split_scores(
    features: Array, classes: Array, training: Array, testing: Array
) -> dict[str, float]:
    """One-vs-rest logistic regression, which gives each node as many classes as it has."""
    metrics = optional("sklearn.metrics", "sklearn")
    with serial_blas():
        known = features[training].astype(np.float64)
        weights, intercepts = zip(
            *(logistic(known, column) for column in classes[training].T), strict=True
        )
    places = np.argsort(
        np.argsort(-(features[testing] @ np.transpose(weights) + intercepts), kind="stable")
    )
    truth = classes[testing]
    predicted = places < truth.sum(axis=1, keepdims=True)
    scores = {
        f"{mean}_f1": metrics.f1_score(truth, predicted, average=mean, zero_division=0)
        for mean in ("macro", "micro")
    }
    return scores | {"accuracy": float((truth == predicted).all(axis=1).mean())}


def macro_f1(
    features: Array, classes: Array, *, train_fraction: float = 0.5, splits: int = 10, seed: int = 0
) -> float:
    """The mean macro-F1 of any tool's vectors, for a nodes x classes matrix in the same order."""
    classes = np.asarray(classes) > 0
    chosen = node_splits(np.flatnonzero(classes.any(axis=1)), train_fraction, splits, seed)
    return float(np.mean([split_scores(features, classes, *split)["macro_f1"] for split in chosen]))


def degree_features(degrees: Array) -> Array:
    """Bumps along the ranks of the degrees, so that a linear model can pick out middle ones."""
    ranks = pd.Series(degrees).rank(pct=True).to_numpy()
    bumps: Array = 3 * np.maximum(0, 1 - 7 * np.abs(ranks[:, None] - np.linspace(0, 1, 8)))
    return bumps


def node_classification(
    embedding: Embedding,
    labels: Any,
    *,
    graph: Any = None,
    kind: str = "vectors",
    train_fraction: float = 0.5,
    splits: int = 10,
    seed: seeds.Seed = 0,
    **reading: Any,
) -> pd.DataFrame:
    """Macro-F1, micro-F1 and accuracy over random splits of the labelled nodes.

    Args:
        embedding: The embedding.
        labels: A file; a mapping from a node to its class or classes; or, in row order, a class
            for each node or a nodes x classes matrix. Nodes without a class are left out.
        graph: The graph, which adds a baseline of degrees alone to that of the commonest classes.
        kind: Which `Embedding.features` to use.
        train_fraction: The share of the labelled nodes that the classifier learns from.
        splits: The number of splits.
        seed: The seed of the splits.
        **reading: For a file, the options of `walkvec.io.read_labels`.
    """
    classes = class_matrix(labels, embedding, **reading)
    candidates = {"embedding": embedding.features(kind)}
    if graph is not None:
        graph = as_graph(graph)
        degrees = graph.degrees + graph.directed * np.bincount(graph.targets, minlength=len(graph))
        rows = graph.rows_matching(embedding, ("the graph", "the embedding"))
        candidates["degree"] = degree_features(degrees[rows])
    candidates["commonest classes"] = np.zeros((len(embedding), 1))
    chosen = node_splits(
        np.flatnonzero(classes.any(axis=1)), train_fraction, splits, seeds.resolve(seed)
    )
    return summary(
        [
            {"features": name} | split_scores(features, classes, *split)
            for split in chosen
            for name, features in candidates.items()
        ]
    )

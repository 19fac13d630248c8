"""Structure-function coupling: how well similarity tracks functional connectivity."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from walkvec._support.checks import Array, check_choice, notice
from walkvec.embedding import Embedding
from walkvec.embedding.vectors import unit_rows
from walkvec.graph import as_graph
from walkvec.graph.labels import difference
from walkvec.io.files import file_errors, is_path
from walkvec.io.options import ReadOptions
from walkvec.io.signals import read_signal


def _in_node_order(frame: pd.DataFrame, embedding: Embedding) -> Array:
    """Named rows and columns are matched by name, unless the nodes have no names of their own."""
    inputs = embedding.settings.get("cohort", {}).get("input_nodes")
    orders = filter(None, (embedding.nodes.tolist(), inputs, embedding.node_info.get("id")))
    spellings = [list(map(str, order)) for order in orders]
    named = {
        axis: list(map(str, names))
        for axis, names in enumerate(frame.axes)
        if len(names) == len(embedding) and not isinstance(names, pd.RangeIndex)
    }
    matches = {
        axis: pd.Index(names).get_indexer(pd.Index(order))
        for axis, names in named.items()
        for order in spellings[::-1]
        if {*names} == {*order}
    }
    if named and not matches and spellings[0] == list(map(str, range(len(embedding)))):
        notice("the graph's nodes have no names, so the regions of fc are matched by position")
    elif named and not matches:
        mismatch = difference(named[max(named)], spellings[0], ("fc", "the embedding"))
        raise ValueError(f"the regions differ; {mismatch}")
    if len(matches) == 1 and frame.shape[0] == frame.shape[1]:  # one set of names serves both
        matches = dict.fromkeys((0, 1), next(iter(matches.values())))
    values = frame.to_numpy(float)
    for axis, rows in matches.items():
        values = values.take(rows, axis)
    return values


def functional_matrix(fc: Any, embedding: Embedding, kind: str | None = None) -> Array:
    """Functional connectivity in the embedding's node order, from a matrix, series or file."""
    check_choice("fc_kind", kind, (None, "matrix", "series"))
    if is_path(fc):
        with file_errors(fc) as path:
            return functional_matrix(read_signal(path, ReadOptions()), embedding, kind)
    values = (
        _in_node_order(fc, embedding) if isinstance(fc, pd.DataFrame) else np.asarray(fc, float)
    )
    nodes = len(embedding)
    if (
        values.ndim != 2
        or nodes not in values.shape
        or (kind == "matrix" and len({*values.shape}) > 1)
    ):
        raise ValueError(
            f"fc has shape {values.shape}, but must be {nodes} x {nodes}, "
            f"or time series of {nodes} regions"
        )
    if values.shape == (nodes, nodes) and kind != "series":
        for half in (values, values.T):
            if not np.nan_to_num(half[np.tril_indices(nodes, -1)]).any():
                return np.triu(half, 1) + np.triu(half, 1).T
        if kind is None and not np.allclose(values, values.T, 1e-3, 1e-4, equal_nan=True):
            raise ValueError(
                'fc is square but not symmetric; pass fc_kind="matrix" to average its two halves, '
                'or fc_kind="series" if its rows are time points'
            )
        return np.asarray((values + values.T) / 2)
    series = values.T if values.shape[1] == nodes else values
    # A censored volume is missing in every region.
    series = series[:, ~np.isnan(series).all(axis=0)]
    with np.errstate(invalid="ignore", divide="ignore"):  # a flat region gives NaN, and is left out
        return np.corrcoef(series)


def _spearman(x: Array, y: Array, used: Array) -> Array:
    """For each row, over its `used` entries. NaN where either side is constant."""
    from scipy.stats import rankdata

    middle = (used.sum(axis=1, keepdims=True) + 1) / 2
    a, b = ((rankdata(np.where(used, values, np.inf), axis=1) - middle) * used for values in (x, y))
    scale = np.sqrt(np.square(a).sum(axis=1) * np.square(b).sum(axis=1))
    correlations: Array = (a * b).sum(axis=1) / np.where(
        (scale > 0) & (middle[:, 0] >= 2), scale, np.nan
    )
    return correlations


def structural_matrix(graph: Any, embedding: Embedding) -> Array:
    """Symmetric weights in the embedding's node order, scaled so that none exceeds 1."""
    graph = as_graph(graph)
    unnamed = graph.positional and len(graph) == len(embedding) and embedding.nodes.dtype == object
    rows = (
        np.arange(len(graph))
        if unnamed
        else graph.rows_matching(embedding, ("the graph", "the embedding"))
    )
    matrix = graph.to_numpy()[np.ix_(rows, rows)]
    matrix /= 2 * (matrix.max() or 1)
    symmetric: Array = matrix + matrix.T
    return symmetric


def pair_sets(embedding: Embedding, weights: Array, fc: Array) -> dict[str, Array]:
    """Masks of the pairs with an edge, without one, and both. Isolated regions are in none."""
    usable = np.isfinite(fc) & ~np.eye(len(fc), dtype=bool)
    usable &= ~embedding.isolated & ~embedding.isolated[:, None]
    return {"direct": usable & (weights > 0), "indirect": usable & (weights == 0), "all": usable}


def structure_function(
    embedding: Embedding,
    graph: Any,
    fc: Any,
    *,
    per_region: bool = False,
    fc_kind: str | None = None,
) -> pd.DataFrame:
    """Spearman's correlation with functional connectivity over direct, indirect and all pairs.

    Args:
        embedding: The embedding of `graph`.
        graph: The structural graph.
        fc: A signed matrix, time series, or a file of either.
        per_region: Correlate each region's own pairs.
        fc_kind: "matrix" or "series", for a square table that is not symmetric.

    Returns:
        The number of pairs, and the correlations of the embedding's `similarity()`, of the raw
        edges, and of the cosine between raw rows, which indirect pairs have too.
    """
    weights, functional = (
        structural_matrix(graph, embedding),
        functional_matrix(fc, embedding, fc_kind),
    )
    profiles = unit_rows(weights)
    predictors = {
        "embedding": embedding.similarity(),
        "raw_edges": weights,
        "raw_profiles": profiles @ profiles.T,
    }
    tables = []
    for name, used in pair_sets(embedding, weights, functional).items():
        chosen: Any = (
            np.s_[:, :] if per_region else (*(axis[None] for axis in np.nonzero(np.triu(used))),)
        )
        columns = {"node": embedding.nodes} if per_region else {}
        columns |= {"pairs": np.array(name), "n_pairs": used[chosen].sum(axis=1)}
        for label, values in predictors.items():
            columns[label] = _spearman(values[chosen], functional[chosen], used[chosen])
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)

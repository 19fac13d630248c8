"""Functional and structural matrices in an embedding's node order."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from walkvec._support.checks import Array, check_choice, notice
from walkvec.embedding import Embedding
from walkvec.graph import as_graph
from walkvec.graph.labels import difference
from walkvec.io.access import edits_only, file_errors, is_path
from walkvec.io.options import ReadOptions
from walkvec.io.signals import read_signal


def _in_node_order(frame: pd.DataFrame, embedding: Embedding) -> Array:
    """Named rows and columns are matched by name, unless the nodes have no names of their own."""
    origin = embedding.provenance.cohort
    inputs = origin.input_nodes if origin else None
    orders = filter(
        None, (embedding.nodes.tolist(), inputs, *map(embedding.node_info.get, ("id", "name")))
    )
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
        if {*names} == {*order} and len({*names}) == len(names)
    }
    if not named:
        embedding.require_order("fc")
    elif (
        not matches and embedding.ordered and spellings[0] == list(map(str, range(len(embedding))))
    ):
        notice("the graph's nodes have no names, so the regions of fc are matched by position")
    elif not matches:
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
        with edits_only(), file_errors(fc) as path:
            return functional_matrix(read_signal(path, ReadOptions()), embedding, kind)
    values = (
        _in_node_order(fc, embedding) if isinstance(fc, pd.DataFrame) else np.asarray(fc, float)
    )
    if not isinstance(fc, pd.DataFrame):
        embedding.require_order("fc")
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


def structural_matrix(graph: Any, embedding: Embedding) -> Array:
    """Symmetric weights in the embedding's node order, scaled so that none exceeds 1."""
    graph = as_graph(graph)
    unnamed = graph.positional and len(graph) == len(embedding) and embedding.nodes.dtype == object
    if unnamed:
        embedding.require_order("the structural matrix")
    rows = (
        np.arange(len(graph))
        if unnamed
        else graph.rows_matching(embedding, ("the graph", "the embedding"))
    )
    matrix = graph.to_numpy()[np.ix_(rows, rows)]
    matrix /= 2 * (matrix.max() or 1)
    symmetric: Array = matrix + matrix.T
    return symmetric

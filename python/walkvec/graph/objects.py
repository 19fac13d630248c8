"""Turns DataFrames and other libraries' graphs into edges."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from walkvec._support.checks import Array, notice, preview, show
from walkvec.columns.edges import AUTOMATIC, choose_columns, named_ends, starts_with_index
from walkvec.columns.names import first_with_role, has_role, suggestion, with_role
from walkvec.graph import inputs
from walkvec.graph.edges import Edges
from walkvec.graph.inputs import RawGraph
from walkvec.graph.labels import distinct_labels, label_array
from walkvec.graph.roles import two_id_spaces, with_roles

Attributes = Sequence[Mapping[Any, Any]]


def _frame_edge_list(frame: Any, weight: str | int | None, bipartite: bool | None) -> RawGraph:
    names, columns = frame.columns.tolist(), [column for _, column in frame.items()]
    samples = [
        column.iloc[:200].dropna().tolist() if column.dtype.kind in "biuf" else None
        for column in columns
    ]
    advice = "name the ends 'source' and 'target', or use Graph.from_edges"
    roles = choose_columns(names, samples, weight=weight, advice=advice)
    weights = None if roles.weight is None else columns[roles.weight].to_numpy()
    raw = inputs.from_ends(columns[roles.source], columns[roles.target], weights)
    return with_roles(
        raw, roles, names, lambda p: columns[p].to_numpy(object, True, None), bipartite
    )


def _frame_matrix(frame: Any) -> RawGraph:
    rows, columns = label_array(frame.index), label_array(frame.columns)
    values = frame.to_numpy(dtype=np.float64, na_value=np.nan)
    counted = [np.array_equal(names, np.arange(len(names))) for names in (rows, columns)]
    if all(counted):
        return inputs.from_dense(values)
    # read_csv makes numbers of an index and strings of a header.
    as_text = {str(row): row for row in rows.tolist()}
    matched = label_array([as_text.get(name, name) for name in columns.tolist()])
    shared = set(rows.tolist()) & set(matched.tolist())
    if any(counted) and (not shared or (len(rows) == len(columns) > len(shared))):
        inputs.require_square(values.shape)  # the names are on one side
        rows = matched = columns if counted[0] else rows
    return inputs.from_labelled_table(values, rows, matched)


def _from_frame(frame: Any, weight: str | int | None, bipartite: bool | None) -> RawGraph:
    if 2 < frame.shape[1] != len(frame) and starts_with_index(
        [*frame], frame.iloc[:200, 0].tolist()
    ):
        frame = frame.iloc[:, 1:]
    names = frame.columns.tolist()
    numeric = all(dtype.kind in "biuf" for dtype in frame.dtypes)
    square = len(frame) == len(names)
    if numeric and {*map(str, names)} == {*map(str, frame.index[: len(names) + 1])}:
        is_list = False
    elif named_ends(names):
        is_list = not (numeric and square and len(names) > 3) or bool(
            first_with_role(names, "weight")
        )
    else:
        numbered = all(isinstance(name, int) for name in names) and names != [*range(len(names))]
        named_rows = numbered or frame.index.dtype.kind not in "iu"
        is_list = not numeric or (len(names) in (2, 3) and not (square or named_rows))
        if not numeric and len(names) > 3 and sum(t.kind not in "biuf" for t in frame.dtypes) < 2:
            raise TypeError(
                "a DataFrame must hold numbers alone, with the names in its index, "
                "or have the columns 'source' and 'target'"
            )
    if is_list:
        return _frame_edge_list(frame, weight, bipartite)
    return _checked(_frame_matrix(frame), weight, bipartite)


def numeric_attributes(attributes: Attributes) -> list[Any]:
    """The edge attributes that hold numbers or are called weights."""
    found: dict[Any, Any] = {}
    for own in attributes:
        found.update(own)
    numeric = [name for name, value in found.items() if np.issubdtype(type(value), np.number)]
    measures = [name for name in numeric if not has_role(name, "key", "relation")]
    return list(dict.fromkeys(with_role(found, "weight") + measures))


def attributed_edges(size: int, ends: Any, attributes: Attributes, weight: Any) -> Edges:
    """Edges with the attribute `weight` as their weights, 1 where it lacks, and their relation."""
    names, weights, kept = dict.fromkeys(chain.from_iterable(attributes)), None, {}
    if weight in names:
        values = [1 if (value := own.get(weight)) is None else value for own in attributes]
        weights = inputs.as_weights(np.array(values, dtype=object))
    elif weight not in (None, "weight") and attributes:
        known = suggestion(weight, names, "attributes") if names else "they have none"
        raise ValueError(f"no edge has the attribute {show(weight)}; {known}")
    if (relation := first_with_role(names, "relation")) is not None:
        kept[str(relation)] = np.fromiter((own.get(relation) for own in attributes), object)
    return Edges(size, ends[0], ends[1], weights, kept)


def networkx_parts(graph: Any) -> tuple[Any, Attributes]:
    """The ends of a NetworkX graph's edges as node numbers, and each edge's attributes."""
    place = {node: index for index, node in enumerate(graph)}
    # One flat list: a list of tuples would keep the garbage collector busy.
    flat = list(chain.from_iterable(graph.edges(data=True)))
    return [np.fromiter(map(place.__getitem__, flat[e::3]), np.int32) for e in (0, 1)], flat[2::3]


def _from_object(graph: Any, weight: str | int | None) -> RawGraph:
    """A NetworkX or igraph graph. Its parallel edges add up, and "weight" is its weight."""
    labels: Array | None
    if hasattr(graph, "is_multigraph"):
        labels, size = label_array(list(graph)), len(graph)
        ends, attributes = networkx_parts(graph)
    else:
        labels = distinct_labels(graph.vs["name"]) if "name" in graph.vs.attributes() else None
        size, ends = graph.vcount(), np.array(graph.get_edgelist(), np.int32).reshape(-1, 2).T
        columns = {name: graph.es[name] for name in graph.es.attributes()}
        attributes = [
            dict(zip(columns, own, strict=True)) for own in zip(*columns.values(), strict=True)
        ]
        attributes = attributes or [{}] * graph.ecount()
    chosen = weight
    if weight == AUTOMATIC:
        numeric = numeric_attributes(attributes)
        if (chosen := first_with_role(numeric, "weight")) is None and numeric:
            notice(f"the edges are read as unweighted; weight= can choose among {preview(numeric)}")
    edges = attributed_edges(size, ends, attributes, chosen)
    edges = edges.sorted() if graph.is_directed() else edges.mirrored()
    if edges.weights is None or (edges.weights >= 0).all():  # else leave them to be refused
        edges = edges.merged("sum")
    ordered = labels is None or (labels.dtype != object and bool((np.diff(labels) > 0).all()))
    return RawGraph(edges, labels, directed=graph.is_directed(), ordered=ordered)


def _checked(raw: RawGraph, weight: str | int | None, bipartite: bool | None) -> RawGraph:
    """For an input that has no columns to choose among."""
    if weight not in (None, AUTOMATIC, "weight"):
        raise ValueError(f"weight={show(weight)} chooses a column, and this input has none")
    return two_id_spaces(raw) if bipartite else raw


def raw_graph(
    data: Any, weight: str | int | None = AUTOMATIC, bipartite: bool | None = None
) -> RawGraph:
    """Tells the kinds of input apart by their methods, so that no library is imported."""
    if isinstance(data, str | os.PathLike):
        raise TypeError(f"to read the file {data}, use walkvec.read_graph")
    if isinstance(data, RawGraph):
        return two_id_spaces(data) if bipartite else data
    if hasattr(data, "iloc") and data.index.nlevels == 2 and named_ends(data.index.names):
        data = data.reset_index()  # as groupby(["source", "target"]) leaves it
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        return _from_frame(data, weight, bipartite)
    if hasattr(data, "is_multigraph") or hasattr(data, "get_edgelist"):
        return _checked(_from_object(data, weight), None, bipartite)
    matrix = inputs.from_sparse(data) if hasattr(data, "tocoo") else inputs.from_dense(data)
    return _checked(matrix, weight, bipartite)

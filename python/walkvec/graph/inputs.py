"""Turns what users hold in memory into edges, without yet judging them."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np

from walkvec._support import memory
from walkvec._support.checks import Array, notice, preview, show
from walkvec.graph.edges import Edges
from walkvec.graph.labels import distinct_labels, label_array, repeated, sorting_order

MAX_NODES = 100_000_000
MAX_EDGES = 2**31 - 1

_END_NAMES = [
    ("source", "target"), ("from", "to"), ("src", "dst"), ("pre", "post"),
    ("node1", "node2"), ("protein1", "protein2"), ("gene1", "gene2"), ("genea", "geneb"),
    ("officialsymbolinteractora", "officialsymbolinteractorb"), ("fromnodeid", "tonodeid"),
]  # fmt: skip
_WEIGHT_NAMES = ["weight", "weights", "combinedscore"]


@dataclass(frozen=True)
class RawGraph:
    """Edges as they were given, and what their form says about direction."""

    edges: Edges
    labels: Array | None = None
    """None when nodes are known by position alone."""
    is_list: bool = False
    """An edge list, in which an edge may stand for its opposite too."""
    directed: bool | None = None
    """The direction that the format stores."""
    called_directed: bool = False
    """A comment calls it directed, as SNAP's do even for graphs that are not."""
    symmetric: bool = False
    """Known to equal its transpose, which spares the test."""
    mirror_triangle: bool = False
    node_info: dict[str, list[Any]] = field(default_factory=dict)
    form: str = ""
    """How a file was understood, in words."""


def check_size(nodes: int, edges: int) -> None:
    if nodes > MAX_NODES or edges > MAX_EDGES:
        raise ValueError(
            f"{nodes:,} nodes and {edges:,} edges are past the limit of "
            f"{MAX_NODES:,} nodes and {MAX_EDGES:,} edges"
        )
    memory.require(24 * nodes + 32 * edges, "this graph", "use a machine with more memory")


def _real_array(values: Any) -> Array:
    array = np.asarray(values)
    if array.dtype.kind in "biuf":
        return array
    if array.dtype == object:
        try:
            return array.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise TypeError(f"weights must be real numbers: {error}") from None
    raise TypeError(f"weights must be real numbers, not {array.dtype}")


def _weights(values: Array) -> Array | None:
    values = _real_array(values)
    return None if (values == 1).all() else values.astype(np.float64)


def _require_square(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or shape[0] != shape[1]:
        hint = "; for an edge list use Graph.from_edges" if shape[1:] in ((2,), (3,)) else ""
        hint = "; for a stack of matrices use embed_cohort" if len(shape) == 3 else hint
        raise ValueError(f"a matrix must be square, but this has shape {shape}{hint}")


def _entries(matrix: Array, size: int) -> Edges:
    present = matrix != 0
    check_size(size, int(np.count_nonzero(present)))
    sources = np.repeat(np.arange(len(matrix), dtype=np.int32), np.count_nonzero(present, axis=1))
    columns = np.broadcast_to(np.arange(matrix.shape[1], dtype=np.int32), matrix.shape)
    return Edges(size, sources, columns[present], _weights(matrix[present]))


def from_dense(data: Any) -> RawGraph:
    if isinstance(data, np.ndarray) and hasattr(data, "filled"):
        data = data.filled(0)
    try:
        matrix = np.asarray(data)
    except ValueError:
        raise ValueError("a matrix must be square, but these rows differ in length") from None
    if matrix.ndim == 0:
        raise TypeError(
            "a graph must be an array, a sparse matrix, a DataFrame, or a NetworkX or igraph "
            f"graph, not a {type(data).__name__}"
        )
    _require_square(matrix.shape)
    matrix = _real_array(matrix)
    return RawGraph(_entries(matrix, len(matrix)), symmetric=np.array_equal(matrix, matrix.T))


def from_sparse(matrix: Any) -> RawGraph:
    _require_square(matrix.shape)
    check_size(matrix.shape[0], matrix.nnz)
    if matrix.format in ("csr", "csc"):
        # scipy trusts the index arrays that it was given, and so would read out of bounds.
        matrix = type(matrix)((matrix.data, matrix.indices, matrix.indptr), shape=matrix.shape)
        matrix.check_format()
        if (np.diff(matrix.indptr) < 0).any():  # which that leaves unchecked if it ends at 0
            raise ValueError("the sparse matrix is damaged: its index pointers fall")
    if 4 * matrix.nnz > matrix.shape[0] ** 2:  # this full, the dense test of symmetry is quicker
        return from_dense(matrix.toarray())
    if matrix.format == "csc":
        matrix = matrix.tocsr()
    entries = matrix.tocoo(copy=False)
    ends = (end.astype(np.int32) for end in (entries.row, entries.col))
    edges = Edges(matrix.shape[0], next(ends), next(ends), _weights(entries.data))
    return RawGraph(edges.sorted().merged("sum"))


def from_labelled_table(values: Array, rows: Array, columns: Array) -> RawGraph:
    """A table whose rows and columns are matched by name, over their union."""
    row_names, column_names = rows.tolist(), columns.tolist()
    if row_names == column_names and repeated(row_names):
        return replace(from_dense(values), node_info={"name": row_names})
    if twice := repeated(row_names) or repeated(column_names):
        raise ValueError(f"rows and columns cannot be matched, as names repeat: {preview(twice)}")
    # Where the columns cover the rows, they give the order; otherwise the rows lead.
    wide = set(column_names) > set(row_names)
    names = list(dict.fromkeys(column_names if wide else row_names + column_names))
    place = {name: index for index, name in enumerate(names)}
    entries = _entries(_real_array(values), len(names))
    sources = np.array([place[name] for name in row_names], np.int32)[entries.sources]
    targets = np.array([place[name] for name in column_names], np.int32)[entries.targets]
    return RawGraph(Edges(len(names), sources, targets, entries.weights), label_array(names))


def from_codes(sources: Array, targets: Array, labels: Array, weights: Any) -> RawGraph:
    """An edge list whose ends index the distinct `labels`, which come in any order."""
    check_size(len(labels), len(sources))
    if weights is not None and np.shape(weights) != sources.shape:
        raise ValueError(f"there are {len(sources):,} edges, but weights of {np.shape(weights)}")
    order = sorting_order(labels)
    if (order[1:] < order[:-1]).any():
        ranks = np.empty(len(labels), np.int32)
        ranks[order] = np.arange(len(labels))
        sources, targets, labels = ranks[sources], ranks[targets], labels[order]
    weights = None if weights is None else _weights(weights)
    edges = Edges(
        len(labels), np.asarray(sources, np.int32), np.asarray(targets, np.int32), weights
    )
    return RawGraph(edges, label_array(labels), is_list=True)


def _end_array(labels: Any) -> Array:
    ends = np.asarray(labels) if hasattr(labels, "__array__") else label_array(labels)
    if ends.ndim != 1:
        raise ValueError(f"sources and targets must be one-dimensional, not {ends.shape}")
    if ends.dtype.kind == "f" and (np.abs(ends) < 2**53).all() and (ends % 1 == 0).all():
        return ends.astype(np.int64)
    if ends.dtype.kind == "u" and ends.max(initial=0) < 2**63:
        return ends.astype(np.int64)
    return ends if ends.dtype.kind == "i" else ends.astype(object)


def from_ends(sources: Any, targets: Any, weights: Any = None) -> RawGraph:
    ends = _end_array(sources), _end_array(targets)
    size = len(ends[0])
    if size != len(ends[1]):
        raise ValueError(f"there are {size:,} sources but {len(ends[1]):,} targets")
    if size and all(end.dtype.kind == "i" and end.min() >= 0 for end in ends):
        largest = max(int(end.max()) for end in ends)
        if largest < 8 * size:  # ids this dense are numbered quicker by a table than by a hash
            used = np.zeros(largest + 1, bool)
            used[ends[0]] = used[ends[1]] = True
            if used.all():
                return from_codes(*ends, np.arange(largest + 1), weights)
            codes = np.cumsum(used, dtype=np.int32) - 1
            return from_codes(codes[ends[0]], codes[ends[1]], np.flatnonzero(used), weights)
    import pandas as pd

    numbers, labels = pd.factorize(np.concatenate(ends))
    if (numbers < 0).any():
        raise ValueError(
            f"edge {int(np.argmax(numbers < 0)) % size} has a missing source or target"
        )
    return from_codes(numbers[:size], numbers[size:], label_array(labels), weights)


def simplified(name: object) -> str:
    """A column name without case, spaces or punctuation."""
    return "".join(filter(str.isalnum, str(name).lower()))


def edge_columns(names: list[Any]) -> tuple[list[int] | None, int | None]:
    """The places of the source and target columns, and of the weights, if their names say."""
    keys = [simplified(name) for name in names]
    ends = next(([keys.index(a), keys.index(b)] for a, b in _END_NAMES if {a, b} <= {*keys}), None)
    return ends, next((keys.index(name) for name in _WEIGHT_NAMES if name in keys), None)


def is_index(name: Any, values: list[Any]) -> bool:
    """Whether a column is unnamed or called an id, and only counts its rows."""
    counting = any(
        [*map(str, values)] == [*map(str, range(first, first + len(values)))] for first in (0, 1)
    )
    return (
        bool(values)
        and counting
        and simplified(name) in ("", "unnamed0", "id", "index", "row", "no")
    )


def holds_weights(name: Any) -> bool:
    """Whether an edge list's only other numeric column is its weights. A guess gets a notice."""
    key = simplified(name)
    if re.search("id$|index|year|time|date|pval|^p$|fdr", key):
        notice(f"the edges are read as unweighted; weight= can choose the column {show(name)}")
        return False
    if not re.search(
        r"weight|score|value|count|strength|synapse|sim|corr|conf|^[wn]?\d*$|^v3$", key
    ):
        notice(f"the column {show(name)} is read as the weights; weight=None ignores it")
    return True


def _frame_edge_list(
    frame: Any, ends: list[int], weights: int | None, weight: str | None
) -> RawGraph:
    names = frame.columns.tolist()
    others = [p for p, dtype in enumerate(frame.dtypes) if p not in ends and dtype.kind in "iuf"]
    if weight not in (None, "weight"):
        if weight not in names:
            raise ValueError(f"no column is named {weight!r}; there are {preview(names, 10)}")
        weights = names.index(weight)
    elif weight and weights is None and others:
        if len(names) > 3:
            notice(
                "the edges are read as unweighted; weight= can choose "
                f"among {preview(names[p] for p in others)}"
            )
        elif holds_weights(names[others[0]]):
            weights = others[0]
    values = None if weight is None or weights is None else frame.iloc[:, weights].to_numpy()
    return from_ends(frame.iloc[:, ends[0]], frame.iloc[:, ends[1]], values)


def _from_frame(frame: Any, weight: str | None) -> RawGraph:
    if 2 < frame.shape[1] < len(frame) and is_index(
        frame.columns[0], frame.iloc[:1000, 0].tolist()
    ):
        frame = frame.iloc[:, 1:]
    rows, columns = label_array(frame.index), label_array(frame.columns)
    ends, weights = edge_columns(list(columns))
    numeric = all(dtype.kind in "biuf" for dtype in frame.dtypes)
    square = len(rows) == len(columns)
    counted = [np.array_equal(names, np.arange(len(names))) for names in (rows, columns)]
    named_rows = rows.dtype == object or (columns.dtype != object and not counted[1])
    if ends is None and len(columns) in (2, 3) and not (numeric and (square or named_rows)):
        ends = [0, 1]
        if len(columns) == 3 and frame.dtypes.iloc[2].kind not in "biuf" and weight:
            raise TypeError("name the edge list's columns 'source', 'target' and 'weight'")
    if ends is not None:
        return _frame_edge_list(frame, ends, weights, weight)
    if not numeric:
        raise TypeError(
            "a DataFrame must hold numbers alone, with the names in its index, "
            "or have the columns 'source' and 'target'"
        )
    values = frame.to_numpy(dtype=np.float64, na_value=np.nan)
    # read_csv makes numbers of an index and strings of a header.
    as_text = {str(row): row for row in rows.tolist()}
    matched = label_array([as_text.get(name, name) for name in columns.tolist()])
    if all(counted):
        return from_dense(values)
    shared = set(rows.tolist()) & set(matched.tolist())
    if any(counted) and (not shared or (square and len(shared) < len(rows))):  # names on one side
        _require_square(values.shape)
        rows = columns = columns if counted[0] else rows
    else:
        columns = matched
    return from_labelled_table(values, rows, columns)


def _from_object(edges: Edges, labels: Array | None, directed: bool) -> RawGraph:
    """The edges of a graph object, in which parallel edges add up."""
    edges = edges.sorted() if directed else edges.mirrored()
    if edges.weights is None or (edges.weights >= 0).all():  # else leave them to be refused
        edges = edges.merged("sum")
    return RawGraph(edges, labels, directed=directed)


def _attribute_weights(values: list[Any], weight: str | None) -> Array | None:
    if weight not in (None, "weight") and values and all(value is None for value in values):
        raise ValueError(f"no edge has the attribute {show(weight)}")
    return _weights(np.array([1 if value is None else value for value in values], dtype=object))


def networkx_edges(graph: Any, weight: str | None) -> Edges:
    place = {node: index for index, node in enumerate(graph)}
    # One flat list: a list of tuples would keep the garbage collector busy.
    flat = list(chain.from_iterable(graph.edges(data=weight or object(), default=None)))
    ends = [np.fromiter(map(place.__getitem__, flat[end::3]), np.int32) for end in (0, 1)]
    return Edges(len(place), ends[0], ends[1], _attribute_weights(flat[2::3], weight))


def _from_igraph(graph: Any, weight: str | None) -> RawGraph:
    ends = np.array(graph.get_edgelist(), np.int32).reshape(-1, 2).T
    values = graph.es[weight] if weight in graph.es.attributes() else [None] * graph.ecount()
    labels = distinct_labels(graph.vs["name"]) if "name" in graph.vs.attributes() else None
    edges = Edges(graph.vcount(), ends[0], ends[1], _attribute_weights(values, weight))
    return _from_object(edges, labels, graph.is_directed())


def raw_graph(data: Any, weight: str | None) -> RawGraph:
    """Tells the kinds of input apart by their methods, so that no library is imported."""
    if isinstance(data, RawGraph):
        return data
    if isinstance(data, str | os.PathLike):
        raise TypeError(f"to read the file {data}, use walkvec.read_graph")
    if hasattr(data, "tocoo"):
        return from_sparse(data)
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        return _from_frame(data, weight)
    if hasattr(data, "is_multigraph"):
        edges = networkx_edges(data, weight)
        return _from_object(edges, label_array(list(data)), data.is_directed())
    if hasattr(data, "get_edgelist"):
        return _from_igraph(data, weight)
    return from_dense(data)

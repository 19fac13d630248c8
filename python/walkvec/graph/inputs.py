"""Turns matrices and lists of ends into edges, without yet judging them."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from walkvec._support import memory
from walkvec._support.checks import Array, count, notice, preview
from walkvec.columns.names import simplified
from walkvec.graph.edges import Edges
from walkvec.graph.labels import difference, label_array, repeated, sorting_order
from walkvec.graph.types import with_types

MAX_NODES = 100_000_000
MAX_EDGES = 2**31 - 1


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
    plan: dict[str, str] = field(default_factory=dict)
    """The details of that: its separator, its header, and what its lines were."""
    pooled: Edges | None = None
    """For typed edges, the untyped ones that stand for them, if those are settled already."""
    ordered: bool = True
    """Whether the order of the nodes is the user's own, and not just alphabetical or by chance."""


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


def as_weights(values: Array) -> Array | None:
    values = _real_array(values)
    return None if (values == 1).all() else values.astype(np.float64)


def require_square(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or shape[0] != shape[1]:
        hint = "; for an edge list use Graph.from_edges" if shape[1:] in ((2,), (3,)) else ""
        hint = "; for a stack of matrices use embed_cohort" if len(shape) == 3 else hint
        raise ValueError(f"a matrix must be square, but this has shape {shape}{hint}")


def _entries(matrix: Array, size: int) -> Edges:
    present = matrix != 0
    check_size(size, int(np.count_nonzero(present)))
    sources = np.repeat(np.arange(len(matrix), dtype=np.int32), np.count_nonzero(present, axis=1))
    columns = np.broadcast_to(np.arange(matrix.shape[1], dtype=np.int32), matrix.shape)
    return Edges(size, sources, columns[present], as_weights(matrix[present]))


def _without_gaps(matrix: Array, labels: Array | None = None) -> Array:
    """Clears what is not finite for a known reason: the whole diagonal, or a whole region."""
    if matrix.dtype.kind != "f" or (
        np.isfinite(matrix.diagonal()).all() and not np.isnan(matrix[:1]).any()
    ):
        return matrix
    matrix, gaps = matrix.copy(), np.isnan(matrix)
    np.fill_diagonal(gaps, True)
    missing = gaps.all(axis=0) & gaps.all(axis=1)
    if missing.any() and (~missing).sum() > 1:
        shown = preview(np.flatnonzero(missing) if labels is None else labels[missing])
        notice(f"{count(int(missing.sum()), 'region')} all NaN, and so isolated: {shown}")
        matrix[missing] = matrix[:, missing] = 0
    if not np.isfinite(matrix.diagonal()[~missing]).any():
        np.fill_diagonal(matrix, np.where(np.isfinite(matrix.diagonal()), matrix.diagonal(), 0))
    return matrix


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
    require_square(matrix.shape)
    matrix = _without_gaps(_real_array(matrix))
    return RawGraph(_entries(matrix, len(matrix)), symmetric=np.array_equal(matrix, matrix.T))


def from_sparse(matrix: Any) -> RawGraph:
    require_square(matrix.shape)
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
    ends = entries.row.astype(np.int32, copy=matrix.format != "csr"), entries.col.astype(np.int32)
    edges = Edges(matrix.shape[0], *ends, as_weights(entries.data))
    if matrix.format == "csr" and matrix.has_canonical_format:
        return RawGraph(edges, symmetric=_is_symmetric(matrix, edges.weights))
    return RawGraph(edges.sorted().merged("sum"))


def _is_symmetric(matrix: Any, weights: Array | None) -> bool:
    """For sorted, distinct entries in CSR. scipy transposes them without a sort."""
    values = np.ones(matrix.nnz, bool) if weights is None else weights
    opposite = type(matrix)((values, matrix.indices, matrix.indptr), shape=matrix.shape).tocsc()
    own = matrix.indptr, matrix.indices, values
    return all(map(np.array_equal, own, (opposite.indptr, opposite.indices, opposite.data)))


def _refuse_misspelling(rows: list[Any], columns: list[Any]) -> None:
    """A name that only the rows have, opposite or close to one that only the columns have."""
    import difflib

    shared = {*rows} & {*columns}
    lone_rows, lone_columns = ([n for n in names if n not in shared] for names in (rows, columns))
    if not (shared and lone_rows and lone_columns):
        return
    aligned = [name in shared for name in rows] == [name in shared for name in columns]
    texts = [simplified(name) for name in lone_columns[:200]]
    if aligned or any(
        difflib.get_close_matches(simplified(n), texts, 1, 0.8) for n in lone_rows[:200]
    ):
        raise ValueError(
            f"{difference(rows, columns, ('the rows', 'the columns'))}; spell them alike or, if "
            'they are different nodes, pass layout="matrix" or reindex a DataFrame to their union'
        )


def from_labelled_table(
    values: Array, rows: Array, columns: Array, *, trusted: bool = False
) -> RawGraph:
    """A table whose rows and columns are matched by name, over their union.

    Unless the names are `trusted`, those that look misspelt are refused.
    """
    row_names, column_names = rows.tolist(), columns.tolist()
    if row_names == column_names and repeated(row_names):
        return replace(from_dense(values), node_info={"name": row_names})
    if twice := repeated(row_names) or repeated(column_names):
        raise ValueError(f"rows and columns cannot be matched, as names repeat: {preview(twice)}")
    # Where the columns cover the rows, they give the order; otherwise the rows lead.
    wide = set(column_names) > set(row_names)
    names = list(dict.fromkeys(column_names if wide else row_names + column_names))
    place = {name: index for index, name in enumerate(names)}
    sources, targets = (
        np.array([place[n] for n in own], np.int32) for own in (row_names, column_names)
    )
    values = _real_array(values)
    if len(names) == len(rows) == len(columns):
        values, targets = _without_gaps(values[:, np.argsort(targets)], rows), sources
    elif not trusted:
        _refuse_misspelling(row_names, column_names)
    entries = _entries(values, len(names))
    edges = entries._replace(sources=sources[entries.sources], targets=targets[entries.targets])
    return RawGraph(edges, label_array(names))


def from_codes(
    sources: Array, targets: Array, labels: Array, weights: Any, *, in_order: bool = False
) -> RawGraph:
    """An edge list whose ends index the distinct `labels`. They get sorted unless `in_order`."""
    check_size(len(labels), len(sources))
    if weights is not None and np.shape(weights) != sources.shape:
        raise ValueError(f"there are {len(sources):,} edges, but weights of {np.shape(weights)}")
    if not in_order:
        order = sorting_order(labels)
        if (order[1:] < order[:-1]).any():
            ranks = np.empty(len(labels), np.int32)
            ranks[order] = np.arange(len(labels))
            sources, targets, labels = ranks[sources], ranks[targets], labels[order]
        labels = label_array(labels)
    weights = None if weights is None else as_weights(weights)
    edges = Edges(
        len(labels), np.asarray(sources, np.int32), np.asarray(targets, np.int32), weights
    )
    return RawGraph(edges, labels, is_list=True, ordered=labels.dtype != object)


def _end_array(labels: Any) -> Array:
    ends = np.asarray(labels) if hasattr(labels, "__array__") else label_array(labels)
    if ends.ndim != 1:
        raise ValueError(f"sources and targets must be one-dimensional, not {ends.shape}")
    if ends.dtype.kind == "f" and (np.abs(ends) < 2**53).all() and (ends % 1 == 0).all():
        return ends.astype(np.int64)
    if ends.dtype.kind == "u" and ends.max(initial=0) < 2**63:
        return ends.astype(np.int64)
    return ends if ends.dtype.kind == "i" else ends.astype(object)


def _aligned(values: Any, index: Any) -> Any:
    """A Series that has the labels of `index` in another order, in that order."""
    if hasattr(values, "reindex") and index.is_unique and not values.index.equals(index):
        return (
            values.reindex(index)
            if values.index.sort_values().equals(index.sort_values())
            else values
        )
    return values


def from_ends(sources: Any, targets: Any, weights: Any = None, types: Any = None) -> RawGraph:
    if types is not None:
        raw = from_ends(sources, targets, weights)
        types = _aligned(types, sources.index) if hasattr(sources, "reindex") else types
        return replace(raw, edges=with_types(raw.edges, types))
    if hasattr(sources, "reindex"):
        targets, weights = (_aligned(own, sources.index) for own in (targets, weights))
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


def reordered(raw: RawGraph, numbers: Array, labels: Array) -> RawGraph:
    """Moves node i to `numbers[i]` among `labels`, in an order that is taken to be meant."""
    info = {}
    for name, values in raw.node_info.items():
        known = dict(zip(numbers.tolist(), values, strict=True))
        info[name] = [known.get(number) for number in range(len(labels))]
    edges = raw.edges.renumbered(numbers, len(labels))
    pooled = raw.pooled and raw.pooled.renumbered(numbers, len(labels))
    return replace(raw, edges=edges, pooled=pooled, labels=labels, node_info=info, ordered=True)

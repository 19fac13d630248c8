"""What is known about each node, as a matrix in the graph's order, and its scaling."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from walkvec._support.checks import Array, notice, preview
from walkvec._support.threads import slices
from walkvec.graph import Graph
from walkvec.graph.feature_rows import indexed_by_node
from walkvec.graph.labels import Labelled, difference, distinct_labels

# Features with fewer entries than this are kept sparse, however they were given.
_SPARSE_SHARE = 0.1
_NOTICED_SPREAD, _REFUSED_SPREAD = 1.7, 4
STRUCTURAL = [
    "degree",
    "in-degree",
    "PageRank",
    *(f"neighbours' {n}" for n in ("mean", "SD", "min", "max")),
]


class Features(NamedTuple):
    values: Any
    """float32 of shape (nodes, features): an array or a CSR matrix."""
    names: list[str] | None
    derived: bool = False


def structural_features(graph: Graph) -> Features:
    """Logs of degrees and PageRank, and the local degree profile of Cai and Wang (2018)."""
    edges = graph.edges()._replace(weights=None)
    both = edges.distinct(mirror=True) if graph.directed else edges
    size, degrees = len(graph), np.bincount(both.sources, minlength=len(graph))
    around = np.log1p(degrees)[both.targets]
    mean, square = (np.bincount(both.sources, around**k, size) / degrees.clip(1) for k in (1, 2))
    extremes, firsts = np.zeros((2, size)), (degrees.cumsum() - degrees)[degrees > 0]
    if len(firsts):
        extremes[:, degrees > 0] = (
            np.minimum.reduceat(around, firsts),
            np.maximum.reduceat(around, firsts),
        )
    steps: Any = graph.to_scipy().T
    rank = np.ones(size)
    shares = 1 / np.maximum(graph.strengths, 1e-300) * (graph.degrees > 0)
    for _ in range(20):
        rank = 0.15 + 0.85 * (steps @ (rank * shares))
    own = np.log1p([graph.degrees, np.bincount(edges.targets, minlength=size), rank])
    columns = np.vstack([own, mean, np.sqrt((square - mean**2).clip(0)), extremes])
    return Features(np.ascontiguousarray(columns.T, np.float32), STRUCTURAL, derived=True)


def _by_label(graph: Graph, labels: Any) -> Array:
    table = Labelled()
    table.nodes, table.node_info = distinct_labels(labels), {}
    rows, back = table.lookup(graph.nodes), graph.lookup(table.nodes)
    found = np.flatnonzero(back >= 0)  # the table may use the graph's ids or names
    rows[back[found]] = np.where(rows[back[found]] < 0, found, rows[back[found]])
    if (rows < 0).any():
        raise ValueError(
            f"the features are matched by label ({preview(table.nodes, 3)}), and have no row for "
            + preview(graph.nodes[rows < 0])
        )
    return rows


def features_of(graph: Graph, given: Any) -> Features:
    """From an array or sparse matrix in row order, a DataFrame or mapping by label, or None."""
    if given is None or isinstance(given, Features):
        return given or structural_features(graph)
    names = None
    if isinstance(given, Mapping) and any(hasattr(own, "keys") for own in given.values()):
        given = pd.DataFrame(map(dict, given.values()), pd.Index(given, tupleize_cols=False))
    if hasattr(given, "columns"):
        given = indexed_by_node(given, graph)
        if len(given) < len(graph) <= (graph.lookup(given.columns) >= 0).sum():
            raise ValueError("the features have the nodes as their columns; transpose the table")
        if text := [name for name, kind in given.dtypes.items() if kind.kind not in "biuf"]:
            raise ValueError(
                f"features must be numbers, unlike {preview(text)}; put the nodes in the index, "
                "and turn categories into columns of 0 and 1"
            )
        names = [str(name) for name in given.columns]
        values = given.to_numpy(np.float32, na_value=np.nan)[_by_label(graph, given.index)]
    elif hasattr(given, "items") and not sparse.issparse(given):
        values = np.array(graph.in_node_order(given, "features"), np.float32)
    else:
        graph.require_order("the matrix of features")
        values = sparse.csr_array(given) if hasattr(given, "tocsr") else np.asarray(given)
    values = values[:, None] if values.ndim == 1 else values
    if (
        values.ndim != 2
        or values.shape[0] != len(graph)
        or values.dtype.kind not in "biuf"
        or not values.shape[1]
    ):
        raise ValueError(
            f"features need a row of numbers for each of the {len(graph):,} nodes, "
            f"not {values.dtype} of shape {values.shape}"
        )
    with np.errstate(over="ignore"):
        values = values.astype(np.float32, copy=False)
        if (faulty := ~np.isfinite(values @ np.full(values.shape[1], 1e-9, np.float32))).any():
            raise ValueError(
                f"the features of {preview(graph.nodes[faulty])} are missing or infinite"
            )
    return Features(values, names)


@dataclass(frozen=True)
class Scaling:
    """Learnt on one graph, and applied as it is to any other."""

    shift: Array
    """All zero for sparse features, which stay so."""
    scale: Array
    width: float
    """The values that count in a row. Each is scaled to a mean square of 1 over this."""
    is_sparse: bool
    names: list[str] | None
    derived: bool

    @classmethod
    def of(cls, features: Features) -> Scaling:
        """Each column gets mean 0 and SD 1. Sparse columns get one mean size where not 0."""
        values, (nodes, width) = features.values, features.values.shape
        parts, shift = slices(nodes, 2**14), np.zeros(width)
        entries = sum(np.asarray((values[part] != 0).sum(axis=0)) for part in parts)
        if not (is_sparse := bool(np.sum(entries) < _SPARSE_SHARE * nodes * width)):
            shift = sum(_dense(values[part]).sum(axis=0, dtype=float) for part in parts) / nodes
            entries = nodes
        moved = (
            values[part].astype(float) if is_sparse else _dense(values[part]) - shift
            for part in parts
        )
        spreads = np.sqrt(sum((own**2).sum(axis=0) for own in moved) / np.maximum(entries, 1))
        # A column that never varies here says nothing, whatever it holds in another graph.
        varies = spreads > 1e-6 * np.abs(shift)
        per_row = np.sum(entries) / nodes if is_sparse else np.count_nonzero(varies)
        scale = varies / np.where(varies, spreads, 1) / max(1, per_row) ** 0.5
        return cls(
            shift.astype(np.float32),
            scale.astype(np.float32),
            float(max(1, per_row)),
            is_sparse,
            features.names,
            features.derived,
        )

    def fitting(self, features: Features) -> Any:
        """The values, with the columns and in the form that were learnt."""
        if features.derived != self.derived:
            learnt = "without features" if self.derived else f"on {len(self.scale):,} features"
            taken = "none" if self.derived else "them too, with features="
            raise ValueError(f"the model was trained {learnt}, so it takes {taken}")
        values = features.values
        if self.names and features.names and features.names != self.names:
            if sorted(features.names) != sorted(self.names) or len({*self.names}) < len(self.names):
                sides = ("the model", "these features")
                raise ValueError(
                    f"the features differ; {difference(self.names, features.names, sides)}"
                )
            values = values[:, np.argsort(features.names)[np.argsort(np.argsort(self.names))]]
        if values.shape[1] != len(self.scale):
            raise ValueError(
                f"the model takes {len(self.scale):,} features, not {values.shape[1]:,}"
            )
        return sparse.csr_array(values) if self.is_sparse else np.ascontiguousarray(_dense(values))

    def require_like(self, values: Any) -> None:
        """Other units would give sure and wrong answers. `values` are from `fitting`."""
        varying, sample = self.scale > 0, values[:: values.shape[0] // 2000 + 1]
        if sample.shape[0] < 30 or not varying.any():
            return
        if self.is_sparse:
            sizes = np.abs(sample.data * self.scale[sample.indices])
            size = np.sqrt(np.mean(np.square(sizes[sizes > 0], dtype=float))) if sizes.any() else 0
        else:
            scaled = ((sample - self.shift) * self.scale)[:, varying]
            size = np.median(np.sqrt(np.square(scaled, dtype=float).mean(axis=0)))
            # A shift can hide that the values have shrunk.
            if size * self.width**0.5 < _NOTICED_SPREAD:
                size = np.median(scaled.std(axis=0, dtype=float))
        ratio = size * self.width**0.5
        what = f"the features spread {ratio:.2g} times as far as those that the model learnt on"
        if ratio > _REFUSED_SPREAD and not self.derived:
            raise ValueError(f"{what}; give them in the same units, normalised alike")
        if not 1 / _NOTICED_SPREAD < ratio < _NOTICED_SPREAD:
            notice(f"{what}, so its answers may be wrong, and too sure")

    def beside(self, own: Any, means: Any, has_neighbours: Array) -> Any:
        """The first layer's input: nodes' scaled features, and then their neighbours' mean."""
        # A mean of rows is short, so the node's own row would drown it at full size.
        scale = np.append(self.scale / 2, self.scale)
        if self.is_sparse:
            both = sparse.hstack([own, means], format="csr")
            both.data *= scale[both.indices]
            return both
        dense = np.hstack([own - self.shift, means - self.shift * has_neighbours[:, None]])
        return np.multiply(dense, scale, out=dense)


def _dense(values: Any) -> Any:
    return values if isinstance(values, np.ndarray) else values.toarray()

"""The `Graph` that every walker and method takes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from walkvec._support import memory
from walkvec._support.checks import Array, check_bool, check_choice, check_float, count
from walkvec.columns.edges import AUTOMATIC
from walkvec.graph import inputs, rules
from walkvec.graph.edges import Edges
from walkvec.graph.labels import Labelled, label_array
from walkvec.graph.node_table import with_columns_chosen, with_nodes
from walkvec.graph.objects import raw_graph

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Graph(Labelled):
    """An immutable graph with positive weights. Row i of every result is `nodes[i]`.

    Args:
        data: A square array or sparse matrix whose rows are sources, a DataFrame (a labelled
            matrix or an edge list), a NetworkX or igraph graph, or a `Graph`.
        nodes: A label for each row of a matrix. For an input that has labels already, the
            order in which to put them; further labels become nodes without edges. Or a
            node table: a DataFrame or dict with columns such as id, name, hemisphere, pair
            and network.
        node_id_column: The node table's column of ids, if its name does not say so.
        node_name_column: Likewise, its column of names.
        directed: By default, the direction that the input stores or shows. False mirrors a
            triangular matrix and averages any other asymmetry.
        weight: The edge attribute or column that holds the weights. By default its name must
            say so. None ignores all weights.
        bipartite: Whether the two columns of an edge list number different kinds of node.
        duplicates: "sum", "mean" or "max", for an edge list that repeats an edge.
        negative_weights: "error", "clip" to drop such edges, or "abs".
        transform: "log1p", "sqrt" or "binary", applied to the weights.
        density: Keep this share of all possible links, the strongest first.
        self_loops: False drops the edges from a node to itself.
        largest_component: Keep only the largest weakly connected component.
        transpose: Read columns as sources.

    Attributes:
        nodes: The labels, as a read-only array.
        directed: Whether edges have a direction.
        ordered: Whether the nodes are in an order that you gave, as a matrix's and whole numbers
            are. Only then is a matrix without names paired with them.
        node_info: Columns of a node table, such as "hemisphere" and "network", in row order.
        edge_info: Columns of the edges, such as their relation, in the order of `edges()`.
        settings: The options above that changed the edges.

    Examples:
        >>> Graph([[0, 2], [2, 0]], nodes=["left", "right"])
        <Graph: 2 nodes, 1 undirected edge, weighted>
    """

    def __init__(
        self,
        data: Any,
        *,
        nodes: Iterable[Any] | None = None,
        node_id_column: str | int | None = None,
        node_name_column: str | int | None = None,
        directed: bool | None = None,
        weight: str | int | None = AUTOMATIC,
        bipartite: bool | None = None,
        duplicates: str | None = None,
        negative_weights: str = "error",
        transform: str | None = None,
        density: float | None = None,
        self_loops: bool = True,
        largest_component: bool = False,
        transpose: bool = False,
    ) -> None:
        check_choice("duplicates", duplicates, (None, "sum", "mean", "max"))
        check_choice("negative_weights", negative_weights, ("error", "clip", "abs"))
        check_choice("transform", transform, (None, *rules.TRANSFORMS))
        directed = None if directed is None else check_bool("directed", directed)
        raw = raw_graph(data.as_raw() if isinstance(data, Graph) else data, weight, bipartite)
        nodes = with_columns_chosen(nodes, node_id_column, node_name_column)
        raw = raw if nodes is None else with_nodes(raw, nodes)
        if raw.edges.size == 0:
            raise ValueError("the graph has no nodes")
        labels = label_array(np.arange(raw.edges.size)) if raw.labels is None else raw.labels

        edges = rules.valid_weights(raw.edges, labels, negative_weights)
        if weight is None and edges.weights is not None:
            edges = rules.without_zeros(edges)._replace(weights=None)
        if check_bool("transpose", transpose):
            edges = edges.flipped()
        edges, self.directed = rules.oriented(raw, edges, labels, directed, duplicates)
        edges = rules.without_zeros(rules.valid_weights(edges, labels, "error"))
        if not check_bool("self_loops", self_loops):
            edges = edges.select(edges.sources != edges.targets)
        if density is not None:
            edges = rules.strongest(edges, check_float("density", density, 0, 1), self.directed)
        if transform is not None:
            edges = edges._replace(weights=rules.TRANSFORMS[transform](edges.dense_weights()))

        self.nodes, self.node_info, self.form = labels, dict(raw.node_info), raw.form
        self.positional, self.ordered, self.plan = raw.labels is None, raw.ordered, raw.plan
        self.from_list: bool = data.from_list if isinstance(data, Graph) else raw.is_list
        self._store(edges)
        if check_bool("largest_component", largest_component):
            self._keep_largest_component()
        options = {
            "duplicates": duplicates,
            "negative_weights": None if negative_weights == "error" else negative_weights,
            "transform": transform,
            "density": None if density is None else float(density),
            "self_loops": None if self_loops else False,
            "largest_component": bool(largest_component) or None,
            "transpose": bool(transpose) or None,
        }
        self.settings: dict[str, Any] = dict(data.settings) if isinstance(data, Graph) else {}
        self.settings |= {name: value for name, value in options.items() if value is not None}

    @classmethod
    def from_edges(cls, sources: Any, targets: Any, weights: Any = None, **options: Any) -> Graph:
        """A graph from parallel lists of labels. Its nodes are sorted, unless `nodes` is given.

        Examples:
            >>> Graph.from_edges(["b", "c"], ["a", "a"]).nodes.tolist()
            ['a', 'b', 'c']
        """
        return cls(inputs.from_ends(sources, targets, weights), **options)

    def _store(self, edges: Edges) -> None:
        inputs.check_size(edges.size, 0)
        bounds = np.arange(edges.size + 1, dtype=np.int32)
        self.offsets: Array = np.searchsorted(edges.sources, bounds).astype(np.uint32)
        # A view would keep alive the sources that share its memory.
        self.targets: Array = np.require(edges.targets, np.int32, ["C", "O"])
        unweighted = edges.weights is None or (edges.weights == 1).all()
        self.weights: Array | None = None if unweighted else edges.weights
        self.edge_info: dict[str, Array] = dict(edges.attributes)
        for array in (self.offsets, self.targets, self.weights, *self.edge_info.values()):
            if array is not None:
                array.flags.writeable = False

    def _keep_largest_component(self) -> None:
        component = self.components()
        kept = np.flatnonzero(component == np.bincount(component).argmax())
        numbers = np.full(len(self), -1)
        numbers[kept] = np.arange(len(kept))
        self._store(self.edges().renumbered(numbers, len(kept)))
        self.nodes, self.positional = label_array(self.nodes[kept]), False
        self.node_info = self.columns_of(kept)

    def as_raw(self) -> inputs.RawGraph:
        labels = None if self.positional else self.nodes
        return inputs.RawGraph(
            self.edges(),
            labels,
            directed=self.directed,
            symmetric=not self.directed,
            node_info=self.node_info,
            form=self.form,
            plan=self.plan,
            ordered=self.ordered,
        )

    def __len__(self) -> int:
        return len(self.nodes)

    def __repr__(self) -> str:
        return f"<Graph: {self.summary()}>"

    def summary(self) -> str:
        edges = count(self.n_edges, "directed edge" if self.directed else "undirected edge")
        weighted = "unweighted" if self.weights is None else "weighted"
        return f"{count(len(self), 'node')}, {edges}, {weighted}"

    @property
    def degrees(self) -> Array:
        """The number of edges out of each node."""
        return np.diff(self.offsets).astype(np.int64)

    @property
    def strengths(self) -> Array:
        """The summed weight of the edges out of each node."""
        edges = self.edges()
        return np.bincount(edges.sources, edges.weights, len(self)).astype(np.float64)

    @cached_property
    def n_edges(self) -> int:
        """The number of edges. An undirected edge counts once."""
        if self.directed:
            return len(self.targets)
        return int(np.count_nonzero(self.edges().sources <= self.targets))

    def edges(self) -> Edges:
        """Row indices and weights of the edges, with both directions of an undirected one."""
        sources = np.repeat(np.arange(len(self), dtype=np.int32), self.degrees)
        return Edges(len(self), sources, self.targets, self.weights, self.edge_info)

    def with_edges(self, edges: Edges) -> Graph:
        """The same nodes and direction, with other edges in the form that `edges()` gives."""
        graph = Graph(replace(self.as_raw(), edges=edges, symmetric=False))
        graph.settings = dict(self.settings)
        return graph

    def linked(self) -> Array:
        """Whether each node has an edge to or from another."""
        edges, linked = self.edges(), np.zeros(len(self), bool)
        between = edges.sources != edges.targets
        linked[edges.sources[between]] = linked[edges.targets[between]] = True
        return linked

    def components(self) -> Array:
        """The number of each node's weakly connected component."""
        from scipy.sparse.csgraph import connected_components

        return connected_components(self.to_scipy(), directed=False)[1]

    def to_scipy(self) -> csr_array[np.float64]:
        """A copy of the weights as a sparse matrix whose rows are sources."""
        from scipy.sparse import csr_array

        weights = np.ones(len(self.targets)) if self.weights is None else self.weights
        parts = weights, self.targets, self.offsets.astype(np.int32)
        return csr_array(parts, shape=(len(self), len(self)), copy=True)

    def to_numpy(self) -> Array:
        """The weights as a dense matrix whose rows are sources."""
        memory.require(8 * len(self) ** 2, "a dense matrix of this graph", "use to_scipy()")
        edges, matrix = self.edges(), np.zeros((len(self), len(self)))
        matrix[edges.sources, edges.targets] = edges.dense_weights()
        return matrix


def as_graph(data: Any) -> Graph:
    return data if isinstance(data, Graph) else Graph(data)

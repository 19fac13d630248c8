"""The `Graph` that every walker and method takes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from walkvec._support import memory
from walkvec._support.checks import Array, check_bool, check_choice, check_float, count
from walkvec.columns.edges import AUTOMATIC
from walkvec.graph import inputs, layers, rules, types
from walkvec.graph.edges import Edges, stable_order
from walkvec.graph.labels import Labelled, label_array
from walkvec.graph.node_table import with_columns_chosen, with_nodes
from walkvec.graph.objects import Chosen, raw_graph

if TYPE_CHECKING:
    import pandas as pd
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
        edge_types: The edge attribute or column that holds their types, if its name does not
            say so.
        node_types: Each node's type, as a mapping from labels or a list in row order. Or the
            node table's column, or the node attribute, that holds them.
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
        edge_types: str | int | None = None,
        node_types: Any = None,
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
        column = node_types if isinstance(node_types, str) and nodes is None else None
        chosen = Chosen(weight, bipartite, edge_types, column)
        raw = raw_graph(data.as_raw() if isinstance(data, Graph) else data, chosen)
        nodes = with_columns_chosen(nodes, node_id_column, node_name_column)
        raw = raw if nodes is None else with_nodes(raw, nodes)
        if raw.edges.size == 0:
            raise ValueError("the graph has no nodes")
        labels = label_array(np.arange(raw.edges.size)) if raw.labels is None else raw.labels

        def cleaned(edges: Edges, directed: bool | None, strict: bool) -> tuple[Edges, bool]:
            edges = rules.valid_weights(edges, labels, negative_weights)
            if weight is None and edges.weights is not None:
                edges = rules.without_zeros(edges)._replace(weights=None)
            if check_bool("transpose", transpose):
                edges = edges.flipped()
            edges, directed = rules.oriented(raw, edges, labels, directed, duplicates, strict)
            edges = rules.without_zeros(rules.valid_weights(edges, labels, "error"))
            if not check_bool("self_loops", self_loops):
                edges = edges.select(edges.sources != edges.targets)
            return edges, directed

        edges, self.directed = cleaned(raw.edges, directed, strict=True)
        typed = None if edges.types is None else edges
        if typed:  # untyped methods see one edge for each pair, as if the input had no types
            edges = typed.untyped()
            if not edges.run_starts().all():
                edges, _ = cleaned(raw.pooled or raw.edges.untyped(), self.directed, strict=False)
        if density is not None:
            edges = rules.strongest(edges, check_float("density", density, 0, 1), self.directed)
            typed = typed and typed.select(edges.joins(typed))
        if transform is not None:
            edges = rules.transformed(edges, transform)
            typed = typed and rules.transformed(typed, transform)

        self.nodes, self.node_info, self.form = labels, dict(raw.node_info), raw.form
        self.positional, self.ordered, self.plan = raw.labels is None, raw.ordered, raw.plan
        self.from_list: bool = data.from_list if isinstance(data, Graph) else raw.is_list
        if node_types is not None:
            self.node_info = types.with_node_types(self, node_types)
        elif typed and self.node_types is None:
            self.node_info = types.with_prefixed_types(self)
        self._store(edges, typed)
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
        self.settings |= {"weight": None} if weight is None else {}

    @classmethod
    def from_edges(
        cls,
        sources: Any,
        targets: Any,
        weights: Any = None,
        *,
        edge_types: Any = None,
        **options: Any,
    ) -> Graph:
        """A graph from parallel lists of labels. Its nodes are sorted, unless `nodes` is given.

        `edge_types` is one more such list. The other options are those of `Graph`.

        Examples:
            >>> Graph.from_edges(["b", "c"], ["a", "a"]).nodes.tolist()
            ['a', 'b', 'c']
        """
        return cls(inputs.from_ends(sources, targets, weights, edge_types), **options)

    @classmethod
    def from_layers(cls, graphs: Mapping[Any, Any], **options: Any) -> Graph:
        """One graph from several, whose names become its edge types. Nodes are matched by label.

        The options are those of `Graph`. The ones that concern edges apply to each layer alone.

        Examples:
            >>> first, second = Graph.from_edges(["a"], ["b"]), Graph.from_edges(["b"], ["c"])
            >>> Graph.from_layers({"binding": first, "coexpression": second})
            <Graph: 3 nodes, 2 undirected edges of 2 types, unweighted>
        """
        if not isinstance(graphs, Mapping) or not graphs:
            raise TypeError("the layers must be a mapping from their names to graphs")
        of_nodes = {name: options.pop(name) for name in layers.OF_NODES if name in options}
        parts = {}
        for name, data in graphs.items():
            with layers.naming(name):
                parts[name] = cls(data, **options) if options else as_graph(data)
        graph = cls(layers.joined({name: own.as_raw() for name, own in parts.items()}), **of_nodes)
        graph.settings = (next(iter(parts.values())).settings if options else {}) | graph.settings
        return graph

    def _store(self, edges: Edges, typed: Edges | None) -> None:
        inputs.check_size(edges.size, 0)
        bounds = np.arange(edges.size + 1, dtype=np.int32)
        self.offsets: Array = np.searchsorted(edges.sources, bounds).astype(np.uint32)
        # A view would keep alive the sources that share its memory.
        self.targets: Array = np.require(edges.targets, np.int32, ["C", "O"])
        unweighted = edges.weights is None or (edges.weights == 1).all()
        self.weights: Array | None = None if unweighted else edges.weights
        # Copies, since the ends may still be the caller's own arrays.
        self._typed = typed and typed._replace(
            sources=typed.sources.copy(), targets=typed.targets.copy()
        )
        for array in (self.offsets, self.targets, self.weights, *(self._typed or ())[1:5]):
            if array is not None:
                array.flags.writeable = False

    def _keep_largest_component(self) -> None:
        component = self.components()
        self._keep(np.flatnonzero(component == np.bincount(component).argmax()))

    def _keep(self, rows: Array) -> None:
        numbers = np.full(len(self), -1)
        numbers[rows] = np.arange(len(rows))
        typed = self._typed and self._typed.renumbered(numbers, len(rows))
        self._store(self.edges().renumbered(numbers, len(rows)), typed)
        self.nodes, self.positional = label_array(self.nodes[rows]), False
        self.node_info = self.columns_of(rows.tolist())

    def _copy(self) -> Graph:
        graph = copy(self)
        for name in ("n_edges", "kinds", "_rows"):
            vars(graph).pop(name, None)
        graph.node_info, graph.settings = dict(self.node_info), dict(self.settings)
        return graph

    def restricted(self, kept: Array) -> Graph:
        """The subgraph of the nodes for which `kept` is true."""
        graph = self._copy()
        graph._keep(np.flatnonzero(kept))
        return graph

    def as_raw(self) -> inputs.RawGraph:
        return inputs.RawGraph(
            self.edges(typed=True),
            None if self.positional else self.nodes,
            directed=self.directed,
            symmetric=not self.directed,
            node_info=self.node_info,
            form=self.form,
            plan=self.plan,
            pooled=self._typed and self.edges(),
            ordered=self.ordered,
        )

    def __len__(self) -> int:
        return len(self.nodes)

    def __repr__(self) -> str:
        return f"<Graph: {self.summary()}>"

    def summary(self) -> str:
        edges = count(self.n_edges, "directed edge" if self.directed else "undirected edge")
        weighted = "unweighted" if self.weights is None else "weighted"
        nodes, kinds = count(len(self), "node"), len(types.node_codes(self).names)
        nodes += f" of {kinds:,} types" * (kinds > 1)
        edges += f" of {len(self.relations):,} types" * (len(self.relations) > 1)
        return f"{nodes}, {edges}, {weighted}"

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
        """The number of edges. An undirected edge counts once, and each type counts apart."""
        edges = self.edges(typed=True)
        return len(edges.sources) if self.directed else int((edges.sources <= edges.targets).sum())

    def origin(self) -> dict[str, Any]:
        """What an embedding remembers of this graph, so that a later one can be read alike."""
        weighted = self.weights is not None and "weight" not in self.settings
        return (
            {"directed": self.directed} | ({"weighted": True} if weighted else {}) | self.settings
        )

    def edges(self, *, typed: bool = False) -> Edges:
        """Row indices and weights of the edges, with both directions of an undirected one.

        Edges of several types between two nodes are one edge here, unless `typed`.
        """
        if typed and self._typed:
            return self._typed
        sources = np.repeat(np.arange(len(self), dtype=np.int32), self.degrees)
        return Edges(len(self), sources, self.targets, self.weights)

    @property
    def relations(self) -> tuple[Any, ...]:
        """The distinct edge types."""
        return self._typed.relations if self._typed else ()

    @property
    def edge_types(self) -> Array | None:
        """Each edge's type, in the order of `edges(typed=True)`."""
        return self._typed and np.fromiter(self.relations, object)[self._typed.types]

    def to_frame(self) -> pd.DataFrame:
        """An edge list with the labels, the types and the weights. `Graph` takes it back."""
        import pandas as pd

        edges = self.edges(typed=True)
        columns = {"source": self.nodes[edges.sources], "target": self.nodes[edges.targets]}
        optional = {"edge_type": self.edge_types, "weight": edges.weights}
        frame = pd.DataFrame(columns | {name: v for name, v in optional.items() if v is not None})
        return frame[self.directed | (edges.sources <= edges.targets)].reset_index(drop=True)

    @cached_property
    def kinds(self) -> types.Schema:
        """The types of `edges(typed=True)` and of their ends, as numbers."""
        return types.Schema.of(self, self.edges(typed=True))

    def schema(self) -> pd.DataFrame:
        """The number of edges of each type between each two types of node."""
        import pandas as pd

        columns = ["source_type", "edge_type", "target_type", "edges"]
        return pd.DataFrame(self.kinds.rows(self.directed), columns=columns)

    def layer(self, edge_type: Any) -> Graph:
        """The edges of one type, and the nodes that they touch."""
        edges, code = self.edges(typed=True), types.code_of(edge_type, self.relations, "edge")
        return self._touched_by(edges.select(np.asarray(edges.types == code)))

    def layers(self) -> Iterator[tuple[Any, Graph]]:
        """Each edge type with its `layer`."""
        edges = self.edges(typed=True)
        if edges.types is not None:
            ends = np.bincount(edges.types, minlength=len(self.relations)).cumsum()
            parts = np.split(stable_order(edges.types, len(self.relations)), ends)
            for name, part in zip(self.relations, parts, strict=False):
                yield name, self._touched_by(edges.select(part))

    def _touched_by(self, edges: Edges) -> Graph:
        graph = self._copy()
        graph._store(edges.untyped(), None)
        graph._keep(np.union1d(edges.sources, edges.targets))
        return graph

    def with_edges(self, edges: Edges) -> Graph:
        """The same nodes and direction, with other edges in the form that `edges()` gives."""
        graph = Graph(replace(self.as_raw(), edges=edges, pooled=None, symmetric=False))
        graph.settings = dict(self.settings)
        return graph

    def without_edges(self, removed: Array) -> Graph:
        """A copy without some of `edges(typed=True)`, of which an undirected one is two."""
        graph, left = self._copy(), self.edges(typed=True).select(~removed)
        if self._typed is None:
            graph._store(left, None)
            return graph
        # A pair that has lost an edge must not keep its weight.
        pooled, before = left.untyped().merged("max"), self.edges()
        if self.weights is not None:
            whole = ~self._typed.select(removed).joins(pooled)
            weights = np.where(whole, self.weights[pooled.joins(before)], pooled.dense_weights())
            pooled = pooled._replace(weights=weights)
        graph._store(pooled, left)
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

"""The `Embedding` that every method returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from walkvec._support import memory
from walkvec._support.checks import Array, check_choice, check_int, count, notice, preview, show
from walkvec._support.extras import optional
from walkvec._support.files import PathLike
from walkvec.embedding.provenance import Provenance
from walkvec.embedding.search import CosineSearch
from walkvec.embedding.vectors import EDGE_OPERATORS, features, pair_features
from walkvec.graph import Graph
from walkvec.graph.edges import Edges
from walkvec.graph.inputs import RawGraph
from walkvec.graph.labels import Labelled, distinct_labels, label_array
from walkvec.graph.types import of_type
from walkvec.io import store, write_vectors
from walkvec.io.files import node_table
from walkvec.io.formats import for_writing
from walkvec.io.write_tables import label_texts

if TYPE_CHECKING:
    import pandas as pd


@dataclass(eq=False, repr=False)
class Embedding(Labelled):
    """A vector for each node. Queries never change it.

    Attributes:
        vectors: W, float32 of shape (nodes, dimensions).
        context: W', of the same shape.
        nodes: The label of each row.
        isolated: For each row, whether the node met no other, and so has zero vectors.
        settings: Every setting of the run, its seed included.
        loss: The loss over the course of training, in float64.
        node_info: The columns of the graph's node table.
        stability: With `repeats`, the mean cosine between each node's centred vectors in
            two independent fits. Otherwise None.
        ordered: As `Graph.ordered`: whether a matrix without names may be paired with the nodes.
    """

    vectors: Array
    context: Array
    nodes: Array
    isolated: Array
    settings: dict[str, Any] = field(default_factory=dict)
    loss: Array = field(default_factory=lambda: np.empty(0))
    node_info: dict[str, list[Any]] = field(default_factory=dict)
    stability: Array | None = None
    ordered: bool = True
    _search: CosineSearch | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        self.vectors = np.ascontiguousarray(self.vectors, np.float32)
        self.context = np.ascontiguousarray(self.context, np.float32)
        self.nodes, self.isolated = label_array(self.nodes), np.asarray(self.isolated, bool)
        self.loss = np.asarray(self.loss, np.float64)
        shape = self.vectors.shape
        if not (
            len(shape) == 2
            and shape == self.context.shape
            and shape[:1] == self.nodes.shape == self.isolated.shape
        ):
            raise ValueError("vectors, context, nodes and isolated need one row for each node")
        columns = self.node_info | ({} if self.stability is None else {"stability": self.stability})
        if uneven := [name for name, values in columns.items() if len(values) != len(self)]:
            raise ValueError(f"{preview(uneven)} must have one value for each node")

    def __len__(self) -> int:
        return len(self.nodes)

    def __repr__(self) -> str:
        return f"<Embedding: {count(len(self), 'node')}, {count(self.dimensions, 'dimension')}>"

    @property
    def dimensions(self) -> int:
        return int(self.vectors.shape[1])

    @property
    def provenance(self) -> Provenance:
        """`settings` as a typed record, with what was asked apart from what was found."""
        return Provenance.of(self.settings)

    def features(self, kind: str = "vectors") -> Array:
        """A new array with a row for each node.

        Args:
            kind: "vectors" (W), "context" (W'), "sum" (W + W'), "concat" (side by side),
                "unit" (W at length 1) or "centered" (W less its mean, at length 1).
        """
        if kind == "context":
            self.require_context('kind="context"')
        return features(self.vectors, self.context, self.isolated, kind)

    def require_context(self, what: str) -> None:
        if not (self.context.any() or self.isolated.all()):
            raise ValueError(f"{what} needs the context vectors W', which this embedding lacks")

    def _taking(
        self, rows: Any, nodes: Array, node_info: dict[str, list[Any]], ordered: bool
    ) -> Embedding:
        stability = None if self.stability is None else self.stability[rows]
        arrays = self.vectors[rows], self.context[rows], nodes, self.isolated[rows]
        return Embedding(*arrays, dict(self.settings), self.loss, node_info, stability, ordered)

    def like(self, graph: Labelled) -> Embedding:
        """A copy with the labels, the order and the node table of a graph of the same nodes."""
        rows = self.rows_matching(graph, ("the embedding", "the graph"))
        info, labels = self.columns_of(rows), self.nodes[rows].tolist()
        if info.get("id") == graph.nodes.tolist() != labels:  # only this one has had names put on
            info = {"name": labels} | {name: own for name, own in info.items() if name != "id"}
        return self._taking(rows, graph.nodes, info | graph.node_info, graph.ordered)

    def with_nodes(
        self,
        nodes: Any,
        *,
        node_id_column: str | int | None = None,
        node_name_column: str | int | None = None,
        encoding: str = "utf-8-sig",
    ) -> Embedding:
        """A copy with a node table, or its file, joined as `read_graph` would join it."""
        table = node_table(nodes, node_id_column, node_name_column, encoding)
        table = table if hasattr(table, "items") else {"name": list(table)}
        # The column "" follows each node to its new place.
        info, none = self.node_info | {"": list(range(len(self)))}, np.empty(0, np.int32)
        numbered = np.array_equal(self.nodes, np.arange(len(self)))
        positional = numbered and all(len(column) == len(self) for _, column in table.items())
        labels = None if positional else self.nodes
        raw = RawGraph(
            Edges(len(self), none, none, None), labels, node_info=info, ordered=self.ordered
        )
        named = Graph(raw, nodes=table)
        rows = named.node_info.pop("")
        if positional and "id" not in named.node_info and named.nodes.dtype == object:
            named.node_info["id"] = rows
        return self._taking(rows, named.nodes, named.node_info, named.ordered)

    def _directions(self, center: bool) -> Array:
        return self.features("centered" if center else "unit")

    def _comparable(self, other: Embedding | None) -> Embedding:
        if other is not None and other.dimensions != self.dimensions:
            raise ValueError(f"the dimensions differ: {self.dimensions} and {other.dimensions}")
        return self if other is None else other

    def similarity(self, other: Embedding | None = None, *, center: bool = True) -> Array:
        """The cosine between each two nodes, after removing the mean vector unless not `center`.

        With an aligned `other` of the same nodes, entry (i, j) compares node i here with node j
        there, both in this embedding's order. An isolated node's similarities are 0.
        """
        fix = "use most_similar, or edge_features on the pairs that you need"
        memory.require(4 * len(self) ** 2, f"all similarities of {len(self):,} nodes", fix)
        left = self._directions(center)
        right = left.copy()  # numpy's product of an array with itself is the slower one
        if other is not None:
            rows = self._comparable(other).rows_matching(self, ("the other", "this embedding"))
            right = other._directions(center)[rows]
        cosines: Array = left @ right.T
        return np.clip(cosines, -1, 1, out=cosines)

    def most_similar(
        self, node: Any, *, top: int = 10, center: bool = True, node_type: Any = None
    ) -> list[tuple[Any, float]]:
        """The `top` nearest other nodes, as (label, similarity), the nearest first.

        With `node_type`, only nodes of that type.
        """
        row = self._rows.get(node) or self.index([node])[0]
        if self.isolated[row]:
            state = "on no walk of the metapath" if self.settings.get("metapath") else "isolated"
            raise ValueError(f"{show(node)} is {state}, so no node is near it")
        search = self._search
        if search is None or not search.fits(self.vectors, self.isolated, center):
            search = self._search = CosineSearch(self.vectors, self.isolated, center)
        cosines = search.cosines(self.vectors, row)
        barred = self.isolated.copy()
        if node_type is not None:
            barred |= ~of_type(self, node_type)
        barred[row], cosines[barred] = True, -np.inf
        top = min(check_int("top", top), len(self) - int(np.count_nonzero(barred)))
        nearest = np.sort(np.argpartition(cosines, -top)[len(self) - top :])
        nearest = nearest[np.argsort(-cosines[nearest], kind="stable")]
        cosines[nearest] = cosines[nearest].clip(-1, 1)
        return list(zip(self.nodes[nearest].tolist(), cosines[nearest].tolist(), strict=True))

    def edge_features(
        self,
        pairs: Any = None,
        *,
        operator: str = "hadamard",
        other: Embedding | None = None,
        kind: str | None = None,
    ) -> Array:
        """Features of node pairs, a row for each.

        Args:
            pairs: (label, label) pairs. By default every pair i < j in row order or, with
                `other`, each node with itself.
            operator: "hadamard", "average", "l1", "l2", or "cosine" for one number a pair.
            other: An aligned embedding from which each pair's second node comes.
            kind: As in `features`. By default "vectors", and "centered" for the cosine.
        """
        check_choice("operator", operator, (*EDGE_OPERATORS, "cosine"))
        second = self._comparable(other)
        size = len(self) * (len(self) - 1) // 2
        if pairs is not None:
            pairs = pairs.to_numpy().tolist() if hasattr(pairs, "to_numpy") else list(pairs)
            rows = self.index([a for a, _ in pairs]), second.index([b for _, b in pairs])
        elif other is not None:
            rows = np.arange(len(self)), other.rows_matching(self, ("the other", "this embedding"))
        else:
            memory.require(size * (16 + 8 * self.dimensions), "all pairs", "pass pairs")
            rows = np.triu_indices(len(self), 1)
        kind = kind or ("centered" if operator == "cosine" else "vectors")
        return pair_features(self.features(kind), second.features(kind), *rows, operator)

    def to_frame(self, kind: str = "vectors") -> pd.DataFrame:
        """`features` as a DataFrame, indexed by label."""
        import pandas as pd

        values = self.features(kind)
        index = pd.Index(self.nodes, name="node", tupleize_cols=False)
        return pd.DataFrame(values, index, write_vectors.dimension_names(values.shape[1]))

    def to_gensim(self, kind: str = "vectors") -> Any:
        """gensim `KeyedVectors` whose keys are the labels as strings, without isolated nodes.

        gensim's cosines are not centred; `kind="centered"` makes them equal `similarity()`.
        """
        keys = label_texts(self.nodes[~self.isolated], "gensim", spaces=True)
        values = self.features(kind)[~self.isolated]
        keyed = optional("gensim.models", "gensim").KeyedVectors(values.shape[1])
        keyed.add_vectors(keys, values)
        return keyed

    def save(self, path: PathLike) -> None:
        """Writes the format that the extension names.

        .npz holds everything. For other programs there are .csv and
        .tsv, .mat, and word2vec text (.emb, .emd, .vec, .w2v, .txt).
        """
        write_vectors.check_embedding_output(path, self.nodes, self.dimensions)
        for_writing(path, "vectors").writer("vectors")(path, self)

    def to_arrays(self) -> dict[str, Array]:
        arrays = {"vectors": self.vectors, "context": self.context, "isolated": self.isolated}
        arrays |= {"loss": self.loss, "settings": store.as_json(self.settings)}
        arrays |= {"node_info": store.as_json(self.node_info)}
        arrays |= {} if self.stability is None else {"stability": self.stability}
        arrays |= {} if self.ordered else {"ordered": np.array(False)}
        return arrays | store.encode_labels("nodes", self.nodes)

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array]) -> Embedding:
        embedding = cls(
            arrays["vectors"],
            arrays["context"],
            distinct_labels(store.decode_labels("nodes", arrays)),
            arrays["isolated"],
            store.dict_from_json(arrays, "settings"),
            arrays["loss"],
            store.dict_from_json(arrays, "node_info"),
            arrays.get("stability"),
            bool(arrays.get("ordered", True)),
        )
        if embedding.loss.ndim != 1 or np.ndim(arrays.get("stability", [])) != 1:
            raise ValueError("loss and stability must be one-dimensional")
        if not embedding.vectors.size:
            raise ValueError("it holds no vectors")
        finite = np.isfinite(embedding.vectors) & np.isfinite(embedding.context)
        if len(faulty := embedding.nodes[~finite.all(axis=1)]):
            notice(f"the stored vectors of {preview(faulty.tolist())} are not finite")
        return embedding

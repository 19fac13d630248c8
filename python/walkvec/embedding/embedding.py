"""The `Embedding` that every method returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from walkvec._support import memory
from walkvec._support.checks import Array, check_choice, check_int, count, preview, show
from walkvec._support.extras import optional
from walkvec._support.files import PathLike
from walkvec.embedding.provenance import Provenance
from walkvec.embedding.search import CosineSearch
from walkvec.embedding.vectors import EDGE_OPERATORS, features, unit_rows
from walkvec.graph.labels import Labelled, distinct_labels, label_array
from walkvec.io import store, write_vectors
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
    """

    vectors: Array
    context: Array
    nodes: Array
    isolated: Array
    settings: dict[str, Any] = field(default_factory=dict)
    loss: Array = field(default_factory=lambda: np.empty(0))
    node_info: dict[str, list[Any]] = field(default_factory=dict)
    stability: Array | None = None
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
        return features(self.vectors, self.context, self.isolated, kind)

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
        self, node: Any, *, top: int = 10, center: bool = True
    ) -> list[tuple[Any, float]]:
        """The `top` nearest other nodes, as (label, similarity), the nearest first."""
        row = self._rows.get(node) or self.index([node])[0]
        if self.isolated[row]:
            raise ValueError(f"{show(node)} is isolated, so no node is near it")
        search = self._search
        if search is None or not search.fits(self.vectors, self.isolated, center):
            search = self._search = CosineSearch(self.vectors, self.isolated, center)
        cosines = search.cosines(self.vectors, row)
        cosines[self.isolated] = cosines[row] = -np.inf
        top = min(check_int("top", top), len(self) - 1 - int(np.count_nonzero(self.isolated)))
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
            memory.require(size * (16 + 12 * self.dimensions), "all pairs", "pass pairs")
            rows = np.triu_indices(len(self), 1)
        kind = kind or ("centered" if operator == "cosine" else "vectors")
        left, right = self.features(kind)[rows[0]], second.features(kind)[rows[1]]
        if operator == "cosine":
            return np.asarray(np.einsum("ij,ij->i", unit_rows(left), unit_rows(right)))
        return EDGE_OPERATORS[operator](left, right)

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

        .npz holds everything and is what `load` opens. For other programs there are .csv and
        .tsv, .mat, and word2vec text (.emb, .emd, .vec, .w2v, .txt).
        """
        write_vectors.check_embedding_output(path, self.nodes, self.dimensions)
        if (form := write_vectors.output_form(path)) == "npz":
            store.write(path, "embedding", self.to_arrays().items())
        else:
            write_vectors.WRITERS[form](path, self)

    def to_arrays(self) -> dict[str, Array]:
        arrays = {"vectors": self.vectors, "context": self.context, "isolated": self.isolated}
        arrays |= {"loss": self.loss, "settings": store.as_json(self.settings)}
        arrays |= {"node_info": store.as_json(self.node_info)}
        arrays |= {} if self.stability is None else {"stability": self.stability}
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
        )
        if embedding.loss.ndim != 1 or np.ndim(arrays.get("stability", [])) != 1:
            raise ValueError("loss and stability must be one-dimensional")
        if not embedding.vectors.size:
            raise ValueError("it holds no vectors")
        return embedding


def load(path: PathLike) -> Embedding:
    """Opens an .npz that `Embedding.save` wrote. Nothing in it is unpickled."""
    with store.reading(path, "embedding") as arrays:
        return Embedding.from_arrays(arrays)


def as_embedding(name: str, value: Any) -> Embedding:
    """An embedding, or the path of a saved one."""
    if isinstance(value, str) or hasattr(value, "__fspath__"):
        return load(value)
    if not isinstance(value, Embedding):
        raise TypeError(f"{name} must be an Embedding or its file, not a {type(value).__name__}")
    return value

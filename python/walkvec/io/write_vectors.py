"""An embedding in other programs' formats, chosen by extension."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Protocol

import numpy as np

from walkvec._support.checks import Array
from walkvec._support.files import PathLike, check_output, replacing
from walkvec._support.threads import slices
from walkvec.io import store
from walkvec.io.formats import for_writing
from walkvec.io.write_tables import label_texts, write_table


class NodeVectors(Protocol):
    """What the writers need of an `Embedding`."""

    vectors: Array
    context: Array
    nodes: Array
    isolated: Array
    loss: Array
    settings: dict[str, Any]
    node_info: dict[str, list[Any]]

    def to_arrays(self) -> dict[str, Array]: ...


def check_embedding_output(path: PathLike, nodes: Array, dimensions: int) -> None:
    """Refuses, before any training, what `path` could not hold."""
    form, size = for_writing(path, "vectors"), 4 * len(nodes) * dimensions
    write = form.writer("vectors")
    check_output(path, size=2 * size)
    if write is as_stored:
        store.encode_labels("nodes", nodes)
    elif write is as_word2vec:
        label_texts(nodes, "word2vec text", spaces=False)
    else:
        label_texts(nodes, f"a {Path(path).suffix} file", spaces=True)
    if write is as_mat and size >= 2**31:
        raise ValueError(f"cannot write {path}: a .mat array holds under 2 GB; use .npz")


def as_stored(path: PathLike, embedding: NodeVectors) -> None:
    store.write(path, "embedding", embedding.to_arrays().items())


def dimension_names(dimensions: int) -> list[str]:
    return [f"dim_{index}" for index in range(dimensions)]


def as_table(path: PathLike, embedding: NodeVectors) -> None:
    vectors = np.ascontiguousarray(embedding.vectors.T)
    columns: dict[str, Any] = {"node": embedding.nodes}
    columns |= {name: values for name, values in embedding.node_info.items() if name != "node"}
    write_table(path, columns | dict(zip(dimension_names(len(vectors)), vectors, strict=True)))


def as_word2vec(path: PathLike, embedding: NodeVectors) -> None:
    import pyarrow as pa
    import pyarrow.compute as pc

    nodes, dimensions = embedding.vectors.shape
    with replacing(path) as file:
        file.write(f"{nodes} {dimensions}\n".encode())
        for rows in slices(nodes, max(1, 2**18 // dimensions)):
            numbers = pa.array(embedding.vectors[rows].ravel()).cast(pa.string())
            offsets = np.arange(0, len(numbers) + 1, dimensions, dtype=np.int32)
            lines = pc.binary_join(pa.ListArray.from_arrays(offsets, numbers), " ").to_pylist()
            labelled = zip(embedding.nodes[rows].tolist(), lines, strict=True)
            file.write("".join(f"{label} {line}\n" for label, line in labelled).encode())


def as_mat(path: PathLike, embedding: NodeVectors) -> None:
    from scipy.io import savemat

    nodes = embedding.nodes
    contents: dict[str, Any] = {
        "vectors": embedding.vectors,
        "context": embedding.context,
        "nodes": np.array(list(map(str, nodes)), object) if nodes.dtype == object else nodes,
        "isolated": embedding.isolated,
        "loss": embedding.loss,
        "settings": str(store.as_json(embedding.settings)),
    }
    with replacing(path) as file:
        savemat(file, contents, oned_as="column")  # type: ignore[arg-type]

"""An embedding in other programs' formats, chosen by extension."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Protocol

import numpy as np

from walkvec._support.checks import Array
from walkvec._support.files import PathLike, check_output, replacing
from walkvec._support.threads import slices
from walkvec.io import store
from walkvec.io.write_tables import label_texts, write_table

_FORMS = {".npz": "npz", ".csv": "table", ".tsv": "table", ".mat": "mat"}
_FORMS |= dict.fromkeys((".emb", ".emd", ".vec", ".w2v", ".txt"), "word2vec")


class NodeVectors(Protocol):
    """What the writers need of an `Embedding`."""

    vectors: Array
    context: Array
    nodes: Array
    isolated: Array
    loss: Array
    settings: dict[str, Any]
    node_info: dict[str, list[Any]]


def output_form(path: PathLike) -> str:
    if form := _FORMS.get(Path(path).suffix.lower()):
        return form
    raise ValueError(f"cannot write {path}: its name must end in one of {', '.join(_FORMS)}")


def check_embedding_output(path: PathLike, nodes: Array, dimensions: int) -> None:
    """Refuses, before any training, what `path` could not hold."""
    form, size = output_form(path), 4 * len(nodes) * dimensions
    check_output(path, size=2 * size)
    if form == "npz":
        store.encode_labels("nodes", nodes)
    else:
        name = "word2vec text" if form == "word2vec" else f"a {Path(path).suffix} file"
        label_texts(nodes, name, spaces=form != "word2vec")
    if form == "mat" and size >= 2**31:
        raise ValueError(f"cannot write {path}: a .mat array holds under 2 GB; use .npz")


def dimension_names(dimensions: int) -> list[str]:
    return [f"dim_{index}" for index in range(dimensions)]


def _write_table(path: PathLike, embedding: NodeVectors) -> None:
    vectors = np.ascontiguousarray(embedding.vectors.T)
    columns: dict[str, Any] = {"node": embedding.nodes}
    columns |= {name: values for name, values in embedding.node_info.items() if name != "node"}
    write_table(path, columns | dict(zip(dimension_names(len(vectors)), vectors, strict=True)))


def _write_word2vec(path: PathLike, embedding: NodeVectors) -> None:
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


def _write_mat(path: PathLike, embedding: NodeVectors) -> None:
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


WRITERS = {"table": _write_table, "word2vec": _write_word2vec, "mat": _write_mat}

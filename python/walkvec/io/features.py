"""Files of node features."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from walkvec._support.files import PathLike
from walkvec.columns.names import has_role, identifies, simplified
from walkvec.graph import as_graph
from walkvec.graph.feature_rows import indexed_by_node
from walkvec.graph.labels import distinct_labels, label_array, typed_labels
from walkvec.io.access import edits_only, file_errors, open_bytes, opener, parser_errors
from walkvec.io.arrays import names_in
from walkvec.io.formats import format_of
from walkvec.io.options import ReadOptions
from walkvec.io.vectors import from_text


def _with_nodes(matrix: Any, arrays: dict[str, Any]) -> Any:
    """As a DataFrame, if another array names the rows."""
    keys = [name for name in arrays if has_role(name.removesuffix("s"), "id", "name", "gene")]
    listed = (np.ravel(arrays[key]) for key in keys)
    if (nodes := next((own for own in listed if len(own) == matrix.shape[0]), None)) is None:
        return matrix
    labels = typed_labels(
        [str(name).removesuffix(".0") for name in names_in(nodes) or nodes.tolist()]
    )
    dense = matrix.toarray() if hasattr(matrix, "toarray") else matrix
    return pd.DataFrame(dense, pd.Index(distinct_labels(labels)))


def from_parquet(path: Path, options: ReadOptions) -> pd.DataFrame:
    with open_bytes(path) as file, parser_errors():
        return pd.read_parquet(file)


def _from_table(path: Path, options: ReadOptions) -> pd.DataFrame:
    fields = from_text(path, options, every_column=True)
    name = fields.get("node_column", "node") or None
    nodes = pd.Index(label_array(fields["nodes"]), tupleize_cols=False, name=name)
    table = pd.DataFrame(np.asarray(fields["vectors"]), nodes, fields.get("columns"))
    others = {n: own for n, own in fields.get("node_info", {}).items() if identifies(n)}
    return pd.concat([pd.DataFrame(others, nodes), table], axis=1) if others else table


def from_gct(path: Path, options: ReadOptions) -> pd.DataFrame:
    """Two lines give the version and the size. GTEx has symbols in the column Description."""
    with opener(path, options)() as file:
        version, sizes = file.readline().split(), file.readline().split()
    if version != ["#1.2"]:
        raise ValueError("it does not start with #1.2, the only version of GCT that is read")
    table = _from_table(path, replace(options, skip_lines=2, header=True))
    if sizes[:1] != [str(len(table))]:
        raise ValueError(f"it has {len(table):,} rows, not the number on line 2")
    # GENCODE lists the genes that X and Y share a second time, without reads.
    return table[~table.index.astype(str).str.endswith("_PAR_Y")]


def stored_features(path: PathLike, encoding: str) -> Any:
    """A matrix, or a DataFrame that keeps every column that names its nodes."""
    with edits_only(), file_errors(path) as file:
        form, options = format_of(file), ReadOptions(encoding=encoding)
        if "features" in form.reads:
            return form.reader("features")(file, options)
        if "arrays" not in form.reads:
            form.reader("text")
            return _from_table(file, options)
        arrays = form.reader("arrays")(file)
        found = {n: own for n, own in arrays.items() if len(getattr(own, "shape", ())) == 2}
        named = {n: own for n, own in found.items() if simplified(n) in ("features", "x")}
        if len(found := named or found) != 1:
            raise ValueError(
                f"it holds {len(found)} matrices; name one 'features', or save it alone"
            )
        return _with_nodes(next(iter(found.values())), arrays)


def read_features(path: PathLike, *, graph: Any = None, encoding: str = "utf-8-sig") -> Any:
    """A DataFrame by node from a table, or the matrix of a file of arrays, in its row order.

    In a table, the columns with ids or names say which node a row is about, and every other holds
    a feature. The first of them is the index or, given a `graph`, the one that has most of its
    nodes. A matrix is by node too if its file also has an array such as "nodes", "ids" or "genes".
    """
    if not isinstance(table := stored_features(path, encoding), pd.DataFrame):
        return table
    with file_errors(path):
        table = indexed_by_node(table, None if graph is None else as_graph(graph))
    return table.rename_axis(None)

"""Which column of a table of features says what node each row is about."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from walkvec._support.checks import preview, show
from walkvec.columns.names import identifies, is_counting, simplified
from walkvec.graph.labels import Labelled, repeated

_VERSIONED = re.compile(r"(ENS[A-Z]*\d+)\.\d+")


def _names_no_nodes(column: Any) -> bool:
    """Whether a column has one value, as a species' id does, or may only number the rows."""
    if column.name is None:
        return bool(column.dtype.kind in "iu")
    counts = simplified(column.name) in ("index", "unnamed0") and is_counting(column.tolist())
    return counts or column.nunique() == 1 < len(column)


def _without_versions(column: Any) -> list[Any]:
    """The column of Ensembl ids without their suffixes, if it has them."""
    if not (len(column) and _VERSIONED.fullmatch(str(column[0]))):
        return []
    return [column.map(lambda label: _VERSIONED.sub(r"\1", str(label)))]


def _best_for(nodes: Labelled, columns: list[Any]) -> Any:
    columns = [*columns, *(bare for own in columns for bare in _without_versions(own))]
    if len(columns) == 1:
        return columns[0]
    rows = [nodes.lookup(own.tolist()) for own in columns]
    matched = [len({*own.tolist()} - {-1}) for own in rows]
    best = matched.index(max(matched))
    for column, own, size in zip(columns, rows, matched, strict=True):
        if (
            size == len(nodes.nodes)
            and ((own != rows[best]) & (own >= 0) & (rows[best] >= 0)).any()
        ):
            raise ValueError(
                f"the features' columns {show(columns[best].name)} and {show(column.name)} both "
                "hold the nodes, in different orders; remove one"
            )
    return columns[best]


def _refuse_hidden_ids(table: Any, nodes: Labelled) -> None:
    """For a table whose only labels are its row numbers."""
    if nodes.nodes.dtype == object or not 2 < len(table) == len(nodes.nodes):
        return
    for name, column in table.iloc[:, :3].items():
        values = column.to_numpy()
        other = values.dtype.kind in "iuf" and (values != table.index).any()
        if other and np.array_equal(np.sort(values), np.sort(nodes.nodes)):
            raise ValueError(
                f"the features' nodes may be their row numbers or the column {show(name)}; "
                "name the right one 'node'"
            )


def indexed_by_node(table: Any, nodes: Labelled | None) -> Any:
    """A DataFrame without its columns of ids and names. The first of them becomes the index.

    Given `nodes`, it is the one that names most of them. Repeated rows of other nodes are dropped.
    """
    import pandas as pd

    ids = [name for name in table.columns if identifies(name)]
    columns = [table.index, *(pd.Index(table[name]) for name in ids)]
    if named := [own for own in columns if not _names_no_nodes(own)]:
        columns = named
    else:
        columns = [own for own in columns if own.is_unique][-1:] or columns[:1]
        if nodes is not None:
            _refuse_hidden_ids(table.drop(columns=ids).set_axis(columns[0]), nodes)
    labels = columns[0] if nodes is None else _best_for(nodes, columns)
    table = table.drop(columns=ids).set_axis(labels)
    if nodes is not None and (twice := labels.duplicated(keep=False)).any():
        table = table[~twice | (nodes.lookup(labels.tolist()) >= 0)]
    if table.index.has_duplicates:
        raise ValueError(
            f"the features have several rows for {preview(repeated(table.index))}; "
            "keep or combine them so that each node has one"
        )
    return table

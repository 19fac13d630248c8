"""Joins a table of names, hemispheres, pairs and networks to a graph's nodes."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from walkvec._support.checks import count, notice, preview, show
from walkvec.columns.names import notice_lookalikes, place_of, simplified, with_role
from walkvec.graph.inputs import RawGraph, reordered
from walkvec.graph.labels import Labelled, difference, distinct_labels, label_array, repeated

NODE_ROLES = ("id", "name", "hemisphere", "pair", "network")
Columns = dict[str, list[Any]]


def _is_table(nodes: Any) -> bool:
    return hasattr(nodes, "columns") or isinstance(nodes, dict)


def _columns(table: Any) -> Columns:
    if getattr(getattr(table, "index", None), "name", None) not in (None, *table):
        table = table.reset_index()
    return {str(name): label_array(values).tolist() for name, values in table.items()}


def with_columns_chosen(
    nodes: Any, id_column: str | int | None, name_column: str | int | None
) -> Any:
    """A node table in which the columns that the user chose are called "id" and "name"."""
    chosen = {role: c for role, c in (("id", id_column), ("name", name_column)) if c is not None}
    if not chosen:
        return nodes
    if not _is_table(nodes):
        raise ValueError(
            f"node_{next(iter(chosen))}_column= applies to a node table, given as nodes="
        )
    columns = _columns(nodes)
    names = list(columns)
    sources = {role: names[place_of(c, names, len(names))] for role, c in chosen.items()}
    return {role: columns[name] for role, name in sources.items()} | {
        f"table_{name}" if name in chosen else name: values
        for name, values in columns.items()
        if name not in sources.values()
    }


def _whole_numbers(values: list[Any]) -> list[Any]:
    """Ids such as 3.0, which a table with a gap saves for 3, as integers."""
    if all(re.fullmatch(r"(0|[1-9]\d*)(\.0+)?", str(value)) for value in values):
        return [int(str(value).partition(".")[0]) for value in values]
    return values


def by_role(columns: Columns, roles: Iterable[str] = NODE_ROLES) -> Columns:
    """The columns, with those that have one of `roles` first and under its name."""
    found, rest = {}, {name: values for name, values in columns.items() if name.strip()}
    for role in roles:
        for name in sorted(with_role(rest, role), key=lambda name: name != role):
            values = _whole_numbers(rest[name]) if role == "id" else rest[name]
            # "label" or "node" is an id if it holds numbers, and a name otherwise.
            if role != "id" or simplified(name).endswith("id") or isinstance(values[0], int):
                found[role] = values
                del rest[name]
                break
    return found | rest


def _by_position(size: int, ids: list[Any] | None, length: int) -> list[int]:
    """A matrix has no ids of its own: its nodes follow the table's ids, or else its lines."""
    if length != size:
        raise ValueError(f"the node table has {length:,} rows, but there are {size:,} nodes")
    if not (ids and isinstance(ids[0], int)):
        return list(range(size))
    places: list[int] = np.argsort(ids).tolist()
    if max(ids) - min(ids) >= size and places != sorted(places):
        raise ValueError(
            "the node table's ids have gaps and are not in order, so it is unclear which "
            "row of the matrix each one is; number them from 0 or from 1"
        )
    return places


def _by_label(labels: list[Any], table: Columns, length: int) -> list[int | None]:
    """The place in the table of each node, or None for a node that it lacks."""
    texts, numbered = list(map(str, labels)), all(isinstance(label, int) for label in labels)
    keys = [table[role] for role in ("id", "name") if role in table]
    key = max(keys, key=lambda key: len({*map(str, key)} & {*texts}))
    exact = {*map(str, key)} == {*texts}
    by_position = numbered and "id" not in table and not exact and not isinstance(key[0], int)
    if by_position:
        first = int(min(labels) > 0)
        key = list(range(first, first + length))
        for name, values in table.items():
            if values != key and {*map(str, values)} == {*texts}:
                raise ValueError(
                    f"the node table may follow its lines or its column {show(name)}; "
                    f"pass node_id_column={show(name)}, or give it a column 'id'"
                )
    if twice := repeated(key):
        raise ValueError(f"the node table repeats {preview(twice)}")
    place = {str(value): number for number, value in enumerate(key)}
    places = [place.get(text) for text in texts]
    lacking = [label for label, number in zip(labels, places, strict=True) if number is None]
    extra = length - len(labels) + len(lacking)
    # One counts from 0 and the other from 1: nearly every id matches, and none is right.
    shifted = lacking and numbered and isinstance(key[0], int) and {min(labels), min(key)} == {0, 1}
    if len(lacking) == len(labels) or shifted or (by_position and (lacking or extra)):
        raise ValueError(
            f"the node table ({length:,} rows) does not fit the graph's {len(labels):,} nodes; "
            + difference(labels, key, ("the graph", "the table"))
            + ("; number both from 0 or both from 1" if shifted else "")
            + ("; name the table's ids with node_id_column=" if len(lacking) == len(labels) else "")
        )
    if lacking:
        notice(f"the node table lacks {count(len(lacking), 'node')}: {preview(lacking)}")
    if extra:
        notice(f"left out {count(extra, 'row')} of the node table that the graph lacks")
    return places


def _with_table(raw: RawGraph, table: Any) -> RawGraph:
    """Names become the labels if they all differ. Other columns go to `node_info`."""
    columns = _columns(table)
    if len(lengths := {len(values) for values in columns.values()}) > 1 or not any(lengths):
        raise ValueError("the columns of the node table are empty or differ in length")
    columns = by_role(columns)
    if not columns.keys() & {"id", "name"}:
        raise ValueError(
            f"the node table has no column 'id' or 'name' among {preview(table, 10)}; "
            "choose them with node_id_column= and node_name_column="
        )
    labels, length = raw.labels, lengths.pop()
    index = getattr(table, "index", np.empty(0)).tolist()
    if labels is not None and "id" not in columns and {*index} == {*labels.tolist()}:
        columns = columns if {*columns["name"]} == {*index} else {"id": index} | columns
    if twice := repeated(columns.get("id", [])):
        raise ValueError(f"the node table repeats the ids {preview(twice)}")
    # A lookup table starts with the voxels that belong to no region.
    first = [str(columns.get(role, [""])[0]).lower() for role in ("id", "name")]
    background = first[0] == "0" and first[1] in ("unknown", "background", "???", "none")
    if background and (length == raw.edges.size + 1 or (labels is not None and 0 not in labels)):
        columns, length = {name: values[1:] for name, values in columns.items()}, length - 1
    if labels is None:
        places: list[Any] = _by_position(raw.edges.size, columns.get("id"), length)
    elif [*columns] == ["name"] and not raw.ordered and {*columns["name"]} == {*labels.tolist()}:
        return with_nodes(raw, columns["name"])
    else:
        places = _by_label(labels.tolist(), columns, length)
    info = {n: [None if p is None else own[p] for p in places] for n, own in columns.items()}
    notice_lookalikes(info.get("network", []), "the networks")
    names = info.get("name")
    if names is not None and not {None, ""} & {*names} and not repeated(names):
        labels = label_array(info.pop("name"))
        if "id" not in info and raw.labels is not None and not np.array_equal(labels, raw.labels):
            info = {"id": raw.labels.tolist()} | info
    else:
        if twice := repeated(filter(None, names or [])):
            notice(
                f"some node names repeat ({preview(twice, 3)}), so nodes keep their ids; "
                "node_info has the names"
            )
        elif "" in (names or []):
            notice("some node names are missing, so nodes keep their ids; node_info has the names")
        ids = info.pop("id", None)
        labels = label_array(ids) if labels is None and ids else labels
    return replace(raw, labels=labels, node_info=raw.node_info | info)


def with_nodes(raw: RawGraph, nodes: Iterable[Any]) -> RawGraph:
    """Applies `Graph`'s `nodes`: a table, the labels of a matrix, or an order of the labels."""
    if _is_table(nodes):
        return _with_table(raw, nodes)
    if raw.labels is None:
        return replace(raw, labels=distinct_labels(nodes, raw.edges.size))
    wanted = Labelled()
    wanted.nodes = distinct_labels(nodes)
    numbers = wanted.find(raw.labels)
    if (numbers < 0).any():
        mismatch = difference(raw.labels, wanted.nodes, ("the graph", "nodes"))
        raise ValueError(
            f"the input has labels of its own ({preview(raw.labels, 3)}), "
            f"and nodes must list them all; {mismatch}"
        )
    return reordered(raw, numbers, wanted.nodes)

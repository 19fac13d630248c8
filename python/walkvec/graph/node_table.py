"""Joins a table of names, hemispheres, pairs and networks to a graph's nodes."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

import numpy as np

from walkvec._support.checks import notice, preview
from walkvec.graph.inputs import RawGraph, simplified
from walkvec.graph.labels import difference, label_array, repeated

# The column names that stand for each role, the likeliest first.
_ROLES = {
    "id": [
        "id", "(node|roi|region|label|gene|stringprotein)id", "index", "roi", "node", "number",
        "label",
    ],
    "name": [
        "name", "(node|roi|region|label|gene|preferred)name", "fulllabel", "labels?", "region",
        "structure", "symbol", "roi", "node", "names|regions|nodes",
    ],
    "hemisphere": ["hemisphere", "hemi", "side"],
    "pair": ["pair", "pairid", "homolog(ue)?"],
    "network": ["network", ".*networks?|.*nets|yeo.*", "system|module|community|lobe"],
}  # fmt: skip


def is_column_name(text: str) -> bool:
    return any(re.fullmatch("|".join(patterns), simplified(text)) for patterns in _ROLES.values())


def _whole_numbers(values: list[Any]) -> list[Any]:
    """Ids such as 3.0, which a table with a gap saves for 3, as integers."""
    if all(re.fullmatch(r"(0|[1-9]\d*)(\.0+)?", str(value)) for value in values):
        return [int(str(value).partition(".")[0]) for value in values]
    return values


def _by_role(table: Any) -> dict[str, list[Any]]:
    columns = {str(name): label_array(values).tolist() for name, values in table.items()}
    roles = {}
    for role, patterns in _ROLES.items():
        for pattern in patterns:
            name = next((n for n in columns if re.fullmatch(pattern, simplified(n))), None)
            if name is None:
                continue
            values = _whole_numbers(columns[name]) if role == "id" else columns[name]
            # "label" or "node" is an id if it holds numbers, and a name otherwise.
            if role != "id" or pattern.endswith("id") or isinstance(values[0], int):
                roles[role] = values
                del columns[name]
                break
    if not roles.keys() & {"id", "name"}:
        raise ValueError(
            f"the node table needs a column 'id' or 'name'; it has {preview(table, 10)}"
        )
    if len({len(values) for values in (*roles.values(), *columns.values())}) > 1:
        raise ValueError("the columns of the node table differ in length")
    return roles | {name: values for name, values in columns.items() if name.strip()} | roles


def _table_rows(raw: RawGraph, table: dict[str, list[Any]]) -> list[int]:
    """The table's row for each node."""
    size, ids = raw.edges.size, table.get("id")
    length = len(next(iter(table.values())))
    if ids and (twice := repeated(ids)):
        raise ValueError(f"the node table repeats the ids {preview(twice)}")
    labels = list(range(size)) if raw.labels is None else raw.labels.tolist()
    numbered = all(isinstance(label, int) for label in labels)
    if raw.labels is None:  # a matrix has no ids of its own: its rows follow the table's ids
        if length != size:
            raise ValueError(f"the node table has {length:,} rows, but there are {size:,} nodes")
        if ids and isinstance(ids[0], int):
            rows = np.argsort(ids).tolist()
            if max(ids) - min(ids) >= size and rows != labels:
                raise ValueError(
                    "the node table's ids have gaps and are not in order, so it is unclear which "
                    "row of the matrix each one is; number them from 0 or from 1"
                )
            return list(rows)
        return labels
    keys = [values for values in (ids, table.get("name")) if values]
    if ids is None and numbered:
        first = int(min(labels) > 0)
        keys.append(list(range(first, first + length)))
    texts = list(map(str, labels))
    for key in keys:
        place = {str(value): row for row, value in enumerate(key)}
        if length == size and place.keys() == set(texts):
            return [place[text] for text in texts]
    closest = max(keys[::-1] if ids is None else keys, key=lambda key: len({*key} & {*labels}))
    mismatch = difference(labels, closest, ("the graph", "the table"))
    raise ValueError(
        f"the node table ({length:,} rows) does not cover the graph's {size:,} nodes exactly; "
        + (mismatch or f"it repeats {preview(repeated(closest))}")
    )


def with_node_table(raw: RawGraph, table: Any) -> RawGraph:
    """Names become the labels if they all differ. Other columns go to `node_info`."""
    columns = _by_role(table)
    # A lookup table starts with the voxels that belong to no region.
    first = [str(columns.get(role, [""])[0]).lower() for role in ("id", "name")]
    background = first[0] == "0" and first[1] in ("unknown", "background", "???", "none")
    if background and len(columns["id"]) == raw.edges.size + 1:
        columns = {name: values[1:] for name, values in columns.items()}
    rows = _table_rows(raw, columns)
    info = {name: [values[row] for row in rows] for name, values in columns.items()}
    labels, names = raw.labels, info.get("name")
    if names is not None and not (twice := repeated(names)) and "" not in names:
        labels = label_array(info.pop("name"))
    else:
        if names is not None:
            fault = f"repeat ({preview(twice, 3)})" if twice else "are missing"
            notice(f"some node names {fault}, so nodes keep their ids; node_info has the names")
        ids = info.pop("id", None)
        labels = label_array(ids) if labels is None and ids else labels
    return replace(raw, labels=labels, node_info=raw.node_info | info)

"""Types of nodes and edges as small numbers, and which of them meet."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from walkvec._support.checks import Array, show
from walkvec.columns.names import notice_lookalikes, place_of, suggestion
from walkvec.graph.edges import Edges
from walkvec.graph.labels import Labelled, label_array, sorting_order

_MOST_PREFIXES = 50


class Codes(NamedTuple):
    codes: Array
    names: tuple[Any, ...]
    """In sorted order. None stands for a type that is missing."""


def _is_missing(name: Any) -> bool:
    return name is None or (name != name) is not False or name == ""  # NaN, and pandas' NA


def encoded(values: Iterable[Any]) -> Codes:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise TypeError(f"types must be a list with one for each, not {show(values)}")
    if getattr(getattr(values, "dtype", None), "kind", "O") in "iubU":
        distinct, codes = np.unique(np.asarray(values), return_inverse=True)
        return Codes(codes.astype(np.int32), tuple(distinct.tolist()))
    listed = values.tolist() if hasattr(values, "tolist") else list(values)
    plain = {
        own: label_array([own]).tolist()[0] for own in dict.fromkeys(listed) if not _is_missing(own)
    }
    known = label_array(list(dict.fromkeys(plain.values())))
    names = known[sorting_order(known)].tolist()
    place = {name: code for code, name in enumerate(names)}
    codes = np.full(len(listed), len(names), np.int32)
    if plain:
        lookup = {own: place[name] for own, name in plain.items()}
        codes = np.fromiter(map(lookup.get, listed, codes.tolist()), np.int32, len(listed))
    return Codes(codes, (*names, *[None] * bool((codes == len(names)).any())))


def with_types(edges: Edges, values: Any) -> Edges:
    codes, relations = encoded(values)
    if codes.shape != edges.sources.shape:
        raise ValueError(f"there are {len(edges.sources):,} edges, but {codes.size:,} edge types")
    notice_lookalikes(relations, "the edge types")
    return edges._replace(types=codes, relations=relations)


def node_codes(nodes: Labelled) -> Codes:
    """Nodes without types are all of one, None."""
    if (types := nodes.node_types) is None:
        return Codes(np.zeros(len(nodes.nodes), np.int32), (None,))
    return encoded(types)


def with_node_types(nodes: Labelled, given: Any) -> dict[str, list[Any]]:
    """The node table, with `Graph`'s `node_types` as its column "type"."""
    if isinstance(given, str):
        if not (names := list(nodes.node_info)):
            raise ValueError(
                f"node_types={show(given)} chooses a column of a table, given as nodes="
            )
        values = nodes.node_info[names[place_of(given, names, len(names))]]
    else:
        values = nodes.in_node_order(given, "node_types")
    codes, types = encoded(values)
    notice_lookalikes(types, "the node types")
    return nodes.node_info | {"type": np.fromiter(types, object)[codes].tolist()}


def with_prefixed_types(nodes: Labelled) -> dict[str, list[Any]]:
    """The node table, with the types in ids such as Gene::7157, if every node has such an id."""
    ids = nodes.node_info.get("id", nodes.nodes)
    if not all(isinstance(own, str) and "::" in own[1:] for own in ids):
        return nodes.node_info
    types = [own.partition("::")[0] for own in ids]
    # Fusion genes are written so too, but few of them share a prefix.
    shared = 1 < len({*types}) <= min(_MOST_PREFIXES, len(types) / 2)
    return nodes.node_info | ({"type": types} if shared else {})


def folded(name: Any) -> str:
    """Without letter case, and what separates words. A sign, as in CD4+ and CD4-, stays."""
    return re.sub(r"(?<=\w)[ _.-]+(?=[^\W_])", "", str(name).strip().casefold())


def find_code(name: Any, names: Sequence[Any]) -> int | None:
    """The place of a name as it was typed: exactly, or else as `folded`."""
    for spelled in (str, folded):
        places = [place for place, own in enumerate(names) if spelled(own) == spelled(name)]
        if places and spelled(name):
            return places[0] if len(places) == 1 else None
    return None


def code_of(name: Any, names: Sequence[Any], kind: str) -> int:
    """`kind` is "node" or "edge"."""
    if not any(own is not None for own in names):
        raise ValueError(f"there is no {kind} type {show(name)}: the {kind}s have no types")
    if (code := find_code(name, names)) is None:
        raise ValueError(
            f"there is no {kind} type {show(name)}; {suggestion(name, names, 'types')}"
        )
    return code


def of_type(nodes: Labelled, name: Any) -> Array:
    """Whether each node is of that type."""
    codes, names = node_codes(nodes)
    matches: Array = codes == code_of(name, names, "node")
    return matches


@dataclass(frozen=True)
class Schema:
    """The kinds of edge that occur. A kind is a source's type, a relation and a target's type."""

    nodes: Codes
    relations: tuple[Any, ...]
    """(None,) if the edges have no types."""
    kinds: Array
    """Those three codes, in a row for each kind."""
    kind_of_edge: Array
    loops: Array
    """The number of self-loops of each kind."""

    @classmethod
    def of(cls, graph: Labelled, edges: Edges, nodes: Codes | None = None) -> Schema:
        """`nodes` stands in for the graph's own types."""
        nodes, relations = nodes or node_codes(graph), edges.relations or (None,)
        shape = len(nodes.names), len(relations), len(nodes.names)
        # Narrow numbers make each pass over the edges several times quicker.
        codes = nodes.codes.astype(narrow := np.min_scalar_type(size := math.prod(shape)))
        keys = (codes * narrow.type(shape[1] * shape[2])).take(edges.sources)
        keys += codes.take(edges.targets)
        if edges.types is not None:
            keys += edges.types.astype(narrow) * narrow.type(shape[2])
        if size <= 4 * len(keys):  # a table is quicker than sorting
            keys, present = keys.astype(np.intp), np.zeros(size, bool)
            present[keys] = True
            distinct, numbers = (
                np.flatnonzero(present),
                (present.cumsum() - 1).astype(narrow).take(keys),
            )
        else:
            distinct, numbers = np.unique(keys.astype(np.int64), return_inverse=True)
        loops = np.bincount(numbers[edges.sources == edges.targets], minlength=len(distinct))
        return cls(
            nodes, relations, np.column_stack(np.unravel_index(distinct, shape)), numbers, loops
        )

    def has_kind(self, kinds: Array) -> Array:
        """Whether each edge is of a kind for which `kinds` is true."""
        if len(chosen := np.flatnonzero(kinds).tolist()) > 16:
            return np.asarray(kinds[self.kind_of_edge])
        return np.asarray(np.any([self.kind_of_edge == kind for kind in chosen], axis=0))

    def rows(self, directed: bool) -> list[tuple[Any, Any, Any, int]]:
        """Each kind's names and its number of edges, by relation. Undirected ones come once."""
        sizes, (sources, relations, targets) = np.bincount(self.kind_of_edge), self.kinds.T
        if not directed:
            sizes = np.where(
                sources == targets, (sizes + self.loops) // 2, sizes * (sources < targets)
            )
        names = self.nodes.names
        return [
            (names[sources[k]], self.relations[relations[k]], names[targets[k]], int(sizes[k]))
            for k in np.argsort(relations, kind="stable")
            if sizes[k]
        ]

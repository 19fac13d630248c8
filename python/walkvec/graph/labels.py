"""Node labels: storing, sorting and finding them."""

from __future__ import annotations

import operator
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from walkvec._support.checks import Array, preview, show
from walkvec.columns.names import first_with_role, suggestion

_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,30}")
_REQUIRED = object()


def is_plain_integer(text: str) -> bool:
    return bool(_PLAIN_INTEGER.fullmatch(text))


def typed_labels(texts: list[str]) -> list[Any]:
    """Integers if every label is a plain one. Otherwise they stay as typed, like 007 and 1e5."""
    return list(map(int, texts)) if all(map(_PLAIN_INTEGER.fullmatch, texts)) else texts


def _plain(label: Any) -> Any:
    if isinstance(label, tuple):
        return tuple(map(_plain, label))
    return label.item() if isinstance(label, np.generic) else label


def label_array(labels: Iterable[Any]) -> Array:
    """A read-only array: int64 if every label is such an integer, else Python objects."""
    if isinstance(labels, str | bytes | set | frozenset) or not isinstance(labels, Iterable):
        raise TypeError(f"node labels must be a sequence, not a {type(labels).__name__}")
    if isinstance(labels, np.ndarray) and labels.ndim != 1:
        raise ValueError(f"node labels must be one-dimensional, not of shape {labels.shape}")
    if isinstance(labels, np.ndarray) and labels.dtype.kind == "i":
        array = labels.astype(np.int64)
    else:
        values = labels.tolist() if isinstance(labels, np.ndarray) else list(labels)
        if not set(map(type, values)) <= {str, int}:
            values = list(map(_plain, values))
        small_integers = all(type(value) is int and abs(value) < 2**63 for value in values)
        array = np.fromiter(values, np.int64 if small_integers else object, len(values))
    array.flags.writeable = False
    return array


def repeated(labels: Iterable[Any]) -> list[Any]:
    return [label for label, times in Counter(labels).items() if times > 1]


def distinct_labels(labels: Iterable[Any], expected: int | None = None) -> Array:
    array = label_array(labels)
    if expected is not None and len(array) != expected:
        raise ValueError(f"there are {expected:,} nodes but {len(array):,} labels")
    if len(set(array.tolist())) < len(array):
        raise ValueError(f"node labels must differ, but these repeat: {preview(repeated(array))}")
    return array


def _rank(label: Any) -> tuple[Any, ...]:
    """Orders labels of mixed types: numbers, then strings, then tuples, then the rest."""
    if isinstance(label, tuple):
        return 2, tuple(map(_rank, label))
    if isinstance(label, int | float | str):
        return int(isinstance(label, str)), label
    return 3, repr(label)


def sorting_order(labels: Array) -> Array:
    if labels.dtype != object:
        return np.argsort(labels, kind="stable")
    values = labels.tolist()
    keys = values if set(map(type, values)) == {str} else list(map(_rank, values))
    if all(map(operator.le, keys, keys[1:])):
        return np.arange(len(keys))
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), dtype=np.intp)


def sorted_union(groups: Iterable[Array]) -> Array:
    union = label_array(list({label for group in groups for label in group.tolist()}))
    return label_array(union[sorting_order(union)])


def difference(first: Iterable[Any], second: Iterable[Any], names: tuple[str, str]) -> str:
    """Says which labels are on one side only. Empty if the two hold the same labels."""
    sides = dict.fromkeys(first), dict.fromkeys(second)
    parts = []
    for own, other, name in zip(sides, sides[::-1], names, strict=True):
        if alone := [label for label in own if label not in other]:
            parts.append(f"only in {name}: {preview(alone)}")
    return "; ".join(parts)


def _folded(name: Any) -> str:
    return unicodedata.normalize("NFKC", str(name)).casefold()


class Labelled:
    """Anything whose row i is the node `nodes[i]`."""

    nodes: Array
    node_info: dict[str, list[Any]]
    ordered: bool

    @cached_property
    def _rows(self) -> dict[Any, int]:
        return dict(zip(self.nodes.tolist(), range(len(self.nodes)), strict=True))

    @property
    def node_types(self) -> Array | None:
        """Each node's type, in row order: the node table's `type`, `kind` or `category`."""
        if (name := first_with_role(sorted(self.node_info, key="type".__ne__), "type")) is None:
            return None
        return np.fromiter(self.node_info[name], object, len(self.nodes))

    def _spellings(self) -> list[list[Any]]:
        """The labels, then the ids and the names that a node table gave."""
        info = getattr(self, "node_info", {})
        return [self.nodes.tolist(), *(info[key] for key in ("id", "name") if key in info)]

    @cached_property
    def _rising_integers(self) -> bool:
        nodes = self.nodes
        return nodes.dtype == np.int64 and len(nodes) > 0 and bool((nodes[1:] > nodes[:-1]).all())

    def find(self, labels: Iterable[Any]) -> Array:
        """The row of each label, or -1 for a label that is not a node."""
        if isinstance(labels, np.ndarray) and labels.dtype.kind == "i" and self._rising_integers:
            last = len(self.nodes) - 1  # a dict of millions of labels is slow to build and to ask
            without_gaps = self.nodes[0] == 0 and self.nodes[last] == last
            places = np.asarray(labels if without_gaps else self.nodes.searchsorted(labels), int)
            places = places.clip(0, last)
            return np.where(self.nodes[places] == labels, places, -1).astype(np.int32)
        values = labels.tolist() if isinstance(labels, np.ndarray) else labels
        return np.array([self._rows.get(label, -1) for label in values], dtype=np.int32)

    def lookup(self, names: Iterable[Any], *, any_case: bool = False) -> Array:
        """As `find`, but a file's "7" is the node 7, and a node's id or name will do too.

        A name that several nodes share finds none of them.
        """
        given = names if isinstance(names, np.ndarray) else None
        names = list(names) if given is None else given.tolist()
        if self.nodes.dtype != object and any(isinstance(n, bool | np.bool_) for n in names[:1]):
            raise TypeError("True and False are no nodes; for a mask, pass nodes[mask]")
        rows = self.find(names if given is None else given)
        for spelled in (str, _folded) if any_case else (str,):
            for spellings in self._spellings() if (rows < 0).any() else []:
                known: dict[str, int] = {}
                for row, text in enumerate(map(spelled, spellings)):
                    known[text] = -1 if text in known or spellings[row] in (None, "") else row
                for place in np.flatnonzero(rows < 0).tolist():
                    rows[place] = known.get(spelled(names[place]), -1)
        return rows

    def index(self, labels: Any) -> Any:
        """The row of one node, or an array of rows for a list. Each is a label, an id or a name."""
        single = isinstance(labels, str) or not isinstance(labels, Iterable)
        single = single or (isinstance(labels, tuple) and labels in self._rows)
        wanted = [labels] if single else labels if isinstance(labels, np.ndarray) else list(labels)
        rows = self.lookup(wanted)
        if unknown := [wanted[place] for place in np.flatnonzero(rows < 0)]:
            for key, verb in (("name", "are named"), ("id", "have the id")):
                names = getattr(self, "node_info", {}).get(key, [])
                if shared := [
                    row for row, name in enumerate(names) if str(name) == str(unknown[0])
                ]:
                    types = [self.node_info.get("type", names)[row] for row in shared]
                    raise ValueError(
                        f"several nodes {verb} {show(unknown[0])}; "
                        f"choose among {preview(self.nodes[shared])}"
                        + f", of the types {preview(types)}"
                        * ("type" in self.node_info)
                    )
            choices = (name for own in self._spellings() for name in own if name is not None)
            nearest = suggestion(unknown[0], choices, "nodes")
            raise ValueError(f"no such node: {preview(unknown)}; {nearest}")
        return int(rows[0]) if single else rows

    def rows_matching(self, other: Labelled, names: tuple[str, str]) -> Array:
        """This object's row for each node of `other`, which must have the same nodes."""
        every = np.arange(len(self.nodes))
        if np.array_equal(self.nodes, other.nodes):
            return every
        if np.array_equal(np.sort(rows := self.lookup(other.nodes)), every):
            return rows
        back = other.lookup(self.nodes)
        if np.array_equal(np.sort(back), np.arange(len(other.nodes))):
            return np.argsort(back)
        # Either side may know the other's nodes by their ids or names.
        own = np.setdiff1d(every[back < 0], rows)
        others = np.setdiff1d(np.flatnonzero(rows < 0), back)
        mismatch = difference(self.nodes[own].tolist(), other.nodes[others].tolist(), names)
        raise ValueError(f"the nodes differ; {mismatch}")

    def in_node_order(self, values: Any, argument: str, default: Any = _REQUIRED) -> list[Any]:
        """A value for each node: by label from a mapping, Series or DataFrame, else as listed."""
        if hasattr(values, "columns") and values.shape[1] == 1:
            values = values.iloc[:, 0]
        if hasattr(values, "columns"):
            pairs = list(zip(values.index, values.to_numpy(), strict=True))
        elif hasattr(values, "items"):
            pairs = list(values.items())
        elif len(listed := list(values)) == len(self.nodes):
            return listed
        else:
            raise ValueError(
                f"there are {len(self.nodes):,} nodes but {len(listed):,} values in {argument}"
            )
        rows = self.lookup([label for label, _ in pairs]).tolist()
        if twice := repeated(row for row in rows if row >= 0):
            raise ValueError(f"{argument} has several values for {preview(self.nodes[twice])}")
        given = {row: value for row, (_, value) in zip(rows, pairs, strict=True) if row >= 0}
        lacking = [row for row in range(len(self.nodes)) if row not in given]
        if lacking and (default is _REQUIRED or not given):
            raise ValueError(
                f"{argument} is matched by label ({preview((label for label, _ in pairs), 3)}), "
                f"and has no value for {preview(self.nodes[lacking])}; a list is taken in row order"
            )
        return [given.get(row, default) for row in range(len(self.nodes))]

    def require_order(self, what: str) -> None:
        """Before `what`, which names no nodes, is paired with these by position."""
        if not self.ordered:
            raise ValueError(
                f"{what} has no node names, and the order of the nodes ({preview(self.nodes, 3)}) "
                "may not be its order; name its rows, or list the nodes in its order as nodes="
            )

    def columns_of(self, rows: Iterable[int], prefix: str = "") -> dict[str, list[Any]]:
        """The node table's columns for these rows, to stand beside a result."""
        rows = list(rows)
        return {f"{prefix}{n}": [own[row] for row in rows] for n, own in self.node_info.items()}

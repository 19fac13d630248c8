"""How a grown graph's nodes correspond to an embedding's, and the checks that they do."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from walkvec._support.checks import Array, count, notice, preview
from walkvec.embedding.agreement import LEAST_AUC, edge_auc
from walkvec.embedding.embedding import Embedding
from walkvec.embedding.provenance import name_value_list
from walkvec.graph import Graph
from walkvec.graph.labels import distinct_labels

ADDED = "added"
"""The column of the node table that numbers the extension in which a node came; 0 is none."""

# Options of the graph that must be as they were, and those that may suit one file but not the next.
_DECISIVE = "directed", "transform"
_REPEATED = (
    "duplicates", "negative_weights", "density", "self_loops", "largest_component", "transpose",
    "weight",
)  # fmt: skip


@dataclass(frozen=True)
class Match:
    """Arrays here have a value for each node of the graph."""

    embedding: Embedding
    graph: Graph
    rows: Array
    """The node's row in the embedding, or -1."""

    @property
    def new(self) -> Array:
        return self.rows < 0

    @property
    def known(self) -> Array:
        """Whether the node has vectors."""
        known: Array = ~self.new & ~self.embedding.isolated[self.rows]
        return known

    @property
    def lost(self) -> Array:
        """The rows of the embedding that the graph lacks."""
        return np.setdiff1d(np.arange(len(self.embedding)), self.rows)

    def table(self) -> Array:
        """W and W', with zeros for the new nodes."""
        table = np.stack([self.embedding.vectors[self.rows], self.embedding.context[self.rows]])
        table[:, self.new] = 0
        return table

    def _node_info(self, rows: list[int], number: int) -> dict[str, list[Any]]:
        old, own = self.embedding.node_info, self.graph.node_info
        info = {
            name: [values[row] if row >= 0 else None for row in rows]
            for name, values in old.items()
        }
        for name, values in own.items():
            column = info.setdefault(name, [None] * len(rows))
            for place, value in enumerate(values):
                column[place] = column[place] if value in (None, "") else value
        if number > 1 or ADDED not in info:  # a user's column of that name is left alone
            earlier = info.get(ADDED, [0] * len(rows))
            if all(isinstance(v, int) for v, row in zip(earlier, rows, strict=True) if row >= 0):
                info[ADDED] = [
                    v if row >= 0 else number for v, row in zip(earlier, rows, strict=True)
                ]
        return info

    def result(self, table: Array, done: Array, record: dict[str, Any]) -> Embedding:
        old, lost = self.embedding, self.lost
        rows = np.append(self.rows, lost)
        # An old node keeps its label, even if this graph calls it by its id or name.
        labels, own = old.nodes.tolist(), self.graph.nodes.tolist()
        nodes = [own[place] if row < 0 else labels[row] for place, row in enumerate(rows.tolist())]
        records = [*old.settings.get("extensions", []), record]
        stability = None
        if old.stability is not None:
            stability = old.stability[rows]
            stability[np.flatnonzero(self.new | done)] = np.nan
        return Embedding(
            np.vstack([table[0], old.vectors[lost]]),
            np.vstack([table[1], old.context[lost]]),
            distinct_labels(nodes),
            np.append(~(self.known | done), old.isolated[lost]),
            old.settings | {"extensions": records},
            old.loss.copy(),
            self._node_info(rows.tolist(), len(records)),
            stability,
            self.graph.ordered and not len(lost),
        )


def graph_options(embedding: Embedding) -> dict[str, Any]:
    """The options with which a grown graph is to be read, as the embedding's own was."""
    stored = embedding.provenance.graph or {}
    return {name: stored[name] for name in _DECISIVE + _REPEATED if name in stored}


def _as_stored(embedding: Embedding, graph: Any) -> Graph:
    stored = graph_options(embedding)
    if not isinstance(graph, Graph):
        return Graph(graph, **stored)
    if "weight" in stored and graph.weights is not None:
        raise ValueError("the embedding's graph was read with weight=None; read this one so too")
    if "weight" in graph.settings and "weighted" in (embedding.provenance.graph or {}):
        raise ValueError("the embedding's graph had weights; read this one without weight=None")
    own = graph.origin()
    if stored and (differing := [n for n in _DECISIVE if own.get(n) != stored.get(n)]):
        before, now = (name_value_list({n: s.get(n) for n in differing}) for s in (stored, own))
        raise ValueError(f"the embedding's graph had ({before}), and this one has ({now})")
    return graph


def matched(embedding: Embedding, graph: Any) -> Match:
    graph = _as_stored(embedding, graph)
    rows, back = embedding.lookup(graph.nodes), graph.lookup(embedding.nodes)
    # Either side may know the other's nodes by their ids or names.
    unseen = np.setdiff1d(np.flatnonzero(back >= 0), rows)
    unseen = unseen[rows[back[unseen]] < 0]
    rows[back[unseen]] = unseen
    if (twice := (rows >= 0) & (np.bincount(rows + 1)[rows + 1] > 1)).any():
        raise ValueError(f"some of {preview(graph.nodes[twice])} are one node of the embedding")
    match = Match(embedding, graph, rows)
    if not match.known.any():
        raise ValueError(
            f"no label of the embedding ({preview(embedding.nodes, 3)}) matches a node of the "
            f"graph ({preview(graph.nodes, 3)})"
        )
    edges, trained = graph.edges(), int((~embedding.isolated).sum())
    between = match.known[edges.sources] & match.known[edges.targets]
    present = len(np.union1d(edges.sources[between], edges.targets[between]))
    if 2 * present < trained:
        raise ValueError(
            f"only {present:,} of the embedding's {trained:,} nodes have an edge to another of "
            "them in this graph; give the whole graph, with its old edges as well as the new"
        )
    if len(lost := embedding.nodes[match.lost]):
        notice(
            f"the graph lacks {count(len(lost), 'old node')}, whose vectors are kept in the last "
            f"rows: {preview(lost)}"
        )
    return match


def require_fitting_edges(match: Match, *, by_context: bool) -> None:
    """Refuses a graph whose edges between old nodes score no better than other pairs.

    Renumbered nodes still match by label, and would give vectors that look fine and mean nothing.
    """
    vectors, context = match.table()
    auc = edge_auc(match.graph, match.known, vectors, context if by_context else None)
    if auc < LEAST_AUC:
        other = "" if by_context else ", or the method may not put neighbours close together"
        raise ValueError(
            f"the embedding does not fit this graph: it tells edges between old nodes from other "
            f"pairs with an AUC of {auc:.2f}; the nodes may be numbered differently{other}"
        )

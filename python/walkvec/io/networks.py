"""GraphML, GML and GEXF, parsed by NetworkX."""

from __future__ import annotations

import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from walkvec._support.extras import optional
from walkvec.columns.edges import AUTOMATIC, choose_weight
from walkvec.graph import objects
from walkvec.graph.edges import Edges
from walkvec.graph.inputs import RawGraph, reordered
from walkvec.graph.labels import label_array, repeated, typed_labels
from walkvec.graph.node_table import NODE_ROLES, by_role
from walkvec.io.access import open_bytes, opener, parser_errors
from walkvec.io.options import ReadOptions, choose
from walkvec.io.text import read_pieces


def _flat(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """A node's plain attributes, and the position that GML's graphics or GEXF's viz give it."""
    drawn = attributes.get("graphics") or attributes.get("viz")
    drawn = drawn.get("position", drawn) if isinstance(drawn, dict) else {}
    plain = {name: v for name, v in attributes.items() if isinstance(v, str | int | float)}
    return {axis: drawn[axis] for axis in "xyz" if axis in drawn} | plain


def labelled(
    edges: Edges,
    ids: list[str],
    nodes: Sequence[Mapping[str, Any]],
    directed: bool,
    *,
    numbered: bool,
) -> RawGraph:
    """The graph of a file's `nodes`. Distinct names replace `ids` that are just `numbered`."""
    nodes = list(map(_flat, nodes))
    keys = dict.fromkeys(key for node in nodes for key in node)
    info = by_role({key: [node.get(key) for node in nodes] for key in keys}, NODE_ROLES[1:])
    labels, names = ids, [str(name) for name in info.get("name", [None]) if name is not None]
    if len(names) == len(ids) and (names == ids or (numbered and not repeated(names))):
        labels = names
        del info["name"]
    typed = label_array(typed_labels(labels))
    # Repeats in a file follow the rule for edge lists, whichever way round they are written.
    raw = RawGraph(edges if directed else edges.upward(), typed, True, directed, node_info=info)
    if typed.dtype == object:
        return replace(raw, ordered=labels == [f"n{number}" for number in range(len(ids))])
    return reordered(raw, np.argsort(np.argsort(typed)), label_array(np.sort(typed)))


def _converted(graph: Any, options: ReadOptions, form: str) -> RawGraph:
    ends, attributes = objects.networkx_parts(graph)
    if defaults := {
        key: v for key, v in graph.graph.get("edge_default", {}).items() if v is not None
    }:
        attributes = [{**defaults, **own} for own in attributes]
    weight = options.weight
    if weight == AUTOMATIC:
        numeric = [n for n in objects.numeric_attributes(attributes) if n != options.edge_types]
        weight = choose_weight(numeric, refuse_several=True)
    elif weight == "weight" and attributes and not any("weight" in own for own in attributes):
        raise ValueError("no edge has the attribute 'weight'")
    edges, ids = (
        objects.attributed_edges(len(graph), ends, attributes, weight, options.edge_types),
        list(map(str, graph)),
    )
    if repeated(ids):
        raise ValueError(f"several nodes have the id {repeated(ids)[0]}")
    # GML, Gephi's GEXF and igraph's GraphML number the nodes, and keep their labels apart.
    numbered = ids == [f"n{number}" for number in range(len(ids))]
    numbered = numbered or (
        form != "GraphML" and all(re.fullmatch(r"-?\d+(\.0)?", own) for own in ids)
    )
    node_defaults = graph.graph.get("node_default", {})
    nodes = [node_defaults | own for _, own in graph.nodes(data=True)]
    raw = labelled(edges, ids, nodes, graph.is_directed(), numbered=numbered)
    return replace(raw, form=form + (f", weights in {weight!r}" if weight else ""))


def read_graphml(path: Path, options: ReadOptions) -> RawGraph:
    # Otherwise it copies a graph without parallel edges, which takes as long as reading it.
    reader = optional("networkx", "formats").GraphMLReader(force_multigraph=True)
    with open_bytes(path) as file:
        contents = file.read().replace(
            b"<graphml>", f'<graphml xmlns="{reader.NS_GRAPHML}">'.encode()
        )
    # An edge's id would be its key, and edges that share a key would overwrite each other.
    reader.edge_key_type = lambda _: object()
    with parser_errors():
        graphs = {str(number): graph for number, graph in enumerate(reader(string=contents))}
    if not graphs:
        raise ValueError("it holds no GraphML graph")
    return _converted(choose(graphs, options.key, "graphs")[1], options, "GraphML")


def read_gml(path: Path, options: ReadOptions) -> RawGraph:
    text = "".join(text for text, _ in read_pieces(opener(path, options)))
    if not re.search(r"\bmultigraph\s+\d", text):  # else NetworkX refuses a repeated edge
        text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", text, count=1)
    with parser_errors():
        graph = optional("networkx", "formats").parse_gml(text, label=None)
    return _converted(graph, options, "GML")


def read_gexf(path: Path, options: ReadOptions) -> RawGraph:
    with open_bytes(path) as file:
        # NetworkX knows only some versions, which agree on all that is read here.
        namespace = rb'(xmlns(?::viz)?=")https?://(?:www\.)?gexf\.net/[^"/]*'
        contents = re.sub(namespace, rb"\1http://www.gexf.net/1.2draft", file.read(), count=2)
    with parser_errors():
        graph = optional("networkx", "formats").read_gexf(io.BytesIO(contents))
    return _converted(graph, options, "GEXF")

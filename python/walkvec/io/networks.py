"""GraphML and GML, parsed by NetworkX."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from walkvec._support.checks import preview
from walkvec._support.extras import optional
from walkvec.graph import inputs
from walkvec.graph.inputs import RawGraph, simplified
from walkvec.graph.labels import label_array, typed_labels
from walkvec.io.options import AUTOMATIC, ReadOptions, choose, open_file


def _weight_attribute(graph: Any, wanted: str | int | None) -> str | None:
    if wanted != AUTOMATIC:
        return None if wanted is None else str(wanted)
    found = dict(graph.graph.get("edge_default", {}))
    for *_, attributes in graph.edges(data=True):
        found |= attributes
    if named := [name for name in found if simplified(name) == "weight"]:
        return str(named[0])
    numeric = [
        name
        for name, value in found.items()
        if type(value) in (int, float) and simplified(name) not in ("id", "key", "suid", "label")
    ]
    if len(numeric) > 1:
        raise ValueError(f"its edges hold {preview(numeric, 20)}; choose one with weight=")
    return numeric[0] if numeric else None


def _converted(graph: Any, options: ReadOptions, form: str) -> RawGraph:
    weight = _weight_attribute(graph, options.weight)
    if weight in (defaults := graph.graph.get("edge_default", {})):
        for *_, attributes in graph.edges(data=True):
            attributes.setdefault(weight, defaults[weight])
    edges, labels = inputs.networkx_edges(graph, weight), list(map(str, graph))
    # GML, and igraph's GraphML, number the nodes and keep their labels in an attribute.
    info = {}
    for attribute in ("name", "label"):
        names = [name for _, name in graph.nodes(data=attribute)]
        if names and None not in names:
            numbered = form == "GML" or labels == [f"n{row}" for row in range(len(labels))]
            if numbered and len({*map(str, names)}) == len(names):
                labels = list(map(str, names))
            elif list(map(str, names)) != labels:
                info["name"] = list(map(str, names))
            break
    directed = graph.is_directed()
    # Repeats in a file follow the rule for edge lists, whichever way round they are written.
    raw = RawGraph(
        edges if directed else edges.upward(), label_array(typed_labels(labels)), True, directed
    )
    return replace(raw, node_info=info, form=form + (f", weights in {weight!r}" if weight else ""))


def read_graphml(path: Path, options: ReadOptions) -> RawGraph:
    reader = optional("networkx", "formats").GraphMLReader()
    with open_file(path) as file:
        contents = file.read().replace(
            b"<graphml>", f'<graphml xmlns="{reader.NS_GRAPHML}">'.encode()
        )
    # An edge's id would be its key, and edges that share a key would overwrite each other.
    reader.edge_key_type = lambda _: object()
    graphs = {str(number): graph for number, graph in enumerate(reader(string=contents))}
    if not graphs:
        raise ValueError("it holds no GraphML graph")
    return _converted(choose(graphs, options.key, "graphs")[1], options, "GraphML")


def read_gml(path: Path, options: ReadOptions) -> RawGraph:
    with open_file(path, "rt", options.encoding) as file:
        text = file.read()
    if not re.search(r"\bmultigraph\s+\d", text):  # else NetworkX refuses a repeated edge
        text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", text, count=1)
    return _converted(optional("networkx", "formats").parse_gml(text, label=None), options, "GML")

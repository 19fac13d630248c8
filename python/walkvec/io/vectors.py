"""Vectors that other programs wrote, or that walkvec wrote for them."""

from __future__ import annotations

import json
import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from walkvec._support.checks import preview
from walkvec.columns.names import has_role, identifies, is_counting
from walkvec.graph.labels import distinct_labels, typed_labels
from walkvec.io import values
from walkvec.io.access import edits_only, file_errors
from walkvec.io.arrays import names_in
from walkvec.io.formats import format_of
from walkvec.io.matrices import Grid
from walkvec.io.options import ReadOptions
from walkvec.io.plan import open_table
from walkvec.io.rows import Row, column, is_number, require_width
from walkvec.io.tables import knows
from walkvec.io.text import read_pieces
from walkvec.io.write_tables import as_typed

Fields = dict[str, Any]
"""Arguments of `Embedding`: "nodes" and "vectors", and any others that the file holds."""
_TRUTHS = {"true": "1", "false": "0"}


def _from_word2vec(path: Path, options: ReadOptions) -> Fields | None:
    """None unless the first line gives the number of nodes and of dimensions."""
    open_text = format_of(path).reader("text")(path, options)
    start = next(read_pieces(open_text, size=1), [""])[0]
    if not (found := re.match(r" *(\d+) ([1-9]\d*) *\n", start)):
        return None
    size, width, labels, blocks = int(found[1]), int(found[2]), [], []
    for text, first in read_pieces(open_text, 2):
        lines = enumerate(text.split("\n"), first)
        # gensim lets a label hold spaces.
        rows = [Row(line.strip().rsplit(None, width), n) for n, line in lines if line.strip()]
        require_width(rows, width + 1)
        labels += column(rows, 0)
        grid = Grid([row.after(1) for row in rows], width, labels)
        blocks.append(grid.numbers(".", "nan").astype(np.float32))
    if not labels or len(labels) != size:
        raise ValueError(f"it has {len(labels):,} vectors, not the number on its first line")
    if all(is_number(label.partition(" ")[2].rpartition(" ")[2]) for label in labels):
        raise ValueError(f"its lines have more than the {width} numbers that line 1 gives")
    return {"nodes": typed_labels(labels), "vectors": np.concatenate(blocks)}


def _dimension_places(names: list[str]) -> list[int]:
    """The columns that are numbered in a series, such as dim_0 and dim_1, in its order."""
    numbered = {p: found for p, n in enumerate(names) if (found := re.fullmatch(r"(\D*)(\d+)", n))}
    stems = Counter(found[1] for found in numbered.values())
    stem = "dim_" if "dim_" in stems else max(stems, key=stems.__getitem__, default=None)
    return sorted(
        (p for p in numbered if numbered[p][1] == stem), key=lambda p: int(numbered[p][2])
    )


def _names_by_numbers(rows: list[Row]) -> bool:
    """Whether the first line is a header of numbers, such as times or doses."""

    def rises(row: Row) -> bool:
        cells = [float(cell) for cell in row[1:] if re.fullmatch(r"\d+(\.\d)?", cell)]
        return len(cells) == len(row) - 1 > 2 and all(a < b for a, b in pairwise(cells))

    named = has_role(rows[0][0], "id", "name", "gene")
    return named or (
        not is_number(rows[0][0]) and rises(rows[0]) and not any(map(rises, rows[1:4]))
    )


def from_text(path: Path, options: ReadOptions, every_column: bool = False) -> Fields:
    """With `every_column`, all but the nodes' columns are numbers, and the header is kept."""
    if fields := _from_word2vec(path, options):
        return fields
    known = knows(["id", "name", "gene"])
    table = open_table(path, options, known)
    rows = table.body()
    marked = map(table.text.cells, table.text.comment_lines.values())
    if any(len(row) == len(rows[-1]) and all(map(is_number, row[1:])) for row in marked):
        table = open_table(path, replace(options, comments=False), known)  # "#" is a node
    first = table.sample[0]
    counts = is_counting(first) or (is_counting(first[1:]) and not is_number(first[0]))
    if (len(first) > 2 and counts) or (every_column and _names_by_numbers(table.sample)):
        table = replace(table, options=replace(options, header=True))
    table = table.with_header([0], sure=not all(map(is_number, first[1:])))
    rows, names = table.body(), list(table.names or [])
    require_width(rows, width := len(names or rows[0]))
    rest = [p for p in range(1, width) if not (names and has_role(names[p], "id", "name"))]
    if every_column and any(map(identifies, names)):
        # A first column of any name holds the nodes, unless one is named for them.
        start = int(not any(has_role(name, "id", "name", "gene") for name in names))
        start = start and not all(is_number(row[0]) for row in rows)
        rest = [p for p in range(start, width) if names[p] and not identifies(names[p])]
    places = rest if every_column else _dimension_places(names) or rest
    others = [place for place in range(width) if place not in places]
    if not others and all(row[0].isdecimal() or not is_number(row[0]) for row in rows):
        others, places = [0], places[1:]  # the column of nodes was numbered with the rest
    unlabelled = not names and all(re.fullmatch(r"[-+]?\d*\.\d+(e.*)?", row[0]) for row in rows)
    if unlabelled or not (others and places):
        rest_of_line = "their features" if every_column else "the dimensions of their vectors"
        raise ValueError(f"it needs a column of nodes, and then {rest_of_line}")
    node = next(
        (p for p in others if names and has_role(names[p], "id", "name", "gene")), others[0]
    )
    columns = {p: typed_labels(list(map(as_typed, column(rows, p)))) for p in others}
    typed = (row.cell(place) for row in rows for place in places)
    if any(cell.lower() in _TRUTHS for cell in rows[0][1:]):
        typed = (_TRUTHS.get(cell.lower(), cell) for cell in typed)
    cells = values.strings(typed)

    def where(cell: int) -> str:
        return f"line {rows[cell // len(places)].line}, column {places[cell % len(places)] + 1}"

    vectors = values.numbers(cells, where, table.text.delimiter, None)
    info = {as_typed(names[p]): columns[p] for p in others if p != node and names[p]}
    fields = {"nodes": columns[node], "vectors": vectors.reshape(len(rows), -1), "node_info": info}
    if every_column and names:
        fields |= {"columns": [names[p] for p in places], "node_column": names[node]}
    return fields


def from_arrays(path: Path, options: ReadOptions) -> Fields:
    """walkvec's own .mat, or PecanPy's .npz."""
    arrays = format_of(path).reader("arrays")(path)
    nodes, vectors = (
        arrays.get(a, arrays.get(b)) for a, b in (("nodes", "IDs"), ("vectors", "data"))
    )
    labels = [] if nodes is None else names_in(nodes)
    if not labels or not isinstance(vectors, np.ndarray) or vectors.dtype.kind != "f":
        raise ValueError(
            f"it holds {preview(arrays)}, not 'vectors' and 'nodes' or PecanPy's 'data' and 'IDs'; "
            "to read a graph, use read_graph"
        )
    fields: Fields = {"nodes": typed_labels(labels) if isinstance(labels[0], str) else labels}
    fields["vectors"] = vectors.reshape(len(labels), -1)  # MATLAB's reader drops axes of length 1
    if "context" in arrays:
        fields["context"] = np.reshape(arrays["context"], (len(labels), -1))
    if vectors.shape == (len(labels),) * 2 and "IDs" in arrays and not vectors.diagonal().any():
        raise ValueError("it holds PecanPy's dense graph, not vectors; use read_graph")
    if isinstance(arrays.get("settings"), str):
        fields |= {
            "settings": json.loads(arrays["settings"]),
            "loss": np.ravel(arrays.get("loss", [])),
        }
    return fields


def read_vectors(path: Any, encoding: str) -> Fields:
    with edits_only(), file_errors(path) as file:
        fields: Fields = format_of(file).reader("vectors")(file, ReadOptions(encoding=encoding))
        fields["nodes"] = distinct_labels(fields["nodes"])
        if not (finite := (np.abs(fields["vectors"]) < 3e38).all(axis=1)).all():
            raise ValueError(f"the vectors of {preview(fields['nodes'][~finite])} are not finite")
        return fields

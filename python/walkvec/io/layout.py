"""Whether a table is a matrix or an edge list."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from walkvec.columns.edges import is_index, named_ends
from walkvec.columns.names import has_role, simplified
from walkvec.graph.inputs import RawGraph
from walkvec.io import matrices
from walkvec.io.formats import format_of
from walkvec.io.options import ReadOptions
from walkvec.io.plan import Table, open_table
from walkvec.io.rows import Row, column, is_value


def _names_edge_columns(options: ReadOptions, row: Sequence[str]) -> bool:
    """Whether a row holds names that only the header of an edge list has."""
    if wanted := {simplified(c) for c in options.chosen_columns if not str(c).isdecimal()}:
        return bool(wanted & {*map(simplified, row)})
    if len(row) > 100 or options.layout == "adjacency" or all(map(is_value, row)):
        return False
    measured = len(row) == 3 and has_role(
        row[2], "weight", "strength", "distance", "significance", "time"
    )
    plain = len(row) == 2 and all(
        has_role(cell, "gene", "set", "entity") and not cell.isupper() for cell in row
    )
    # As in CTD's ChemicalName, ChemicalID and DiseaseName.
    compound = [cell for cell in row if re.search(r"(?i).(id|name|symbol)$", cell)]
    return (
        bool(named_ends(row))
        or sum(has_role(cell, "gene", "set", "entity") for cell in compound) > 2
        or (measured and len(row[2]) > 1 and not any(map(is_value, row)))
        or plain
    )


def _is_narrow_edge_list(rows: list[Row], width: int) -> bool:
    """For the body of a table with two or three columns, which a small matrix may be too."""
    ends = column(rows, 0) + column(rows, 1)
    if not all(map(is_value, ends)):
        return True
    if len(rows) == width:
        if all(end.isdecimal() for end in ends):
            raise ValueError(
                f"this {len(rows)}x{width} table could be a matrix or an edge list; "
                'pass layout="matrix" or layout="edges"'
            )
        return False
    fractions = sum(bool(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", end)) for end in ends)
    return 2 * fractions <= len(ends) and not ("" in ends and len(rows) <= 4)


def _is_edge_list(table: Table) -> bool:
    options, head = table.options, table.sample
    if options.chosen_columns or options.bipartite or table.text.has_attributes:
        return True
    first, body = head[0], head[1:] or head
    width, second = max(map(len, head)), column(body, 1)
    if 2 * sum(not is_value(cell) for cell in second) > len(second):
        return True
    side = column(body, 0)
    if matrices.repeats_names(first, side) and ({*side} <= {*first} or not table.known(first)):
        return False
    names = first if table.known(first) or options.header is False else table.commented()
    if names and table.known(names):
        # Among the many names of a square of numbers, two may well look like a pair of ends.
        square = len(head) - (names is first) in (width, width - 1)
        square = square and (width > 3 or any(re.fullmatch(r"\d*\.\d*[1-9]", c) for c in second))
        return not square or any(has_role(name, "weight", "strength") for name in names)
    if is_index(first[0], side) and 2 < width <= 4 and len(body) != width - 1:
        return True
    if (
        width > 3
        or first[0] == ""
        or (table.margin and all(map(is_value, first)) and len(head) <= width + 1)
    ):
        return False
    has_header = options.header or not any(map(is_value, first))
    return _is_narrow_edge_list(body if has_header else head, width)


def read_table(path: Path, options: ReadOptions) -> RawGraph:
    layout = options.layout or format_of(path, options.layout).layout
    options = replace(options, layout=layout)
    ragged, known = (
        layout in ("sif", "adjacency"),
        partial(_names_edge_columns, options),
    )
    table = open_table(path, options, known, ragged=ragged)
    if layout != "matrix" and (layout or _is_edge_list(table)):
        from walkvec.io.edge_lists import read_edges

        return read_edges(table, layout or "edges")
    general = ("key", "layout", "header", "skip_lines", "comments", "delimiter", "decimal")
    options.allow_only(general, "a matrix")
    if (square := matrices.bare_square(table)) is not None:
        return replace(matrices.unnamed_graph(square), plan=table.describe(len(square)))
    grid = matrices.find_grid(table)
    plan = replace(table, names=grid.header).describe(len(grid.body))
    return replace(matrices.from_grid(grid, options), plan=plan)

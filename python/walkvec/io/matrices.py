"""A table of cells as a matrix, with or without names."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from walkvec._support.checks import Array, count, notice, preview
from walkvec.columns.names import is_counting, simplified
from walkvec.graph import inputs
from walkvec.graph.inputs import RawGraph
from walkvec.graph.labels import label_array, typed_labels
from walkvec.io import values
from walkvec.io.options import ReadOptions
from walkvec.io.plan import Table, name_key
from walkvec.io.rows import SPACES, Row, column, is_number, is_value, margin, require_width

_ADJACENCY = '; for an adjacency list, pass layout="adjacency"'


def repeats_names(top: Sequence[str], side: list[str]) -> bool:
    """Whether a table's first row and first column name the same nodes."""
    if not side or len({*side}) < len(side) or (is_number(top[0]) and top[0] not in side):
        return False
    shared = {*map(name_key, top)} & {*map(name_key, side)}
    worded = any(not is_value(cell) for cell in top if name_key(cell) in shared)
    # Ids along both edges, under a corner such as "Node".
    numbered = not is_value(top[0]) and len(side) > 1 and {*top[1:]} == {*side}
    numbered = numbered and all(cell.isdecimal() for cell in side)
    return numbered or (worded and 2 * len(shared) >= min(len(side), len(top) - 1))


@dataclass(frozen=True)
class Grid:
    """The numbers of a table, `width` to a row, and the names around them."""

    body: list[Row]
    width: int
    row_names: list[str] | None = None
    column_names: list[str] | None = None
    header: Row | None = None
    delimiter: str | None = None

    @property
    def is_square(self) -> bool:
        return len(self.body) == self.width

    def numbers(self, decimal: str | None, absent: str = "0") -> Array:
        """Empty cells, dashes, BIDS's n/a and R's NA on the diagonal get the value `absent`."""
        require_width(
            self.body, self.width, "" if self.header and self.delimiter != SPACES else _ADJACENCY
        )
        cells = list(chain.from_iterable(row + [""] * (self.width - len(row)) for row in self.body))

        def place(index: int) -> str:
            line, within = self.body[index // self.width].line, index % self.width
            return f"line {line}, column {within + 1 + bool(self.row_names)}"

        texts = values.strings(cells)
        # Words are rare, and the bytes show at once whether there are any.
        data = bytes(texts.buffers()[2] or b"")
        if data.translate(None, b"0123456789.,+eE") or not all(cells):
            words = {"": absent, "n/a": absent, "-": absent, "na": "nan", "true": "1", "false": "0"}
            found = {cell: words[cell.lower()] for cell in {*cells} if cell.lower() in words}
            diagonal = slice(None, self.width**2, self.width + 1)
            cells[diagonal] = [
                "" if c.lower() in ("na", "n/a", "-") else c for c in cells[diagonal]
            ]
            missing = sum(cells.count(cell) for cell in found if cell.lower() in ("n/a", "-"))
            if missing and absent == "0":
                notice(f"{count(missing, 'missing value')} read as no edge")
            texts = (
                values.strings(map((found | {"": absent}).get, cells, cells)) if found else texts
            )
        return values.numbers(texts, place, self.delimiter, decimal).reshape(-1, self.width)


def are_ids(cells: Sequence[str]) -> bool:
    """Whether cells are whole numbers in rising order, which weights seldom are."""
    return all(map(str.isdecimal, cells)) and all(int(a) < int(b) for a, b in pairwise(cells))


def _has_numbered_border(rows: list[Row]) -> bool:
    """Whether a table of numbers has ids along its top and its side."""
    corner, ids, side = rows[0][0], rows[0][1:], column(rows[1:], 0)
    diagonal = {row.cell(place) for place, row in enumerate(rows[1:20], 1)}
    if corner == "" and ids == side and len({*ids}) == len(ids) > 1 and all(diagonal):
        return True
    if len(ids) < 2 or not all(map(str.isdecimal, ids + side)):
        return False
    nested = {*ids} <= {*side} or {*side} <= {*ids}
    if len({*ids}) < len(ids) or len({*side}) < len(side) or not nested:
        return False
    # A symmetric matrix starts with the same row and column too, but its corner is
    # like the rest of its diagonal.
    if corner == "" and (diagonal != {""} or ids != side or (are_ids(ids) and len(ids) > 4)):
        return True
    if corner == "" or (are_ids(ids) and len(ids) > 7):
        raise ValueError(
            "the first row and column may be node ids or weights; pass header=True or header=False"
        )
    return False


def _unlabelled(rows: list[Row]) -> Grid:
    """Rows and columns of empty cells are nodes or padding: whichever makes the table square."""
    filled = [row for row in rows if row]
    width, widths, empty = max(map(len, filled)), [row.width for row in filled], margin(filled)
    if 2 * sum(own < width for own in widths) > len(filled):  # one long row is the odd one
        width = max({*widths}, key=widths.count)
    tight = Grid([row.after(empty) for row in filled], width - empty)
    gaps = sum(row.count("") + tight.width - len(row) for row in tight.body)
    if tight.is_square and len(filled) > 1 and gaps <= len(filled):
        return tight
    last = max(place for place, row in enumerate(rows, 1) if row)
    for size in (len(rows), min(widths), width):
        if max(width, last) <= size <= min(*widths, len(rows)):
            return Grid(rows[:size], size)
    return Grid(filled, len(filled)) if width <= len(filled) <= min(widths) else tight


def _without_header(table: Table, rows: list[Row], has_side: bool) -> Grid:
    filled = [row for row in rows if row]
    names, size = column(filled, 0), len(filled)
    width, room = max(map(len, filled)) - 1, min(row.width for row in filled) - 1
    # Ids down the side: one column too many, unless that is only a trailing separator.
    roomy = width <= size <= room and size > 3 and are_ids(names)
    if has_side or (roomy and (width == size or any(len(row.filled) <= width for row in filled))):
        return Grid([row.after(1) for row in filled], max(width, min(size, room)), names)
    widths = [row.width for row in filled]
    if size > 2 and [*range(1, size + 1)] in (widths, widths[::-1]):
        raise ValueError(
            "its rows form a triangle, which may or may not hold the diagonal; "
            f"fill it up to a square with zeros or empty cells{_ADJACENCY}"
        )
    grid = _unlabelled(rows)
    header = None if table.options.header is False else table.commented()  # numpy.savetxt's
    if header and table.text.delimiter != SPACES and len(header) == grid.width:
        return replace(grid, column_names=list(header), header=header)
    return grid


def _grid(table: Table) -> Grid:
    rows, stated = table.text.rows(table.text.first_line), table.options.header
    # Rows and columns of empty cells around bare numbers may be nodes, and stay.
    rows = [row for row in rows if row.line >= table.start or not table.titles]
    filled = table.without_margin(rows)
    if table.margin and (not all(map(is_value, filled[0])) or _has_numbered_border(filled)):
        rows = [row.after(table.margin) for row in rows]
    filled = [row for row in rows if row]
    top, below = filled[0], filled[1:]
    side, width = column(below, 0), max(map(len, below), default=0)
    # With its rows of empty cells, which are nodes too in a table without row names.
    body = [row for row in rows if row.line > top.line]
    body = body if len(body) == len(top) else below
    # One stray word among numbers is a faulty cell, not a name.
    has_side = 2 * sum(not is_value(cell) for cell in side) >= len(side) > 0
    worded = 2 * sum(not is_value(cell) for cell in top[1:]) >= len(top[1:]) > 0
    if stated is False:
        return _without_header(table, rows, has_side)
    numbered = len(body) == len(top) > 3 and are_ids(top)
    bare = not (worded or has_side or stated)
    if repeats_names(top, side) or (bare and _has_numbered_border(filled)):
        has_side = True
    elif not (stated or worded or (top[0] == "" if has_side else numbered)):
        return _without_header(table, rows, has_side)

    if not below:
        raise ValueError("there are no rows below the header")
    if not has_side and all(side) and len({*side}) == len(side):
        has_side = top[0] == "" or width == len(top) + 1 or len(body) == len(top) - 1
    if not has_side:
        return Grid(body, len(top), None, list(top), top)
    cornerless = width == len(top) + 1 or (
        top[0] in side and min(r.width for r in below) > len(top)
    )
    names = top[int(not cornerless) :]
    return Grid([row.after(1) for row in below], len(names), side, names, top)


def bare_square(table: Table) -> Array | None:
    """A large square of plain numbers, without a Python string for each. None for anything else."""
    first, text, options = table.sample[0], table.text, table.options
    plain = not (table.margin or options.header or options.decimal or text.delimiter == ";")
    plain = plain and is_number(first[0]) and is_number(first[-1])
    if text.is_whole or not plain or are_ids(first[1:]) or table.commented():
        return None
    parts = []
    for piece, _ in text.pieces(table.start):
        lines = pc.split_pattern(values.one_string(piece.strip("\n")), "\n").values
        if text.delimiter == SPACES:
            cells = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
        else:
            cells = pc.split_pattern(lines, text.delimiter)
        if (np.diff(values.to_numpy(cells.offsets)) != len(first)).any():
            return None
        try:
            parts.append(values.to_numpy(cells.values.cast(pa.float64())))
        except pa.ArrowInvalid:
            return None
    square = sum(map(len, parts)) == len(first) ** 2
    return np.concatenate(parts).reshape(len(first), -1) if square else None


def unnamed_graph(matrix: Array) -> RawGraph:
    return replace(inputs.from_dense(matrix), mirror_triangle=True, form="matrix")


def find_grid(table: Table) -> Grid:
    return replace(_grid(table), delimiter=table.text.delimiter)


def _matched_names(grid: Grid, stated: bool) -> tuple[list[str] | None, list[str] | None]:
    rows, columns = grid.row_names, grid.column_names
    if not (rows and columns):
        if not grid.is_square:
            raise ValueError(
                f"the table has {count(len(grid.body), 'row')} of {count(grid.width, 'value')}; "
                "a matrix must be square unless both its rows and its columns are named, and "
                f"for an edge list pass source= and target={_ADJACENCY}"
            )
        return rows or columns, columns or rows
    if grid.is_square and {*rows} != {*columns}:
        if [*map(name_key, rows)] == [*map(name_key, columns)] or is_counting(columns):
            return rows, rows
        if is_counting(rows):
            return columns, columns
    cornered = grid.header and len(grid.header.filled) > len(columns)
    if not {*rows} & {*columns} and not stated and (grid.is_square or cornered):
        raise ValueError(
            f"its rows ({preview(rows, 2)}) and columns ({preview(columns, 2)}) share no name; "
            'pass layout="matrix" if they are two sets of nodes, or source= and target= '
            "for an edge list"
        )
    return rows, columns


def _ends_in_totals(matrix: Array, last_row: str, last_column: str) -> bool:
    return any(
        simplified(name) in ("total", "totals", "sum", "grandtotal", "all")
        and np.allclose(table[:-1].sum(axis=0), table[-1], 0.01)
        for table, name in ((matrix, last_row), (matrix.T, last_column))
    )


def from_grid(grid: Grid, options: ReadOptions) -> RawGraph:
    matrix, stated = grid.numbers(options.decimal), options.layout == "matrix"
    rows, columns = _matched_names(grid, stated)
    if rows is None or columns is None:
        return unnamed_graph(matrix)
    if "" in rows + columns:
        named = grid.body[rows.index("")] if "" in (grid.row_names or []) else grid.header
        raise ValueError(f"a name is missing on line {getattr(named, 'line', 1)}")
    if _ends_in_totals(matrix, rows[-1], columns[-1]):
        raise ValueError("its last row or column holds totals and is not a node; delete it")
    labels = label_array(typed_labels(rows + columns))
    raw = inputs.from_labelled_table(
        matrix, labels[: len(rows)], labels[len(rows) :], trusted=stated
    )
    if raw.labels is None:
        notice("some names repeat, so nodes are numbered from 0; node_info has the names")
    sides = ["rows"] * bool(grid.row_names) + ["columns"] * bool(grid.column_names)
    # A table of some nodes against others is not half of a symmetric matrix.
    square = {*rows} == {*columns}
    return replace(raw, mirror_triangle=square, form=f"matrix with named {' and '.join(sides)}")

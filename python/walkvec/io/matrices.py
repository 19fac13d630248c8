"""A table of cells as a matrix, with or without names."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pyarrow.compute as pc

from walkvec._support.checks import Array, count, notice, preview
from walkvec.graph import inputs
from walkvec.graph.inputs import RawGraph, simplified
from walkvec.graph.labels import label_array, typed_labels
from walkvec.io import values
from walkvec.io.cells import SPACES, Cells, is_empty, is_number, to_numpy
from walkvec.io.options import ReadOptions
from walkvec.io.text import split_line

_WORDS = ("", "n/a", "na", "-", "true", "false")


def is_value(cell: str) -> bool:
    return is_number(cell) or cell.lower() in _WORDS


def name_key(name: str) -> str:
    """What survives R's rewriting of a header, where a-b becomes a.b and 1a becomes X1a."""
    return re.sub(r"^x(?=\d)", "", simplified(name))


def repeats_names(top: list[str], side: list[str]) -> bool:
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

    body: Cells
    width: int
    row_names: list[str] | None = None
    column_names: list[str] | None = None
    corner: str = ""

    @property
    def is_square(self) -> bool:
        return len(self.body) == self.width

    def numbers(self, options: ReadOptions, absent_value: float = 0.0) -> Array:
        """Empty cells, dashes, BIDS's n/a and R's NA on the diagonal get `absent_value`."""
        self.body.require_width(self.width)
        cells, first = self.body.block(0, self.width), 2 if self.row_names else 1

        def place(index: int) -> str:
            return (
                f"line {self.body.lines[index // self.width]}, column {index % self.width + first}"
            )

        diagonal = np.eye(len(self.body), self.width, dtype=bool).ravel()
        missing = np.zeros(len(cells), bool)
        text = bytes(cells.buffers()[2])
        if b"-" in text or text.translate(None, b"0123456789.,+eE"):
            cells = pc.ascii_lower(cells)
            for word, digit in (("^true$", "1"), ("^false$", "0")):
                cells = pc.replace_substring_regex(cells, word, digit)
            missing = to_numpy(pc.match_substring_regex(cells, "^(n/a|-)$"))
            unknown = to_numpy(pc.match_like(cells, "na"))
            missing = missing | (unknown & (diagonal | (absent_value != 0)))
            if (unknown := unknown & ~missing).any():
                raise ValueError(
                    f"{place(int(unknown.argmax()))} is NA; write 0 where there is no edge"
                )
        absent = missing | is_empty(cells)
        grid = values.numbers_or(
            absent_value, absent, cells, place, self.body.delimiter, options.decimal
        )
        off_diagonal = missing & ~diagonal
        if absent_value == 0 and off_diagonal.any():
            notice(f"{count(int(off_diagonal.sum()), 'missing value')} read as no edge")
        return grid.reshape(-1, self.width)


def is_counting(names: list[str]) -> bool:
    """Whether names only number their places, as pandas, R and MATLAB do: 0, 1, or V1, V2."""
    digits = [re.sub(r"^(V|X|Var)", "", name) for name in names]
    return any(digits == [str(first + i) for i in range(len(names))] for first in (0, 1))


def _without_trailing_blanks(row: list[str]) -> list[str]:
    return row[: max((place + 1 for place, cell in enumerate(row) if cell), default=0)]


def are_ids(cells: list[str]) -> bool:
    """Whether cells are whole numbers in rising order, which weights seldom are."""
    return all(cell.isdecimal() for cell in cells) and all(
        int(a) < int(b) for a, b in pairwise(cells)
    )


def _has_numbered_border(cells: Cells) -> bool:
    """Whether a table of numbers has ids along its top and its side."""
    top, side = _without_trailing_blanks(cells.row(0)), cells.column(0).to_pylist()[1:]
    ids = top[1:]
    if len(ids) < 2 or not all(cell.isdecimal() for cell in ids + side):
        return False
    nested = {*ids} <= {*side} or {*side} <= {*ids}
    if len({*ids}) < len(ids) or len({*side}) < len(side) or not nested:
        return False
    # A symmetric matrix starts with the same row and column too, but its corner is
    # like the rest of its diagonal.
    diagonal = {"".join(cells.row(i)[i : i + 1]) for i in range(1, min(len(cells), 20))}
    if top[0] == "" and (diagonal != {""} or ids != side or (are_ids(ids) and len(ids) > 4)):
        return True
    if top[0] == "" or (are_ids(ids) and len(ids) > 7):
        raise ValueError(
            "the first row and column may be node ids or weights; pass header=True or header=False"
        )
    return False


def _unlabelled(cells: Cells) -> Grid:
    """Rows and columns of empty cells are nodes or padding: whichever makes the table square."""
    filled = cells.filled()
    width = int(filled.filled_widths.max())
    if np.count_nonzero(filled.widths < width) * 2 > len(filled):  # one long row is the odd one
        width = int(np.bincount(filled.widths).argmax())
    margin = filled.margin()
    tight = Grid(filled.without_columns(margin), width - margin)
    if (
        tight.is_square
        and len(tight.body) > 1
        and is_empty(filled.block(margin, width)).sum() <= len(filled)
    ):
        return tight
    widest = int(filled.widths.min())
    last = int(np.flatnonzero(cells.filled_widths)[-1]) + 1
    for size in (len(cells), widest, width):
        if max(width, last) <= size <= min(widest, len(cells)):
            return Grid(cells.rows(slice(size)), size)
    if width <= len(filled) <= widest:
        return Grid(filled, len(filled))
    return tight


def without_margin(cells: Cells) -> Cells:
    """Drops the empty columns left of a table. Among bare numbers they may be nodes, and stay."""
    filled = cells.filled()
    if not (margin := filled.margin()):
        return cells
    named = not all(map(is_value, filled.row(0)))
    return (
        cells.without_columns(margin)
        if named or _has_numbered_border(filled.without_columns(margin))
        else cells
    )


def _without_header(cells: Cells, has_side: bool) -> Grid:
    filled = cells.filled()
    names, body = filled.column(0).to_pylist(), filled.without_columns(1)
    width, size = int(body.filled_widths.max()), len(body)
    # Ids down the side: one column too many, unless that is only a trailing separator.
    roomy = width <= size <= body.widths.min() and size > 3 and are_ids(names)
    if has_side or (roomy and (width == size or is_empty(body.block(0, width)).any())):
        return Grid(body, max(width, min(size, int(body.widths.min()))), names)
    if size > 2 and [*range(1, size + 1)] in (filled.widths.tolist(), filled.widths.tolist()[::-1]):
        raise ValueError(
            "its rows form a triangle, which may or may not hold the diagonal; "
            "fill it up to a square with zeros or empty cells"
        )
    grid = _unlabelled(cells)
    if cells.comments and cells.delimiter not in (None, SPACES):  # numpy.savetxt's header
        header = split_line(cells.comments[-1], str(cells.delimiter))
        grid = replace(grid, column_names=header) if len(header) == grid.width else grid
    return grid


def find_grid(cells: Cells, options: ReadOptions) -> Grid:
    cells = without_margin(cells)
    filled = cells.filled()
    top, below = _without_trailing_blanks(filled.row(0)), filled.rows(slice(1, None))
    side, width = below.column(0).to_pylist(), int(below.filled_widths.max(initial=0))
    # With its rows of empty cells, which are nodes too in a table without row names.
    body = cells.rows(cells.lines > filled.lines[0])
    body = body if len(body) == len(top) else below
    # One stray word among numbers is a faulty cell, not a name.
    has_side = 2 * sum(not is_value(cell) for cell in side) >= len(side) > 0
    worded = 2 * sum(not is_value(cell) for cell in top[1:]) >= len(top[1:]) > 0
    if options.header is False:
        return _without_header(cells, has_side)
    numbered = len(body) == len(top) > 3 and are_ids(top)
    bare = not (worded or has_side or options.header)
    if repeats_names(top, side) or (bare and _has_numbered_border(filled)):
        has_side = True
    elif not (options.header or worded or (top[0] == "" if has_side else numbered)):
        return _without_header(cells, has_side)

    if not len(below):
        raise ValueError("there are no rows below the header")
    if not has_side and all(side) and len({*side}) == len(side):
        has_side = top[0] == "" or width == len(top) + 1 or len(body) == len(top) - 1
    if not has_side:
        return Grid(body, len(top), None, top)
    cornerless = width == len(top) + 1 or (top[0] in side and below.widths.min() > len(top))
    names = top if cornerless else top[1:]
    return Grid(below.without_columns(1), len(names), side, names, "" if cornerless else top[0])


def _matched_names(grid: Grid, stated: bool) -> tuple[list[str] | None, list[str] | None]:
    rows, columns = grid.row_names, grid.column_names
    if rows and columns and grid.is_square and rows != columns and {*rows} != {*columns}:
        if [*map(name_key, rows)] == [*map(name_key, columns)] or is_counting(columns):
            return rows, rows
        if is_counting(rows):
            return columns, columns
    if (
        rows
        and columns
        and not {*rows} & {*columns}
        and not stated
        and (grid.is_square or grid.corner)
    ):
        raise ValueError(
            f"its rows ({preview(rows, 2)}) and columns ({preview(columns, 2)}) share no name; "
            "pass "
            'layout="matrix" if they are two sets of nodes, or source= and target= for an edge list'
        )
    if not (rows and columns) and not grid.is_square:
        raise ValueError(
            f"the table has {count(len(grid.body), 'row')} of {count(grid.width, 'value')}; "
            "a matrix "
            "must be square unless both its rows and its columns are named, and for an edge list "
            "pass source= and target="
        )
    return rows or columns, columns or rows


def _ends_in_totals(matrix: Array, last_row: str, last_column: str) -> bool:
    return any(
        simplified(name) in ("total", "totals", "sum", "grandtotal", "all")
        and np.allclose(table[:-1].sum(axis=0), table[-1], 0.01)
        for table, name in ((matrix, last_row), (matrix.T, last_column))
    )


def from_grid(grid: Grid, options: ReadOptions) -> RawGraph:
    grid.body.require_width(grid.width)
    rows, columns = _matched_names(grid, options.layout == "matrix")
    matrix = grid.numbers(options)
    if rows is None or columns is None:
        return replace(inputs.from_dense(matrix), mirror_triangle=True, form="matrix")
    if "" in rows + columns:
        line = (
            grid.body.lines[rows.index("")] if "" in rows and grid.row_names else "1 of the table"
        )
        raise ValueError(f"a name is missing on line {line}")
    if _ends_in_totals(matrix, rows[-1], columns[-1]):
        raise ValueError("its last row or column holds totals and is not a node; delete it")
    labels = typed_labels(rows + columns)
    raw = inputs.from_labelled_table(
        matrix, label_array(labels[: len(rows)]), label_array(labels[len(rows) :])
    )
    if raw.labels is None:
        notice("some names repeat, so nodes are numbered from 0; node_info has the names")
    named = [
        side for side, names in (("rows", grid.row_names), ("columns", grid.column_names)) if names
    ]
    # A table of some nodes against others is not half of a symmetric matrix.
    square = {*rows} == {*columns}
    return replace(raw, mirror_triangle=square, form=f"matrix with named {' and '.join(named)}")

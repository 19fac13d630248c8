"""Where a table starts, and whether it is a matrix or an edge list."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from walkvec._support.checks import count
from walkvec.graph.inputs import RawGraph
from walkvec.io import edge_lists, matrices, sheets
from walkvec.io.cells import Cells, is_number
from walkvec.io.matrices import is_value
from walkvec.io.options import ReadOptions, format_suffix
from walkvec.io.text import Style, pieces, read_text, split_text

_EDGE_SUFFIXES = (".edg", ".edge", ".edges", ".edgelist", ".el", ".ncol")
_MOST_TITLE_ROWS = 10
_SAMPLE_ROWS = 200


def _is_named_row(row: list[str], table: Cells) -> bool:
    """Whether `row`, a name and perhaps only empty cells, starts a square of such rows."""
    last = table.rows(slice(-1, None)).row(0)
    return len(table) == len(row) - 1 > 1 and all(map(is_value, row[1:])) and not is_value(last[0])


def _is_title(row: list[str], following: list[str], below: Cells) -> bool:
    """`below` are the rows after `row`, the first of which is `following`."""
    texts = [cell for cell in row if cell]
    words = {matrices.name_key(cell) for cell in texts if not is_value(cell)}
    labels = {*map(matrices.name_key, below.block(0, 2).to_pylist())}
    # A row of numbers or of node names is data, even if it is ragged.
    if not words or 2 * len(words & labels) >= len(words):
        return False
    if edge_lists.names_edge_columns(texts, ReadOptions()):
        return False
    body = below.rows(slice(len(below) // 2, None))
    width = int(np.bincount(body.widths).argmax())
    fullest = [cell for cell in body.row(int(body.filled_widths.argmax())) if cell]
    if len(texts) > width or len(texts) < len(fullest) - 1 or len(texts) == 1 < len(fullest):
        return True
    if len(row) < width and len(texts) < len(fullest) <= 3:
        return True
    # It has the table's width, so it is the header, unless the next row is.
    later = below.rows(slice(1, None))
    named = edge_lists.names_edge_columns(following, ReadOptions())
    named = named and not {*following} & {*later.block(0, 2).to_pylist()}
    worded = len(following) > 1 and not any(map(is_value, following))
    return len(later) > 0 and (named or (worded and is_number(fullest[-1])))


def without_title(cells: Cells) -> Cells:
    """Drops the lines of words above a table, such as a title or an export date."""
    head = cells.rows(slice(_SAMPLE_ROWS))
    places = np.flatnonzero(head.filled_widths)
    titles = 0
    while titles < min(_MOST_TITLE_ROWS, len(places) - 1):
        row = head.row(places[titles])
        if all(map(is_value, row)) or _is_named_row(row, cells.rows(slice(places[titles], None))):
            break
        following = [cell for cell in head.row(places[titles + 1]) if cell]
        if not _is_title(row, following, head.rows(places[titles + 1 :])):
            break
        titles += 1
    return cells.rows(slice(places[titles], None)) if titles else cells


def _ambiguous(rows: int, width: int) -> ValueError:
    return ValueError(
        f"this {rows}x{width} table could be a matrix or an edge list; "
        'pass layout="matrix" or layout="edges"'
    )


def _is_narrow_edge_list(rows: Cells, width: int) -> bool:
    """For the body of a table with two or three columns, which a small matrix may be too."""
    ends = rows.block(0, 2).to_pylist()
    if not all(map(is_value, ends)):
        return True
    if len(rows) == width:
        if all(end.isdecimal() for end in ends):
            raise _ambiguous(len(rows), width)
        return False
    fractions = sum(bool(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", end)) for end in ends)
    return 2 * fractions <= len(ends) and not ("" in ends and len(rows) <= 4)


def _is_edge_list(cells: Cells, options: ReadOptions) -> bool:
    if options.chosen_columns or edge_lists.commented_header(cells, options):
        return True
    head = matrices.without_margin(cells.rows(slice(_SAMPLE_ROWS)).filled())
    first, body = head.row(0), head.rows(slice(int(len(head) > 1), None))
    side, second = (body.column(place).to_pylist() for place in (0, 1))
    if 2 * sum(not is_value(cell) for cell in second) > len(second):
        return True
    if matrices.repeats_names(first[: head.filled_widths[0]], side):
        return False
    if edge_lists.names_edge_columns(first, options):
        return True
    width = int(head.filled_widths.max())
    if edge_lists.is_indexed(head) and width <= 4 and len(body) != width - 1:
        return True
    if width > 3 or first[0] == "":
        return False
    has_header = options.header or not any(map(is_value, first[:width]))
    return _is_narrow_edge_list(body if has_header else head, width)


def read_cells(path: Path, options: ReadOptions, *, dates: bool = False) -> Cells:
    if format_suffix(path) in sheets.SUFFIXES:
        return sheets.read_sheet(path, options.key, dates=dates)
    return split_text(read_text(path, options.encoding), options.delimiter)


def read_table(path: Path, options: ReadOptions) -> RawGraph:
    """The first piece of a long text shows what it is. An edge list's others go to threads."""
    text, later = "", []
    if format_suffix(path) in sheets.SUFFIXES:
        cells = read_cells(path, options)
    else:
        text = read_text(path, options.encoding)
        style, ((first, _), *rest) = Style.of(text, options.delimiter), pieces(text)
        cells = style.split(text[first])
        later = [lambda part=part, line=line: style.split(text[part], line) for part, line in rest]
        if later and len(cells) < _SAMPLE_ROWS:
            cells, later = style.split(text), []
    if not cells.filled_widths.any():
        raise ValueError("the file holds no data")
    table = without_title(cells)
    skipped = len(cells) - len(table)
    layout = options.layout or ("edges" if format_suffix(path) in _EDGE_SUFFIXES else None)
    if layout == "edges" or (layout is None and _is_edge_list(table, options)):
        raw = edge_lists.from_cells(table, later, options)
    else:
        table = style.split(text).rows(slice(skipped, None)) if later else table
        raw = matrices.from_grid(matrices.find_grid(table, options), options)
    return (
        replace(raw, form=f"{raw.form}, below {count(skipped, 'title line')}") if skipped else raw
    )

"""Where a table starts, and whether it is a matrix or an edge list."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from walkvec._support.checks import count
from walkvec.graph.inputs import RawGraph
from walkvec.graph.labels import is_plain_integer
from walkvec.reading import edge_lists, matrices
from walkvec.reading.cells import Cells, is_number, read_cells
from walkvec.reading.matrices import is_value
from walkvec.reading.options import ReadOptions, format_suffix

_EDGE_SUFFIXES = (".edg", ".edge", ".edges", ".edgelist", ".el", ".ncol")
_MOST_TITLE_ROWS = 10
_SAMPLE_ROWS = 200


def without_title(cells: Cells) -> Cells:
    """Drops the lines of words above a table, such as a title or an export date."""
    head = cells.rows(slice(_SAMPLE_ROWS))
    places = np.flatnonzero(head.filled_widths())
    if not len(places):
        return cells
    rows = [[cell for cell in head.row(place) if cell] for place in places[: _MOST_TITLE_ROWS + 2]]
    body = head.rows(places[len(places) // 2 :])
    width = int(np.bincount(body.widths).argmax())
    usual = int(body.filled_widths().max())
    last_numeric = 2 * sum(map(is_number, body.column(usual - 1).to_pylist())) > len(body)
    titles = 0
    while titles < min(_MOST_TITLE_ROWS, len(places) - 1):
        row, place, following = rows[titles], places[titles], rows[titles + 1]
        words = {cell for cell in row if not is_value(cell)}
        labels = {*head.rows(places[titles + 1 :]).block(0, 2).to_pylist()}
        # A row of numbers or of node names is data, even if it is ragged.
        if not words or 2 * len(words & labels) >= len(words):
            break
        # A title is narrower or wider than the table, or stands above its header.
        odd = len(row) < usual - 1 or len(row) > width or (len(row) == 1 and usual > 1)
        odd = odd or (head.widths[place] < width and len(row) < usual <= 3)
        above_header = edge_lists.names_edge_columns(following, ReadOptions()) and not {
            *following
        } & {*head.rows(places[titles + 2 :]).block(0, 2).to_pylist()}
        worded = len(following) > 1 and not any(map(is_value, following))
        if not (odd or above_header or (last_numeric and worded and len(places) > titles + 2)):
            break
        titles += 1
    if not titles:
        return cells
    # A blank row usually follows a title.
    return cells.rows(slice(places[titles], None))


def _ambiguous(rows: int, width: int) -> ValueError:
    return ValueError(
        f"this {rows}x{width} table could be a matrix or an edge list; "
        'pass layout="matrix" or layout="edges"'
    )


def _is_edge_list(cells: Cells, options: ReadOptions) -> bool:
    head = cells.rows(slice(_SAMPLE_ROWS)).filled()
    first = head.row(0)
    if options.chosen_columns or edge_lists.commented_header(cells, options):
        return True
    body = head.rows(slice(1, None)) if len(head) > 1 else head
    side, second = (body.column(place).to_pylist() for place in (0, 1))
    if (
        not any(head.column(0).to_pylist())
        and any(map(str.strip, first))
        and not all(map(is_value, first))
    ):
        return _is_edge_list(cells.without_columns(1), options)
    if 2 * sum(not is_value(cell) for cell in second) > len(second):
        return True
    # The first column repeats the header: names on both sides.
    names = {cell for cell in first[1:] if not is_value(cell)}
    if names & {*side} and len({*side}) == len(side):
        return False
    if edge_lists.names_edge_columns(first, options):
        return True
    width = int(head.filled_widths().max())
    if width > 3 or (first[0] == "" and (len(head) <= 4 or not matrices.is_counting(side))):
        return False
    has_header = options.header or not any(map(is_value, first[:width]))
    rows = head.rows(slice(int(has_header and len(head) > 1), None))
    ends = rows.block(0, 2).to_pylist()
    if all(map(is_value, ends)):
        whole = all(is_plain_integer(end) and end[0] != "-" for end in ends)
        if len(rows) == width:
            if whole:
                raise _ambiguous(len(rows), width)
            return False
        fractions = [
            end
            for end in ends
            if is_number(end)
            and end.count(".") == 1
            and "," not in end
            and not float(end).is_integer()
        ]
        if 2 * len(fractions) > len(ends) or ("" in ends and len(cells) <= 4):
            return False
    return True


def read_table(path: Path, options: ReadOptions) -> RawGraph:
    cells = read_cells(path, options)
    if not cells.filled_widths().any():
        raise ValueError("the file holds no data")
    table = without_title(cells)
    layout = options.layout or ("edges" if format_suffix(path) in _EDGE_SUFFIXES else None)
    if layout == "edges" or (layout is None and _is_edge_list(table, options)):
        raw = edge_lists.from_cells(table, options)
    else:
        raw = matrices.from_grid(matrices.find_grid(table, options), options)
    if skipped := len(cells) - len(table):
        raw = replace(raw, form=f"{raw.form}, below {count(skipped, 'title line')}")
    return raw

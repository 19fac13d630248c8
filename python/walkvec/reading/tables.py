"""Plain tables beside a graph: node tables, phenotypes and manifests."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from walkvec._support.checks import some
from walkvec.graph.labels import is_plain_integer, repeated, typed_labels
from walkvec.graph.node_table import is_column_name
from walkvec.reading.cells import SPACES, Cells, read_cells, read_text, split_text
from walkvec.reading.layout import without_title
from walkvec.reading.options import ReadOptions


def named_columns(cells: Cells) -> dict[str, list[str]]:
    """The columns under the first row's names, as text."""
    cells = cells.filled()
    names = cells.row(0)[: cells.filled_widths()[0]]
    if twice := repeated(filter(None, names)):
        raise ValueError(f"several columns are named {some(twice)}")
    body = cells.rows(slice(1, None))
    if not len(body):
        raise ValueError("there are no rows below the header")
    body.require_width(len(names))
    return {name: body.column(place).to_pylist() for place, name in enumerate(names) if name}


def read_columns(path: Path, options: ReadOptions) -> dict[str, list[str]]:
    return named_columns(without_title(read_cells(path, options, dates=True)))


def read_node_table(path: Path, options: ReadOptions) -> dict[str, list[Any]]:
    """A row or column of names, ids beside names, or a table with a header."""
    cells = read_cells(path, options).filled()
    if not len(cells):
        raise ValueError("the file holds no data")
    if cells.delimiter == SPACES and len(cells) > 1:
        header = sum(map(is_column_name, cells.row(0))) > 1 and len({*cells.widths}) == 1
        if not (header or all(map(is_plain_integer, cells.column(0).to_pylist()[1:]))):
            cells = split_text(read_text(path, options.encoding), "\t")  # the spaces are in names
    rows = [cells.row(index) for index in range(min(len(cells), 11))]
    # Whatever stands above a recognised header is a title.
    widths = cells.filled_widths()
    for index, row in enumerate(rows[:-1]):
        if any(map(is_column_name, row)) and (index == 0 or widths[index] > 1 or widths.max() == 1):
            if widths[index] >= widths[index + 1 :].max() and not is_plain_integer(row[0]):
                columns = named_columns(cells.rows(slice(index, None)))
                if len(columns) == 1:
                    return {"name": typed_labels(*columns.values())}
                return {name: typed_labels(values) for name, values in columns.items()}
    cells = without_title(cells)
    widths = cells.filled_widths()
    if len(cells) == 1 or widths.max() == 1:
        names = cells.row(0)[: widths[0]] if len(cells) == 1 else cells.column(0).to_pylist()
        return {"name": typed_labels(names)}
    ids = cells.column(0).to_pylist()
    if not all(map(is_plain_integer, ids)):
        raise ValueError(
            f"a node table with several columns needs a header that names 'id' or 'name', "
            f"but line {cells.lines[0]} is {some(cells.row(0))}"
        )
    if cells.delimiter == SPACES and len({*widths}) > 1:
        return {
            "id": typed_labels(ids),
            "name": [" ".join(cells.row(i)[1:]) for i in range(len(cells))],
        }
    return {"id": typed_labels(ids), "name": cells.column(1).to_pylist()}

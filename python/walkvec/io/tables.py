"""Plain tables beside a graph: node tables, phenotypes and manifests."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from walkvec._support.checks import preview
from walkvec.graph.labels import is_plain_integer, repeated, typed_labels
from walkvec.graph.node_table import is_column_name
from walkvec.io.cells import SPACES, Cells
from walkvec.io.layout import read_cells, without_title
from walkvec.io.options import ReadOptions
from walkvec.io.text import read_text, split_line, split_text


def from_header(cells: Cells) -> Cells:
    """For a table that must have a header: drops the narrower title lines above it."""
    cells = cells.filled()
    if not len(cells):
        raise ValueError("the file holds no data")
    widths = cells.filled_widths
    return cells.rows(slice(int(np.argmax(widths >= np.median(widths[len(widths) // 2 :]))), None))


def named_columns(cells: Cells) -> dict[str, list[str]]:
    """The columns under the header's names, as text."""
    cells = from_header(cells)
    names = cells.row(0)[: cells.filled_widths[0]]
    if twice := repeated(filter(None, names)):
        raise ValueError(f"several columns are named {preview(twice)}")
    body = cells.rows(slice(1, None))
    if not len(body):
        raise ValueError("there are no rows below the header")
    body.require_width(len(names))
    return {name: body.column(place).to_pylist() for place, name in enumerate(names) if name}


def read_columns(path: Path, options: ReadOptions) -> dict[str, list[str]]:
    return named_columns(read_cells(path, options, dates=True))


def _header_row(cells: Cells) -> int | None:
    """The first row that holds a known column name and is as wide as the rest."""
    widths = cells.filled_widths
    for index in range(min(len(cells) - 1, 10)):
        row = cells.row(index)
        wide = widths[index] >= widths[index + 1 :].max()
        if wide and any(map(is_column_name, row)) and not is_plain_integer(row[0]):
            return index
    return None


def read_node_table(path: Path, options: ReadOptions) -> dict[str, list[Any]]:
    """A row or column of names, ids beside names, or a table with a header."""
    cells = read_cells(path, options).filled()
    if not len(cells):
        raise ValueError("the file holds no data")
    numbered = all(map(is_plain_integer, cells.column(0).to_pylist()[1:]))
    headed = sum(map(is_column_name, cells.row(0))) > 1 and len({*cells.widths}) == 1
    if cells.delimiter == SPACES and not (numbered or headed):  # the spaces are in the names
        cells = split_text(read_text(path, options.encoding), "\t").filled()
    commented = split_line(cells.comments[-1], cells.delimiter or ",") if cells.comments else []
    if len(commented) == cells.widths[0] > 1 and all(
        map(is_column_name, commented[:2])
    ):  # STRING's
        return {
            name: typed_labels(cells.column(place).to_pylist())
            for place, name in enumerate(commented)
        }
    if (header := _header_row(cells)) is not None:
        columns = named_columns(cells.rows(slice(header, None)))
        return {
            name if len(columns) > 1 else "name": typed_labels(values)
            for name, values in columns.items()
        }

    if numbered and len(cells) > 1 and cells.row(0)[0] == "":  # the header of a pandas Series
        cells = cells.rows(slice(1, None))
    cells = cells if is_plain_integer(cells.row(0)[0]) else without_title(cells)
    widths, first = cells.filled_widths, cells.column(0).to_pylist()
    if len(cells) == 1 or widths.max() == 1:
        return {"name": typed_labels(cells.row(0)[: widths[0]] if len(cells) == 1 else first)}
    if not all(map(is_plain_integer, first)):
        raise ValueError(
            "a node table with several columns needs a header that names 'id' or 'name', "
            f"but line {cells.lines[0]} is {preview(cells.row(0))}"
        )
    if cells.delimiter == SPACES and len({*widths}) > 1:
        return {
            "id": typed_labels(first),
            "name": [" ".join(cells.row(i)[1:]) for i in range(len(cells))],
        }
    keys = ["id", "name", *(f"column_{place}" for place in range(2, widths.max()))]
    return {key: typed_labels(cells.column(place).to_pylist()) for place, key in enumerate(keys)}

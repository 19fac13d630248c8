"""Which columns of a table are sources, targets and weights."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from walkvec._support.checks import Array, count, notice, preview, show
from walkvec._support.threads import thread_count, thread_map
from walkvec.graph import inputs
from walkvec.graph.inputs import RawGraph, edge_columns, simplified
from walkvec.io import values
from walkvec.io.cells import (
    SPACES,
    Cells,
    from_numpy,
    is_empty,
    is_number,
    one_string,
    to_numpy,
)
from walkvec.io.options import AUTOMATIC, ReadOptions
from walkvec.io.text import read_text, split_line, split_text

Pieces = Sequence[Callable[[], Cells]]

_HEADER_WORD = re.compile(
    r"(source|target|from|to|src|dst|node|vertex|gene|protein|interactor|region|roi|neuron|tf|"
    r"regulator|bait|prey|head|tail|start|end|pre|post|id|name|symbol|label|v|col(umn)?)+[ab12]?"
)
_SAMPLE_ROWS = 1000


def _column_place(column: str | int, names: list[str] | None, width: int) -> int:
    keys = [simplified(name) for name in names or []]
    if isinstance(column, str) and (column in (names or []) or simplified(column) in keys):
        return (
            (names or []).index(column)
            if column in (names or [])
            else keys.index(simplified(column))
        )
    if str(column).isdecimal() and int(column) < width:
        return int(column)
    known = (
        f"the columns are {preview(names, 30)}" if names else f"there are {width} unnamed columns"
    )
    raise ValueError(f"there is no column {column!r}; {known}, and positions count from 0")


def choose_columns(
    names: list[str] | None, width: int, is_numeric: Callable[[int], bool], options: ReadOptions
) -> tuple[int, int, int | None]:
    """The places of the sources, the targets and the weights."""
    named_ends, weight = edge_columns(names or [])
    free = [place for place in range(width) if place != weight and (not names or names[place])]
    if len(free) < 2:
        raise ValueError("an edge list needs two columns; if they share one, name the delimiter=")
    source, target = named_ends or free[:2]
    if options.source is not None:
        source = _column_place(options.source, names, width)
    if options.target is not None:
        target = _column_place(options.target, names, width)
    if source == target:
        raise ValueError(f"source and target are both column {source}")
    if options.weight != AUTOMATIC:
        return (
            source,
            target,
            None if options.weight is None else _column_place(options.weight, names, width),
        )
    if weight is not None:
        return source, target, weight

    others = [place for place in free if place not in (source, target)]
    numeric = [place for place in others if is_numeric(place)]
    ends_known = named_ends or None not in (options.source, options.target)
    if len(others) == 1 and (numeric or not (ends_known or names)):
        usable = not names or inputs.holds_weights(names[others[0]])
        return source, target, others[0] if usable else None
    if others and not ends_known:
        listed = f"the columns {preview(names, 30)}" if names else f"{width} unnamed columns"
        raise ValueError(f"it has {listed}; choose among them with source=, target= and weight=")
    if numeric and not _is_biogrid(names):
        candidates = preview(names[place] if names else place for place in numeric)
        notice(
            f"the edges are read as unweighted; weight= can choose among the columns {candidates}"
        )
    return source, target, None


def _is_biogrid(names: list[str] | None) -> bool:
    return any(simplified(name).startswith("biogrid") for name in names or [])


def _describe(names: list[str] | None, places: tuple[int, int, int | None]) -> str:
    shown = [None if p is None else show(names[p]) if names else f"column {p}" for p in places]
    return f"edge list from {shown[0]} to {shown[1]}" + (
        f", weights in {shown[2]}" if shown[2] else ""
    )


def names_edge_columns(row: list[str], options: ReadOptions) -> bool:
    """Whether a row holds names that only the header of an edge list has."""
    wanted = [c for c in options.chosen_columns if isinstance(c, str) and not c.isdecimal()]
    if wanted:
        return bool({*map(simplified, wanted)} & {*map(simplified, row)})
    return edge_columns(row)[0] is not None


def commented_header(cells: Cells, options: ReadOptions) -> list[str] | None:
    """BioGRID, STRING and SNAP write their header as a comment."""
    if not cells.comments or options.header is False:
        return None
    names = split_line(cells.comments[-1], cells.delimiter or ",")
    fits = len(names) == cells.widths[0]
    return names if fits and names_edge_columns(names, options) else None


def is_indexed(cells: Cells) -> bool:
    """Whether the first column only counts the rows under a header, as pandas's and R's does."""
    first, side = cells.row(0), cells.rows(slice(1, _SAMPLE_ROWS)).column(0).to_pylist()
    return cells.filled_widths[0] > 2 and inputs.is_index(first[0], side)


def _stem(label: str) -> str:
    return re.sub(r"(\d+|[A-Za-z])$", "", label)


def _has_header(cells: Cells, later: Pieces, options: ReadOptions) -> bool:
    if options.header is not None:
        return options.header
    first, body = cells.row(0), cells.rows(slice(1, None))
    named = names_edge_columns(first, options)
    if named and not all(str(column).isdecimal() for column in options.chosen_columns):
        return True
    columns = [
        body.rows(slice(_SAMPLE_ROWS)).column(place).to_pylist() for place in range(len(first))
    ]
    numeric = [any(column) and all(map(is_number, filter(None, column))) for column in columns]
    # A word above a column of numbers.
    worded = [kind and not is_number(cell) for kind, cell in zip(numeric, first, strict=True)]
    chosen = [
        int(str(c)) if str(c).isdecimal() else d
        for c, d in ((options.source, 0), (options.target, 1))
    ]
    places = [place for place in chosen if place < len(first)]
    ends = [first[place] for place in places]
    if (any(map(is_number, ends)) and not named) or _recurs(ends, body, later):
        return False
    others = [place for place in range(len(first)) if place not in places and first[place]]
    if all(worded[place] for place in places) or any(worded[place] for place in others):
        return True
    # In a list of node3, node4 and so on, node1 is a node too.
    if {*map(_stem, ends)} <= {_stem(cell) for place in places for cell in columns[place]}:
        return False
    if named or all(_HEADER_WORD.fullmatch(simplified(cell)) for cell in ends):
        return True
    if len(body) > 2 and not any(numeric[place] for place in others):
        raise ValueError(
            f"line {cells.lines[0]} ({preview(first)}) may be a header, "
            "or an edge between two nodes "
            "that have no other; pass header=True or header=False"
        )
    return False


def _recurs(labels: list[str], body: Cells, later: Pieces) -> bool:
    """Whether any of `labels` is a node in the rows below."""
    wanted = set(labels) - {""}
    sample = body.rows(slice(_SAMPLE_ROWS)).block(0, 2).to_pylist()
    if wanted & {*sample} or len(body) <= _SAMPLE_ROWS or all(map(is_number, sample)):
        return bool(wanted & {*sample})
    choices = pa.concat_arrays([one_string(label) for label in wanted or {"\n"}])
    parts = chain([body], (piece() for piece in later))
    return any(pc.any(pc.is_in(part.block(0, 2), choices)).as_py() for part in parts)


def _header_and_width(
    cells: Cells, later: Pieces, options: ReadOptions
) -> tuple[list[str] | None, Cells, int]:
    """The names of the columns, the rows below them, and the number of columns."""
    names = commented_header(cells, options)
    if names is None and _has_header(cells, later, options):
        names, cells = cells.row(0)[: cells.filled_widths[0]], cells.rows(slice(1, None))
    if not len(cells):
        raise ValueError("there are no edges below the header")
    filled = cells.filled_widths
    if names is None:
        commonest = int(np.bincount(filled).argmax())
        return None, cells, max(commonest, min(int(filled.max()), int(cells.widths.min())))
    if filled.min() == len(names) + 1:  # R leaves the column of row numbers unnamed
        names = ["", *names]
    return names, cells, len(names)


def _weights(
    column: Any, place: Callable[[int], str], delimiter: str | None, decimal: str | None
) -> Array:
    if (empty := is_empty(column)).any():
        raise ValueError(f"{place(int(empty.argmax()))} has no weight; weight=None ignores all")
    weights = values.numbers(column, place, delimiter, decimal)
    if not (finite := np.isfinite(weights)).all():
        faults = count(int((~finite).sum()), "NaN or infinite weight")
        raise ValueError(f"{faults}, the first on {place(int(finite.argmin()))}")
    return weights


def from_cells(cells: Cells, later: Pieces, options: ReadOptions) -> RawGraph:
    """`cells` are the first rows, and `later` gives the others."""
    cells = cells.filled()
    margin = cells.margin()
    if (
        options.header is not False
        and not options.chosen_columns
        and is_indexed(cells.without_columns(margin))
    ):
        margin, options = margin + 1, replace(options, header=True)
    names, cells, width = _header_and_width(cells.without_columns(margin), later, options)
    cells.require_width(width)

    def is_numeric(place: int) -> bool:
        sample = [
            cell for cell in cells.rows(slice(_SAMPLE_ROWS)).column(place).to_pylist() if cell
        ]
        return 2 * sum(map(is_number, sample)) >= len(sample) > 0

    places = source, target, weight = choose_columns(names, width, is_numeric, options)
    if weight is not None and options.weight == AUTOMATIC and not is_numeric(weight):
        raise ValueError(
            f"column {weight} holds text, not weights ({show(cells.row(0)[weight])}); choose "
            'columns with source=, target= and weight=, or pass layout="sif"'
        )

    def columns(piece: Callable[[], Cells] | None) -> tuple[Any, ...]:
        rows = cells if piece is None else piece().filled().without_columns(margin)
        rows.require_width(width)
        listed = len(rows)
        for end in (source, target) if _is_biogrid(names) else ():
            rows = rows.rows(~to_numpy(pc.match_like(rows.column(end), "-")))
        ends = (values.compact_labels(rows.column(end)) for end in (source, target))
        return (
            *ends,
            None if weight is None else rows.column(weight),
            rows.lines,
            listed - len(rows),
        )

    with thread_map(thread_count(-1) if later else 1) as map_:
        sources, targets, texts, lines, unnamed = zip(*map_(columns, [None, *later]), strict=True)
    if sum(unnamed):
        notice(f"left out {count(sum(unnamed), 'interaction')} whose interactor is '-'")

    def place(row: int) -> str:
        return f"line {np.concatenate(lines)[row]}"

    weights = (
        None
        if weight is None
        else _weights(pa.concat_arrays(texts), place, cells.delimiter, options.decimal)
    )
    raw = values.edge_list(sources, targets, weights, place)
    keys = [simplified(name) for name in names or []]
    kinds = {*cells.column(keys.index("type")).to_pylist()} if "type" in keys else set()  # Gephi's
    return replace(
        raw,
        directed={"Directed": True, "Undirected": False}.get(kinds.pop())
        if len(kinds) == 1
        else None,
        called_directed=any(line.startswith("Directed graph") for line in cells.comments),
        form=_describe(names, places),
    )


def read_sif(path: Path, options: ReadOptions) -> RawGraph:
    """Cytoscape's format: a source, a relation and any number of targets, or a node alone."""
    text = read_text(path, options.encoding)
    # By the format's rule, one tab anywhere makes tabs the separator.
    cells = split_text(text, options.delimiter or ("\t" if "\t" in text else SPACES)).filled()
    widths = cells.filled_widths
    if (widths == 2).any():
        raise ValueError(f"line {cells.lines[np.argmax(widths == 2)]} has a relation but no target")
    # A node alone is listed as an edge to itself, which is dropped once it has its number.
    lengths = np.maximum(widths - 2, 1)
    rows = np.repeat(np.arange(len(cells)), lengths)
    within = np.arange(len(rows)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    linked = widths[rows] > 2
    ends = cells.starts[rows], cells.starts[rows] + (2 + within) * linked
    sources, targets = ([cells.values.take(from_numpy(end))] for end in ends)
    raw = values.edge_list(sources, targets, None, lambda edge: f"line {cells.lines[rows[edge]]}")
    return replace(raw, edges=raw.edges.select(linked), form="SIF interactions")


def read_parquet(path: Path, options: ReadOptions) -> RawGraph:
    from pyarrow import parquet

    with parquet.ParquetFile(path) as file:
        inputs.check_size(0, file.metadata.num_rows)
        schema = file.schema_arrow
        names = ["" if name.startswith("__index_level_") else name for name in schema.names]
        numeric = [pa.types.is_integer(t) or pa.types.is_floating(t) for t in schema.types]
        said = options.layout == "edges" or options.chosen_columns or edge_columns(names)[0]
        if options.layout == "matrix" or (not said and sum(numeric) > 3):
            frame = file.read().to_pandas()
            return replace(inputs.raw_graph(frame, AUTOMATIC), form="Parquet matrix")
        places = choose_columns(names, len(names), numeric.__getitem__, options)
        table = file.read([names[place] for place in places if place is not None])
    if not len(table):
        raise ValueError("the table has no rows")
    columns: list[Any] = []
    for name in table.column_names:
        column = table[name].combine_chunks()
        if column.null_count:
            row = int(to_numpy(column.is_null()).argmax())
            raise ValueError(f"row {row} has no value in the column {show(name)}")
        columns.append(
            column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
        )
    weights = None if places[2] is None else to_numpy(columns[2].cast(pa.float64(), safe=False))
    raw = values.edge_list(columns[:1], columns[1:2], weights, lambda row: f"row {row}")
    return replace(raw, form="Parquet " + _describe(names, places))

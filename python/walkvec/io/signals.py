"""Functional connectivity: signed matrices, or the time series that they come from."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from walkvec.columns.names import is_counting
from walkvec.graph.labels import repeated, typed_labels
from walkvec.io import arrays
from walkvec.io.formats import format_of
from walkvec.io.options import ReadOptions


def _named(values: Any, rows: list[Any] | None, columns: list[Any] | None) -> Any:
    import pandas as pd

    return pd.DataFrame(values, rows, columns) if rows or columns else values


def read_signals(path: Path, options: ReadOptions) -> arrays.Stack:
    """Each table in the file: an array, or a DataFrame if the file names its regions."""
    if "arrays" in (form := format_of(path)).reads:
        key, array, beside = arrays.choose_array(path, form, options, square=False)
        tables = arrays.unstacked(array.toarray() if hasattr(array, "toarray") else array, form)
        if tables[0].ndim == 2 and (names := arrays.node_names(beside, key, tables[0].shape)):
            axes = [
                names if size == len(names) and not repeated(names) else None
                for size in tables[0].shape
            ]
            tables = [_named(table, *axes) for table in tables]
        return arrays.Stack(tables, beside)
    from walkvec.io.matrices import are_ids, find_grid
    from walkvec.io.plan import open_table

    table = open_table(path, options, lambda _: False)
    if len(top := table.sample[0].filled) > 3 and are_ids(top):
        table = replace(table, options=replace(options, header=True))
    grid = find_grid(table)
    rows, columns = (
        None if not names or is_counting(names) else typed_labels(names)
        for names in (grid.row_names, grid.column_names)
    )
    return arrays.Stack([_named(grid.numbers(options.decimal, absent="nan"), rows, columns)])


def read_signal(path: Path, options: ReadOptions) -> Any:
    if len(tables := read_signals(path, options)) != 1:
        raise ValueError(f"it holds a stack of {len(tables):,} tables, not one scan's")
    return tables[0]

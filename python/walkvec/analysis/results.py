"""The tables that analyses return."""

from __future__ import annotations

import re
from typing import Any

import pandas as pd

SIGNIFICANCE = 0.05


class Results(pd.DataFrame):
    """A DataFrame that prints `attrs["model"]`, which says how each phenotype was read.

    Whatever is computed from it is a plain DataFrame.
    """

    def __repr__(self) -> str:
        with pd.option_context("display.max_columns", None):  # the p-values are in the middle
            return "\n".join(filter(None, [super().__repr__(), self.attrs.get("model")]))

    def _repr_html_(self) -> str | None:
        import html

        table = super()._repr_html_()  # type: ignore[operator,misc,unused-ignore]
        return table and f"{table}<p>{html.escape(self.attrs.get('model', ''))}</p>"


def beside(table: pd.DataFrame, columns: dict[str, list[Any]]) -> pd.DataFrame:
    """A result with a node table's columns after its own, which keep their names."""
    return table.assign(**{f"node_{n}" if n in table else n: own for n, own in columns.items()})


def _as_numbers(values: list[Any]) -> list[Any]:
    """A node table's cells are text. Coordinates should not stay so, but codes like 007 should."""
    if any(re.match(r"0\d", str(value)) for value in values):
        return values
    try:
        return list(pd.to_numeric(pd.Series(values, dtype=object)).tolist())
    except (TypeError, ValueError):
        return values


def with_node_columns(table: pd.DataFrame, source: Any) -> pd.DataFrame:
    """A table with a column `node`, and after its own columns those of `source`'s node table."""
    rows = source.lookup(table["node"].tolist()).tolist()
    typed = {name: _as_numbers(own) for name, own in source.node_info.items()}
    columns = {name: [own[row] for row in rows] for name, own in typed.items()}
    wider = beside(table, columns)
    wider = Results(wider) if isinstance(table, Results) else wider
    wider.attrs = table.attrs | {"node_columns": list(wider.columns[table.shape[1] :])}
    return wider


def without_node_columns(table: pd.DataFrame) -> pd.DataFrame:
    """For a screen or a page, where only the regions' names fit."""
    return table.drop(
        columns=[name for name in table.attrs.get("node_columns", []) if name != "name"],
        errors="ignore",
    )

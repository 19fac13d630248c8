"""A table as rows of cells, exactly as they were typed."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from walkvec._support.checks import Array

# The delimiter that stands for any run of spaces and tabs.
SPACES = " "
_NUMBER = re.compile(r"[-+]?((\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?|nan|inf(inity)?)", re.IGNORECASE)


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def to_numpy(values: Any) -> Array:
    """Arrow's own conversions import pandas, which takes longer than reading a connectome."""
    if values.type == pa.bool_():
        return np.from_dlpack(values.cast(pa.uint8())).view(bool)
    return np.from_dlpack(values)


def from_numpy(indices: Array) -> Any:
    buffer = pa.py_buffer(np.ascontiguousarray(indices, np.int64))
    return pa.Array.from_buffers(pa.int64(), indices.size, [None, buffer])


def one_string(text: str) -> Any:
    data = text.encode()
    buffers = [None, pa.py_buffer(np.array([0, len(data)], np.int64)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_string(), 1, buffers)


def is_empty(cells: Any) -> Array:
    empty: Array = to_numpy(pc.binary_length(cells)) == 0
    return empty


@dataclass(frozen=True)
class Cells:
    """Row i is `values[starts[i] : starts[i] + widths[i]]`, from line `lines[i]` of the file.

    The last of `values` is an empty cell, which stands in for any that a row lacks.
    """

    values: Any
    starts: Array
    widths: Array
    lines: Array
    delimiter: str | None
    comments: tuple[str, ...] = ()
    """The comment lines above the first row, without their mark."""

    def __len__(self) -> int:
        return len(self.starts)

    def row(self, index: int) -> list[str]:
        return list(self.values[self.starts[index] :][: self.widths[index]].to_pylist())

    def rows(self, chosen: slice | Array) -> Cells:
        starts, widths, lines = self.starts[chosen], self.widths[chosen], self.lines[chosen]
        return replace(self, starts=starts, widths=widths, lines=lines)

    def block(self, first: int, end: int) -> Any:
        """The cells of columns `first` to `end`, row by row."""
        columns = np.arange(first, end)
        places = self.starts[:, None] + columns
        if end > self.widths.min(initial=end):
            places[columns >= self.widths[:, None]] = len(self.values) - 1
        return self.values.take(from_numpy(places))

    def column(self, index: int) -> Any:
        return self.block(index, index + 1)

    def without_columns(self, count: int) -> Cells:
        dropped = np.minimum(self.widths, count)
        return replace(self, starts=self.starts + dropped, widths=self.widths - dropped)

    @cached_property
    def filled_widths(self) -> Array:
        """The width of each row, less the empty cells at its end."""
        offsets = np.frombuffer(self.values.buffers()[1], np.int64)
        # An empty cell starts where it ends, so a row's text ends first after its last filled cell.
        ends = self.starts + self.widths
        blank = (self.widths > 0) & (offsets[ends] == offsets[ends - 1])
        widths: Array = self.widths.copy()
        filled_ends = offsets[: len(self.values) + 1].searchsorted(offsets[ends[blank]])
        widths[blank] = np.maximum(filled_ends - self.starts[blank], 0)
        return widths

    def margin(self) -> int:
        """The number of empty columns on the left of a table that has filled cells."""
        return next(
            place
            for place in range(int(self.widths.max()))
            if not (
                is_empty(self.rows(slice(50)).column(place)).all()
                and is_empty(self.column(place)).all()
            )
        )

    def filled(self) -> Cells:
        """Without the rows that hold only separators."""
        kept = self.filled_widths > 0
        return self if kept.all() else self.rows(kept)

    def require_width(self, width: int) -> None:
        """Only empty cells may stick out, and none may be missing."""
        ragged = (self.filled_widths > width) | (self.widths < width)
        if ragged.any():
            row = int(ragged.argmax())
            cut = (
                "; is the file cut short?"
                if row == len(self) - 1 and self.widths[row] < width
                else ""
            )
            raise ValueError(
                f"line {self.lines[row]} has {self.widths[row]} cells, not {width}{cut}"
            )


def from_rows(rows: list[list[str]], lines: list[int], delimiter: str | None) -> Cells:
    widths = np.array(list(map(len, rows)), np.int64)
    values = pa.array([cell.strip() for row in rows for cell in row] + [""], pa.large_string())
    return Cells(values, np.cumsum(widths) - widths, widths, np.array(lines, np.int64), delimiter)

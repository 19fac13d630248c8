"""The second step for an edge list: parses each piece of its text by the plan."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from walkvec.io.plan import Table
from walkvec.io.rows import SPACES, Row, column, require_width
from walkvec.io.values import Place, one_string, strings


class Piece(NamedTuple):
    """Some edges of a table, as an Arrow array for each column that is wanted."""

    columns: dict[int, Any]
    place: Place
    lines: int
    lone: Any = None
    """The nodes that have a line to themselves."""


def _tidied(text: str, attribute: str | None) -> str:
    """With the `attribute` in place of each line's dict, or else with one space between words."""
    lines = pc.split_pattern(one_string(text), "\n")
    if attribute is None:
        words = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines.values))
        tidy = pc.binary_join(words, one_string(" ")[0])
    else:
        weight = rf"\{{.*'{re.escape(attribute)}': (?:np\.\w+\()?([^,}})]+).*\}}$"
        tidy = pc.replace_substring_regex(lines.values, weight, r"\1")
        tidy = pc.replace_substring_regex(tidy, r"\{('.*)?\}$", "1")
    joined = pc.binary_join(pa.ListArray.from_arrays(lines.offsets, tidy), one_string("\n")[0])
    return str(joined[0].as_py())


@dataclass(frozen=True)
class Parser:
    """Regular lines go to pyarrow. A piece with any other is split line by line."""

    table: Table
    width: int
    wanted: Sequence[int]
    required: Sequence[int]
    """The columns that may have no empty cell."""
    layout: str
    attribute: str
    """The key of NetworkX's dicts that holds the weights."""

    def pieces(self) -> Iterator[partial[Piece]]:
        return (partial(self._parse, *own) for own in self.table.text.pieces(self.table.start))

    def _parse(self, text: str, line: int) -> Piece:
        if self.table.text.has_attributes:
            text = _tidied(text, self.attribute)
        columns = self._regular(text)
        if columns is None and self.table.text.delimiter == SPACES and '"' not in text:
            columns = self._regular(_tidied(text, None))
        if columns is not None:
            size = len(columns[self.required[0]])
            return Piece(
                columns, lambda edge: f"line {self._edges(text, line)[0][edge].line}", size
            )
        edges, lone, size = self._edges(text, line)
        columns = {place: strings(column(edges, place)) for place in self.wanted}
        return Piece(columns, lambda edge: f"line {edges[edge].line}", size, strings(lone))

    def _regular(self, text: str) -> dict[int, Any] | None:
        delimiter, margin = self.table.text.delimiter, self.table.margin
        spaced = delimiter == SPACES
        padded = (not spaced and " " in text) or (delimiter != "\t" and "\t" in text)
        if (
            self.layout == "adjacency"
            or not delimiter.isascii()
            or (spaced and (padded or ("#" in text and " # " in text)))
        ):
            return None
        if padded and '"' in text and re.search(f'(?m)(^|{re.escape(delimiter)}) +"', text):
            return None
        # Trailing separators give columns, which must be empty like those of the margin.
        total = max(self.width, min(row.width for row in self.table.sample[:5])) + margin
        names = [str(place - margin) for place in range(total)]
        blank = [*range(-margin, 0), *range(self.width, total - margin)]
        used = [str(place) for place in (*self.wanted, *blank)]
        data = text.encode()
        try:
            parsed = csv.read_csv(
                pa.BufferReader(data),
                csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
                csv.ParseOptions(delimiter=delimiter),
                csv.ConvertOptions(
                    check_utf8=False,
                    include_columns=used,
                    column_types=dict.fromkeys(used, pa.string()),
                ),
            )
        except pa.ArrowInvalid:
            return None
        # A stray quote would swallow lines.
        if not len(parsed) or ('"' in text and len(parsed) != sum(map(bool, text.split("\n")))):
            return None
        columns = {int(name): pa.concat_arrays(own.chunks) if own.num_chunks > 1 else own.chunk(0)
                   for name, own in zip(used, parsed.columns, strict=True)}  # fmt: skip
        if padded or '"' in text or not text.isascii():
            columns = {place: pc.utf8_trim_whitespace(own) for place, own in columns.items()}
        lengths = {
            p: pc.min_max(pc.binary_length(columns[p])).as_py() for p in (*self.required, *blank)
        }
        if any(lengths[p]["max"] for p in blank) or not all(
            lengths[p]["min"] for p in self.required
        ):
            return None
        return {place: columns[place] for place in self.wanted}

    def _edges(self, text: str, line: int) -> tuple[list[Row], list[str], int]:
        """A row for each edge, the nodes that stand alone, and the number of lines."""
        rows = self.table.without_margin(self.table.text.split(text, line))
        edges, lone = rows, []
        if self.layout == "edges":
            advice = "" if self.table.names else '; for an adjacency list, pass layout="adjacency"'
            require_width(rows, self.width, advice)
        else:
            lead, edges = self.width - 1, []
            for row in rows:
                if self.layout == "sif" and len(row) == 2:
                    raise ValueError(f"line {row.line} has a relation but no target")
                if self.layout == "adjacency" and all(
                    own[0].endswith(":") for own in self.table.sample[:20]
                ):
                    row[0] = row[0].removesuffix(":")
                edges += [Row([*row[:lead], end], row.line) for end in row[lead:] if end]
                lone += row if len(row) == 1 else []
        for row in edges:
            for number, place in enumerate(self.required):
                if not row.cell(place):
                    fault = (
                        "lacks a source or a target"
                        if number < 2
                        else "has no weight; weight=None ignores all"
                    )
                    raise ValueError(f"line {row.line} {fault}")
        return edges, lone, len(rows)

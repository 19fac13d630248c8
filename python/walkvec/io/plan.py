"""The first step for every table: where it starts, and whether its first line is a header."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from walkvec._support.checks import count, preview
from walkvec.columns.edges import is_index
from walkvec.columns.names import ROLES, has_role, is_counting, simplified
from walkvec.io.delimiters import NAMES
from walkvec.io.formats import Format, format_of
from walkvec.io.options import ReadOptions
from walkvec.io.rows import Row, column, holds_numbers, is_number, is_value, margin
from walkvec.io.text import Text

Known = Callable[[Sequence[str]], bool]
"""Whether a row holds names that the header of this kind of table would have."""
_MOST_TITLES = 10
_SAMPLE_ROWS, _SAMPLE_COLUMNS = 200, 40


def name_key(name: str) -> str:
    """What survives R's rewriting of a header, where a-b becomes a.b and 1a becomes X1a."""
    return re.sub(r"^x(?=\d)", "", simplified(name)) or name


def _words_above_numbers(row: Row, below: Sequence[Row]) -> list[int]:
    cells = enumerate(row[:_SAMPLE_COLUMNS])
    return [p for p, cell in cells if not is_value(cell) and holds_numbers(below, p)]


def _header_below(below: list[Row], known: Known, ragged: bool) -> Row | None:
    """The first of the next few rows that has the table's width and can only be a header."""
    body = below[len(below) // 2 :]
    for row in below[: min(_MOST_TITLES, len(below) - 1)]:
        if len(row.filled) > 1 and len(row) + 1 >= max(map(len, body)) > 1:
            worded = not (ragged or any(map(is_number, row))) and _words_above_numbers(row, body)
            if worded or known(row):
                return row
    return None


def _is_title(rows: list[Row], known: Known, ragged: bool, depth: int) -> bool:
    """Whether the first of `rows` can be neither data nor the header."""
    row, below = rows[0], rows[1:]
    words = {name_key(cell) for cell in row[:_SAMPLE_COLUMNS] if not is_value(cell)}
    if not (words and below) or is_number(row[0]) or depth > _MOST_TITLES:
        return False
    alone, body = len(row.filled) == 1, below[len(below) // 2 :]
    labels = {name_key(cell) for own in below if not known(own) for cell in own.filled[:2]}
    if 2 * len(words & labels) >= min(len(words), len(below)):
        return False  # it names nodes, and so is data, even if faulty
    widest = max(own.width for own in below)
    if (known(row) and not alone and len(row) <= widest + 1) or (
        alone and 1 < len(row) == widest and all(column(below, 0))
    ):
        return False  # it names columns
    header = _header_below(below, known, ragged)
    if ragged or alone:
        wider = min(own.width for own in body) > 1 and max(map(len, body)) > len(row)
        return alone and bool(header or (wider and not ragged))
    if header and (len(row.filled) < len(header.filled) or _words_above_numbers(row, body)):
        return True
    set_apart = below[0].line > row.line + 1 or _is_title(below, known, ragged, depth + 1)
    if len(row) > widest:
        # A header whose names hold the separator may be all that tells p-values from weights.
        warns = any(has_role(word, "distance", "significance") for word in row)
        return set_apart or bool(header) or (holds_numbers(body, 0) and not warns)
    # The header of a matrix may lack its corner.
    return set_apart and len(row) + (len(body[0]) > 3) < min(map(len, body))


def header_doubt(first: Row, later: Row | None = None) -> ValueError:
    """`later` is a row further down that could be the header too."""
    return ValueError(
        f"line {first.line} ({preview(first)}) may be a header or data; "
        "pass header=True or header=False"
        + (f", or skip_lines={later.line - 1} if line {later.line} is the header" if later else "")
        + ", or start the table with a header whose names no other line has"
    )


def _stem(label: str) -> str:
    """What node1 and node2 share, or A and B."""
    return re.sub(r"\d+$", "0", re.sub(r"[A-Za-z]$", "a", label))


@dataclass(frozen=True)
class Table:
    """The plan of a table. `sample` is its first filled rows, below any `names`."""

    form: Format
    text: Text
    options: ReadOptions
    known: Known
    sample: list[Row]
    margin: int
    """The number of empty columns on its left."""
    titles: int
    names: Row | None = None

    @property
    def start(self) -> int:
        return self.sample[0].line

    def without_margin(self, rows: list[Row]) -> list[Row]:
        """The filled rows, from the table's first column on."""
        for row in rows if self.margin else []:
            if any(row[: self.margin]):
                raise ValueError(f"line {row.line} starts further left than the lines above it")
        return [row.after(self.margin) for row in rows if row]

    def body(self) -> list[Row]:
        return self.without_margin(self.text.rows(self.start))

    def commented(self) -> Row | None:
        """The last comment with words above the table, as cells, if it has the table's width."""
        comments = self.text.comment_lines
        above = [line for line in comments if line < self.start and simplified(comments[line])]
        if not above:
            return None
        cells = self.text.cells(comments[max(above)].lstrip(' "#%').lstrip("\t"))
        fits = len(self.sample[0]) <= len(cells) <= self.sample[0].width
        return Row(cells, max(above)) if fits else None

    def _recurs(self, places: Sequence[int]) -> bool:
        """Whether the first row's cells at `places` stand at any of them further down."""
        labels, below = {self.sample[0].cell(p) for p in places} - {""}, self.sample[1:]
        if any(row.cell(p) in labels for row in below for p in places):
            return True
        if not below or (self.text.is_whole and len(self.sample) < _SAMPLE_ROWS):
            return False
        later = (row for label in labels for row in self.text.lines_with(label, below[-1].line))
        numbered = all(holds_numbers(below, p) for p in places)
        return not numbered and any(
            row.cell(self.margin + p) in labels for row in later for p in places
        )

    def _has_header(self, places: Sequence[int], sure: bool) -> bool | None:
        """None if the first row could as well be data, with nodes at `places`."""
        first, below = self.sample[0], self.sample[1:]
        side = column(below, 0)
        if (len(first) > 2 and is_index(first[0], side)) or (first[0] == "" and all(side)):
            return True  # of a table with pandas's or R's row names
        named, cells = self.known(first), [first[place] for place in places if place < len(first)]
        if not (named or sure):
            return False
        worded = {*_words_above_numbers(first, below)}
        numbered = any(
            is_number(cell) and holds_numbers(below, p) for p, cell in enumerate(first[:4])
        )
        # In a list of node3, node4 and so on, node1 is a node too.
        stems = {_stem(row.cell(p)) for row in below for p in places if row.cell(p) not in cells}
        alike = not worded and {*map(_stem, cells)} <= stems
        if named:
            if worded - {*places} or alike:
                return not alike
            return None if numbered or self._recurs(places) else True
        # Names such as V1 and V2, or 0 and 1 above words, may only number the columns.
        counting = is_counting(first) and bool(below) and not (alike or holds_numbers(below, 0))
        if alike or (any(map(is_number, cells)) and not counting) or self._recurs(places):
            return False
        familiar = counting or any(has_role(cell, *ROLES) for cell in first if len(cell) > 1)
        short = all(len(cell) == 1 for cell in first)
        if worded - {*places} or (len(worded) > 1 and (len(below) > 2 or familiar or short)):
            return True
        doubtful = below and not numbered and (len(below) > 2 or familiar or worded)
        return None if doubtful or counting else False

    def with_header(self, places: Sequence[int] = (0, 1), *, sure: bool = False) -> Table:
        """Takes the names from the first row, or from a comment above it, if they are there.

        A row of unknown names is data, unless a stray header would do harm, and one must be `sure`.
        """
        first, stated = self.sample[0], self.options.header
        commented = None if stated is False else self.commented()
        if commented and self.known(commented) and not self.known(first):
            return replace(self, names=commented)
        has_header = self._has_header(places, sure) if stated is None else stated
        if has_header is None:
            raise header_doubt(first, next(filter(self.known, self.sample[1:_MOST_TITLES]), None))
        if not has_header:
            return self
        if len(self.sample) == 1:
            raise ValueError("there are no rows below the header")
        # R leaves its column of row names unnamed.
        if min(map(len, self.sample[1:])) == len(first) + 1 and not self.text.ragged:
            counted = len({*column(self.sample[1:], 0)}) == len(self.sample) - 1
            first = Row(["", *first], first.line) if counted and len(first) > 1 else first
        return replace(self, names=first, sample=self.sample[1:])

    def describe(self, data_lines: int) -> dict[str, str]:
        """The plan in words, once `data_lines` have been read."""
        header = self.names.line if self.names else 0
        comments = len(self.text.comment_lines.keys() - {header})
        lines = [f"{data_lines:,} of data", count(bool(header), "header")]
        lines += [
            count(self.titles + (self.options.skip_lines or 0), "title"),
            count(comments, "comment"),
        ]
        plan = {"format": self.form.name}
        if "delimiter" in self.form.options:
            plan["separator"] = NAMES.get(self.text.delimiter, repr(self.text.delimiter))
        return plan | {"header": f"line {header}" if header else "none", "lines": ", ".join(lines)}


def open_table(
    path: Path,
    options: ReadOptions,
    known: Known,
    *,
    ragged: bool = False,
    dates: bool = False,
) -> Table:
    """Finds the separator, the comments and the titles. `ragged` rows may differ in length."""
    form = format_of(path, options.layout)
    if options.key is not None and "key" not in form.options:
        raise ValueError(f"key= does not apply to {form.name}")
    fixed = "delimiter" not in form.options  # as in a workbook, which comes as CSV
    stated = replace(options, delimiter=options.delimiter or form.delimiter) if fixed else options
    text = Text(form.reader("text")(path, options, dates), stated, form.delimiter, known, ragged)
    rows = [row for row in text.head if row][: _SAMPLE_ROWS + _MOST_TITLES]
    if not rows:
        raise ValueError("the file holds no data")
    titles = 0
    while options.skip_lines is None and _is_title(rows[titles:], known, ragged, titles):
        # In a matrix with names down its side, a node without edges has only its name.
        row, last = rows[titles], rows[-1]
        alone = (
            len(row) == 1 < row.width - 1 and not is_value(last[0]) and all(map(is_value, last[1:]))
        )
        if (
            alone
            and sum(map(bool, text.rows(row.line))) == row.width - 1
            and not known(rows[titles + 1])
        ):
            break
        titles += 1
    empty = margin(rows[titles:])
    return Table(
        form, text, options, known, [row.after(empty) for row in rows[titles:]], empty, titles
    )

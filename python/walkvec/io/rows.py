"""The lines of a table as cells, exactly as they were typed."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Sequence

from walkvec._support import memory

# The delimiter that stands for any run of spaces and tabs.
SPACES = " "
NO_VALUE = ("", "n/a", "na", "-")
_NUMBER = re.compile(r"[-+]?((\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?|nan|inf(inity)?)", re.IGNORECASE)


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_value(cell: str) -> bool:
    """Whether a cell could stand in a matrix."""
    return is_number(cell) or cell.lower() in (*NO_VALUE, "true", "false")


class Row(list[str]):
    """The cells of a line up to its last filled one. `width` counts the empty ones after it too."""

    __slots__ = ("line", "width")

    def __init__(self, cells: Iterable[str], line: int, width: int = 0) -> None:
        super().__init__(cells)
        self.line, self.width = line, max(width, len(self))
        while self and not self[-1]:
            self.pop()

    def cell(self, place: int) -> str:
        return self[place] if place < len(self) else ""

    def after(self, columns: int) -> Row:
        return Row(self[columns:], self.line, self.width - columns) if columns else self

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self if cell]


def column(rows: Iterable[Row], place: int) -> list[str]:
    return [row.cell(place) for row in rows]


def holds_numbers(rows: Iterable[Row], place: int) -> bool:
    cells = column(rows, place)
    return all(map(is_value, cells)) and any(map(is_number, cells))


def margin(rows: Sequence[Row]) -> int:
    """The number of empty columns on the left of rows that have filled cells."""
    return min(next(place for place, cell in enumerate(row) if cell) for row in rows)


def require_width(rows: Sequence[Row], width: int, advice: str = "") -> None:
    """Only empty cells may stick out, and none may be missing."""
    for row in rows:
        if not len(row) <= width <= row.width:
            if row is rows[-1] and row.width < width:
                advice = f"; is the file cut short?{advice.replace(';', ' Or,')}"
            cells = len(row) if len(row) > width else row.width
            raise ValueError(f"line {row.line} has {cells} cells, not {width}{advice}")


def _refuse_swallowed(row: Row, delimiter: str) -> None:
    """Two stray quotes would make one cell of all the rows between them."""
    lines = delimiter.join(row).split("\n")
    if delimiter != SPACES and all(own.count(delimiter) == len(row) - 1 > 0 for own in lines):
        raise ValueError(
            f"the quotes on lines {row.line} and {row.line + len(lines) - 1} make one cell of "
            "what look like rows; remove them"
        )


def _split_quoted(text: str, delimiter: str, first_line: int) -> list[Row]:
    text = text.replace("\t", " ") if delimiter == SPACES else text
    csv.field_size_limit(max(csv.field_size_limit(), min(len(text), 2**31 - 1)))
    lines = io.StringIO(re.sub(rf'(?m)" +(?={re.escape(delimiter)}|$)', '"', text))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, line = [], first_line
    try:
        for cells in reader:
            rows.append(Row(map(str.strip, cells), line))
            if first_line + reader.line_num > line + 1:
                _refuse_swallowed(rows[-1], delimiter)
            line = first_line + reader.line_num
    except csv.Error as error:
        raise ValueError(f"line {line}: the quotes do not pair up ({error})") from None
    return [row for row in rows if row or (row.width > 1 and delimiter != SPACES)]


def split(text: str, delimiter: str, first_line: int = 1) -> list[Row]:
    """A row for each line that is not blank. A line of bare separators gives an empty one."""
    size = 70 * text.count(delimiter) + 200 * text.count("\n")
    memory.require(size, "the cells of this table", "use a binary or a sparse format")
    # Between tabs, databases write quotes that mean nothing, as in "two hybrid" screen.
    if '"' in text and (delimiter != "\t" or not re.search(r'(?m)(^|\t)"[^"\t\n]*" *[^"\s]', text)):
        return _split_quoted(text, delimiter, first_line)
    lines = enumerate(text.split("\n"), first_line)
    if delimiter == SPACES:
        words = str.split if text.isascii() else re.compile(r"[^ \t]+").findall
        return [Row(words(line), number) for number, line in lines if line.strip()]
    padded = " " in text or not text.isascii() or (delimiter != "\t" and "\t" in text)
    return [
        Row(map(str.strip, line.split(delimiter)) if padded else line.split(delimiter), number)
        for number, line in lines
        if delimiter in line or line.strip()
    ]

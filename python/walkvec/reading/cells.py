"""Text and spreadsheets as rows of cells, exactly as they were typed."""

from __future__ import annotations

import csv
import datetime
import io
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from walkvec._support import memory
from walkvec._support.checks import Array
from walkvec._support.extras import optional
from walkvec.reading.options import ReadOptions, choose, format_suffix, open_file

SPACES = " "
MAX_SHEET_CELLS = 50_000_000
_SAMPLE_LINES = 200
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


def _one_string(text: str) -> Any:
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
        return replace(self, starts=self.starts + count, widths=np.maximum(self.widths - count, 0))

    def filled_widths(self) -> Array:
        """The width of each row, less the empty cells at its end."""
        empty = is_empty(self.values)
        if not empty[:-1].any():
            return self.widths
        last_filled = np.maximum.accumulate(np.where(empty, -1, np.arange(len(empty))))
        widths = last_filled[self.starts + self.widths - 1] + 1 - self.starts
        return np.clip(widths, 0, self.widths)

    def filled(self) -> Cells:
        """Without the rows that hold only separators."""
        kept = self.filled_widths() > 0
        return self if kept.all() else self.rows(kept)

    def require_width(self, width: int) -> None:
        """Only empty cells may stick out, and none may be missing."""
        ragged = (self.filled_widths() > width) | (self.widths < width)
        if ragged.any():
            row = int(ragged.argmax())
            cut = (
                "; is the file cut short?"
                if row == len(self) - 1 and self.widths[row] < width
                else ""
            )
            raise ValueError(
                f"line {self.lines[row]} has {self.widths[row]} cells, but other rows have {width}{cut}"
            )


def _from_rows(rows: list[list[str]], lines: list[int], delimiter: str | None) -> Cells:
    widths = np.array(list(map(len, rows)), np.int64)
    values = pa.array([cell.strip() for row in rows for cell in row] + [""], pa.large_string())
    return Cells(values, np.cumsum(widths) - widths, widths, np.array(lines, np.int64), delimiter)


def split_line(line: str, delimiter: str) -> list[str]:
    line = line.replace("\t", " ").strip() if delimiter == SPACES else line
    reader = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
    return [cell.strip() for cell in next(reader, [])]


def _guess_delimiter(sample: list[str]) -> str:
    """The separator that most lines hold. Spaces come last, since names contain them."""
    bare = [re.sub(r'"[^"]*"', "x", line) for line in sample]
    # The last lines are the least likely to be a title.
    words = [line.split() for line in bare[len(bare) // 2 :]]
    for delimiter in "\t;,|":
        holding = [line for line in bare if delimiter in line]
        if delimiter not in bare[-1] + "".join(bare[-2:-1]) or 2 * len(holding) < len(bare) - 3:
            continue
        inside_words = [word for line in words for word in line if delimiter in word]
        if delimiter == "\t":  # spaces and tabs mixed, between numbers or for alignment
            counts = {line.strip().count("\t") for line in bare[len(bare) // 2 :]}
            numeric = all(map(is_number, (word for line in words for word in line)))
            mixed = any(" " in cell.strip() for line in holding[-3:] for cell in line.split("\t"))
            even = len({*map(len, words)}) == 1
            if even and (
                (numeric and mixed)
                or (
                    len(counts) > 1
                    and len(words[0]) <= 3
                    and not any(line.endswith("\t") or line.startswith("\t") for line in bare)
                )
            ):
                continue
        elif min(map(len, words)) > 1:
            decimals = delimiter == "," and all(
                re.fullmatch(r"[-+]?[\d.]+,\d+([eE][-+]?\d+)?", word) for word in inside_words
            )
            spaced = len({*map(len, words)}) == 1
            if decimals and spaced and (len(words[0]) > 2 or all(map(is_number, words[0]))):
                continue
            if spaced and len({line.count(delimiter) for line in bare[len(bare) // 2 :]}) > 1:
                continue
        if 2 * len(holding) >= len(bare) or all(delimiter in line for line in bare[-2:]):
            return delimiter
    return SPACES


def read_text(path: Path, encoding: str) -> str:
    memory.require(8 * path.stat().st_size, "reading this file", "use a machine with more memory")
    try:
        with open_file(path, "rt", encoding) as file:
            text: str = file.read()
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise ValueError(
            f"line {line} is not {error.encoding.upper()} text (byte 0x{error.object[error.start]:02x}); "
            'save it as UTF-8, or name its encoding, such as encoding="cp1252" or "utf-16"'
        ) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ValueError(f'line {line} holds a NUL: the file is binary, or needs encoding="utf-16"')
    return text


def _comment_pattern(text: str) -> str:
    # Where labels such as #tag stand inside lines, they may start one too.
    tagged = re.search(
        r"^[^#%\n][^#\n]*[ \t,;]#\w\S*([ \t,;]+[\d.]+)?$", text[:100_000], re.MULTILINE
    )
    return r"^[ \t]*(#([ \t#]|$)|%)" if tagged else r'^[ \t]*("#[ \t]|[#%])'


def split_text(text: str, delimiter: str | None) -> Cells:
    if declared := re.match(r"sep=(.)\n", text):  # Excel's hint
        text, delimiter = text[5:], delimiter or declared[1]
    comment = _comment_pattern(text)
    lines = pc.split_pattern(_one_string(text), "\n").values
    if re.search(r"^[^#\n]* \{('.*)?\}$", text[:10_000], re.MULTILINE):  # NetworkX's attributes
        lines = pc.replace_substring_regex(
            lines, r"\{.*'weight': (?:np\.\w+\()?([^,})]+).*\}$", r"\1"
        )
        lines = pc.replace_substring_regex(lines, r"\{.*\}$", "1")
    trimmed = pc.ascii_trim_whitespace(lines)
    kept, comments = ~is_empty(trimmed), []
    last_mark = max(text.rfind("#"), text.rfind("%"))
    if last_mark >= 0:
        head = lines[: text.count("\n", 0, last_mark) + 1]
        commented = np.flatnonzero(to_numpy(pc.match_substring_regex(head, comment)))
        kept[commented] = False
        above = commented[commented < kept.argmax()][-20:]
        comments = [lines[int(line)].as_py().lstrip(' \t"#%') for line in above]
    if not kept.any():
        raise ValueError("the file holds no data")
    numbers = np.flatnonzero(kept)
    if delimiter is None:
        sample = lines.take(from_numpy(numbers[:_SAMPLE_LINES])).to_pylist()
        delimiter = _guess_delimiter(
            [
                line[:4000].rpartition(" ")[0] or line[:4000] if len(line) > 4000 else line
                for line in sample
            ]
        )
    if delimiter == "\t":  # a row of empty cells is made of white space
        kept |= is_empty(trimmed) & to_numpy(pc.starts_with(lines, "\t"))
        numbers = np.flatnonzero(kept)

    if delimiter == SPACES:
        if last_mark >= 0 and re.search(r"^[^#\n]+[ \t]# ", text[: last_mark + 2], re.MULTILINE):
            trimmed = pc.replace_substring_regex(trimmed, r"[ \t]+# .*", "")
        lists = pc.ascii_split_whitespace(trimmed)
    else:
        lists = pc.split_pattern(lines, delimiter)
    values = lists.values
    if delimiter != SPACES and not (text.isascii() and " " not in text):
        values = pc.utf8_trim_whitespace(values)
    if '"' in text:
        if not pc.all(pc.match_substring_regex(values, r'^("[^"]*"|[^"].*|)$')).as_py():
            return replace(_split_quoted(lines.to_pylist(), kept, delimiter), comments=(*comments,))
        values = pc.utf8_trim_whitespace(pc.replace_substring_regex(values, r'^"(.*)"$', r"\1"))
    offsets = to_numpy(lists.offsets).astype(np.int64)
    starts = offsets[numbers]
    values = pa.concat_arrays([values, _one_string("")])
    return Cells(
        values, starts, offsets[numbers + 1] - starts, numbers + 1, delimiter, (*comments,)
    )


def _split_quoted(lines: list[str], kept: Array, delimiter: str) -> Cells:
    """The slower way, for quoted cells that hold separators, quotes or line ends."""
    if delimiter == SPACES:
        lines = [line.replace("\t", " ").strip() for line in lines]
    text = "\n".join(line if keep else "" for line, keep in zip(lines, kept, strict=True))
    csv.field_size_limit(max(csv.field_size_limit(), min(len(text), 2**31 - 1)))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        numbered = [(reader.line_num, row) for row in reader if row]
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num}: the quotes do not pair up ({error})") from None
    return _from_rows([row for _, row in numbered], [line for line, _ in numbered], delimiter)


def _cell_text(value: Any, line: int) -> str:
    if isinstance(value, datetime.date):
        raise ValueError(
            f"row {line} holds the date {value:%Y-%m-%d}; spreadsheets turn names such as SEPT2 "
            "into dates, so type those cells again as text"
        )
    if isinstance(value, bool) or (isinstance(value, float) and value.is_integer()):
        return str(int(value))
    return "" if value is None else str(value)


def _read_sheet(path: Path, key: str | None, dates: bool) -> Cells:
    with path.open("rb") as file:
        book = optional("openpyxl", "formats").load_workbook(file, read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs declare far more cells than they wrote
        used = {
            s.title: s for s in book.worksheets if any(any(row) or 0 in row for row in s.values)
        }
        if not used:
            raise ValueError("the workbook holds no data")
        rows, cells = [], 0
        for line, row in enumerate(choose(used, key, "sheets")[1].values, 1):
            rows.append(
                [
                    str(v) if dates and isinstance(v, datetime.date) else _cell_text(v, line)
                    for v in row
                ]
            )
            if (cells := cells + len(row)) > MAX_SHEET_CELLS:
                raise ValueError(f"the sheet is past the limit of {MAX_SHEET_CELLS:,} cells")
    width = max(map(len, rows))
    if width * len(rows) > MAX_SHEET_CELLS:
        raise ValueError(f"the sheet is past the limit of {MAX_SHEET_CELLS:,} cells")
    rows = [row + [""] * (width - len(row)) for row in rows]
    return _from_rows(rows, list(range(1, len(rows) + 1)), None)


def read_cells(path: Path, options: ReadOptions, *, dates: bool = False) -> Cells:
    """`dates` allows dates in a spreadsheet, where they are not likely to be damaged names."""
    if format_suffix(path) in (".xlsx", ".xlsm"):
        return _read_sheet(path, options.key, dates)
    return split_text(read_text(path, options.encoding), options.delimiter)

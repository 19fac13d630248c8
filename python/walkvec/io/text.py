"""Text as cells: its separator, its comments and its quotes."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from walkvec._support import memory
from walkvec._support.checks import Array
from walkvec.io.cells import (
    SPACES,
    Cells,
    from_rows,
    is_empty,
    is_number,
    one_string,
    to_numpy,
)
from walkvec.io.options import open_file

_SAMPLE_LINES = 200
# A piece of this many characters stays in the cache while it is split.
PIECE = 2**21
_SHEET_ERROR = r"^#(N/A|NAME\?|REF!|VALUE!|DIV/0!|NUM!|NULL!)"
_DECIMAL_COMMA = re.compile(r"[-+]?[\d.]+,\d+([eE][-+]?\d+)?")


def read_text(path: Path, encoding: str) -> str:
    memory.require(8 * path.stat().st_size, "reading this file", "use a machine with more memory")
    try:
        with open_file(path, "rt", encoding) as file:
            text: str = file.read()
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise ValueError(
            f"line {line} is not {error.encoding.upper()} text (byte "
            f"0x{error.object[error.start]:02x}); "
            'save it as UTF-8, or name its encoding, such as encoding="cp1252" or "utf-16"'
        ) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ValueError(f'line {line} holds a NUL: the file is binary, or needs encoding="utf-16"')
    return text


def split_line(line: str, delimiter: str) -> list[str]:
    line = line.replace("\t", " ").strip() if delimiter == SPACES else line
    reader = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
    return [cell.strip() for cell in next(reader, [])]


def _is_spaced(lines: list[str], delimiter: str) -> bool:
    """Whether lines that hold `delimiter` are separated by white space all the same."""
    rows = [line.split() for line in lines]
    words, width = [word for row in rows for word in row], len(rows[0])
    if width < 2 or any(len(row) != width for row in rows):
        return False
    uneven = len({line.strip().count(delimiter) for line in lines}) > 1
    if delimiter == "\t":  # tabs mixed with spaces, or repeated for alignment
        mixed = any(" " in cell.strip() for cell in lines[-1].split("\t"))
        padded = any(line[0] == "\t" or line[-1] == "\t" for line in lines)
        return (mixed and all(map(is_number, words))) or (uneven and width <= 3 and not padded)
    decimals = all(_DECIMAL_COMMA.fullmatch(word) for word in words if delimiter in word)
    return uneven or (decimals and (width > 2 or all(map(is_number, words))))


def _guess_delimiter(sample: list[str]) -> str:
    """The separator that most lines hold. Spaces come last, since names contain them."""
    lines = [re.sub(r'"[^"]*"', "x", line) for line in sample]
    body = lines[len(lines) // 2 :]  # the first lines may be a title
    for delimiter in "\t;,|":
        common = 2 * sum(delimiter in line for line in body) >= len(body)
        if common and not _is_spaced(body, delimiter):
            return delimiter
    return SPACES


@dataclass(frozen=True)
class Style:
    """How a text is written, as its first lines show."""

    delimiter: str
    comment: str
    """What a comment line matches."""
    attributes: bool
    """Whether lines end in NetworkX's dicts, such as {'weight': 2}."""

    @classmethod
    def of(cls, text: str, delimiter: str | None) -> Style:
        # Where labels such as #tag stand inside lines, they may start one too.
        tag = r"^[^#%\n][^#\n]*[ \t,;]#\w\S*([ \t,;]+[\d.]+)?$"
        head = text[:20_000]
        tagged = "#" in head and re.search(tag, head, re.MULTILINE)
        comment = r"^[ \t]*(#([ \t#]|$)|%)" if tagged else r'^[ \t]*("#[ \t]|[#%]|sep=.$)'
        lines = (found[0] for found in re.finditer(r"[^\n]+", text))
        data = (line for line in lines if line.strip() and not re.match(comment, line))
        sample = list(islice(data, _SAMPLE_LINES))
        if not sample:
            raise ValueError("the file holds no data")
        attributes = bool(re.search(r" \{('.*)?\}$", sample[0]))
        if declared := re.match(r"sep=(.)\n", text):  # Excel's hint
            delimiter = delimiter or declared[1]
        if delimiter is None:
            whole = sample if len(sample[-1]) < 2000 else sample[:12]
            delimiter = SPACES if attributes else _guess_delimiter(whole)
        return cls(delimiter, comment, attributes)

    def _data_lines(self, text: str, lines: Any, trimmed: Any) -> tuple[Array, list[str]]:
        """Whether each line holds data, and the comments above the first that does."""
        kept, comments = ~is_empty(trimmed), []
        if "#" in text or "%" in text or text.startswith("sep="):
            marked, faults = (
                to_numpy(pc.match_substring_regex(lines, pattern))
                for pattern in (self.comment, _SHEET_ERROR)
            )
            commented = np.flatnonzero(marked & ~faults)
            kept[commented] = False
            above = commented[commented < kept.argmax()][-20:]
            comments = [lines[int(line)].as_py().lstrip(' \t"#%') for line in above]
        if self.delimiter == "\t":  # a row of empty cells is made of white space
            kept |= is_empty(trimmed) & to_numpy(pc.starts_with(lines, "\t"))
        return kept, comments

    def split(self, text: str, first_line: int = 1) -> Cells:
        lines = pc.split_pattern(one_string(text), "\n").values
        if self.attributes:
            weight = r"\{.*'weight': (?:np\.\w+\()?([^,})]+).*\}$"
            lines = pc.replace_substring_regex(lines, weight, r"\1")
            lines = pc.replace_substring_regex(lines, r"\{.*\}$", "1")
        trimmed = pc.ascii_trim_whitespace(lines)
        kept, comments = self._data_lines(text, lines, trimmed)
        if self.delimiter == SPACES:
            lines = (
                pc.replace_substring_regex(trimmed, r"[ \t]+# .*", "") if "# " in text else trimmed
            )
            lists = pc.ascii_split_whitespace(lines)
        else:
            lists = pc.split_pattern(lines, self.delimiter)
        values = lists.values
        if self.delimiter != SPACES and (" " in text or not text.isascii()):
            values = pc.utf8_trim_whitespace(values)
        if '"' in text:
            if not pc.all(pc.match_substring_regex(values, r'^("[^"]*"|[^"].*|)$')).as_py():
                cells = self._split_quoted(lines.to_pylist(), kept, first_line)
                return replace(cells, comments=tuple(comments))
            values = pc.utf8_trim_whitespace(pc.replace_substring_regex(values, r'^"(.*)"$', r"\1"))
        offsets, rows = to_numpy(lists.offsets).astype(np.int64), np.flatnonzero(kept)
        values = pa.concat_arrays([values, one_string("")])
        widths = np.diff(offsets)[rows]
        return Cells(values, offsets[rows], widths, rows + first_line, self.delimiter, (*comments,))

    def _split_quoted(self, lines: list[str], kept: Array, first_line: int) -> Cells:
        """The slower way, for quoted cells that hold separators, quotes or line ends."""
        text = "\n".join(line if keep else "" for line, keep in zip(lines, kept, strict=True))
        text = text.replace("\t", " ") if self.delimiter == SPACES else text
        csv.field_size_limit(max(csv.field_size_limit(), min(len(text), 2**31 - 1)))
        reader = csv.reader(
            io.StringIO(text), delimiter=self.delimiter, skipinitialspace=True, strict=True
        )
        try:
            rows = [(row, first_line + reader.line_num - 1) for row in reader if row]
        except csv.Error as error:
            line = first_line + reader.line_num - 1
            raise ValueError(f"line {line}: the quotes do not pair up ({error})") from None
        return from_rows([row for row, _ in rows], [line for _, line in rows], self.delimiter)


def split_text(text: str, delimiter: str | None) -> Cells:
    return Style.of(text, delimiter).split(text)


def pieces(text: str) -> Iterator[tuple[slice, int]]:
    """Runs of whole rows, each with the number of its first line."""
    start, line = 0, 1
    while start < len(text):
        end = text.find("\n", start + PIECE) + 1 or len(text)
        if text.find('"', start, end) >= 0 and text.count('"', start, end) % 2:
            end = len(text)  # that line end may be inside a quoted cell
        yield slice(start, end), line
        start, line = end, line + text.count("\n", start, end)

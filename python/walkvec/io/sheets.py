"""A sheet of an Excel workbook as CSV, which is then read like any other."""

from __future__ import annotations

import csv
import datetime
import io
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from walkvec._support.extras import optional
from walkvec.io.access import open_archive, parser_errors
from walkvec.io.options import ReadOptions, choose

MAX_SHEET_CELLS = 50_000_000


def _cell_text(value: Any, line: int, dates: bool) -> str:
    if isinstance(value, datetime.date) and not dates:
        raise ValueError(
            f"row {line} holds the date {value:%Y-%m-%d}; spreadsheets turn names such as SEPT2 "
            "into dates, so type those cells again as text"
        )
    if isinstance(value, bool) or (isinstance(value, float) and value.is_integer()):
        return str(int(value))
    return "" if value is None else str(value)


def opener(path: Path, options: ReadOptions, dates: bool = False) -> Callable[[], IO[str]]:
    """`dates` allows dates, for tables in which they are not likely to be damaged names."""
    rows, width = list[list[str]](), 0
    with open_archive(path) as file, parser_errors():
        book = optional("openpyxl", "formats").load_workbook(file, read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs declare far more cells than they wrote
        used = {
            s.title: s for s in book.worksheets if any(any(row) or 0 in row for row in s.values)
        }
        if not used:
            raise ValueError("the workbook holds no data")
        for row in choose(used, options.key, "sheets")[1].values:
            rows.append([_cell_text(value, len(rows) + 1, dates) for value in row])
            if (width := max(width, len(row))) * len(rows) > MAX_SHEET_CELLS:
                raise ValueError(f"the sheet is past the limit of {MAX_SHEET_CELLS:,} cells")
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(row + [""] * (width - len(row)) for row in rows)
    return lambda: io.StringIO(text.getvalue())

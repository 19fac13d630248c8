"""A sheet of an Excel workbook as cells."""

from __future__ import annotations

import datetime
from pathlib import Path
from typing import Any

from walkvec._support.extras import optional
from walkvec.io.cells import Cells, from_rows
from walkvec.io.options import choose

SUFFIXES = (".xlsx", ".xlsm")
MAX_SHEET_CELLS = 50_000_000


def _cell_text(value: Any, line: int) -> str:
    if isinstance(value, datetime.date):
        raise ValueError(
            f"row {line} holds the date {value:%Y-%m-%d}; spreadsheets turn names such as SEPT2 "
            "into dates, so type those cells again as text"
        )
    if isinstance(value, bool) or (isinstance(value, float) and value.is_integer()):
        return str(int(value))
    return "" if value is None else str(value)


def read_sheet(path: Path, key: str | None, *, dates: bool) -> Cells:
    """`dates` allows dates, for tables in which they are not likely to be damaged names."""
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
    return from_rows(rows, list(range(1, len(rows) + 1)), None)

"""CSV and TSV in which users' text stays text."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from walkvec._support.checks import preview
from walkvec._support.files import PathLike, check_output, replacing
from walkvec.graph.labels import repeated
from walkvec.io.formats import for_writing

# A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. A
# negative number, such as a node table's coordinate, is no formula.
_FORMULA = re.compile(r"(?!-[0-9]+(\.[0-9]+)?\Z)'*\s*[=+@-]")


def _inert(value: Any) -> str | None:
    if value is None or value != value:
        return None
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else str(value)


def as_typed(cell: str) -> str:
    """A cell of one of these tables, without the apostrophe that kept it text."""
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def check_table_output(path: PathLike, inputs: list[Any]) -> None:
    for_writing(path, "table")
    check_output(path, inputs)


def write_table(path: PathLike, columns: Mapping[Any, Any] | Any) -> None:
    """Writes a DataFrame without its index, or a mapping from names to columns."""
    check_table_output(path, [])
    for_writing(path, "table").writer("table")(path, columns)


def write_text(path: PathLike, columns: Mapping[Any, Any] | Any) -> None:
    import pyarrow as pa
    from pyarrow import csv

    arrays, names = [], []
    for name, column in columns.items():
        values = np.asarray(column, None if hasattr(column, "dtype") else object)
        if values.dtype.kind in "biuf":
            arrays.append(pa.array(values, from_pandas=True))
        else:
            arrays.append(pa.array(list(map(_inert, values.tolist())), pa.large_string()))
        names.append(_inert(name))
    options = csv.WriteOptions(delimiter=for_writing(path, "table").delimiter)
    with replacing(path) as file:
        csv.write_csv(pa.table(arrays, names=names), file, options)


def label_texts(labels: Any, form: str, *, spaces: bool) -> list[str]:
    """Labels as text, or the reason why `form` cannot hold them."""
    texts = list(map(str, labels.tolist()))
    if labels.dtype == object:
        if not spaces and (broken := [text for text in texts if text.split() != [text]]):
            raise ValueError(
                f"{form} separates by spaces, so it cannot hold the labels {preview(broken, 3)}; "
                "choose another format"
            )
        if alike := repeated(texts):
            raise ValueError(f"different labels read the same in {form}: {preview(alike)}")
    return texts

"""CSV and TSV in which users' text stays text."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from walkvec._support.checks import preview
from walkvec._support.files import PathLike, check_output, replacing
from walkvec.graph.labels import repeated

DELIMITERS = {".csv": ",", ".tsv": "\t"}


def _inert(value: Any) -> str | None:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    if value is None or value != value:
        return None
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else str(value)


def check_table_output(path: PathLike, inputs: list[Any]) -> None:
    if Path(path).suffix.lower() not in DELIMITERS:
        raise ValueError(f"cannot write {path}: a table's name must end in .csv or .tsv")
    check_output(path, inputs)


def write_table(path: PathLike, columns: Mapping[Any, Any] | Any) -> None:
    """Writes a DataFrame without its index, or a mapping from names to columns."""
    import pyarrow as pa
    from pyarrow import csv

    check_table_output(path, [])
    arrays, names = [], []
    for name, column in columns.items():
        values = np.asarray(column, None if hasattr(column, "dtype") else object)
        if values.dtype.kind in "biuf":
            arrays.append(pa.array(values, from_pandas=True))
        else:
            arrays.append(pa.array(list(map(_inert, values.tolist())), pa.large_string()))
        names.append(_inert(name))
    options = csv.WriteOptions(delimiter=DELIMITERS[Path(path).suffix.lower()])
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

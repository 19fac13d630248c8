"""Cells as numbers, by the one rule for decimal marks."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from walkvec._support.checks import Array, show

Place = Callable[[int], str]
"""Names the cell at an index, for messages."""
_FLOAT = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf(inity)?)$"


# Arrow's own conversions import pandas, which takes longer than reading a connectome.
def to_numpy(values: Any) -> Array:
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


def strings(cells: Iterable[str]) -> Any:
    """Cells, which never hold a NUL, as an Arrow array."""
    return pc.split_pattern(one_string("\0".join(["", *cells])), "\0").values[1:]


def matches(cells: Any, pattern: str) -> Array:
    return to_numpy(pc.match_substring_regex(cells, pattern))


def decimal_mark(cells: Any, delimiter: str | None, place: Place) -> str | None:
    """The mark that these numbers show, or None if they show none."""
    commas, points = (to_numpy(pc.match_substring(cells, mark)) for mark in ",.")
    grouped = r"^[-+]?[1-9]\d{0,2}(%s\d{3})+(%s\d*)?$"
    if commas.any():
        if (commas & ~matches(cells, grouped % (",", r"\."))).any():
            return ","
        if matches(cells, r",\d+[.,]|^[-+]?0?\.|\.(\d\d?|\d{4,})$").any():
            return "."
        if delimiter == ";":
            return ","
    elif not points.any():
        return None
    elif delimiter != ";" or (points & ~matches(cells, grouped % (r"\.", ","))).any():
        return "."
    first = int((commas if commas.any() else points).argmax())
    raise ValueError(
        f"{place(first)}: the mark in {show(cells[first].as_py())} may stand for decimals or "
        'thousands; pass decimal="," or decimal="."'
    )


def numbers(cells: Any, place: Place, delimiter: str | None, decimal: str | None) -> Array:
    """float64 values, with the `decimal` mark that is stated, or else the one that they show."""
    original = cells
    if decimal == "." or (decimal is None and delimiter != ";"):
        try:
            return to_numpy(cells.cast(pa.float64(), safe=False))
        except pa.ArrowInvalid:
            pass
    decimal = decimal or decimal_mark(cells, delimiter, place) or "."
    group = "." if decimal == "," else ","
    plain = matches(
        cells, rf"^[-+]?[1-9]\d{{0,2}}([{group}]\d{{3}})+([{decimal}]\d*)?$|^[^{group}]*$"
    )
    cells = pc.replace_substring(pc.replace_substring(cells, group, ""), decimal, ".")
    if not (valid := plain & matches(cells, _FLOAT)).all():
        bad = int(valid.argmin())
        mark = "" if plain[bad] else f" in a file whose decimal mark is {decimal!r}"
        raise ValueError(f"{place(bad)}: {show(original[bad].as_py())} is not a number{mark}")
    return to_numpy(pc.utf8_ltrim(cells, "+").cast(pa.float64()))

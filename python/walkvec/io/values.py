"""Cells as numbers and as labels."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from walkvec._support.checks import Array, notice, show
from walkvec.graph import inputs
from walkvec.graph.labels import label_array, typed_labels
from walkvec.io.cells import from_numpy, is_empty, to_numpy

_FLOAT = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf(inity)?)$"


def _first(cells: Any, pattern: str, *, matches: bool = True) -> int | None:
    found = to_numpy(pc.match_substring_regex(cells, pattern)) == matches
    return int(found.argmax()) if found.any() else None


def _decimal_mark(cells: Any, delimiter: str | None, place: Callable[[int], str]) -> str:
    """Whether the commas in these numbers mark decimals or thousands."""
    grouped = r"^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$"
    with_comma = to_numpy(pc.match_substring(cells, ","))
    could_group = to_numpy(pc.match_substring_regex(cells, grouped))
    if (with_comma & ~could_group).any():
        return ","
    if _first(cells, r",\d+[.,]|^[-+]?0?\.|\.(\d\d?|\d{4,})$") is not None:
        return "."
    if delimiter == ";":
        return ","
    first = int(with_comma.argmax())
    raise ValueError(
        f"{place(first)}: the comma in {show(cells[first].as_py())} may mark decimals or "
        'thousands; pass decimal="," or decimal="."'
    )


def numbers(
    cells: Any, place: Callable[[int], str], delimiter: str | None, decimal: str | None
) -> Array:
    """float64 values. `place` names the cell at an index, for messages."""
    original = cells
    if decimal != ",":
        try:
            return to_numpy(cells.cast(pa.float64()))
        except pa.ArrowInvalid:
            pass
    if decimal is None and pc.any(pc.match_substring(cells, ",")).as_py():
        decimal = _decimal_mark(cells, delimiter, place)
    if decimal is not None:
        group = "." if decimal == "," else ","
        grouped = rf"^[-+]?[1-9]\d{{0,2}}([{group}]\d{{3}})+([{decimal}]\d*)?$|^[^{group}]*$"
        if (bad := _first(cells, grouped, matches=False)) is not None:
            raise ValueError(
                f"{place(bad)}: {show(cells[bad].as_py())} is not a number in a file whose "
                f"decimal mark is {decimal!r}"
            )
        cells = pc.replace_substring(pc.replace_substring(cells, group, ""), decimal, ".")
    if (bad := _first(cells, _FLOAT, matches=False)) is not None:
        raise ValueError(f"{place(bad)}: {show(original[bad].as_py())} is not a number")
    return to_numpy(cells.cast(pa.float64()))


def numbers_or(
    fill: float, absent: Array, cells: Any, place: Callable[[int], str], *marks: str | None
) -> Array:
    """`numbers`, with `fill` for the `absent` cells."""
    if not absent.any():
        return numbers(cells, place, *marks)
    present, values = np.flatnonzero(~absent), np.full(len(cells), fill)
    values[present] = numbers(
        cells.take(from_numpy(present)), lambda i: place(int(present[i])), *marks
    )
    return values


def compact_labels(column: Any) -> Any:
    """A column of text as integers, if all are small plain ones, as in most large files."""
    if not (
        len(column) and pa.types.is_large_string(column.type) and column[0].as_py().isdecimal()
    ):
        return column
    lengths = to_numpy(pc.binary_length(column))
    padded = to_numpy(pc.starts_with(column, "0")) & (lengths > 1)
    if lengths.max() > 18 or padded.any() or not pc.all(pc.ascii_is_decimal(column)).as_py():
        return column
    return column.cast(pa.int32() if lengths.max() < 10 else pa.int64())


def edge_list(
    sources: Sequence[Any],
    targets: Sequence[Any],
    weights: Array | None,
    place: Callable[[int], str],
) -> inputs.RawGraph:
    """An edge list from two columns of labels, each in Arrow pieces."""
    parts, size = [part for part in (*sources, *targets) if len(part)], sum(map(len, sources))
    if not size:
        raise ValueError("it lists no edges")
    if all(pa.types.is_integer(part.type) or pa.types.is_floating(part.type) for part in parts):
        ids = np.concatenate([to_numpy(part) for part in parts])
        return inputs.from_ends(ids[:size], ids[size:], weights)
    # The pieces are encoded against one dictionary, which the last of them holds in full.
    encoded = pa.chunked_array([part.cast(pa.large_string()) for part in parts]).dictionary_encode()
    texts = encoded.chunks[-1].dictionary
    codes = np.concatenate([to_numpy(part.indices) for part in encoded.chunks])
    if (empty := is_empty(texts)).any():
        raise ValueError(
            f"{place(int((codes == empty.argmax()).argmax()) % size)} lacks a source or a target"
        )
    # Arrow sorts text as Python does, and in a fraction of the time.
    order = to_numpy(pc.sort_indices(texts)).astype(np.int64)
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    floats = texts.filter(pc.match_substring_regex(texts, r"^\d+\.0$"))
    if len(floats) and pc.any(pc.is_in(pc.utf8_slice_codeunits(floats, 0, -2), texts)).as_py():
        notice(f"labels stay as typed, so {floats[0]} and the same without .0 are two nodes")
    codes, labels = ranks[codes], typed_labels(texts.take(from_numpy(order)).to_pylist())
    return inputs.from_codes(codes[:size], codes[size:], label_array(labels), weights)

"""The variables of a MAT-file of any version, with struct fields as `outer.inner`."""

from __future__ import annotations

import math
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from walkvec._support.extras import optional
from walkvec.graph.inputs import check_size
from walkvec.io.access import check_declared, check_expansion, open_bytes, parser_errors

_DATA_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_ARRAY, _COMPRESSED = 14, 15


def _flattened(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for field, inner in value.items():
            if not field.startswith(("__", "#")):
                yield from _flattened(f"{name}.{field}" if name else field, inner)
    elif isinstance(value, list) or getattr(value, "dtype", None) == np.dtype(object):
        items = value if isinstance(value, list) else list(value.ravel(order="F"))
        shapes = {getattr(item, "shape", ()) for item in items}
        if all(isinstance(item, str) for item in items):
            yield name, np.array(items, str)
        elif (
            len(shapes) == 1
            and len(shapes.pop()) in (1, 2)
            and all(isinstance(i, np.ndarray) for i in items)
        ):
            yield name, np.stack(items, axis=2 if items[0].ndim == 2 else 0)
        else:
            for number, item in enumerate(items, 1):
                yield from _flattened(f"{name}{{{number}}}", item)
    else:
        yield name, value


def _from_hdf5(node: Any, depth: int = 0) -> Any:
    """Version 7.3 stores arrays with their axes reversed, and sparse matrices by column."""
    if depth > 8 or "MATLAB_empty" in node.attrs:
        return ""
    if "MATLAB_sparse" in node.attrs:
        from scipy.sparse import csc_array

        shape = int(node.attrs["MATLAB_sparse"]), len(node["jc"]) - 1
        check_size(max(shape), len(node.get("ir", ())))
        data, rows = (node[part][()] if part in node else np.empty(0) for part in ("data", "ir"))
        return csc_array(
            (data, rows.astype(np.int64), node["jc"][()].astype(np.int64)), shape=shape
        )
    if not hasattr(node, "shape"):
        return {name: _from_hdf5(node[name], depth + 1) for name in node if name[0] != "#"}
    check_declared(node.shape, node.dtype.itemsize)
    values = node[()]
    if values.dtype == object:
        return [_from_hdf5(node.file[reference], depth + 1) for reference in values.ravel()]
    if node.attrs.get("MATLAB_class") == b"char" and values.ndim == 2:
        lines = [row.astype("<u2").tobytes().decode("utf-16-le") for row in values.T]
        return lines[0] if len(lines) == 1 else lines
    return values.T


def _check_tags(data: memoryview, order: str, *, is_array: bool) -> None:
    """scipy's parser crashes the process on an unknown type of data, so look at the tags first.

    Compressed variables, which MATLAB writes by default, are guarded by their checksums.
    """
    place, kinds = 0, []
    while place + 8 <= len(data):
        kind, size = struct.unpack_from(f"{order}II", data, place)
        if kind >> 16:  # a small element, whose data lies within its tag
            kind, size = kind & 0xFFFF, 0
        contents = data[place + 8 : place + 8 + size]
        if kind not in _DATA_TYPES | {_ARRAY, _COMPRESSED} or len(contents) < size:
            raise EOFError("a tag names no type of data, or more data than there is")
        if kind == _ARRAY and size:
            _check_tags(contents, order, is_array=True)
        kinds.append(kind)
        place += 8 + size + (0 if kind == _COMPRESSED else -size % 8)
    if is_array:
        flags, _, _, shape_bytes = struct.unpack_from(f"{order}4I", data, 8)
        if flags & 0xFF <= 15:  # other classes, such as objects, have no shape here
            shape = struct.unpack_from(f"{order}{shape_bytes // 4}I", data, 24)
            if len(shape) < 2 or (flags & 0xFF <= 3 and math.prod(shape) > len(data)):
                raise EOFError("an array's shape does not fit its data")
        # Flags, shape and name; a sparse array's two indices; real and maybe imaginary values.
        parts = 4 + 2 * (flags & 0xFF == 5) + bool(flags & 0x800)
        if 4 <= flags & 0xFF <= 15 and (len(kinds) != parts or not {*kinds} <= _DATA_TYPES):
            raise EOFError("an array lacks the parts that its flags promise")


def _expanded_size(data: memoryview, order: str) -> int:
    """The bytes of all variables. A compressed one starts with a tag that gives its size."""
    place = total = 0
    while place + 8 <= len(data):
        kind, size = struct.unpack_from(f"{order}II", data, place)
        contents, place = data[place + 8 : place + 8 + size], place + 8 + size
        if kind == _COMPRESSED:
            size = struct.unpack(f"{order}II", zlib.decompressobj().decompress(contents[:1024], 8))[
                1
            ]
        total += size
    return total


def _load(path: Path, file: Any) -> Any:
    from scipy.io import matlab

    if (version := matlab.matfile_version(file)[0]) == 1:
        file.seek(0)
        data = memoryview(file.read())
        order = "<" if bytes(data[126:128]) == b"IM" else ">"
        _check_tags(data[128:], order, is_array=False)
        check_expansion(path, _expanded_size(data[128:], order))
    if version == 2:
        with optional("h5py", "formats").File(file, "r") as stored:
            sizes: list[int] = []
            stored.visititems(lambda _, node: sizes.append(getattr(node, "nbytes", 0)))
            check_expansion(path, sum(sizes))
            return _from_hdf5(stored)
    for _, shape, kind in matlab.whosmat(file):
        if kind in ("sparse", "logical"):  # a logical matrix may be sparse too
            check_size(max(shape), 0)
        else:
            check_declared(shape)
    return matlab.loadmat(file, simplify_cells=True, spmatrix=False)


def variables(path: Path) -> dict[str, Any]:
    with open_bytes(path) as file, parser_errors():
        contents = _load(path, file)
    return dict(_flattened("", contents))

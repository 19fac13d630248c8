"""Binary files of arrays: numpy, MATLAB, GIFTI and Matrix Market."""

from __future__ import annotations

import io
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import IO, Any

import numpy as np

from walkvec._support.checks import Array, preview
from walkvec._support.extras import optional
from walkvec.graph import inputs
from walkvec.graph.inputs import RawGraph
from walkvec.graph.labels import label_array, typed_labels
from walkvec.io import matlab
from walkvec.io.options import ReadOptions, check_declared, choose, format_suffix, open_file


def _read_npy(file: IO[bytes]) -> Array | None:
    """None for an array of objects, which is never unpickled."""
    form = np.lib.format
    version = form.read_magic(file)
    read_header = form.read_array_header_1_0 if version == (1, 0) else form.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        return None
    check_declared(shape, dtype.itemsize)
    file.seek(0)
    return form.read_array(file, allow_pickle=False)


def _npy(path: Path) -> dict[str, Any]:
    with open_file(path) as file:
        return {"": _read_npy(file)}


def _npz(path: Path) -> dict[str, Any]:
    import zipfile

    arrays: dict[str, Any] = {}
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            with archive.open(name) as file:
                arrays[name.removesuffix(".npy")] = _read_npy(file)
    if {"format_version", "kind"} <= arrays.keys():
        raise ValueError(f"it holds a walkvec {arrays['kind']}, not a graph")
    if {"format", "shape", "data"} <= arrays.keys():
        from scipy.sparse import load_npz

        inputs.check_size(int(arrays["shape"].max()), arrays["data"].size)
        return {"": load_npz(path)}
    if {"IDs", "indptr", "indices", "data"} <= arrays.keys():  # PecanPy's sparse form
        from scipy.sparse import csr_array

        size = len(arrays["indptr"]) - 1
        parts = (
            arrays["data"],
            arrays["indices"].astype(np.int64),
            arrays["indptr"].astype(np.int64),
        )
        return {"": csr_array(parts, shape=(size, size)), "IDs": arrays["IDs"]}
    return arrays


def _gifti(path: Path) -> dict[str, Any]:
    with open_file(path) as file:
        image = optional("nibabel.gifti", "formats").GiftiImage.from_bytes(file.read())
    arrays = [array.data for array in image.darrays]
    if len(arrays) > 1 and all(array.shape == (len(arrays),) for array in arrays):
        return {"": np.column_stack(arrays)}
    return {str(index): array for index, array in enumerate(arrays)}


LOADERS = {".npy": _npy, ".npz": _npz, ".gii": _gifti, ".mat": matlab.variables}


def _is_numeric(value: Any) -> bool:
    return hasattr(value, "shape") and value.dtype.kind in "biufc"


def _is_matrix(value: Any) -> bool:
    shape: list[int] = list(value.shape) if _is_numeric(value) else []
    if len(shape) == 3:
        return bool(min(shape) > 0 and shape[1] > 1 and shape[1] in (shape[0], shape[2]))
    return len(shape) == 2 and shape[0] == shape[1] > 1


def names_in(value: Any) -> list[Any]:
    """The names in a string array, a cell array, or DSI Studio's one string of lines."""
    array = np.squeeze(np.asarray(value))
    if array.dtype == np.uint8 and array.ndim == 1:
        array = np.array(array.tobytes().rstrip(b"\0"))
    if array.dtype.kind == "S":
        array = np.char.decode(array, "utf-8")
    if array.dtype.kind == "U" and array.ndim == 0:
        return str(array).strip("\0\r\n").splitlines()
    if array.ndim != 1:
        return []
    if array.dtype.kind in "iu":
        return list(array.tolist())
    return (
        [name.strip() for name in array.tolist()] if all(isinstance(n, str) for n in array) else []
    )


def _node_names(arrays: dict[str, Any], key: str, size: int) -> list[Any] | None:
    """The names stored beside a matrix. Of several sets, the one whose key starts most like its."""
    found = {}
    for name, value in arrays.items():
        ending = inputs.simplified(name)
        if (
            name == "IDs"
            or ending in ("name", "names", "nodes", "labels", "regions")
            or ending.endswith(
                ("regionlabels", "regionnames", "roinames", "roilabels", "nodenames", "nodelabels")
            )
        ):
            names = [] if value is None or hasattr(value, "tocoo") else names_in(value)
            # Numbers under "labels" are more often classes than names.
            if len(names) == size and (isinstance(names[0], str) or name in ("IDs", "nodes")):
                found[name] = names
    if not found:
        return None
    names = found[max(found, key=lambda name: sum(takewhile(bool, map(str.__eq__, name, key))))]
    if isinstance(names[0], str):
        return typed_labels(names)
    return names


def _described(value: Any) -> str:
    if value is None:
        return "pickled objects, which are never loaded"
    return str(getattr(value, "shape", "text"))


def choose_array(
    path: Path, options: ReadOptions, *, square: bool
) -> tuple[str, Any, dict[str, Any]]:
    """The key and the value of the array that is meant, and all the file's arrays."""
    arrays = LOADERS[format_suffix(path)](path)
    usable = {
        name: value
        for name, value in arrays.items()
        if (
            _is_matrix(value)
            if square
            else _is_numeric(value) and len(value.shape) > 1 and min(value.shape) > 1
        )
        or (name in (options.key, "") and _is_numeric(value))
    }
    if not usable:
        held = [f"{name} {_described(value)}".strip() for name, value in arrays.items()]
        raise ValueError(
            f"it holds no square matrix of numbers, only: {preview(held, 20) or 'nothing'}"
        )
    return *choose(usable, options.key, "matrices"), arrays


def read_arrays(path: Path, options: ReadOptions) -> list[Callable[[], RawGraph]]:
    """A function for each matrix in the file's chosen array, which turns it into edges."""
    as_edges = options.layout == "edges"
    key, array, arrays = choose_array(path, options, square=not as_edges)
    suffix = format_suffix(path)
    form = {".mat": "MATLAB", ".gii": "GIFTI"}.get(suffix, "numpy") + (
        " edge list" if as_edges else " matrix"
    )
    form += f" {key!r}" if key else ""
    if as_edges:
        if array.ndim != 2 or array.shape[1] not in (2, 3):
            raise ValueError(f"an edge list needs 2 or 3 columns, but this has shape {array.shape}")
        return [lambda: replace(inputs.from_ends(*array.T), form=form)]
    if array.ndim == 2 and array.shape[0] != array.shape[1] and array.shape[1] in (2, 3):
        raise ValueError(f'the array has shape {array.shape}; for an edge list pass layout="edges"')
    matrices = [array]
    if array.ndim == 3:
        # MATLAB stacks along the last axis and numpy along the first, unless the shape says no.
        last = array.shape[0] == array.shape[1] and (
            suffix == ".mat" or array.shape[1] != array.shape[2]
        )
        matrices = list(np.moveaxis(array, 2, 0) if last else array)
    names = _node_names(arrays, key, matrices[0].shape[0] if matrices[0].ndim else 0)

    def convert(matrix: Any) -> RawGraph:
        raw = inputs.raw_graph(matrix, None)
        if names is not None:
            distinct = len({*names}) == len(names)
            raw = (
                replace(raw, labels=label_array(names))
                if distinct
                else replace(raw, node_info={"name": names})
            )
        return replace(raw, mirror_triangle=suffix == ".gii", form=form)

    return [partial(convert, matrix) for matrix in matrices]


def read_matrix_market(path: Path, options: ReadOptions) -> RawGraph:
    from scipy.io import mminfo, mmread

    with open_file(path) as file:
        # The parser reads past the end of a last line that has no line end.
        contents = file.read().removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n") + b"\n"
    if b"\0" in contents:
        raise ValueError("it holds a NUL, so it is not Matrix Market text")
    rows, columns, entries, storage, _, symmetry = mminfo(io.BytesIO(contents))
    if storage == "array":
        check_declared((rows, columns))
    inputs.check_size(max(rows, columns), entries)
    if entries > len(contents):
        raise ValueError(f"it declares {entries:,} entries, but is cut short")
    if rows != columns:
        raise ValueError(f"a matrix must be square, but this has shape {rows, columns}")
    raw = inputs.raw_graph(mmread(io.BytesIO(contents), spmatrix=False), None)
    return replace(raw, directed=False if symmetry == "symmetric" else None, form="Matrix Market")

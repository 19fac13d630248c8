"""Files of named arrays: which one is the matrix, and which describe its nodes."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import IO, Any

import numpy as np

from walkvec._support.checks import Array, preview
from walkvec.columns.edges import choose_columns
from walkvec.columns.names import has_role, simplified
from walkvec.graph import inputs
from walkvec.graph.inputs import RawGraph
from walkvec.graph.labels import label_array, repeated, typed_labels
from walkvec.graph.node_table import NODE_ROLES, by_role
from walkvec.graph.objects import Chosen, raw_graph
from walkvec.io.access import check_declared, open_archive, open_bytes, parser_errors
from walkvec.io.formats import Format
from walkvec.io.options import ReadOptions, choose

# QSIRecon puts the atlas before each name.
_NAMES = re.compile("names?|nodes|labels|regions|.*(region|roi|node|parcel)(labels|names)")
SERIES = "time series"
"""The key of an array that is no matrix, even if it is square."""


class Stack(list[Any]):
    """What a file holds for each scan. `beside` are all of its arrays, which may name the scans."""

    def __init__(self, items: Iterable[Any], beside: dict[str, Any] | None = None) -> None:
        super().__init__(items)
        self.beside = beside or {}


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


def npy(path: Path) -> dict[str, Any]:
    with open_bytes(path) as file, parser_errors():
        return {"": _read_npy(file)}


def npz(path: Path) -> dict[str, Any]:
    arrays: dict[str, Any] = {}
    with open_archive(path) as source, parser_errors(), zipfile.ZipFile(source) as archive:
        for name in archive.namelist():
            with archive.open(name) as file:
                arrays[name.removesuffix(".npy")] = _read_npy(file)
        if {"format_version", "kind"} <= arrays.keys():
            raise ValueError(f"it holds a result of walkvec ({arrays['kind']}), not a graph")
        if {"format", "shape", "data"} <= arrays.keys():
            from scipy.sparse import load_npz

            inputs.check_size(int(arrays["shape"].max()), arrays["data"].size)
            source.seek(0)
            return {"": load_npz(source)}
        if {"IDs", "indptr", "indices", "data"} <= arrays.keys():  # PecanPy's sparse form
            from scipy.sparse import csr_array

            parts = (
                arrays["data"],
                *(arrays[name].astype(np.int64) for name in ("indices", "indptr")),
            )
            return {"": csr_array(parts, shape=(len(parts[2]) - 1,) * 2), "IDs": arrays["IDs"]}
    return arrays


def _is_numeric(value: Any) -> bool:
    return hasattr(value, "shape") and value.dtype.kind in "biufc"


def _is_matrix(value: Any) -> bool:
    shape: list[int] = list(value.shape) if _is_numeric(value) else []
    if len(shape) == 3:
        return bool(min(shape) > 0 and shape[1] > 1 and shape[1] in (shape[0], shape[2]))
    return len(shape) == 2 and shape[0] == shape[1] > 1


def _is_table(value: Any) -> bool:
    return bool(len(value.shape) > 1 and min(value.shape) > 1)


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


def node_names(arrays: dict[str, Any], key: str, sizes: Iterable[int]) -> list[Any] | None:
    """The names stored beside a matrix. Of several sets, the one whose key starts most like its."""
    found = {}
    for name, value in arrays.items():
        if name == "IDs" or _NAMES.fullmatch(simplified(name.rpartition(".")[2])):
            names = [] if value is None or hasattr(value, "tocoo") else names_in(value)
            # Numbers under "labels" are more often classes than names.
            if len(names) in sizes and (isinstance(names[0], str) or name in ("IDs", "nodes")):
                found[name] = names
    if not found:
        return None
    names = found[max(found, key=lambda name: sum(takewhile(bool, map(str.__eq__, name, key))))]
    return typed_labels(names) if isinstance(names[0], str) else names


def _node_columns(
    arrays: dict[str, Any], key: str, size: int, stacked: bool
) -> dict[str, list[Any]]:
    """The coordinates beside a matrix, and the other arrays that have a value for each node."""
    columns: dict[str, list[Any]] = {}
    for name, value in arrays.items():
        if name == key or not isinstance(value, np.ndarray) or value.dtype.kind not in "biufU":
            continue
        own, value = name.rpartition(".")[2], np.squeeze(value)
        named = value.dtype.kind == "U" and _NAMES.fullmatch(simplified(own))
        # Beside a stack, an array of this length may have a value for each scan instead.
        about_nodes = not stacked or has_role(own, *NODE_ROLES, "type")
        if has_role(own, "coordinates") and value.shape in ((size, 2), (size, 3), (3, size)):
            columns |= zip("xyz", (value.T if len(value) == size else value).tolist(), strict=False)
        elif value.shape == (size,) and not (named or own in ("IDs", "nodes")) and about_nodes:
            columns[own] = value.tolist()
    # QSIRecon stores each atlas's label values beside its matrices.
    for name in sorted((own for own in columns if own.endswith("region_ids")), key=len):
        if (ids := columns.pop(name)) and key.startswith(name.removesuffix("region_ids")):
            columns["id"] = list(map(int, ids))
    return by_role(columns, NODE_ROLES[2:])


def _square_conn(arrays: dict[str, Any]) -> dict[str, Any]:
    """CONN's Z is sources by targets, which are those and any further regions."""
    sources, targets = (names_in(arrays[name]) for name in ("names", "names2"))
    if arrays["Z"].shape[:2] != (len(sources), len(targets)) or not {*sources} <= {*targets}:
        raise ValueError("CONN's Z does not hold each source of 'names' as a target in 'names2'")
    chosen = (
        [*range(len(sources))]
        if targets[: len(sources)] == sources
        else [*map(targets.index, sources)]
    )
    positions = np.squeeze(arrays.get("xyz", np.empty(0)))
    positions = positions.T if positions.shape == (3, len(targets)) != (3, 3) else positions
    beside = {"xyz": positions[chosen]} if positions.shape == (len(targets), 3) else {}
    return {"Z": arrays["Z"][:, chosen], "names": arrays["names"]} | beside


def _described(value: Any) -> str:
    if value is None:
        return "pickled objects, which are never loaded"
    return str(getattr(value, "shape", "text"))


def choose_array(
    path: Path, form: Format, options: ReadOptions, *, square: bool
) -> tuple[str, Any, dict[str, Any]]:
    """The key and the value of the array that is meant, and all the file's arrays."""
    arrays = form.reader("arrays")(path)
    if {"Z", "names", "names2"} <= arrays.keys() and options.key in (None, "Z"):
        arrays = _square_conn(arrays)
    fits = _is_matrix if square else _is_table
    usable = {
        name: value
        for name, value in arrays.items()
        if _is_numeric(value)
        and (name in (options.key, "") or (fits(value) and not has_role(name, "coordinates")))
    }
    if not usable:
        held = [f"{name} {_described(value)}".strip() for name, value in arrays.items()]
        raise ValueError(
            f"it holds no square matrix of numbers, only: {preview(held, 8) or 'nothing'}"
        )
    return *choose(usable, options.key, "matrices"), arrays


def unstacked(array: Any, form: Format) -> list[Any]:
    """MATLAB stacks along the last axis and numpy along the first, unless the shape says no."""
    if array.ndim != 3:
        return [array]
    last = array.shape[0] == array.shape[1] and (
        ".mat" in form.suffixes or array.shape[1] != array.shape[2]
    )
    return list(np.moveaxis(array, 2, 0) if last else array)


def _edge_array(array: Any, options: ReadOptions) -> RawGraph:
    if array.ndim != 2 or array.shape[1] not in (2, 3) or hasattr(array, "tocoo"):
        raise ValueError(f"an edge list needs 2 or 3 columns, but this has shape {array.shape}")
    roles = choose_columns(
        None, array[:200].T.tolist(), options.source, options.target, options.weight
    )
    weights = None if roles.weight is None else array[:, roles.weight]
    raw = inputs.from_ends(array[:, roles.source], array[:, roles.target], weights)
    return raw_graph(raw, Chosen(bipartite=options.bipartite))


def read_arrays(path: Path, form: Format, options: ReadOptions) -> Stack:
    """A function for each matrix in the file's chosen array, which turns it into edges."""
    if options.layout not in (None, "matrix", "edges"):
        raise ValueError(f'layout="{options.layout}" does not apply to {form.name}')
    as_edges = options.layout == "edges"
    key, array, arrays = choose_array(path, form, options, square=not as_edges)
    said = f"{'edge list' if as_edges else 'matrix'}{f' {key!r}' if key else ''} in {form.name}"
    if key == SERIES:
        raise ValueError("it holds time series, not a graph; correlate them first")
    if as_edges:
        return Stack([lambda: replace(_edge_array(array, options), form=said)])
    options.allow_only(("key", "layout", "decimal"), "a matrix")
    if array.ndim == 2 and array.shape[0] != array.shape[1] and array.shape[1] in (2, 3):
        raise ValueError(f'the array has shape {array.shape}; for an edge list pass layout="edges"')
    matrices = unstacked(array, form)
    size = matrices[0].shape[0] if matrices and matrices[0].ndim else 0
    names, info = (
        node_names(arrays, key, [size or -1]),
        _node_columns(arrays, key, size, len(matrices) > 1),
    )
    labels = None if names is None or repeated(names) else label_array(names)
    info = {"name": names} | info if names and labels is None else info
    convert = partial(
        _matrix, labels=labels, node_info=info, mirror_triangle=form.triangles, form=said
    )
    return Stack((partial(convert, matrix) for matrix in matrices), arrays)


def _matrix(matrix: Any, **about: Any) -> RawGraph:
    return replace(raw_graph(matrix), **about)

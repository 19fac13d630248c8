"""`read_graph`: chooses the reader, and names the file in every message."""

from __future__ import annotations

import importlib
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields
from functools import partial
from pathlib import Path
from typing import Any

from walkvec._support.checks import check_int
from walkvec._support.files import PathLike
from walkvec._support.memory import TooLargeError
from walkvec.graph import Graph
from walkvec.graph.inputs import RawGraph
from walkvec.io import arrays
from walkvec.io.options import AUTOMATIC, ReadOptions, format_suffix

# Each reader takes a path and ReadOptions. They load on first use, as their libraries are heavy.
_READERS = {
    ".mtx": "arrays.read_matrix_market",
    ".mm": "arrays.read_matrix_market",
    ".graphml": "networks.read_graphml",
    ".gml": "networks.read_gml",
    ".parquet": "edge_lists.read_parquet",
    ".pq": "edge_lists.read_parquet",
    ".sif": "edge_lists.read_sif",
}
_TABLES = ("text", ".xlsx", ".xlsm", ".parquet", ".pq")
_ONLY_FOR = {
    "key": (*arrays.LOADERS, ".xlsx", ".xlsm", ".graphml"),
    "source": _TABLES,
    "target": _TABLES,
}
_REFUSED = {
    ".xls": "save it as .xlsx or .csv",
    ".ods": "save it as .xlsx or .csv",
    ".pkl": "pickles can run code, so load it yourself and pass the object to Graph",
    ".json": "load it yourself and pass the result to Graph",
    ".zip": "unpack it first",
}
_REFUSED |= dict.fromkeys((".pickle", ".gpickle"), _REFUSED[".pkl"])


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


@contextmanager
def file_errors(path: PathLike) -> Iterator[Path]:
    """Turns whatever a parser raises on a faulty file into one line that names the file."""
    if not is_path(path):
        raise TypeError(f"expected the path of a file, not a {type(path).__name__}")
    try:
        if Path(path).is_dir():
            raise ValueError("it is a folder, not a file")
        if Path(path).is_file() and Path(path).stat().st_size == 0:
            raise ValueError("the file is empty")
        Path(path).stat()
        yield Path(path)
    except (ImportError, FileNotFoundError, PermissionError, Warning):
        raise
    except Exception as error:
        cause = " ".join(str(error).split()) or type(error).__name__
        if type(error) not in (ValueError, TypeError, TooLargeError):
            cause = f"the file is damaged, cut short or in another format ({cause})"
        kind = TooLargeError if isinstance(error, MemoryError) else ValueError
        raise kind(f"{path}: {cause}") from None


def split_options(options: dict[str, Any]) -> tuple[ReadOptions, dict[str, Any]]:
    """Those that say how to read a file, and those for `Graph`."""
    names = {field.name for field in fields(ReadOptions)}
    reading = ReadOptions(**{name: options[name] for name in names & options.keys()})
    rest = {name: value for name, value in options.items() if name not in names}
    if unknown := rest.keys() - Graph.__init__.__kwdefaults__.keys():  # type: ignore[union-attr]
        raise TypeError(f"there is no option {', '.join(sorted(unknown))}")
    if reading.weight is None:
        rest["weight"] = None
    if is_path(rest.get("nodes")):
        from walkvec.io.tables import read_node_table

        with file_errors(rest["nodes"]) as path:
            rest["nodes"] = read_node_table(path, ReadOptions(encoding=reading.encoding))
    return reading, rest


def raw_graphs(path: Path, options: ReadOptions) -> list[Callable[[], RawGraph]]:
    """A function for each graph in the file, which gives its edges."""
    suffix = ".sif" if options.layout == "sif" else format_suffix(path)
    if suffix in _REFUSED:
        raise ValueError(f"{suffix} files are not read; {_REFUSED[suffix]}")
    is_text = suffix not in (*arrays.LOADERS, *_READERS, *_TABLES)
    for name, formats in _ONLY_FOR.items():
        if getattr(options, name) is not None and ("text" if is_text else suffix) not in formats:
            raise ValueError(f"{name}= does not apply to this kind of file")
    if suffix in arrays.LOADERS:
        return arrays.read_arrays(path, options)
    module, name = _READERS.get(suffix, "layout.read_table").split(".")
    return [
        partial(getattr(importlib.import_module(f"{__package__}.{module}"), name), path, options)
    ]


def chosen_graph(graphs: list[Callable[[], RawGraph]], index: int | None) -> RawGraph:
    if index is None and len(graphs) > 1:
        raise ValueError(
            f"it holds a stack of {len(graphs):,} matrices; choose one with index=, "
            "or read them all with read_graphs"
        )
    return graphs[check_int("index", index or 0, 0, len(graphs) - 1)]()


def read_graph(
    path: PathLike,
    *,
    key: str | None = None,
    index: int | None = None,
    layout: str | None = None,
    header: bool | None = None,
    source: str | int | None = None,
    target: str | int | None = None,
    weight: str | int | None = AUTOMATIC,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8-sig",
    **graph_options: Any,
) -> Graph:
    """Reads a matrix, an edge list or a graph file. Nothing is ever unpickled.

    The options are needed only where a file is ambiguous, and the error then names the one
    that decides. `graph.form` says how the file was understood.

    Args:
        path: The file. Its extension gives the format; anything unknown is read as text.
        key: The variable or sheet, in a file that holds several.
        index: The matrix, counted from 0, in a stack of them.
        layout: "matrix", "edges" or "sif".
        header: Whether the first row holds names.
        source: The column of sources, by name or by position from 0.
        target: The column of targets.
        weight: The column or attribute of weights. By default it is found; None ignores it.
        delimiter: The separator. " " stands for any run of spaces and tabs.
        decimal: The decimal mark, "." or ",".
        encoding: The text encoding. The default is UTF-8, with or without a BOM.
        **graph_options: The options of `Graph`. Here `nodes` may be the path of a node table.
    """
    reading = ReadOptions(key, layout, header, source, target, weight, delimiter, decimal, encoding)
    _, rest = split_options(graph_options | asdict(reading))
    with file_errors(path) as file:
        return named_graph(chosen_graph(raw_graphs(file, reading), index), rest)


def named_graph(raw: RawGraph, options: dict[str, Any]) -> Graph:
    nodes = options.get("nodes")
    if nodes is not None and raw.labels is not None and not hasattr(nodes, "keys"):
        nodes = list(nodes)
        if not set(raw.labels.tolist()) & set(nodes):  # names for the file's numbered nodes
            nodes = {"name": nodes}
    options = options | {"nodes": nodes}
    return Graph(raw, **options)


def read_graphs(paths: PathLike | Iterable[PathLike], **options: Any) -> list[Graph]:
    """Every graph in a file, or in several files. Takes the options of `read_graph`."""
    reading, rest = split_options(options)
    graphs = []
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        with file_errors(path) as file:
            graphs += [named_graph(read(), rest) for read in raw_graphs(file, reading)]
    return graphs

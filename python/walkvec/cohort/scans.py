"""The scans of a cohort: where each graph comes from, and whose it is."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from walkvec._support.checks import preview
from walkvec.cohort import paths
from walkvec.columns.names import first_with_role
from walkvec.graph.labels import label_array, repeated
from walkvec.io import arrays
from walkvec.io.access import plain_name
from walkvec.io.files import file_errors, is_path, raw_graphs
from walkvec.io.formats import format_of
from walkvec.io.options import ReadOptions


@dataclass(frozen=True)
class Scan:
    source: Any
    """A file, a function that gives edges, or anything that `Graph` takes."""
    name: str
    fields: dict[str, Any] = field(default_factory=dict)
    """What is known of it. "subject" is there only if something said whose scan this is."""

    @property
    def subject(self) -> Any:
        return self.fields.get("subject", self.name)


def _named(source: Any, fields: dict[str, Any], fallback: str) -> Scan:
    parts = [str(fields[key]) for key in ("subject", "session", "run") if key in fields]
    return Scan(source, "_".join(parts) if "subject" in fields else fallback, fields)


def _stem(path: Path) -> str:
    name = path.name[: len(plain_name(path))]
    return name.rpartition(".")[0] or path.name


def _from_files(found: list[tuple[Path, dict[str, Any]]]) -> list[Scan]:
    files = [path.resolve() for path, _ in found]
    if twice := repeated(map(str, files)):
        raise ValueError(f"files are listed twice: {preview(twice)}")
    names = [_stem(path) for path, _ in found]
    if repeated(names):  # each person has a folder, and the files are named alike
        common = os.path.commonpath([path.absolute() for path, _ in found])
        names = [path.absolute().relative_to(common).as_posix() for path, _ in found]
        folders = [name.rpartition("/")[0] for name in names]
        names = names if repeated(folders) else folders
    return [
        _named(file, fields, name)
        for file, (_, fields), name in zip(files, found, names, strict=True)
    ]


def _from_manifest(columns: Mapping[str, Any], folder: Path) -> list[Scan]:
    roles = {first_with_role(columns, role): role for role in ("file", "subject", "session")}
    named = {roles.get(name, name): list(values) for name, values in columns.items()}
    if "file" not in named:
        raise ValueError(
            f"a manifest needs a column 'file' or 'path'; it has {preview(columns, 10)}"
        )
    found = []
    for row, values in enumerate(zip(*named.values(), strict=True), 1):
        fields = {
            k: v for k, v in zip(named, values, strict=True) if v == v and v not in ("", None)
        }
        if lacking := (named.keys() & {"file", "subject"}) - fields.keys():
            raise ValueError(f"row {row} of the manifest has no {lacking.pop()}")
        path = folder / fields.pop("file")
        found.append((path, paths.bids_fields(path) | fields))
    return _from_files(found)


def _from_one_file(path: Path, reading: ReadOptions, read_stack: Callable[..., Any]) -> list[Scan]:
    with file_errors(path):
        form = format_of(path)
        if "text" in form.reads and "graph" in form.reads and not form.layout:
            from walkvec.io.tables import read_manifest

            if columns := read_manifest(path, reading.encoding):
                return _from_manifest(columns, path.parent)
        stack = read_stack(path, reading) if "arrays" in form.reads else arrays.Stack([])
        if len(stack) < 2:
            return _from_files([(path, paths.bids_fields(path))])
    lists = {
        name: arrays.names_in(value)
        for name, value in stack.beside.items()
        if np.size(value) == len(stack)
    }
    ids = {
        role: lists[name]
        for role in ("subject", "session")
        if (name := first_with_role(lists, role)) and lists[name]
    }
    return [
        _named(read, {role: values[row] for role, values in ids.items()}, str(row))
        for row, read in enumerate(stack)
    ]


def _discover(
    graphs: Any,
    pattern: str | None,
    reading: ReadOptions,
    ignored: set[Path],
    read_stack: Callable[..., Any],
) -> list[Scan]:
    if pattern is not None and not (is_path(graphs) and Path(graphs).is_dir()):
        raise ValueError("pattern applies to the files in a folder")
    if is_path(graphs):
        path = Path(graphs)
        if pattern is not None:
            return _from_files(paths.match_pattern(pattern, path))
        if paths.is_pattern(str(graphs)):
            return _from_files(paths.match_pattern(str(graphs)))
        if path.is_dir():
            return _from_files(paths.files_in(path, ignored))
        return _from_one_file(path, reading, read_stack)
    if hasattr(graphs, "columns"):
        return _from_manifest(graphs, Path())
    if isinstance(graphs, Mapping):
        return [Scan(Path(g).resolve() if is_path(g) else g, str(key)) for key, g in graphs.items()]
    if (
        getattr(graphs, "ndim", 3) == 2
        or hasattr(graphs, "nodes")
        or not isinstance(graphs, Iterable)
    ):
        raise TypeError("a cohort is several graphs: a list, a 3-D array, a folder or a pattern")
    if isinstance(graphs, np.ndarray) and graphs.ndim == 3 and graphs.shape[1] != graphs.shape[2]:
        raise ValueError(f"a stack must have the shape (scans, nodes, nodes), not {graphs.shape}")
    listed = list(graphs)
    if listed and all(map(is_path, listed)):
        return _from_files([found for path in listed for found in paths.named_by(str(path))])
    return [Scan(Path(g).resolve() if is_path(g) else g, str(row)) for row, g in enumerate(listed)]


def find_scans(
    graphs: Any,
    *,
    pattern: str | None = None,
    subjects: Any = None,
    sessions: Any = None,
    reading: ReadOptions,
    ignored: Iterable[Any] = (),
    read_stack: Callable[..., Any] = raw_graphs,
) -> list[Scan]:
    """`ignored` are files and folders that are known not to be scans."""
    skipped = {Path(path).resolve() for path in ignored if is_path(path)}
    scans = found = _discover(graphs, pattern, reading, skipped, read_stack)
    if not scans:
        raise ValueError("the cohort has no graphs")
    for role, given in (("subject", subjects), ("session", sessions)):
        if given is not None:
            from walkvec.cohort.values import in_scan_order

            names = [scan.name for scan in found]
            values = label_array(in_scan_order(given, names, f"{role}s")).tolist()
            if len(values) != len(scans):
                raise ValueError(f"there are {len(scans):,} graphs but {len(values):,} {role}s")
            scans = [
                _named(s.source, s.fields | {role: v}, s.name)
                for s, v in zip(scans, values, strict=True)
            ]
    if subjects is not None and not any("session" in scan.fields for scan in scans):
        times: dict[Any, int] = {}
        for row, scan in enumerate(scans if repeated(s.name for s in scans) else []):
            times[scan.subject] = times.get(scan.subject, 0) + 1
            scans[row] = replace(scan, name=f"{scan.name}_{times[scan.subject]}")
    if twice := repeated(scan.name for scan in scans):
        files = [
            str(scan.source) for scan in scans if scan.name == twice[0] and is_path(scan.source)
        ]
        raise ValueError(
            f"several scans have the same person and session: {preview(twice)}"
            + (f" ({', '.join(files[:3])})" if files else "")
            + "; add {session} or {run} to the pattern, or choose one kind of file"
        )
    return scans

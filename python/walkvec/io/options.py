"""What a caller may say about a file, and the matrices that a file may hold."""

from __future__ import annotations

import bz2
import gzip
import lzma
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, TypeVar

from walkvec._support import memory
from walkvec._support.checks import check_choice, preview

T = TypeVar("T")

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
AUTOMATIC = "weight"
MAX_ARRAY_VALUES = 2**32


@dataclass(frozen=True)
class ReadOptions:
    """`read_graph` documents these."""

    key: str | None = None
    layout: str | None = None
    header: bool | None = None
    source: str | int | None = None
    target: str | int | None = None
    weight: str | int | None = AUTOMATIC
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8-sig"

    def __post_init__(self) -> None:
        check_choice("layout", self.layout, (None, "matrix", "edges", "sif"))
        check_choice("header", self.header, (None, True, False))
        check_choice("decimal", self.decimal, (None, ".", ","))
        if self.delimiter is not None and len(self.delimiter) != 1:
            raise ValueError(f"delimiter must be one character, not {self.delimiter!r}")

    @property
    def chosen_columns(self) -> list[str | int]:
        weight = None if self.weight == AUTOMATIC else self.weight
        return [column for column in (self.source, self.target, weight) if column is not None]


def format_suffix(path: Path) -> str:
    """The extension in lower case, looking through a compression suffix."""
    return (path.with_suffix("") if path.suffix.lower() in _OPENERS else path).suffix.lower()


def open_file(path: Path, mode: str = "rb", encoding: str | None = None) -> IO[Any]:
    file: IO[Any] = _OPENERS.get(path.suffix.lower(), open)(path, mode, encoding=encoding)
    return file


def choose(found: Mapping[str, T], key: str | None, kind: str) -> tuple[str, T]:
    """The one thing that a file holds, or the one that `key` names."""
    if key is None and len(found) == 1:
        key = next(iter(found))
    if key is None:
        raise ValueError(f"it holds several {kind}: {preview(found, 40)}; choose one with key=")
    if key not in found:
        raise ValueError(f"key={key!r} is not among its {kind}: {preview(found, 40)}")
    return key, found[key]


def check_declared(shape: tuple[int, ...], item_size: int = 8) -> None:
    size = math.prod(shape)
    if size > MAX_ARRAY_VALUES:
        raise ValueError(f"it declares {size:,} values, past the limit of {MAX_ARRAY_VALUES:,}")
    memory.require(size * item_size, f"an array of shape {shape}", "use a sparse format")

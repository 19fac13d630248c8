"""What is known about nodes: class labels, gene sets and lists of genes."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import numpy as np

from walkvec._support.checks import preview
from walkvec._support.files import PathLike
from walkvec.graph.inputs import simplified
from walkvec.io import arrays
from walkvec.io.cells import SPACES, Cells
from walkvec.io.files import file_errors
from walkvec.io.layout import read_cells
from walkvec.io.options import ReadOptions, choose, format_suffix
from walkvec.io.text import read_text, split_text

_HEADER_WORD = re.compile(
    r"(associated|node|gene|protein|vertex|entrez|disease|pathway|term|set|class|label|group|"
    r"category|community|type|id|name|symbol|member)+s?"
)
_MISSING = ("n/a", "NA", "nan")


def _rows(cells: Cells) -> list[list[str]]:
    cells, values = cells.filled(), cells.values.to_pylist()
    spans = zip(cells.starts.tolist(), cells.filled_widths.tolist(), strict=True)
    return [values[start : start + width] for start, width in spans]


def _split_header(rows: list[list[str]]) -> tuple[list[str] | None, list[list[str]]]:
    """The header, if one of the first rows is made of column names, and the rows below it."""
    for place, row in enumerate(rows[:6]):
        words = [bool(_HEADER_WORD.fullmatch(simplified(cell))) for cell in row]
        above_numbers = place == 0 and len(rows) > 2 and not any(cell.isdecimal() for cell in row)
        above_numbers = above_numbers and all(
            later[-1].isdecimal() and later[0].isdecimal() for later in rows[1:50]
        )
        above_numbers = above_numbers or (
            place == 0 and simplified(row[0]) in ("gene", "symbol", "genesymbol")
        )
        if above_numbers or (
            2 * sum(words) >= len(words)
            and (words[0] or len(row) > 2 or row[0] == "")
            and len(row) >= min(2, len(rows[-1]))
        ):
            return row, rows[place + 1 :]
    return None, rows


def _members(cell: str) -> list[str]:
    return [member for member in re.split(r"\s*[,;|]\s*", cell) if member]


def _named(header: list[str], pattern: str) -> list[int]:
    return [place for place, name in enumerate(header) if re.search(pattern, simplified(name))]


def _label_columns(header: list[str], column: str | None) -> tuple[int, slice]:
    """The place of the nodes, and the places of their classes."""
    classes = _named(header, "^(label|class|group|category|community|type)(e?s)?$")
    node = next(
        (p for p in _named(header, "node|gene|protein|vertex|id$") if header[p] != column), 0
    )
    if column is None and len(header) <= 2 and node == 0:
        return 0, slice(1, None)
    if column not in header and (column is not None or len(classes) != 1):
        raise ValueError(
            f"choose the classes among the columns {preview(header, 30)} with label_column="
        )
    place = classes[0] if column is None else header.index(column)
    return node, slice(place, place + 1)


def read_labels(path: PathLike, *, column: str | None = None, encoding: str = "utf-8-sig") -> Any:
    """The classes of each node.

    Text has a node and then its classes on each line, and gives a dict from the node, as typed,
    to its classes. A binary file gives its nodes x classes matrix. `column` names the column or
    variable, where there are several.
    """
    with file_errors(path) as file:
        if format_suffix(file) in arrays.LOADERS:
            found = arrays.LOADERS[format_suffix(file)](file)
            shapes = {name: getattr(value, "shape", ()) for name, value in found.items()}
            tall = {
                n: found[n]
                for n, shape in shapes.items()
                if len(shape) == 1 or (shape and shape[0] != shape[1])
            }
            return choose(tall or found, column, "arrays")[1]
        header, rows = _split_header(_rows(read_cells(file, ReadOptions(encoding=encoding))))
        if not rows:
            raise ValueError("there are no rows below the header")
        if header is None and max(map(len, rows)) == 1:
            return np.array([row[0] for row in rows])
        node, chosen = _label_columns(header, column) if header else (0, slice(1, None))
        classes: dict[str, list[str]] = {}
        for row in rows:
            classes.setdefault("".join(row[node : node + 1]), []).extend(
                name for cell in row[chosen] for name in _members(cell) if name not in _MISSING
            )
        return classes


def read_genes(path: PathLike, *, encoding: str = "utf-8-sig") -> list[str]:
    """A list of genes: one to a line, all on one line, or the first column of a table."""
    with file_errors(path) as file:
        header, rows = _split_header(_rows(read_cells(file, ReadOptions(encoding=encoding))))
        if header is None and len(rows) > 1 and len(rows[0]) > 1 == max(map(len, rows[1:])):
            rows = rows[1:]  # a title
        if header and len(header) > 1:
            if not _HEADER_WORD.fullmatch(simplified(header[0])) or simplified(
                header[0]
            ).startswith(("disease", "pathway", "set", "term")):
                raise ValueError(
                    f"this looks like a table of gene sets ({preview(header)}); "
                    "choose one with set_name="
                )
            rows = [row[:1] for row in rows]
        return list(dict.fromkeys(gene for row in rows for cell in row for gene in _members(cell)))


def _set_rows(path: Path, encoding: str) -> list[list[str]]:
    if format_suffix(path) == ".gmt":  # a name, a description, then the genes
        cells = split_text(read_text(path, encoding), "\t")
        return [[row[0], *row[2:]] for row in _rows(cells)]
    cells = read_cells(path, ReadOptions(encoding=encoding))
    header, rows = _split_header(_rows(cells))
    keys = [simplified(name) for name in header or []]
    genes = [
        place
        for place, key in enumerate(keys)
        if re.search("gene|protein|entrez|symbol|member", key) and "set" not in key
    ]
    if (
        header
        and genes
        and cells.delimiter != SPACES
        and max(map(len, rows), default=0) <= len(header)
    ):
        name = next((p for p in (*_named(header, "id$"), *range(len(header))) if p not in genes), 0)
        return [[row[name], *row[genes[0] : genes[0] + 1]] for row in rows if len(row) > name]
    return [row[::-1] for row in rows] if genes == [0] and len(keys) == 2 else rows


def read_gene_sets(path: PathLike, *, encoding: str = "utf-8-sig") -> dict[str, list[str]]:
    """Gene sets from GMT, rows of a name and its genes, two columns, or SNAP's CSV of diseases."""
    with file_errors(path) as file:
        sets: dict[str, dict[str, None]] = {}
        for name, *cells in _set_rows(file, encoding):
            sets.setdefault(name, {}).update(
                dict.fromkeys(gene for cell in cells for gene in _members(cell))
            )
        if not any(sets.values()):
            raise ValueError(
                "it holds no gene sets; each row needs a set's name and then its genes"
            )
        return {name: list(genes) for name, genes in sets.items()}

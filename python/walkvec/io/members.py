"""Cells that list several genes or classes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from walkvec._support.checks import show
from walkvec.columns.names import simplified


def _are_lists(
    lists: dict[str, list[str]], cells: Sequence[str], header: str | None, expected: bool
) -> bool | None:
    """Whether the cells that could be split into `lists` are meant so. None if that is open."""
    parts = Counter(name for names in lists.values() for name in {*names})
    alone, shared = not parts.keys().isdisjoint(cells), max(parts.values(), default=0) > 1
    # "repair, DNA-templated" and TP53|7157 are how names are written, and "a;b" how lists are.
    namelike = all(re.search(r", \D|^[^|]*\|[^|]*$", cell) for cell in lists)
    if re.search("[^su]s$", simplified(header or "")):
        return True if expected or alone or not namelike else None
    if expected:
        return True if max(map(len, lists.values())) > 2 or not namelike else None
    if alone and (not namelike or parts.keys() <= {*cells}):
        return True
    numbers = header is None and all(map(str.isdecimal, parts))
    return None if alone or numbers or (shared and not namelike) else False


def split_members(
    cells: Sequence[str], header: str | None, separator: str | None, *, expected: bool = False
) -> list[list[str]]:
    """The names in each cell. A cell is one name, unless the column shows that it holds lists.

    A plural `header` shows that, and so do parts that stand alone too. Lists are `expected` where
    each set has one line. A `separator` that the user gives decides, and "" keeps cells whole.
    """
    whole, mark = [[cell] if cell else [] for cell in cells], separator
    if mark is None:
        marks = ";,|/" if expected and header else ";,|"  # clusterProfiler writes A/B/C
        mark = next((own for own in marks if any(own in cell for cell in cells)), "")
    if not mark:
        return whole
    split = [[name for name in map(str.strip, cell.split(mark)) if name] for cell in cells]
    lists = {cell: names for cell, names in zip(cells, split, strict=True) if mark in cell}
    are_lists = separator is not None or _are_lists(lists, cells, header, expected)
    if are_lists is None:
        raise ValueError(
            f'{show(next(iter(lists)))} may be one name or a list; pass list_separator="{mark}" '
            'to split such cells, or list_separator="" to keep them whole'
        )
    return split if are_lists else whole

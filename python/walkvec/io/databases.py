"""Selecting the rows of an edge list, and what BioGRID and PSI-MITAB tables need besides."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from walkvec._support.checks import Array, count, notice, preview, show
from walkvec.columns.names import place_of, simplified, suggestion
from walkvec.io.values import matches

# The columns of PSI-MITAB 2.5 to 2.8, which query services send without a header.
_MITAB = {0: "ID(s) interactor A", 1: "ID(s) interactor B", 6: "Interaction detection method(s)",
          9: "Taxid interactor A", 10: "Taxid interactor B", 11: "Interaction type(s)",
          12: "Source database(s)", 14: "Confidence value(s)", 35: "Negative"}  # fmt: skip
_SPECIES = "(organism(id)?|taxid)interactor[ab]"
_GENETIC = "(?i)genetic|sensu biogrid|synthetic|phenotypic|dosage"


def mitab_names(row: Sequence[str]) -> list[str] | None:
    """The standard's names for a row of PSI-MITAB, or None for any other row."""
    if (
        len(row) < 15
        or not all(re.match(r"taxid:|-$", cell) for cell in row[9:11])
        or ":" not in row[0] + row[1]
    ):
        return None
    return [_MITAB.get(place, f"column {place}") for place in range(len(row))]


def is_database(names: Sequence[str] | None) -> bool:
    pattern = "biogridinteractionid|ids?interactora|officialsymbol(interactor|for)a"
    return any(re.fullmatch(pattern, simplified(name)) for name in names or [])


def _escaped(value: Any) -> str:
    return re.sub(r"[^\w\s]", lambda found: "\\" * found[0].isascii() + found[0], str(value))


class Selection:
    """Keeps the rows that `where` asks for, and says what a database's rows mix."""

    def __init__(
        self,
        where: Mapping[Any, Any] | None,
        names: Sequence[str] | None,
        width: int,
        ends: Sequence[int],
    ) -> None:
        self._names, self._where = names or [], dict(where or {})
        keys = [simplified(name) for name in self._names] if is_database(names) else []
        self._ends = list(ends) if keys else []

        def places(pattern: str) -> list[int]:
            return [place for place, key in enumerate(keys) if re.fullmatch(pattern, key)]

        self._species = places(_SPECIES)
        # KGX marks the statements that deny their relation.
        negated = [p for p, name in enumerate(self._names) if simplified(name) == "negated"]
        self._negative = places("negative") + negated
        self._kinds = places("experimentalsystemtype|interactiontypes?")
        # A cell of MITAB lists terms such as taxid:9606(human), and any part of one will do.
        form = r'(^|[|:("])(%s)($|[|()"])' if places("ids?interactora") else "^(%s)$"
        self._wanted = {
            place_of(column, names, width): form
            % "|".join(
                map(_escaped, values if isinstance(values, list | tuple | set) else [values])
            )
            for column, values in self._where.items()
        }
        self.watched = [*self._species, *self._kinds]
        self.places = [*self._wanted, *self._negative, *self.watched]
        self._left_out: list[tuple[int, int]] = []
        self._seen: dict[int, set[str]] = {place: set() for place in self._wanted}

    def kept(self, columns: Mapping[int, Any]) -> Array | None:
        """Whether each row is an edge, or None if all are."""
        if not (self._wanted or self._ends or self._negative):
            return None
        size = len(next(iter(columns.values())))
        asked, unnamed, denied = np.ones(size, bool), np.zeros(size, bool), np.zeros(size, bool)
        for place, pattern in self._wanted.items():
            cells = columns[place].cast(pa.string())
            asked &= matches(cells, pattern)
            self._seen[place].update(cells.unique()[:1000].to_pylist())
        for place in self._ends:
            unnamed |= asked & matches(columns[place].cast(pa.string()), "^-$")
        for place in self._negative:
            denied |= asked & ~unnamed & matches(columns[place].cast(pa.string()), "(?i)^true$")
        self._left_out.append((int(unnamed.sum()), int(denied.sum())))
        return asked & ~unnamed & ~denied

    def report(self, size: int, column: Callable[[int], Array]) -> None:
        """`size` rows were kept, and `column` gives their values at a watched place."""
        if self._where and not size:
            for (name, value), (place, seen) in zip(
                self._where.items(), self._seen.items(), strict=False
            ):
                if not any(re.search(self._wanted[place], own) for own in seen):
                    known = suggestion(value, sorted(seen), "values")
                    raise ValueError(f"no row has {show(value)} in {show(name)}; {known}")
        unnamed, denied = np.sum([(0, 0), *self._left_out], axis=0).tolist()
        if unnamed:
            notice(f"left out {count(unnamed, 'interaction')} whose interactor is '-'")
        if denied:
            notice(f"left out {count(denied, 'interaction')} marked as negative")
        cells = [str(cell) for place in self._species for cell in column(place).tolist()]
        found = (re.match(r"(taxid:)?(\d+)", cell) for cell in dict.fromkeys(cells))
        if len(species := list(dict.fromkeys(own[2] for own in found if own))) > 1:
            choice = ", ".join(f'"{self._names[place]}": "{species[0]}"' for place in self._species)
            notice(
                f"the rows mix species ({preview(species)}); to keep one, pass where={{{choice}}}"
            )
        for place in self._kinds:
            kinds = dict.fromkeys(column(place).tolist())
            physical = [kind for kind in kinds if kind != "-" and not re.search(_GENETIC, kind)]
            if physical and any(re.search(_GENETIC, kind) for kind in kinds):
                example = re.sub(r".*\((.*)\)$", r"\1", physical[0])
                notice(
                    "the rows mix genetic and physical interactions; to keep one kind, "
                    f'pass where={{"{self._names[place]}": "{example}"}}'
                )

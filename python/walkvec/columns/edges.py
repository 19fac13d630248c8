"""Which columns of an edge list are its ends, its weights and its types."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from walkvec._support.checks import notice, preview, show
from walkvec.columns.names import (
    NODE,
    has_role,
    identifies,
    is_counting,
    place_of,
    simplified,
    with_role,
)

AUTOMATIC = "auto"

# The names of two ends are a stem with one of these pairs before or after it.
_SIDES: list[tuple[str, ...]] = [
    ("source", "target"), ("source", "destination"), ("from", "to"), ("src", "dst"),
    ("src", "dest"), ("src", "tgt"), ("subject", "object"), ("head", "tail"), ("pre", "post"),
    ("presynaptic", "postsynaptic"), ("bait", "prey"), ("tf", "target"), ("regulator", "target"),
    ("origin", "destination"), ("sender", "receiver"), ("citing", "cited"), ("orig", "dest"),
    ("source", "dest"), ("source", "sink"), ("src", "trg"), ("follower", "followee"),
    ("follower", "followed"), ("ligand", "receptor"), ("regulator", "regulated"),
]  # fmt: skip
# These say too little without a stem. A third of the series, as in gene3, undoes the pair.
_MARKS: list[tuple[str, ...]] = [
    ("1", "2", "3"), ("a", "b", "c"), ("x", "y", "z"), ("u", "v"), ("i", "j"), ("start", "end"),
    ("row", "col"), ("row", "column"), ("child", "parent"), ("parent", "child"), ("in", "out"),
]  # fmt: skip
_STEMS = [
    "", "officialsymbol(interactor|for)?", "ids?interactor", f"{NODE}?index", "node", "protein",
    NODE, f"({NODE}|item|string|root|body)?id", f"({NODE}|preferred)?(name|symbol|label)",
    "col(umn)?|var|participant", "drug|compound|chemical|stitch",
]  # fmt: skip
_NOT_AN_END = ("weight", "strength", "distance", "significance", "time", "relation")

Sample = list[float] | None
"""The first values of a column, or None if they are not numbers."""


@dataclass(frozen=True)
class EdgeColumns:
    """The place of each column that has a role."""

    source: int
    target: int
    weight: int | None = None
    relation: int | None = None
    about_ends: dict[str, tuple[int, ...]] = field(default_factory=dict)
    """Pairs of columns that give the "type" or the "name" of the two ends."""
    one_id_space: bool = True
    """False if the names leave open whether 1 is the same node in both columns."""


def _pairs(names: Sequence[Any]) -> list[tuple[str, tuple[str, ...], tuple[int, int]]]:
    """Each two names that differ only in their side: their stem, their sides and their places."""
    places = {simplified(name): place for place, name in reversed(list(enumerate(names)))}
    found = []
    for key, place in places.items():
        for sides in [*_SIDES, *_MARKS]:
            for stem, form in ((key.removeprefix(sides[0]), "{1}{0}"),
                               (key.removesuffix(sides[0]), "{0}{1}")):  # fmt: skip
                if stem != key:
                    other, *third = (places.get(form.format(stem, side)) for side in sides[1:])
                    if other is not None and third in ([], [None]):
                        found.append((stem, sides, (place, other)))
    return list(dict.fromkeys(found))


def named_ends(names: Sequence[Any]) -> list[tuple[int, int]]:
    """The places of a source and a target whose names say so. Several, if equally likely."""
    pairs = _pairs(names)
    for form in _STEMS:
        found = {
            ends
            for stem, sides, ends in pairs
            if re.fullmatch(form, stem) and (stem or sides in _SIDES)
        }
        if found:
            return sorted(found)
    return [
        ends for stem, sides, ends in pairs if not stem and len(sides[0]) > 1 and ends == (0, 1)
    ]


def is_index(name: Any, values: Sequence[Any]) -> bool:
    """Whether a column is unnamed or called an id, and only counts the lines of its table."""
    unnamed = simplified(name) in ("", "unnamed0", "id", "index", "row", "no")
    return unnamed and len(values) > 0 and is_counting(values) and str(values[0]).isdecimal()


def starts_with_index(names: Sequence[Any], values: Sequence[Any]) -> bool:
    """Whether an edge list's first column, of these `values`, is an index and not an end."""
    ends = [name for name in names[1:] if not has_role(name, *_NOT_AN_END)]
    return len(ends) > 1 and is_index(names[0], values) and named_ends(names) != [(0, 1)]


def choose_weight(numeric: Collection[Any], *, refuse_several: bool = False) -> Any:
    """The numeric column or attribute whose name says that it holds weights, or None."""
    named = with_role(numeric, "weight")[:1] or with_role(numeric, "strength")
    if len(named) == 1:
        return named[0]
    measures = (n for n in numeric if not (identifies(n) and simplified(n).endswith("id")))
    possible = named or [n for n in measures if not has_role(n, "significance", "time", "key")]
    if len(possible) == 1 or (possible and refuse_several):
        fault = "may or may not hold weights"
        if all(has_role(name, "distance") for name in possible):
            fault = "is larger for weaker edges, while walks follow large weights"
        raise ValueError(
            f"{preview(possible)} {fault}; pass weight={show(possible[0])} to use it as it is, "
            "or weight=None to ignore it"
        )
    if numeric:
        notice(f"the edges are read as unweighted; weight= can choose among {preview(numeric)}")
    return None


def _are_unix_times(values: Sample) -> bool:
    low, high = min(values or [0]), max(values or [0])
    return any(3e8 * unit <= low and high <= 4.2e9 * unit for unit in (1, 1e3, 1e6, 1e9))


def _look_like_times(values: list[float]) -> bool:
    low, high = min(values), max(values)
    whole = low < high and all(value % 1 == 0 for value in values)
    dates = whole and any(1900 * n <= low and high <= 2100 * n for n in (1, 100, 10_000))
    return dates or _are_unix_times(values)


def _look_like_p_values(values: list[float]) -> bool:
    """Most are tiny, and they lie many powers of ten apart, as BLAST's do."""
    tiny = [value for value in values if 0 < value < 1e-8]
    return 2 * len(tiny) > len(values) and max(values) > 1e12 * min(tiny)


def _unnamed_weight(samples: Sequence[Sample], others: list[int]) -> Any:
    """The third of three unnamed columns holds weights, unless they look like times or p-values."""
    if len(others) != 1 or not (values := samples[others[0]]):
        return choose_weight([place for place in others if samples[place]])
    if (times := _look_like_times(values)) or _look_like_p_values(values):
        kind = "times" if times else "p-values, e-values"
        raise ValueError(
            f"column {others[0]} ({values[0]:.15g}) may hold {kind} or weights; pass "
            f"weight=None to ignore it, or weight={others[0]} to use it"
        )
    return others[0]


def _found_ends(
    names: Sequence[Any] | None, samples: Sequence[Sample], free: list[int], spare: int
) -> tuple[tuple[int, int], bool] | None:
    """The ends, and whether they are surely of one kind. None if several readings remain.

    Unless their names tell, they come first, and at most `spare` columns of numbers follow.
    """
    if names and (found := named_ends(names)):
        source, target = found[0]
        # In "drug, target, source", the source is a database.
        before = [p for p in free if p < target < source and not has_role(names[p], "key")]
        stray = any(samples[place] is None for place in before)
        return None if len(found) > 1 or stray else (found[0], True)
    if len(free) < 2:
        return None
    ends = free[0], free[1]
    paired = any({*places} == {*ends} for *_, places in _pairs(names or []))
    fractions = any(value % 1 for end in ends for value in samples[end] or [])
    numbers = len(free) <= 2 + spare and all(samples[place] is not None for place in free[2:])
    # Logs of contacts give the time, and then two small ids.
    if not names and numbers and len(free) > 2 and _are_unix_times(samples[ends[0]]):
        numbers = max(samples[ends[1]] or [1e9]) > 1e6 or any(v % 1 for v in samples[free[2]] or [])
    leading = len(free) == 2 or paired or (numbers and not (fractions and names))
    return (ends, paired or not names) if leading else None


def choose_columns(
    names: Sequence[Any] | None,
    samples: Sequence[Sample],
    source: str | int | None = None,
    target: str | int | None = None,
    weight: str | int | None = AUTOMATIC,
    advice: str = "",
    relation: str | int | None = None,
) -> EdgeColumns:
    """The roles that the options give, and else those that whole names leave no doubt about.

    `advice` says how to choose the ends, for a caller that has no `source` and `target`.
    """
    width = len(samples)
    if width < 2:
        raise ValueError("an edge list needs two columns; if they share one, name the delimiter=")
    typed = None if relation is None else place_of(relation, names, width)
    usable = [p for p in range(width) if p != typed and (not names or names[p] != "")]
    if weight == "weight" and is_counting(names or []) and width == 3:
        weight = 2
    given = [None if c in (None, AUTOMATIC) else place_of(c, names, width)
             for c in (source, target, weight)]  # fmt: skip
    keys = [names[place] for place in usable] if names else []
    if is_counting(keys) or "".join(map(simplified, keys)) in ("abc", "xyz", "ijk"):
        names = None
    free = [place for place in usable if place != given[2]]
    if names and len(unclaimed := [p for p in free if not has_role(names[p], *_NOT_AN_END)]) > 1:
        free = unclaimed
    found = _found_ends(names, samples, free, 1 if weight == AUTOMATIC else width)
    if given[0] is not None and given[1] is not None:
        found = (given[0], given[1]), True
    if found is None:
        listed = f"the columns {preview(names, 12)}" if names else f"{width} unnamed columns"
        triples = '; for a source, a relation and a target, pass layout="sif"' * (not names)
        advice = advice or f"choose among them with source=, target= and weight={triples}"
        raise ValueError(f"it has {listed}; {advice}")
    ends = tuple(own if own is not None else end for own, end in zip(given, found[0], strict=False))
    others, place = [p for p in usable if p not in ends], given[2]
    if len({*ends, place}) < 3 or (typed is not None and typed in (*ends, place)):
        raise ValueError("source, target, weight and edge types must be different columns")
    if names is None:
        place = _unnamed_weight(samples, others) if weight == AUTOMATIC else place
        return EdgeColumns(ends[0], ends[1], place, typed)

    pairs = _pairs(names)
    order = -1 if any(places == ends[::-1] for *_, places in pairs) else 1
    order = 1 if any(places == ends for *_, places in pairs) else order
    own_sides = [sides for _, sides, places in pairs if places == ends[::order]]
    about = {
        role: places[::order]
        for stem, sides, places in pairs
        for role in ("type", "name")
        if has_role(stem, role) and sides in own_sides and places != ends[::order]
    }
    relations = with_role([names[p] for p in others if p != place], "relation")
    if weight == AUTOMATIC:
        described = {p for _, sides, places in pairs if sides in own_sides for p in places}
        measures = [p for p in others if samples[p] and p not in described]
        numeric = [names[p] for p in others if p in measures or has_role(names[p], "weight")]
        chosen = choose_weight([name for name in numeric if name not in relations])
        place = None if chosen is None else place_of(chosen, names, width)
    if typed is None and (
        layers := [n for n in relations[1:] if simplified(n).startswith("layer")]
    ):
        notice(
            f"the edge types are {show(relations[0])}; for layers, "
            f"pass edge_types={show(layers[0])}"
        )
    typed = list(names).index(relations[0]) if relations and typed is None else typed
    return EdgeColumns(ends[0], ends[1], place, typed, about, found[1])

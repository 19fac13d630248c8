"""Which regions differ between groups of people, or change within people."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from walkvec._support.checks import Array, check_bool, notice
from walkvec._support.threads import serial_blas
from walkvec.analysis.design import between_people, first_of_each, within_people
from walkvec.analysis.resampling import RegionTest
from walkvec.analysis.results import SIGNIFICANCE, Results
from walkvec.analysis.shuffles import family_of_people
from walkvec.analysis.terms import Kinds, Term, model_text, numbered


def compare_groups(
    profiles: Mapping[str, Array | Iterable[Array]],
    nodes: Array,
    people: pd.Series[Any],
    groups: pd.Series[Any] | Term,
    covariates: Sequence[pd.Series[Any] | Term],
    permutations: int,
    seed: int,
    *,
    paired: bool = False,
    change: pd.Series[Any] | Term | None = None,
    blocks: pd.Series[Any] | None = None,
    categorical: Collection[str] = (),
    continuous: Collection[str] = (),
) -> pd.DataFrame:
    """The test behind `Cohort.compare`, which describes its options and its table.

    Each of `profiles` is an array of shape (scans, regions, values), or an array of
    (scans, values) for each region, and its key prefixes its columns. The Series describe the
    scans in that order, so they must share one index.
    """
    require_one_index([people, groups, *covariates, change, blocks])
    person, kinds = numbered(people), Kinds(categorical, continuous)
    names = people.to_numpy()[first_of_each(person)]
    tested, others = kinds.read(groups, person, "by"), kinds.read_covariates(covariates, person)
    time = None if change is None else kinds.read(change, person, "change")
    if len(tested.levels) < 2:
        raise ValueError(f"{tested.name} has only one value, so nothing can differ")
    if check_bool("paired", paired) and time:
        raise ValueError("change compares people, so it cannot go with paired=True")
    family = None if blocks is None else family_of_people(blocks, person, names)

    columns: dict[str, Any] = {"node": nodes}
    with serial_blas():
        design = (
            within_people(tested, others, person, names)
            if paired
            else between_people(tested, others, person, names, time)
        )
        test = RegionTest(design, family, permutations, seed)
        if (smallest := test.smallest_p()) >= SIGNIFICANCE:
            notice(
                "these people can be rearranged in so few ways that no p can be below "
                f"{smallest:.2g}"
            )
        for prefix, values in profiles.items():
            regions = values.swapaxes(0, 1) if isinstance(values, np.ndarray) else values
            columns |= {prefix + name: found for name, found in test.run(regions).items()}

    used = np.isin(person, design.person)
    tested, others = tested.take(used), [term.take(used) for term in others]
    model = model_text(tested, others) + (", within people" if paired else "")
    model += f", on each person's change over {time}" if time else ""
    model += "" if blocks is None else f", in blocks of {blocks.name or 'relatives'}"
    table = Results(columns)
    table.attrs = {
        "by": tested.name,
        "groups": _group_sizes(tested, person[used]),
        "people": len({*design.person}),
        "left_out": names[np.unique(person[~used])].tolist(),
        "permutations": permutations,
        "covariates": [term.name for term in others],
        "seed": seed,
        "paired": paired,
        "change": time and time.name,
        "blocks": None if family is None else len({*family[design.person]}),
        "model": model,
    }
    return table


def require_one_index(columns: Iterable[Any]) -> None:
    first, *others = (column.index for column in columns if isinstance(column, pd.Series))
    if not all(first.equals(other) for other in others):
        raise ValueError("the Series have different indexes; give each in the order of the scans")


def _group_sizes(term: Term, person: Array) -> dict[str, int] | None:
    if not term.categorical:
        return None
    return {level: len({*person[term.values == level]}) for level in term.levels}


def significant(comparison: pd.DataFrame, column: str = "p_corrected") -> Array:
    """Whether each row of a comparison is significant by one of its columns of p-values."""
    return np.asarray(comparison[column] < SIGNIFICANCE)


def comparison_summary(comparison: pd.DataFrame) -> str:
    """How many regions differ, in a sentence."""
    about = comparison.attrs
    found, raw, fdr, raw_fdr = (
        int(significant(comparison, prefix + name).sum())
        for name in ("p_corrected", "p_fdr")
        for prefix in ("", "raw_")
    )
    sizes = ", ".join(f"{name}: {size}" for name, size in (about["groups"] or {}).items())
    return (
        f"{found} of {len(comparison)} regions differ by {about['by']} ({sizes or 'continuous'}) "
        f"at corrected p < {SIGNIFICANCE}, and {fdr} at a false discovery rate of {SIGNIFICANCE}. "
        f"The same test on the raw edges finds {raw} and {raw_fdr}."
    )

"""The scans that one analysis can use, with their phenotypes read as terms."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from walkvec._support.checks import Array, count, notice, preview
from walkvec.analysis.harmonization import Sites
from walkvec.analysis.terms import Kinds, Term, contrasted, numbered
from walkvec.cohort.values import named_column, scan_values

if TYPE_CHECKING:
    from walkvec.cohort.cohort import Cohort


def as_list(columns: Any) -> list[Any]:
    """One column, or several."""
    return [columns] if isinstance(columns, str | dict | pd.Series) else list(columns)


def stated_kinds(
    table: pd.DataFrame, categorical: Any, continuous: Any, given: Sequence[Any] = ()
) -> Kinds:
    """`given` are further columns, whose names may be stated too."""
    kinds = Kinds(as_list(categorical), as_list(continuous))
    for name in (*kinds.categorical, *kinds.continuous):
        if all(column.name != name for column in given):
            named_column(table, name)
    return kinds


def people_of(cohort: Cohort, people: Any) -> pd.Series[Any]:
    if people is None and not cohort.people_known:
        raise ValueError(
            "nothing says which scans are of the same person; embed the cohort with {subject} in "
            'a path pattern or with subjects=, or pass people="scan" if each is a different person'
        )
    return scan_values(cohort.table, "subject" if people is None else people, "people")


def complete_scans(cohort: Cohort, columns: Sequence[pd.Series[Any]], among: Any = True) -> Array:
    """The places of the scans that were embedded and have all these values."""
    known, wanted = np.all([column.notna() for column in columns], axis=0), cohort.ok & among
    if not (wanted & known).any():
        raise ValueError(f"no scan has all of {preview(column.name for column in columns)}")
    if (lacking := wanted & ~known).any():
        notice(
            f"left out {count(int(lacking.sum()), 'scan')} with missing values: "
            f"{preview(cohort.table['scan'][lacking])}"
        )
    return np.flatnonzero(wanted & known)


def sites_of(cohort: Cohort, scans: Array) -> Sites | None:
    if not (plan := cohort.harmonization):
        return None
    kinds = Kinds([plan["site"], *plan["categorical"]], plan["continuous"])
    site, *keep = (
        kinds.read(cohort.table[name].iloc[scans], scans, name)
        for name in (plan["site"], *plan["keep"])
    )
    return Sites(site, keep) if len(site.levels) > 1 else None


@dataclass(frozen=True)
class Sample:
    scans: Array
    """Their places in the cohort."""
    people: pd.Series[Any]
    tested: Term
    covariates: list[Term]
    change: Term | None
    blocks: pd.Series[Any] | None
    sites: Sites | None
    contrast: bool

    def annotated(self, table: pd.DataFrame) -> None:
        """Adds the contrast and the harmonisation to what a result says of its model."""
        if self.contrast:
            table.attrs["model"] += f"; {self.tested.name} {' against '.join(self.tested.levels)}"
        table.attrs["harmonized"] = self.sites is not None
        table.attrs["model"] += f"; {self.sites}" if self.sites else ""


def read_sample(
    cohort: Cohort,
    role: str,
    tested: Any,
    *,
    covariates: Any = (),
    categorical: Any = (),
    continuous: Any = (),
    people: Any = None,
    blocks: Any = None,
    contrast: Any = None,
    change: Any = None,
    as_groups: bool | None = None,
    among: Any = True,
) -> Sample:
    """`role` names the tested column if it has no name, and `as_groups` states its kind."""

    def column(values: Any, name: str) -> pd.Series[Any]:
        found = scan_values(cohort.table, values, name)
        return found.rename(name) if found.name is None else found

    who, main = people_of(cohort, people), column(tested, role)
    others = [column(own, f"covariate {n}") for n, own in enumerate(as_list(covariates), 1)]
    time = None if change is None else column(change, "change")
    family = None if blocks is None else column(blocks, "blocks")
    columns = [main, *others, *(own for own in (time, family) if own is not None)]
    kinds = stated_kinds(cohort.table, categorical, continuous, columns)
    if contrast is not None:
        sides = contrasted(main, contrast)
        main, as_groups, among = sides, True, among & (sides.notna() | main.isna()).to_numpy()
    scans = complete_scans(cohort, [who, *columns], among)

    person, name = numbered(who.iloc[scans]), str(main.name)
    if as_groups is not None and kinds.stated(name) not in (None, as_groups):
        raise ValueError(f"the options disagree on whether {name} is groups or a quantity")
    own_kinds = kinds if as_groups is None else Kinds([name]) if as_groups else Kinds((), [name])
    term = own_kinds.read(main.iloc[scans], person, role)
    terms = kinds.read_covariates([own.iloc[scans] for own in others], person)
    sites = sites_of(cohort, scans)
    return Sample(
        scans,
        who.iloc[scans],
        term,
        sites.covariates(term, terms) if sites else terms,
        None if time is None else kinds.read(time.iloc[scans], person, "change"),
        None if family is None else family.iloc[scans],
        sites and sites.blind_to(term),
        contrast is not None,
    )

"""Values that users give for scans: a dict or Series is matched by label, a list by position."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from walkvec._support.checks import Array, notice, preview, show
from walkvec.analysis.by_label import by_text, is_mask
from walkvec.cohort.phenotypes import id_key


def named_column(table: pd.DataFrame, wanted: str) -> pd.Series[Any]:
    if wanted in (conflicts := table.attrs.get("conflicts", {})):
        raise ValueError(f"the rows of {show(conflicts[wanted])} disagree on {wanted!r}")
    for name in (wanted, *table):
        if name in table and name.lower() == wanted.lower():
            return table[name]
    raise ValueError(f"there is no column {wanted!r}; there are {preview(table, 40)}")


def _labels_of_scans(table: pd.DataFrame, labels: list[str], *, loose: bool) -> list[str | None]:
    """For each scan the label that is its name, or else its person's."""
    given, subjects = set(labels), list(map(str, table["subject"]))
    similar = {id_key(label): label for label in labels}
    # If 7 and 007 are different people on either side, only exact ids can match.
    if not loose or len(similar) < len(given) or len({*map(id_key, subjects)}) < len({*subjects}):
        similar = {}
    return [
        next((own for own in (scan, subject) if own in given), similar.get(id_key(subject)))
        for scan, subject in zip(map(str, table["scan"]), subjects, strict=True)
    ]


def _by_label(table: pd.DataFrame, values: Any, argument: str) -> list[Any]:
    given = by_text(values, argument)
    is_series = isinstance(values, pd.Series)
    numbered = is_series and values.index.name is None and values.index.dtype.kind in "iu"
    labels = _labels_of_scans(table, list(given), loose=not numbered)
    # The numbers of the table's own rows are labels too.
    if numbered and given.keys() == set(places := list(map(str, range(len(table))))):
        if values.index.is_(table.index):
            return list(values)
        if any(labels) and labels != places:
            raise ValueError(
                f"the index of {argument} could be the subjects or the rows of the cohort's table; "
                'name it with .rename_axis("subject"), or pass a list in the order of the scans'
            )
        if not any(labels):
            notice(f"{argument} has no ids in its index, so its 0, 1, 2... are the scans in order")
        labels = list(places)
    elif numbered and any(labels) and given.keys() != set(map(str, table["subject"])):
        # A column of a larger cohort's table, or a part of one, is numbered by its rows.
        raise ValueError(
            f"the index of {argument} could be the subjects or the rows of some table; name it "
            'with .rename_axis("subject") if it holds ids, or use this cohort\'s own table'
        )
    if not any(labels):
        raise ValueError(
            f"{argument} is matched by label, but none of its labels ({preview(given, 3)}) is a "
            f"scan or a subject ({preview(table['scan'], 3)})"
        )
    return [None if label is None else given[label] for label in labels]


def scan_values(table: pd.DataFrame, values: Any, argument: str = "the Series") -> pd.Series[Any]:
    """A column of the table by name, or given values, with the index of the table."""
    if isinstance(values, str):
        return named_column(table, values)
    name, dtype = getattr(values, "name", None), getattr(values, "dtype", None)
    if isinstance(values, Mapping | pd.Series):
        values = _by_label(table, values, argument if name is None else str(name))
    elif len(values) != len(table):
        raise ValueError(f"there are {len(table):,} scans but {len(values):,} values")
    kind = "category" if isinstance(dtype, pd.CategoricalDtype) else None
    return pd.Series(list(values), table.index, dtype=kind, name=name)


def chosen_scans(table: pd.DataFrame, chosen: Any, argument: str) -> Array:
    """The mask of the scans that a mask, or a list of scans' and subjects' names, chooses."""
    if is_mask(chosen):
        mask = scan_values(table, chosen, argument)
        if mask.isna().any():
            raise ValueError(f"{argument} has no value for {preview(table['scan'][mask.isna()])}")
        return mask.to_numpy(bool)
    if isinstance(chosen, Mapping):
        raise TypeError(f"the values of {argument} must be True or False")
    names = list(dict.fromkeys(map(str, [chosen] if isinstance(chosen, str) else chosen)))
    labels = _labels_of_scans(table, names, loose=True)
    known = {*labels, *map(str, table["subject"])}
    if unknown := [name for name in names if name not in known]:
        raise ValueError(
            f"{argument} names subjects that are not in the cohort: {preview(unknown)}"
        )
    return np.array([label is not None for label in labels])


def in_scan_order(values: Any, names: list[str], argument: str) -> Any:
    """`subjects=` or `sessions=`, when the scans have only the names of their files or keys."""
    if not isinstance(values, Mapping | pd.Series):
        return values
    table = pd.DataFrame({"scan": names, "subject": names})
    matched = _by_label(table, values, argument)
    if lacking := [name for name, own in zip(names, matched, strict=True) if own is None]:
        raise ValueError(f"{argument} has no value for the scans {preview(lacking)}")
    return matched

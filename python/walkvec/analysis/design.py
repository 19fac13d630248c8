"""Phenotypes as the terms of a model whose unit is the person."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from walkvec._support.checks import Array, preview, show

_MOST_CODES = 6


def is_categorical(values: pd.Series[Any]) -> bool:
    """Text is a category, and so are a few whole numbers, as in 1 = control, 2 = patient."""
    if values.infer_objects().dtype.kind not in "iuf":
        name, texts = values.name or "the column", values.astype(str)
        words = texts[pd.to_numeric(texts, errors="coerce").isna()]
        if 0 < 4 * len(words) < len(texts) and texts.nunique() > _MOST_CODES:
            raise ValueError(
                f"{name} holds numbers, but also {preview(words.unique())}; "
                "mend or empty those cells"
            )
        levels = pd.Series(texts.unique())
        if (alike := levels.str.strip().str.casefold().duplicated(keep=False)).any():
            raise ValueError(f"{name} spells one value in several ways: {preview(levels[alike])}")
        return True
    return bool(
        values.nunique() <= 2 or (values.nunique() <= _MOST_CODES and (values % 1 == 0).all())
    )


def mean_by_person(values: Array, person: Array) -> Array:
    """The mean of the rows of each person, numbered from 0."""
    sizes = np.bincount(person)
    totals = np.zeros((len(sizes), *values.shape[1:]), values.dtype)
    for row, who in enumerate(person):
        totals[who] += values[row] / sizes[who]
    return totals


def model_columns(
    values: pd.Series[Any], people: pd.Series[Any], person: Array, *, constant: bool
) -> Array:
    """A row for each person: a quantity's mean, or the shares of a category's levels."""
    categorical = is_categorical(values)
    if (
        constant
        and categorical
        and (varies := values.groupby(person).transform("nunique") > 1).any()
    ):
        raise ValueError(
            f"{values.name or 'the group'} differs between the "
            f"scans of {show(people[varies].iloc[0])}; "
            "this test compares people, so each must belong to one group"
        )
    columns = pd.get_dummies(values.astype(str)) if categorical else values.to_frame()
    return mean_by_person(columns.to_numpy(float), person)

"""How alike scans are: test-retest identification, and outliers."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from walkvec._support.checks import Array
from walkvec._support.threads import slices
from walkvec.embedding.vectors import unit_rows

# Iglewicz and Hoaglin's threshold for a z-score made of medians.
OUTLIER_Z = -3.5


def _for_pearson(features: Array) -> Array:
    return unit_rows(features - features.mean(axis=1, keepdims=True))


def identification(features: Mapping[str, Array], people: Any) -> pd.DataFrame:
    """For each named matrix of scans by features, how often the nearest scan is the same person's.

    Nearness is Pearson's correlation. Every scan is a candidate, and those of people who were
    scanned more than once are scored.
    """
    person = pd.factorize(pd.Series(list(people)))[0]
    twins = np.bincount(person)[person] - 1
    if not twins.any():
        raise ValueError("nobody has two scans, so there is nobody to identify")
    rows = []
    for name, values in features.items():
        unit, nearest = _for_pearson(values), np.empty(len(person), int)
        for part in slices(len(unit), 512):
            correlations = unit[part] @ unit.T
            np.fill_diagonal(correlations[:, part], -np.inf)
            nearest[part] = correlations.argmax(axis=1)
        accuracy = np.mean((person[nearest] == person)[twins > 0])
        chance = twins[twins > 0].mean() / (len(person) - 1)
        rows.append(
            {
                "features": name,
                "accuracy": accuracy,
                "chance": chance,
                "scans": int((twins > 0).sum()),
            }
        )
    return pd.DataFrame(rows).set_index("features")


def outliers(features: Mapping[str, Array], names: Any) -> pd.DataFrame:
    """Each scan's correlation with the mean of the others, and that as a robust z-score."""
    table = pd.DataFrame({"scan": list(names)})
    flagged = np.zeros(len(table), bool)
    for name, values in features.items():
        unit = _for_pearson(values)
        typical = np.einsum("ij,ij->i", unit, unit_rows(unit.sum(axis=0) - unit))
        # Fisher's transform removes the skew of correlations near 1.
        deviations = np.arctanh(typical.clip(-0.999999, 0.999999))
        deviations -= np.median(deviations)
        scores = deviations / (1.4826 * np.median(np.abs(deviations)) or np.inf)
        column = name.replace(" ", "_")
        table[f"{column}_r"], table[f"{column}_z"] = typical, scores
        flagged |= scores < OUTLIER_Z
    table["outlier"] = flagged
    return table.sort_values(table.columns[2], ignore_index=True)

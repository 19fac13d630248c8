"""How alike scans are: test-retest identification, and outliers."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from walkvec._support import memory
from walkvec._support.checks import Array
from walkvec._support.threads import serial_blas
from walkvec._support.vectors import unit_rows
from walkvec.analysis.results import Results
from walkvec.analysis.terms import numbered

# Iglewicz and Hoaglin's threshold for a z-score made of medians.
OUTLIER_Z = -3.5
_FEWEST_TO_WHITEN = 10


def _for_pearson(features: Array) -> Array:
    return unit_rows(features - features.mean(axis=1, keepdims=True))


def _ridge_of_whitening(kernel: Array, features: int) -> float:
    """Ledoit and Wolf's (2004) shrinkage of the covariance, as a ridge on the centred kernel."""
    size, trace, squares = len(kernel), kernel.trace(), np.square(kernel).sum()
    error = np.square(kernel.diagonal()).sum() - squares / size
    distance = squares - trace**2 / features
    shrinkage = np.clip(error / distance, 1e-6, 1 - 1e-6) if distance > 0 else 0.5
    return float(shrinkage / (1 - shrinkage) * trace / features)


def whitened_similarity(features: Array, person: Array, site: Array | None = None) -> Array:
    """The cosine of each two scans, whitened by the covariance of all other people's scans.

    Whitening by fixed folds would treat the scans of the probe's own fold, its twin among them,
    unlike the rest, and so give part of the answer away. Here every pair is treated alike. One
    inverse serves all pairs: the inverse of one of its blocks is the kernel of those scans
    given all the others.

    Features that were harmonised need their `site`. Each site's scans then add up to the mean, so
    the other people would give away the sum of a person's scans, and leave those opposite.
    """
    size = len(features)
    memory.require(8 * features.size + 48 * size**2, "whitening the features", "use fewer scans")
    centred = features - features.mean(axis=0, dtype=np.float64)
    kernel = centred @ centred.T
    if not kernel.trace() > 0:
        return np.zeros((size, size))
    kernel /= kernel.trace() / size
    ridge = _ridge_of_whitening(kernel, features.shape[1])
    # The constant acts as an intercept, so that the mean also comes from the other people.
    intercepts = size if site is None else size * (site[:, None] == site)
    precision = np.linalg.inv(kernel + ridge * np.eye(size) + intercepts)
    scans_of = np.split(np.argsort(person, kind="stable"), np.bincount(person).cumsum()[:-1])
    by_count: dict[int, list[Array]] = {}
    for scans in scans_of:
        by_count.setdefault(len(scans), []).append(scans)
    stacks = [np.array(alike) for alike in by_count.values()]

    def cosines(sets: Array) -> Array:
        given = np.linalg.inv(precision[sets[:, :, None], sets[:, None, :]])
        given -= ridge * np.eye(sets.shape[1])
        lengths = np.sqrt(np.maximum(np.einsum("sii->si", given), 1e-12))
        return np.asarray(given / lengths[:, :, None] / lengths[:, None, :])

    similarity = np.empty((size, size))
    for own in scans_of:
        similarity[np.ix_(own, own)] = cosines(own[None])[0]
        for stack in stacks:
            others = stack[person[stack[:, 0]] > person[own[0]]]
            both = cosines(np.hstack([np.tile(own, (len(others), 1)), others]))
            across = both[:, len(own) :, : len(own)].reshape(-1, len(own))
            similarity[np.ix_(others.ravel(), own)] = across
            similarity[np.ix_(own, others.ravel())] = across.T
    return similarity


def _nearest(similarity: Array) -> Array:
    """For each scan, a mask of its nearest other scans."""
    np.fill_diagonal(similarity, -np.inf)
    return np.asarray(similarity >= similarity.max(axis=1, keepdims=True) - 1e-9)


def _hits(nearest: Array, twins: Array) -> Array:
    """For each scan, the share of its nearest other scans that are the same person's."""
    return np.asarray((nearest & twins).sum(axis=1) / nearest.sum(axis=1))


def _chance(nearest: Array, twins: Array, site: Array) -> Array:
    """For each scan, the chance that any other scan from its nearest scan's site is a twin.

    Scans of one site stay alike after harmonising, so finding the site is not finding the person.
    """
    member = (site[:, None] == np.unique(site)).astype(float)
    twin_share = twins @ member / np.maximum(member.sum(axis=0) - member, 1)
    return np.asarray((nearest @ member * twin_share).sum(axis=1) / nearest.sum(axis=1))


def identification(
    features: Mapping[str, Array], people: Any, *, sites: Any = None
) -> pd.DataFrame:
    """For each named matrix of scans by features, how often the nearest scan is the same person's.

    For `accuracy`, nearness is the cosine after whitening by other people's scans. For
    `unwhitened` it is Pearson's correlation, which `accuracy` also uses below 10 people. Every
    scan is a candidate, and those of people who were scanned more than once are scored. If the
    features were harmonised, give the `sites`: each scan is then measured from its site's mean,
    and `chance` is what finding the right site would give by itself.
    """
    person, site = numbered(people), None if sites is None else numbered(sites)
    twins = person[:, None] == person
    np.fill_diagonal(twins, False)
    if not (scored := twins.any(axis=1)).any():
        raise ValueError("nobody has two scans, so there is nobody to identify")
    rows, whiten = [], person.max() + 1 >= _FEWEST_TO_WHITEN
    for name, values in features.items():
        with serial_blas():
            unit = _for_pearson(values)
            plain = _nearest((unit @ unit.T).astype(np.float64))
            nearest = _nearest(whitened_similarity(unit, person, site)) if whiten else plain
            chance = _chance(nearest, twins, np.zeros_like(person) if site is None else site)
        rows.append(
            {
                "features": name,
                "accuracy": _hits(nearest, twins)[scored].mean(),
                "unwhitened": _hits(plain, twins)[scored].mean(),
                "chance": chance[scored].mean(),
                "scans": int(scored.sum()),
            }
        )
    table = Results(pd.DataFrame(rows).set_index("features"))
    table.attrs = {"whitened": bool(whiten)}
    return table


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

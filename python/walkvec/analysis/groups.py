"""Which regions differ between groups of people.

Each region's test is a multivariate F test of its vector. Its null comes from permuting people,
after removing the covariates (Freedman and Lane 1983), and the largest standardised statistic
over the regions corrects for their number (Westfall and Young 1993).
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from walkvec._support import memory, seeds
from walkvec._support.checks import Array, check_int
from walkvec._support.threads import slices
from walkvec.analysis.design import is_categorical, mean_by_person, model_columns


def _basis(columns: Array) -> Array:
    left, values, _ = np.linalg.svd(columns, full_matrices=False)
    basis: Array = left[:, values > 1e-8]
    return basis


def _standardised(columns: Array) -> Array:
    spread = columns.std(axis=0)
    scaled: Array = (columns - columns.mean(axis=0)) / np.where(spread > 0, spread, 1)
    return scaled


def _test(profiles: Array, nuisance: Array, effect: Array, orders: Array) -> dict[str, Array]:
    """`profiles` is (people, regions, values). The first of `orders` is the true one."""
    people, regions, _ = profiles.shape
    flat = profiles.reshape(people, -1).astype(np.float64)
    residuals: Any = (flat - nuisance @ (nuisance.T @ flat)).reshape(profiles.shape)
    if residuals.shape[2] > people:  # only the distances between people matter
        triangles: Any = np.linalg.qr(residuals.transpose(1, 2, 0), mode="r")
        residuals = triangles.transpose(2, 0, 1)
    total = np.square(residuals).sum(axis=(0, 2))
    varies = total > 1e-20 * np.square(profiles, dtype=np.float64).sum(axis=(0, 2))
    scaled = residuals[:, varies] / np.sqrt(total[varies])[:, None]
    flat = scaled.reshape(people, -1)

    # The first column of the nuisance is the constant, which no permutation changes.
    terms, groups = np.hstack([effect, nuisance[:, 1:]]), effect.shape[1]
    shares = np.empty((len(orders), int(varies.sum())))
    for part in slices(len(orders), max(1, 2**22 // max(1, flat.shape[1] * terms.shape[1]))):
        moved = terms[orders[part]].transpose(0, 2, 1)
        fitted = (moved.reshape(-1, people) @ flat).reshape(*moved.shape[:2], *scaled.shape[1:])
        squares = np.einsum("ptrv,ptrv->ptr", fitted, fitted)
        shares[part] = squares[:, :groups].sum(axis=1) / np.maximum(
            1 - squares[:, groups:].sum(axis=1), 1e-12
        )

    shares = shares.round(10)  # equal groupings must tie, whatever the order of their sums
    # The cube root makes the regions' null distributions about equally skewed.
    scores = _standardised(np.cbrt(shares)).round(8)
    largest = np.sort(scores.max(axis=1, initial=-np.inf))
    free = people - nuisance.shape[1]
    found = {
        "effect_size": 1 - (1 - shares[0]) * free / (free - groups),
        "p": (shares >= shares[0]).mean(axis=0),
        "p_corrected": 1 - largest.searchsorted(scores[0]) / len(largest),
    }
    results = {name: np.full(regions, 0.0 if name == "effect_size" else 1.0) for name in found}
    for name, values in found.items():
        results[name][varies] = values
    return results


def compare_groups(
    profiles: Mapping[str, Array],
    nodes: Array,
    people: pd.Series[Any],
    groups: pd.Series[Any],
    covariates: Sequence[pd.Series[Any]],
    permutations: int,
    seed: int,
) -> pd.DataFrame:
    """The test behind `Cohort.compare`, for arrays of shape (scans, regions, values).

    The keys of `profiles` prefix the columns. The effect size is the share of a region's
    variance that the groups explain beyond the covariates, adjusted so that chance gives 0.
    """
    if groups.nunique() < 2:
        raise ValueError(
            f"{groups.name or 'the grouping'} has only one value, so nothing can differ"
        )
    person = pd.factorize(people.astype(str), sort=True)[0]
    size = int(person.max()) + 1
    columns = [
        np.empty((size, 0)),
        *(model_columns(c, people, person, constant=False) for c in covariates),
    ]
    nuisance = np.hstack(
        [np.full((size, 1), size**-0.5), _basis(_standardised(np.hstack(columns)))]
    )
    wanted = _standardised(model_columns(groups, people, person, constant=True))
    effect = _basis(wanted - nuisance @ (nuisance.T @ wanted))
    if effect.shape[1] == 0:
        raise ValueError("the covariates determine the groups, so the two cannot be told apart")
    if size <= nuisance.shape[1] + effect.shape[1]:
        raise ValueError(f"{size} people are too few for these groups and covariates")

    check_int("permutations", permutations)
    memory.require(permutations * (16 * size + 48 * len(nodes)), "the permutations", "use fewer")
    orders = np.tile(np.arange(size), (permutations + 1, 1))
    orders[1:] = seeds.generator(seed, seeds.SPLIT).permuted(orders[1:], axis=1)
    table = pd.DataFrame({"node": nodes})
    for prefix, values in profiles.items():
        for name, column in _test(mean_by_person(values, person), nuisance, effect, orders).items():
            table[prefix + name] = column
    levels = (
        people.groupby(groups.astype(str)).nunique().to_dict() if is_categorical(groups) else None
    )
    table.attrs = {
        "by": groups.name,
        "groups": levels,
        "people": size,
        "permutations": permutations,
    }
    table.attrs |= {"covariates": [column.name for column in covariates], "seed": seed}
    return table

"""Folds that keep relatives together, and the shuffles that such folds allow."""

from __future__ import annotations

import warnings
from collections.abc import Sequence

import numpy as np

from walkvec._support import seeds
from walkvec._support.checks import Array
from walkvec._support.extras import optional
from walkvec.analysis.design import visits
from walkvec.analysis.terms import Term

_FEWEST_TO_SHUFFLE = 3


def covariate_cells(covariates: Sequence[Term], family: Array) -> Array:
    """The combinations of the categorical covariates, as long as those hold enough to shuffle.

    A covariate that would split a family has no part in them.
    """
    cells, size = np.zeros(len(family), int), len({*family})
    for term in covariates:
        if term.categorical and visits(family, term).max() + 1 == size:
            finer = np.unique(cells * len(term.levels) + term.codes, return_inverse=True)[1]
            cells = finer if size >= _FEWEST_TO_SHUFFLE * (finer.max() + 1) else cells
    return cells


def assign_folds(family: Array, strata: Array, folds: int, seed: int) -> Array:
    """The fold of each item. A family stays whole, and each stratum is spread over the folds."""
    selection = optional("sklearn.model_selection", "sklearn")
    state = seeds.spawn(seed, seeds.SPLIT) % 2**32
    if not strata.any() or np.bincount(strata).max() < folds:
        splitter = selection.GroupKFold(folds, shuffle=True, random_state=state)
    elif len({*family}) == len(family):
        splitter = selection.StratifiedKFold(folds, shuffle=True, random_state=state)
    else:
        # Its own shuffling loses the strata before scikit-learn 1.8, so the names are shuffled.
        splitter = selection.StratifiedGroupKFold(folds)
        family = np.random.default_rng(state).permutation(family.max() + 1)[family]
    fold = np.empty(len(family), int)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class|The groups parameter")
        for number, (_, held_out) in enumerate(splitter.split(strata, strata, family)):
            fold[held_out] = number
    return np.unique(fold, return_inverse=True)[1]

"""Nested cross-validation of ridge models from sums of products, for more rows than fit in memory.

Each row belongs to a cell: the folds that it touches. A pair of regions can touch two. A cell is
predicted by a model of the cells that share no fold with it.
"""

from __future__ import annotations

from typing import TypeAlias

import numpy as np

from walkvec._support.checks import Array

Cell: TypeAlias = frozenset[int]
_PENALTIES = np.logspace(-4, 2, 13)


def moments(features: Array, target: Array) -> Array:
    """The sums of products of the columns [1, features, target]."""
    columns = np.column_stack([np.ones(len(target)), features, target])
    return np.asarray(columns.T @ columns)


class NestedRidge:
    """A model of some of the features. Each block of them is scaled to a total variance of 1."""

    def __init__(self, cells: dict[Cell, Array], block: Array, used: slice) -> None:
        self._used, self._block = used, block[used]
        columns = np.r_[0, 1 + np.arange(len(block))[used], -1]
        self._cells = {cell: sums[np.ix_(columns, columns)] for cell, sums in cells.items()}
        self._paths: dict[Cell, Array] = {}
        self._chosen: dict[Cell, Array] = {}

    def _path(self, left_out: Cell) -> Array:
        """For each penalty a column c, such that [1, features, target] @ c is the error."""
        if left_out not in self._paths:
            parts = [sums for cell, sums in self._cells.items() if not cell & left_out]
            if not parts:
                raise ValueError("there are too few pairs for these folds")
            total = np.sum(parts, axis=0)
            means = total[0, 1:] / total[0, 0]
            covariance = total[1:, 1:] / total[0, 0] - np.outer(means, means)
            variance = np.bincount(self._block, covariance.diagonal()[:-1])[self._block]
            scale = np.where(variance > 1e-10, variance, np.inf) ** -0.5
            values, axes = np.linalg.eigh(covariance[:-1, :-1] * np.outer(scale, scale))
            axes *= scale[:, None]
            slopes = axes @ (
                (axes.T @ covariance[:-1, -1])[:, None] / (values[:, None] + _PENALTIES)
            )
            intercepts = means[-1] - means[:-1] @ slopes
            self._paths[left_out] = np.vstack([intercepts, slopes, -np.ones(len(_PENALTIES))])
        return self._paths[left_out]

    def predict(self, features: Array, left_out: Cell = frozenset()) -> Array:
        """By a model whose slopes and penalty owe nothing to the folds that are left out."""
        if left_out not in self._chosen:
            errors = np.zeros(len(_PENALTIES))
            for cell, sums in self._cells.items():
                if not cell & left_out:
                    path = self._path(left_out | cell)
                    errors += (path * (sums @ path)).sum(axis=0)
            self._chosen[left_out] = self._path(left_out)[:-1, errors.argmin()]
        chosen = self._chosen[left_out]
        return np.asarray(chosen[0] + features[:, self._used] @ chosen[1:])

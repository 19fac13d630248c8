"""Ridge regression on far more features than people, for many targets at once."""

from __future__ import annotations

import numpy as np

from walkvec._support.checks import Array

_PENALTIES = np.logspace(-3, 3, 13)


class Confounds:
    """A linear fit to confounds that only the training rows shape."""

    def __init__(self, columns: Array, training: Array) -> None:
        self.training = training
        self._columns = np.hstack(
            [np.ones((len(columns), 1)), columns - columns[training].mean(axis=0)]
        )
        left, values, right = np.linalg.svd(self._columns[training])
        rank = int((values > 1e-8).sum())
        self._solver = (right[:rank].T / values[:rank]) @ left[:, :rank].T
        self.complement: Array = left[:, rank:]
        """An orthonormal basis of what the fit leaves free in the training rows."""

    def removed(self, values: Array) -> Array:
        columns, solver = (part.astype(values.dtype) for part in (self._columns, self._solver))
        return np.asarray(values - columns @ (solver @ values[self.training]))


class DualRidge:
    """Fits targets of shape (training rows, sets, columns), with one penalty for each set.

    The penalty is chosen by generalised cross-validation (Golub, Heath and Wahba 1979). That
    works in the directions that the confounds leave free: leaving one row out would not, since
    the other residuals give a row's own away.

    Attributes:
        error: The estimate of each set's error on new rows, as a share of its variance.
        penalty: The penalty of each set.
        dual: The weight of each training row, in the shape of the targets.
    """

    def __init__(self, kernel: Array, targets: Array, complement: Array) -> None:
        spectrum, rotation = np.linalg.eigh(complement.T @ kernel @ complement)
        spectrum, axes = np.maximum(spectrum, 0), complement @ rotation
        rotated = np.tensordot(axes.T, targets, 1)
        penalties = (spectrum.mean() or 1) * _PENALTIES
        unfitted = penalties[:, None] / (spectrum + penalties[:, None])
        errors = unfitted**2 @ np.square(rotated).sum(axis=2) / unfitted.sum(axis=1)[:, None] ** 2
        variance = np.square(rotated).sum(axis=(0, 2)) / len(spectrum) ** 2
        self.error: Array = errors.min(axis=0) / np.maximum(variance, 1e-300)
        self.penalty: Array = penalties[errors.argmin(axis=0)]
        self.dual: Array = np.tensordot(
            axes, rotated / (spectrum[:, None] + self.penalty)[..., None], 1
        )

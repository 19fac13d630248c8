"""The one optimiser: adaptive steps with one second moment for each row."""

from __future__ import annotations

import numpy as np

from walkvec import _core
from walkvec._support.checks import Array


class RowOptimizer:
    """Updates rows of `table` in place.

    With `betas`, the decay rates of the first and second moments, this is Adam, whose bias
    correction the caller folds into the rate. Without them it is Adagrad, which needs no second
    copy of the table. Second moments start at `prior`, which keeps rows with small gradients
    from taking full steps. Threads may update different rows at once.
    """

    def __init__(
        self, table: Array, *, betas: tuple[float, float] = (0, 1), prior: float = 1e-12
    ) -> None:
        self.table, (self._beta1, self._beta2) = table, betas
        self._first_moment = np.zeros_like(table) if self._beta1 else None
        self._second_moment: Array = np.full(len(table), prior, table.dtype)

    def adam_rate(self, rate: float, step: int) -> float:
        """The `rate` for `update` that moves each number by about `rate` at step 1, 2, ..."""
        summed = (1 - self._beta2**step) / (1 - self._beta2)
        return float(rate * summed**0.5 * (1 - self._beta1) / (1 - self._beta1**step))

    def update(self, rows: slice | Array, gradient: Array, rate: float, decay: float = 0.0) -> None:
        """Steps `rows` (distinct) against `gradient`, which is overwritten."""
        second_moment = np.einsum("ij,ij->i", gradient, gradient)
        second_moment *= 1 / gradient.shape[1]
        second_moment += self._beta2 * self._second_moment[rows]
        self._second_moment[rows] = second_moment
        scale = (-rate / np.sqrt(second_moment + 1e-30))[:, None]
        if self._first_moment is None:
            gradient *= scale
        else:
            first_moment = self._first_moment[rows]  # a view: momentum goes with slices
            first_moment *= self._beta1
            first_moment += gradient
            np.multiply(first_moment, scale, out=gradient)
        current = self.table[rows] if isinstance(rows, slice) else self.table.take(rows, axis=0)
        if decay:
            current *= 1 - decay
        current += gradient
        if not isinstance(rows, slice):
            self.table[rows] = current

    def scatter(
        self, bucket: _core.Bucket, gradients: Array, rate: float, decay: float = 0.0
    ) -> None:
        """Sums the rows of `gradients` that a bucket of `_core.group` lists, and steps by them."""
        rows, places = bucket.ids, bucket.places
        gathered = gradients.take(places, axis=0, mode="clip")
        if len(places) > len(rows):
            gathered = gathered.reshape(-1, len(rows), gradients.shape[1]).sum(axis=0)
        self.update(rows, gathered, rate, decay)

"""The one optimiser: adaptive steps with one second moment for each vector."""

from __future__ import annotations

import numpy as np

from walkvec._support.checks import Array


class RowOptimizer:
    """Updates rows of `table` in place. A row holds one vector, or several along a middle axis.

    With `betas`, the decay rates of the first and second moments, this is Adam, whose bias
    correction the caller folds into the rate. Without them it is Adagrad, which needs no second
    copy of the table. Workers may update different rows at once.

    `second_moments` has one value for each vector. A start above 0 keeps vectors with small
    gradients from taking full steps.
    """

    def __init__(
        self, table: Array, second_moments: Array, *, betas: tuple[float, float] = (0, 1)
    ) -> None:
        self.table, self._second_moments, (self._beta1, self._beta2) = table, second_moments, betas
        self._first_moments = np.zeros_like(table) if self._beta1 else None

    def adam_rate(self, rate: float, step: int) -> float:
        """The `rate` for `update` that moves each number by about `rate` at step 1, 2, ..."""
        summed = (1 - self._beta2**step) / (1 - self._beta2)
        return float(rate * summed**0.5 * (1 - self._beta1) / (1 - self._beta1**step))

    def update(
        self,
        rows: slice | Array,
        gradient: Array,
        rate: float,
        decay: float = 0.0,
        spare: Array | None = None,
    ) -> None:
        """Steps the distinct `rows` against `gradient`. It and `spare`, if any, are overwritten."""
        moments = np.einsum("...j,...j->...", gradient, gradient)
        moments *= 1 / gradient.shape[-1]
        moments += self._beta2 * self._second_moments[rows]
        self._second_moments[rows] = moments
        scale = (-rate / np.sqrt(moments + 1e-30))[..., None]
        if self._first_moments is None:
            gradient *= scale
        else:
            first_moments = self._first_moments[rows]  # a view: momentum goes with slices
            first_moments *= self._beta1
            first_moments += gradient
            np.multiply(first_moments, scale, out=gradient)
        if isinstance(rows, slice):
            current = self.table[rows]
        else:
            current = self.table.take(rows, axis=0, out=spare, mode="clip")
        if decay:
            current *= 1 - decay
        current += gradient
        if not isinstance(rows, slice):
            self.table[rows] = current

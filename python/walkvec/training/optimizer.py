"""The one optimiser: adaptive steps with one second moment for each row."""

from __future__ import annotations

import numpy as np

from walkvec._support.checks import Array


class RowOptimizer:
    """Updates rows of `table` in place.

    With `momentum` and a `memory` below 1 this is Adam, whose bias correction the caller folds
    into the rate. With neither it is Adagrad, which needs no second copy of the table.
    Second moments start at `prior`, which keeps rows with small gradients from full steps.
    Threads may update different rows at once.
    """

    def __init__(
        self, table: Array, *, momentum: float = 0.0, memory: float = 1.0, prior: float = 1e-12
    ) -> None:
        self.table, self._momentum, self._memory = table, momentum, memory
        self._velocity = np.zeros_like(table) if momentum else None
        self._energy: Array = np.full(len(table), prior, table.dtype)

    def adam_rate(self, rate: float, step: int) -> float:
        """The `rate` for `update` that moves each number by about `rate` at step 1, 2, ..."""
        gathered = (1 - self._memory**step) / (1 - self._memory)
        return float(rate * gathered**0.5 * (1 - self._momentum) / (1 - self._momentum**step))

    def update(self, rows: slice | Array, gradient: Array, rate: float, decay: float = 0.0) -> None:
        """Steps `rows` (distinct) against `gradient`, which is overwritten."""
        energy = np.einsum("ij,ij->i", gradient, gradient)
        energy *= 1 / gradient.shape[1]
        energy += self._memory * self._energy[rows]
        self._energy[rows] = energy
        scale = (-rate / np.sqrt(energy + 1e-30))[:, None]
        if self._velocity is None:
            gradient *= scale
        else:
            velocity = self._velocity[rows]  # a view: momentum goes with slices
            velocity *= self._momentum
            velocity += gradient
            np.multiply(velocity, scale, out=gradient)
        current = self.table[rows] if isinstance(rows, slice) else self.table.take(rows, axis=0)
        if decay:
            current *= 1 - decay
        current += gradient
        if not isinstance(rows, slice):
            self.table[rows] = current

    def scatter(
        self, bucket: tuple[Array, Array], gradients: Array, rate: float, decay: float = 0.0
    ) -> None:
        """Sums the rows of `gradients` that a bucket of `_core.group` lists, and steps by them."""
        rows, places = bucket
        gathered = gradients.take(places, axis=0, mode="clip")
        if len(places) > len(rows):
            gathered = gathered.reshape(-1, len(rows), gradients.shape[1]).sum(axis=0)
        self.update(rows, gathered, rate, decay)

"""Sums the gradients of tokens by node with dense operations alone, and steps by the sums."""

from __future__ import annotations

from typing import Protocol

import numpy as np

from walkvec._support.checks import Array
from walkvec.training.optimizer import RowOptimizer


class Groups(Protocol):
    """What `_core.group` gives."""

    @property
    def ids(self) -> Array: ...
    @property
    def places(self) -> Array: ...
    @property
    def buckets(self) -> Array: ...
    @property
    def starts(self) -> Array: ...


class Scatter:
    """One worker's buffers. Below its tokens' rows, `gradients` has one of zeros."""

    def __init__(self, optimizer: RowOptimizer, gradients: Array) -> None:
        self._optimizer, self._gradients = optimizer, gradients
        self._sums = self._spare = gradients[:0]

    def sums(self, groups: Groups, part: int) -> tuple[Array, Array]:
        """The nodes of one part of `groups`, and the summed gradient of each."""
        (bucket, first, place), (last_bucket, end, last_place) = groups.starts[
            part : part + 2
        ].tolist()
        if len(self._spare) < last_place - place:
            shape = (last_place - place) * 5 // 4, *self._gradients.shape[1:]
            self._sums, self._spare = np.empty((2, *shape), self._gradients.dtype)
        done = 0
        for depth, count in groups.buckets[bucket:last_bucket].tolist():
            places, sums = groups.places[place : place + depth * count], self._sums[done:][:count]
            gathered = sums if depth == 1 else self._spare[: len(places)]
            self._gradients.take(places, axis=0, out=gathered, mode="clip")
            if depth == 2:  # a reduction would copy first
                np.add(gathered[:count], gathered[count:], out=sums)
            elif depth > 2:
                np.add.reduce(gathered.reshape(depth, *sums.shape), out=sums)
            place, done = place + len(places), done + count
        return groups.ids[first:end], self._sums[:done]

    def step(self, groups: Groups, part: int, rate: float, decay: float = 0.0) -> None:
        nodes, sums = self.sums(groups, part)
        self._optimizer.update(nodes, sums, rate, decay, self._spare[: len(nodes)])

"""The skip-gram loss of a run of tokens, and its gradients.

Tokens only meet within the window, so scores are computed along that band: each tile of W
against the stretch of W' around it. A token's negatives are other tokens of the shard, far from
it and reweighted to the noise distribution. They need no gathering or scattering of their own,
and each W' is pushed away in the same step in which it is pulled, which cancels most of the noise.
"""

from __future__ import annotations

import numpy as np

from walkvec._support.checks import Array
from walkvec.training.objective import Objective, softplus

TILE = 8
# Tokens that serve as each other's negatives. A shard's size is a multiple of this.
GROUP = 32


def _strided(values: Array, first: int, shape: tuple[int, ...], steps: tuple[int, ...]) -> Array:
    """A view with these steps between items. Unlike `as_strided`, this checks its bounds."""
    strides = tuple(step * values.itemsize for step in steps)
    return np.ndarray(shape, values.dtype, values, first * values.itemsize, strides)


def _stretches(values: Array, tiles: int, span: int) -> Array:
    """Overlapping runs of `span` rows, one for every tile."""
    steps = tuple(stride // values.itemsize for stride in values.strides)
    return _strided(values, 0, (tiles, span, *values.shape[1:]), (TILE * steps[0], *steps))


def _tiled(rows: Array) -> Array:
    return rows.reshape(len(rows) // TILE, TILE, -1)


def _grouped(rows: Array) -> Array:
    """Groups of rows that lie evenly spaced through the shard."""
    return rows.reshape(GROUP, len(rows) // GROUP, -1).transpose(1, 0, 2)


class ShardLoss:
    """Buffers for one thread, for shards of up to `capacity` tokens that meet within `reach`."""

    def __init__(self, objective: Objective, reach: int, capacity: int, dtype: type) -> None:
        self._reach, span, tiles = reach, TILE + 2 * reach, capacity // TILE
        distance = np.arange(span) - reach - np.arange(TILE)[:, None]
        counted = (distance > 0 if objective.forward_only else distance != 0) & (
            abs(distance) <= reach
        )
        # Halved, as sigmoid(s) = (tanh(s / 2) + 1) / 2.
        band = counted * (objective.window + 1 - abs(distance)) / objective.window / 2
        self._band: Array = band.astype(dtype)
        self._ones: Array = np.ones(span, dtype)
        self._others: Array = (1 - np.eye(GROUP, dtype=dtype)) * (
            objective.negative_samples / (GROUP - 1)
        )

        # Rows around the shard's own let every tile see a whole stretch; their weights are 0.
        self._rows: Array = np.zeros((2, capacity + 2 * reach, objective.dimensions), dtype)
        self._walks = np.empty(capacity + 2 * reach, np.int32)
        self._stretches = [_stretches(rows, tiles, span) for rows in (*self._rows, self._walks)]
        self._weights: Array = np.empty((tiles, TILE, span), dtype)
        self._scores = np.empty_like(self._weights)
        self._noise_weights: Array = np.empty((capacity // GROUP, GROUP, GROUP), dtype)
        self._pushed: Array = np.empty((capacity, objective.dimensions), dtype)

        # The slope of tokens (i, j) lies at i * span + j. Tiles by rows and tiles by columns are
        # then both plain strided matrices, and the places that they share outside the band hold 0.
        slopes: Array = np.zeros((capacity + 3 * span) * (span + 1), dtype)
        shape, tile_step = (tiles + reach // TILE + 1, TILE, span), TILE * (span + 1)
        self._by_rows = _strided(slopes, reach * (span + 1), shape, (tile_step, span, 1))
        self._by_columns = _strided(slopes, 2 * reach, shape, (tile_step, 1, span))

    def gradient(
        self, table: Array, ids: Array, walks: Array, noise: Array, out: Array, *, measure: bool
    ) -> tuple[float, float]:
        """Writes each token's gradients for W and W' to `out[0]` and `out[1]`.

        Args:
            table: All the vectors.
            ids: For each token, its rows of `table` for W and for W'.
            walks: The number of each token's walk.
            noise: Each token's chance as a negative, over its chance as a token.
            out: Of shape (2, tokens, dimensions).
            measure: Whether to return the summed loss and the summed weight of the pairs.
        """
        size, reach = len(walks), self._reach
        if size % GROUP or size > len(self._pushed):
            raise ValueError(f"a shard of {size} tokens does not fit its buffers")
        tiles = size // TILE
        vectors, context = self._rows[:, reach : reach + size]
        table.take(ids[0], axis=0, out=vectors, mode="clip")
        table.take(ids[1], axis=0, out=context, mode="clip")
        self._walks[:] = np.iinfo(np.int32).min
        self._walks[reach : reach + size] = walks
        near_vectors, near_context, near_walks = (part[:tiles] for part in self._stretches)

        same_walk = _tiled(walks) == near_walks[:, None, :]
        weights = np.multiply(same_walk, self._band, out=self._weights[:tiles])
        noise_weights = self._noise_weights[: size // GROUP]
        noise_rows = np.ascontiguousarray(_grouped(noise).transpose(0, 2, 1))
        np.multiply(_grouped(weights.reshape(size, -1) @ self._ones), noise_rows, out=noise_weights)
        noise_weights *= self._others

        scores = np.matmul(
            _tiled(vectors), near_context.transpose(0, 2, 1), out=self._scores[:tiles]
        )
        noise_scores = _grouped(vectors) @ _grouped(context).transpose(0, 2, 1)
        measured = 0.0, 0.0
        if measure:
            terms = weights * softplus(-scores), noise_weights * softplus(noise_scores)
            loss = sum(float(term.sum(dtype=np.float64)) for term in terms)
            measured = 2 * loss, 2 * float(weights.sum(dtype=np.float64))

        for values, shift in ((scores, -1), (noise_scores, 1)):
            values *= 0.5
            np.tanh(values, out=values)
            values += shift
        slopes = np.multiply(scores, weights, out=self._by_rows[:tiles])
        self._by_rows[tiles : tiles + reach // TILE + 1] = 0  # left there by a longer shard
        noise_scores *= noise_weights

        pushed = self._pushed[:size]
        for gradient, near_slopes, near, noise_slopes, far in (
            (out[0], slopes, near_context, noise_scores, context),
            (
                out[1],
                self._by_columns[:tiles],
                near_vectors,
                noise_scores.transpose(0, 2, 1),
                vectors,
            ),
        ):
            np.matmul(near_slopes, near, out=_tiled(gradient))
            np.matmul(noise_slopes, _grouped(far), out=_grouped(pushed))
            gradient += pushed
        return measured

"""Skip-gram on co-occurrence counts, for graphs whose n x n matrix is affordable.

The loss depends on the walks only through the counts, so a step on all of them at once is three
matrix products. Work is cut into row blocks that ignore the number of threads.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from walkvec._support import seeds
from walkvec._support.checks import Array
from walkvec._support.progress import progress_bar
from walkvec._support.threads import Map, slices, thread_map
from walkvec.training import tuned
from walkvec.training.objective import Objective, noise_distribution, softplus
from walkvec.training.optimizer import RowOptimizer
from walkvec.training.pairs import PairSource
from walkvec.training.run import Fit, Run, WarmStart

_BLOCK_ROWS = 256
_STEPS_PER_LOSS = 10


def _blocks(nodes: int) -> list[slice]:
    return slices(nodes, -(-nodes // -(-nodes // _BLOCK_ROWS)))


class CountLoss:
    """The loss and its gradient for the counts C.

    With S = W W'^T and the expected negatives N, the loss is
    `(C * softplus(-S) + N * softplus(S)).sum() / C.sum()`, or the cross-entropy of softmax(S).
    """

    def __init__(self, counts: Array, objective: Objective, map_: Map) -> None:
        self._map, self._blocks, self._softmax = map_, _blocks(len(counts)), objective.softmax
        self.counts = counts
        frequency = (counts @ np.ones(len(counts), counts.dtype)).astype(np.float64)
        self.total = float(frequency.sum())
        self._frequency = frequency.astype(counts.dtype)[:, None]
        as_context = counts.sum(axis=0, dtype=np.float64) if objective.forward_only else frequency
        if objective.softmax:
            noise = as_context / self.total
        else:
            noise = objective.negative_samples * noise_distribution(as_context)
        self._noise = noise.astype(counts.dtype)
        self._slopes = np.empty_like(counts)
        self._half_mass = np.empty_like(counts)

        def prepare(rows: slice) -> None:
            mass = np.multiply(self._frequency[rows], self._noise, out=self._half_mass[rows])
            mass += counts[rows]
            mass *= 0.5

        map_(prepare, self._blocks)

    def smoothed_scores(self, smoothing: float) -> Array:
        """log(C / N), each pair's optimal score, smoothed to stay finite where C is 0."""

        def fill(rows: slice) -> None:
            scores = np.multiply(self._frequency[rows], self._noise, out=self._slopes[rows])
            np.maximum(scores, 1e-30, out=scores)
            np.divide(self.counts[rows], scores, out=scores)
            scores += smoothing / self._noise.sum()
            np.log(scores, out=scores)

        self._map(fill, self._blocks)
        return self._slopes

    def _block_loss(self, rows: slice, scores: Array) -> float:
        if self._softmax:
            peak = scores.max(axis=1, keepdims=True)
            spread = peak + np.log(np.exp(scores - peak).sum(axis=1, keepdims=True))
            terms = self.counts[rows] * (spread - scores)
        else:
            terms = softplus(scores)
            terms *= self._half_mass[rows]
            terms *= 2
            terms -= self.counts[rows] * scores
        return float(terms.sum(axis=1).sum(dtype=np.float64)) / self.total

    def value(self, vectors: Array, context: Array) -> float:
        def of_block(rows: slice) -> float:
            return self._block_loss(rows, vectors[rows] @ context.T)

        return sum(self._map(of_block, self._blocks))

    def gradient(
        self, vectors: Array, context: Array, out: Array, *, measure: bool
    ) -> float | None:
        """Writes the gradients of `total` x the loss for W and W' to `out`, and may measure it."""
        scale = 1 if self._softmax else 0.5
        right = np.ascontiguousarray(scale * context.T)

        def for_vectors(rows: slice) -> float:
            slopes = np.matmul(vectors[rows], right, out=self._slopes[rows])
            value = self._block_loss(rows, slopes / scale) if measure else 0.0
            if self._softmax:
                slopes -= slopes.max(axis=1, keepdims=True)
                np.exp(slopes, out=slopes)
                slopes *= self._frequency[rows] / slopes.sum(axis=1, keepdims=True)
            else:  # (C + N) sigmoid(S), where sigmoid(S) = (tanh(S / 2) + 1) / 2
                np.tanh(slopes, out=slopes)
                slopes += 1
                slopes *= self._half_mass[rows]
            slopes -= self.counts[rows]
            np.matmul(slopes, context, out=out[0, rows])
            return value

        def for_context(rows: slice) -> None:
            np.matmul(self._slopes[:, rows].T, vectors, out=out[1, rows])

        value = sum(self._map(for_vectors, self._blocks))
        self._map(for_context, self._blocks)
        return value if measure else None


def _orthonormal(columns: Array) -> Array:
    """A basis of the columns' span, through their Gram matrix: far quicker than QR."""
    wide = columns.astype(np.float64)
    gram = wide.T @ wide
    gram[np.diag_indices_from(gram)] += 1e-12 * gram.trace() + 1e-30
    basis: Array = wide @ np.linalg.inv(np.linalg.cholesky(gram)).T
    return basis.astype(columns.dtype)


def _factorize(
    scores: Array, rank: int, passes: int, rng: np.random.Generator, map_: Map
) -> tuple[Array, Array]:
    """Balanced factors of a randomised truncated SVD (Halko, Martinsson and Tropp 2011)."""
    blocks = _blocks(len(scores))

    def times(matrix: Array, right: Array) -> Array:
        return np.concatenate(map_(lambda rows: matrix[rows] @ right, blocks))

    width = min(len(scores), rank + 10 + rank // 4)
    right = rng.standard_normal((len(scores), width), np.float32)
    for _ in range(passes):
        left = _orthonormal(times(scores, right))
        right = times(scores.T, left)
    # Now scores is close to left @ right.T, and right holds the singular values.
    wide = right.astype(np.float64)
    squares, rotation = np.linalg.eigh(wide.T @ wide)
    squares, rotation = squares[::-1][:rank], rotation[:, ::-1][:, :rank]
    roots = np.maximum(squares, 1e-10 * squares[0] + 1e-30) ** 0.25
    return left @ (rotation * roots).astype(np.float32), right @ (rotation / roots).astype(
        np.float32
    )


def planned_steps(nodes: int, dimensions: int) -> int:
    """Small problems can afford to converge; on large ones the start has done most of the work."""
    return int(np.clip(tuned.COUNT_WORK / (nodes**2 * (dimensions + 40)), *tuned.COUNT_STEPS))


def _cold_start(
    loss: CountLoss, objective: Objective, smoothing: float, rng: np.random.Generator, map_: Map
) -> Array:
    nodes, dimensions = len(loss.counts), objective.dimensions
    passes = max(2, planned_steps(nodes, dimensions) // 6)
    left, right = _factorize(loss.smoothed_scores(smoothing), dimensions, passes, rng, map_)
    table = np.zeros((2, nodes, dimensions), np.float32)
    table[:, :, : left.shape[1]] = left, right
    if objective.tied:  # W W^T cannot use the negative eigenvalues, whose factors cancel here
        table[0] = table.mean(axis=0) + rng.normal(0, 0.01, table[0].shape)
    return table


def _warm_start(counts: Array, start: WarmStart) -> Array:
    table = np.stack([start.vectors, start.context])
    if not start.known.all():  # a new node starts among the known nodes that it met
        met = counts[np.ix_(~start.known, start.known)] + np.float32(1e-6)
        table[:, ~start.known] = (met / met.sum(axis=1, keepdims=True)) @ table[:, start.known]
    return table


def _met_another(counts: Array, symmetric: bool) -> Array:
    diagonal = counts.diagonal().copy()
    np.fill_diagonal(counts, 0)
    ones = np.ones(len(counts), counts.dtype)
    met: Array = (counts @ ones if symmetric else counts @ ones + ones @ counts) > 0
    np.fill_diagonal(counts, diagonal)
    return met


def fit_counts(
    counts: Array,
    objective: Objective,
    start: WarmStart | None,
    rng: np.random.Generator,
    map_: Map,
    advance: Callable[[float], None],
) -> Fit:
    """Fits float32 `counts`. The calls of `advance` add up to 1."""
    met = _met_another(counts, not objective.forward_only)
    result = np.zeros((2, len(counts), objective.dimensions), np.float32)
    if not met.any():
        return Fit(result[0], result[1], ~met, [])
    if not met.all():
        counts, start = counts[np.ix_(met, met)], start and start.select(met)
    loss = CountLoss(counts, objective, map_)
    # The fewer the counts for each pair, the more they are smoothed and the vectors shrunk.
    scarcity = tuned.PSEUDO_COUNT * objective.window * counts.size / loss.total
    smoothing = float(np.clip(scarcity, *tuned.SMOOTHING))
    decay = float(np.clip(scarcity / 4, *tuned.COUNT_DECAY))
    steps = planned_steps(len(counts), objective.dimensions)
    peak_rate = tuned.COUNT_RATE / (objective.dimensions * steps) ** 0.5
    if start and start.known.any():
        table = _warm_start(counts, start)
    else:
        table = _cold_start(loss, objective, smoothing, rng, map_)
    steps *= objective.epochs

    gradient = np.empty_like(table)
    vectors, context = table[0], table[0 if objective.tied else 1]
    learnt = vectors if objective.tied else table.reshape(-1, objective.dimensions)
    optimizer = RowOptimizer(learnt, betas=tuned.ADAM_BETAS)
    history = []
    for step in range(steps):
        value = loss.gradient(vectors, context, gradient, measure=step % _STEPS_PER_LOSS == 0)
        history += [] if value is None else [value]
        direction = gradient.sum(axis=0) if objective.tied else gradient.reshape(learnt.shape)
        rate = peak_rate * min(1, 2 * (1 - step / steps))
        optimizer.update(slice(None), direction, optimizer.adam_rate(rate, step + 1), rate * decay)
        advance(1 / steps)
    history.append(loss.value(vectors, context))
    result[:, met] = vectors, context
    return Fit(result[0], result[1], ~met, history)


def fit(pairs: PairSource, objective: Objective, run: Run) -> Fit:
    counts, rng = pairs.counts(objective, run), seeds.generator(run.seed, seeds.TRAINING)
    with thread_map(run.threads) as map_, progress_bar("training", 1, run.progress) as advance:
        result = fit_counts(counts.matrix, objective, run.start, rng, map_, advance)
    return result.finding(ended_early=counts.ended_early)

"""Skip-gram on a stream of walks, for graphs too large for a matrix of counts.

In each step, threads first work out the gradients of a few shards of tokens against the same
table, then sum them by node and update different rows. Nothing races, so the result does not
depend on the number of threads.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from walkvec import _core
from walkvec._support import seeds
from walkvec._support.checks import Array
from walkvec._support.progress import progress_bar
from walkvec._support.threads import Map, slices, thread_map
from walkvec.training import tuned
from walkvec.training.objective import Objective, noise_distribution
from walkvec.training.optimizer import RowOptimizer
from walkvec.training.pairs import PairSource
from walkvec.training.run import Fit, Run, WarmStart
from walkvec.training.shard import GROUP, ShardLoss
from walkvec.walks.corpus import Census, Corpus

_LOSSES_PER_EPOCH = 20


def shard_plan(tokens: int) -> tuple[int, int]:
    """The shards in a step, and the most tokens in each, for a run of so many tokens.

    A longer run can afford larger steps, whose threads spend less time waiting for the GIL.
    """
    step_groups = tokens // (tuned.FEWEST_STEPS * GROUP)
    # An odd number of groups keeps a group's rows from falling on the same cache lines.
    groups = int(np.clip(step_groups // 8, 64, 254)) | 1
    return int(np.clip(round(step_groups / groups), 1, 16)), groups * GROUP


@dataclass(frozen=True)
class _Step:
    """Walks joined into one run of tokens, filled up to whole shards with the id -1."""

    ids: Array
    """For each token, its rows of the table for W and for W'."""
    walks: Array
    shard_size: int
    share: float
    """How much of the training this step is."""


class _Trainer:
    def __init__(
        self,
        corpus: Corpus,
        census: Census,
        keep: Array,
        objective: Objective,
        table: Array,
        rng: np.random.Generator,
    ) -> None:
        self._objective, self._keep, self._rng = objective, keep, rng
        self._reach = max(1, min(objective.window, corpus.length - 1))
        self._context_offset = 0 if objective.tied else corpus.n_nodes
        self._tokens = corpus.tokens * objective.epochs
        tokens = census.visits * keep
        noise = (
            noise_distribution(census.pair_weight * keep) * tokens.sum() / np.maximum(tokens, 1e-9)
        )
        self._noise = np.append(noise, 0).astype(np.float32)  # the last is for the id -1

        # The constants were tuned at 128 dimensions and window 10; gradients scale with both.
        pairs = (census.pair_weight.sum() / census.visits.sum() / 10) ** 2
        self._optimizer = RowOptimizer(
            table, prior=tuned.ADAGRAD_PRIOR * pairs * 128 / objective.dimensions
        )
        # Adagrad's steps shrink over a long run, so the decay that they balance must too.
        visits = census.visits.sum() * objective.epochs / census.met.sum()
        self._decay = tuned.STREAM_DECAY * min(1, tuned.DECAY_VISITS / visits)

        shards, self._shard_tokens = shard_plan(int(tokens.sum()) * objective.epochs)
        # Padding and subsampling leave only a share of the walks' places.
        share = max(tokens.sum() / corpus.tokens, 0.01)
        step_tokens = int(shards * (self._shard_tokens - GROUP) / share)
        self._fetches = (f for _ in range(objective.epochs) for f in corpus.shuffled(step_tokens))
        self._local = threading.local()
        self._gradients = np.empty((0, objective.dimensions), np.float32)

    def plan(self) -> _Step | None:
        if (fetch := next(self._fetches, None)) is None:
            return None
        walks = fetch()
        tokens = _core.join(walks, self._keep, seeds.draw(self._rng))
        nodes, numbers = tokens.nodes, tokens.walks
        shards = max(1, -(-len(nodes) // self._shard_tokens))
        shard_size = (-(-len(nodes) // (GROUP * shards)) | 1) * GROUP
        ids = np.full((2, shards * shard_size), -1, np.int32)
        ids[:, : len(nodes)] = nodes, nodes + self._context_offset
        numbered = -1 - np.arange(ids.shape[1], dtype=np.int32)  # each filler walks alone
        numbered[: len(nodes)] = numbers
        return _Step(ids, numbered, shard_size, walks.size / self._tokens)

    def _shard(self, step: _Step, tokens: slice, measure: bool) -> tuple[float, float]:
        if not hasattr(self._local, "loss"):
            self._local.loss = ShardLoss(
                self._objective, self._reach, self._shard_tokens, np.float32
            )
        loss: ShardLoss = self._local.loss
        ids, walks = step.ids[:, tokens], step.walks[tokens]
        out = self._gradients[: step.ids.size].reshape(*step.ids.shape, -1)[:, tokens]
        return loss.gradient(
            self._optimizer.table, ids, walks, self._noise[ids[0]], out, measure=measure
        )

    def run(self, step: _Step, rate: float, measure: bool, map_: Map) -> tuple[_Step | None, Array]:
        """Takes a step, and plans the next one meanwhile."""
        if len(self._gradients) <= step.ids.size:
            shape = step.ids.size * 9 // 8 + 1, self._objective.dimensions
            self._gradients = np.empty(shape, np.float32)
        self._gradients[step.ids.size] = 0  # the blank row of _core.group
        tasks: list[Callable[[], Any]] = [self.plan, partial(_core.group, step.ids.ravel())]
        for tokens in slices(len(step.walks), step.shard_size):
            tasks.append(partial(self._shard, step, tokens, measure))
        following, buckets, *measured = map_(lambda task: task(), tasks)
        buckets.sort(key=lambda bucket: -len(bucket.places))
        scatter = partial(
            self._optimizer.scatter, gradients=self._gradients, rate=rate, decay=self._decay
        )
        map_(scatter, buckets)
        return following, np.sum(measured, axis=0)


def _starting_table(
    census: Census, objective: Objective, start: WarmStart | None, rng: np.random.Generator
) -> Array:
    nodes, dimensions = len(census.met), objective.dimensions
    table = np.zeros((1 if objective.tied else 2, nodes, dimensions), np.float32)
    for rows in slices(nodes, 2**16):  # in parts, so that Ctrl-C is heard
        vectors = rng.random(out=table[0, rows], dtype=np.float32)
        vectors -= 0.5
        vectors *= tuned.START_SPREAD / dimensions**0.5
    if not objective.tied and dimensions > 2:
        # Two nodes that meet only by chance are best scored by the context's frequency alone.
        # Starting there spares the large early gradients, which Adagrad would never forget.
        frequency = np.maximum(census.pair_weight, 1)
        noise = objective.negative_samples * noise_distribution(frequency)
        table[0, :, -1], table[1, :, -1] = 1, np.log(frequency / frequency.sum() / noise)
    if start:
        for part, earlier in zip(table, (start.vectors, start.context), strict=False):
            part[:] = np.where(start.known[:, None], earlier, earlier[start.known].mean(axis=0))
    return table


def fit_stream(
    corpus: Corpus,
    census: Census,
    keep: Array | None,
    objective: Objective,
    start: WarmStart | None,
    rng: np.random.Generator,
    map_: Map,
    advance: Callable[[float], None],
) -> Fit:
    """The calls of `advance` add up to 1."""
    table = _starting_table(census, objective, start, rng)
    history: list[float] = []
    if census.met.any():
        keep = np.where(census.met, 1 if keep is None else keep, 0).astype(np.float32)
        trainer = _Trainer(corpus, census, keep, objective, table.reshape(-1, table.shape[2]), rng)
        peak_rate = tuned.STREAM_RATE * (128 / max(objective.dimensions, 16)) ** 0.5
        peak_rate *= tuned.WARM_RATE_FACTOR if start else 1  # to stay in the earlier space
        step, done = trainer.plan(), 0.0
        while step:
            measure = done * _LOSSES_PER_EPOCH * objective.epochs >= len(history)
            done += step.share
            advance(step.share)
            step, (loss, weight) = trainer.run(step, peak_rate * max(0.5, 1 - done), measure, map_)
            history += [float(loss / weight)] if weight else []
    table[:, ~census.met] = 0
    return Fit(table[0], table[0].copy() if objective.tied else table[1], ~census.met, history)


def fit(pairs: PairSource, objective: Objective, run: Run) -> Fit:
    source, rng = pairs.sequences(objective, run), seeds.generator(run.seed, seeds.TRAINING)
    threads = min(run.threads, 1 + shard_plan(source.corpus.tokens * objective.epochs)[0])
    with thread_map(threads) as map_, progress_bar("training", 1, run.progress) as advance:
        result = fit_stream(
            source.corpus, source.census, source.keep, objective, run.start, rng, map_, advance
        )
    return result.finding(ended_early=source.ended_early)

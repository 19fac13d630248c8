"""One worker's part in the steps of a streamed fit. Helper processes import this and no trainer.

A step has two phases. First the workers find the gradients of different blocks against the same
table. Then they sum them for different nodes, and update those. Nothing races, and neither a
block's gradient nor a node's sum depends on how the work was divided.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from walkvec._support.checks import Array
from walkvec._support.shared import Shapes
from walkvec.training.blocks import BlockLoss
from walkvec.training.optimizer import RowOptimizer
from walkvec.training.scatter import Scatter
from walkvec.training.schedule import Schedule

# `_core.group` has at most this many depths, and each part but the first splits one bucket.
_MOST_DEPTHS = 64


class StepGroups(NamedTuple):
    ids: Array
    places: Array
    buckets: Array
    starts: Array


@dataclass(frozen=True)
class Steps:
    schedule: Schedule
    nodes: int
    parts: int
    """Tasks in a phase."""
    round_steps: int
    """The steps whose tokens are in the shared arrays at a time."""

    def shapes(self) -> Shapes:
        objective, steps = self.schedule.objective, self.round_steps
        vectors, tokens = (objective.sides, objective.dimensions), self.schedule.step_tokens
        return {
            "table": ((self.nodes, *vectors), np.float32),
            "second_moments": ((self.nodes, objective.sides), np.float32),
            "noise": ((self.nodes + 1,), np.float32),
            "gradients": ((tokens + 1, *vectors), np.float32),
            "tokens": ((2, steps, *self.schedule.step_shape), np.int32),
            "losses": ((steps, self.schedule.step_blocks, 2), np.float32),
            "ids": ((steps, tokens), np.int64),
            "places": ((steps, 2 * tokens), np.int64),
            "buckets": ((steps, _MOST_DEPTHS + self.parts, 2), np.int64),
            "starts": ((steps, self.parts + 1, 3), np.int64),
        }

    def __call__(self, arrays: dict[str, Array]) -> Worker:
        return Worker(self, arrays)


def groups_of(arrays: dict[str, Array], slot: int) -> StepGroups:
    return StepGroups(*(arrays[name][slot] for name in StepGroups._fields))


class Worker:
    def __init__(self, steps: Steps, arrays: dict[str, Array]) -> None:
        self._steps, self._arrays, schedule = steps, arrays, steps.schedule
        capacity = -(-schedule.step_blocks // steps.parts)
        self._loss = BlockLoss(schedule.objective, schedule.layout, capacity, np.float32)
        gradients = arrays["gradients"]
        self._by_block = gradients[:-1].reshape(*schedule.step_shape, *gradients.shape[1:])
        self._scatter = Scatter(RowOptimizer(arrays["table"], arrays["second_moments"]), gradients)

    def __call__(self, task: int) -> None:
        arrays, schedule, parts = self._arrays, self._steps.schedule, self._steps.parts
        phase, part = divmod(task, parts)
        step, updating = divmod(phase, 2)
        slot = step % self._steps.round_steps
        if updating:
            self._scatter.step(groups_of(arrays, slot), part, schedule.rate(step), schedule.decay)
            return
        blocks = slice(*(schedule.step_blocks * edge // parts for edge in (part, part + 1)))
        nodes, walks = arrays["tokens"][:, slot, blocks]
        losses = arrays["losses"][slot, blocks] if schedule.measures_loss(step) else None
        self._loss.gradient(
            arrays["table"], nodes, walks, arrays["noise"], self._by_block[blocks], losses
        )

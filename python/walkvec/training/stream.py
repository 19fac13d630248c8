"""Training on a stream of walks, for graphs too large for a matrix of counts, and for CBOW."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from walkvec import _core
from walkvec._support.checks import Array
from walkvec._support.progress import progress_bar
from walkvec._support.team import Team
from walkvec._support.threads import Map, slices, thread_map
from walkvec.training import spectral, tuned
from walkvec.training.objective import Objective
from walkvec.training.pairs import PairSource, Sequences
from walkvec.training.run import Findings, Fit, Run
from walkvec.training.schedule import Schedule, noise_ratios, rounds
from walkvec.training.start import fill_start, kind_of_start, spectral_rank
from walkvec.training.steps import StepGroups, Steps

# The walks of so many tokens are made at a time, between runs of steps.
ROUND_TOKENS = 2**20


def _team(tokens: float, objective: Objective, threads: int) -> tuple[int, bool]:
    """The number of workers, and whether the work repays starting processes."""
    if objective.sides * objective.dimensions == 1:
        return 1, False  # numpy sums a lone column in another order than several
    numbers = tokens * objective.epochs * (objective.dimensions + 32)
    if numbers * (threads - 1) > tuned.WORK_FOR_PROCESSES:
        return threads, True
    return min(threads, tuned.MOST_THREADS), False


def _divided(schedule: Schedule, nodes: int, workers: int) -> Steps:
    (blocks, segments, length), tokens = schedule.step_shape, schedule.step_tokens
    numbers = tokens * (
        schedule.objective.sides * schedule.objective.dimensions + segments + length
    )
    fewest, most = (-(-numbers // size) for size in tuned.TASK_NUMBERS[::-1])
    parts = min(workers * -(-fewest // workers), max(fewest, most), blocks)
    round_steps = min(ROUND_TOKENS * -(-workers // 4) // tokens, int(schedule.steps) + 2)
    return Steps(schedule, nodes, parts, max(1, round_steps))


def _group(arrays: dict[str, Array], tokens: Array, parts: int, slot: int) -> None:
    arrays["tokens"][:, slot] = tokens[:, slot]
    groups = _core.group(tokens[0, slot].ravel(), parts)
    for name in StepGroups._fields:
        values = getattr(groups, name)
        arrays[name][slot, : len(values)] = values


def _train(
    source: Sequences,
    schedule: Schedule,
    run: Run,
    team: Team,
    map_: Map,
    advance: Callable[[float], None],
) -> tuple[Array, list[float]]:
    objective, steps = schedule.objective, _divided(schedule, source.corpus.n_nodes, team.size)
    arrays = team.share(steps.shapes(), steps, steps.parts)
    fill_start(arrays["table"], source, objective, run, map_)
    arrays["noise"][:], arrays["second_moments"][:] = (
        noise_ratios(source, objective),
        schedule.prior,
    )
    history, done = [], 0
    for tokens in rounds(source, schedule, run.seed, steps.round_steps, run.threads, map_):
        slots = range(tokens.shape[1])
        map_(partial(_group, arrays, tokens, steps.parts), slots)
        team.run(2 * len(slots))
        for slot in filter(lambda slot: schedule.measures_loss(done + slot), slots):
            loss, weight = arrays["losses"][slot].sum(axis=0, dtype=np.float64)
            history += [float(loss / weight)] if weight else []
        done += len(slots)
        advance(len(slots) / schedule.steps)
    return arrays["table"], history


def as_fit(table: Array, history: list[float], source: Sequences, map_: Map) -> Fit:
    """Copies W and W' out of a table of shape (nodes, sides, dimensions)."""
    met = source.census.met
    vectors, context = (np.empty_like(table[:, 0], order="C") for _ in "WC")

    def copy(nodes: slice) -> None:
        for result, side in ((vectors, 0), (context, -1)):
            result[nodes] = table[nodes, side]
            result[nodes][~met[nodes]] = 0

    map_(copy, slices(len(table), 2**11))
    return Fit(vectors, context, ~met, history, Findings(ended_early=source.ended_early))


def fit(pairs: PairSource, objective: Objective, run: Run, visits: float = np.inf) -> Fit:
    """With `visits`, an epoch is a sample of the walks, with so many tokens for each node."""
    workers, processes = _team(min(pairs.tokens, visits * pairs.n_nodes), objective, run.threads)
    with Team(workers) as team, thread_map(run.threads) as map_:
        if processes:
            team.start_processes(memory_needed(pairs.n_nodes, objective.dimensions))
        source = pairs.sequences(objective, run)
        schedule = Schedule.of(source, objective, kind_of_start(source, objective, run), visits)
        with progress_bar("training", 1, run.progress) as advance:
            table, history = _train(source, schedule, run, team, map_, advance)
        return as_fit(table, history, source, map_)


def memory_needed(nodes: int, dimensions: int) -> int:
    """The start with its sample of steps, or later the table and its copy."""
    start = spectral.memory_needed(nodes, spectral_rank(nodes, dimensions)) + 2000 * nodes
    return max(start, nodes * (16 * dimensions + 100)) + 2 * 10**6 * dimensions

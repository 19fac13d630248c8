"""Chooses a trainer for a source of pairs, and runs it."""

from __future__ import annotations

from walkvec._support import memory
from walkvec.training import counts, stream, tuned, word2vec
from walkvec.training.objective import Objective
from walkvec.training.pairs import PairSource
from walkvec.training.run import Fit, Run

_TRAINERS = {"counts": counts.fit, "stream": stream.fit, "gensim": word2vec.fit}


def choose_trainer(wanted: str, nodes: int, tokens: int, objective: Objective) -> str:
    too_large = nodes > tuned.MOST_NODES_ON_COUNTS
    if objective.softmax:
        if wanted not in ("auto", "counts") or (wanted == "auto" and too_large):
            raise ValueError(
                'objective="softmax" trains on counts, which are chosen for up to '
                f'{tuned.MOST_NODES_ON_COUNTS:,} nodes; for more, pass trainer="counts"'
            )
        return "counts"
    if wanted != "auto":
        return wanted
    steps = counts.planned_steps(nodes, objective.dimensions) * objective.epochs
    on_counts = tuned.COUNT_COST * (steps + 6) * nodes**2 * (objective.dimensions + 40)
    streamed = tuned.STREAM_COST * tokens * objective.epochs * (objective.dimensions + 30)
    cheap = not too_large and on_counts < tuned.COUNTS_MAY_BE_SLOWER_BY * streamed
    return "counts" if nodes <= tuned.ALWAYS_COUNTS or cheap else "stream"


def trainer_memory(trainer: str, nodes: int, dimensions: int) -> int:
    if trainer == "counts":
        return 12 * nodes**2 + 60 * nodes * dimensions
    return nodes * (8 * dimensions + 100) + 2 * 10**6 * dimensions


def require_memory(trainer: str, nodes: int, dimensions: int) -> None:
    fix = "use fewer dimensions" + (' or trainer="stream"' if trainer == "counts" else "")
    what = f"training {nodes:,} nodes in {dimensions:,} dimensions"
    memory.require(trainer_memory(trainer, nodes, dimensions), what, fix)


def fit_pairs(pairs: PairSource, objective: Objective, trainer: str, run: Run) -> Fit:
    trainer = choose_trainer(trainer, pairs.n_nodes, pairs.tokens, objective)
    require_memory(trainer, pairs.n_nodes, objective.dimensions)
    return _TRAINERS[trainer](pairs, objective, run).finding(trainer=trainer)

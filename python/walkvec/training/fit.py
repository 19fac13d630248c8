"""Chooses a trainer for a source of pairs, and runs it."""

from __future__ import annotations

from functools import partial

from walkvec._support import memory
from walkvec.training import cbow, counts, stream, tuned
from walkvec.training.objective import Objective
from walkvec.training.pairs import PairSource, Trainer
from walkvec.training.run import Fit, Run
from walkvec.training.settings import NegativeSampling, SkipGram


def _trainer(name: str, objective: Objective, device: str | None) -> Trainer:
    if device:
        from walkvec.training.device import fit

        return partial(fit, name=device)
    if name == "gensim":
        from walkvec.training import word2vec

        return word2vec.fit
    if name == "counts":
        return cbow.fit_from_counts if objective.cbow else counts.fit
    return stream.fit


def choose_trainer(settings: NegativeSampling, nodes: int, tokens: int) -> str:
    wanted, objective = "stream" if settings.device else settings.trainer, settings.terms()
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
    if isinstance(settings, SkipGram) and settings.window == 1:
        # Counts would fit each edge's own noise, which the stream's smooth start prevents.
        return "counts" if nodes <= tuned.MOST_NODES_AT_WINDOW_1 else "stream"
    on_counts = tuned.USUAL_COUNT_STEPS * nodes**2
    streamed = tuned.PAIRS_PER_TOKEN * tokens
    cheap = not too_large and on_counts < tuned.COUNTS_MAY_BE_SLOWER_BY * streamed
    cheap = cheap and not objective.cbow
    return "counts" if nodes <= tuned.ALWAYS_COUNTS or cheap else "stream"


def trainer_memory(trainer: str, nodes: int, dimensions: int) -> int:
    needed = counts.memory_needed if trainer == "counts" else stream.memory_needed
    return needed(nodes, dimensions)


def require_memory(trainer: str, nodes: int, dimensions: int) -> None:
    fix = "use fewer dimensions" + (' or trainer="stream"' if trainer == "counts" else "")
    what = f"training {nodes:,} nodes in {dimensions:,} dimensions"
    memory.require(trainer_memory(trainer, nodes, dimensions), what, fix)


def fit_pairs(
    pairs: PairSource, settings: NegativeSampling, run: Run, objective: Objective | None = None
) -> Fit:
    """`objective` stands in for that of the settings."""
    objective = objective or settings.terms()
    trainer = choose_trainer(settings, pairs.n_nodes, pairs.tokens)
    require_memory(trainer, pairs.n_nodes, objective.dimensions)
    train = _trainer(trainer, objective, settings.device)
    if objective.cbow and trainer != "gensim":
        train = partial(cbow.fit_with, train)
    return train(pairs, objective, run).finding(trainer=trainer)

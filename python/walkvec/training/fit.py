"""Chooses a trainer by cost, and runs it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from walkvec._support import memory, seeds
from walkvec._support.checks import Array
from walkvec._support.progress import progress_bar
from walkvec._support.threads import thread_map
from walkvec.training.counts import fit_counts, planned_steps, symmetric_counts
from walkvec.training.objective import Fit, Objective, WarmStart, keep_chances
from walkvec.training.stream import fit_stream, shard_plan
from walkvec.walks.corpus import Corpus

# Constants, so that the choice of trainer is the same on every machine.
_ALWAYS_COUNTS = 1000
MOST_NODES_ON_COUNTS = 8192


@dataclass(frozen=True)
class Run:
    """One fit: its settings, and how to carry it out."""

    settings: dict[str, Any]
    seed: int
    threads: int = 1
    progress: bool | None = False
    start: WarmStart | None = None

    def objective(self) -> Objective:
        settings = self.settings
        return Objective(
            settings["dimensions"],
            settings.get("window", 1),
            settings.get("negative_samples", 0),
            settings["epochs"],
            settings.get("objective") == "softmax",
        )


def choose_trainer(wanted: str, nodes: int, tokens: int, objective: Objective) -> str:
    if objective.softmax:
        if wanted not in ("auto", "counts") or (wanted == "auto" and nodes > MOST_NODES_ON_COUNTS):
            raise ValueError(
                'objective="softmax" trains on counts, which are chosen for up to '
                f'{MOST_NODES_ON_COUNTS:,} nodes; for more, pass trainer="counts"'
            )
        return "counts"
    if wanted != "auto":
        return wanted
    # Nanoseconds on two threads, fitted to the benchmark graphs.
    steps = planned_steps(nodes, objective.dimensions) * objective.epochs
    on_counts = 0.02 * (steps + 6) * nodes**2 * (objective.dimensions + 40)
    streamed = 2.4 * tokens * objective.epochs * (objective.dimensions + 30)
    cheaper = nodes <= MOST_NODES_ON_COUNTS and on_counts < 1.5 * streamed
    return "counts" if nodes <= _ALWAYS_COUNTS or cheaper else "stream"


def trainer_memory(trainer: str, nodes: int, dimensions: int) -> int:
    if trainer == "counts":
        return 12 * nodes**2 + 60 * nodes * dimensions
    return nodes * (8 * dimensions + 100) + 2 * 10**6 * dimensions


def require_memory(trainer: str, nodes: int, dimensions: int) -> None:
    fix = "use fewer dimensions" + (' or trainer="stream"' if trainer == "counts" else "")
    what = f"training {nodes:,} nodes in {dimensions:,} dimensions"
    memory.require(trainer_memory(trainer, nodes, dimensions), what, fix)


def fit_matrix(counts: Array, objective: Objective, run: Run) -> Fit:
    rng = seeds.generator(run.seed, seeds.TRAINING)
    with thread_map(run.threads) as map_, progress_bar("training", 1, run.progress) as advance:
        fit = fit_counts(counts, objective, run.start, rng, map_, advance)
    return replace(fit, report={"trainer": "counts"})


def fit_corpus(corpus: Corpus, run: Run, objective: Objective | None = None) -> Fit:
    objective = objective or run.objective()
    trainer = choose_trainer(run.settings["trainer"], corpus.n_nodes, corpus.tokens, objective)
    require_memory(trainer, corpus.n_nodes, objective.dimensions)
    subsample, keep = run.settings.get("subsample", 0), None
    if trainer != "counts" or subsample:
        with progress_bar("walking", corpus.tokens, run.progress) as advance:
            census = corpus.census(objective.window, run.threads, advance)
        ended_early = census.ended_early
        keep = keep_chances(census.visits, subsample) if subsample else None

    if trainer == "counts":
        thinning = seeds.spawn(run.seed, seeds.TRAINING, 1)
        with progress_bar("walking", corpus.tokens, run.progress) as advance:
            pairs, ended_early = corpus.count_pairs(
                objective.window, keep, thinning, run.threads, advance
            )
        with thread_map(run.threads) as map_:
            pairs = symmetric_counts(pairs, map_)
        fit = fit_matrix(pairs, objective, run)
    elif trainer == "stream":
        rng = seeds.generator(run.seed, seeds.TRAINING)
        threads = min(run.threads, 1 + shard_plan(corpus.tokens * objective.epochs)[0])
        with thread_map(threads) as map_, progress_bar("training", 1, run.progress) as advance:
            fit = fit_stream(corpus, census, keep, objective, run.start, rng, map_, advance)
    else:
        from walkvec.training.word2vec import fit_gensim

        options = run.settings["gensim_options"]
        fit = fit_gensim(corpus, census, objective, subsample, run.seed, options)
    return replace(fit, report={"trainer": trainer, "ended_early": ended_early / corpus.rows})

"""node2vec (Grover and Leskovec 2016), and DeepWalk (Perozzi et al. 2014) as its unbiased case."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from walkvec.graph import Graph
from walkvec.training.fit import Run, fit_corpus
from walkvec.training.objective import Fit
from walkvec.walks import Walker
from walkvec.walks.corpus import WalkedCorpus

_WALKER_OPTIONS = ("p", "q", "strategy", "extended", "gamma", "restart")


def prepare(graph: Graph, settings: dict[str, Any], threads: int) -> Callable[[Run], Fit]:
    options = {name: settings[name] for name in _WALKER_OPTIONS if name in settings}
    walker = Walker(graph, n_jobs=threads, **options)

    def fit(run: Run) -> Fit:
        job = walker.job(settings["num_walks"], settings["walk_length"], None, run.seed)
        result = fit_corpus(WalkedCorpus(job, len(graph)), run)
        return replace(result, report=result.report | {"sampler": walker.strategy})

    return fit

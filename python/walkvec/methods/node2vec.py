"""node2vec, and DeepWalk as its unbiased case."""

from __future__ import annotations

from dataclasses import dataclass

from walkvec.graph import Graph
from walkvec.methods.method import Fitter, Method
from walkvec.training.fit import fit_pairs
from walkvec.training.pairs import WalkPairs
from walkvec.training.run import Fit, Run
from walkvec.training.settings import SkipGram
from walkvec.walks import Walker
from walkvec.walks.corpus import WalkedCorpus
from walkvec.walks.model import Restarts, WalkModel, WalkSizes


@dataclass(frozen=True, kw_only=True, eq=False)
class DeepWalk(SkipGram, Restarts, WalkSizes):
    pass


@dataclass(frozen=True, kw_only=True, eq=False)
class Node2Vec(DeepWalk, WalkModel, WalkSizes):
    pass


def prepare(graph: Graph, settings: DeepWalk, threads: int) -> Fitter:
    walker = Walker(graph, n_jobs=threads, **WalkModel.within(settings.values()).values())

    def fit(run: Run) -> Fit:
        job = walker.job(settings.num_walks, settings.walk_length, None, run.seed)
        pairs = WalkPairs(WalkedCorpus(job, len(graph)))
        result = fit_pairs(pairs, settings.terms(), settings.trainer, run)
        return result.finding(sampler=walker.strategy)

    return fit


NODE2VEC = Method(
    "node2vec",
    "biased walks meet both",
    "node2vec (Grover and Leskovec 2016)",
    Node2Vec,
    prepare,
    warm_start=True,
    cohorts=True,
    walks_on_graph=True,
)
DEEPWALK = Method(
    "deepwalk",
    "plain walks meet both",
    "DeepWalk (Perozzi et al. 2014)",
    DeepWalk,
    prepare,
    warm_start=True,
    cohorts=True,
    walks_on_graph=True,
)

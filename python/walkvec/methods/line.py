"""LINE (Tang et al. 2015): skip-gram in which the only pairs are the edges."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from walkvec.embedding.vectors import unit_rows
from walkvec.graph import Graph
from walkvec.training.fit import Run, choose_trainer, fit_corpus, fit_matrix, require_memory
from walkvec.training.objective import Fit
from walkvec.walks import Walker
from walkvec.walks.corpus import WalkedCorpus

# An epoch draws each edge this often on average, counting at least 20 edges for each node.
_DRAWS_PER_EDGE = 25


def _fit_order(graph: Graph, run: Run, dimensions: int, first_order: bool) -> Fit:
    # First-order proximity has no direction.
    graph = Graph(graph, directed=False) if first_order and graph.directed else graph
    objective = replace(
        run.objective(), dimensions=dimensions, tied=first_order, forward_only=graph.directed
    )
    edges = graph.edges()
    weights = edges.dense_weights() / edges.dense_weights().max()
    draws = max(len(weights), 20 * len(graph))
    weights *= draws / weights.sum()
    trainer = choose_trainer(
        run.settings["trainer"], len(graph), 2 * _DRAWS_PER_EDGE * draws, objective
    )
    if trainer == "counts":
        require_memory(trainer, len(graph), dimensions)
        counts = np.zeros((len(graph), len(graph)), np.float32)
        counts[edges.sources, edges.targets] = np.maximum(_DRAWS_PER_EDGE * weights, 1e-12)
        return fit_matrix(counts, objective, run)
    # A one-step walk from a node drawn by its strength is an edge drawn by its weight.
    strengths = np.bincount(edges.sources, weights, len(graph))
    starts = np.repeat(
        np.arange(len(graph)), np.maximum(strengths.round(), graph.degrees > 0).astype(int)
    )
    job = Walker(graph, n_jobs=run.threads).job(_DRAWS_PER_EDGE, 2, starts, run.seed)
    streamed = replace(run, settings=run.settings | {"trainer": trainer})
    return fit_corpus(WalkedCorpus(job, len(graph)), streamed, objective)


def prepare(graph: Graph, settings: dict[str, Any], threads: int) -> Callable[[Run], Fit]:
    dimensions, order = settings["dimensions"], settings["order"]
    if order == "both" and dimensions < 2:
        raise ValueError('order="both" needs at least 2 dimensions, one for each order')

    def fit(run: Run) -> Fit:
        if order != "both":
            return _fit_order(graph, run, dimensions, order == "first")
        first = _fit_order(graph, run, dimensions // 2, True)
        second = _fit_order(graph, run, dimensions - dimensions // 2, False)
        # The paper scales both halves to length 1, so that neither outweighs the other.
        vectors = np.hstack([unit_rows(first.vectors), unit_rows(second.vectors)])
        context = np.hstack([unit_rows(first.context), unit_rows(second.context)])
        loss = [a + b for a, b in zip(first.loss[::-1], second.loss[::-1], strict=False)][::-1]
        return Fit(vectors, context, first.isolated & second.isolated, loss, second.report)

    return fit

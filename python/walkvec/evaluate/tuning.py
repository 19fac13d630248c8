"""Choosing p and q on validation data, and scoring the choice on data that the search never saw."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from walkvec._support import seeds
from walkvec._support.checks import Array, check_float, collecting_notices
from walkvec._support.extras import optional
from walkvec._support.progress import progress_bar
from walkvec.evaluate import classification, links
from walkvec.graph import Graph, as_graph
from walkvec.methods import embed

GRID = (0.25, 0.5, 1.0, 2.0, 4.0)


@dataclass(frozen=True)
class Tuning:
    """The result of `tune`.

    Attributes:
        p: The best p on the validation data.
        q: The best q.
        metric: "macro_f1" or "auc".
        search: The validation score of each p and q, with its spread and its embedding time.
        test: The scores of the choice, of p = q = 1 and of baselines, on untouched data.
    """

    p: float
    q: float
    metric: str
    search: pd.DataFrame
    test: pd.DataFrame


@dataclass(frozen=True)
class _Task:
    metric: str
    search_graph: Graph
    validate: Callable[[Array], list[float]]
    test_graph: Graph
    test: Callable[[Array], dict[str, float]]
    baselines: list[dict[str, Any]]


def _node_task(graph: Graph, labels: Any, test_fraction: float, splits: int, seed: int) -> _Task:
    classes = classification.class_matrix(labels, graph)
    ((seen, unseen),) = classification.node_splits(
        np.flatnonzero(classes.any(axis=1)), 1 - test_fraction, 1, seed
    )
    folds = list(classification.node_splits(seen, 0.5, splits, seed + 1))

    def validate(features: Array) -> list[float]:
        return [classification.split_scores(features, classes, *fold)["macro_f1"] for fold in folds]

    def test(features: Array) -> dict[str, float]:
        return classification.split_scores(features, classes, seen, unseen)

    degree = {"features": "degree"} | test(classification.degree_features(graph.degrees))
    return _Task("macro_f1", graph, validate, graph, test, [degree])


def _link_task(graph: Graph, test_fraction: float, seed: int) -> _Task:
    outer = links.split_edges(graph, test_fraction=test_fraction, seed=seed)
    inner = links.split_edges(outer.graph, test_fraction=test_fraction, seed=seed + 1)
    return _Task(
        "auc",
        inner.graph,
        lambda features: [links.link_auc(features, inner)],
        outer.graph,
        lambda features: links.link_scores(features, outer, "hadamard"),
        links.baseline_rows(outer),
    )


def tune(
    graph: Any,
    *,
    labels: Any = None,
    p: Sequence[float] = GRID,
    q: Sequence[float] = GRID,
    kind: str = "vectors",
    test_fraction: float | None = None,
    splits: int = 3,
    seed: seeds.Seed = 0,
    progress: bool | None = None,
    **options: Any,
) -> Tuning:
    """Searches p and q for node classification if `labels` are given, else for link prediction.

    Args:
        graph: A `Graph`, or anything that it takes.
        labels: As in `node_classification`.
        p: The values of p to try.
        q: The values of q to try.
        kind: Which `Embedding.features` to use.
        test_fraction: The share set aside before the search: by default 0.2 of the labelled
            nodes, or 0.1 of the edges.
        splits: Validation splits of the remaining nodes. Links have one, since each costs a search.
        seed: The seed of the splits and the fits.
        progress: Whether to show a bar.
        **options: Those of `embed`.
    """
    optional("sklearn", "sklearn")
    graph, seed = as_graph(graph), seeds.resolve(seed)
    grid = list(
        itertools.product(
            *(
                dict.fromkeys(check_float(name, v, 1e-100, 1e100) for v in np.atleast_1d(values))
                for name, values in (("p", p), ("q", q))
            )
        )
    )
    if not grid:
        raise ValueError("p and q each need at least one value")
    if labels is None:
        task = _link_task(graph, 0.1 if test_fraction is None else test_fraction, seed)
    else:
        task = _node_task(
            graph, labels, 0.2 if test_fraction is None else test_fraction, splits, seed
        )

    def features(source: Graph, p: float, q: float) -> Array:
        return embed(source, p=p, q=q, seed=seed, progress=False, **options).features(kind)

    rows = []
    with progress_bar("searching", len(grid), progress) as advance, collecting_notices():
        for values in grid:
            started = time.perf_counter()
            found = features(task.search_graph, *values)
            seconds = time.perf_counter() - started
            scores = pd.Series(task.validate(found))
            rows.append([*values, scores.mean(), scores.std(), seconds])
            advance(1)
    search = pd.DataFrame(
        rows, columns=["p", "q", task.metric, f"{task.metric}_sd", "embedding_seconds"]
    )
    best = grid[int(search[task.metric].argmax())]
    tested = [
        {"features": f"embedding, p={values[0]:g}, q={values[1]:g}"}
        | task.test(features(task.test_graph, *values))
        for values in dict.fromkeys([best, (1.0, 1.0)])
    ]
    return Tuning(
        best[0],
        best[1],
        task.metric,
        search,
        pd.DataFrame(tested + task.baselines).set_index("features"),
    )

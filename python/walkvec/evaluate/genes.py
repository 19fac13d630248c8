"""Ranking candidate genes from known ones, and scoring that on gene sets."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from walkvec._support import seeds
from walkvec._support.checks import Array, check_int, count, notice, preview
from walkvec._support.progress import progress_bar
from walkvec._support.threads import slices, thread_count, thread_map
from walkvec.analysis.results import beside
from walkvec.embedding import Embedding
from walkvec.embedding.vectors import centered, unit_rows
from walkvec.evaluate.common import read_if_file, summary
from walkvec.graph import Graph, as_graph
from walkvec.graph.labels import Labelled
from walkvec.io.annotations import gene_place, read_genes
from walkvec.io.gene_sets import read_gene_sets

RESTART = 0.7
CUTOFFS = (25, 100)
# (1 - RESTART) ** 12 is below float32's precision.
_RESTART_STEPS = 12

Scorer = Callable[[Array], Array]


def _whitened(embedding: Embedding) -> Array:
    """W and W', centred, whitened and scaled to length 1.

    The covariance is shrunk the more, the fewer nodes there are for each dimension. Whitening
    lengthens the vectors of genes with few edges, which would then lead every ranking.
    """
    vectors, trained = (
        centered(embedding.features("concat"), embedding.isolated),
        (~embedding.isolated).sum(),
    )
    variances, axes = np.linalg.eigh((vectors.T @ vectors).astype(np.float64) / trained)
    shrinkage = 5 * vectors.shape[1] / trained * variances.mean() + 1e-30
    return unit_rows(vectors @ (axes / np.sqrt(variances + shrinkage)).astype(np.float32))


def _scorers(graph: Graph, embedding: Embedding) -> dict[str, Scorer]:
    """Each maps columns of weights on the known genes, which sum to 1, to scores for all."""
    from scipy.sparse import diags_array

    white, isolated = _whitened(embedding), embedding.isolated
    strengths = graph.strengths
    step = (
        (diags_array((1 - RESTART) / np.where(strengths > 0, strengths, 1)) @ graph.to_scipy())
        .T.tocsr()
        .astype(np.float32)
    )

    def by_embedding(known: Array) -> Array:
        return np.where(isolated[:, None], -np.inf, white @ (white.T @ known))

    def by_restart(known: Array) -> Array:
        visits = restarts = RESTART * known
        for _ in range(_RESTART_STEPS):
            visits = step @ visits + restarts
        return visits

    def by_degree(known: Array) -> Array:
        return np.broadcast_to(graph.degrees[:, None].astype(np.float32), known.shape)

    return {"embedding": by_embedding, "random walk with restart": by_restart, "degree": by_degree}


def _known_weights(nodes: int, groups: list[Array]) -> Array:
    known = np.zeros((nodes, len(groups)), np.float32)
    for column, rows in enumerate(groups):
        known[rows, column] = 1 / len(rows)
    return known


def known_rows(graph: Labelled, names: list[Any]) -> Array:
    """The row of each known gene, or -1. It is an error if none is in the graph."""
    rows = graph.lookup(names, any_case=True)
    if (rows < 0).all():
        raise ValueError(
            f"no known gene ({preview(names, 3)}) is in the network ({preview(graph.nodes, 3)})"
        )
    return rows


def _gene_names(known: Any, reading: dict[str, Any]) -> list[Any]:
    if hasattr(known, "columns"):
        place = gene_place([*known], reading.pop("gene_column", None), known.iloc[:, 0].tolist())
        known = known.iloc[:, place]
    known = read_if_file(known, read_genes, reading)
    if isinstance(known, Mapping) and any(
        isinstance(v, list | set | tuple) for v in known.values()
    ):
        raise ValueError(f"known holds several gene sets ({preview(known, 3)}); pass one of them")
    return list(known)


def prioritize(
    graph: Any, embedding: Embedding, known: Any, *, top: int | None = None, **reading: Any
) -> pd.DataFrame:
    """Ranks the other genes by their likeness to the `known` ones, a list or a file.

    The score is a gene's mean cosine with the known genes, after whitening the vectors.
    Each gene's rank by random walk with restart and its degree stand beside it. Known genes that
    are not in the graph raise a warning and are listed in `attrs["not_found"]`. The node table's
    columns come last. `reading` are the options of `walkvec.io.read_genes`, such as `set_name`.
    """
    graph = as_graph(graph)
    embedding, names = embedding.like(graph), _gene_names(known, reading)
    rows = known_rows(embedding, names)
    lacking = [name for name, row in zip(names, rows, strict=True) if row < 0]
    if lacking:
        notice(
            f"{count(len(lacking), 'known gene')} of {len(names):,} not in the network: "
            f"{preview(lacking, 20)}"
        )
    rows = np.unique(rows[rows >= 0])
    scorers, weights = _scorers(graph, embedding), _known_weights(len(graph), [rows])
    if embedding.isolated[rows].all():
        raise ValueError("the known genes are all isolated, so nothing is near them")
    scores, visits = (
        scorers[name](weights)[:, 0] for name in ("embedding", "random walk with restart")
    )
    table = pd.DataFrame(
        {"node": graph.nodes, "score": scores, "restart_rank": visits, "degree": graph.degrees}
    )
    table.insert(0, "rank", 0)
    table = beside(table, embedding.node_info)
    table = (
        table.drop(index=rows.tolist())
        .query("score > -inf")
        .sort_values("score", ascending=False, kind="stable", ignore_index=True)
    )
    table["restart_rank"] = table["restart_rank"].rank(ascending=False, method="min").astype(int)
    table["rank"] = np.arange(1, len(table) + 1)
    table = table if top is None else table.head(check_int("top", top))
    table.attrs = {"known": len(rows), "not_found": lacking}
    return table


def _expected_hits(scores: Array, known: Array, hidden: Array) -> list[float]:
    """How many `hidden` genes are within each cut-off. Ties across it count by their chance."""
    candidates, found = np.delete(scores, known), scores[hidden]
    hits = []
    for cutoff in CUTOFFS:
        place = max(0, len(candidates) - cutoff)
        last = np.partition(candidates, place)[place]
        room = min(cutoff, len(candidates)) - (candidates > last).sum()
        hits.append(
            float((found > last).sum() + (found == last).sum() * room / (candidates == last).sum())
        )
    return hits


def disease_recall(
    graph: Any,
    embedding: Embedding,
    gene_sets: Any,
    *,
    folds: int = 5,
    min_size: int | None = None,
    per_set: bool = False,
    seed: seeds.Seed = 0,
    n_jobs: int | None = -1,
    progress: bool | None = None,
    **reading: Any,
) -> pd.DataFrame:
    """Cross-validated recall at 25 and 100 of `prioritize`, beside two baselines.

    The baselines are random walk with restart, and degree alone.
    Each fold of a set is hidden in turn and sought from the rest, which stay out of the ranking.
    A set's recall is the share of its genes in the network that were found; genes outside the
    network are not in the denominator. The table has the mean and standard deviation over sets.

    Args:
        graph: The network.
        embedding: Its embedding.
        gene_sets: A file, or a mapping from a name to its genes.
        folds: The number of folds.
        min_size: Sets with fewer genes in the network (by default, `folds`) are skipped, and
            listed in `attrs["skipped"]`.
        per_set: Give a row for each set and ranking.
        seed: The seed of the folds.
        n_jobs: Threads.
        progress: Whether to show a bar.
        **reading: For a file, the options of `walkvec.io.read_gene_sets`.
    """
    graph, seed = as_graph(graph), seeds.resolve(seed)
    embedding = embedding.like(graph)
    sets: Mapping[str, Iterable[Any]] = read_if_file(gene_sets, read_gene_sets, reading)
    min_size = check_int(
        "min_size", folds if min_size is None else min_size, check_int("folds", folds, 2)
    )
    genes = list({gene: None for members in sets.values() for gene in members})
    row_of = dict(zip(genes, embedding.lookup(genes, any_case=True).tolist(), strict=True))
    rows = {
        name: np.array(sorted({row_of[gene] for gene in members} - {-1}))
        for name, members in sets.items()
    }
    skipped = [name for name, members in rows.items() if len(members) < min_size]
    if len(skipped) == len(rows):
        raise ValueError(
            f"no set has {min_size} genes in the network; the sets name {preview(genes, 3)} "
            f"and the network {preview(graph.nodes, 3)}"
        )
    if skipped:
        notice(
            f"skipped {count(len(skipped), 'set')} with under {min_size} genes in the network: "
            f"{preview(skipped)}"
        )
    trials = []
    for number, (name, members) in enumerate(rows.items()):
        order = seeds.generator(seed, seeds.SPLIT, number).permutation(members)
        if len(members) >= min_size:
            trials += [
                (name, np.setdiff1d(order, hidden), hidden)
                for hidden in np.array_split(order, folds)
            ]
    scorers = _scorers(graph, embedding)

    def score(part: slice) -> list[list[Any]]:
        weights, found = _known_weights(len(graph), [known for _, known, _ in trials[part]]), []
        for ranking, scorer in scorers.items():
            for scores, (name, known, hidden) in zip(scorer(weights).T, trials[part], strict=True):
                found.append(
                    [
                        ranking,
                        name,
                        *(np.array(_expected_hits(scores, known, hidden)) / len(rows[name])),
                    ]
                )
        return found

    threads, parts, results = thread_count(n_jobs), slices(len(trials), 32), []
    with thread_map(threads) as map_, progress_bar("ranking", len(parts), progress) as advance:
        for batch in slices(len(parts), threads):
            results += [row for found in map_(score, parts[batch]) for row in found]
            advance(threads)
    recalls = [f"recall_at_{cutoff}" for cutoff in CUTOFFS]
    table = (
        pd.DataFrame(results, columns=["ranking", "set", *recalls])
        .groupby(["ranking", "set"], sort=False)
        .sum()
        .reset_index()
    )
    if per_set:
        table["genes"] = table["set"].map(lambda name: len(rows[name]))
    else:
        table = summary(table.drop(columns="set"), "ranking").rename(columns={"splits": "sets"})
    table.attrs = {
        "skipped": skipped,
        "not_found": [gene for gene, row in row_of.items() if row < 0],
    }
    return table

"""Gene ranking, annotation and modules, scored on data that chose none of their constants."""

import itertools
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import walkvec as wv
from walkvec import evaluate
from walkvec.evaluate.classification import class_matrix, node_splits
from walkvec.evaluate.inputs import GeneSets

from benches import graphs, task_data
from benches.harness import Bench
from benches.suites.task_tuning import leiden_scores
from benches.task_data import REPORTED, TUNING

SCORE_BINS = (0, 0.999, 1.001, 3, 10, 30, 100, np.inf)
BIN_NAMES = ("under 1", "1: no evidence", "1 to 3", "3 to 10", "10 to 30", "30 to 100", "over 100")


def unlike_the_tuning_diseases(bench: Bench) -> dict[str, list[str]]:
    seen = [set(genes) for genes in task_data.diseases(bench, TUNING).values()]
    return {
        name: genes
        for name, genes in task_data.diseases(bench, REPORTED).items()
        if all(2 * len(other.intersection(genes)) < len(genes) for other in seen)
    }


def recalls(bench: Bench) -> Iterator[Any]:
    ppi = task_data.embedded(bench, "PPI")[0]
    functions = class_matrix(bench.data(graphs.LABELS["PPI"]), ppi).T
    for name, title, sets in (
        ("interactome", "Diseases", task_data.diseases(bench, REPORTED)),
        (
            "interactome",
            "Those with under half their genes in any tuning disease",
            unlike_the_tuning_diseases(bench),
        ),
        ("PPI", "PPI's classes", dict(enumerate(ppi.nodes[own] for own in functions))),
        ("yeast", "Yeast complexes", task_data.complexes(bench, REPORTED)),
    ):
        table = evaluate.disease_recall(
            *task_data.embedded(bench, name), sets, per_set=True, n_jobs=bench.threads
        )
        scores = table.pivot(index="set", columns="ranking", values="recall_at_100")
        lead = scores["combined model"] - scores["random walk with restart"]
        means = scores.mean()[table["ranking"].unique()]
        yield title, len(scores), *means, f"{lead.mean():+.3f} ± {lead.sem():.3f}"


def gene_calibration(bench: Bench) -> Iterator[Any]:
    """A fifth of a set is kept from `prioritize`, and then sought among the genes of each score."""
    (graph, embedding), rng = task_data.embedded(bench, "interactome"), np.random.default_rng(0)
    real = [*GeneSets.among(graph, task_data.diseases(bench, REPORTED), {}).rows.values()]
    random = [rng.choice(len(graph), len(rows), replace=False) for rows in real[::2]]
    for title, sets in (("Diseases", real), ("Random sets", random)):
        parts, informed = [], []
        for rows in sets:
            hidden, known = np.split(graph.nodes[rng.permutation(rows)], [len(rows) // 5])
            table = evaluate.prioritize(graph, embedding, known)
            even = len(hidden) / len(table)
            found = {
                "found": table["node"].isin(hidden),
                "even": even,
                "promised": even * table["score"],
            }
            bins = pd.cut(table["score"], SCORE_BINS, labels=BIN_NAMES)
            parts.append(pd.DataFrame(found).groupby(bins, observed=True).sum())
            informed.append(table["score"][0] > 1)
        title += f", {np.mean(informed):.1%} with evidence"
        for name, (found, even, promised) in (
            pd.concat(parts).groupby(level=0, observed=True).sum().iterrows()
        ):
            yield title, name, int(found), promised, promised / even, found / even


def _held_out(graph: wv.Graph, embedding: wv.Embedding, classes: np.ndarray) -> list[float]:
    """The first class's mean probability, how often it is right, and the calibration error."""
    ((seen, unseen),) = node_splits(np.flatnonzero(classes.any(axis=1)), 0.5, 1, 0)
    labels = {graph.nodes[row]: np.flatnonzero(classes[row]).tolist() for row in seen}
    table = evaluate.annotate(embedding, labels, graph=graph, top=1)
    table = table[table["node"].isin(graph.nodes[unseen])]
    right, promised = classes[graph.find(table["node"]), table["class"]], table["probability"]
    gaps = (promised - right).groupby((10 * promised).astype(int)).sum()
    return [len(table), promised.mean(), right.mean(), gaps.abs().sum() / len(table)]


def _labelled(bench: Bench) -> Iterator[Any]:
    for name in ("BlogCatalog", "USA airports", "interactome"):
        graph, embedding = task_data.embedded(bench, name)
        labels = (
            bench.data(graphs.LABELS[name])
            if name in graphs.LABELS
            else task_data.disease_classes(bench)
        )
        yield name, graph, embedding, class_matrix(labels, graph)


def class_scores(bench: Bench) -> Iterator[Any]:
    for name, graph, embedding, classes in _labelled(bench):
        table = evaluate.node_classification(
            embedding, classes, graph=graph, splits=3, n_jobs=bench.threads
        )
        yield name, *(f"{own.macro_f1:.3f} / {own.micro_f1:.3f}" for own in table.itertuples())


def class_calibration(bench: Bench) -> Iterator[Any]:
    for name, graph, embedding, classes in _labelled(bench):
        yield name, *_held_out(graph, embedding, classes)
        yield (
            f"{name}, shuffled",
            *_held_out(graph, embedding, np.random.default_rng(0).permutation(classes)),
        )


def module_scores(bench: Bench) -> Iterator[Any]:
    sets = task_data.complexes(bench, REPORTED)
    for name in task_data.YEAST_NETWORKS:
        graph, embedding = task_data.embedded(bench, name)
        tried = leiden_scores(bench, name)
        best = max(tried, key=tried.__getitem__)
        for title, clusters in {
            "`modules` with the graph": partial(task_data.our_clusters, embedding, graph=graph),
            "`modules`, embedding alone": partial(task_data.our_clusters, embedding),
            "Leiden, tuned: {} at {}".format(*best): partial(
                task_data.leiden_clusters, graph, *best
            ),
            "Leiden, modularity at 1": partial(task_data.leiden_clusters, graph, "modularity", 1),
        }.items():
            scores = np.array(
                [task_data.agreement(clusters(seed=seed), graph, sets) for seed in range(5)]
            )
            yield (
                name,
                title,
                *map("{:.3f} ± {:.3f}".format, scores.mean(axis=0), scores.std(axis=0, ddof=1)),
            )


def false_findings(bench: Bench) -> Iterator[Any]:
    (graph, embedding), rng = task_data.embedded(bench, "interactome"), np.random.default_rng(0)
    modules = evaluate.modules(embedding, graph=graph, n_jobs=bench.threads)
    real = GeneSets.among(graph, bench.data(task_data.DISEASES), {}).rows
    pools = {
        "all genes": np.arange(len(graph)),
        "the diseases' genes": np.unique(np.concatenate([*real.values()])),
    }
    for (title, pool), background in itertools.product(pools.items(), ("annotated", "network")):
        libraries = (
            {
                name: graph.nodes[rng.choice(pool, len(rows), replace=False)]
                for name, rows in real.items()
            }
            for _ in range(40)
        )
        found = [
            len(evaluate.enrichment(modules, sets, background=background)) for sets in libraries
        ]
        yield title, background, f"{np.count_nonzero(found)} of {len(found)}"


def false_gains(bench: Bench) -> Iterator[Any]:
    small = {"dimensions": 16, "window": 3, "num_walks": 3, "walk_length": 20, "n_jobs": 1}
    for title, labels in (("Links", None), ("Random labels", np.arange(300) % 3)):
        results = []
        for seed in range(40):
            graph = wv.Graph.from_edges(*np.random.default_rng(seed).integers(300, size=(2, 3000)))
            results.append(evaluate.tune(graph, labels=labels, p=[4], q=[4], seed=seed, **small))
        led = sum(result.leader != (1, 1) for result in results)
        yield title, len(results), led, sum((result.p, result.q) != (1, 1) for result in results)


def run(bench: Bench) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", wv.WalkvecWarning)
        rankings = ["Combined model", "Embedding", "Tuned walk", "Degree"]
        bench.table(
            ["Recall at 100", "Sets", *rankings, "Lead over the walk ± s.e."], recalls(bench)
        )
        bench.check(
            ["Sets", "Score", "Hidden genes found", "Promised", "Mean score", "Enrichment found"],
            gene_calibration(bench),
        )
        models = ["Combined model", "Embedding", "Neighbours' vote", "Degree", "Commonest"]
        bench.table(["Macro-F1 / micro-F1", *models], class_scores(bench))
        bench.table(
            ["First class of", "Held-out nodes", "Mean probability", "Right", "Calibration error"],
            class_calibration(bench),
        )
        bench.table(["Network", "Clusters", "AMI", "Best Jaccard"], module_scores(bench))
        bench.check(
            ["519 random sets from", "Background", "Libraries with any finding"],
            false_findings(bench),
        )
        bench.check(
            ["`tune` on random graphs", "Runs", "Another p and q led", "It was recommended"],
            false_gains(bench),
        )

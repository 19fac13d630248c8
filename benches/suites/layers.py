"""Layers: OhmNet's tissues, yeast's three networks, and growth with the number of layers."""

import gzip
import json
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import walkvec as wv
from sklearn.model_selection import KFold
from walkvec.evaluate.classification import at_one_scale, class_matrix, split_scores
from walkvec.evaluate.common import logistic
from walkvec.evaluate.links.questions import ranking_scores

from benches import typed_data
from benches.harness import NETWORK, Bench, gensim_fit, seconds, times
from benches.tools.worker import timed

FOLDS = 5


def task_aurocs(embedding: wv.Embedding, genes: np.ndarray, tasks: Iterable[Any]) -> list[float]:
    """A gene is in the same fold in every tissue, as its labels are the same there."""
    features, found = at_one_scale(embedding.vectors[embedding.index(genes)]), []
    folds = np.random.default_rng(0).integers(FOLDS, size=10**6)[genes % 10**6]
    for members in tasks:
        truth, aurocs = np.isin(genes, members), []
        for fold in range(FOLDS):
            weights, _ = logistic(features[folds != fold], truth[folds != fold])
            aurocs.append(
                ranking_scores(truth[folds == fold], features[folds == fold] @ weights)[0]
            )
        found.append(float(np.nanmean(aurocs)))
    return found


def tissue_rows(bench: Bench) -> Iterator[Any]:
    layers, tasks = typed_data.tissues(bench), typed_data.tissue_tasks(bench)
    graph, options, fits = wv.Graph.from_layers(layers), {"seed": 1, "n_jobs": bench.threads}, {}
    hierarchy = bench.data("layers/ohmnet/hierarchy.tsv")
    terms = [term for own in tasks.values() for term in own]
    unseen = ~np.isin(terms, sorted({*terms})[::5])
    jobs = {
        "`embed_layers`, 66 tissues": lambda: wv.embed_layers(
            graph, hierarchy=hierarchy, **options
        ),
        "With `presence=False`": lambda: wv.embed_layers(
            graph, hierarchy=hierarchy, presence=False, **options
        ),
        "Their union": lambda: dict.fromkeys(tasks, wv.embed(graph, **options)),
        f"Each alone, the {len(tasks)} with tasks": lambda: {
            n: wv.embed(layers[n], **options) for n in tasks
        },
    }
    table = np.transpose([np.isin(graph.nodes, own.nodes) for own in layers.values()]).astype("f")
    alone = wv.Embedding(table, 0 * table, graph.nodes, ~table.any(axis=1))
    jobs["Only the tissues that a gene is in"] = lambda: dict.fromkeys(tasks, alone)
    for name, job in jobs.items():
        elapsed = timed(lambda n=name, j=job: fits.update({n: j()}))
        own = fits.pop(name)
        aurocs = [a for n in tasks for a in task_aurocs(own[n], layers[n].nodes, tasks[n].values())]
        yield name, seconds(elapsed), np.mean(aurocs), np.mean(aurocs, where=unseen)
    sample = list(layers.values())[3::7] + list(layers.values())[:1]
    elapsed = sum(gensim_fit(bench, layer, NETWORK)[1]["seconds"] for layer in sample)
    yield f"gensim's training, {len(sample)} tissues", seconds(elapsed), None, None


def yeast_rows(bench: Bench) -> Iterator[Any]:
    files = {name: bench.data(f"layers/yeast/{name}.txt.xz") for name in typed_data.YEAST}
    graph = wv.read_graph(files)
    labels = json.loads(
        gzip.decompress(bench.data("layers/yeast/IntAct-complex-labels.json.gz").read_bytes())
    )
    classes = class_matrix(
        {gene: own for gene, own in labels.items() if graph.find([gene])[0] >= 0}, graph
    )
    genes = np.flatnonzero(classes.any(axis=1))
    folds = [
        (genes[a], genes[b]) for a, b in KFold(FOLDS, shuffle=True, random_state=0).split(genes)
    ]
    cases = {"Multilayer": (graph, "multilayer"), "Their union": (graph, "node2vec")}
    cases |= {name: (graph.without_edges(graph.edge_types != name), "node2vec") for name in files}
    for name, (own, method) in cases.items():
        fits = (wv.embed(own, method=method, seed=seed, n_jobs=bench.threads) for seed in (1, 2, 3))
        scaled = (at_one_scale(fit.vectors) for fit in fits)
        yield (
            name,
            np.mean([split_scores(x, classes, *f)["macro_f1"] for x in scaled for f in folds]),
        )


def growth_rows(bench: Bench) -> Iterator[Any]:
    def graph(layers: int, nodes: int) -> wv.Graph:
        ends = np.random.default_rng(0).integers(nodes, size=(2, 4 * nodes * layers))
        return wv.Graph.from_edges(*ends, edge_types=np.arange(ends.shape[1]) % layers)

    options = {"seed": 1, "n_jobs": bench.threads}
    jobs = {
        "Walks across layers, 5,000 nodes": (
            5000,
            lambda g: wv.random_walks(g, switch=0.5, q=2, **options),
        ),
        "`multilayer`, 2,000 nodes": (2000, lambda g: wv.embed(g, method="multilayer", **options)),
        "`embed_layers`, 500 nodes": (500, lambda g: wv.embed_layers(g, **options)),
        "Links of all relations, 500 nodes": (
            500,
            lambda g: wv.evaluate.link_prediction(g, edge_type="all", splits=1, **options),
        ),
    }
    for name, (nodes, job) in jobs.items():
        few, many = (timed(partial(job, graph(n, nodes))) for n in (6, 60))
        yield name, seconds(few), times(many, few)


def run(bench: Bench) -> None:
    bench.table(
        ["Vectors", "Time", "AUROC, 503 tasks", "Those not used in tuning"], tissue_rows(bench)
    )
    bench.table(["Yeast complexes from", "Macro-F1"], yeast_rows(bench))
    bench.check(["Job", "6 layers", "60 layers"], growth_rows(bench))

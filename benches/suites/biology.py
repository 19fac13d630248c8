"""The other methods, and the tasks that judge them."""

from typing import Any

import networkx as nx
import numpy as np
import walkvec as wv
from walkvec import evaluate

from benches import graphs
from benches.harness import NETWORK, Bench, gensim_fit, seconds, times
from benches.tools.worker import timed

METHODS = {
    "node2vec, p=4": {"p": 4},
    "deepwalk": {"method": "deepwalk"},
    "deepwalk, softmax": {"method": "deepwalk", "objective": "softmax"},
    "line, first": {"method": "line", "order": "first"},
    "line, second": {"method": "line", "order": "second"},
    "line, both": {"method": "line"},
    "struc2vec": {"method": "struc2vec"},
    "factorization, all": {"method": "factorization"},
    "factorization, edges": {"method": "factorization", "pairs": "edges"},
}
LABELLED = {
    "PPI": (0.5, "macro_f1"),
    "Brazil airports": (0.8, "accuracy"),
    "USA airports": (0.8, "accuracy"),
}


def methods(bench: Bench) -> Any:
    loaded = {name: graphs.real(bench, name) for name in LABELLED}
    split = evaluate.split_edges(loaded["PPI"])
    for label, options in METHODS.items():
        options, scores, degree = options | {"seed": 1, "n_jobs": bench.threads}, [], []
        for name, (fraction, metric) in LABELLED.items():
            embedding, labels = wv.embed(loaded[name], **options), bench.data(graphs.LABELS[name])
            table = evaluate.node_classification(
                embedding, labels, graph=loaded[name], train_fraction=fraction
            )
            scores.append(table.loc["embedding", metric])
            degree.append(table.loc["degree", metric])
        auc = evaluate.link_auc(wv.embed(split.graph, **options).vectors, split)
        yield (
            label,
            seconds(timed(lambda o=options: wv.embed(loaded["PPI"], **o), 3)),
            auc,
            *scores,
        )
    baselines = {row["features"]: row["auc"] for row in evaluate.links.baseline_rows(split)}
    yield "degree alone", None, baselines["preferential attachment"], *degree


def twins(bridge: int) -> float:
    graph = nx.disjoint_union(nx.karate_club_graph(), nx.karate_club_graph())
    graph.add_edge(0, 34 + bridge)
    fits = [wv.embed(graph, method="struc2vec", seed=seed) for seed in range(10)]
    return float(
        np.mean(
            [
                (node + 34) % 68 in dict(fit.most_similar(node, top=3))
                for fit in fits
                for node in graph
            ]
        )
    )


def checks(bench: Bench) -> Any:
    yield "Karate twins among the 3 nearest, with the edge between twins", twins(0)
    yield "The same, with the edge between two unlike nodes", twins(2)
    for name in ("USA airports", "PPI"):
        graph = graphs.real(bench, name)
        gensim = gensim_fit(bench, graph, NETWORK)[1]["seconds"]
        ours = timed(lambda g=graph: wv.embed(g, method="struc2vec", n_jobs=bench.threads), 3)
        yield (
            f"struc2vec on {name}, over gensim's node2vec training",
            f"{seconds(ours)} / {seconds(gensim)} = {times(ours, gensim)}",
        )
    search = evaluate.tune(
        graph, labels=bench.data(graphs.LABELS["PPI"]), n_jobs=bench.threads
    ).search
    spent = search["embedding_seconds"].sum()
    yield (
        "Embedding time of a 5 x 5 search on PPI",
        f"{seconds(spent)}: {spent / gensim:.1f} gensim fits",
    )

    embedding, rng = wv.embed(graph, seed=1), np.random.default_rng(0)
    shuffled = rng.permutation(np.arange(len(graph)) % 2)
    yield (
        "Accuracy on PPI with two shuffled classes",
        evaluate.node_classification(embedding, shuffled).loc["embedding", "accuracy"],
    )
    random = wv.Graph.from_edges(*rng.integers(3000, size=(2, 30_000)))
    yield "Link AUC on a random graph", evaluate.link_prediction(random)["auc"].iloc[0]


def run(bench: Bench) -> None:
    header = ["Method", "Time on PPI", "PPI link AUC", "PPI macro-F1"]
    bench.table([*header, "Brazil accuracy", "USA accuracy"], methods(bench))
    bench.check(["Check", "Result"], checks(bench))

"""Graph to embedding on networks, beside gensim's training alone."""

from typing import Any

import numpy as np
from walkvec.evaluate import link_auc, split_edges
from walkvec.evaluate.classification import class_matrix

from benches import graphs
from benches.harness import NETWORK, Bench, class_score, gensim_fit, seconds, times

CASES = {
    "PPI": {"p": 4, "q": 1},
    "BlogCatalog": {"p": 0.25, "q": 0.25},
    "CAIDA": {"p": 0.5, "q": 2, "num_walks": 2},
}


def rows(bench: Bench) -> Any:
    for name, options in CASES.items():
        graph, walking, output = graphs.real(bench, name), NETWORK | options, bench.file(".npy")
        if name in graphs.LABELS:
            metric, score, truth = (
                "macro-F1",
                class_score,
                class_matrix(bench.data(graphs.LABELS[name]), graph),
            )
        else:
            metric, score, truth = "link AUC", link_auc, split_edges(graph)
            graph = truth.graph
        runs = 1 if len(graph) > 10**5 else 5
        ours = bench.run(
            "walkvec", "embed", graph=bench.stored(graph), output=output, runs=runs, **walking
        )
        found, theirs = gensim_fit(bench, graph, walking)
        for tool, result, (vectors, context) in (
            (f"walkvec, {ours['trainer']}", ours, np.load(output)),
            ("gensim", theirs, (found.vectors, found.context)),
        ):
            ratio = times(theirs["seconds"], ours["seconds"]) if result is ours else None
            scores = [f"{score(features, truth):.4f}" for features in (vectors, vectors + context)]
            yield (
                name,
                tool,
                seconds(result["seconds"]),
                ratio,
                result["megabytes"],
                metric,
                *scores,
            )


def run(bench: Bench) -> None:
    bench.table(["Graph", "Tool", "Time", "Ratio", "Peak MB", "Score", "W", "W + W'"], rows(bench))

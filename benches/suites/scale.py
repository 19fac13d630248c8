"""A generated power-law graph of 2 million nodes and 20 million edges, from its edge arrays."""

from typing import Any

import numpy as np

from benches import graphs
from benches.harness import Bench, seconds


def rows(bench: Bench) -> Any:
    np.save(edges := bench.file(".npy"), graphs.power_law_edges(2_000_000, 20_000_000))
    for label, task, walks in (
        ("Streamed walks", "walk", 1),
        ("Streamed walks", "walk", 10),
        ("Embedding", "embed", 1),
    ):
        result = bench.run("walkvec", "large", edges=edges, task=task, p=0.5, q=2, num_walks=walks)
        yield label, walks, seconds(result["seconds"]), result["megabytes"]
    np.save(edges, graphs.power_law_edges(20_000, 200_000))
    for walks in (2, 20):
        result = bench.run(
            "walkvec", "large", edges=edges, task="embed", p=0.5, q=2, num_walks=walks
        )
        yield (
            "Embedding, a hundredth of the graph",
            walks,
            seconds(result["seconds"]),
            result["megabytes"],
        )


def run(bench: Bench) -> None:
    bench.table(["Job", "Walks a node", "Time", "Peak MB"], rows(bench))

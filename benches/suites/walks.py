"""Walks on large networks, beside every peer."""

from typing import Any

from benches import graphs
from benches.harness import NETWORK, Bench, times

BIASES = (1, 1), (0.25, 0.25), (0.5, 2), (4, 1)
SAMPLE = 10_000


def rows(bench: Bench) -> Any:
    for name in ("BlogCatalog", "CAIDA"):
        plain = graphs.real(bench, name)
        for graph, label in (
            (plain, name),
            (graphs.with_random_weights(plain), f"{name}, weighted"),
        ):
            for p, q in BIASES:
                job = {"graph": bench.stored(graph), "p": p, "q": q} | NETWORK
                ours = bench.run("walkvec", "walks", runs=3 if len(graph) > 10**5 else 9, **job)
                sample = 10 * SAMPLE if (p, q) == (1, 1) and graph is plain else SAMPLE
                peers = [
                    bench.run(tool, "walks", sample=sample, **job)
                    for tool in ("ensmallen", "fastnode2vec")
                ]
                speeds = [result["ns_per_step"] for result in peers]
                slow = None
                if (p, q) == (0.5, 2):  # PecanPy is far behind and slow to run, so it runs once
                    short = {"num_walks": 1, "walk_length": 2 + 10**6 // len(graph)}
                    slow = bench.run("pecanpy", "walks", **job | short)["ns_per_step"]
                fastest = min(speeds + [slow] * (slow is not None))
                yield (
                    label,
                    f"{p}, {q}",
                    ours["ns_per_step"],
                    *speeds,
                    slow,
                    times(fastest, ours["ns_per_step"]),
                )


def run(bench: Bench) -> None:
    header = ["ns per step", "p, q", "walkvec", "ensmallen", "fastnode2vec", "PecanPy"]
    bench.table([*header, "Against the fastest"], rows(bench))

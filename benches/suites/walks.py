"""Walks on large networks, beside every peer."""

from typing import Any

from benches import graphs
from benches.harness import NETWORK, QUICK_WALKERS, Bench, times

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
                peers = bench.step_times(QUICK_WALKERS, sample=sample, **job)
                if (p, q) == (0.5, 2):  # PecanPy is far behind and slow to run, so it runs once
                    short = {"num_walks": 1, "walk_length": 2 + 10**6 // len(graph)}
                    peers |= bench.step_times(["pecanpy"], **job | short)
                yield (
                    label,
                    f"{p}, {q}",
                    ours["ns_per_step"],
                    *map(peers.get, (*QUICK_WALKERS, "pecanpy")),
                    times(min(peers.values()), ours["ns_per_step"]),
                )


def run(bench: Bench) -> None:
    header = ["ns per step", "p, q", "walkvec", "ensmallen", "fastnode2vec", "PecanPy"]
    bench.table([*header, "Against the fastest"], rows(bench))

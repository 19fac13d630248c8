"""walkvec's samplers: against the memory's limit, on more threads, and around the table limit."""

import subprocess
from typing import Any

import numpy as np
import walkvec as wv
from walkvec.walks.model import WalkModel
from walkvec.walks.walker import sampler_plan

from benches import graphs
from benches.harness import ROOT, Bench, seconds, times
from benches.tools.worker import timed


def read_limits(threads: int, size: int) -> list[float]:
    """Nanoseconds for each random read, with prefetching and without."""
    command = ["cargo", "bench", "-q", "--bench", "random_reads", "--", str(threads), str(size)]
    printed = subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout
    return list(map(float, printed.split()[1:]))


def step_rows(bench: Bench) -> Any:
    large = wv.Graph.from_edges(*graphs.power_law_edges(2_000_000, 20_000_000))
    nki, blog, caida = (graphs.real(bench, name) for name in ("NKI 1", "BlogCatalog", "CAIDA"))
    cases = [("NKI 1", nki, 0.1, 1.6)]
    for name, graph in (("BlogCatalog", blog), ("CAIDA", caida), ("Power law, 2 million", large)):
        cases += [(name, graph, 1, 1), (name, graph, 0.25, 0.25), (name, graph, 0.5, 2)]
    for name, graph, p, q in cases:
        walker, size = wv.Walker(graph, p=p, q=q), sampler_plan(graph, WalkModel(p=p, q=q))[1]
        options = {"starts": np.arange(100_000) * 7919 % len(graph), "num_walks": 1}
        one, many = (
            timed(lambda n=threads, w=walker, o=options: w.walks(n_jobs=n, **o), 7)
            for threads in (1, bench.threads)
        )
        limits = read_limits(bench.threads, size)
        yield (
            name,
            f"{p}, {q}",
            walker.strategy,
            size / 1e6,
            many * 1e9 / (79 * 100_000),
            *limits,
            times(one, many),
        )


def limit_rows(bench: Bench) -> Any:
    for regions in (100, 200, 260, 330, 420):
        graph = wv.datasets.synthetic_connectome(regions=regions)
        elapsed = [
            timed(
                lambda s=strategy, g=graph: wv.random_walks(
                    g, preset="connectome", strategy=s, n_jobs=bench.threads
                ),
                9,
            )
            for strategy in ("alias", "rejection")
        ]
        yield (
            regions,
            int((graph.degrees**2).sum()) / 1e6,
            *map(seconds, elapsed),
            sampler_plan(graph, WalkModel(p=0.1, q=1.6))[0],
        )


def extreme_rows(bench: Bench) -> Any:
    star = wv.Graph.from_edges(np.zeros(50_000, int), np.arange(1, 50_001))
    cases = {"Star, 50,000 leaves": star, "Complete, 1,000 nodes": wv.Graph(1 - np.eye(1000))}
    for name, graph in (cases | {"BlogCatalog": graphs.real(bench, "BlogCatalog")}).items():
        walks = -(-50_000 // len(graph))
        elapsed = [
            timed(
                lambda g=graph, p=p, q=q, n=walks: wv.random_walks(
                    g, p=p, q=q, num_walks=n, n_jobs=bench.threads
                ),
                3,
            )
            for p, q in ((1e10, 1e10), (1, 1e10), (1, 1e-10), (1e-10, 1))
        ]
        yield name, *(value * 1e9 / (79 * walks * len(graph)) for value in elapsed)


def run(bench: Bench) -> None:
    header = ["Graph", "p, q", "Sampler", "MB", "ns per step", "ns per random read", "unprefetched"]
    bench.table([*header, f"{bench.threads} threads against 1"], step_rows(bench))
    bench.table(
        ["Synthetic regions", "Million slots", "Alias", "Rejection", "auto takes"],
        limit_rows(bench),
    )
    bench.table(
        ["ns per step at p, q", "1e10, 1e10", "1, 1e10", "1, 1e-10", "1e-10, 1"],
        extreme_rows(bench),
    )

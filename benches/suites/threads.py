"""Scaling from one thread to `--threads`, beside gensim's."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import walkvec as wv

from benches import graphs
from benches.harness import NETWORK, Bench, class_score, gensim_fit, seconds, times
from benches.tools.worker import timed


def rows(counts: list[int]) -> Iterator[Any]:
    large, medium = (wv.Graph.from_edges(*graphs.power_law_edges(n, 10 * n)) for n in (10**5, 4000))
    walker, brain = wv.Walker(large, p=0.5, q=2), wv.datasets.synthetic_connectome()
    scans = np.array(
        [wv.datasets.synthetic_connectome(regions=100, seed=seed).to_numpy() for seed in range(500)]
    )
    jobs = {
        "Biased walks, 100,000 nodes": lambda n: walker.walks(num_walks=5, n_jobs=n),
        "ProNE of the same": lambda n: wv.embed(large, method="prone", n_jobs=n),
        "Embedding on counts, 4,000 nodes": lambda n: wv.embed(medium, n_jobs=n),
        "One connectome, 200 regions": lambda n: wv.embed(brain, preset="connectome", n_jobs=n),
        "A cohort of 500, 100 regions": lambda n: wv.embed_cohort(scans, n_jobs=n),
    }
    for name, job in jobs.items():
        one, *more = (timed(lambda j=job, n=count: j(n), 3) for count in counts)
        yield name, seconds(one), *(times(one, elapsed) for elapsed in more)


def stream_rows(bench: Bench) -> Iterator[Any]:
    for name, walking in (("BlogCatalog", NETWORK), (graphs.LARGE, NETWORK | {"num_walks": 3})):
        graph, classes = graphs.labelled(bench, name)
        stored = bench.stored(graph)
        one, alone = bench.embed(stored, threads=1, **walking)
        many, vectors = bench.embed(stored, runs=3, **walking)
        assert np.array_equal(alone, vectors)
        theirs, gensim = gensim_fit(bench, graph, walking)
        yield (
            name,
            seconds(one),
            f"{seconds(many)}: {times(one, many)}",
            f"{seconds(gensim['seconds'])}: {times(gensim['seconds'], many)}",
            class_score(vectors, classes),
            class_score(theirs.vectors, classes),
        )


def run(bench: Bench) -> None:
    header = ["Stream", "1 core", f"{bench.threads} cores", f"gensim on {bench.threads}"]
    bench.table([*header, "Macro-F1", "gensim's"], stream_rows(bench))
    counts = sorted({1, 2, 4, bench.threads})
    bench.table(["Job", "1 thread", *map(str, counts[1:])], rows(counts))

"""Scaling from one thread to `--threads`, on generated graphs."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import walkvec as wv

from benches import graphs
from benches.harness import Bench, seconds, times
from benches.tools.worker import timed


def rows(counts: list[int]) -> Iterator[Any]:
    large, medium = (wv.Graph.from_edges(*graphs.power_law_edges(n, 10 * n)) for n in (10**5, 4000))
    walker, brain = wv.Walker(large, p=0.5, q=2), wv.datasets.synthetic_connectome()
    scans = np.array(
        [wv.datasets.synthetic_connectome(regions=100, seed=seed).to_numpy() for seed in range(500)]
    )
    jobs = {
        "Biased walks, 100,000 nodes": lambda n: walker.walks(num_walks=5, n_jobs=n),
        "Streamed embedding of the same": lambda n: wv.embed(large, num_walks=1, n_jobs=n),
        "Embedding on counts, 4,000 nodes": lambda n: wv.embed(medium, n_jobs=n),
        "One connectome, 200 regions": lambda n: wv.embed(brain, preset="connectome", n_jobs=n),
        "A cohort of 500, 100 regions": lambda n: wv.embed_cohort(scans, n_jobs=n),
    }
    for name, job in jobs.items():
        one, *more = (timed(lambda j=job, n=count: j(n), 3) for count in counts)
        yield name, seconds(one), *(times(one, elapsed) for elapsed in more)


def run(bench: Bench) -> None:
    counts = [2**power for power in range(bench.threads.bit_length())]
    bench.table(["Job", "1 thread", *map(str, counts[1:])], rows(counts))

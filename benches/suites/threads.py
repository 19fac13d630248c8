"""Scaling from one thread to `--threads`, beside gensim's."""

import time
from collections import Counter
from collections.abc import Iterator
from typing import Any
from unittest.mock import patch

import numpy as np
import walkvec as wv
from walkvec.training import stream
from walkvec.training.start import fill_start
from walkvec.training.steps import Worker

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
    for name, walking in (("BlogCatalog", NETWORK), (graphs.LARGE, NETWORK | {"num_walks": 1})):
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


def serial_rows(bench: Bench) -> Iterator[Any]:
    """On one core, the time of the steps that lies outside the tasks which workers would share."""
    spent: Counter[str] = Counter()

    def clocked(name: str, function: Any) -> Any:
        def call(*arguments: Any) -> Any:
            started = time.perf_counter()
            try:
                return function(*arguments)
            finally:
                spent[name] += time.perf_counter() - started

        return call

    def train(source: Any, schedule: Any, run: Any, team: Any, map_: Any, advance: Any) -> Any:
        with patch.object(
            stream, "fill_start", clocked("start", lambda *a: fill_start(*a[:-1], map_))
        ):
            return clocked("all", usual)(
                source, schedule, run, team, clocked("threads", map_), advance
            )

    usual = stream._train
    for name, walks in (("BlogCatalog", 10), (graphs.LARGE, 1)):
        graph = graphs.labelled(bench, name)[0]
        spent.clear()
        with (
            patch.object(stream, "_train", train),
            patch.object(Worker, "__call__", clocked("processes", Worker.__call__)),
        ):
            wv.embed(graph, num_walks=walks, seed=1, n_jobs=1)
        steps = spent["all"] - spent["start"]
        parts = spent["processes"], spent["threads"], steps - spent["processes"] - spent["threads"]
        yield name, *(f"{part / steps:.1%}" for part in parts)


def run(bench: Bench) -> None:
    header = ["Stream", "1 core", f"{bench.threads} cores", f"gensim on {bench.threads}"]
    bench.table([*header, "Macro-F1", "gensim's"], stream_rows(bench))
    header = ["A step's time on", "In workers' tasks", "In threads' Rust calls", "Serial"]
    bench.check(header, serial_rows(bench))
    counts = sorted({count for count in (1, 2, 4, bench.threads) if count <= bench.threads})
    bench.table(["Job", "1 thread", *map(str, counts[1:])], rows(counts))

"""The stream on a GPU, beside the same fit on `--threads` cores."""

from collections.abc import Iterator
from typing import Any

from benches import graphs
from benches.harness import Bench, class_score, seconds, times


def rows(bench: Bench) -> Iterator[Any]:
    for name in ("BlogCatalog", graphs.LARGE):
        graph, classes = graphs.labelled(bench, name)
        stored = bench.stored(graph)
        (on_cores, ours), (on_gpu, theirs) = (
            bench.embed(stored, **options) for options in ({}, {"device": "cuda", "runs": 3})
        )
        scores = (class_score(vectors, classes) for vectors in (ours, theirs))
        yield name, seconds(on_cores), seconds(on_gpu), times(on_cores, on_gpu), *scores


def run(bench: Bench) -> None:
    header = ["Graph", f"{bench.threads} cores", "GPU", "Ratio", "Macro-F1", "On the GPU"]
    bench.table(header, rows(bench))

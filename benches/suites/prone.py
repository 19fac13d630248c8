"""ProNE, beside the tools that people in a hurry pick."""

from collections.abc import Iterator
from typing import Any

from benches import graphs
from benches.harness import Bench, class_score, seconds, times

TOOLS = {"walkvec": {"method": "prone"}, "nodevectors": {}, "pycleora": {}}


def rows(bench: Bench) -> Iterator[Any]:
    for name, runs in (("BlogCatalog", 3), (graphs.LARGE, 1)):
        graph, classes = graphs.labelled(bench, name)
        stored = bench.stored(graph)
        found = {tool: bench.embed(stored, tool, runs=runs, **own) for tool, own in TOOLS.items()}
        for tool, (elapsed, vectors) in found.items():
            ratio = None if tool == "walkvec" else times(elapsed, found["walkvec"][0])
            yield name, tool, seconds(elapsed), ratio, class_score(vectors, classes)


def run(bench: Bench) -> None:
    bench.table(["Graph", "Tool", "Time", "walkvec is faster by", "Macro-F1"], rows(bench))

"""A text edge list to a graph."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from benches import graphs
from benches.harness import Bench, seconds, times


def edge_file(bench: Bench, edges: int, ids: int, numeric: bool) -> str:
    ends = [pa.array(row) for row in graphs.power_law_edges(ids, edges)]
    if not numeric:
        ends = [pc.binary_join_element_wise("ENSP", end.cast(pa.string()), "") for end in ends]
    options = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    csv.write_csv(pa.table(ends, names=["a", "b"]), path := bench.file(".edg"), options)
    return path


def peer_rows(bench: Bench) -> Any:
    for ids, numeric in (("numbers", True), ("strings", False)):
        path = edge_file(bench, 10**7, 10**6, numeric)
        results = {"walkvec": bench.run("walkvec", "read", path=path)}
        results["ensmallen"] = bench.run("ensmallen", "read", path=path, numeric=numeric)
        results |= {} if numeric else {"PecanPy": bench.run("pecanpy", "read", path=path)}
        for tool, result in results.items():
            ratio = (
                None
                if tool == "walkvec"
                else times(result["seconds"], results["walkvec"]["seconds"])
            )
            yield ids, tool, seconds(result["seconds"]), ratio, result["megabytes"]


def growth_rows(bench: Bench) -> Any:
    for ids, numeric in (("numbers", True), ("strings", False)):
        small, longer, larger = (
            bench.run("walkvec", "read", path=edge_file(bench, *size, numeric), runs=5)["seconds"]
            for size in ((10**6, 10**5), (10**7, 10**5), (10**7, 10**6))
        )
        yield ids, seconds(small), times(longer, small), times(larger, small)


def run(bench: Bench) -> None:
    header = ["10 million edges, ids as", "Tool", "Time", "walkvec is faster by", "Peak MB"]
    bench.table(header, peer_rows(bench))
    header = ["Ids as", "A million edges", "Ten times the rows", "Ten times the rows and the ids"]
    bench.check(header, growth_rows(bench))

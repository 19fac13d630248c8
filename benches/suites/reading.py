"""A text edge list to a graph."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from benches import graphs
from benches.harness import Bench, seconds, times


def edge_file(bench: Bench, edges: int, numeric: bool) -> str:
    ends = [pa.array(row) for row in graphs.power_law_edges(edges // 10, edges)]
    if not numeric:
        ends = [pc.binary_join_element_wise("ENSP", end.cast(pa.string()), "") for end in ends]
    options = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    csv.write_csv(pa.table(ends, names=["a", "b"]), path := bench.file(".edg"), options)
    return path


def rows(bench: Bench) -> Any:
    for numeric in (True, False):
        ids = "numbers" if numeric else "strings"
        small = bench.run("walkvec", "read", path=edge_file(bench, 10**6, numeric), runs=5)
        yield ids, 10**6, "walkvec", seconds(small["seconds"]), None, small["megabytes"]
        path = edge_file(bench, 10**7, numeric)
        results = {"walkvec": bench.run("walkvec", "read", path=path)}
        results["ensmallen"] = bench.run("ensmallen", "read", path=path, numeric=numeric)
        results |= {} if numeric else {"PecanPy": bench.run("pecanpy", "read", path=path)}
        for tool, result in results.items():
            ours = results["walkvec"]["seconds"]
            ratio = f"{times(ours, small['seconds'])} the smaller file" if tool == "walkvec" else f"{times(result['seconds'], ours)} walkvec"
            yield ids, 10**7, tool, seconds(result["seconds"]), ratio, result["megabytes"]


def run(bench: Bench) -> None:
    bench.table(["Ids", "Edges", "Tool", "Time", "Ratio", "Peak MB"], rows(bench))

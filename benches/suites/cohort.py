"""Cohorts: speed, identification, growth, and the error rate of the group test."""

from typing import Any

import numpy as np
import walkvec as wv

from benches.harness import CONNECTOME, Bench, figure, seconds, times


def swu4(bench: Bench) -> Any:
    stack = bench.data("connectomes/swu4/swu4.npz")
    runs = [
        bench.run("walkvec", "cohort", source=stack, seed=seed, identify=True) for seed in (1, 2, 3)
    ]
    ours = float(np.median([run["seconds"] for run in runs]))
    cepy = 455 * bench.run("cepy", "pipeline", stack=stack, scans=3, **CONNECTOME)["seconds"]
    yield (
        "SWU4, 454 scans: walkvec",
        f"{seconds(ours)}, {max(run['megabytes'] for run in runs):.0f} MB",
    )
    yield "cepy, scaled up from 3 scans", f"{seconds(cepy)}: {times(cepy, ours)}"
    yield "SWU4 identification, mean of 3 seeds", np.mean([run["embedding"] for run in runs])
    yield "The same on the raw edges", runs[0]["raw edges"]

    folder = bench.data("connectomes/mice")
    mice = wv.embed_cohort(folder / "edgelists", phenotypes=folder / "participants.csv", seed=1)
    matrices, rng = mice.matrices(), np.random.default_rng(0)
    mice.matrices = lambda: matrices[:, :, :1]  # only the embedding's test is scored
    shuffles = [
        mice.compare(rng.permutation(mice.column("genotype")), permutations=199, seed=seed)
        for seed in range(1000)
    ]
    yield (
        "Mice, 1,000 shuffles of genotype: any region at corrected p <= 0.05",
        np.mean([table["p_corrected"].min() <= 0.05 + 1e-9 for table in shuffles]),
    )
    yield (
        "The same: regions at uncorrected p <= 0.05",
        np.mean([table["p"] <= 0.05 + 1e-9 for table in shuffles]),
    )


def growth(bench: Bench) -> Any:
    made = 0
    for size in (500, 5000):
        for number in range(made, made := size):
            matrix = wv.datasets.synthetic_connectome(regions=68, seed=number).to_numpy()
            (bench.scratch / "scans").mkdir(exist_ok=True)
            np.savetxt(bench.scratch / f"scans/sub-{number}.csv", matrix, "%d", ",")
        result = bench.run("walkvec", "cohort", source=bench.scratch / "scans")
        yield (
            size,
            seconds(result["seconds"]),
            figure(1000 * result["seconds"] / size),
            result["megabytes"],
            result["result_megabytes"],
        )


def run(bench: Bench) -> None:
    bench.table(["Measure", "Result"], swu4(bench))
    bench.table(
        ["Synthetic scans in CSV files", "Time", "ms a scan", "Peak MB", "MB of results"],
        growth(bench),
    )

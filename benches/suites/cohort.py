"""Cohorts: speed, identification, whole studies in one command, and growth."""

from itertools import chain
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
    plain = wv.embed_cohort(stack, seed=1).identify()["unwhitened"]
    yield "Without whitening, seed 1: embedding; raw edges", "; ".join(map(figure, plain))


def studies(bench: Bench) -> Any:
    ms, kki, mice = (bench.data(f"connectomes/{name}") for name in ("ms", "kki", "mice"))
    commands = {
        "Multiple sclerosis, 143 scans": (
            "comparison, prediction, coupling and its test, map, report",
            [ms / "ms.npz", "--key", "sc", "--phenotypes", ms / "participants.tsv"],
            ["--by", "group", "--predict", "group", "--map-function"],
            ["--fc", ms / "ms.npz", "--fc-key", "fc"],
        ),
        "KKI, 42 scans": (
            "identification, paired test, prediction of age and sex, report",
            [kki / "KKI2009_{subject}_{session}_*", "--id-column", "SubjectID"],
            ["--phenotypes", kki / "kki42_subjectinformation.csv"],
            ["--by", "session", "--paired", "--predict", "age,sex"],
        ),
        "Mice, 32 scans": (
            "comparison and prediction of genotype, adjusted for sex, report",
            [mice / "edgelists", "--phenotypes", mice / "participants.csv"],
            ["--by", "genotype", "--predict", "genotype", "--covariates", "sex"],
        ),
    }
    for name, (analyses, *parts) in commands.items():
        output = ["-o", bench.file(""), "--report", bench.file(".html"), "-j", bench.threads]
        result = bench.command("cohort", *chain(*parts), *output, "--seed", 1)
        yield name, analyses, seconds(result["process_seconds"]), result["megabytes"]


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
    bench.table(["One command", "Analyses", "Time", "Peak MB"], studies(bench))
    bench.check(
        ["Synthetic scans in CSV files", "Time", "ms a scan", "Peak MB", "MB of results"],
        growth(bench),
    )

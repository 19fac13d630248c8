"""The adapters, beside the libraries that they stand in for and the native calls."""

import subprocess
import sys
from collections import deque
from typing import Any

import numpy as np
import walkvec as wv

from benches import graphs
from benches.harness import ROOT, Bench, seconds, times
from benches.suites.connectome import pearson
from benches.tools.worker import timed

IMPORT = (
    "import time, numpy; t = time.perf_counter(); import walkvec; print(time.perf_counter() - t)"
)


def cepy_rows(bench: Bench) -> Any:
    theirs = bench.run("cepy", "cepy_script")
    yield "cepy", seconds(theirs["seconds"]), None, seconds(theirs["process_seconds"]), None
    for name, options in (("walkvec, CBOW", {}), ("walkvec, sg=1", {"word2vec_kws": {"sg": 1}})):
        runs = [bench.run("walkvec", "cepy_script", **options) for _ in range(3)]
        fit, whole = (
            float(np.median([run[key] for run in runs])) for key in ("seconds", "process_seconds")
        )
        yield (
            name,
            seconds(fit),
            times(theirs["seconds"], fit),
            seconds(whole),
            times(theirs["process_seconds"], whole),
        )


def permutation_rows(bench: Bench) -> Any:
    """On the second person, since the first one's cosines helped to choose CBOW's constants."""
    graph, files = bench.data(graphs.FILES["NKI 2"]), [bench.file(".npy") for _ in range(2)]
    for permutations in (10, 100):
        theirs, ours = (
            bench.run(tool, "permutations", graph=graph, output=file, permutations=permutations)
            for tool, file in zip(("cepy", "walkvec"), files, strict=True)
        )
        elapsed = theirs["seconds"], ours["seconds"]
        yield permutations, *map(seconds, elapsed), times(*elapsed), pearson(*map(np.load, files))


def other_rows(bench: Bench) -> Any:
    imports = [float(subprocess.check_output([sys.executable, "-c", IMPORT])) for _ in range(15)]
    yield "`import walkvec`, beyond numpy", seconds(float(np.median(imports)))
    ppi, options = graphs.real(bench, "PPI"), {"p": 4, "seed": 1, "n_jobs": bench.threads}
    native = timed(lambda: wv.embed(ppi, **options), 5)
    yield (
        "`sklearn.Node2Vec` on PPI, over `embed`",
        times(timed(lambda: wv.sklearn.Node2Vec(**options).fit_transform(ppi), 5), native),
    )
    corpus = wv.gensim.WalkCorpus(ppi, **options)
    yield (
        "`WalkCorpus` on PPI, ns per word",
        timed(lambda: deque(corpus, 0), 5) * 1e9 / (80 * len(corpus)),
    )


def torch_rows(bench: Bench, python: Any) -> Any:
    for name in ("BlogCatalog", "CAIDA"):
        stored = bench.stored(graphs.real(bench, name))
        for batch, p, q in ((200_000, 1, 1), (100_000, 1, 1), (200_000, 0.5, 2), (128, 0.5, 2)):
            found = bench.run("torch", "walks", python=python, graph=stored, p=p, q=q, batch=batch)
            ratios = (
                times(found["adapter"], found["native"]),
                times(found["torch_cluster"], found["adapter"]),
            )
            yield name, f"{p}, {q}", batch, seconds(found["adapter"]), *ratios


def run(bench: Bench) -> None:
    bench.data("cepy")
    bench.table(
        ["cepy's README script", "fit", "Ratio", "Whole process", "Ratio"], cepy_rows(bench)
    )
    header = ["Permutations", "cepy", "walkvec", "Ratio", "Pearson of the cosines"]
    bench.table(header, permutation_rows(bench))
    bench.check(["Measure", "Result"], other_rows(bench))
    if (python := ROOT / ".envs/torch/bin/python").exists():
        header = ["Graph", "p, q", "Walks in a batch", "walkvec.torch", "Over the native call"]
        bench.table([*header, "Faster than torch_cluster by"], torch_rows(bench, python))
    else:
        print("No torch table: `make test-torch` makes its environment.")

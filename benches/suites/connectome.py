"""One connectome: speed, memory and quality beside every peer."""

from typing import Any

import numpy as np
import walkvec as wv
from walkvec.analysis import structure_function

from benches import graphs
from benches.harness import (
    CONNECTOME,
    ROOT,
    Bench,
    UnsupportedProcessor,
    gensim_fit,
    seconds,
    times,
)

REFERENCES = {
    "NKI 1": ("nki_sub1", "nki/sub1_fc_matrix.npz"),
    "NKI 2": ("nki_sub2", "nki/sub2_fc_matrix.npz"),
    "ENIGMA 68": ("enigma", "enigma/funcMatrix_ctx.csv"),
    "ENIGMA 100": ("enigma_schaefer_100", "enigma/funcMatrix_ctx_schaefer_100.csv"),
    "ENIGMA 400": ("enigma_schaefer_400", "enigma/funcMatrix_ctx_schaefer_400.csv"),
}


def pearson(first: np.ndarray, second: np.ndarray) -> float:
    pairs = np.triu_indices(len(first), 1)
    return float(np.corrcoef(first[pairs], second[pairs])[0, 1])


def sgns_loss(walks: np.ndarray, vectors: np.ndarray, context: np.ndarray) -> float:
    counts = np.zeros((len(vectors), len(vectors)))
    for distance in (1, 2, 3):
        np.add.at(counts, (walks[:, :-distance], walks[:, distance:]), (4 - distance) / 3)
    counts += counts.T
    frequency, scores = counts.sum(axis=1), vectors @ context.T
    noise = 5 * np.outer(frequency, frequency**0.75) / (frequency**0.75).sum()
    return float(
        (counts * np.logaddexp(0, -scores) + noise * np.logaddexp(0, scores)).sum() / counts.sum()
    )


def draw(jobs: dict[str, dict[str, float]]) -> None:
    figure = wv.plot.new_figure(9, 2.6)
    for ax, (job, results) in zip(figure.subplots(1, 2, sharex=True), jobs.items(), strict=True):
        names = sorted(results, key=results.get, reverse=True)
        values = [results[name] for name in names]
        ax.hlines(names, 1e-3, values, color="0.85", zorder=0)
        ax.scatter(
            values, names, color=["#d55e00" if name == "walkvec" else "#0072b2" for name in names]
        )
        for name, value in zip(names, values, strict=True):
            ax.annotate(seconds(value), (value, name), (7, -3), textcoords="offset points")
        ax.set(xscale="log", xlim=(2e-3, 600), xlabel="seconds (log scale)", title=job)
        ax.margins(y=0.15)
        ax.spines[["top", "right"]].set_visible(False)
    wv.plot.save_figure(figure, ROOT / "docs/img/connectome.png")


def ensmallen(bench: Bench, job: str, **arguments: Any) -> dict[str, Any]:
    """Its row, where its wheel can make weighted walks."""
    try:
        return {"ensmallen": bench.run("ensmallen", job, **arguments)}
    except UnsupportedProcessor as error:
        print(f"Left out: {error}.\n")
        return {}


def speed(bench: Bench, path: Any) -> None:
    graph = wv.read_graph(path)
    stored, outputs = (
        bench.stored(graph),
        {name: bench.file(".npy") for name in ("walkvec", "cepy")},
    )
    cepy = bench.run("cepy", "embed", graph=stored, output=outputs["cepy"], **CONNECTOME)
    walks = {
        "walkvec": bench.run("walkvec", "walks", graph=stored, dense=True, runs=41, **CONNECTOME),
        **ensmallen(bench, "walks", graph=stored, **CONNECTOME),
        "fastnode2vec": bench.run("fastnode2vec", "walks", graph=stored, **CONNECTOME),
        "PecanPy": bench.run("pecanpy", "walks", graph=stored, tables=True, **CONNECTOME),
        "cepy": cepy | {"seconds": cepy["walk_seconds"]},
    }
    shape = {"window": 3, "dimensions": 30} | CONNECTOME
    fits = {
        "walkvec": bench.run(
            "walkvec",
            "embed",
            graph=stored,
            output=outputs["walkvec"],
            dense=True,
            runs=41,
            **shape,
        ),
        **ensmallen(bench, "embed", graph=stored, output=bench.file(".npy"), **shape),
        "cepy": cepy,
    }
    tables = {name: np.load(output) for name, output in outputs.items()}
    for name, options in (("gensim", {}), ("gensim, sample=0", {"sample": 0})):
        found, fits[name] = gensim_fit(
            bench, graph, CONNECTOME, in_memory=True, vector_size=30, window=3, **options
        )
        tables[name] = found.vectors, found.context
    same_walks = wv.random_walks(graph, seed=1, **CONNECTOME)
    losses = {
        name: f"{sgns_loss(same_walks, *table):.4f}"
        for name, table in tables.items()
        if name != "cepy"  # its scores are not W W'
    }
    process = bench.command(
        "embed", path, "-o", bench.file(".npz"), "--preset", "connectome", "--seed", 1, runs=9
    )
    processes = {
        name: r | {"seconds": r["process_seconds"]}
        for name, r in (("walkvec", process), ("cepy", cepy))
    }

    jobs = {"Matrix to walks": walks, "Matrix to embedding": fits, "Whole process": processes}
    bench.table(
        ["Job", "Tool", "Time", "walkvec is faster by", "Peak MB", "SGNS loss"],
        [
            [
                job,
                tool,
                seconds(result["seconds"]),
                None
                if tool == "walkvec"
                else times(result["seconds"], results["walkvec"]["seconds"]),
                result["megabytes"],
                losses.get(tool) if results is fits else None,
            ]
            for job, results in jobs.items()
            for tool, result in results.items()
        ],
    )
    if bench.writing:
        draw({job: {tool: r["seconds"] for tool, r in jobs[job].items()} for job in list(jobs)[:2]})


def sizes(bench: Bench) -> Any:
    for name in ("ENIGMA 68", "ENIGMA 400", "Hagmann 998"):
        stored = bench.stored(graphs.real(bench, name))
        ours = bench.run(
            "walkvec",
            "embed",
            graph=stored,
            output=bench.file(".npy"),
            dense=True,
            runs=9,
            preset="connectome",
        )["seconds"]
        cepy = bench.run("cepy", "extrapolated", graph=stored, **CONNECTOME)["seconds"]
        yield name, seconds(ours), seconds(cepy), times(cepy, ours)


def quality(bench: Bench) -> Any:
    from scipy.stats import spearmanr
    from walkvec.analysis.matrices import functional_matrix

    references, rows = np.load(bench.data("cepy/cosine_reference.npz")), []
    for name, (key, fc_file) in REFERENCES.items():
        graph, cepy = graphs.real(bench, name), references[key].astype(float)
        first, second = (wv.embed(graph, preset="connectome", seed=seed) for seed in (1, 2))
        fc, direct = (
            functional_matrix(bench.data(f"connectomes/{fc_file}"), first),
            np.triu(graph.to_numpy(), 1) > 0,
        )
        coupling = structure_function(first, graph, fc).iloc[0]
        similar = [pearson(first.similarity(), other) for other in (second.similarity(), cepy)]
        rows.append(
            [
                *similar,
                coupling["embedding"],
                spearmanr(cepy[direct], fc[direct])[0],
                coupling["raw_edges"],
            ]
        )
        yield name, *rows[-1]
    yield "Mean", *np.mean(rows, axis=0)


def run(bench: Bench) -> None:
    if bench.data_folder is None:
        print("WALKVEC_DATA is not set, so this runs on cepy's own example matrix.\n")
        bench.run("cepy", "example", output=(path := bench.file(".npz")))
        speed(bench, path)
        return
    speed(bench, bench.data(graphs.FILES["NKI 1"]))
    bench.table(["Connectome", "walkvec", "cepy, extrapolated", "Ratio"], sizes(bench))
    header = ["Connectome", "Pearson, two seeds", "Pearson with cepy"]
    bench.table([*header, "Spearman with FC: walkvec", "cepy", "raw edges"], quality(bench))

"""walkvec's jobs. Each is timed from the matrix or the file, set-up included."""

from typing import Any

import numpy as np
import walkvec as wv
from worker import timed


def _matrix(path: str, dense: bool) -> Any:
    from scipy import sparse

    matrix = sparse.load_npz(path)
    return matrix.toarray() if dense else matrix


def walks(
    graph: str, threads: int, runs: int = 5, dense: bool = False, **options: Any
) -> dict[str, Any]:
    matrix = _matrix(graph, dense)
    steps = matrix.shape[0] * options["num_walks"] * (options["walk_length"] - 1)
    elapsed = timed(lambda: wv.random_walks(matrix, seed=1, n_jobs=threads, **options), runs)
    return {"seconds": elapsed, "ns_per_step": 1e9 * elapsed / steps}


def embed(
    graph: str, threads: int, output: str, runs: int = 1, dense: bool = False, **options: Any
) -> dict[str, Any]:
    matrix, found = _matrix(graph, dense), {}
    if "device" in options:  # importing torch and waking a GPU happen once in a process
        wv.embed(np.ones((9, 9)), device=options["device"])
    elapsed = timed(
        lambda: found.update(last=wv.embed(matrix, seed=1, n_jobs=threads, **options)), runs
    )
    np.save(output, [found["last"].vectors, found["last"].context])
    return {"seconds": elapsed, "trainer": found["last"].settings.get("trainer")}


def command(arguments: list[str], threads: int) -> dict[str, Any]:
    from walkvec.cli import run, walkvec

    threaded = any(option.name == "n_jobs" for option in walkvec.commands[arguments[0]].params)
    if run(arguments + ["--n-jobs", str(threads)] * threaded):
        raise SystemExit(1)
    return {}


def read(path: str, threads: int, runs: int = 3) -> dict[str, Any]:
    return {"seconds": timed(lambda: wv.read_graph(path), runs)}


def large(edges: str, threads: int, task: str, **options: Any) -> dict[str, Any]:
    def work() -> None:
        graph = wv.Graph.from_edges(*np.load(edges))
        if task == "embed":
            wv.embed(graph, seed=1, n_jobs=threads, **options)
            return
        walker = wv.Walker(graph, p=options["p"], q=options["q"], n_jobs=threads)
        for _ in walker.batches(num_walks=options["num_walks"], seed=1, n_jobs=threads):
            pass

    return {"seconds": timed(work)}


def cohort(source: str, threads: int, seed: int = 1, identify: bool = False) -> dict[str, Any]:
    found = {}
    elapsed = timed(lambda: found.update(last=wv.embed_cohort(source, seed=seed, n_jobs=threads)))
    results = {"seconds": elapsed, "result_megabytes": 2 * found["last"].vectors.nbytes / 1e6}
    return results | (found["last"].identify()["accuracy"].to_dict() if identify else {})


def cepy_script(threads: int, **options: Any) -> dict[str, Any]:
    from cepy_script import typical_script
    from walkvec import cepy

    return typical_script(cepy, **options)


def permutations(graph: str, threads: int, output: str, **options: Any) -> dict[str, Any]:
    from cepy_script import fit_permutations
    from walkvec import cepy

    return fit_permutations(cepy, graph, threads, output, **options)


def sampled_epoch(graph: str, features: int, threads: int) -> dict[str, Any]:
    """One epoch of GraphSAGE in which every node has one of 8 classes."""
    network = wv.read_graph(graph)
    values = np.random.default_rng(0).standard_normal((len(network), features), np.float32)
    model = wv.GraphSAGE(epochs=1, seed=1, n_jobs=threads)
    return {"seconds": timed(lambda: model.fit(network, values, values[:, :8].argmax(axis=1)))}

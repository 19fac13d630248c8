"""cepy's jobs."""

from typing import Any

import cepy
import numpy as np
from cepy_script import fit_permutations, typical_script
from scipy import sparse
from worker import timed


def example(threads: int, output: str) -> dict[str, Any]:
    np.savez(output, x=cepy.get_example("sc_subject1_matrix"))
    return {}


def _fit(matrix: Any, threads: int, **options: Any) -> tuple[Any, float, float]:
    model = cepy.CE(permutations=1, workers=threads, seed=1, word2vec_kws={}, **options)
    walking = []
    for name in ("_precompute_probabilities", "_generate_walks"):
        setattr(model, name, lambda phase=getattr(model, name): walking.append(timed(phase)))  # noqa: B008
    elapsed = timed(lambda: model.fit(matrix))
    return model, elapsed, sum(walking)


def embed(graph: str, threads: int, output: str, **options: Any) -> dict[str, Any]:
    model, elapsed, walking = _fit(sparse.load_npz(graph).toarray(), threads, **options)
    np.save(output, [model.weights.w[0], model.weights.w_apos[0].T])
    return {"seconds": elapsed, "walk_seconds": walking}


def extrapolated(graph: str, threads: int, num_walks: int, **options: Any) -> dict[str, Any]:
    """A line through two short runs, so that the tables' fixed cost is not scaled up."""
    matrix = sparse.load_npz(graph).toarray()
    _fit(1 - np.eye(3), threads, num_walks=2)  # starts its worker processes
    few = max(4, 4000 // len(matrix) // 2 * 2)
    short, long = (_fit(matrix, threads, num_walks=n, **options)[1] for n in (few, 6 * few))
    return {"seconds": short + (long - short) * (num_walks - few) / (5 * few)}


def pipeline(stack: str, threads: int, scans: int, **options: Any) -> dict[str, Any]:
    """The median seconds to fit one scan and align it to a group model."""
    matrices = np.load(stack)["sc"].astype(float)
    group, remaining = _fit(matrices.mean(axis=0), threads, **options)[0], iter(matrices)
    return {
        "seconds": timed(
            lambda: cepy.align(group, _fit(next(remaining), threads, **options)[0]), scans
        )
    }


def cepy_script(threads: int) -> dict[str, Any]:
    return typical_script(cepy, word2vec_kws={})


def permutations(graph: str, threads: int, output: str, **options: Any) -> dict[str, Any]:
    return fit_permutations(cepy, graph, threads, output, word2vec_kws={}, **options)

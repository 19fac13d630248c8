"""ProNE: a sparse factorization of the edges, smoothed by a spectral filter of the graph."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from walkvec._support import memory, seeds
from walkvec._support.checks import Array
from walkvec._support.threads import Map, thread_map
from walkvec.embedding.vectors import unit_rows
from walkvec.graph import Graph
from walkvec.methods.method import Fitter, Method
from walkvec.training import tuned
from walkvec.training.objective import noise_distribution
from walkvec.training.run import Fit, Run
from walkvec.training.settings import Vectors
from walkvec.training.svd import principal_axes, randomized_svd, times_small

_EDGES_PER_TASK = 2**15


@dataclass(frozen=True, kw_only=True, eq=False)
class Prone(Vectors):
    pass


class SplitMatrix:
    """A sparse matrix in blocks of rows, whose products threads share."""

    def __init__(self, matrix: Any, map_: Map) -> None:
        work = matrix.indptr + 4 * np.arange(len(matrix.indptr))
        ends = np.unique([*work.searchsorted(np.arange(0, work[-1], _EDGES_PER_TASK)), len(work) - 1])
        parts = [slice(first, end) for first, end in zip(ends[:-1], ends[1:], strict=True)]
        self._blocks = map_(lambda rows: (rows, matrix[rows].astype(np.float32)), parts)
        self._map = map_

    def times(self, tall: Array, then: Callable[[slice, Array], Array] | None = None) -> Array:
        """The product. `then` finishes each block of it while that is in the cache."""
        result = np.empty_like(tall)

        def fill(block: tuple[slice, Any]) -> None:
            rows, product = block[0], block[1] @ tall
            result[rows] = then(rows, product) if then else product

        self._map(fill, self._blocks)
        return result


def _row_shares(matrix: Any) -> Any:
    shares = matrix.copy()
    shares.data /= np.repeat(matrix.sum(axis=1), np.diff(matrix.indptr))
    return shares


def edge_scores(weights: Any) -> Any:
    """For each edge, the log of its share of its source over its target's chance as noise."""
    scores = _row_shares(weights)
    noise = noise_distribution(scores.sum(axis=0))
    scores.data = np.log(np.maximum(scores.data, 1e-300) / np.maximum(noise[scores.indices], 1e-300))
    return scores


def filter_coefficients(steps: int) -> Array:
    """The Chebyshev series of the filter, over the eigenvalues of the walk matrix."""
    def response(eigenvalues: Array) -> Array:
        band_pass = np.exp(-0.5 * ((1 - eigenvalues - tuned.PRONE_MU) ** 2 - 1) * tuned.PRONE_THETA)
        return np.asarray(eigenvalues * (1 - band_pass))

    return np.asarray(np.polynomial.chebyshev.chebinterpolate(response, steps), np.float32)


def propagate(walk: SplitMatrix, vectors: Array, coefficients: Array) -> Array:
    """The series applied to `vectors`, by Clenshaw's recurrence: one product for each degree."""
    later, latest = coefficients[-1] * vectors, np.zeros_like(vectors)
    for degree in range(len(coefficients) - 2, -1, -1):

        def finish(rows: slice, product: Array, degree: int = degree, latest: Array = latest) -> Array:
            product *= 2 if degree else 1
            product -= latest[rows]
            product += coefficients[degree] * vectors[rows]
            return product

        later, latest = walk.times(later, finish), later
    result: Array = later
    return result


def prepare(graph: Graph, settings: Prone, threads: int) -> Fitter:
    from scipy.sparse import diags_array

    dimensions, linked = settings.dimensions, graph.linked()
    memory.require(32 * len(graph) * dimensions, "ProNE", "use fewer dimensions")
    weights: Any = (Graph(graph, directed=False) if graph.directed else graph).to_scipy()
    weights = weights if linked.all() else weights[linked][:, linked]
    weights.data /= weights.data.max()
    scores = edge_scores(weights)
    # A self-loop as heavy as the node's mean edge keeps the result free of the weights' unit.
    loops = diags_array(weights.sum(axis=1) / np.diff(weights.indptr))
    walk = _row_shares((weights + loops).tocsr())

    def fit(run: Run) -> Fit:
        with thread_map(run.threads) as map_:
            left, values, _ = randomized_svd(
                SplitMatrix(scores, map_).times,
                SplitMatrix(scores.T.tocsr(), map_).times,
                walk.shape[0],
                dimensions,
                tuned.PRONE_PASSES,
                seeds.generator(run.seed, seeds.TRAINING),
                map_,
            )
            start = unit_rows(left * np.sqrt(values))
            smooth = propagate(SplitMatrix(walk, map_), start, filter_coefficients(tuned.PRONE_DEGREE))
            values, axes = principal_axes(smooth, dimensions, map_)
            found = unit_rows(times_small(smooth, axes / np.sqrt(values), map_))
        vectors = np.zeros((len(graph), dimensions), np.float32)
        vectors[linked, : found.shape[1]] = found
        return Fit(vectors, vectors.copy(), ~linked, [])

    return fit


PRONE = Method(
    "prone", "their neighbourhoods overlap; the quickest", "ProNE (Zhang et al. 2019)", Prone, prepare
)

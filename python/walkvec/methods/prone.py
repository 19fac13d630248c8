"""ProNE: a sparse factorization of the edges, smoothed by a spectral filter of the graph."""

from __future__ import annotations

from dataclasses import dataclass

from walkvec._support import memory, seeds
from walkvec._support.threads import thread_map
from walkvec.graph import Graph
from walkvec.methods.method import Fitter, Method
from walkvec.training import tuned
from walkvec.training.run import Fit, Run
from walkvec.training.settings import Vectors
from walkvec.training.spectral import memory_needed, spectral_vectors


@dataclass(frozen=True, kw_only=True, eq=False)
class Prone(Vectors):
    pass


def prepare(graph: Graph, settings: Prone, threads: int) -> Fitter:
    size = memory_needed(len(graph), settings.dimensions) + 60 * len(graph.targets)
    memory.require(size, "ProNE", "use fewer dimensions")
    linked = graph.linked()
    weights = (Graph(graph, directed=False) if graph.directed else graph).to_scipy()

    def fit(run: Run) -> Fit:
        rng = seeds.generator(run.seed, seeds.TRAINING)
        with thread_map(run.threads) as map_:
            vectors = spectral_vectors(weights, settings.dimensions, tuned.PRONE_PASSES, rng, map_)
        vectors[~linked] = 0
        return Fit(vectors, vectors.copy(), ~linked, [])

    return fit


PRONE = Method(
    "prone",
    "their neighbourhoods overlap; the quickest",
    "ProNE (Zhang et al. 2019)",
    Prone,
    prepare,
)

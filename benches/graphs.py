"""The graphs of the benchmarks."""

import numpy as np
import walkvec as wv
from walkvec.evaluate.classification import class_matrix
from walkvec.graph.edges import Edges

from benches import families
from benches.harness import Bench

FILES = {
    "PPI": "networks/ppi/node2vec_PPI.edgelist",
    "BlogCatalog": "networks/blogcatalog/blogcatalog.mat",
    "CAIDA": "networks/caida/tech-RL-caida.edges.gz",
    "interactome": "networks/disease-pathways/bio-pathways-network.csv",
    "Brazil airports": "networks/airports/brazil-airports.edgelist",
    "USA airports": "networks/airports/usa-airports.edgelist",
    "NKI 1": "connectomes/nki/sub1_sc_matrix.npz",
    "NKI 2": "connectomes/nki/sub2_sc_matrix.npz",
    "ENIGMA 68": "connectomes/enigma/strucMatrix_ctx.csv",
    "ENIGMA 100": "connectomes/enigma/strucMatrix_ctx_schaefer_100.csv",
    "ENIGMA 400": "connectomes/enigma/strucMatrix_ctx_schaefer_400.csv",
    "Hagmann 998": "connectomes/tvb/hagmann998.npz",
}
LARGE = "200,000 nodes"
LABELS = {
    "PPI": "networks/ppi/node2vec_PPI_labels.txt",
    "BlogCatalog": FILES["BlogCatalog"],
    "Brazil airports": "networks/airports/labels-brazil-airports.txt",
    "USA airports": "networks/airports/labels-usa-airports.txt",
}


def real(bench: Bench, name: str) -> wv.Graph:
    return wv.read_graph(bench.data(FILES[name]), directed=False, negative_weights="clip")


def labelled(bench: Bench, name: str) -> tuple[wv.Graph, np.ndarray]:
    """A real graph or the large generated one, and its nodes x classes matrix."""
    if name != LARGE:
        graph = real(bench, name)
        return graph, class_matrix(bench.data(LABELS[name]), graph)
    graph, classes = families.planted("skewed_degrees", 200_000, 1)
    classes[np.arange(len(graph)) % 10 > 0] = False  # a tenth of them gives the score well enough
    return graph, classes


def with_random_weights(graph: wv.Graph) -> wv.Graph:
    edges = graph.edges()
    edges = edges.select(edges.sources <= edges.targets)
    weights = np.random.default_rng(0).uniform(0.1, 1, len(edges.sources))
    return graph.with_edges(Edges(len(graph), edges.sources, edges.targets, weights).mirrored())


def power_law_edges(nodes: int, edges: int, exponent: float = 2.3) -> np.ndarray:
    """Two rows of ends, in which every node has an edge and the degrees follow a power law."""
    rng = np.random.default_rng(0)
    ends = np.empty((2, edges), np.int32)
    for row in ends:
        row[:] = nodes * rng.random(edges) ** ((exponent - 1) / (exponent - 2))
    ends[0, :nodes] = np.arange(nodes)
    return rng.permutation(nodes).astype(np.int32)[ends]

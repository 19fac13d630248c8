"""fastnode2vec's jobs. It walks on one thread, and is credited with perfect scaling."""

from typing import Any

import numpy as np
from fastnode2vec import Graph
from scipy import sparse
from worker import timed


def walks(
    graph: str,
    threads: int,
    p: float,
    q: float,
    num_walks: int,
    walk_length: int,
    sample: int | None = None,
) -> dict[str, Any]:
    edges = sparse.load_npz(graph).tocoo()
    weighted = bool((edges.data != 1).any())
    columns = [edges.row.tolist(), edges.col.tolist()] + [edges.data.tolist()] * weighted
    loaded = Graph(zip(*columns, strict=True), directed=True, weighted=weighted, verbose=False)
    nodes = len(loaded.node_names)
    starts = np.random.default_rng(0).integers(nodes, size=sample or nodes * num_walks).tolist()

    def walk() -> None:
        for start in starts:
            loaded.generate_random_walk(walk_length, float(p), float(q), start)

    loaded.generate_random_walk(walk_length, float(p), float(q), 0)
    elapsed = timed(walk, 3) / threads
    return {"seconds": elapsed, "ns_per_step": 1e9 * elapsed / (len(starts) * (walk_length - 1))}

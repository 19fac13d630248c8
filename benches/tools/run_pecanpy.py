"""PecanPy's jobs."""

from typing import Any

import numpy as np
from pecanpy import pecanpy
from scipy import sparse
from worker import timed


def walks(
    graph: str,
    threads: int,
    p: float,
    q: float,
    num_walks: int,
    walk_length: int,
    tables: bool = False,
) -> dict[str, Any]:
    """It compiles on every call, so a run of one-step walks is taken off."""
    matrix = sparse.load_npz(graph)
    model = (pecanpy.PreComp if tables else pecanpy.SparseOTF)(p=p, q=q, workers=threads)
    model.indptr, model.indices = matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32)
    model.data = matrix.data.astype(np.float32)
    model.set_node_ids(list(map(str, range(matrix.shape[0]))))
    model.simulate_walks(1, 1)
    compiling = timed(lambda: model.simulate_walks(1, 1))
    elapsed = timed(lambda: model.simulate_walks(num_walks, walk_length - 1)) - compiling
    steps = matrix.shape[0] * (num_walks * (walk_length - 1) - 1)
    return {"seconds": elapsed, "ns_per_step": 1e9 * elapsed / steps}


def read(path: str, threads: int) -> dict[str, Any]:
    return {"seconds": timed(lambda: pecanpy.SparseOTF().read_edg(path, False, False))}

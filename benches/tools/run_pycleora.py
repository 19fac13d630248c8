"""Cleora with its default settings, once it has built its graph."""

from typing import Any

import numpy as np
import pycleora
from scipy import sparse
from worker import timed


def embed(graph: str, threads: int, output: str, runs: int) -> dict[str, Any]:
    edges, found = sparse.triu(sparse.load_npz(graph), format="coo"), {}
    lines = (f"{a} {b}" for a, b in zip(edges.row.tolist(), edges.col.tolist(), strict=True))
    built = pycleora.SparseMatrix.from_iterator(lines, "complex::reflexive::node")
    elapsed = timed(
        lambda: found.update(last=pycleora.embed(built, 128, num_workers=threads)), runs
    )
    vectors = np.zeros((edges.shape[0], 128), np.float32)
    vectors[np.array(built.entity_ids, int)] = found["last"]
    np.save(output, [vectors])
    return {"seconds": elapsed}

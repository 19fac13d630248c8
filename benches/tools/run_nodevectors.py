"""nodevectors' ProNE, after a warm-up."""

from typing import Any

import numpy as np
from nodevectors import ProNE
from scipy import sparse
from worker import timed


def embed(graph: str, threads: int, output: str, runs: int) -> dict[str, Any]:
    matrix, model, found = sparse.load_npz(graph), ProNE(n_components=128), {}
    ProNE(n_components=2).fit_transform(sparse.csr_matrix(np.ones((9, 9))))
    elapsed = timed(lambda: found.update(last=model.fit_transform(matrix)), runs)
    np.save(output, [found["last"]])
    return {"seconds": elapsed}

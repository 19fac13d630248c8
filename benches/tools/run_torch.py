"""The PyTorch adapter, beside the native call and torch_cluster."""

from typing import Any

import torch
import torch_cluster
import walkvec as wv
import walkvec.torch
from scipy import sparse
from worker import timed


def walks(graph: str, threads: int, p: float, q: float, batch: int) -> dict[str, Any]:
    torch.set_num_threads(threads)
    matrix = sparse.load_npz(graph)
    rowptr, col = (torch.from_numpy(values).long() for values in (matrix.indptr, matrix.indices))
    start, walker = torch.arange(batch) % matrix.shape[0], wv.Walker(matrix, p=p, q=q)
    starts, runs = start.numpy(), 21 if batch > 1000 else 201
    calls = {
        "native": lambda: walker.walks(num_walks=1, starts=starts, seed=1, n_jobs=threads),
        "adapter": lambda: walkvec.torch.random_walk_fn(rowptr, col, start, 79, p, q),
    }
    found = {name: timed(call, runs) for name, call in calls.items()}
    peer = timed(lambda: torch.ops.torch_cluster.random_walk(rowptr, col, start, 79, p, q), 3)
    return found | {"torch_cluster": peer, "version": torch_cluster.__version__}

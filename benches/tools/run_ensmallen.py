"""ensmallen's jobs. Building its graph is not timed, except in `read`."""

from typing import Any

import numpy as np
from ensmallen import Graph, models
from scipy import sparse
from worker import timed


def _load(path: str, weighted: bool = False, numeric: bool = True) -> Any:
    return Graph.from_csv(
        directed=False,
        edge_path=path,
        edge_list_separator="\t",
        edge_list_header=False,
        sources_column_number=0,
        destinations_column_number=1,
        weights_column_number=2 if weighted else None,
        edge_list_numeric_node_ids=numeric,
        verbose=False,
    )


def _graph(path: str) -> Any:
    edges = sparse.triu(sparse.load_npz(path)).tocoo()
    np.savetxt(f"{path}.tsv", np.column_stack([edges.row, edges.col, edges.data]), "%d\t%d\t%.9g")
    graph = _load(f"{path}.tsv", weighted=bool((edges.data != 1).any()))
    return graph


def walks(
    graph: str,
    threads: int,
    p: float,
    q: float,
    num_walks: int,
    walk_length: int,
    sample: int | None = None,
) -> dict[str, Any]:
    """The quicker of its default, which is approximate on hubs, and its exact mode."""
    loaded = _graph(graph)
    options = {"walk_length": walk_length, "return_weight": 1 / p, "explore_weight": 1 / q}
    walk = loaded.random_walks if sample else loaded.complete_walks
    options |= {"quantity": sample} if sample else {"iterations": num_walks}
    steps = (sample or loaded.get_number_of_nodes() * num_walks) * (walk_length - 1)
    limits = 100, loaded.get_maximum_node_degree() + 1
    elapsed = min(
        timed(lambda limit=limit: walk(max_neighbours=limit, **options), 3 if limit == 100 else 1)
        for limit in limits
    )
    return {"seconds": elapsed, "ns_per_step": 1e9 * elapsed / steps}


def embed(
    graph: str,
    threads: int,
    output: str,
    p: float,
    q: float,
    num_walks: int,
    walk_length: int,
    window: int,
    dimensions: int,
) -> dict[str, Any]:
    loaded, found = _graph(graph), []
    model = models.SkipGram(
        embedding_size=dimensions,
        window_size=window,
        number_of_negative_samples=5,
        walk_length=walk_length,
        return_weight=1 / p,
        explore_weight=1 / q,
        iterations=num_walks,
        epochs=1,
        verbose=False,
    )
    elapsed = timed(lambda: found.extend(model.fit_transform(loaded)))
    np.save(output, np.array(found)[:, np.argsort(np.array(loaded.get_node_names(), int))])
    return {"seconds": elapsed}


def read(path: str, threads: int, numeric: bool) -> dict[str, Any]:
    return {"seconds": timed(lambda: _load(path, numeric=numeric), 3 if numeric else 1)}

"""Scripts that run on cepy or on walkvec's adapter."""

from typing import Any

import numpy as np
from worker import timed


def typical_script(ce: Any, **options: Any) -> dict[str, Any]:
    """The steps of the script in cepy's README."""
    matrix = ce.get_example("sc_group_matrix")
    group = ce.CE(permutations=1, seed=1, **options)
    elapsed = timed(lambda: group.fit(matrix))
    group.similarity()
    group.save_model("group.json")
    ce.load_model("group.json")
    for name in ("ce_subject1", "ce_subject2"):
        ce.align(group, ce.get_example(name)).weights.get_w_mean(norm=True)
    return {"seconds": elapsed}


def fit_permutations(
    ce: Any, graph: str, threads: int, output: str, **options: Any
) -> dict[str, Any]:
    with np.load(graph) as stored:
        matrix, model = stored["x"], ce.CE(p=0.1, q=1.6, workers=threads, **options)
    elapsed = timed(lambda: model.fit(matrix))
    np.save(output, model.similarity())
    return {"seconds": elapsed}

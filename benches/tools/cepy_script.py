"""The steps of the script in cepy's README, for either module."""

from typing import Any

from worker import timed


def typical_script(ce: Any, **options: Any) -> dict[str, Any]:
    matrix = ce.get_example("sc_group_matrix")
    group = ce.CE(permutations=1, seed=1, **options)
    elapsed = timed(lambda: group.fit(matrix))
    group.similarity()
    group.save_model("group.json")
    ce.load_model("group.json")
    for name in ("ce_subject1", "ce_subject2"):
        ce.align(group, ce.get_example(name)).weights.get_w_mean(norm=True)
    return {"seconds": elapsed}

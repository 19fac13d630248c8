"""Each tuned constant beside a smaller and a larger value, on the graphs that chose it.

A constant stands if neither neighbour raises the mean score by more than the noise of about 0.003
without harming its worst family or costing time. No reported score comes from these graphs.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any
from unittest.mock import patch

import numpy as np
import walkvec as wv
from walkvec.training import tuned

from benches import families
from benches.harness import Bench, class_score, times
from benches.tools.worker import timed

SEED = 0
FAMILIES = ("blocks", "skewed_degrees", "skewed_counts", "skewed_weights", "hubs", "tree", "grid")
# The number of nodes, the options, and the constants that matter to them.
SEARCHES: dict[str, tuple[int, dict[str, Any], tuple[str, ...]]] = {
    "Counts": (
        800,
        {"trainer": "counts"},
        ("PSEUDO_COUNT", "SMOOTHING", "DECAY_PER_SCARCITY", "START_WEIGHTING", "NOISE_SHRINKAGE",
         "COUNT_RATE", "COOLING_SHARE", "START_PASSES"),
    ),
    "Stream": (
        7000,
        {"trainer": "stream"},
        ("STREAM_RATES", "STREAM_DECAY", "ADAGRAD_PRIOR", "STREAM_STEPS", "NEGATIVES",
         "START_LENGTH", "START_VISITS", "SPECTRAL_START_PASSES"),
    ),
    "CBOW": (800, {"objective": "cbow"}, ("CBOW_RATES", "CBOW_VISITS", "CBOW_SHARPENING")),
    "ProNE": (3000, {"method": "prone"}, ("PRONE_PASSES", "PRONE_DEGREE")),
}  # fmt: skip

planted = cache(families.planted)


def scaled(value: Any, factor: float) -> Any:
    if isinstance(value, dict):
        return {name: scaled(inner, factor) for name, inner in value.items()}
    if isinstance(value, tuple):
        return tuple(scaled(inner, factor) for inner in value)
    return max(1, round(value * factor)) if isinstance(value, int) else value * factor


def scores(bench: Bench, nodes: int, options: dict[str, Any]) -> tuple[np.ndarray, float]:
    cases, fits = [planted(family, nodes, SEED) for family in FAMILIES], []
    elapsed = timed(
        lambda: fits.extend(
            wv.embed(graph, seed=1, n_jobs=bench.threads, **options) for graph, _ in cases
        )
    )
    found = [
        class_score(fit.vectors, classes) for fit, (_, classes) in zip(fits, cases, strict=True)
    ]
    return np.array(found), elapsed


def rows(bench: Bench, searches: Any = SEARCHES) -> Iterator[Any]:
    for title in searches:
        nodes, options, names = SEARCHES[title]
        chosen, usual = scores(bench, nodes, options)
        for name in names:
            cells = []
            for factor in (0.5, 2):
                with patch.object(tuned, name, scaled(getattr(tuned, name), factor)):
                    found, elapsed = scores(bench, nodes, options)
                change = found - chosen
                cells.append(f"{change.mean():+.3f} ({change.min():+.3f}), {times(elapsed, usual)}")
            yield title, f"`{name}`", *cells


def run(bench: Bench) -> None:
    changes = "change of macro-F1 (in the worst family), and time"
    bench.table(["Trainer", "Constant", f"Halved: {changes}", "Doubled"], rows(bench))

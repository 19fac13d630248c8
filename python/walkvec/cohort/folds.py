"""Embeds a cohort again for each fold, so that no held-out scan shapes the space."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress

import numpy as np

from walkvec._support.checks import Array, collecting_notices
from walkvec._support.threads import thread_count
from walkvec.cohort.parallel import for_each
from walkvec.cohort.space import Space, mean_of
from walkvec.graph import Graph
from walkvec.methods import embed
from walkvec.methods.recipe import Recipe


def _unit_vectors(space: Space, load: Callable[[], Graph]) -> Array:
    return space.embed(load()).features("unit").ravel()


@dataclass(frozen=True)
class FoldEmbedder:
    graphs: Sequence[Callable[[], Graph]]
    recipe: Recipe
    seed: int
    n_jobs: int | None
    progress: bool | None

    def __call__(self, training: Array) -> Array:
        """Every scan's unit vectors, in a space that only the `training` scans shaped."""
        with collecting_notices():
            group = mean_of(load() for load in compress(self.graphs, training))
            reference = embed(group, seed=self.seed, n_jobs=self.n_jobs, **self.recipe.arguments())
        job, threads = (
            partial(_unit_vectors, Space(reference, self.seed)),
            thread_count(self.n_jobs),
        )
        outcomes = list(for_each(job, self.graphs, "embedding a fold", threads, self.progress))
        if failure := next((outcome.failure for outcome in outcomes if outcome.failure), None):
            raise ValueError(failure)
        return np.stack([outcome.value for outcome in outcomes])

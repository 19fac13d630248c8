"""Virtual lesions: how much the rest of the brain's embedding changes without a region."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from walkvec._support import seeds
from walkvec._support.checks import Array, check_int
from walkvec._support.progress import progress_bar
from walkvec._support.threads import slices, thread_count, thread_map
from walkvec.embedding.vectors import centered, unit_rows
from walkvec.graph import Graph, as_graph
from walkvec.graph.edges import Edges
from walkvec.methods import embed
from walkvec.methods.recipe import Recipe
from walkvec.training.run import Run


def control_lesion(
    weights: Array, spared: Array, strength: float, rng: np.random.Generator
) -> Array:
    """The weights after random edges, but no `spared` one, have lost `strength` in all."""
    order = rng.permutation(np.flatnonzero(~spared))
    before = np.cumsum(weights[order]) - weights[order]
    left = weights.copy()
    left[order] -= np.clip(strength - before, 0, weights[order])
    return left


def _cosines(rows: Array, kept: Array) -> Array:
    """The centred cosines among the `kept` nodes. Those that have no vector get 0."""
    directions = unit_rows(centered(rows[kept], np.all(rows[kept] == 0, axis=1)))
    cosines: Array = (directions @ directions.T)[np.triu_indices(len(directions), 1)]
    return cosines


def virtual_lesions(
    graph: Any,
    *,
    regions: Any = None,
    controls: int = 10,
    preset: str = "connectome",
    seed: seeds.Seed = None,
    n_jobs: int | None = -1,
    progress: bool | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Cuts each region's edges in turn, embeds the rest again, and measures what changed.

    The change is the root mean square difference in similarity among the other regions. Each
    control lesion removes the same total weight from random edges elsewhere, and the effect
    size is the change in standard deviations of its controls. The `raw_` columns do the same
    with each region's row of weights in place of its vector.

    Args:
        graph: A `Graph`, or anything that it takes.
        regions: The labels to lesion. By default, every region that has an edge.
        controls: Control lesions for each region. Each costs one fit.
        preset: As in `embed`, like the rest.
        seed: The seed.
        n_jobs: Threads.
        progress: Whether to show a bar.
        **options: Those of `embed`.
    """
    graph, seed, controls = as_graph(graph), seeds.resolve(seed), check_int("controls", controls, 2)
    targets = (
        np.flatnonzero(graph.linked()) if regions is None else np.atleast_1d(graph.index(regions))
    )
    intact = embed(graph, preset=preset, seed=seed, n_jobs=n_jobs, **options)
    recipe = Recipe.repeating(intact.provenance)
    start = recipe.warm_start(intact, graph.nodes)
    edges = graph.edges()
    edges = edges if graph.directed else edges.select(edges.sources <= edges.targets)
    weights = edges.dense_weights()

    def profiles(left: Array, *path: int) -> tuple[Array, Array]:
        lesioned: Graph = graph.with_edges(Edges(edges.size, edges.sources, edges.targets, left))
        run = Run(seeds.spawn(seed, seeds.SUBJECT, *path), start=start)
        return recipe.run(lesioned, run).vectors, lesioned.to_numpy() / weights.max()

    # The baseline gets the same further training as the lesions, so that this is not a change.
    baseline = profiles(weights)

    def lesion(region: int) -> dict[str, Any]:
        own = (edges.sources == region) | (edges.targets == region)
        strength, rng = weights[own].sum(), seeds.generator(seed, seeds.SPLIT, region)
        row: dict[str, Any] = {"node": graph.nodes[region], "strength": strength}
        if not 0 < strength < weights[~own].sum():  # no control can match it
            return row
        kept = (np.arange(len(graph)) != region) & ~intact.isolated
        before = [_cosines(rows, kept) for rows in baseline]
        changes = np.empty((controls + 1, 2))
        for trial in range(controls + 1):
            left = control_lesion(weights, own, strength, rng) if trial else weights * ~own
            for side, rows in enumerate(profiles(left, region, trial)):
                changes[trial, side] = np.sqrt(
                    np.mean(np.square(_cosines(rows, kept) - before[side]))
                )
        for prefix, (change, *control) in zip(("", "raw_"), changes.T, strict=True):
            row |= {f"{prefix}change": change, f"{prefix}control_change": np.mean(control)}
            row[f"{prefix}effect_size"] = (change - np.mean(control)) / (
                np.std(control, ddof=1) or np.nan
            )
        return row

    threads, rows = thread_count(n_jobs), []
    with thread_map(threads) as map_, progress_bar("lesions", len(targets), progress) as advance:
        for part in slices(len(targets), threads):
            rows += map_(lesion, targets[part].tolist())
            advance(threads)
    table = pd.DataFrame(rows)
    table.attrs = {"seed": seed, "controls": controls}
    return table

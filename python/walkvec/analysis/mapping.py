"""A trained map from the features of pairs of regions to their functional connectivity."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from walkvec._support import memory, seeds
from walkvec._support.checks import Array, check_choice, check_int
from walkvec._support.progress import progress_bar
from walkvec._support.threads import serial_blas
from walkvec.analysis.coupling import mean_over_people, pair_sets, spearman
from walkvec.analysis.matrices import functional_matrix, structural_matrix
from walkvec.analysis.pair_features import pair_features, principal_axes
from walkvec.analysis.pair_ridge import Cell, NestedRidge, moments
from walkvec.analysis.results import Results
from walkvec.embedding import Embedding

MODELS = ("both", "embedding", "structure")
MEAN_FC = "mean FC of others"


class _Brain:
    """The pairs of one scan's regions that are not isolated, and their features."""

    def __init__(self, embedding: Embedding, graph: Any, axes: Array) -> None:
        self.embedding, self.weights = embedding, structural_matrix(graph, embedding)
        linked = ~embedding.isolated
        first, second = np.nonzero(np.triu(linked & linked[:, None], 1))
        self.pairs = first, second
        self.features, self.block, self.own = pair_features(
            embedding, self.weights, axes, self.pairs
        )

    def models(self, cells: dict[Cell, Array]) -> dict[str, NestedRidge]:
        columns = slice(None), slice(self.own), slice(self.own, None)
        return {
            name: NestedRidge(cells, self.block, used)
            for name, used in zip(MODELS, columns, strict=True)
        }

    def moments(self, fc: Array, chosen: Any = True) -> Array:
        known = np.isfinite(target := fc[self.pairs]) & chosen
        return moments(self.features[known], target[known])

    def matrix(self, values: Array) -> Array:
        matrix = np.full(self.weights.shape, np.nan, np.float32)
        matrix[self.pairs] = matrix[self.pairs[::-1]] = values
        return matrix

    def scores(self, predicted: dict[str, Array], fc: Array) -> list[dict[str, Any]]:
        """Spearman's correlation of each model's values with `fc`, over each set of pairs."""
        values = np.array(list(predicted.values()))
        known, rows = np.isfinite(values).all(axis=0), []
        for name, used in pair_sets(self.embedding, self.weights, fc).items():
            chosen = used[self.pairs] & known
            truth = fc[self.pairs][None, chosen]
            found = spearman(values[:, chosen], truth, np.ones(truth.shape, bool))
            rows += [
                {"features": model, "pairs": name, "spearman": score}
                for model, score in zip(predicted, found, strict=True)
            ]
        return rows


@dataclass(frozen=True)
class _Trained:
    space: Embedding
    axes: Array
    models: dict[str, NestedRidge]


class FunctionMap(Results):
    """Spearman's correlation of held-out predictions with functional connectivity.

    It has a row for each model, and a column for direct, indirect and all pairs.

    Attributes:
        predicted: The held-out predictions of the model on both kinds of feature, as a matrix,
            or in a cohort as one for each scan. NaN on the diagonal and for isolated regions.
        scores: In a cohort, the correlations of each scan. Otherwise those of the table.
    """

    _metadata = ["predicted", "scores", "_trained"]  # noqa: RUF012
    predicted: Array
    scores: pd.DataFrame
    _trained: _Trained

    def predict(self, embedding: Embedding, graph: Any, *, features: str = "both") -> Array:
        """The functional matrix of another scan, by the map that was trained on all the data.

        The embedding must be in the same space: from the same reference, or made with `init`.
        """
        trained = self._trained
        model = trained.models[check_choice("features", features, MODELS)]
        order = embedding.rows_matching(trained.space, ("this embedding", "the map"))
        if embedding.dimensions != trained.space.dimensions or not _in_one_space(
            embedding.features("centered")[order], trained.space.features("centered")
        ):
            raise ValueError(
                "the embedding is not in the space in which the map was trained; "
                "embed the scan with that reference, or pass it as init="
            )
        with serial_blas():
            brain = _Brain(embedding, graph, trained.axes)
            return brain.matrix(model.predict(brain.features))


def _in_one_space(first: Array, second: Array) -> bool:
    """Whether the vectors agree about as well as the best rotation of them could."""
    products = (first.T @ second).astype(np.float64)
    return bool(products.trace() > 0.9 * np.linalg.norm(products, "nuc"))


def _dealt(size: int, folds: int, seed: int) -> Array:
    return seeds.generator(seed, seeds.SPLIT).permutation(size) % folds


def _result(scores: pd.DataFrame, predicted: Array, trained: _Trained, **about: Any) -> FunctionMap:
    if "subject" in scores:
        means = mean_over_people(scores, ["features", "pairs"], "spearman")
    else:
        means = scores.rename(columns={"spearman": "mean"})
    wide = means.pivot(index="features", columns="pairs", values="mean")
    wide = wide.reindex(index=scores["features"].unique(), columns=scores["pairs"].unique())
    table = FunctionMap(wide.rename_axis(index="features", columns=None))
    table.predicted, table.scores, table._trained = predicted, scores, trained
    table.attrs = about | {"model": f"{about['hold_out']} held out, in {about['folds']} folds"}
    return table


def map_function(
    embedding: Embedding,
    graph: Any,
    fc: Any,
    *,
    hold_out: str = "pairs",
    folds: int = 10,
    fc_kind: str | None = None,
    seed: seeds.Seed = None,
) -> FunctionMap:
    """Trains ridge models of one brain's functional connectivity, and scores them out of sample.

    The models use the embedding's features of each pair, plain structural measures, or both.

    Args:
        embedding: The embedding of `graph`.
        graph: The structural graph.
        fc: A signed matrix, time series, or a file of either.
        hold_out: "pairs" predicts a pair from the other pairs, those of its own two regions
            among them. "regions" is stricter: the model has seen no pair of either region.
        folds: The number of folds.
        fc_kind: "matrix" or "series", for a square table that is not symmetric.
        seed: The seed of the folds; by default the embedding's.
    """
    check_choice("hold_out", hold_out, ("pairs", "regions"))
    folds = check_int("folds", folds, 5, 20)
    seed = seeds.resolve((embedding.provenance.seed or 0) if seed is None else seed)
    functional = functional_matrix(fc, embedding, fc_kind)
    if (~embedding.isolated).sum() < 10:
        raise ValueError("a map needs at least 10 regions that have edges")
    with serial_blas():
        axes = principal_axes(embedding)
        brain = _Brain(embedding, graph, axes)
        if hold_out == "pairs":
            first = second = _dealt(len(brain.features), folds, seed)
        else:
            first, second = (_dealt(len(embedding), folds, seed)[ends] for ends in brain.pairs)
        code = np.minimum(first, second) * folds + np.maximum(first, second)
        members = {frozenset(divmod(own, folds)): code == own for own in np.unique(code).tolist()}
        sums = {cell: brain.moments(functional, chosen) for cell, chosen in members.items()}
        models = brain.models({cell: own for cell, own in sums.items() if own[0, 0]})
        predicted = {name: np.empty(len(code)) for name in models}
        for name, model in models.items():
            for cell, chosen in members.items():
                predicted[name][chosen] = model.predict(brain.features[chosen], cell)
    return _result(
        pd.DataFrame(brain.scores(predicted, functional)),
        brain.matrix(predicted["both"]),
        _Trained(embedding, axes, models),
        hold_out=hold_out,
        folds=folds,
        seed=seed,
    )


def map_cohort(
    scan: Callable[[int], tuple[Embedding, Any, Array]],
    names: pd.DataFrame,
    family: Array,
    reference: Embedding,
    *,
    folds: int,
    seed: int,
    progress: bool | None,
) -> FunctionMap:
    """The analysis behind `Cohort.map_function`.

    `scan` gives the embedding, graph and functional matrix for each row of `names`, and `family`
    numbers the groups of scans that must stay in one fold.
    """
    if (size := int(family.max()) + 1) < 3:
        raise ValueError(
            f"a map needs at least 3 unrelated people with functional data, not {size}"
        )
    folds, shape = min(check_int("folds", folds, 3), size), (len(reference), len(reference))
    memory.require(
        (4 * len(names) + 16 * folds) * np.prod(shape, dtype=float),
        "the predicted matrices",
        "use fewer scans",
    )
    fold = _dealt(size, folds, seed)[family]
    # Each person counts once, however many scans they have.
    shares = 1 / names.groupby("subject")["subject"].transform("size").to_numpy(float)
    cells: dict[Cell, Array] = {}
    fc_sums, fc_counts = np.zeros((2, folds, *shape))
    matrices, rows = np.empty((len(names), *shape), np.float32), []
    with serial_blas(), progress_bar("mapping", 2 * len(names), progress) as advance:
        axes = principal_axes(reference)
        for index, (own, share) in enumerate(zip(fold.tolist(), shares, strict=True)):
            embedding, graph, fc = scan(index)
            brain, cell = _Brain(embedding, graph, axes), frozenset([own])
            cells[cell] = cells.get(cell, 0) + share * brain.moments(fc)
            fc_sums[own] += share * np.where(np.isfinite(fc), fc, 0)
            fc_counts[own] += share * np.isfinite(fc)
            advance(1)
        models = brain.models(cells)
        totals, counts = fc_sums.sum(axis=0) - fc_sums, fc_counts.sum(axis=0) - fc_counts
        means_of_others = totals / np.where(counts > 1e-9, counts, np.nan)
        for index, (own, labels) in enumerate(
            zip(fold.tolist(), names.to_dict("records"), strict=True)
        ):
            embedding, graph, fc = scan(index)
            brain = _Brain(embedding, graph, axes)
            predicted = {n: m.predict(brain.features, frozenset([own])) for n, m in models.items()}
            predicted[MEAN_FC] = means_of_others[own][brain.pairs]
            rows += [labels | row for row in brain.scores(predicted, fc)]
            matrices[index] = brain.matrix(predicted["both"])
            advance(1)
    trained = _Trained(reference, axes, models)
    return _result(pd.DataFrame(rows), matrices, trained, hold_out="people", folds=folds, seed=seed)

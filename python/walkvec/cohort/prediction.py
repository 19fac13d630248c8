"""Phenotype prediction with no leak through a person's other scans or the reference."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from walkvec._support import seeds
from walkvec._support.checks import Array, check_choice, check_int, collecting_notices
from walkvec._support.extras import optional
from walkvec._support.threads import thread_count
from walkvec.analysis.design import is_categorical, mean_by_person
from walkvec.cohort.parallel import for_each
from walkvec.cohort.space import MeanGraph, Space
from walkvec.graph import Graph
from walkvec.methods import embed
from walkvec.methods.recipe import Recipe


@dataclass(frozen=True)
class FoldEmbedder:
    """Embeds the scans `rows` afresh for each fold."""

    graph: Callable[[int], Graph]
    rows: Array
    recipe: Recipe
    seed: int
    n_jobs: int | None
    progress: bool | None

    def features(self, training: Array) -> Array:
        """Every scan's unit vectors, in a space that only the `training` scans shaped."""
        first = self.graph(self.rows[0])
        mean = MeanGraph(first)
        for row in self.rows[training]:
            mean.add(self.graph(row))
        with collecting_notices():
            group = Graph(mean.graph(), nodes=first.nodes)
            reference = embed(group, seed=self.seed, n_jobs=self.n_jobs, **self.recipe.arguments())
        space = Space(reference, self.seed)

        def unit_vectors(row: int) -> Array:
            return space.embed(self.graph(row)).features("unit").ravel()

        outcomes = list(
            for_each(
                unit_vectors,
                self.rows.tolist(),
                "embedding a fold",
                thread_count(self.n_jobs),
                self.progress,
            )
        )
        if failure := next((outcome.failure for outcome in outcomes if outcome.failure), None):
            raise ValueError(failure)
        return np.stack([outcome.value for outcome in outcomes])


def _folds(person: Array, values: Array, stratify: bool, folds: int, seed: int) -> Array:
    """The fold of each scan. People are dealt out in turn, class by class."""
    first_scans = np.unique(person, return_index=True)[1]
    order = seeds.generator(seed, seeds.SPLIT).permutation(len(first_scans))
    if stratify:
        order = order[np.argsort(values[first_scans][order], kind="stable")]
    fold = np.empty(len(order), int)
    fold[order] = np.arange(len(order)) % folds
    return fold[person]


def _ridge(features: Array, values: Array, person: Array, training: Array, classify: bool) -> Array:
    models = optional("sklearn.linear_model", "sklearn")
    # The penalty is chosen by leaving one row out, so a person's like scans must be one row.
    units = pd.factorize(pd.Series(list(zip(person[training], values[training], strict=True))))[0]
    known = mean_by_person(features[training].astype(np.float64), units)
    answers = values[training][np.unique(units, return_index=True)[1]]
    alphas = (known.var(axis=0).sum() or 1) * np.logspace(-3, 3, 13)
    model = (
        models.RidgeClassifierCV(alphas, class_weight="balanced")
        if classify
        else models.RidgeCV(alphas)
    )
    return np.asarray(model.fit(known, answers).predict(features[~training].astype(np.float64)))


def _scores(values: Array, predicted: Array, classify: bool) -> dict[str, float]:
    if classify:
        recalls = [np.mean(predicted[values == value] == value) for value in np.unique(values)]
        return {
            "balanced_accuracy": float(np.mean(recalls)),
            "accuracy": float(np.mean(predicted == values)),
        }
    errors = predicted - values
    return {
        "mae": float(np.abs(errors).mean()),
        "r2": float(1 - np.mean(errors**2) / (values.var() or np.nan)),
    }


def cross_validate(
    embedder: FoldEmbedder,
    edges: Array,
    target: pd.Series[Any],
    people: pd.Series[Any],
    task: str | None,
    folds: int,
) -> pd.DataFrame:
    optional("sklearn", "sklearn")
    check_choice("task", task, (None, "classification", "regression"))
    categorical = is_categorical(target)
    classify = categorical if task is None else task == "classification"
    values = pd.factorize(target, sort=True)[0] if classify else target.to_numpy(float)
    person = pd.factorize(people.astype(str), sort=True)[0]
    if person.max(initial=-1) + 1 < max(check_int("folds", folds, 2), 5):
        raise ValueError(f"{len({*person})} people are too few for {folds} folds")
    if len(np.unique(values)) < 2:
        raise ValueError("every scan has the same value, so there is nothing to predict")
    if classify and pd.Series(person).groupby(values).nunique().min() < 2:
        raise ValueError(
            'a class has only one person; if the values are quantities, pass task="regression"'
        )

    fold_of = _folds(person, values, classify, folds, embedder.seed)
    predicted = {name: np.empty_like(values) for name in ("embedding", "raw edges", "constant")}
    for fold in range(folds):
        training = fold_of != fold
        for name, features in (("embedding", embedder.features(training)), ("raw edges", edges)):
            predicted[name][~training] = _ridge(features, values, person, training, classify)
        known = values[training]
        predicted["constant"][~training] = np.bincount(known).argmax() if classify else known.mean()

    rows = []
    for name, guesses in predicted.items():
        scores = _scores(values, guesses, classify)
        main = next(iter(scores))
        by_fold = [
            _scores(values[fold_of == f], guesses[fold_of == f], classify)[main]
            for f in range(folds)
        ]
        sizes = {"people": int(person.max()) + 1, "scans": len(values)}
        rows.append({"features": name, **scores, f"{main}_sd": np.std(by_fold, ddof=1), **sizes})
    return pd.DataFrame(rows).set_index("features")

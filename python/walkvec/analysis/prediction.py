"""Cross-validated prediction of a phenotype, with a permutation test and regional importance."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from walkvec._support import memory, seeds
from walkvec._support.checks import Array, check_int
from walkvec._support.extras import optional
from walkvec._support.threads import serial_blas
from walkvec.analysis.design import averaging, basis, first_of_each, term_columns, visits
from walkvec.analysis.folds import assign_folds, covariate_cells
from walkvec.analysis.harmonization import Sites
from walkvec.analysis.raw_edges import RawEdges
from walkvec.analysis.results import Results
from walkvec.analysis.ridge import Confounds, DualRidge
from walkvec.analysis.shuffles import block_permutations, family_of_people
from walkvec.analysis.terms import Term, model_text, numbered

_MODELS = ("embedding", "raw edges")


class Prediction(Results):
    """The scores of `Cohort.predict`, with a row for each model.

    Attributes:
        predictions: A row for each person: the fold, the `observed` value, and what the
            `embedding` and the `raw_edges` predicted while that person was held out. With
            covariates, `adjusted` is the observed quantity less their effect. For groups, each
            model also has a score for each group.
        importance: For each region, its part of the covariance between the held-out predictions
            and the target, over the target's variance. Chance gives 0.
        null: The statistic of the permutation test for each model: first as observed, then in
            each permutation.
    """

    _metadata = ["predictions", "importance", "null"]  # noqa: RUF012
    predictions: pd.DataFrame
    importance: pd.DataFrame
    null: pd.DataFrame


@dataclass(frozen=True)
class _Sample:
    """A case for each person and value of the target, which is the mean of such scans."""

    case_of_scan: Array
    target: Term
    confounds: Array
    fold: Array
    outcomes: Array
    """(cases, 1 + permutations, columns): the target's columns, then their permutations."""
    within: str | None
    """What no permutation leaves: the "covariates" of a case, its "folds", or nothing."""


def _sample(
    target: Term,
    covariates: Sequence[Term],
    person: Array,
    family: Array,
    folds: int,
    permutations: int,
    seed: int,
) -> _Sample:
    case = visits(person, target)
    first = first_of_each(case)
    confounds = averaging(case) @ term_columns(covariates, len(person))
    target, person = target.take(first), person[first]
    family, size = family[person], len(first)
    if len({*family}) < check_int("folds", folds, 2) or len({*person}) < 5:
        raise ValueError(f"{len({*family})} unrelated people are too few for {folds} folds")
    if len(target.levels) < 2:
        raise ValueError("every scan has the same value, so there is nothing to predict")
    if target.categorical and np.bincount(target.codes).min() < 2:
        raise ValueError(
            'a class has only one person; if the values are quantities, pass task="regression"'
        )
    columns = target.columns()
    explaining = basis(np.hstack([np.ones((size, 1)), confounds]))
    residuals = columns - explaining @ (explaining.T @ columns)
    if np.square(residuals).sum() < 1e-16 * size * columns.var(axis=0).sum():
        raise ValueError(f"the covariates determine {target.name}, so nothing is left to predict")

    # Shuffling within the covariates' cells keeps all that ties the target to them.
    strata = covariate_cells([term.take(first) for term in covariates], family)
    within = "covariates" if strata.any() else None
    if target.categorical and not within and len({*family}) >= 2 * folds:
        # Folds that were balanced by class must stay so under every permutation.
        fold = strata = assign_folds(family, target.codes, folds, seed)
        within = "folds"
    else:
        fold = assign_folds(family, strata, folds, seed)
    draws = 1 + check_int("permutations", permutations, 0)
    memory.require(64 * draws * columns.size, "the permutations", "use fewer")
    rng = seeds.generator(seed, seeds.SPLIT, 1)
    orders = block_permutations(strata, [family, person], permutations, rng)
    outcomes = (columns - residuals)[:, None] + residuals[orders.T]
    return _Sample(case, target, confounds, fold, outcomes, within)


def _edge_versions(weights: Array) -> Iterator[Array]:
    yield np.sqrt(weights)
    yield np.log1p(weights / np.median(weights[weights > 0]))


def _scalings(features: Array, training: Array) -> Iterator[Array]:
    """As they are, and standardised. A feature that hardly varies is not blown up."""
    yield features
    spread = features[training].std(axis=0)
    if spread.any():
        yield features / np.maximum(spread, 0.1 * np.median(spread[spread > 0]))


def _held_out(
    versions: Iterable[Array], outcomes: Array, confounds: Confounds, membership: Any
) -> tuple[Array, Array, float]:
    """The held-out cases' scores for every outcome; then, for the true one, each region's part of
    them and the share of variance that the training cases lead one to expect.

    Each outcome takes the version of the features that predicts it best among the training cases.
    """
    training = confounds.training
    best = np.full(outcomes.shape[1], np.inf)
    scores = np.zeros(outcomes[~training].shape)
    for version in versions:
        free = confounds.removed(version)
        # What is left of a constant feature is rounding, which scaling would turn into signal.
        free[:, free[training].std(axis=0) <= 1e-5 * np.abs(version).max(axis=0)] = 0
        for features in _scalings(free, training):
            known = features[training]
            kernel = (features @ known.T).astype(np.float64)
            fit = DualRidge(kernel[training], outcomes[training], confounds.complement)
            better = fit.error < best
            best[better] = fit.error[better]
            scores[:, better] = np.tensordot(kernel[~training], fit.dual[:, better], 1)
            if better[0]:
                slopes = fit.dual[:, 0].T.astype(np.float32) @ known
                parts = np.stack([membership @ (features[~training] * own).T for own in slopes])
    return scores, parts.transpose(2, 1, 0), max(0, 1 - best[0])


def _correlations(observed: Array, predicted: Array) -> Array:
    """Pearson's r for each outcome, over its cases and columns."""
    first, second = observed - observed.mean(axis=0), predicted - predicted.mean(axis=0)
    scale = np.sqrt(np.square(first).sum(axis=(0, 2)) * np.square(second).sum(axis=(0, 2)))
    return np.asarray((first * second).sum(axis=(0, 2)) / np.where(scale > 0, scale, np.inf))


def _class_scores(truth: Array, guesses: Array, scores: Array, fold: Array) -> dict[str, float]:
    metrics = optional("sklearn.metrics", "sklearn")

    def balanced(cases: Any) -> float:
        present = np.unique(truth[cases])
        return float(
            metrics.recall_score(truth[cases], guesses[cases], labels=present, average="macro")
        )

    return {
        "balanced_accuracy": balanced(np.s_[:]),
        "accuracy": metrics.accuracy_score(truth, guesses),
        "balanced_accuracy_sd": float(
            np.std([balanced(fold == f) for f in np.unique(fold)], ddof=1)
        ),
        "auc": metrics.roc_auc_score(np.eye(scores.shape[1])[truth], scores),
    }


def _quantity_scores(truth: Array, guesses: Array, fold: Array) -> dict[str, float]:
    metrics = optional("sklearn.metrics", "sklearn")
    errors = [
        metrics.mean_absolute_error(truth[fold == f], guesses[fold == f]) for f in np.unique(fold)
    ]
    return {
        "mae": metrics.mean_absolute_error(truth, guesses),
        "r2": metrics.r2_score(truth, guesses),
        "mae_sd": float(np.std(errors, ddof=1)),
    }


def _tables(
    sample: _Sample,
    residuals: Array,
    means: Array,
    scores: dict[str, Array],
    skill: dict[str, Array],
) -> tuple[dict[str, dict[str, float]], dict[str, Any], dict[str, Array]]:
    """Each model's scores, the columns of the predictions, and each model's null."""
    from scipy.stats import rankdata

    target, fold = sample.target, sample.fold
    rows, null = {}, {}
    columns: dict[str, Any] = {"fold": fold + 1, "observed": target.values}
    if target.categorical:
        levels, truth = np.array(target.levels, object), target.codes
        for name, score in scores.items():
            # The class whose expected scores are nearest, as in discriminant analysis with equal
            # priors. That serves balanced accuracy, whatever the classes' shares.
            shares, margins = means[:, 0], score[:, 0] - skill[name][:, None] / 2
            gains = np.where(shares > 1e-9, margins / np.maximum(shares, 1e-9), -np.inf)
            guesses, label = gains.argmax(axis=1), name.replace(" ", "_")
            rows[name] = _class_scores(truth, guesses, score[:, 0], fold)
            # For two classes, the correlation with the scores' ranks is the AUC in other units.
            null[name] = _correlations(residuals, rankdata(score, axis=0))
            columns[label] = levels[guesses]
            columns |= {f"{label}_score_{level}": score[:, 0, c] for c, level in enumerate(levels)}
        commonest = np.full(len(truth), np.bincount(truth).argmax())
        rows["constant"] = _class_scores(truth, commonest, 0 * means[:, 0], fold)
    else:
        adjusted = means + residuals
        columns |= {"adjusted": adjusted[:, 0, 0]} if sample.confounds.size else {}
        for name, score in scores.items():
            guesses = columns[name.replace(" ", "_")] = (means + score)[:, 0, 0]
            null[name] = _correlations(adjusted, means + score)
            rows[name] = _quantity_scores(adjusted[:, 0, 0], guesses, fold) | {"r": null[name][0]}
        rows["constant"] = _quantity_scores(adjusted[:, 0, 0], means[:, 0, 0], fold)
    for name, values in null.items():
        rows[name]["p"] = float(np.mean(values >= values[0] - 1e-9)) if len(values) > 1 else np.nan
    return rows, columns, null


def predict_phenotype(
    embed_fold: Callable[[Array], Array],
    edges: RawEdges,
    nodes: Array,
    people: pd.Series[Any],
    target: Term,
    covariates: Sequence[Term] = (),
    *,
    blocks: pd.Series[Any] | None = None,
    sites: Sites | None = None,
    folds: int = 5,
    permutations: int = 999,
    seed: int,
) -> Prediction:
    """The analysis behind `Cohort.predict`.

    `embed_fold` takes a mask of the training scans, and gives every scan's vectors, flattened,
    in a space that only those shaped.
    """
    from scipy.sparse import csr_array

    person = numbered(people)
    names = people.to_numpy()[first_of_each(person)]
    family = np.arange(len(names)) if blocks is None else family_of_people(blocks, person, names)
    with serial_blas():
        sample = _sample(target, covariates, person, family, folds, permutations, seed)
    outcomes, weights = sample.outcomes, edges.dense()
    combine = averaging(sample.case_of_scan).astype(np.float32)
    residuals, means = np.empty_like(outcomes), np.empty_like(outcomes)
    scores = {name: np.empty_like(outcomes) for name in _MODELS}
    skill = {name: np.empty(len(outcomes)) for name in _MODELS}
    covariance = {name: np.zeros(len(nodes)) for name in _MODELS}

    for fold in np.unique(sample.fold):
        training = sample.fold != fold
        training_scans = training[sample.case_of_scan]
        vectors = embed_fold(training_scans)
        places = np.arange(vectors.shape[1])
        region_of_value = csr_array(
            (np.ones(len(places)), (places * len(nodes) // len(places), places))
        )
        models = ([vectors], region_of_value), (_edge_versions(weights), edges.membership())
        with serial_blas():
            confounds = Confounds(sample.confounds, training)
            if confounds.complement.shape[1] < 2:
                raise ValueError(f"{len(names)} people are too few for these folds and covariates")
            free = confounds.removed(outcomes.reshape(len(outcomes), -1)).reshape(outcomes.shape)
            residuals[~training], means[~training] = (
                free[~training],
                outcomes[training].mean(axis=0),
            )
            for name, (versions, membership) in zip(_MODELS, models, strict=True):
                cases = (
                    combine @ (sites.harmonized(version, training_scans) if sites else version)
                    for version in versions
                )
                found = _held_out(cases, free, confounds, membership)
                scores[name][~training], parts, skill[name][~training] = found
                covariance[name] += np.einsum("crk,ck->r", parts, free[~training, 0])

    rows, columns, null = _tables(sample, residuals, means, scores, skill)
    table = Prediction(pd.DataFrame.from_dict(rows, orient="index").rename_axis("features"))
    table["people"], table["scans"] = len(names), len(person)
    subjects = people.to_numpy()[first_of_each(sample.case_of_scan)]
    table.predictions = pd.DataFrame({"subject": subjects} | columns)
    own, raw = (covariance[name] / np.square(residuals[:, 0]).sum() for name in _MODELS)
    table.importance = pd.DataFrame({"node": nodes, "importance": own, "raw_importance": raw})
    table.null = pd.DataFrame(null)
    related = "" if blocks is None else f", in blocks of {blocks.name or 'relatives'}"
    table.attrs = {
        "target": target.name,
        "task": "classification" if target.categorical else "regression",
        "covariates": [term.name for term in covariates],
        "blocks": None if blocks is None else len({*family}),
        "folds": len({*sample.fold}),
        "permutations": permutations,
        "permuted_within": sample.within,
        "seed": seed,
        "model": model_text(target, covariates) + related,
    }
    return table

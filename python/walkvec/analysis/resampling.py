"""The test of one effect in many regions, which holds when groups differ in size and spread.

A region's statistic is the effect's sum of squares over what each person's own residual leads
one to expect of it (HC2). For two groups and one value that is Welch's t, squared. The residuals
of the covariates are rearranged (Freedman and Lane 1983) in two ways. Permuting is exact when
people are exchangeable, and flipping signs when their errors are symmetric, whatever their
spread. The larger p counts. The largest standardised statistic over the regions corrects for
their number (Westfall and Young 1993).

Within people only signs can be flipped, and the differences are skewed if one session is noisier
than another. The observed statistic is then scaled as if all were as noisy as the noisiest.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from walkvec._support import memory, seeds
from walkvec._support.checks import Array, check_int
from walkvec._support.threads import slices
from walkvec.analysis.design import Design, Visits, standardized
from walkvec.analysis.shuffles import block_permutations, sign_flips

_VALUES_AT_ONCE = 2**22


@dataclass(frozen=True)
class _Form:
    """The quadratic form diag(diagonal) + vectors diag(weights) vectors'."""

    diagonal: Array
    vectors: Array
    weights: Array

    def matrix(self) -> Array:
        return np.asarray(np.diag(self.diagonal) + (self.vectors * self.weights) @ self.vectors.T)


@dataclass(frozen=True)
class _Null:
    """A row for each rearrangement. The first leaves the data as they are."""

    orders: Array
    signs: Array


def _spread_form(design: Design) -> _Form:
    """The weighted sum of squares of the full model's residuals."""
    model = np.hstack([design.nuisance, design.effect])
    influence, free = np.square(design.effect).sum(axis=1), 1 - np.square(model).sum(axis=1)
    if design.paired:  # flipping a person's signs keeps that person's spread
        weights = np.ones(len(model))
    elif (influence[free < 1e-8] > 1e-8).any():
        raise ValueError(
            "a group has only one person, so its spread is unknown; "
            "leave it out, or choose two groups with contrast="
        )
    else:
        weights = influence / np.maximum(free, 1e-8)
        weights /= weights.mean()
    # With M = I - X X', M W M = W - X Z' - Z X', whose last terms have a low rank.
    weighted = weights[:, None] * model
    partner = weighted - model @ (model.T @ weighted) / 2
    span = np.linalg.qr(np.hstack([model, partner]))[0]
    half = (span.T @ model) @ (partner.T @ span)
    values, rotation = np.linalg.eigh(-half - half.T)
    matters = np.abs(values) > 1e-10
    return _Form(weights, span @ rotation[:, matters], values[matters])


def _by_projection(residuals: Array, form: _Form, null: _Null) -> Array:
    """The form's value for each rearrangement and region. Quick when there are many people."""
    regions, people, width = residuals.shape
    flat = residuals.transpose(1, 0, 2).reshape(people, -1)
    values: Array = form.diagonal[null.orders] @ np.square(residuals).sum(axis=2).T
    terms = len(form.weights)
    for part in slices(len(values), max(1, _VALUES_AT_ONCE // (terms * max(flat.shape)))):
        moved = form.vectors.T[:, null.orders[part]] * null.signs[part]
        fitted = (moved.reshape(-1, people) @ flat).reshape(terms, -1, regions, width)
        values[part] += np.tensordot(form.weights, np.einsum("tprv,tprv->tpr", fitted, fitted), 1)
    return values


def _by_inner_products(residuals: Array, form: _Form, null: _Null) -> Array:
    """The same from the inner products between people. Quick when there are few."""
    people = residuals.shape[1]
    left, right = np.triu_indices(people)
    products = np.stack([(region @ region.T)[left, right] for region in residuals], axis=1)
    products[left != right] *= 2
    matrix, values = form.matrix().ravel(), np.empty((len(null.orders), len(residuals)))
    for part in slices(len(values), max(1, _VALUES_AT_ONCE // (16 * len(left)) + 64)):
        orders, signs = null.orders[part], null.signs[part]
        moved = matrix.take(orders[:, left] * people + orders[:, right])
        moved *= signs[:, left] * signs[:, right]
        values[part] = moved @ products
    return values


def _evaluate(residuals: Array, form: _Form, null: _Null) -> Array:
    regions, people, width = residuals.shape
    # Multiplications for each rearrangement. Moving a number in memory costs about 60.
    projecting = len(form.weights) * regions * width * (people + 60)
    multiplying = people**2 / 2 * (regions + 120)
    small = people**2 * regions < 16 * _VALUES_AT_ONCE
    method = _by_inner_products if small and multiplying < projecting else _by_projection
    return method(residuals, form, null)


def _noise_of_visits(design: Design, visits: Visits, values: Array) -> Array:
    """Each visit's part of one region's unexplained change. The parts add up to 1.

    What a person's visits share is independent of their differences, so the product of a visit
    with its own deviation holds only that visit's noise, as in the test of Pitman and Morgan.
    """
    model = np.hstack([design.nuisance, design.effect])
    means = visits.means @ np.asarray(values, np.float64)
    changes = visits.contrasts @ means
    errors = changes - model @ (model.T @ changes)
    if (total := np.square(errors).sum()) <= 1e-20 * np.square(means).sum():
        return np.zeros(len(means))
    fitted = visits.contrasts.T @ (changes - errors)
    centred = means - fitted - means.mean(axis=0)
    return np.asarray(np.einsum("vk,vk->v", centred, visits.contrasts.T @ errors) / total)


def _excess_noise(design: Design, visits: Visits, noise: Array) -> float:
    """The noisiest session's variance over the mean, less two standard errors, and at least 1."""
    if not noise.sum() > 0:
        return 1.0
    tested = visits.contrasts.T @ design.effect
    paired = np.bincount(visits.person)[visits.person] > 1
    shares = paired * (noise / noise.sum() * paired.sum() - 1)
    by_person = np.zeros((visits.person.max() + 1, tested.shape[1]))
    np.add.at(by_person, visits.person, tested * shares[:, None])
    by_person = by_person[np.unique(design.person)]
    noisiest = tested[(tested @ by_person.sum(axis=0)).argmax()]
    parts = by_person @ noisiest
    error = np.sqrt(len(parts) * parts.var(ddof=min(1, len(parts) - 1)))
    return float(1 + max(0, parts.sum() - 2 * error))


def _p_values(statistics: Array) -> tuple[Array, Array]:
    """Uncorrected and corrected, from statistics of shape (rearrangements, regions)."""
    # The cube root makes the regions' null distributions about equally skewed.
    scores = standardized(np.cbrt(statistics))
    observed = scores[0] - 1e-7  # equal groupings must tie, whatever the order of their sums
    largest = np.sort(scores.max(axis=1))
    return (scores >= observed).mean(axis=0), 1 - largest.searchsorted(observed) / len(largest)


class RegionTest:
    """One design and one set of rearrangements, to apply to several kinds of data."""

    def __init__(self, design: Design, family: Array | None, permutations: int, seed: int) -> None:
        self._design, size = design, len(design.person)
        self._draws = 1 + check_int("permutations", permutations)
        memory.require(self._draws * 24 * size, "the permutations", "use fewer")
        self._spread = _spread_form(design)
        self._effect = _Form(np.zeros(size), design.effect, np.ones(design.effect.shape[1]))
        rng = seeds.generator(seed, seeds.SPLIT)
        cluster = design.person if family is None else family[design.person]
        shape = self._draws, size
        in_place = np.broadcast_to(np.arange(size, dtype=np.int32), shape)
        self._nulls = [_Null(in_place, sign_flips(cluster, permutations, rng))]
        if not design.paired:
            nesting = [] if family is None else [cluster]
            orders = block_permutations(np.zeros(size), nesting, permutations, rng)
            self._nulls.append(_Null(orders, np.broadcast_to(np.int8(1), shape)))

    def smallest_p(self) -> float:
        """The share of rearrangements that leave the groups as they are, which no p can beat."""
        effect, shares = self._design.effect, []
        for null in self._nulls:
            kept = _by_projection(effect[None], self._effect, null)[:, 0]
            shares.append(float(np.mean(kept > effect.shape[1] - 1e-8)))
        return max(shares)

    def _residuals(self, values: Array) -> Array:
        """One region's residuals at length 1, or none if nothing in it varies."""
        design, values = self._design, np.asarray(values, np.float64)
        combined = design.combine @ values
        residuals: Array = combined - design.nuisance @ (design.nuisance.T @ combined)
        length = np.linalg.norm(residuals)
        if length <= 1e-10 * np.linalg.norm(abs(design.combine) @ np.abs(values)):
            return residuals[:, :0]
        if residuals.shape[1] > len(residuals):  # only the distances between people matter
            residuals = np.transpose(np.linalg.qr(residuals.T, mode="r"))
        return np.asarray(residuals / length)

    def run(self, regions: Iterable[Array]) -> dict[str, Array]:
        """The effect size and p-values of each region, given as an array of (scans, values)."""
        from scipy.stats import false_discovery_control

        visits, found = self._design.visits, []
        noise = np.zeros(len(visits.person) if visits else 0)
        for region in regions:
            found.append(self._residuals(region))
            if visits:
                noise += _noise_of_visits(self._design, visits, region)
        varies = np.array([region.size > 0 for region in found])
        results = {"effect_size": np.zeros(len(found))}
        results |= {name: np.ones(len(found)) for name in ("p", "p_corrected", "p_fdr")}
        if not varies.any():
            return results
        people, width = len(self._design.person), max(region.shape[1] for region in found)
        memory.require(48 * self._draws * len(found), "the permutations", "use fewer")
        residuals = np.zeros((int(varies.sum()), people, width))
        for padded, region in zip(residuals, filter(np.size, found), strict=True):
            padded[:, : region.shape[1]] = region
        del found

        p_values, caution = [], np.ones((self._draws, 1))
        caution[0] = _excess_noise(self._design, visits, noise) if visits else 1
        for null in self._nulls:
            explained = np.maximum(_evaluate(residuals, self._effect, null), 0)
            spread = np.maximum(_evaluate(residuals, self._spread, null), 1e-9)
            # A small group of skewed values that misses their tail has a low mean and a low
            # spread at once. The mean over regions is a floor that such luck does not move.
            floored = np.maximum(spread, spread.mean(axis=1, keepdims=True))
            p_values += [_p_values(explained / below / caution) for below in (spread, floored)]
        free = people - self._design.nuisance.shape[1]
        unexplained = (1 - explained[0]) * free / (free - self._design.effect.shape[1])
        results["effect_size"][varies] = 1 - unexplained
        results["p"][varies], results["p_corrected"][varies] = np.max(p_values, axis=0)
        results["p_fdr"][varies] = false_discovery_control(results["p"][varies])
        return results

"""ComBat: removing each site's shift and spread from each feature.

The method is the parametric one of Johnson, Li and Rabinovic 2007, which Fortin et al. 2017
brought to diffusion imaging. neuroCombat cannot apply a fit with covariates to held-out scans,
and neuroHarmonize holds numpy to one version, so it is written here and tested against the first.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from walkvec._support import memory
from walkvec._support.checks import Array
from walkvec.analysis.design import term_columns
from walkvec.analysis.terms import Term


def _shrunk(scores: Array) -> tuple[Array, Array]:
    """One site's mean and variance of each feature, drawn towards those of all features."""
    size, means = len(scores), scores.mean(axis=0)
    if size < 2:  # a fold can leave a site one scan, which says nothing of its spread
        return means, np.ones_like(means)
    variances = scores.var(axis=0, ddof=1)
    if len(means) < 2 or not (means.var() > 0 and variances.var() > 1e-20):
        return means, np.where(variances > 0, variances, 1)
    centre, width = means.mean(), size * means.var(ddof=1)
    # An inverse gamma prior, by its moments.
    shape = 2 + variances.mean() ** 2 / variances.var(ddof=1)
    scale = variances.mean() * (shape - 1)
    spread = variances
    for _ in range(100):
        shift = (width * means + spread * centre) / (width + spread)
        squares = (size - 1) * variances + size * np.square(means - shift)
        before, spread = spread, (squares / 2 + scale) / (size / 2 + shape - 1)
        if np.allclose(spread, before, 1e-6, 0):
            break
    return shift, spread


@dataclass(frozen=True)
class Sites:
    """Each scan's site, and the terms whose effects harmonising must keep."""

    site: Term
    keep: Sequence[Term]

    def __str__(self) -> str:
        kept = f", keeping {', '.join(map(str, self.keep))}" if self.keep else ""
        return f"harmonised over {self.site}{kept}"

    def take(self, scans: Any) -> Sites:
        return Sites(self.site.take(scans), [term.take(scans) for term in self.keep])

    def blind_to(self, tested: Term) -> Sites:
        """Keeping the very effect that is tested would write it into the features."""
        others = [t for t in self.keep if t.name != tested.name and not t.same_as(tested)]
        return Sites(self.site, others)

    def covariates(self, tested: Term, given: Sequence[Term]) -> list[Term]:
        """The site stays in the model, since harmonising alone overstates the evidence."""
        present = any(t.categorical and t.same_as(self.site) for t in (tested, *given))
        return [*given] if present else [*given, self.site]

    def harmonized(self, features: Array, training: Array | None = None) -> Array:
        """All scans' features, adjusted by what the `training` scans show of their sites."""
        memory.require(32 * features.size, "harmonising these features", "use fewer scans")
        known = np.ones(len(features), bool) if training is None else training
        site, kept = self.site.codes, term_columns(self.keep, len(features))
        membership = self.site.columns()
        # Measured from the training scans' means within each site, so that the sites get all
        # that they and the kept terms explain alike.
        within = kept[known] - membership[known] @ np.linalg.pinv(membership[known]) @ kept[known]
        values = features.astype(np.float64)
        left, singular, right = np.linalg.svd(within, full_matrices=False)
        slopes = (right.T / np.where(singular > 1e-8, singular, np.inf)) @ (left.T @ values[known])
        expected = (kept - kept[known].mean(axis=0)) @ slopes + values[known].mean(axis=0)
        values -= expected
        site_means = np.linalg.pinv(membership[known]) @ values[known]
        pooled = np.sqrt(np.square(values[known] - site_means[site[known]]).mean(axis=0))
        varies = pooled > 1e-7 * np.abs(features[known]).max(axis=0)
        for level in np.unique(site[known]):
            own = site == level
            # A feature that is constant within every site has only the shift.
            values[np.ix_(own, ~varies)] -= site_means[level, ~varies]
            scores = values[np.ix_(own, varies)] / pooled[varies]
            shift, spread = _shrunk(scores[known[own]])
            values[np.ix_(own, varies)] = (scores - shift) / np.sqrt(spread) * pooled[varies]
        return np.asarray(values + expected, np.float32)

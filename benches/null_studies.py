"""Generated studies with no effect, or a planted one, drawn from pools that are embedded once."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import walkvec as wv

BRAIN = wv.datasets.synthetic_connectome(regions=40).to_numpy()
REGION = 3
SITES = 8
# The share of patients at each site, which no straight line through the codes follows.
PATIENTS = np.array([5, 1, 5, 1, 1, 5, 1, 5]) / 6


def noise(rng: np.random.Generator, spread: float, size: int) -> np.ndarray:
    """Symmetric log-normal factors of mean 1."""
    normal = np.triu(rng.normal(size=(size, *BRAIN.shape)), 1)
    return np.exp(spread * (normal + normal.swapaxes(1, 2)) - spread**2 / 2)


@dataclass(frozen=True)
class Pool:
    """Kinds of scan, each a stack of the same length, as consecutive parts of one cohort."""

    cohort: wv.Cohort
    size: int

    @classmethod
    def of(cls, *stacks: np.ndarray) -> "Pool":
        return cls(wv.embed_cohort(BRAIN * np.concatenate(stacks), seed=1), len(stacks[0]))

    def scans(self, kinds: Any, members: np.ndarray) -> wv.Cohort:
        return self.cohort[np.asarray(kinds, int) * self.size + members]


def planted(factors: np.ndarray, gain: float) -> np.ndarray:
    """Every other edge of one region is stronger."""
    changed, others = factors.copy(), np.flatnonzero(BRAIN[REGION])[::2]
    changed[:, REGION, others] *= gain
    changed[:, others, REGION] *= gain
    return changed


@cache
def unrelated() -> Pool:
    rng = np.random.default_rng(1)
    quiet, noisy = noise(rng, 0.3, 1000), noise(rng, 0.6, 1000)
    return Pool.of(quiet, noisy, planted(quiet, 1.6), planted(noisy, 2.5))


@cache
def at_sites() -> Pool:
    rng, site = np.random.default_rng(2), np.arange(1200) % SITES
    scans = noise(rng, 0.3, SITES)[site] * noise(rng, 0.3, len(site))
    return Pool.of(scans, planted(scans, 1.6))


@cache
def retested() -> Pool:
    rng = np.random.default_rng(3)
    people = noise(rng, 0.3, 700)
    first, second, noisier = (people * noise(rng, spread, 700) for spread in (0.3, 0.3, 0.6))
    return Pool.of(first, second, planted(second, 1.6), noisier, planted(noisier, 2.5))


@cache
def related() -> Pool:
    rng = np.random.default_rng(4)
    scans = noise(rng, 0.3, 400).repeat(3, axis=0) * noise(rng, 0.3, 1200)
    return Pool.of(scans, planted(scans, 1.6))


@dataclass(frozen=True)
class Study:
    cohort: wv.Cohort
    groups: np.ndarray
    options: dict[str, Any] = field(default_factory=lambda: {"people": "scan"})
    site: np.ndarray | None = None


def two_groups(small: tuple[int, int], large: int, size: int = 10) -> Callable[..., Study]:
    """`small` has the pool's kind of scan without and with the effect, and `large` the others'."""

    def draw(rng: np.random.Generator, effect: bool) -> Study:
        groups, pool = np.arange(40) < size, unrelated()
        kinds = np.where(groups, small[effect], large)
        return Study(pool.scans(kinds, rng.choice(pool.size, 40, replace=False)), groups)

    return draw


def confounded(rng: np.random.Generator, effect: bool) -> Study:
    pool, site = at_sites(), np.arange(48) % SITES
    groups = np.arange(48) // SITES < 6 * PATIENTS[site] - 0.5
    members = SITES * rng.choice(pool.size // SITES, 48, replace=False) + site
    options = {"people": "scan", "covariates": [site + 1], "categorical": "covariate 1"}
    return Study(pool.scans(groups & effect, members), groups, options, site + 1)


def harmonized(rng: np.random.Generator, effect: bool) -> Study:
    study = confounded(rng, effect)
    cohort = study.cohort.harmonize(study.site, keep=[study.groups])
    return Study(cohort, study.groups, site=study.site)


def two_sessions(second: tuple[int, int]) -> Callable[..., Study]:
    def draw(rng: np.random.Generator, effect: bool) -> Study:
        pool, later = retested(), np.arange(40) >= 20
        people = np.tile(rng.choice(pool.size, 20, replace=False), 2)
        options = {"people": people, "paired": True}
        return Study(pool.scans(later * second[effect], people), later, options)

    return draw


def families(whole: bool) -> Callable[..., Study]:
    """20 families of 1 to 3 people, which are in one group each or are split by chance."""

    def draw(rng: np.random.Generator, effect: bool) -> Study:
        pool, sizes = related(), np.array([1, 2, 2, 3] * 5)
        family = np.repeat(np.arange(20), sizes)
        sibling = np.concatenate([np.arange(size) for size in sizes])
        members = 3 * rng.choice(pool.size // 3, 20, replace=False)[family] + sibling
        groups = (rng.permutation(20)[family] if whole else rng.permutation(40)) % 2 == 1
        options = {"people": "scan", "blocks": family}
        return Study(pool.scans(groups & effect, members), groups, options)

    return draw


DESIGNS = {
    "10 people at sd 0.6, 30 at 0.3": two_groups((1, 3), 0),
    "10 at 0.3, 30 at 0.6": two_groups((0, 2), 1),
    "20 and 20 at 0.3": two_groups((0, 2), 0, 20),
    "48 people at 8 confounded sites": confounded,
    "The same, harmonised": harmonized,
    "20 people in two sessions": two_sessions((1, 2)),
    "40 people in 20 families, each in one group": families(whole=True),
    "The same, with groups drawn by person": families(whole=False),
    "20 people, noisier in the second session": two_sessions((3, 4)),
}

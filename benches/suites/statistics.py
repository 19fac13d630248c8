"""The error rates and the power of the tests of cohorts, and how well lesions repeat."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import walkvec as wv
from scipy.stats import spearmanr
from walkvec.analysis.prediction import predict_phenotype
from walkvec.cohort.sample import read_sample
from walkvec.cohort.studies import raw_edges

from benches import graphs, null_studies
from benches.harness import Bench
from benches.null_studies import DESIGNS, REGION, Study

NULL_RUNS, POWER_RUNS, PERMUTATIONS = 400, 100, 199
LEVEL = 0.05 + 1e-9


def pooled_f(study: Study, rng: np.random.Generator) -> np.ndarray:
    """The corrected p of a pooled F test that permutes all scans freely, with a linear site."""
    size = len(study.groups)
    columns = [np.ones(size), *([] if study.site is None else [study.site]), study.groups]
    terms = np.linalg.qr(np.column_stack(columns))[0]
    moved = terms[[np.arange(size), *(rng.permutation(size) for _ in range(PERMUTATIONS))]]
    results = []
    for values in (study.cohort.features(), study.cohort.matrices()):
        flat = values.reshape(size, -1)
        residuals = flat - terms[:, :-1] @ (terms[:, :-1].T @ flat)
        fitted = np.tensordot(moved, residuals, (1, 0)).reshape(len(moved), len(columns), 40, -1)
        squares = np.square(fitted).sum(axis=3)
        total = np.square(residuals).reshape(size, 40, -1).sum(axis=(0, 2))
        roots = np.cbrt(squares[:, -1] / (total - squares[:, :-1].sum(axis=1)))
        scores = (roots - roots.mean(axis=0)) / roots.std(axis=0)
        results.append((scores.max(axis=1)[:, None] >= scores[0]).mean(axis=0))
    return np.array(results)


def comparison_run(draw: Callable[..., Study], effect: bool, seed: int) -> np.ndarray:
    """Whether the planted region, or else any, is found: by our test, then by the pooled F."""
    rng = np.random.default_rng([seed, effect])
    study = draw(rng, effect)
    table = study.cohort.compare(
        study.groups, permutations=PERMUTATIONS, seed=seed, **study.options
    )
    plain = study.cohort.harmonization is None
    earlier = pooled_f(study, rng) if plain else np.full((2, 40), np.nan)
    p = np.vstack([table["p_corrected"], table["raw_p_corrected"], earlier])
    p = p[:, REGION] if effect else p.min(axis=1)
    return np.where(np.isnan(p), np.nan, p <= LEVEL)


def percent(shares: np.ndarray) -> list[str | None]:
    return [None if np.isnan(share) else f"{100 * share:.1f}%" for share in shares]


def rates(designs: dict[str, Any], effect: bool) -> Any:
    for name, draw in designs.items():
        runs = [comparison_run(draw, effect, s) for s in range(POWER_RUNS if effect else NULL_RUNS)]
        yield name, *percent(np.mean(runs, axis=0))


def prediction_run(target: str, confounded: bool, harmonize: bool, seed: int) -> np.ndarray:
    """Whether each p is significant. No fold refits the reference, which never sees the target."""
    rng = np.random.default_rng(seed)
    study = null_studies.confounded(rng, False)
    age = 20 + 40 * null_studies.PATIENTS[study.site - 1] + rng.normal(0, 3, len(study.site))
    values = age if target == "quantity" else study.groups
    cohort, options = study.cohort, study.options if confounded else {"people": "scan"}
    values = values if confounded else rng.permutation(values)
    if harmonize:
        cohort, options = cohort.harmonize(study.site, keep=[values]), {"people": "scan"}
    sample = read_sample(cohort, "target", values, **options)
    table = predict_phenotype(
        lambda _: study.cohort.features(),
        raw_edges(cohort, sample.scans),
        cohort.nodes,
        sample.people,
        sample.tested,
        sample.covariates,
        sites=sample.sites,
        permutations=PERMUTATIONS,
        seed=seed,
    )
    return table["p"].to_numpy()[:2] <= LEVEL


PREDICTIONS = {
    "A shuffled quantity": ("quantity", False, False),
    "Shuffled groups": ("groups", False, False),
    "A quantity that follows the site, with the site as a covariate": ("quantity", True, False),
    "Groups that follow the site, likewise": ("groups", True, False),
    "That quantity, harmonised and named in `keep`": ("quantity", True, True),
}


def predictions() -> Any:
    for name, design in PREDICTIONS.items():
        runs = [prediction_run(*design, seed) for seed in range(NULL_RUNS)]
        yield name, *percent(np.mean(runs, axis=0))


def lesion_run(weights: np.ndarray, regions: list[int], seed: int, damage: float) -> pd.Series:
    table = wv.analysis.virtual_lesions(
        weights, regions=regions, damage=damage, controls=0, seed=seed
    )
    return table["effect_size"]


def lesions(bench: Bench) -> Any:
    brains = {"Synthetic, 40 regions": (null_studies.BRAIN, 1)}
    if bench.data_folder:
        brains["ENIGMA 68"] = graphs.real(bench, "ENIGMA 68").to_numpy(), 1
        brains["NKI 1, every fifth region"] = graphs.real(bench, "NKI 1").to_numpy(), 5
    for name, (weights, every) in brains.items():
        regions, weights = [*range(0, len(weights), every), len(weights)], np.pad(weights, (0, 1))
        weights[0, -1] = weights[-1, 0] = 0.001
        first, second, half = (
            lesion_run(weights, regions, *own) for own in ((1, 1), (2, 1), (1, 0.5))
        )
        both = np.array([first, second])
        yield (
            name,
            f"{both[:, -1].max():.4f}",
            f"{both[:, :-1].min():.4f}",
            spearmanr(*both[:, :-1])[0],
            f"{(half < first)[:-1].sum()} of {len(regions) - 1}",
        )


def run(bench: Bench) -> None:
    columns = ["Embedding", "Raw edges", "Pooled F: embedding", "Pooled F: raw edges"]
    bench.table(["Any false region", *columns], rates(DESIGNS, False))
    bench.table(["The planted region is found", *columns], rates(DESIGNS, True))
    bench.table(["Prediction: p <= 0.05", *columns[:2]], predictions())
    header = ["Lesions", "Sham", "Smallest real effect", "Spearman, two seeds"]
    bench.check([*header, "Smaller at half the damage"], lesions(bench))

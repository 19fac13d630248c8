"""What a paper's methods say of each analysis, from what its table records."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from walkvec.report.analyses import Analyses

COUPLING = (
    "Structure-function coupling was Spearman's correlation between similarity and functional "
    "connectivity, over the pairs with an edge (direct), those without (indirect) and all. The "
    "baselines were the raw weights and the cosine between the regions' rows of weights (raw "
    "profiles)."
)


def _rearranging(about: Mapping[Any, Any]) -> str:
    times, families = f"{about['permutations']:,} times", about["blocks"]
    if about["paired"]:
        unit = f"each of {families} blocks" if families else "each person"
        return (
            f"The signs of the residuals of {unit} were flipped {times} (seed {about['seed']}). "
            "If one session was clearly noisier than the mean, the observed statistic was divided "
            "by the ratio of their variances."
        )
    blocks = (
        f" People were permuted within {families} blocks, blocks of one size were permuted whole "
        "(Winkler et al. 2015), and a block's signs were flipped together."
    )
    return (
        f"After removing the covariates (Freedman and Lane 1983), the residuals were permuted "
        f"{times} and their signs flipped as often (seed {about['seed']}), and the largest of the "
        f"resulting p-values was taken.{blocks if families else ''}"
    )


def _comparison(about: Mapping[Any, Any]) -> str:
    if about["paired"]:
        unit = (
            "Only the differences among each person's own scans entered a multivariate F statistic"
        )
    else:
        summary = "slope was taken" if about["change"] else "scans were averaged"
        unit = (
            f"Each person's {summary}. The statistic was the effect's sum of squares over its "
            "heteroscedasticity-consistent (HC2) expectation, a multivariate form of Welch's test"
        )
    return (
        f"Each region's unit vector was tested in {about['people']} people for an effect of "
        f"{about['model']}. {unit}, both as it is and with its denominator held to at least the "
        f"mean over regions. {_rearranging(about)} The family-wise error was controlled by the "
        "largest standardised statistic (Westfall and Young 1993), and the false discovery rate as "
        "by Benjamini and Hochberg (1995). The effect size is the adjusted share of variance "
        "explained. The same test was applied to each region's raw edges, each divided by the "
        "square root of its mean."
    )


def _prediction(about: Mapping[Any, Any]) -> str:
    together = "people of a block" if about["blocks"] else "scans of a person"
    sentences = [
        f"Ridge regression predicted {about['model']} from the regions' unit vectors, in "
        f"{about['folds']}-fold cross-validation (seed {about['seed']}) that kept the {together} "
        "together. Each fold fitted a new reference to its training people and embedded every "
        "scan from it. The penalty, and whether to standardise the features, were chosen by "
        "generalised cross-validation among the training people; for the raw edges, so was the "
        "choice between a square-root and a logarithmic transform."
    ]
    if about["covariates"]:
        sentences.append(
            "The covariates were regressed out of the features and the target with coefficients "
            "from the training people, and the scores refer to what remained."
        )
    if about["task"] == "classification":
        sentences.append(
            "Groups were coded as indicators, and a person was assigned to the group whose "
            "expected scores were nearest. The permutation test used the ranks of the scores."
        )
    if about["permutations"]:
        within = {
            "covariates": " within levels of the categorical covariates",
            "folds": " within the folds",
            None: "",
        }[about["permuted_within"]]
        within += ", which kept the blocks whole" if about["blocks"] else ""
        sentences.append(
            "The correlation between held-out predictions and the target was tested by "
            f"{about['permutations']:,} permutations of the target's residuals{within}, each with "
            "all models fitted and tuned again."
        )
    sentences.append(
        "A region's importance is the covariance of its part of the held-out prediction with the "
        "target, over the target's variance."
    )
    return " ".join(sentences)


def _identification(about: Mapping[Any, Any]) -> str:
    nearness = (
        "the cosine after whitening by the covariance of all other people's scans, shrunk as by "
        "Ledoit and Wolf (2004), alike for the unit vectors and the raw edges"
        if about.get("whitened")
        else "Pearson's correlation"
    )
    return (
        "A scan counted as identified if its nearest other scan was the same person's. "
        f"Nearness was {nearness}."
    )


def function_map(about: Mapping[Any, Any]) -> str:
    baseline = " The training people's mean functional matrix was a further baseline."
    return (
        "Ridge regression mapped pairs of regions to their functional connectivity, with "
        f"{about['model']} (seed {about['seed']}) and the penalty chosen by nested "
        "cross-validation. The embedding's features were the product, sum and absolute difference "
        "of the two vectors, their cosine and the model's score for the pair. The structural "
        "measures were the edge's log weight, the shortest path, communicability, the cosines "
        "between the regions' weights and between their neighbours, and their strengths and "
        f"degrees.{baseline if about['hold_out'] == 'people' else ''}"
    )


def harmonization(plan: Mapping[Any, Any]) -> str:
    kept = f", keeping the effects of {', '.join(plan['keep'])}" if plan["keep"] else ""
    return (
        f"The vectors and the raw edges were harmonised over {plan['site']} by ComBat (Johnson et "
        f"al. 2007; Fortin et al. 2017){kept}. Prediction fitted it within each fold. Tests and "
        "predictions kept the site as a covariate, and left their own column out of ComBat's model."
    )


def paragraphs(found: Analyses) -> list[str]:
    texts = [] if found.comparison is None else [_comparison(found.comparison.attrs)]
    texts += [_prediction(table.attrs) for table in found.predictions.values()]
    texts += [] if found.identification is None else [_identification(found.identification.attrs)]
    if found.coupling is not None:
        texts.append(f"{COUPLING} Means and 95% t intervals are over people.")
    if found.coupling_comparison is not None:
        about = found.coupling_comparison.attrs
        statistic = "an F statistic" if about["paired"] else "a Welch-type (HC2) statistic"
        family = (
            "the regions"
            if "node" in found.coupling_comparison
            else "the sets of pairs (Bonferroni)"
        )
        texts.append(
            f"Fisher-transformed coupling was tested for an effect of {about['model']} with "
            f"{statistic}. {_rearranging(about)} P-values were corrected over {family}."
        )
    return texts + ([] if found.function_map is None else [function_map(found.function_map.attrs)])

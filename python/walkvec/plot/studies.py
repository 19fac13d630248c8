"""Figures of the connectome analyses."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from walkvec._support.checks import Array, check_choice
from walkvec.embedding import Embedding
from walkvec.plot.figures import BLUE, GREY, MOST_DOTS, ORANGE, axes_or_new, literal

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from walkvec.analysis import Prediction
    from walkvec.cohort import Cohort


def coupling(
    embedding: Embedding, graph: Any, fc: Any, *, fc_kind: str | None = None, ax: Axes | None = None
) -> Axes:
    """Similarity against functional connectivity, for pairs with and without an edge."""
    from walkvec.analysis.coupling import pair_sets, structure_function
    from walkvec.analysis.matrices import functional_matrix, structural_matrix

    ax, similarity = axes_or_new(ax), embedding.similarity()
    functional = functional_matrix(fc, embedding, fc_kind)
    sets = pair_sets(embedding, structural_matrix(graph, embedding), functional)
    table = structure_function(embedding, graph, functional).set_index("pairs")
    for name, colour in (("indirect", GREY), ("direct", BLUE)):
        used = np.triu(sets[name])
        every = max(1, -(-int(used.sum()) // MOST_DOTS))
        label = f"{name}: Spearman {table['embedding'][name]:.2f}, {used.sum():,} pairs"
        ax.scatter(
            similarity[used][::every],
            functional[used][::every],
            s=3,
            alpha=0.35,
            color=colour,
            linewidths=0,
            label=label,
        )
    ax.legend(frameon=False, fontsize=8, markerscale=4)
    ax.set(xlabel="similarity", ylabel="functional connectivity")
    return ax


def comparison(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Each region's effect size from `Cohort.compare`, against that on its raw edges."""
    from walkvec.analysis.groups import significant

    ax, differs = axes_or_new(ax), significant(table)
    ax.axline((0, 0), slope=1, color="0.85", zorder=0)
    for chosen, colour, label in (
        (~differs, GREY, "not significant"),
        (differs, ORANGE, "corrected p < 0.05"),
    ):
        part = table[chosen]
        ax.scatter(
            part["raw_effect_size"],
            part["effect_size"],
            s=12,
            color=colour,
            label=f"{label} ({len(part)})",
        )
    ax.legend(frameon=False, fontsize=8)
    ax.set(xlabel="effect size on raw edges", ylabel="effect size on the embedding")
    return ax


def outliers(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """How typical each scan is, from `Cohort.outliers`."""
    ax = axes_or_new(ax)
    colours = np.where(table["outlier"], ORANGE, BLUE).tolist()
    ax.scatter(table["raw_edges_r"], table["embedding_r"], s=14, c=colours)
    for _, row in table[table["outlier"]].head(5).iterrows():
        ax.annotate(
            literal(row["scan"]),
            (row["raw_edges_r"], row["embedding_r"]),
            (4, 2),
            textcoords="offset points",
            fontsize=7,
        )
    ax.set(xlabel="raw edges: correlation with the others' mean", ylabel="embedding: the same")
    return ax


def people(
    cohort: Cohort, table: pd.DataFrame, *, region: Any = None, ax: Axes | None = None
) -> Axes:
    """The people of a `Cohort.compare` by group, on two principal components of one region.

    The region is by default the one with the largest effect. The components ignore the groups and
    the covariates. In a paired test, a line joins each person's dots.
    """
    import pandas as pd

    from walkvec.plot.places import region_names

    ax, about = axes_or_new(ax), table.attrs
    region = table["node"].iloc[table["effect_size"].argmax()] if region is None else region
    node = cohort.reference.index([region])[0]
    vectors = cohort.features().reshape(cohort.vectors.shape)[:, node]
    scans = pd.DataFrame(vectors, cohort.table["scan"]).loc[list(about["scans"])]
    who, values = (np.array(own) for own in zip(*about["scans"].values(), strict=True))
    means = scans.groupby([who, values]).mean()
    left, lengths, _ = np.linalg.svd((means - means.mean()).to_numpy(), full_matrices=False)
    points = pd.DataFrame(np.pad(left * lengths, ((0, 0), (0, 1)))[:, :2], means.index)
    shown = means.index.get_level_values(1)
    for _, own in points.groupby(level=0) if about["paired"] else ():
        ax.plot(own[0], own[1], color="0.8", linewidth=0.6, zorder=0)
    if about["groups"] and len(about["groups"]) <= 10:
        dots = [
            ax.scatter(points[0][shown == level], points[1][shown == level], s=22)
            for level in about["groups"]
        ]
        ax.legend(
            dots,
            [f"{literal(level)} ({size})" for level, size in about["groups"].items()],
            fontsize=8,
        )
    elif about["groups"]:
        ax.scatter(points[0], points[1], s=22, c=pd.factorize(shown)[0] % 20, cmap="tab20")
    else:
        ax.figure.colorbar(
            ax.scatter(points[0], points[1], s=22, c=shown), label=literal(about["by"])
        )
    ax.locator_params(nbins=5)
    ax.set(xlabel="component 1", ylabel="component 2")
    ax.set_title(literal(region_names(cohort.reference)[node]), fontsize=10)
    return ax


def _strips(ax: Axes, groups: list[Array], places: Any, colour: str) -> Any:
    """A box and its dots for each group."""
    rng, line = np.random.default_rng(0), {"color": "0.2", "linewidth": 1}
    ax.boxplot(
        groups, positions=places, widths=0.2, showfliers=False, manage_ticks=False, medianprops=line
    )
    spread = np.repeat(places, list(map(len, groups)))
    spread = spread + rng.uniform(-0.08, 0.08, len(spread))
    return ax.scatter(spread, np.concatenate(groups), s=9, color=colour, alpha=0.55, linewidths=0)


def prediction(result: Prediction, *, features: str = "embedding", ax: Axes | None = None) -> Axes:
    """Each person's held-out prediction from `Cohort.predict`, against the observed value.

    Two groups show their scores, and more show how often each was taken for each.
    """
    ax, table = axes_or_new(ax), result.predictions
    column = check_choice("features", features, ("embedding", "raw edges")).replace(" ", "_")
    name, scores = literal(result.attrs["target"]), result.loc[features]
    prefix = f"{column}_score_"
    levels = [own.removeprefix(prefix) for own in table.columns if own.startswith(prefix)]
    if not levels:
        observed = table["adjusted" if "adjusted" in table else "observed"]
        ax.scatter(observed, table[column], s=16, color=BLUE, alpha=0.7, linewidths=0)
        ax.axline((observed.mean(), observed.mean()), slope=1, color="0.8", zorder=0)
        adjusted = ", adjusted" if "adjusted" in table else ""
        ax.set(xlabel=f"observed {name}{adjusted}", ylabel=f"predicted {name}")
    elif len(levels) == 2:
        groups = [table[prefix + levels[1]][table["observed"] == own].to_numpy() for own in levels]
        _strips(ax, groups, [0, 0.5], BLUE)
        ax.axhline(0, color="0.8", zorder=0)
        ax.set_xticks([0, 0.5], list(map(literal, levels)))
        ax.set(xlabel=f"observed {name}", ylabel=f"held-out score for {literal(levels[1])}")
    else:
        taken = table.groupby([column, "observed"]).size().unstack(fill_value=0)
        counts = taken.reindex(index=levels, columns=levels, fill_value=0).to_numpy()
        ax.imshow(counts, cmap="Blues", origin="lower", vmin=0)
        for (up, across), number in np.ndenumerate(counts):
            colour = "white" if number > counts.max() / 2 else "black"
            ax.text(across, up, str(number), ha="center", va="center", color=colour)
        ax.set_xticks(range(len(levels)), list(map(literal, levels)))
        ax.set_yticks(range(len(levels)), list(map(literal, levels)))
        ax.set(xlabel=f"observed {name}", ylabel=f"predicted {name}")
    score = f"AUC {scores['auc']:.2f}" if levels else f"r = {scores['r']:.2f}"
    tested = f", p = {scores['p']:.2g}" if result.attrs["permutations"] else ""
    ax.set_title(f"{features}: {score}{tested}", fontsize=10)
    return ax


def spread(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Each person's correlation with functional connectivity, by set of pairs.

    `table` is from `Cohort.structure_function`, or the `scores` of `Cohort.map_function`.
    """
    from walkvec.analysis.coupling import MEASURES

    ax = axes_or_new(ax)
    if "features" not in table:
        table = table.melt(["subject", "pairs"], list(MEASURES), "features", "spearman")
    means = (
        table.groupby(["features", "pairs", "subject"], sort=False)["spearman"]
        .mean()
        .dropna()
        .reset_index()
    )
    sets, names = list(table["pairs"].unique()), list(table["features"].unique())
    dots = []
    for number, (name, colour) in enumerate(
        zip(names, (BLUE, ORANGE, GREY, "#009e73"), strict=False)
    ):
        own = means[means["features"] == name]
        groups = [own["spearman"][own["pairs"] == pairs].to_numpy() for pairs in sets]
        places = 1.4 * np.arange(len(sets)) + 0.27 * (number - (len(names) - 1) / 2)
        dots.append(_strips(ax, groups, places, colour))
    ax.set_xticks(1.4 * np.arange(len(sets)), [f"{pairs} pairs" for pairs in sets])
    ax.axhline(0, color="0.8", zorder=0)
    labels = [name.replace("_", " ") for name in names]
    ax.legend(
        dots,
        labels,
        frameon=False,
        fontsize=8,
        markerscale=2,
        ncols=4,
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
    )
    ax.set(ylabel="Spearman with functional connectivity")
    return ax

"""Figures of the connectome analyses."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from walkvec.embedding import Embedding
from walkvec.plot.figures import BLUE, GREY, MOST_DOTS, ORANGE, axes_or_new, literal

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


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
    ax, differs = axes_or_new(ax), table["p_corrected"] < 0.05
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

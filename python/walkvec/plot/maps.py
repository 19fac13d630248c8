"""Figures of a value for each region."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from walkvec._support.checks import Array, check_int
from walkvec._support.extras import optional
from walkvec.analysis.by_label import node_values
from walkvec.plot.figures import BLUE, GREY, ORANGE, axes_or_new, literal
from walkvec.plot.places import in_mni_space, located, region_names

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _plain_views(ax: Axes, points: Array, style: dict[str, Any]) -> None:
    ax.set_axis_off()
    for place, (across, up) in enumerate(((1, 2), (0, 2), (0, 1))):
        view = ax.inset_axes((place / 3 + 0.03, 0.12, 0.28, 0.8))
        view.scatter(points[:, across], points[:, up], **style)
        view.set(xticks=[], yticks=[], xlabel="xyz"[across], ylabel="xyz"[up], aspect="equal")
        view.margins(0.08)
        view.spines[:].set_color("0.8")
    remark = "The coordinates are not in MNI space, so no outline is drawn"
    ax.text(0.5, 1, remark, ha="center", va="top", fontsize=8, transform=ax.transAxes)


def brain(
    values: Any,
    nodes: Any,
    *,
    atlas: Any = None,
    marked: Any = None,
    label: str = "",
    ax: Axes | None = None,
) -> Axes:
    """A value for each region, on nilearn's glass brain.

    Coordinates that cannot be MNI millimetres, such as voxel indices, are drawn without it.

    Args:
        values: A dict or Series by node, or a list in the order of the nodes. NaN is not drawn.
        nodes: A graph, embedding or cohort whose nodes have coordinates; a node table with the
            columns x, y and z; an array of shape (nodes, 3); or an atlas image.
        atlas: An image of labels that gives the coordinates. Its labels are matched to the nodes'
            ids or, if there are none, to the nodes in ascending order.
        marked: A mask, in the forms of `values`, of the regions to outline.
        label: The title of the colour bar.
        ax: Wide axes suit it best.
    """
    source, points = located(nodes, len(values), atlas)
    numbers = node_values(values, source, "values")
    outlined = np.zeros(len(numbers)) if marked is None else node_values(marked, source, "marked")
    known = np.flatnonzero(np.isfinite(numbers) & np.isfinite(points).all(axis=1))
    if not len(known):
        raise ValueError("no region has both a value and coordinates")
    order = known[np.argsort(np.abs(numbers[known]))]  # the largest are drawn last, on top
    peak, signed = float(np.abs(numbers[known]).max()) or 1, bool(numbers[known].min() < 0)
    colours, lowest = ("RdBu_r", -peak) if signed else ("YlOrRd", 0)
    size = float(np.clip(5000 / len(numbers), 8, 70))
    if ax is None:
        ax = optional("matplotlib.pyplot", "plot").subplots(figsize=(11, 3))[1]
    figure: Any = ax.figure
    # nilearn places its views by the box that the axes have now.
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    box = ax.get_position()
    bar = figure.add_axes(
        (box.x0 + 0.92 * box.width, box.y0 + 0.1 * box.height, 0.015 * box.width, 0.8 * box.height)
    )
    ax.set_position((box.x0, box.y0, 0.9 * box.width, box.height))
    scale = optional("matplotlib.cm", "plot").ScalarMappable(cmap=colours)
    scale.set_clim(lowest, peak)
    figure.colorbar(scale, cax=bar, label=literal(label))
    ringed = outlined[order] == 1
    if not in_mni_space(points[np.isfinite(points).all(axis=1)]):
        edges = {
            "edgecolors": np.where(ringed, "black", "0.7"),
            "linewidths": np.where(ringed, 1.2, 0.3),
        }
        _plain_views(ax, points[order], {"s": size, "c": scale.to_rgba(numbers[order])} | edges)
        return ax
    glass = optional("nilearn.plotting", "brain").plot_glass_brain(
        None, display_mode="lzry", figure=figure, axes=ax
    )
    for chosen, edge, width in ((order[~ringed], "0.7", 0.3), (order[ringed], "black", 1.2)):
        if len(chosen):
            fill = scale.to_rgba(numbers[chosen])
            glass.add_markers(points[chosen], fill, size, edgecolors=edge, linewidths=width)
    return ax


def regions(
    values: Any,
    nodes: Any,
    *,
    marked: Any = None,
    top: int = 15,
    label: str = "",
    ax: Axes | None = None,
) -> Axes:
    """The `top` largest values as bars, with the regions' names. Those `marked` are orange.

    `nodes` is a graph, embedding or cohort, and the rest are as in `brain`.
    """
    ax, source = axes_or_new(ax), getattr(nodes, "reference", nodes)
    numbers, names = node_values(values, source, "values"), region_names(source)
    order = np.argsort(-numbers, kind="stable")[
        : min(check_int("top", top), int(np.isfinite(numbers).sum()))
    ]
    colours: Any = BLUE
    if marked is not None:
        colours = np.where(node_values(marked, source, "marked")[order] == 1, ORANGE, GREY).tolist()
    ax.barh(np.arange(len(order)), numbers[order], color=colours)
    ax.set_yticks(np.arange(len(order)), [literal(names[region]) for region in order], fontsize=8)
    ax.set(xlabel=literal(label), ylim=(len(order) - 0.4, -0.6))
    ax.locator_params("x", nbins=5)
    ax.spines[["top", "right"]].set_visible(False)
    return ax

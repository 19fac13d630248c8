"""Figures. Each function draws on `ax`, or on new axes, and returns the axes."""

from __future__ import annotations

from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from walkvec._support.checks import Array, preview
from walkvec._support.extras import optional
from walkvec._support.files import PathLike, check_output, replacing
from walkvec.embedding import Embedding
from walkvec.graph import Graph, as_graph

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from walkvec.evaluate import Tuning

_BLUE, _ORANGE, _GREY = "#0072b2", "#d55e00", "#8a8a8a"
_MOST_DOTS = 20_000
_MOST_GROUPS = 20


def new_figure(width: float, height: float) -> Figure:
    """A figure that needs no window and leaves pyplot's state alone."""
    figure: Figure = optional("matplotlib.figure", "plot").Figure(
        (width, height), layout="constrained"
    )
    return figure


def check_figure_output(path: PathLike, inputs: list[Any]) -> None:
    if Path(path).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise ValueError(f"cannot write {path}: a figure's name must end in .png, .svg or .pdf")
    check_output(path, inputs)


def save_figure(figure: Figure, path: PathLike) -> None:
    with replacing(path) as file:
        figure.savefig(file, format=Path(path).suffix[1:].lower(), dpi=130)


def _axes(ax: Axes | None) -> Axes:
    axes: Axes = ax or optional("matplotlib.pyplot", "plot").subplots(layout="constrained")[1]
    return axes


def _dots(ax: Axes, points: Array, **style: Any) -> None:
    ax.scatter(points[:, 0], points[:, 1], **style)


def _literal(value: Any) -> str:
    """matplotlib would typeset what stands between two dollar signs."""
    text = str(value)
    return (text if len(text) <= 40 else text[:39] + "…").replace("$", r"\$")


def _groups(source: Embedding | Graph, by: Any) -> tuple[list[str], Array]:
    """The names of the groups in order of appearance, and each node's group."""
    if by is None:
        by = next((name for name in ("network", "hemisphere") if name in source.node_info), None)
    if isinstance(by, str):
        if by not in source.node_info:
            raise ValueError(
                f"the node table has no column {by!r}; it has {preview(source.node_info)}"
            )
        by = source.node_info[by]
    values = [""] * len(source) if by is None else list(map(str, by))
    if len(values) != len(source):
        raise ValueError(f"there are {len(source):,} nodes but {len(values):,} values in by")
    places = {name: place for place, name in enumerate(dict.fromkeys(values))}
    return list(map(_literal, places)), np.array([places[value] for value in values])


def matrix(source: Any, *, by: Any = None, ax: Axes | None = None) -> Axes:
    """An embedding's similarities or a graph's weights, ordered by network.

    `by` is a column of the node table, or a group for each node.
    """
    ax, source = _axes(ax), source if isinstance(source, Embedding) else as_graph(source)
    names, group = _groups(source, by)
    # No screen has more pixels than this, so a larger graph shows evenly spaced nodes.
    order = np.argsort(group, kind="stable")[:: -(-len(group) // 2000)]
    if isinstance(source, Embedding):
        directions = source.features("centered")[order]
        image = ax.imshow(directions @ directions.T, cmap="RdBu_r", vmin=-1, vmax=1)
    else:
        weights = np.ma.masked_equal(source.to_scipy()[order][:, order].toarray(), 0)  # type: ignore[no-untyped-call,unused-ignore]
        wide = weights.count() and weights.max() > 100 * weights.min()
        image = ax.imshow(weights, cmap="viridis", norm="log" if wide else None)
    label = "similarity" if isinstance(source, Embedding) else "weight"
    ax.figure.colorbar(image, ax=ax, label=label, shrink=0.8)
    if 1 < len(names) <= 2 * _MOST_GROUPS:
        ends = np.bincount(group[order], minlength=len(names)).cumsum()
        middles = ends - np.diff(ends, prepend=0) / 2 - 0.5
        ax.set_xticks(middles, names, rotation=90, fontsize=7)
        ax.set_yticks(middles, names, fontsize=7)
        for end in ends[:-1] - 0.5:
            ax.axhline(end, color="black", linewidth=0.3)
            ax.axvline(end, color="black", linewidth=0.3)
    else:
        ax.set(xlabel="node", ylabel="node")
    return ax


def _principal_plane(embedding: Embedding) -> tuple[Array, Array]:
    """Each node's first two principal components, and their shares of the variance."""
    directions = embedding.features("centered").astype(np.float64)
    directions = np.pad(directions, ((0, 0), (0, max(0, 2 - embedding.dimensions))))
    directions -= directions[~embedding.isolated].mean(axis=0)
    variances, axes = np.linalg.eigh(
        directions[~embedding.isolated].T @ directions[~embedding.isolated]
    )
    return directions @ axes[:, :-3:-1], variances[:-3:-1] / (variances.sum() or 1)


def projection(embedding: Embedding, *, by: Any = None, ax: Axes | None = None) -> Axes:
    """The nodes on their first two principal components, coloured by network."""
    ax, (points, shares) = _axes(ax), _principal_plane(embedding)
    names, group = _groups(embedding, by)
    palette = optional("matplotlib", "plot").colormaps["tab10" if len(names) <= 10 else "tab20"]
    shown = np.flatnonzero(~embedding.isolated)[:: -(-len(group) // _MOST_DOTS)]
    size = 18 if len(shown) < 2000 else 3
    _dots(ax, points[shown], s=size, c=palette(group[shown] % palette.N), linewidths=0)
    if 1 < len(names) <= _MOST_GROUPS:
        keys = [ax.scatter([], [], s=18, color=palette(place)) for place in range(len(names))]
        ax.legend(
            keys, names, fontsize=7, frameon=False, loc="center left", bbox_to_anchor=(1, 0.5)
        )
    ax.set(xlabel=f"component 1 ({shares[0]:.0%})", ylabel=f"component 2 ({shares[1]:.0%})")
    return ax


def walk(graph: Any, steps: Any, *, positions: Any = None, ax: Axes | None = None) -> Axes:
    """One walk, a row of `random_walks`, over the graph's strongest edges.

    `positions` is an (x, y) for each node or an `Embedding` to project; by default, a circle.
    """
    ax, graph, steps = _axes(ax), as_graph(graph), np.asarray(steps)
    if steps.ndim != 1 or steps.dtype.kind not in "iu" or steps.max(initial=0) >= len(graph):
        raise ValueError("steps must be one row of walks on this graph")
    if isinstance(positions, Embedding):
        points = _principal_plane(positions)[0][
            positions.rows_matching(graph, ("positions", "the graph"))
        ]
    elif positions is None:
        angles = 2 * np.pi * np.arange(len(graph)) / len(graph)
        points = np.column_stack([np.sin(angles), np.cos(angles)])
    else:
        points = np.asarray(positions, float)[:, :2]
    edges = graph.edges()
    strong = edges.select(
        np.argsort(-edges.dense_weights(), kind="stable")[: min(8 * len(graph), _MOST_DOTS)]
    )
    lines = points[np.column_stack([strong.sources, strong.targets])]
    ax.add_collection(
        optional("matplotlib.collections", "plot").LineCollection(
            lines, colors="0.88", linewidths=0.5, zorder=0
        )
    )
    _dots(ax, points[:: -(-len(points) // _MOST_DOTS)], s=8, color=_GREY, linewidths=0)
    steps = steps[steps >= 0]
    arrow = {"arrowstyle": "-|>", "color": _ORANGE, "connectionstyle": "arc3,rad=0.15"}
    for start, end in pairwise(steps):
        ax.annotate("", points[end], points[start], arrowprops=arrow)
    _dots(ax, points[steps], s=26, color=_ORANGE, zorder=3)
    _dots(ax, points[steps[:1]], s=70, color=_BLUE, zorder=4)
    # A name that would cover an earlier one is left out.
    taken: list[tuple[float, float, float]] = []
    for node in dict.fromkeys(steps.tolist()):
        x, y = (points[node] - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-12)
        text, side = (
            _literal(graph.nodes[node]) + ("" if taken else " (start)"),
            "right" if x > 0.5 else "left",
        )
        width = 0.012 * len(text) + 0.02
        left, right = (x - width, x) if side == "right" else (x, x + width)
        if not any(
            left < end and start < right and abs(y - row) < 0.05 for start, end, row in taken
        ):
            taken.append((left, right, y))
            ax.annotate(
                text,
                points[node],
                (0, 6),
                textcoords="offset points",
                fontsize=7,
                ha=side,
                zorder=5,
            )
    ax.set_axis_off()
    return ax


def coupling(
    embedding: Embedding, graph: Any, fc: Any, *, fc_kind: str | None = None, ax: Axes | None = None
) -> Axes:
    """Similarity against functional connectivity, for pairs with and without an edge."""
    from walkvec.analysis import coupling as pairs

    ax, similarity = _axes(ax), embedding.similarity()
    functional = pairs.functional_matrix(fc, embedding, fc_kind)
    sets = pairs.pair_sets(embedding, pairs.structural_matrix(graph, embedding), functional)
    table = pairs.structure_function(embedding, graph, functional).set_index("pairs")
    for name, colour in (("indirect", _GREY), ("direct", _BLUE)):
        used = np.triu(sets[name])
        every = max(1, -(-int(used.sum()) // _MOST_DOTS))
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


def loss(embedding: Embedding, *, ax: Axes | None = None) -> Axes:
    """The loss over the course of training."""
    ax = _axes(ax)
    done = np.linspace(100, 0, len(embedding.loss))[::-1]
    ax.plot(done, embedding.loss, marker="o", markersize=3, color=_BLUE)
    ax.set(xlabel="training done (%)", ylabel="loss")
    return ax


def comparison(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Each region's effect size from `Cohort.compare`, against that on its raw edges."""
    ax, differs = _axes(ax), table["p_corrected"] < 0.05
    ax.axline((0, 0), slope=1, color="0.85", zorder=0)
    for chosen, colour, label in (
        (~differs, _GREY, "not significant"),
        (differs, _ORANGE, "corrected p < 0.05"),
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
    ax = _axes(ax)
    colours = np.where(table["outlier"], _ORANGE, _BLUE).tolist()
    ax.scatter(table["raw_edges_r"], table["embedding_r"], s=14, c=colours)
    for _, row in table[table["outlier"]].head(5).iterrows():
        ax.annotate(
            _literal(row["scan"]),
            (row["raw_edges_r"], row["embedding_r"]),
            (4, 2),
            textcoords="offset points",
            fontsize=7,
        )
    ax.set(xlabel="raw edges: correlation with the others' mean", ylabel="embedding: the same")
    return ax


def tuning(result: Tuning, *, ax: Axes | None = None) -> Axes:
    """A heat map of the validation scores of `evaluate.tune`, with the choice outlined."""
    ax, scores = _axes(ax), result.search.pivot(index="p", columns="q", values=result.metric)
    image = ax.imshow(scores, cmap="viridis", origin="lower")
    for (row, column), value in np.ndenumerate(scores.to_numpy()):
        colour = "black" if value > np.interp(0.6, (0, 1), image.get_clim()) else "white"
        ax.text(column, row, f"{value:.3f}", ha="center", va="center", color=colour, fontsize=8)
    corner = np.argmax(scores.columns == result.q) - 0.5, np.argmax(scores.index == result.p) - 0.5
    ax.add_patch(
        optional("matplotlib.patches", "plot").Rectangle(
            corner, 1, 1, fill=False, color=_ORANGE, linewidth=3, clip_on=False
        )
    )
    ax.set_xticks(range(scores.shape[1]), [f"{value:g}" for value in scores.columns])
    ax.set_yticks(range(scores.shape[0]), [f"{value:g}" for value in scores.index])
    ax.set(xlabel="q", ylabel="p")
    ax.figure.colorbar(image, ax=ax, label=f"validation {result.metric}")
    return ax

"""What each kind of report holds."""

from __future__ import annotations

import base64
import io
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, Any

from walkvec import plot
from walkvec._support.checks import count, preview
from walkvec._support.extras import optional
from walkvec._support.files import PathLike, check_output, replacing
from walkvec.embedding import Embedding
from walkvec.graph import Graph, as_graph
from walkvec.methods.registry import METHODS
from walkvec.report.methods import methods_paragraph
from walkvec.walks import Walker
from walkvec.walks.model import WalkModel

if TYPE_CHECKING:
    import pandas as pd

    from walkvec.cohort import Cohort

_MOST_ROWS = 25
_COUPLING = (
    "Spearman's correlation with functional connectivity. The raw edges of indirect pairs are all "
    "0, so the cosine between raw rows (raw profiles) stands beside them."
)


@dataclass
class _Section:
    title: str
    text: str = ""
    table: pd.DataFrame | None = None
    figures: list[tuple[str, str]] = field(default_factory=list)

    def draw(
        self, caption: str, function: Callable[..., Any], *arguments: Any, **options: Any
    ) -> _Section:
        figure, image = plot.new_figure(6, 4.6), io.BytesIO()
        function(*arguments, ax=figure.subplots(), **options)
        figure.savefig(image, format="png", dpi=120)
        self.figures.append((caption, base64.b64encode(image.getvalue()).decode()))
        return self


def _cell(value: Any) -> str:
    if value is None or value != value:
        return "n/a"
    return f"{value:.3g}" if isinstance(value, float) and abs(value) < 1000 else str(value)


def check_report_output(path: PathLike, inputs: list[Any]) -> None:
    for module in ("jinja2", "matplotlib"):
        optional(module, "plot")
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"cannot write {path}: a report's name must end in .html")
    check_output(path, inputs)


def _write(path: PathLike, title: str, lead: str, sections: list[_Section]) -> None:
    source = resources.files("walkvec.report").joinpath("page.html").read_text("utf-8")
    template = optional("jinja2", "plot").Template(source, autoescape=True)
    with replacing(path) as file:
        file.write(template.render(title=title, lead=lead, sections=sections, cell=_cell).encode())


def _embedding_section(title: str, embedding: Embedding, graph: Graph, whose: str) -> _Section:
    isolated = embedding.nodes[embedding.isolated]
    text = (
        f"{count(len(isolated), 'isolated node')} got zero vectors: {preview(isolated, 30)}."
        if len(isolated)
        else ""
    )
    section = _Section(title, text)
    section.draw(f"The weights of {whose}.", plot.matrix, graph)
    section.draw("The similarity of each two nodes.", plot.matrix, embedding)
    section.draw("The vectors on their first two principal components.", plot.projection, embedding)
    asked = embedding.provenance.asked
    if (method := METHODS.get(asked.get("method", ""))) and method.walks_on_graph:
        walker = Walker(graph, **replace(WalkModel.within(asked), strategy="rejection").values())
        (steps,) = walker.walks(
            num_walks=1, walk_length=20, starts=[graph.degrees.argmax()], seed=0
        )
        section.draw(
            f"A walk on {whose}, with the nodes placed as in the projection.",
            plot.walk,
            graph,
            steps,
            positions=embedding,
        )
    return section.draw("The loss during training.", plot.loss, embedding)


def subject_report(
    path: PathLike,
    embedding: Embedding,
    graph: Any,
    *,
    fc: Any = None,
    fc_kind: str | None = None,
    title: str = "walkvec report",
) -> None:
    """Writes a page for one graph and its embedding, with coupling to `fc` if that is given."""
    from walkvec import analysis

    check_report_output(path, [])
    graph = as_graph(graph)
    sections = [_embedding_section("Embedding", embedding, graph, "the graph")]
    if fc is not None:
        section = _Section(
            "Structure and function",
            _COUPLING,
            analysis.structure_function(embedding, graph, fc, fc_kind=fc_kind),
        )
        sections.append(
            section.draw(
                "Each dot is a pair of regions.",
                plot.coupling,
                embedding,
                graph,
                fc,
                fc_kind=fc_kind,
            )
        )
    sections.append(_Section("Methods", methods_paragraph(embedding.provenance, cohort=False)))
    _write(path, title, graph.summary() + ".", sections)


def _comparison_section(table: pd.DataFrame) -> _Section:
    about = table.attrs
    groups = ", ".join(f"{name}: {size}" for name, size in (about["groups"] or {}).items())
    adjusted = (
        f", adjusted for {', '.join(map(str, about['covariates']))}" if about["covariates"] else ""
    )
    found, raw = ((table[column] < 0.05).sum() for column in ("p_corrected", "raw_p_corrected"))
    text = (
        f"{found} of {len(table)} regions differ at a corrected p below 0.05; on the raw edges, "
        f"{raw} "
        f"do. The test permuted {about['people']} people ({groups or 'taken as a quantity'}) "
        f"{about['permutations']:,} times with seed "
        f"{about['seed']}{adjusted}. The effect size is the "
        "share of a region's variance that is explained. The largest effects:"
    )
    strongest = table.sort_values("effect_size", ascending=False).head(15)
    return _Section(f"Regions by {about['by']}", text, strongest).draw(
        "Each dot is a region.", plot.comparison, table
    )


def _scan_sections(cohort: Cohort) -> list[_Section]:
    sections = []
    if cohort.failed:
        failed = cohort.table.loc[~cohort.ok, ["scan"]].assign(reason=list(cohort.failed.values()))
        sections.append(
            _Section("Failed scans", "These have NaN vectors and are in no analysis.", failed)
        )
    typical = cohort.outliers()
    flagged = typical[typical["outlier"]].drop(columns="outlier")
    text = (
        f"{count(len(flagged), 'scan')} of {len(typical):,} lie more than 3.5 robust standard "
        "deviations below the others in their correlation with the cohort's mean."
    )
    section = _Section("Outlying scans", text, flagged.head(_MOST_ROWS) if len(flagged) else None)
    return [*sections, section.draw("Each dot is a scan.", plot.outliers, typical)]


def cohort_report(
    path: PathLike,
    cohort: Cohort,
    *,
    comparison: pd.DataFrame | None = None,
    identification: pd.DataFrame | None = None,
    predictions: dict[str, pd.DataFrame] | None = None,
    coupling: pd.DataFrame | None = None,
    title: str = "walkvec cohort report",
) -> None:
    """Writes a page for a cohort: its outliers, its reference, and the tables that are given.

    The tables are those of `Cohort.compare`, `identify`, `predict` (by target) and
    `structure_function`.
    """
    check_report_output(path, [])
    sections = [] if comparison is None else [_comparison_section(comparison)]
    if identification is not None:
        text = "How often a scan's nearest other scan, by correlation, is the same person's."
        sections.append(_Section("Test-retest identification", text, identification.reset_index()))
    for target, table in (predictions or {}).items():
        text = "Ridge models, cross-validated by person, with a new reference for each fold."
        sections.append(_Section(f"Prediction of {target}", text, table.reset_index()))
    if coupling is not None:
        means = coupling.groupby("pairs", sort=False)[
            ["n_pairs", "embedding", "raw_edges", "raw_profiles"]
        ].mean()
        text = f"{_COUPLING} Means of {count(coupling['scan'].nunique(), 'scan')}."
        sections.append(
            _Section("Structure and function", text, means.round({"n_pairs": 0}).reset_index())
        )
    sections += _scan_sections(cohort)
    example = int(cohort.ok.argmax())
    whose = f"the scan {cohort.table['scan'].iloc[example]}"
    sections.append(
        _embedding_section("Group reference", cohort.reference, cohort.graph(example), whose)
    )
    sections.append(_Section("Methods", methods_paragraph(cohort.provenance, cohort=True)))
    people = f" of {cohort.table['subject'].nunique():,} people" if cohort.people_known else ""
    _write(
        path,
        title,
        f"{count(len(cohort), 'scan')}{people}, {count(len(cohort.nodes), 'region')}.",
        sections,
    )

"""The commands that analyse one brain: map-function and lesions."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

import walkvec as wv
from walkvec.cli.graphs import INPUT, fit, read, typed_nodes
from walkvec.cli.options import EMBEDDING, FC_KIND, FILE, TABLE_OUTPUT, option
from walkvec.cli.output import note, show_table
from walkvec.cli.reading import READING
from walkvec.io.write_tables import check_table_output

_MAPPING = (
    option("--hold-out", ("pairs", "regions"), "What the models may not see.  [default: pairs]")
    + option("--folds", int, "Of cross-validation.  [default: 10]")
    + FC_KIND
)
_LESIONS = (
    option("--damage", float, "The share of each edge's weight to remove.  [default: 1]")
    + option("--refits", int, "Independent fits of each lesion.  [default: 8]")
    + option("--controls", int, "Lesions of random edges for each region.  [default: 4]")
)


@click.command("map-function")
@INPUT
@option("--fc", FILE, "Functional connectivity or time series.", required=True)
@_MAPPING
@TABLE_OUTPUT
@option("--report", FILE, "Write an HTML report with figures and the methods.")
@EMBEDDING
@READING
def map_function(
    path: str, fc: str, output: str | None, report: str | None, **arguments: Any
) -> None:
    """Train a map from one brain's structure to its function, and score it out of sample.

    The preset defaults to connectome.

    \b
    walkvec map-function sc.csv --fc fc.csv --hold-out regions --seed 1
    """
    inputs = [path, fc, arguments["nodes"]]
    if output:
        check_table_output(output, inputs)
    if report:
        wv.report.check_report_output(report, inputs)
    Path(fc).stat()  # a mistyped name should not cost a run
    graph = read(path, arguments)
    embedding = fit(graph, arguments | {"preset": arguments["preset"] or "connectome"})
    table = wv.analysis.map_function(embedding, graph, fc, **_MAPPING.given(arguments))
    click.echo(f"Spearman with functional connectivity; {table.attrs['model']}")
    show_table(table, output)
    if report:
        given = {"fc": fc, "fc_kind": arguments["fc_kind"], "title": Path(path).name}
        wv.report.subject_report(report, embedding, graph, function_map=table, **given)
        note(f"wrote {report}")


@click.command()
@INPUT
@option("--regions", str, "The labels to lesion, separated by commas.  [default: all]")
@_LESIONS
@TABLE_OUTPUT
@EMBEDDING
@READING
def lesions(path: str, regions: str | None, output: str | None, **arguments: Any) -> None:
    """Cut each region's edges in turn, and measure how the rest of the embedding changes.

    The preset defaults to connectome.

    \b
    walkvec lesions sc.csv -o lesions.csv --seed 1
    """
    if output:
        check_table_output(output, [path, arguments["nodes"]])
    graph, options = read(path, arguments), (_LESIONS + EMBEDDING).given(arguments)
    table = wv.analysis.virtual_lesions(
        graph, regions=regions and typed_nodes(graph, regions), **options
    )
    note(", ".join(f"{n}={table.attrs[n]}" for n in ("seed", "damage", "refits", "controls")))
    show_table(table.sort_values("effect_size", ascending=False), output, rows=15)

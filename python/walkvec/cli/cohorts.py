"""The commands on many scans: cohort and compare."""

from __future__ import annotations

import time
from pathlib import Path
from typing import Any

import click

import walkvec as wv
from walkvec._support.checks import count
from walkvec._support.extras import optional
from walkvec._support.files import check_output
from walkvec.cli.options import EMBEDDING, FC_KIND, FILE, TABLE_OUTPUT, option
from walkvec.cli.output import note, show_table
from walkvec.cli.reading import READING
from walkvec.io.write_tables import check_table_output, write_table

SOME_FAILED = 3

_SCANS = (
    option("--pattern", str, "A path pattern within the folder, such as '{subject}/dti.mat'.")
    + option("--phenotypes", FILE, "A table of phenotypes, joined by id.")
    + option("--id-column", str, "The column of --phenotypes that holds the ids.")
    + READING.without("--index")
)
_SPACE = option("--reference", FILE, "A saved reference.npz, whose settings then apply.") + option(
    "--scheduler", str, "The address of a Dask scheduler on which to run the scans."
)
_COMPARING = (
    option("--by", str, "Test which regions differ by this column.")
    + option("--covariates", str, "Columns to adjust that test for, separated by commas.")
    + option("--permutations", int, "Shuffles of the people.  [default: 4999]")
    + option("--people", str, "The column that says whose scan each is; 'scan' if all differ.")
    + option("--report", FILE, "Write an HTML report with figures and a methods paragraph.")
)
_RESULTS = ("cohort.npz", "reference.npz", "scans.csv", "vectors.csv")


def _names(text: str | None) -> list[str]:
    return [name.strip() for name in (text or "").split(",") if name.strip()]


def _source(inputs: tuple[str, ...]) -> Any:
    return inputs[0] if len(inputs) == 1 else list(inputs)


def _embed(inputs: tuple[str, ...], arguments: dict[str, Any], **more: Any) -> wv.Cohort:
    started = time.perf_counter()
    cohort = wv.embed_cohort(
        _source(inputs), **(_SCANS + _SPACE + EMBEDDING).given(arguments), **more
    )
    done = f"{count(int(cohort.ok.sum()), 'scan')} of {count(len(cohort.nodes), 'node')}"
    note(f"embedded {done} in {time.perf_counter() - started:.1f} s: {cohort.provenance.summary()}")
    return cohort


def _compare(cohort: wv.Cohort, arguments: dict[str, Any], output: str | None) -> Any:
    given = {
        name: arguments[name]
        for name in ("people", "permutations", "seed")
        if arguments[name] is not None
    }
    table = cohort.compare(arguments["by"], covariates=_names(arguments["covariates"]), **given)
    found, raw = ((table[column] < 0.05).sum() for column in ("p_corrected", "raw_p_corrected"))
    groups = ", ".join(f"{name}: {size}" for name, size in (table.attrs["groups"] or {}).items())
    click.echo(
        f"\n{found} of {len(table)} regions differ by {arguments['by']} ({groups or 'a quantity'}) "
        f"at corrected p < 0.05; on the raw edges, {raw} do"
    )
    show_table(table.sort_values("effect_size", ascending=False), output, rows=10)
    return table


def _finish(cohort: wv.Cohort, report: str | None, **tables: Any) -> int:
    if report:
        wv.report.cohort_report(report, cohort, **tables)
        note(f"wrote {report}")
    for name, reason in cohort.failed.items():
        note(f"failed: {name}: {reason}")
    return SOME_FAILED if cohort.failed else 0


def _analyse(cohort: wv.Cohort, folder: Path, arguments: dict[str, Any]) -> dict[str, Any]:
    tables: dict[str, Any] = {"predictions": {}}
    people = arguments["people"]
    if (people or cohort.people_known) and cohort.column(people or "subject")[
        cohort.ok
    ].duplicated().any():
        click.echo("\nTest-retest identification")
        tables["identification"] = cohort.identify(people=people)
        show_table(tables["identification"], str(folder / "identification.csv"))
    if arguments["by"]:
        tables["comparison"] = _compare(cohort, arguments, str(folder / "comparison.csv"))
    running = {
        name: arguments[name]
        for name in ("task", "n_jobs", "progress")
        if arguments[name] is not None
    }
    for target in _names(arguments["predict"]):
        click.echo(f"\nPrediction of {target}")
        tables["predictions"][target] = cohort.predict(target, people=people, **running)
        show_table(tables["predictions"][target])
    if tables["predictions"]:
        import pandas as pd

        write_table(
            folder / "prediction.csv",
            pd.concat(tables["predictions"], names=["target"]).reset_index(),
        )
    if arguments["fc"]:
        for name, per_region in (("coupling_regions", True), ("coupling", False)):
            tables["coupling"] = cohort.structure_function(
                arguments["fc"], per_region=per_region, fc_kind=arguments["fc_kind"]
            )
            write_table(folder / f"{name}.csv", tables["coupling"])
        click.echo("\nStructure-function coupling, the mean over scans")
        show_table(
            tables["coupling"]
            .groupby("pairs", sort=False)[["n_pairs", "embedding", "raw_edges", "raw_profiles"]]
            .mean()
        )
    return tables


def _check_columns(table: Any, arguments: dict[str, Any]) -> None:
    """A mistyped column should not cost a run."""
    known = {name.lower() for name in (*table, *table.attrs.get("conflicts", {}))}
    for name in ("by", "covariates", "predict", "people"):
        if unknown := [
            column for column in _names(arguments.get(name)) if column.lower() not in known
        ]:
            raise ValueError(
                f"--{name}: there is no column {unknown[0]!r}; there are {', '.join(table)}"
            )
    if arguments["covariates"] and not arguments["by"]:
        raise click.UsageError("--covariates applies to --by.")


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@option("-o --output", click.Path(file_okay=False), "The folder for the results.")
@option("--dry-run", bool, "List each file, person, session and matched row, and stop.")
@option("--train", str, "Build the reference from these subjects: a list with commas, or a file.")
@option("--predict", str, "Predict these phenotypes, separated by commas.")
@option("--task", ("classification", "regression"), "For --predict; by default the values decide.")
@option("--fc", str, "Functional matrices or time series: a folder, pattern or manifest.")
@FC_KIND
@_COMPARING
@_SPACE
@_SCANS
@EMBEDDING
def cohort(
    inputs: tuple[str, ...],
    output: str | None,
    dry_run: bool | None,
    train: str | None,
    **arguments: Any,
) -> int:
    """Embed many scans in one space, and analyse them.

    INPUT is files, a folder, a stack of matrices, a manifest with a column "file", or a quoted
    path pattern. The same command resumes a stopped run. If a scan fails, the others finish
    and the exit status is 3.

    \b
    walkvec cohort scans/ -o study --phenotypes participants.tsv --by group --report study.html
    walkvec cohort 'data/{subject}_{session}_sc.csv' -o study --seed 1
    """
    from walkvec.cohort import list_scans
    from walkvec.io.annotations import read_genes

    ignore = [output, train, arguments["fc"], arguments["reference"]]
    scans = list_scans(_source(inputs), ignore=ignore, **_SCANS.given(arguments))
    if dry_run:
        show_table(
            scans[
                [name for name in ("file", "subject", "session", "phenotype_row") if name in scans]
            ].fillna("")
        )
        return 0
    if output is None:
        raise click.UsageError("Missing option '-o' / '--output'.")
    _check_columns(scans, arguments)
    if arguments["predict"]:
        optional("sklearn", "sklearn")
    folder = Path(output)
    if arguments["reference"] and all((folder / name).exists() for name in _RESULTS[:2]):
        raise ValueError(f"{folder} holds a study with a reference of its own; choose another -o")
    folder.mkdir(parents=True, exist_ok=True)
    sources = [
        *inputs,
        *scans["file"],
        train,
        *(arguments[name] for name in ("phenotypes", "nodes", "reference")),
    ]
    analyses = [
        folder / f"{name}.csv"
        for name in ("identification", "comparison", "prediction", "coupling", "coupling_regions")
    ]
    results = [
        name for name in _RESULTS if not (name == "reference.npz" and arguments["reference"])
    ]
    for path in [*(folder / name for name in results), *analyses]:
        check_output(path, sources)
    if arguments["report"]:
        wv.report.check_report_output(arguments["report"], sources)

    subjects = train and (read_genes(train) if Path(train).is_file() else _names(train))
    embedded = _embed(inputs, arguments, train=subjects, cache=folder / "cache", ignore=ignore)
    earlier = (
        [path for path in analyses if path.exists()] if (folder / "cohort.npz").exists() else []
    )
    embedded.save(folder / "cohort.npz")
    if "reference.npz" in results:
        embedded.reference.save(folder / "reference.npz")
    write_table(folder / "scans.csv", embedded.table)
    write_table(folder / "vectors.csv", embedded.to_frame())
    note(f"wrote {', '.join(results)} in {folder}")
    written = {path: path.stat().st_mtime_ns for path in earlier}
    tables = _analyse(embedded, folder, arguments)
    if stale := [
        path.name for path, moment in written.items() if path.stat().st_mtime_ns == moment
    ]:
        note(f"note: {', '.join(stale)} in {folder} came from an earlier run")
    return _finish(embedded, arguments["report"], **tables)


def _saved_cohort(inputs: tuple[str, ...]) -> Path | None:
    import zipfile

    path = Path(inputs[0], "cohort.npz") if Path(inputs[0]).is_dir() else Path(inputs[0])
    if len(inputs) > 1 or not zipfile.is_zipfile(path):
        return None
    with zipfile.ZipFile(path) as archive:
        return path if "format_version.npy" in archive.namelist() else None


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@TABLE_OUTPUT
@_COMPARING
@_SPACE
@_SCANS
@EMBEDDING
def compare(inputs: tuple[str, ...], output: str | None, **arguments: Any) -> int:
    """Find the regions that differ between groups of people.

    INPUT is the folder that `walkvec cohort` wrote, or scans as that command takes them.

    \b
    walkvec compare study --by diagnosis --covariates age,sex -o regions.csv
    """
    from walkvec.cohort import list_scans

    if not arguments["by"]:
        raise click.UsageError("Missing option '--by'.")
    saved = _saved_cohort(inputs)
    scans = None if saved else list_scans(_source(inputs), **_SCANS.given(arguments))
    sources = [
        *inputs,
        arguments["phenotypes"],
        arguments["nodes"],
        *([] if scans is None else scans["file"]),
    ]
    if output:
        check_table_output(output, sources)
    if arguments["report"]:
        wv.report.check_report_output(arguments["report"], sources)
    if saved:
        given = (_SCANS + _SPACE + EMBEDDING).given(arguments)
        if unused := given.keys() - {
            "phenotypes",
            "id_column",
            "encoding",
            "seed",
            "n_jobs",
            "progress",
        }:
            raise click.UsageError(
                f"--{unused.pop().replace('_', '-')} does not apply to a saved cohort."
            )
        cohort = wv.load_cohort(saved)
        if arguments["phenotypes"]:
            cohort = cohort.with_phenotypes(**_SCANS.given(arguments))
    else:
        _check_columns(scans, arguments)
        cohort = _embed(inputs, arguments)
    return _finish(cohort, arguments["report"], comparison=_compare(cohort, arguments, output))

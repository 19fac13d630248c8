"""The commands on many scans: cohort and compare."""

from __future__ import annotations

import shutil
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import walkvec as wv
from walkvec._support.checks import count
from walkvec._support.files import replacing
from walkvec.cli import analyses
from walkvec.cli.analyses import COMPARING, FUNCTIONAL, PREDICTING, Study, names
from walkvec.cli.options import EMBEDDING, FILE, TABLE_OUTPUT, option
from walkvec.cli.output import note, show_table
from walkvec.cli.reading import READING
from walkvec.cli.study_folder import StudyFolder, study_folder
from walkvec.io.write_tables import check_table_output, write_table

if TYPE_CHECKING:
    from walkvec.cohort.api import Survey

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


def _find(inputs: tuple[str, ...], arguments: dict[str, Any], ignore: list[Any]) -> Survey:
    from walkvec.cohort.api import survey

    source = inputs[0] if len(inputs) == 1 else list(inputs)
    return survey(source, ignore=[*ignore, arguments["reference"]], **_SCANS.given(arguments))


def _embed(found: Survey, arguments: dict[str, Any], **more: Any) -> wv.Cohort:
    started = time.perf_counter()
    cohort = wv.embed_cohort(found, **(_SPACE + EMBEDDING).given(arguments), **more)
    done = f"{count(int(cohort.ok.sum()), 'scan')} of {count(len(cohort.nodes), 'node')}"
    note(f"embedded {done} in {time.perf_counter() - started:.1f} s: {cohort.provenance.summary()}")
    return cohort


def _sources(inputs: tuple[str, ...], arguments: dict[str, Any], scans: list[Any]) -> list[Any]:
    """The files that no output may replace."""
    named = map(arguments.get, ("phenotypes", "nodes", "reference", "atlas", "fc", "train"))
    files = (scan.source for scan in scans if scan and isinstance(scan.source, str | Path))
    return [*inputs, *named, *files]


def _status(cohort: wv.Cohort) -> int:
    for name, reason in cohort.failed.items():
        note(f"failed: {name}: {reason}")
    return SOME_FAILED if cohort.failed else 0


def _show_pairing(found: Survey, partners: list[Any]) -> None:
    fields = [name for scan in found.scans for name in scan.fields]
    wanted = dict.fromkeys(["file", "subject", "session", *fields, "phenotype_row"])
    table = found.table[[name for name in wanted if name in found.table]].astype(object)
    if partners:
        table["functional"] = [
            own and (str(own.source) if isinstance(own.source, Path) else f"array {own.name}")
            for own in partners
        ]
    show_table(table.where(table.notna(), ""))


def _analyse(study: Study, partners: list[Any]) -> None:
    from walkvec.cohort import functional

    cohort, arguments = study.cohort, study.arguments
    study.identify()
    if arguments["by"]:
        study.compare()
    if arguments["fc"]:
        reading = arguments["fc_kind"], arguments["fc_key"]
        found = functional.read_matrices(
            cohort.table, partners, cohort.ok, cohort.reference, *reading
        )
        study.relate_to_function(functional.Paired.of(cohort.table, found))
    if arguments["predict"]:
        study.predict()


def _report(path: Any, cohort: wv.Cohort, arguments: dict[str, Any], **tables: Any) -> None:
    if arguments["subset"]:
        tables["title"] = f"walkvec report on the scans with {' and '.join(arguments['subset'])}"
    wv.report.cohort_report(path, cohort, atlas=arguments["atlas"], **tables)


def _write_study(folder: StudyFolder, embedded: wv.Cohort, study: Study) -> None:
    arguments, drafts = study.arguments, folder.drafts
    embedded.save(drafts / "cohort.npz")
    if not arguments["reference"]:
        embedded.reference.save(drafts / "reference.npz")
    write_table(drafts / "scans.csv", embedded.table)
    write_table(drafts / "vectors.csv", embedded.to_frame())
    methods = wv.report.cohort_methods(study.cohort, **study.tables)
    if arguments["subset"]:
        methods += f"\nThe analyses used the scans with {' and '.join(arguments['subset'])}."
    with replacing(drafts / "methods.txt") as file:
        file.write(methods.replace("\n", "\n\n").encode() + b"\n")
    if report := arguments["report"]:
        draft = drafts / Path(report).name
        _report(draft, study.cohort, arguments, **study.tables)
        if Path(report).resolve().parent != folder.path.resolve():
            with draft.open("rb") as page, replacing(report) as file:
                shutil.copyfileobj(page, file)
            draft.unlink()
    given = {name: value for name, value in arguments.items() if value not in (None, ())}
    if folder.publish({"options": given, "settings": embedded.settings}):
        note(f"moved the results of the earlier run to {folder.path / 'previous'}")
    note(f"wrote the results in {folder.path}" + (f", and {report}" if report else ""))


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@option("-o --output", click.Path(file_okay=False), "The folder for the results.")
@option("--dry-run", bool, "List each scan with its fields, phenotypes and --fc file, and stop.")
@option("--train", str, "Build the reference from these subjects: a list with commas, or a file.")
@COMPARING
@PREDICTING
@FUNCTIONAL
@_SPACE
@_SCANS
@EMBEDDING
def cohort(output: str | None, dry_run: bool | None, **arguments: Any) -> int:
    """Embed many scans in one space, and analyse them.

    INPUT is files, a folder, a stack of matrices, a manifest with a column "file", or a quoted
    path pattern. The same command resumes a stopped run. If a scan fails, the others finish
    and the exit status is 3.

    \b
    walkvec cohort scans/ -o study --phenotypes participants.tsv --by group --report study.html
    walkvec cohort 'data/{subject}_{session}_sc.csv' -o study --by session --paired --seed 1
    """
    from walkvec.cohort import functional
    from walkvec.io.annotations import read_genes

    inputs, train, fc = arguments["inputs"], arguments["train"], arguments["fc"]
    found = _find(inputs, arguments, [output, train, fc])
    partners = functional.partners(found.table, fc, key=arguments["fc_key"]) if fc else []
    analyses.check_analyses(found.table, arguments)
    if dry_run:
        _show_pairing(found, partners)
        return 0
    if output is None:
        raise click.UsageError("Missing option '-o' / '--output'.")
    sources = _sources(inputs, arguments, [*found.scans, *partners])
    with study_folder(Path(output), sources, own_reference=not arguments["reference"]) as folder:
        if arguments["report"]:
            wv.report.check_report_output(arguments["report"], sources)
        subjects = train and (read_genes(train) if Path(train).is_file() else names(train))
        embedded = _embed(found, arguments, train=subjects, cache=folder.path / "cache")
        study = Study(analyses.prepared(embedded, arguments), arguments, folder.drafts)
        analysed = found.table["scan"].isin(study.cohort.table["scan"])
        _analyse(study, [own for own, wanted in zip(partners, analysed, strict=False) if wanted])
        _write_study(folder, embedded, study)
    return _status(embedded)


def _saved_cohort(inputs: tuple[str, ...]) -> Path | None:
    import zipfile

    path = Path(inputs[0], "cohort.npz") if Path(inputs[0]).is_dir() else Path(inputs[0])
    if len(inputs) > 1 or not zipfile.is_zipfile(path):
        return None
    with zipfile.ZipFile(path) as archive:
        return path if "format_version.npy" in archive.namelist() else None


def _load(saved: Path, arguments: dict[str, Any]) -> wv.Cohort:
    given = (_SCANS + _SPACE + EMBEDDING).given(arguments)
    if unused := given.keys() - {
        "phenotypes",
        "id_column",
        "encoding",
        "decimal",
        "seed",
        "n_jobs",
        "progress",
    }:
        raise click.UsageError(
            f"--{unused.pop().replace('_', '-')} does not apply to a saved cohort."
        )
    cohort = wv.load_cohort(saved)
    return cohort.with_phenotypes(**_SCANS.given(arguments)) if arguments["phenotypes"] else cohort


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@TABLE_OUTPUT
@COMPARING
@_SPACE
@_SCANS
@EMBEDDING
def compare(inputs: tuple[str, ...], output: str | None, **arguments: Any) -> int:
    """Find the regions that differ between groups of people, or change within them.

    INPUT is the folder that `walkvec cohort` wrote, or scans as that command takes them.

    \b
    walkvec compare study --by diagnosis --covariates age,sex -o regions.csv
    walkvec compare study --by session --paired --subset diagnosis=patient
    """
    if not arguments["by"]:
        raise click.UsageError("Missing option '--by'.")
    source = _saved_cohort(inputs) or _find(inputs, arguments, [output])
    sources = _sources(inputs, arguments, getattr(source, "scans", []))
    if output:
        check_table_output(output, sources)
    if report := arguments["report"]:
        wv.report.check_report_output(report, sources)
    if isinstance(source, Path):
        embedded = _load(source, arguments)
        analyses.check_analyses(embedded.table, arguments)
    else:
        analyses.check_analyses(source.table, arguments)
        embedded = _embed(source, arguments)
    cohort = analyses.prepared(embedded, arguments)
    table = analyses.compare_regions(cohort, arguments)
    if output:
        write_table(output, analyses.comparison_file(table))
        note(f"wrote {output}")
    if report:
        _report(report, cohort, arguments, comparison=table)
        note(f"wrote {report}")
    return _status(embedded)

"""The flags of a cohort's analyses, and running those that were asked for."""

from __future__ import annotations

import operator
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import walkvec as wv
from walkvec._support.checks import preview
from walkvec._support.extras import optional
from walkvec.cli.options import FC_KIND, FILE, option
from walkvec.cli.output import show_table
from walkvec.io.write_tables import write_table

if TYPE_CHECKING:
    import pandas as pd

    from walkvec.cohort import Cohort

COMPARING = (
    option("--by", str, "Test which regions differ by this column.")
    + option("--contrast", str, "Compare only these two levels, as in A,B. A+B,C pools A and B.")
    + option("--paired", bool, "Compare each person's own scans, as with --by session.")
    + option("--change", str, "Compare each person's change over this column of sessions or times.")
    + option("--covariates", str, "Columns to adjust for, separated by commas.")
    + option("--blocks", str, "The column of families.")
    + option("--categorical", str, "Columns of numbers that stand for groups.")
    + option("--continuous", str, "Columns of whole numbers that are quantities.")
    + option("--harmonize", str, "Remove the effects of this column of sites by ComBat.")
    + option("--keep", str, "Columns whose effects --harmonize must keep.")
    + option(
        "--subset",
        str,
        "Analyse only these scans: 'site=A,B', 'site!=C' or 'age>=18'; repeatable.",
        multiple=True,
    )
    + option("--permutations", int, "Shuffles.  [default: 4999; 999 for --predict]")
    + option("--people", str, "The column that says whose scan each is; 'scan' if all differ.")
    + option("--report", FILE, "Write an HTML report with figures and the methods.")
    + option("--atlas", FILE, "An image of the regions' labels, for the report's brain maps.")
)
PREDICTING = (
    option("--predict", str, "Predict these phenotypes, separated by commas.")
    + option(
        "--task", ("classification", "regression"), "For --predict; by default the values decide."
    )
    + option("--folds", int, "Of cross-validation.  [default: 5; 10 for --map-function]")
)
FUNCTIONAL = (
    option("--fc", str, "Functional matrices or time series: a folder, pattern, stack or manifest.")
    + FC_KIND
    + option("--fc-key", str, "The variable of --fc, in files that hold several.")
    + option("--map-function", bool, "Train a map from structure to --fc, with people held out.")
)

# Each option, and those of which it needs one.
_NEEDS = {
    **dict.fromkeys(("contrast", "paired", "change"), ("by",)),
    **dict.fromkeys(("covariates", "permutations"), ("by", "predict")),
    **dict.fromkeys(("categorical", "continuous"), ("by", "predict", "keep")),
    **dict.fromkeys(("fc_kind", "fc_key", "map_function"), ("fc",)),
    "blocks": ("by", "predict", "map_function"),
    "folds": ("predict", "map_function"),
    "task": ("predict",),
    "keep": ("harmonize",),
    "atlas": ("report",),
}
_LISTS = ("covariates", "categorical", "continuous", "keep", "predict")
_ORDERS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}


def names(text: str | None) -> list[str]:
    return [name.strip() for name in (text or "").split(",") if name.strip()]


def _given(arguments: dict[str, Any], *wanted: str) -> dict[str, Any]:
    given = {name: arguments[name] for name in wanted if arguments.get(name) is not None}
    return given | {name: names(given[name]) for name in _LISTS if name in given}


def _meets(table: pd.DataFrame, condition: str) -> Any:
    import pandas as pd

    from walkvec.analysis.terms import level_name
    from walkvec.cohort.values import named_column

    if not (parts := re.fullmatch(r"\s*(.+?)\s*(!=|>=|<=|==?|>|<)\s*(.+)", condition)):
        raise ValueError(f"--subset: {condition!r} is not like 'site=A,B' or 'age>=18'")
    column, sign, wanted = named_column(table, parts[1]), parts[2], parts[3]
    if sign in _ORDERS:
        return _ORDERS[sign](pd.to_numeric(column.astype(object)), float(wanted)).to_numpy()
    levels = column.astype(object).map(level_name, na_action="ignore")
    if unknown := [name for name in names(wanted) if not (levels == name).any()]:
        known = preview(levels.dropna().unique(), 20)
        raise ValueError(f"--subset: {parts[1]} is never {unknown[0]!r}; it is {known}")
    return (levels.notna() & (levels.isin(names(wanted)) == (sign != "!="))).to_numpy()


def _subset(table: pd.DataFrame, arguments: dict[str, Any]) -> Any:
    import numpy as np

    conditions = (_meets(table, condition) for condition in arguments["subset"] or ())
    return np.all([np.ones(len(table), bool), *conditions], axis=0)


def _check_kinds(table: pd.DataFrame, arguments: dict[str, Any]) -> None:
    from walkvec.analysis.terms import Kinds, numbered
    from walkvec.cohort.values import named_column

    kinds = Kinds(**_given(arguments, "categorical", "continuous"))
    wanted = [arguments["change"], None if arguments["contrast"] else arguments["by"]]
    for name in ("covariates", "keep", *([] if arguments.get("task") else ["predict"])):
        wanted += names(arguments.get(name))
    for name in filter(None, wanted):
        column = named_column(table, name).dropna()
        people = named_column(table, arguments["people"] or "subject")[column.index]
        kinds.read(column, numbered(people), name)


def check_analyses(table: pd.DataFrame, arguments: dict[str, Any]) -> None:
    """A mistyped column, an unclear one or a missing library should not cost a run."""
    from walkvec.cohort.values import named_column

    for name, needed in _NEEDS.items():
        if arguments.get(name) not in (None, False) and not any(map(arguments.get, needed)):
            flag, *others = (f"--{own.replace('_', '-')}" for own in (name, *needed))
            raise click.UsageError(f"{flag} applies to {' or '.join(others)}.")
    for name in ("by", "change", "blocks", "harmonize", "people", *_LISTS):
        for column in (
            names(arguments.get(name)) if name in _LISTS else filter(None, [arguments[name]])
        ):
            try:
                named_column(table, column)
            except ValueError as error:
                raise ValueError(f"--{name}: {error}") from None
    _check_kinds(table[_subset(table, arguments)], arguments)
    if arguments.get("predict"):
        optional("sklearn", "sklearn")
    if arguments["atlas"]:
        optional("nilearn", "brain")
        Path(arguments["atlas"]).stat()


def prepared(cohort: wv.Cohort, arguments: dict[str, Any]) -> wv.Cohort:
    """The scans to analyse, harmonised if that was asked for."""
    cohort = cohort[_subset(cohort.table, arguments)] if arguments["subset"] else cohort
    if not arguments["harmonize"]:
        return cohort
    return cohort.harmonize(
        arguments["harmonize"], **_given(arguments, "keep", "categorical", "continuous")
    )


def _model(arguments: dict[str, Any]) -> dict[str, Any]:
    shared = "covariates", "blocks", "categorical", "continuous", "people", "permutations", "seed"
    return _given(arguments, *shared)


def _test(cohort: wv.Cohort, arguments: dict[str, Any]) -> dict[str, Any]:
    options = _model(arguments) | _given(arguments, "by", "paired", "change")
    if arguments["contrast"]:
        levels = {*cohort.column(arguments["by"]).astype(str)}  # a level may have a + in its name
        sides = names(arguments["contrast"])
        options["contrast"] = [side if side in levels else side.split("+") for side in sides]
    return options


def with_model(table: pd.DataFrame) -> pd.DataFrame:
    """A file has no attributes, so a column says how the phenotypes were read."""
    return table.assign(model=table.attrs["model"])


def compare_regions(cohort: wv.Cohort, arguments: dict[str, Any]) -> pd.DataFrame:
    from walkvec.analysis.results import without_node_columns

    table = cohort.compare(**_test(cohort, arguments))
    click.echo(f"\n{wv.analysis.comparison_summary(table)}\nModel: {table.attrs['model']}")
    show_table(without_node_columns(table).sort_values("effect_size", ascending=False).head(10))
    return table


def comparison_file(table: pd.DataFrame) -> pd.DataFrame:
    return with_model(table).sort_values("effect_size", ascending=False)


@dataclass
class Study:
    """Runs analyses, prints them, and writes their tables to a folder."""

    cohort: Cohort  # Python 3.15 would look up a dotted name here, and so import pandas
    arguments: dict[str, Any]
    folder: Path
    tables: dict[str, Any] = field(default_factory=dict)
    """As `cohort_report` takes them."""

    def _write(self, name: str, table: pd.DataFrame) -> None:
        write_table(self.folder / f"{name}.csv", table.reset_index() if table.index.name else table)

    def _show(self, title: str, name: str, table: pd.DataFrame) -> None:
        model = table.attrs.get("model")
        click.echo(f"\n{title}" + (f": {model}" if model else ""))
        show_table(table)
        self._write(name, with_model(table) if model else table)

    def identify(self) -> None:
        cohort, people = self.cohort, self.arguments["people"]
        known = people or cohort.people_known
        if known and cohort.column(people or "subject")[cohort.ok].dropna().duplicated().any():
            self.tables["identification"] = cohort.identify(people=people)
            self._show(
                "Test-retest identification", "identification", self.tables["identification"]
            )

    def compare(self) -> None:
        self.tables["comparison"] = compare_regions(self.cohort, self.arguments)
        self._write("comparison", comparison_file(self.tables["comparison"]))

    def predict(self) -> None:
        import pandas as pd

        options = _model(self.arguments)
        options |= _given(self.arguments, "task", "folds", "n_jobs", "progress")
        found = self.tables["predictions"] = {}
        for target in names(self.arguments["predict"]):
            # --covariates age may be meant for --by, beside --predict age.
            covariates = names(self.arguments["covariates"])
            options["covariates"] = [own for own in covariates if own.lower() != target.lower()]
            found[target] = self.cohort.predict(target, **options)
            click.echo(f"\nPrediction of {found[target].attrs['model']}")
            show_table(found[target])
        for suffix, part in (
            ("", pd.DataFrame.reset_index),
            ("_people", operator.attrgetter("predictions")),
            ("_regions", operator.attrgetter("importance")),
        ):
            parts = {
                target: part(own).assign(model=own.attrs["model"]) for target, own in found.items()
            }
            joined = pd.concat(parts, names=["target", None]).reset_index("target")
            self._write(f"prediction{suffix}", joined)

    def relate_to_function(self, matrices: Any) -> None:
        cohort, arguments, tables = self.cohort, self.arguments, self.tables
        tables["coupling"] = coupling = cohort.structure_function(matrices)
        if arguments["people"]:
            whose = dict(zip(cohort.table["scan"], cohort.column(arguments["people"]), strict=True))
            coupling["subject"] = coupling["scan"].map(whose)
        self._write("coupling", coupling)
        self._write("coupling_regions", cohort.structure_function(matrices, per_region=True))
        self._show(
            "Structure-function coupling",
            "coupling_summary",
            wv.analysis.coupling_summary(coupling),
        )
        if arguments["by"]:
            tables["coupling_comparison"] = cohort.compare_coupling(
                coupling, **_test(cohort, arguments)
            )
            self._show("Test of coupling", "coupling_comparison", tables["coupling_comparison"])
        if arguments["map_function"]:
            options = _given(arguments, "people", "blocks", "folds", "seed", "progress")
            tables["function_map"] = cohort.map_function(matrices, **options)
            self._show("Map from structure to function", "function_map", tables["function_map"])
            self._write("function_map_scans", tables["function_map"].scores)

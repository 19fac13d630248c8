"""Gathers a cohort's arrays and phenotypes for the statistics in `analysis`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from walkvec import analysis
from walkvec._support.checks import Array, check_choice, collecting_notices, count, notice, preview
from walkvec._support.threads import serial_blas
from walkvec._support.vectors import unit_rows
from walkvec.analysis.coupling import MEASURES
from walkvec.analysis.mapping import FunctionMap, map_cohort
from walkvec.analysis.prediction import Prediction, predict_phenotype
from walkvec.analysis.raw_edges import RawEdges
from walkvec.analysis.results import Results, with_node_columns
from walkvec.analysis.shuffles import family_of_people
from walkvec.analysis.terms import numbered
from walkvec.cohort.folds import FoldEmbedder
from walkvec.cohort.sample import (
    Sample,
    as_list,
    complete_scans,
    people_of,
    read_sample,
    sites_of,
    stated_kinds,
)
from walkvec.cohort.values import scan_values
from walkvec.graph import as_graph
from walkvec.methods.recipe import Recipe

if TYPE_CHECKING:
    from walkvec.cohort.cohort import Cohort

_FEWEST_AT_A_SITE = 3
_GRAPHS_IN_MEMORY = 2**28


def raw_edges(cohort: Cohort, scans: Array) -> RawEdges:
    return RawEdges.of(cohort._graphs[scan]() for scan in scans.tolist())


def both_kinds(cohort: Cohort, kind: str) -> dict[str, Array]:
    """The features by the embedding and by the raw edges, in a cohort without failed scans."""
    scans = np.arange(len(cohort))
    edges, sites = raw_edges(cohort, scans).dense(), sites_of(cohort, scans)
    with serial_blas():
        edges = sites.harmonized(edges) if sites else edges
    return {"embedding": cohort.features(kind), "raw edges": edges}


def harmonization(
    cohort: Cohort, site: Any, keep: Any, categorical: Any, continuous: Any
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The table with any given columns in it, and what `Cohort.harmonization` records."""
    table, columns = cohort.table.copy(), []
    for number, values in enumerate([site, *as_list(keep)]):
        column = scan_values(cohort.table, values)
        name = str(column.name or (f"kept {number}" if number else "site"))
        if name in table and not table[name].equals(column):
            name = f"{name} as given"
        table[name] = column
        if len(lacking := table["scan"][cohort.ok & column.isna()]):
            raise ValueError(
                f"{count(len(lacking), 'scan')} have no {name} ({preview(lacking, 3)}), so they "
                "cannot be harmonised; take a subset without them"
            )
        columns.append(table[name][cohort.ok])
    kinds, person = (
        stated_kinds(table, categorical, continuous),
        numbered(table["subject"][cohort.ok]),
    )
    kept = kinds.read_covariates(columns[1:], person)
    sizes = pd.Series(person, columns[0].index).groupby(columns[0].astype(str)).nunique()
    if len(sizes) < 2:
        raise ValueError(f"{columns[0].name} has only one value, so there is nothing to harmonise")
    if len(small := sizes.index[sizes < _FEWEST_AT_A_SITE]):
        raise ValueError(
            f"the sites {preview(small)} have fewer than {_FEWEST_AT_A_SITE} people, so their "
            "effect cannot be told from those people's; merge them or leave them out"
        )
    return table, {
        "site": columns[0].name,
        "keep": [term.name for term in kept],
        "categorical": [term.name for term in kept if term.categorical],
        "continuous": [term.name for term in kept if not term.categorical],
    }


def _tested(
    cohort: Cohort, sample: Sample, profiles: Mapping[str, Any], nodes: Array, **options: Any
) -> pd.DataFrame:
    table = analysis.compare_groups(
        profiles,
        nodes,
        sample.people,
        sample.tested,
        sample.covariates,
        change=sample.change,
        blocks=sample.blocks,
        **options,
    )
    sample.annotated(table)
    values = zip(sample.people.tolist(), sample.tested.values.tolist(), strict=True)
    scans = zip(cohort.table["scan"].iloc[sample.scans], values, strict=True)
    table.attrs["scans"] = {n: own for n, own in scans if own[0] not in table.attrs["left_out"]}
    return table


def compare(cohort: Cohort, sample: Sample, **options: Any) -> pd.DataFrame:
    unit = unit_rows(cohort.vectors[sample.scans])
    if sample.sites:
        with serial_blas():
            unit = sample.sites.harmonized(unit.reshape(len(unit), -1)).reshape(unit.shape)
    edges = raw_edges(cohort, sample.scans).balanced()
    profiles = {"": unit, "raw_": edges.by_region(sample.sites)}
    table = _tested(cohort, sample, profiles, cohort.nodes, **options)
    return with_node_columns(table, cohort.reference)


def _coupling_tests(
    cohort: Cohort, coupling: pd.DataFrame, by: Any, reading: dict[str, Any], **options: Any
) -> pd.DataFrame:
    if not {"scan", "pairs", *MEASURES} <= {*getattr(coupling, "columns", [])}:
        raise TypeError("coupling must be the table that Cohort.structure_function returns")
    regional, tables = "node" in coupling, []
    for pairs, part in coupling.groupby("pairs", sort=False):
        for measure in MEASURES:
            wide = part.pivot(index="scan", columns="node" if regional else "pairs", values=measure)
            wide = wide.reindex(
                index=cohort.table["scan"], columns=cohort.nodes if regional else None
            )
            # Fisher's transform removes the skew of correlations near 1.
            values = np.arctanh(wide.to_numpy(float).clip(-0.999999, 0.999999))
            if not (measured := np.isfinite(values).any(axis=1)).any():
                continue
            try:
                # The site is a covariate, but ComBat has no part in this test.
                sample = replace(
                    read_sample(cohort, "by", by, among=measured, **reading), sites=None
                )
                complete = np.isfinite(values[sample.scans]).all(axis=0)
                profiles = {"": values[sample.scans][:, complete, None]}
                table = _tested(
                    cohort, sample, profiles, wide.columns.to_numpy()[complete], **options
                )
            except ValueError as error:
                if pairs != "indirect":
                    raise
                notice(f"indirect pairs were not tested, since too few scans have them: {error}")
                break
            about, table.attrs = table.attrs, {}
            table = table.set_index("node").reindex(wide.columns).rename_axis("node").reset_index()
            tables.append(table.assign(pairs=pairs, measure=measure, people=about["people"]))
    if not tables:
        raise ValueError("the table has no coupling for any scan of this cohort")
    found = pd.concat(tables, ignore_index=True)
    if not regional:  # the three sets of pairs are the family of tests
        found["p_corrected"] = (found["p"] * found.groupby("measure")["p"].transform("size")).clip(
            upper=1
        )
    names = ["pairs", "measure", "people", "effect_size", "p", "p_corrected"]
    result = Results(found[["node", *names, "p_fdr"] if regional else names])
    result.attrs = about
    return with_node_columns(result, cohort.reference) if regional else result


def compare_coupling(*arguments: Any, **options: Any) -> pd.DataFrame:
    with collecting_notices() as notices:
        table = _coupling_tests(*arguments, **options)
    for message in dict.fromkeys(notices):  # each measure's test makes the same remarks
        notice(message)
    return table


def predict(
    cohort: Cohort,
    sample: Sample,
    *,
    seed: int,
    n_jobs: int | None,
    progress: bool | None,
    **options: Any,
) -> Prediction:
    graphs = [cohort._graphs[scan] for scan in sample.scans.tolist()]
    if 12 * len(graphs) * len(cohort.nodes) ** 2 < _GRAPHS_IN_MEMORY:  # or each fold reads them
        graphs = [partial(as_graph, load()) for load in graphs]
    recipe = Recipe.repeating(cohort.reference.provenance)
    table = predict_phenotype(
        FoldEmbedder(graphs, recipe, seed, n_jobs, progress),
        RawEdges.of(load() for load in graphs),
        cohort.nodes,
        sample.people,
        sample.tested,
        sample.covariates,
        blocks=sample.blocks,
        sites=sample.sites,
        seed=seed,
        **options,
    )
    table.importance = with_node_columns(table.importance, cohort.reference)
    sample.annotated(table)
    return table


def task_has_groups(task: str | None) -> bool | None:
    check_choice("task", task, (None, "classification", "regression"))
    return None if task is None else task == "classification"


def map_function(
    cohort: Cohort, matrices: dict[str, Array], people: Any, blocks: Any, **options: Any
) -> FunctionMap:
    who = people_of(cohort, people)
    related = who if blocks is None else scan_values(cohort.table, blocks, "blocks")
    scans = complete_scans(cohort, [who, related], cohort.table["scan"].isin(matrices).to_numpy())
    names = cohort.table.iloc[scans][["scan", "subject", "session"]].assign(subject=who.iloc[scans])
    person = numbered(names["subject"])
    ordered = names["subject"].to_numpy()[np.unique(person, return_index=True)[1]]
    family = family_of_people(related.iloc[scans], person, ordered)[person]

    def scan(index: int) -> tuple[Any, Any, Array]:
        place = int(scans[index])
        return cohort.embedding(place), cohort.graph(place), matrices[names["scan"].iloc[index]]

    return map_cohort(scan, names, family, cohort.reference, **options)

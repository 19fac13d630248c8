"""The group reference: a fit to the mean of the training scans, with the rules that made them."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from walkvec._support.checks import collecting_notices, preview
from walkvec.cohort.parallel import for_each
from walkvec.cohort.scans import Scan
from walkvec.cohort.space import Loader, MeanGraph, node_names
from walkvec.embedding import Embedding
from walkvec.embedding.provenance import CohortOrigin
from walkvec.graph import Graph
from walkvec.graph.labels import label_array
from walkvec.methods import embed
from walkvec.methods.recipe import Recipe

_WEIGHT_RULES = ("transform", "density")


def mixed_directions(directed: list[str], undirected: list[str]) -> ValueError:
    return ValueError(
        f"the cohort mixes directed graphs ({preview(directed, 3)}) with undirected ones "
        f"({preview(undirected, 3)}); pass directed=False or directed=True to read all alike"
    )


def _mean_graph(
    scans: list[Scan], loader: Loader, threads: int, progress: bool | None
) -> tuple[Graph, MeanGraph]:
    # Edge lists pool their nodes. Matrices must agree, and the commonest set of nodes wins.
    means: dict[Any, MeanGraph] = {}
    directions: dict[bool, list[str]] = {True: [], False: []}
    failures, rules = [], set()
    outcomes = for_each(loader.load, [scan.source for scan in scans], "reading", threads, progress)
    for scan, outcome in zip(scans, outcomes, strict=True):
        if outcome.failure is not None:
            failures.append(f"{scan.name}: {outcome.failure}")
            continue
        graph, partial_list = outcome.value
        graph.from_list = partial_list
        key = None if partial_list else frozenset(graph.nodes.tolist())
        means.setdefault(key, MeanGraph(graph)).add(graph)
        directions[graph.directed].append(scan.name)
        rules.add(tuple(graph.settings.get(name) for name in _WEIGHT_RULES))
    if not means:
        raise ValueError(f"no scan could be read; the first fault is {failures[0]}")
    if all(directions.values()):
        raise mixed_directions(directions[True], directions[False])
    if len(rules) > 1:
        raise ValueError("the graphs were made with different transforms or densities")
    mean, *others = sorted(means.values(), key=lambda mean: -mean.size)
    if others and others[0].size == mean.size:
        raise ValueError(
            f"the scans disagree on the nodes: as many have these {len(mean.first):,} "
            f"({preview(mean.first.nodes, 3)}) as these {len(others[0].first):,} "
            f"({preview(others[0].first.nodes, 3)}); embed one parcellation at a time"
        )
    return mean.graph(), mean


def fit_reference(
    scans: list[Scan],
    loader: Loader,
    options: dict[str, Any],
    seed: int,
    threads: int,
    progress: bool | None,
) -> Embedding:
    graph, mean = _mean_graph(scans, loader, threads, progress)
    first = mean.first
    # These two rules depend on the whole set of nodes, which is only now known.
    if loader.options.get("largest_component") or (
        first.from_list and loader.options.get("density")
    ):
        graph, mean = _mean_graph(
            scans, replace(loader, node_orders=(graph.nodes,)), threads, progress
        )

    input_nodes = graph.nodes
    named = node_names(input_nodes, first.positional, loader.node_table, first.ordered)
    if not first.positional and {*input_nodes.tolist()} <= {*named.nodes.tolist()}:
        graph, input_nodes = Graph(graph, nodes=named.nodes), named.nodes
    else:
        graph = Graph(replace(graph.as_raw(), labels=named.nodes))
    with collecting_notices():  # isolated regions are reported for the scans that have them
        reference = embed(graph, seed=seed, n_jobs=threads, progress=progress, **options)
    reference.ordered = named.ordered
    reference.node_info = (
        first.node_info | named.node_info
        if len(first) == len(graph) and np.array_equal(first.nodes, input_nodes)
        else named.node_info
    )
    origin = CohortOrigin(
        scans=mean.size,
        direction_stated=loader.options.get("directed") is not None,
        input_nodes=None if np.array_equal(input_nodes, graph.nodes) else input_nodes.tolist(),
    )
    rules = first.origin() | loader.options | {"directed": graph.directed}
    reference.settings = replace(reference.provenance, graph=rules, cohort=origin).as_settings()
    return reference


def node_orders(reference: Embedding) -> tuple[Any, ...]:
    """The reference's nodes as the input files call them, then as the results do."""
    input_nodes = (reference.provenance.cohort or CohortOrigin()).input_nodes
    return (
        (reference.nodes,) if input_nodes is None else (label_array(input_nodes), reference.nodes)
    )


def loader_for(reference: Embedding, loader: Loader, options: dict[str, Any]) -> Loader:
    """A loader with the reference's nodes and rules. Options that contradict it are an error."""
    provenance = reference.provenance
    stored = dict(provenance.graph or {})
    if stored.pop("weighted", False) and "weight" in loader.options:
        raise ValueError(
            "the reference was made with weights; leave out weight=None, or build a new reference"
        )
    if not (provenance.cohort and provenance.cohort.direction_stated):
        stored.pop("directed", None)
    settled = Recipe.repeating(provenance).arguments()
    settled |= {name: stored.get(name) for name in _WEIGHT_RULES}
    given = options | {name: loader.options.get(name) for name in _WEIGHT_RULES}
    for name, value in given.items():
        known: list[Any] = [settled.get(name), provenance.asked.get(name)]
        if value is not None and not any(np.array_equal(value, own) for own in known):
            raise ValueError(
                f"the reference was made with {name}={settled.get(name)!r}, not {value!r}; "
                "leave that option out, or build a new reference"
            )
    return replace(loader, options=stored | loader.options, node_orders=node_orders(reference))

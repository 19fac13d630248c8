"""Features of a link that are the dot product of a vector of each end."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from walkvec._support.checks import Array
from walkvec._support.threads import slices
from walkvec._support.vectors import unit_rows
from walkvec.embedding import Embedding
from walkvec.embedding.vectors import centered
from walkvec.evaluate.links import tuned
from walkvec.evaluate.links.negatives import random_pairs
from walkvec.evaluate.links.paths import undirected_matrix
from walkvec.evaluate.links.task import LinkTask, as_links
from walkvec.training.relations import fit_relations
from walkvec.training.run import Run

Side = Callable[[Array, Array], Array]
"""From nodes, and a relation for each, to a row of numbers for each."""


@dataclass(frozen=True)
class Factor:
    source: Side
    target: Side

    @classmethod
    def of(cls, sources: Array, targets: Array) -> Factor:
        """For vectors that are the same in every relation."""
        return cls(lambda nodes, _: sources[nodes], lambda nodes, _: targets[nodes])

    def values(self, links: Array) -> Array:
        parts = (links[part].T for part in slices(len(links), 2**13))
        return np.concatenate(
            [np.empty(0, np.float32)]
            + [np.einsum("ij,ij->i", self.source(u, r), self.target(v, r)) for u, v, r in parts]
        )


def _ones(nodes: Array, _: Array) -> Array:
    return np.ones((len(nodes), 1), np.float32)


def _side_by_side(*sides: Side) -> Side:
    return lambda nodes, relations: np.hstack([side(nodes, relations) for side in sides])


def _both_ways(factor: Factor) -> Factor:
    ends = factor.source, factor.target
    return Factor(_side_by_side(*ends), _side_by_side(*ends[::-1]))


def relation_degrees(task: LinkTask) -> tuple[Side, Side]:
    """The number of a relation's edges out of a node, and into it."""
    links, shape = task.links, (len(task.graph), max(1, len(task.graph.relations)))
    out_of, into = (
        sparse.csr_array((np.ones(len(links), np.float32), (links[:, end], links[:, 2])), shape)
        for end in (0, 1)
    )
    if not task.graph.directed:
        out_of = into = out_of + into

    def side(degrees: sparse.csr_array[np.float32]) -> Side:
        return lambda nodes, relations: np.asarray(degrees[nodes, relations])[:, None]

    return side(out_of), side(into)


def degree_factors(task: LinkTask) -> dict[str, Factor]:
    """The logs of both ends' degrees, their squares and their product."""
    totals = np.log1p(np.diff(undirected_matrix(task).indptr), dtype=np.float32)[:, None]
    out_of, into = relation_degrees(task)
    logs: dict[str, tuple[Side, Side]] = {
        "degree": (lambda n, r: np.log1p(out_of(n, r)), lambda n, r: np.log1p(into(n, r)))
    }
    if task.relations is not None or task.graph.directed:
        logs["total degree"] = (lambda nodes, _: totals[nodes],) * 2
    factors = {}
    classes = np.unique(np.sort(task.kinds[:, :2]), axis=0)
    for name, (source, target) in logs.items():
        factors[f"{name}, product"] = Factor(source, target)
        for power in (1, 2):
            ends = [Factor(_power(source, power), _ones), Factor(_ones, _power(target, power))]
            if task.graph.directed:
                factors |= {f"{name} {power}, {end}": own for end, own in enumerate(ends)}
            elif len(classes) == 1:  # a drug's degree may tell less than a disease's
                for number in np.unique(classes).tolist():
                    own = _power(source, power, task.classes == number)
                    factors[f"{name} {power}, {number}"] = _both_ways(Factor(own, _ones))
            else:
                factors[f"{name} {power}"] = _both_ways(ends[0])
    if task.several:
        sizes = np.log1p(np.bincount(task.links[:, 2], minlength=len(task.graph.relations)))
        factors["size"] = Factor(lambda _, r: sizes[r, None].astype(np.float32), _ones)
    return factors


def _power(side: Side, power: int, kept: Array | None = None) -> Side:
    return lambda n, r: side(n, r) ** power * (kept is None or kept[n, None])


def embedding_factors(
    task: LinkTask, embedding: Embedding, kind: str, rng: np.random.Generator
) -> dict[str, Factor]:
    """The cosine, and W with W', in standard deviations of random pairs.

    So they mean the same in any rotation or scale, and a model learnt on one fit suits another.
    """
    directions = unit_rows(centered(embedding.features(kind), embedding.isolated))
    factors = {"cosine": Factor.of(directions, directions)}
    if embedding.context.any():
        forward = Factor.of(embedding.vectors, embedding.context)
        factors["context"] = forward if task.graph.directed else _both_ways(forward)
        if task.graph.directed:
            factors["context, reversed"] = Factor(forward.target, forward.source)
    size = min(5000, len(task.graph) ** 2 // 4 + 100)
    pairs = random_pairs(task, task.links[rng.integers(len(task.links), size=size)], rng)
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    return {name: _standardised(factor, pairs) for name, factor in factors.items()}


def _standardised(factor: Factor, sample: Array) -> Factor:
    values = factor.values(sample)
    mean, scale = values.mean(), 1 / max(float(values.std()), 1e-6)
    source = _side_by_side(factor.source, lambda nodes, _: np.full((len(nodes), 1), -mean))
    return Factor(
        lambda n, r: source(n, r) * np.float32(scale), _side_by_side(factor.target, _ones)
    )


def family_of(task: LinkTask) -> Array | None:
    """The edges between the task's classes of node, if they are of many relations."""
    if task.relations is None:
        return None
    edges, width = task.edges, len(task.members)
    pairs = task.classes[edges.sources] * width + task.classes[edges.targets]
    chosen = np.isin(pairs, task.kinds[:, 0] * width + task.kinds[:, 1])
    chosen &= (
        edges.sources != edges.targets if task.graph.directed else edges.sources < edges.targets
    )
    links = as_links(edges.select(chosen))
    return links if np.count_nonzero(np.bincount(links[:, 2])) >= tuned.MANY_RELATIONS else None


def relation_factor(task: LinkTask, family: Array, run: Run) -> Factor:
    """The score of the model that has a vector for each relation."""
    model = fit_relations(
        family, task.members, task.classes, len(task.graph.relations), task.graph.directed, run
    )
    return Factor(
        lambda nodes, relations: model.sources[nodes] * model.relations[relations],
        lambda nodes, _: model.targets[nodes],
    )

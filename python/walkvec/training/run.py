"""What a trainer is given beside its pairs, and what it gives back."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from walkvec._support.checks import Array


@dataclass(frozen=True)
class WarmStart:
    """Earlier vectors for the nodes in `known`."""

    vectors: Array
    context: Array
    known: Array

    def select(self, nodes: Array) -> WarmStart:
        return WarmStart(self.vectors[nodes], self.context[nodes], self.known[nodes])


@dataclass(frozen=True)
class Run:
    """How to carry out one fit."""

    seed: int
    threads: int = 1
    progress: bool | None = False
    start: WarmStart | None = None


@dataclass(frozen=True)
class Findings:
    """What a run chose or found out, as opposed to what it was asked."""

    init_matched: int | None = None
    """The number of nodes that a warm start knew."""
    num_walks: int | None = None
    trainer: str | None = None
    sampler: str | None = None
    ended_early: float | None = None
    """The share of the walks that met a dead end."""


@dataclass(frozen=True)
class Fit:
    vectors: Array
    context: Array
    isolated: Array
    loss: list[float]
    found: Findings = Findings()

    def finding(self, **found: Any) -> Fit:
        return replace(self, found=replace(self.found, **found))

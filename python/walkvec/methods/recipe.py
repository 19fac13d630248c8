"""What a run was asked to do, checked and complete, and carrying it out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from walkvec import _core
from walkvec._support import seeds
from walkvec._support.checks import Array, check_choice, check_int, preview
from walkvec._support.settings import Settings
from walkvec.columns.names import suggestion
from walkvec.embedding import Embedding
from walkvec.embedding.alignment import consensus
from walkvec.embedding.provenance import Provenance
from walkvec.graph import Graph
from walkvec.methods.method import Method
from walkvec.methods.registry import METHODS, OPTIONS
from walkvec.presets import with_preset
from walkvec.training.run import Fit, Run, WarmStart
from walkvec.training.settings import NegativeSampling, Vectors

S = TypeVar("S", bound=Settings)

# The options of `embed` that say what to compute, as opposed to how to carry it out.
RECIPE_OPTIONS = ("method", "preset", *OPTIONS, "repeats")


def resolve(kind: type[S], owner: str, preset: str, given: Mapping[str, Any]) -> S:
    """Settings from given options over a preset. One that would have no effect is an error."""
    given = {name: value for name, value in given.items() if value is not None}
    if unknown := [name for name in given if name not in OPTIONS]:
        hint = suggestion(unknown[0], OPTIONS, "options")
        raise TypeError(f"there is no option {', '.join(unknown)}; {hint}")
    if foreign := [name for name in given if name not in kind.options()]:
        raise ValueError(
            f"{', '.join(foreign)} does not apply to {owner}, "
            f"which takes {', '.join(kind.options())}"
        )
    settings = kind.within(with_preset(preset, **given))
    for name, condition in settings.unused().items():
        if name in given:
            raise ValueError(f"{name} does not apply {condition}")
    return settings


def require_edges(graph: Graph) -> None:
    degrees = graph.degrees
    lone = np.flatnonzero(degrees == 1)
    if degrees.max() < 2 and (graph.targets[graph.offsets[lone]] == lone).all():
        raise ValueError("the graph has no edges between nodes, so there is nothing to embed")


def require_own_trainer(settings: Vectors, purpose: str) -> None:
    if isinstance(settings, NegativeSampling) and settings.trainer == "gensim":
        raise ValueError(f'{purpose} needs a warm start, which trainer="gensim" lacks')


def warm_start(init: Embedding, nodes: Array, settings: Vectors) -> WarmStart:
    """The vectors of `init` for these nodes, matched by label."""
    require_own_trainer(settings, "init")
    if init.dimensions != settings.dimensions:
        raise ValueError(f"init has {init.dimensions} dimensions, not {settings.dimensions}")
    rows = init.lookup(nodes)
    known = (rows >= 0) & ~init.isolated[rows]
    if not known.any():
        raise ValueError(
            f"no label of init ({preview(init.nodes, 3)}) matches a node here ({preview(nodes, 3)})"
        )
    return WarmStart(init.vectors[rows], init.context[rows], known)


def as_result(fit: Fit, nodes: Array, provenance: Provenance, run: Run) -> Embedding:
    if fit.isolated.all():
        raise ValueError("no node met another in any walk, so there is nothing to train on")
    found = replace(fit.found, init_matched=int(run.start.known.sum()) if run.start else None)
    settings = replace(provenance, found=found, seed=run.seed, walkvec=_core.VERSION).as_settings()
    return Embedding(fit.vectors, fit.context, nodes, fit.isolated, settings, np.array(fit.loss))


@dataclass(frozen=True)
class Recipe:
    method: Method[Any]
    preset: str
    settings: Vectors
    repeats: int
    free_walks: bool = False
    """Whether the run may choose `num_walks`."""

    @classmethod
    def given(
        cls, method: str = "node2vec", preset: str = "network", repeats: int = 1, **options: Any
    ) -> Recipe:
        declared = METHODS[check_choice("method", method, METHODS)]
        settings = resolve(declared.settings, method, preset, options)
        free_walks = declared.enough_walks is not None and options.get("num_walks") is None
        return cls(declared, preset, settings, check_int("repeats", repeats), free_walks)

    @classmethod
    def repeating(cls, provenance: Provenance) -> Recipe:
        """The recipe of an earlier run, held to the choices that it made."""
        recorded = provenance.in_effect()
        if (method := METHODS.get(recorded.get("method", ""))) is None:
            raise ValueError(
                "the embedding does not say how its walks were made; make it with embed"
            )
        preset = recorded.get("preset", "network")
        settings = method.settings.within(with_preset(preset, **recorded))
        return cls(method, preset, settings, recorded.get("repeats", 1))

    def arguments(self) -> dict[str, Any]:
        """The options of `embed` that ask for this."""
        named = {"method": self.method.name, "preset": self.preset}
        left_open = {"num_walks": None} if self.free_walks else {}
        return named | self.settings.values() | left_open | {"repeats": self.repeats}

    def settings_for(self, graph: Graph) -> Vectors:
        if not (self.free_walks and self.method.enough_walks):
            return self.settings
        chosen: dict[str, Any] = {"num_walks": self.method.enough_walks(graph, self.settings)}
        return replace(self.settings, **chosen)

    def warm_start(self, init: Embedding, nodes: Array) -> WarmStart:
        if not self.method.warm_start:
            able = ", ".join(name for name, method in METHODS.items() if method.warm_start)
            raise ValueError(f"init applies to {able}, not to {self.method.name}")
        return warm_start(init, nodes, self.settings)

    def require_cohorts(self) -> None:
        able = [name for name, method in METHODS.items() if method.cohorts]
        check_choice("a cohort's method", self.method.name, able)
        require_own_trainer(self.settings, "a cohort")

    def run(self, graph: Graph, run: Run) -> Embedding:
        """The mean of independent fits. Those from one warm start share a space already."""
        require_edges(graph)
        settings = self.settings_for(graph)
        fit = self.method.prepare(graph, settings, run.threads)
        found = {"num_walks": settings.values()["num_walks"]} if self.free_walks else {}
        provenance = Provenance(self.arguments(), graph=graph.origin())
        later = [seeds.spawn(run.seed, seeds.REPEAT, number) for number in range(1, self.repeats)]
        runs = [replace(run, seed=seed) for seed in (run.seed, *later)]
        fits = (as_result(fit(run).finding(**found), graph.nodes, provenance, run) for run in runs)
        return consensus(fits, aligned=run.start is not None)

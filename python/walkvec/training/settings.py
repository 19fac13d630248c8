"""The options of training."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from walkvec._support.settings import Settings, choice, integer, number, option
from walkvec.presets import NETWORK
from walkvec.training.objective import Objective

MAX_DIMENSIONS = 4096
MAX_WINDOW = 1000


@dataclass(frozen=True, kw_only=True, eq=False)
class Vectors(Settings):
    """What every method takes."""

    dimensions: int = integer(
        NETWORK["dimensions"], "The length of each vector.", high=MAX_DIMENSIONS
    )

    def sentences(self) -> list[str]:
        return [*super().sentences(), f"The vectors have {self.dimensions} dimensions."]


@dataclass(frozen=True, kw_only=True, eq=False)
class Epochs(Vectors):
    epochs: int = integer(1, "Passes over the walks; on counts, a multiple of the usual steps.")


@dataclass(frozen=True, kw_only=True, eq=False)
class NegativeSampling(Epochs):
    """For a method that tells its pairs of nodes from random ones."""

    negative_samples: int = integer(
        5, "Random pairs that are weighed against each true pair.", low=0, high=10_000
    )
    trainer: str = choice(
        ("auto", "counts", "stream", "gensim"), "How to train; auto chooses by the graph's size."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.negative_samples == 0 and not self.terms().gensim_options.get("hs"):
            raise ValueError("negative_samples must be at least 1")

    def terms(self) -> Objective:
        return Objective(self.dimensions, 1, self.negative_samples, self.epochs)


@dataclass(frozen=True, kw_only=True, eq=False)
class SkipGram(NegativeSampling):
    """For a method that trains on walks."""

    window: int = integer(
        NETWORK["window"], "How many steps apart two nodes still count as a pair.", high=MAX_WINDOW
    )
    subsample: float = number(
        0.0, "word2vec's threshold for dropping visits of frequent nodes.", low=0, high=1
    )
    objective: str = choice(
        ("sgns", "softmax"), "The loss: skip-gram with negative sampling, or its exact softmax."
    )
    gensim_options: Mapping[str, Any] = option(
        (), None, "Further arguments of gensim's Word2Vec.", lambda _, value: dict(value)
    )

    def unused(self) -> dict[str, str]:
        unused = super().unused()
        if self.trainer != "gensim":
            unused["gensim_options"] = 'without trainer="gensim"'
        if self.objective == "softmax":
            unused["negative_samples"] = 'to objective="softmax"'
        return unused

    def terms(self) -> Objective:
        return Objective(
            self.dimensions,
            self.window,
            self.negative_samples,
            self.epochs,
            softmax=self.objective == "softmax",
            subsample=self.subsample,
            gensim_options=self.gensim_options,
        )

    def sentences(self) -> list[str]:
        loss = "an exact softmax" if self.objective == "softmax" else "negative sampling"
        model = f"Skip-gram was trained with {loss} and a window of {self.window}."
        return [*super().sentences(), model]

"""The terms of the objective, which every trainer shares."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from walkvec._support.checks import Array


@dataclass(frozen=True)
class Objective:
    dimensions: int
    window: int
    negative_samples: int
    epochs: int
    softmax: bool = False
    tied: bool = False
    """W' is W, as in first-order LINE."""
    forward_only: bool = False
    """A node's context is what follows it, as in second-order LINE."""
    subsample: float = 0.0
    gensim_options: Mapping[str, Any] = field(default_factory=dict)
    """Further terms, which only gensim's trainer has."""


def noise_distribution(frequency: Array) -> Array:
    """The chance of each node as a negative sample."""
    weights: Array = frequency.astype(np.float64) ** 0.75
    return np.asarray(weights / (weights.sum() or 1))


def keep_chances(visits: Array, subsample: float) -> Array:
    """word2vec's chance that a visit of each node survives subsampling."""
    ratio = subsample * visits.sum() / np.maximum(visits, 1)
    return np.asarray(np.minimum(np.sqrt(ratio) + ratio, 1), np.float32)


def softplus(scores: Array) -> Array:
    # Several times quicker than np.logaddexp, which is not vectorised.
    result: Array = np.exp(-np.abs(scores))
    np.log1p(result, out=result)
    result += np.maximum(scores, 0)
    return result

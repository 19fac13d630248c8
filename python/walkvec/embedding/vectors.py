"""Arithmetic on node vectors, for one embedding or a stack of them."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from walkvec._support.checks import Array, check_choice
from walkvec._support.threads import slices
from walkvec._support.vectors import unit_rows

FEATURE_KINDS = ("vectors", "context", "sum", "concat", "unit", "centered")

EDGE_OPERATORS: dict[str, Callable[[Array, Array], Array]] = {
    "hadamard": np.multiply,
    "average": lambda a, b: (a + b) / 2,
    "l1": lambda a, b: np.abs(a - b),
    "l2": lambda a, b: np.square(a - b),
}


def centered(vectors: Array, isolated: Array) -> Array:
    """Vectors less the mean of those that were trained. Isolated nodes stay at zero."""
    trained = ~isolated[..., None]
    total = vectors.sum(axis=-2, keepdims=True, dtype=np.float64, where=trained)
    mean = total / np.maximum(trained.sum(axis=-2, keepdims=True), 1)
    result: Array = (vectors - mean.astype(vectors.dtype)) * trained
    return result


def features(vectors: Array, context: Array, isolated: Array, kind: str) -> Array:
    check_choice("kind", kind, FEATURE_KINDS)
    if kind in ("unit", "centered"):
        return unit_rows(centered(vectors, isolated) if kind == "centered" else vectors)
    if kind == "concat":
        return np.concatenate([vectors, context], axis=-1)
    return (
        vectors + context if kind == "sum" else np.array(context if kind == "context" else vectors)
    )


def pair_features(left: Array, right: Array, first: Array, second: Array, operator: str) -> Array:
    """`operator` of `left[first]` and `right[second]`, in parts that stay in the cache."""
    if operator == "cosine":
        left, right = unit_rows(left), unit_rows(right)
    combine = EDGE_OPERATORS.get(operator, _dot_products)
    example = combine(left[:1], right[:1])
    result = np.empty((len(first), *example.shape[1:]), example.dtype)
    for part in slices(len(first), 2**16 // left.shape[1] + 1):
        result[part] = combine(left.take(first[part], 0), right.take(second[part], 0))
    return result


def _dot_products(a: Array, b: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", a, b))

"""Arithmetic on rows that every layer needs."""

import numpy as np

from walkvec._support.checks import Array


def unit_rows(vectors: Array) -> Array:
    """Each vector at length 1. Zeros stay zeros."""
    lengths = np.sqrt(np.einsum("...j,...j->...", vectors, vectors))[..., None]
    unit: Array = vectors / np.where(lengths == 0, 1, lengths)
    return unit


def nearest_rotation(vectors: Array, target: Array) -> Array:
    """The orthogonal R for which `vectors @ R` is nearest to `target` (Procrustes)."""
    left, _, right = np.linalg.svd((vectors.T @ target).astype(np.float64))
    rotation: Array = (left @ right).astype(vectors.dtype)
    return rotation

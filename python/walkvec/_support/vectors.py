"""Arithmetic on rows that every layer needs."""

import numpy as np

from walkvec._support.checks import Array


def unit_rows(vectors: Array) -> Array:
    """Each vector at length 1. Zeros stay zeros."""
    lengths = np.sqrt(np.einsum("...j,...j->...", vectors, vectors))[..., None]
    unit: Array = vectors / np.where(lengths == 0, 1, lengths)
    return unit

"""Coordinates that say which layers a node is in. No walk within one layer can see that."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from walkvec._support.checks import Array
from walkvec._support.threads import serial_blas
from walkvec.training import tuned


def presence_coordinates(rows: Sequence[Array], nodes: int, dimensions: int) -> Array:
    """The leading principal components of the table of 0s and 1s by node and layer.

    Layer i has the nodes `rows[i]`. The scale suits vectors of variance 1. There are no columns if
    every node is in every layer.
    """
    from scipy import sparse

    places = np.concatenate(rows), np.arange(len(rows)).repeat(list(map(len, rows)))
    table = sparse.csr_array((np.ones(len(places[0])), places), (nodes, len(rows)))
    means = table.sum(axis=0) / (used := len(np.unique(places[0])))
    with serial_blas():
        variances, axes = np.linalg.eigh(
            (table.T @ table).toarray() / used - np.outer(means, means)
        )
        kept = np.flatnonzero(variances > 1e-9)[::-1][: int(dimensions * tuned.PRESENCE_DIMENSIONS)]
        scale = min(tuned.PRESENCE_WEIGHT, tuned.PRESENCE_MOST / (variances[kept].sum() or 1))
        return np.asarray((table @ axes[:, kept] - means @ axes[:, kept]) * scale**0.5, np.float32)

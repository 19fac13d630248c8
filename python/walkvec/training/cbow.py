"""CBOW, in which the mean of a node's window predicts the node.

Counts of pairs do not determine its loss. But on a small graph they give a start so good that a
sample of the windows finishes the fit.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from walkvec._support.threads import serial_blas
from walkvec._support.vectors import nearest_rotation
from walkvec.training import counts, stream, tuned
from walkvec.training.objective import Objective
from walkvec.training.pairs import PairSource, Trainer
from walkvec.training.run import Fit, Run, WarmStart


def fit_from_counts(pairs: PairSource, objective: Objective, run: Run) -> Fit:
    first = counts.fit(pairs, replace(objective, cbow=False, epochs=1), run)
    if first.isolated.all():
        return first
    scale = np.float32(tuned.CBOW_SHARPENING)
    start = WarmStart(first.vectors * scale, first.context * scale, ~first.isolated)
    return stream.fit(pairs, objective, replace(run, start=start), visits=tuned.CBOW_VISITS)


def fit_with(trainer: Trainer, pairs: PairSource, objective: Objective, run: Run) -> Fit:
    """From earlier vectors, CBOW's steps are too slow to follow a changed graph. So it starts
    afresh, and is then rotated into their space."""
    fit = _with_mean_in_context(trainer(pairs, objective, replace(run, start=None)))
    if run.start is None:
        return fit
    with serial_blas():
        shared = run.start.known & ~fit.isolated
        rotation = nearest_rotation(fit.vectors[shared], run.start.vectors[shared])
        return replace(fit, vectors=fit.vectors @ rotation, context=fit.context @ rotation)


def _with_mean_in_context(fit: Fit) -> Fit:
    """The same scores, with most of W's mean moved to W', where word2vec's own steps leave it.

    Plain cosines are then as informative as centred ones, which cepy's users rely on.
    """
    trained = fit.vectors[~fit.isolated]
    if not len(trained):
        return fit
    mean = trained.mean(axis=0, dtype=np.float64)
    length, spread = float(np.sqrt(mean @ mean)), float(np.sqrt(trained.var(axis=0).sum()))
    if not length > tuned.CBOW_MEAN_SHARE * spread > 0:
        return fit
    axis, factor = (mean / length).astype(np.float32), tuned.CBOW_MEAN_SHARE * spread / length
    vectors, context = (
        side + np.outer(np.einsum("ij,j->i", side, axis), axis * np.float32(stretch - 1))
        for side, stretch in ((fit.vectors, factor), (fit.context, 1 / factor))
    )
    return replace(fit, vectors=vectors, context=context)

"""Pairs without an edge, to set against edges."""

from __future__ import annotations

import numpy as np

from walkvec._support.checks import Array
from walkvec.evaluate.links.task import LinkTask
from walkvec.graph.edges import among

_ROUNDS = 40


def random_pairs(task: LinkTask, links: Array, rng: np.random.Generator) -> Array:
    """For each link any two nodes of its kind, drawn evenly."""
    sizes, classes, drawn = np.bincount(task.classes), task.classes[links[:, :2]], links.copy()
    places = (sizes.cumsum() - sizes)[classes] + rng.integers(sizes[classes])
    drawn[:, :2] = np.concatenate(task.members)[places]
    return drawn


def uniform_negatives(
    task: LinkTask, links: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """For each link a distinct non-edge of its kind, drawn evenly, and whether one was found."""
    drawn, pending, taken = links.copy(), rng.permutation(len(links)), np.empty(0, np.int64)
    for _ in range(_ROUNDS):
        # Few that are left get several tries each, so that a nearly complete graph gives its last.
        trying = np.tile(pending, min(8, len(links) // len(pending)))
        keys = task.keys(tried := random_pairs(task, links[trying], rng))
        good = np.flatnonzero(task.is_new(tried) & ~among(keys, taken))
        good = good[np.sort(np.unique(keys[good], return_index=True)[1])]
        good = good[np.unique(trying[good], return_index=True)[1]]
        drawn[trying[good]], taken = tried[good], np.sort(np.append(taken, keys[good]))
        if not len(pending := pending[~among(pending, trying[good])]):
            break
    found = np.ones(len(links), bool)
    found[pending] = False
    if found.sum() < min(2, len(links)):
        raise ValueError(
            "the graph is complete, so there are no missing links; thin it with density="
        )
    return drawn, found


def matched_negatives(
    task: LinkTask, links: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Non-edges in which each node is an end as often as in `links`, and which links found one.

    Links of one kind trade their targets. Drawing by the whole graph's degrees would not do: a
    node with held-out edges has fewer left, which a model could learn.
    """
    drawn = task.oriented(links)
    if not task.graph.directed:  # else the lower row would always be the source
        alike = np.equal(*task.classes[drawn[:, :2]].T) & (rng.random(len(links)) < 0.5)
        drawn[alike, :2] = drawn[alike, 1::-1]
    kinds = task.kind_numbers(drawn)
    order = np.argsort(kinds, kind="stable")
    firsts, ends = (kinds[order].searchsorted(kinds, side) for side in ("left", "right"))
    drawn[order, 1] = drawn[np.lexsort((rng.random(len(links)), kinds)), 1]
    found = task.is_new(drawn)
    for _ in range(_ROUNDS):
        if not len(own := rng.permutation(np.flatnonzero(~found))):
            break
        other = order[rng.integers(firsts[own], ends[own])]
        # Each link is in one trade at most: the first that names it.
        first = np.zeros(2 * len(own), bool)
        first[np.unique(np.column_stack([own, other]), return_index=True)[1]] = True
        trades = np.column_stack([own, other])[first.reshape(-1, 2).all(axis=1)].T
        traded = drawn[trades]
        traded[..., 1] = traded[::-1, :, 1].copy()
        new = task.is_new(traded.reshape(-1, 3)).reshape(2, -1)
        better = new.sum(axis=0) >= found[trades].sum(axis=0)
        drawn[trades[:, better]], found[trades[:, better]] = traded[:, better], new[:, better]
    return drawn, found

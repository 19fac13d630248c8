"""How many walks it takes for their counts to show a graph's structure above their own noise."""

from __future__ import annotations

import numpy as np

from walkvec.graph import Graph


def steps_for_unit_signal(graph: Graph) -> float:
    """The steps from each node at which the noise of their counts is as large as the signal.

    The signal is the chi-square distance of a node's edges from those of the average node. For a
    sparse graph the result is about its degree. For a dense, even one it is far larger.
    """
    edges = graph.edges()
    shares = edges.dense_weights() / edges.dense_weights().max()
    shares /= shares.sum()
    out_of, into = (
        np.bincount(ends, shares, len(graph)) for ends in (edges.sources, edges.targets)
    )
    expected = np.maximum(out_of[edges.sources] * into[edges.targets], 1e-300)
    return int(np.count_nonzero(into)) / max(float((shares**2 / expected).sum()) - 1, 1e-9)


def typical_steps(graph: Graph, walk_length: int) -> float:
    """About how many steps a walk takes before it ends, at its length or at a dead end."""
    sinks = graph.degrees == 0
    stop = float(np.mean(sinks[graph.targets]))
    return min(walk_length - 1, 1 / stop) if stop else walk_length - 1

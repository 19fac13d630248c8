"""Random rearrangements that respect who belongs together. The first is always no change."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from walkvec._support.checks import Array, show
from walkvec.analysis.terms import numbered


def family_of_people(blocks: Any, person: Array, names: Array) -> Array:
    """Each person's block, numbered from 0, from the block of each scan."""
    of_scan, family = numbered(blocks), np.empty(len(names), int)
    family[person] = of_scan
    if (differs := family[person] != of_scan).any():
        raise ValueError(f"the scans of {show(names[person[differs][0]])} are in different blocks")
    return family


def _shuffled(
    members: Array, nesting: Sequence[Array], size: int, rng: np.random.Generator
) -> tuple[Any, Array]:
    """The shape of this branch of the tree, and `size` orders of its members."""
    if not nesting:
        orders = np.tile(members, (size, 1))
        if len(members) > 1:
            orders[1:] = rng.permuted(orders[1:], axis=1)
        return len(members), orders
    alike: dict[Any, list[Array]] = defaultdict(list)
    labels = nesting[0][members]
    for label in np.unique(labels):
        shape, orders = _shuffled(members[labels == label], nesting[1:], size, rng)
        alike[shape].append(orders)
    parts = []
    for shape in sorted(alike):
        places = _shuffled(np.arange(len(alike[shape])), (), size, rng)[1]
        branches = np.stack(alike[shape], axis=1)
        parts.append(np.take_along_axis(branches, places[:, :, None], axis=1).reshape(size, -1))
    return tuple((shape, len(alike[shape])) for shape in sorted(alike)), np.hstack(parts)


def block_permutations(
    strata: Array, nesting: Sequence[Array], permutations: int, rng: np.random.Generator
) -> Array:
    """Orders of shape (1 + permutations, items), as in Winkler et al. 2015.

    No item leaves its stratum. `nesting` labels each item's blocks, the widest first. Blocks of
    the same shape change places whole, and are shuffled inside.
    """
    result = np.empty((1 + permutations, len(strata)), np.int32)
    for stratum in np.unique(strata):
        members = np.flatnonzero(strata == stratum).astype(np.int32)
        orders = _shuffled(members, nesting, len(result), rng)[1]
        result[:, orders[0]] = orders
    return result


def sign_flips(cluster: Array, flips: int, rng: np.random.Generator) -> Array:
    """Signs of shape (1 + flips, items), which the items of a cluster share."""
    signs = 1 - 2 * rng.integers(2, size=(1 + flips, cluster.max() + 1), dtype=np.int8)
    signs[0] = 1
    return signs[:, cluster]

"""The weights of many scans, over only the pairs that some scan joins."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from walkvec._support import memory
from walkvec._support.checks import Array
from walkvec.analysis.harmonization import Sites
from walkvec.graph import Graph


@dataclass(frozen=True)
class RawEdges:
    weights: Any
    """A sparse float32 matrix of (scans, pairs), in units of the largest weight."""
    sources: Array
    targets: Array
    regions: int
    directed: bool

    @classmethod
    def of(cls, graphs: Iterable[Graph]) -> RawEdges:
        """Graphs with the same nodes. Self-loops are left out."""
        from scipy.sparse import csr_array

        keys, weights, peaks, union = [], [], [], np.empty(0, np.uint32)
        for graph in graphs:
            size, edges = len(graph), graph.edges()
            ends = edges.sources, edges.targets
            edges = edges.select(np.not_equal(*ends) if graph.directed else np.less(*ends))
            key = edges.sources.astype(np.int64) * size + edges.targets
            keys.append(key.astype(np.min_scalar_type(size**2)))
            peaks.append(edges.dense_weights().max())
            weights.append((edges.dense_weights() / peaks[-1]).astype(np.float32))
            merged = np.sort(np.concatenate([union, keys[-1]]), kind="stable")
            union = merged[np.r_[True, merged[1:] != merged[:-1]]]
        offsets = np.cumsum([0, *map(len, keys)])
        memory.require(24 * int(offsets[-1]), "the raw edges of all scans", "use fewer scans")
        for own, share in zip(weights, np.divide(peaks, max(peaks)), strict=True):
            own *= share
        columns = np.concatenate([union.searchsorted(key).astype(np.int32) for key in keys])
        matrix = csr_array((np.concatenate(weights), columns, offsets), (len(keys), len(union)))
        sources, targets = np.divmod(union.astype(np.int64), size)
        return cls(matrix.tocsc(), sources, targets, size, graph.directed)

    def dense(self) -> Array:
        size = 4 * np.prod(self.weights.shape, dtype=float)
        memory.require(4 * size, "the raw edges of all scans", "use fewer scans")
        return np.asarray(self.weights.toarray(order="C"))

    def membership(self) -> Any:
        """A sparse matrix of (regions, pairs) that shares each pair between its two regions."""
        from scipy.sparse import csr_array

        pairs = np.tile(np.arange(len(self.sources)), 2)
        places = np.concatenate([self.sources, self.targets]), pairs
        return csr_array((np.full(len(pairs), 0.5), places), (self.regions, len(self.sources)))

    def balanced(self) -> RawEdges:
        """Each edge over the root of its mean, so that the strongest few do not decide alone."""
        weights = self.weights.copy()
        roots = np.sqrt(np.maximum(weights.mean(axis=0), 1e-37))
        weights.data /= np.repeat(roots, np.diff(weights.indptr))
        return replace(self, weights=weights)

    def by_region(self, sites: Sites | None) -> Iterator[Array]:
        """For each region, the weights of its edges as an array of (scans, edges)."""
        weights: Any = self.weights if sites is None else sites.harmonized(self.dense())
        membership = self.membership()
        for pairs in np.split(membership.indices, membership.indptr[1:-1]):
            yield weights[:, pairs].toarray() if sites is None else weights[:, pairs]

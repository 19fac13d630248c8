"""Edges as parallel arrays, and the few operations that the graph's rules are made of."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from walkvec._support.checks import Array
from walkvec._support.threads import slices

_PART = 2**16


def _stable_order(keys: Array, bound: int) -> Array:
    place_bits = len(keys).bit_length()
    if bound.bit_length() + place_bits > 63:
        return np.argsort(keys, kind="stable")
    # Sorting keys with their places packed in is several times quicker than argsort.
    packed = keys.astype(np.int64)
    packed <<= place_bits
    packed |= np.arange(len(keys))
    packed.sort()
    packed &= (1 << place_bits) - 1
    return packed


def _merged_values(values: Array, first: Array) -> Array:
    """The value of each run, or the tuple of its distinct values where they differ."""
    starts, repeats = np.flatnonzero(first), np.flatnonzero(~first)
    changes = repeats[values[repeats] != values[repeats - 1]]
    if not len(changes):
        return values[starts]
    merged, bounds = values[starts].astype(object), np.append(starts, len(first))
    for run in np.unique(starts.searchsorted(changes) - 1).tolist():
        listed = values[bounds[run] : bounds[run + 1]].tolist()
        distinct = {v for own in listed for v in (own if isinstance(own, tuple) else [own])}
        merged[run] = tuple(sorted(distinct, key=str))
    return merged


class Edges(NamedTuple):
    """int32 `sources` and `targets` among `size` nodes. No `weights` means all are 1.

    `attributes` are named columns with a value for each edge, such as its relation.
    """

    size: int
    sources: Array
    targets: Array
    weights: Array | None
    attributes: Mapping[str, Array] = {}

    def dense_weights(self) -> Array:
        return np.ones(len(self.sources)) if self.weights is None else self.weights

    def select(self, chosen: Array) -> Edges:
        if chosen.dtype == bool and chosen.all():
            return self
        weights = None if self.weights is None else self.weights[chosen]
        attributes = {name: values[chosen] for name, values in self.attributes.items()}
        return Edges(self.size, self.sources[chosen], self.targets[chosen], weights, attributes)

    def flipped(self) -> Edges:
        return self._replace(sources=self.targets, targets=self.sources)

    def upward(self) -> Edges:
        """Each edge from its lower node to its higher one."""
        ends = self.sources, self.targets
        return self._replace(sources=np.minimum(*ends), targets=np.maximum(*ends))

    def joined(self, other: Edges) -> Edges:
        """These edges, then `other`'s. An attribute that one side lacks is None there."""
        weights = None
        if self.weights is not None or other.weights is not None:
            weights = np.concatenate([self.dense_weights(), other.dense_weights()])
        attributes = {
            name: np.concatenate([self._attribute(name), other._attribute(name)])
            for name in {**self.attributes, **other.attributes}
        }
        sources = np.concatenate([self.sources, other.sources])
        targets = np.concatenate([self.targets, other.targets])
        return Edges(self.size, sources, targets, weights, attributes)

    def _attribute(self, name: str) -> Array:
        if name in self.attributes:
            return self.attributes[name]
        return np.full(len(self.sources), None)

    @property
    def bare(self) -> bool:
        """Whether the edges have nothing but their ends."""
        return self.weights is None and not self.attributes

    def sorted(self) -> Edges:
        """By source, then target. Repeats keep their order."""
        bits = self.size.bit_length()
        keys: Array = self.sources.astype(np.int32 if bits < 16 else np.int64)
        keys <<= bits
        keys |= self.targets
        if (keys[1:] >= keys[:-1]).all():
            return self
        if not self.bare:
            if 2 * bits + len(keys).bit_length() < 63:
                return self.select(_stable_order(keys, 1 << 2 * bits))
            del keys
            return self._by_target()._by_source()
        keys.sort()
        sources, targets = np.empty((2, len(keys)), np.int32)
        np.right_shift(keys, bits, out=sources, casting="unsafe")
        np.bitwise_and(keys, (1 << bits) - 1, out=targets, casting="unsafe")
        return Edges(self.size, sources, targets, None)

    def _by_source(self) -> Edges:
        return self.select(_stable_order(self.sources, self.size))

    def _by_target(self) -> Edges:
        return self.select(_stable_order(self.targets, self.size))

    def transposed(self) -> Edges:
        """The flipped edges, sorted, given sorted ones."""
        flipped = self.flipped()
        return flipped.sorted() if self.bare else flipped._by_source()

    def mirrored(self) -> Edges:
        """Adds the opposite of each edge. A self-loop is its own opposite."""
        return self.joined(self.select(self.sources != self.targets).flipped()).sorted()

    def distinct(self, *, mirror: bool) -> Edges:
        """Each of these `bare` edges once, sorted; with `mirror`, its opposite too.

        This is the whole job for the largest files, so it works in parts that stay in the
        cache, and holds one array of keys in place of several copies of the edges.
        """
        sources = np.empty(2 * (1 + mirror) * len(self.sources), np.int32)
        keys = sources.view(np.int64).reshape(1 + mirror, -1)  # overwritten once they are read
        for half, edges in zip(keys, (self, self.flipped()), strict=False):
            for part in slices(len(half), _PART):
                np.left_shift(edges.sources[part], 32, out=half[part], dtype=np.int64)
                half[part] |= edges.targets[part]
        ordered = keys.ravel()
        ordered.sort()
        targets = np.empty(len(ordered), np.int32)
        end, last = 0, -1
        for part in slices(len(ordered), _PART):
            new = ordered[part].compress(np.diff(ordered[part], prepend=last) > 0)
            start, end, last = end, end + len(new), ordered[part.stop - 1]
            sources[start:end], targets[start:end] = new >> 32, new
        del keys, half, ordered
        for ends in (sources, targets):
            ends.resize(end, refcheck=False)  # in place; nothing else refers to it
        return Edges(self.size, sources, targets, None)

    def run_starts(self) -> Array:
        """For sorted edges, whether each is the first between its two nodes."""
        first = np.ones(len(self.sources), bool)
        first[1:] = self.sources[1:] != self.sources[:-1]
        first[1:] |= self.targets[1:] != self.targets[:-1]
        return first

    def merged(self, how: str) -> Edges:
        """For sorted edges, one for each run, by "sum", "mean" or "max".

        Where the edges of a run differ in an attribute, it becomes the tuple of their values.
        """
        first = self.run_starts()
        if first.all():
            return self
        attributes = {name: _merged_values(v, first) for name, v in self.attributes.items()}
        merged = Edges(self.size, self.sources[first], self.targets[first], None, attributes)
        if self.weights is None and how != "sum":
            return merged
        starts = np.flatnonzero(first)
        weights = self.dense_weights()
        if how == "mean":
            lengths = np.diff(starts, append=len(first))
            weights = weights / np.repeat(lengths, lengths)
        combine = np.maximum if how == "max" else np.add
        with np.errstate(over="ignore"):
            return merged._replace(weights=combine.reduceat(weights, starts))

    def renumbered(self, new_numbers: Array, size: int) -> Edges:
        """Moves node i to `new_numbers[i]`, or drops it with its edges at -1."""
        numbers = new_numbers.astype(np.int32)
        moved = self._replace(
            size=size, sources=numbers[self.sources], targets=numbers[self.targets]
        )
        return moved.select((moved.sources >= 0) & (moved.targets >= 0))

"""Numbers the labels of a long edge list, in little time and memory."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from walkvec._support.checks import Array, notice
from walkvec._support.threads import Map
from walkvec.graph import inputs
from walkvec.graph.labels import label_array, typed_labels
from walkvec.io.values import from_numpy, matches, to_numpy

# A hash table of a million labels misses the cache at every step. One of a 64th of them does not.
_BUCKETS = 64


def compact(labels: Any) -> Any:
    """A column of text as integers, if all are small plain ones, as in most large files."""
    if pa.types.is_integer(labels.type) or not (len(labels) and labels[0].as_py().isdecimal()):
        return labels
    lengths = to_numpy(pc.binary_length(labels))
    padded = to_numpy(pc.starts_with(labels, "0")) & (lengths > 1)
    if lengths.max() > 18 or padded.any() or not pc.all(pc.ascii_is_decimal(labels)).as_py():
        return labels
    return labels.cast(pa.int32() if lengths.max() < 10 else pa.int64())


def _grouped(labels: Any, buckets: int) -> tuple[Any, Array, Array]:
    """The labels in the order of their buckets, their places before, and the buckets' bounds."""
    offsets = np.frombuffer(labels.buffers()[1], np.int32, len(labels) + 1, 4 * labels.offset)
    text = np.frombuffer(labels.buffers()[2], np.uint8)[: offsets[-1]]
    # The last two bytes vary most among numbered names, and the middle one among others.
    ends, middles = offsets[1:] - 1, (offsets[:-1] + offsets[1:]) >> 1
    keys = (
        text.take(ends)
        + 10 * text.take(np.maximum(ends - 1, offsets[:-1]))
        + 37 * text.take(middles)
    )
    keys &= buckets - 1
    order = np.argsort(keys, kind="stable")
    bounds = np.append(0, np.bincount(keys, minlength=buckets).cumsum())
    return labels.take(from_numpy(order)), order.astype(np.int32), bounds


def _encode(parts: list[Any], map_: Map) -> tuple[Array, Any]:
    """Each label's place among the distinct ones, and those, sorted. This empties `parts`."""
    starts = np.cumsum([0, *map(len, parts)])
    buckets = _BUCKETS if starts[-1] > 2**18 else 1

    def group(place: int) -> None:
        parts[place] = _grouped(parts[place].cast(pa.string()), buckets)

    map_(group, range(len(parts)))
    codes = np.empty(starts[-1], np.int32)

    def encode(bucket: int) -> Any:
        spans = [(*own, start) for own, start in zip(parts, starts, strict=False)]
        spans = [
            (t, o, slice(*b[bucket : bucket + 2]), s)
            for t, o, b, s in spans
            if b[bucket] < b[bucket + 1]
        ]
        if not spans:
            return parts[0][0][:0]
        encoded = pa.chunked_array([texts[own] for texts, _, own, _ in spans]).dictionary_encode()
        for chunk, (_, order, own, start) in zip(encoded.chunks, spans, strict=True):
            codes[start:][order[own]] = to_numpy(chunk.indices) * buckets + bucket
        return encoded.chunks[-1].dictionary  # the last chunk holds it in full

    found = map_(encode, range(buckets))
    parts.clear()
    texts = pa.concat_arrays(found)
    pa.default_memory_pool().release_unused()
    # Arrow sorts text as Python does, and in a fraction of the time.
    order = to_numpy(pc.sort_indices(texts)).astype(np.int64)
    known = np.concatenate([np.arange(len(own)) * buckets + b for b, own in enumerate(found)])
    ranks = np.empty(known.max() + 1, np.int32)
    ranks[known[order]] = np.arange(len(order))
    map_(lambda part: ranks.take(part, out=part, mode="clip"), np.array_split(codes, buckets))
    return codes, texts.take(from_numpy(order))


def edge_list(parts: list[Any], size: int, weights: Array | None, map_: Map) -> inputs.RawGraph:
    """`parts` are Arrow pieces of `size` sources, as many targets, and then any lone nodes."""
    parts[:] = [part for part in parts if len(part)]
    if all(pa.types.is_integer(part.type) for part in parts):
        ids = np.concatenate([to_numpy(part) for part in parts])
        if len(ids) == 2 * size:
            parts.clear()
            return inputs.from_ends(ids[:size], ids[size:], weights)
    codes, texts = _encode(parts, map_)
    floats = texts.filter(pc.ends_with(texts, ".0"))
    if len(floats) and pc.any(pc.is_in(pc.utf8_slice_codeunits(floats, 0, -2), texts)).as_py():
        notice(f"labels stay as typed, so {floats[0]} and the same without .0 are two nodes")
    if numbered := bool(matches(texts[:1], r"^-?\d+$")[0]):
        labels = label_array(typed_labels(texts.to_pylist()))
    else:
        labels = np.fromiter(texts.to_pylist(), object, len(texts))
        labels.flags.writeable = False
    return inputs.from_codes(
        codes[:size], codes[size : 2 * size], labels, weights, in_order=not numbered
    )

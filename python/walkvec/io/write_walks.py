"""The formats of walks. Each gives the file's first bytes, and a function for each batch's."""

from __future__ import annotations

import io
from collections.abc import Callable
from typing import Any

import numpy as np

from walkvec._support.checks import Array
from walkvec.io.write_tables import label_texts

Encoder = Callable[[Array], Any]


def as_array(nodes: Array, shape: tuple[int, int]) -> tuple[bytes, Encoder]:
    """.npy, of row indices."""
    start = io.BytesIO()
    header = {"descr": np.dtype(np.int32).str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(start, header)
    return start.getvalue(), lambda walks: walks.data


def as_text(nodes: Array, shape: tuple[int, int]) -> tuple[bytes, Encoder]:
    """A walk of labels a line, as gensim's `corpus_file`."""
    return b"", line_formatter(nodes)


def line_formatter(nodes: Array) -> Callable[[Array], Any]:
    """A function from walks to their text, a walk of labels a line."""
    import pyarrow as pa

    texts = label_texts(nodes, "a text file of walks", spaces=False)
    # Each word carries what follows it, so that gathering words is all there is to do.
    words = pa.array([text + end for end in " \n" for text in texts] + [""], pa.large_string())

    def lines(walks: Array) -> Any:
        chosen = walks.copy()
        chosen[np.arange(len(walks)), (walks >= 0).sum(axis=1) - 1] += len(texts)
        chosen[walks < 0] = 2 * len(texts)
        _, offsets, text = words.take(chosen.ravel()).buffers()
        return text[: int(np.frombuffer(offsets, np.int64)[walks.size])]

    return lines

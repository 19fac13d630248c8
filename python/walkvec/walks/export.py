"""Streams walks to a file, a batch at a time."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from walkvec._support.checks import Array
from walkvec._support.files import PathLike, check_output, replacing
from walkvec._support.progress import progress_bar
from walkvec._support.threads import slices
from walkvec.io.write_tables import label_texts
from walkvec.walks.jobs import Batches

_TEXT_SUFFIXES = (".txt", ".walks", ".cor")


def check_walks_output(path: PathLike, inputs: list[Any], size: int = 0) -> None:
    if Path(path).suffix.lower() not in (".npy", *_TEXT_SUFFIXES):
        raise ValueError(f"cannot write {path}: walks go to .npy, or to text as .txt or .walks")
    check_output(path, inputs, size)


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


def write_walks(path: PathLike, batches: Batches, nodes: Array, progress: bool | None) -> None:
    """.npy holds row indices. Text holds a walk of labels a line, as gensim's `corpus_file`."""
    rows, length = batches.job.n_walks, batches.job.length
    as_text = Path(path).suffix.lower() in _TEXT_SUFFIXES
    check_walks_output(path, [], rows * (2 if as_text else 4 * length))
    lines = line_formatter(nodes) if as_text else None
    with replacing(path) as file, progress_bar("walking", rows, progress) as advance:
        if not as_text:
            header = {"descr": np.dtype(np.int32).str, "fortran_order": False}
            np.lib.format.write_array_header_1_0(file, header | {"shape": (rows, length)})
        for walks in batches:
            for part in slices(len(walks), max(1, 2**18 // length)):
                file.write(lines(walks[part]) if lines else walks[part].data)
            advance(len(walks))

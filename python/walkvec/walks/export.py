"""Streams walks to a file, a batch at a time."""

from __future__ import annotations

from typing import Any

import numpy as np

from walkvec._support.checks import Array
from walkvec._support.files import PathLike, check_output, replacing
from walkvec._support.progress import progress_bar
from walkvec._support.threads import slices
from walkvec.io.formats import for_writing
from walkvec.walks.jobs import Batches


def check_walks_output(path: PathLike, inputs: list[Any], size: int = 0) -> None:
    for_writing(path, "walks")
    check_output(path, inputs, size)


def write_walks(path: PathLike, batches: Batches, nodes: Array, progress: bool | None) -> None:
    """.npy holds node indices. Text holds a walk of labels a line, as gensim's `corpus_file`."""
    n_walks, length = batches.job.n_walks, batches.job.length
    start, encode = for_writing(path, "walks").writer("walks")(nodes, (n_walks, length))
    shortest = memoryview(encode(np.array([[0] + [-1] * (length - 1)], np.int32))).nbytes
    check_walks_output(path, [], n_walks * shortest)
    with replacing(path) as file, progress_bar("walking", n_walks, progress) as advance:
        file.write(start)
        for walks in batches:
            for part in slices(len(walks), max(1, 2**18 // length)):
                file.write(encode(walks[part]))
            advance(len(walks))

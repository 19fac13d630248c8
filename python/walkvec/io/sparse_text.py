"""Sparse matrices as text: Matrix Market, and FSL's."""

from __future__ import annotations

import io
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np

from walkvec._support.threads import thread_count
from walkvec.graph import inputs
from walkvec.graph.inputs import RawGraph
from walkvec.graph.objects import raw_graph
from walkvec.io.access import check_declared, open_bytes, parser_errors
from walkvec.io.options import ReadOptions


def read_matrix_market(path: Path, options: ReadOptions) -> RawGraph:
    from scipy.io import mminfo, mmread
    from threadpoolctl import threadpool_limits

    with open_bytes(path) as file:
        # The parser reads past the end of a last line that has no line end.
        contents = file.read().removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n") + b"\n"
    if b"\0" in contents:
        raise ValueError("it holds a NUL, so it is not Matrix Market text")
    with parser_errors():
        rows, columns, entries, storage, _, symmetry = mminfo(io.BytesIO(contents))
    if storage == "array":
        check_declared((rows, columns))
    inputs.check_size(max(rows, columns), entries)
    if entries > len(contents):
        raise ValueError(f"it declares {entries:,} entries, but is cut short")
    inputs.require_square((rows, columns))
    threads = thread_count(options.n_jobs)
    limit = nullcontext() if options.n_jobs == -1 else threadpool_limits(threads, "scipy")
    with limit, parser_errors():
        matrix = mmread(io.BytesIO(contents), spmatrix=False)
    directed = False if symmetry == "symmetric" else None
    return replace(raw_graph(matrix), directed=directed, form="Matrix Market")


def read_fsl(path: Path, options: ReadOptions) -> RawGraph:
    """probtrackx lists row, column and value, counted from 1, and ends with the matrix's size."""
    from scipy.sparse import coo_array

    with open_bytes(path) as file, parser_errors():
        entries = np.loadtxt(file, ndmin=2)
    if entries.shape[1] != 3 or entries[-1, 2] != 0 or (entries[:, :2] > entries[-1, :2]).any():
        raise ValueError(
            "it does not end in the size of its matrix, as FSL's .dot does; "
            'for an edge list pass layout="edges"'
        )
    rows, columns = map(int, entries[-1, :2])
    if rows != columns:
        raise ValueError(
            f"it is FSL's sparse matrix of {rows:,} seeds by {columns:,} targets, "
            "not a square one; for a graph, use fdt_network_matrix"
        )
    inputs.check_size(rows, len(entries))
    matrix = coo_array(
        (entries[:-1, 2], tuple(entries[:-1, :2].T.astype(np.int64) - 1)), (rows, rows)
    )
    return replace(inputs.from_sparse(matrix), mirror_triangle=True, form="FSL's sparse matrix")

"""Functional connectivity: signed matrices, or the time series that they come from."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from walkvec.graph.labels import typed_labels
from walkvec.io import arrays
from walkvec.io.options import ReadOptions, format_suffix


def read_signal(path: Path, options: ReadOptions) -> Any:
    """An array, or a DataFrame if the file names its rows or columns."""
    if format_suffix(path) in arrays.LOADERS:
        array = arrays.choose_array(path, options, square=False)[1]
        return array.toarray() if hasattr(array, "toarray") else array
    import pandas as pd

    from walkvec.io.layout import read_cells, without_title
    from walkvec.io.matrices import are_ids, find_grid, is_counting

    cells = without_title(read_cells(path, options))
    top = [cell for cell in cells.filled().row(0) if cell]
    grid = find_grid(
        cells, replace(options, header=True) if len(top) > 3 and are_ids(top) else options
    )
    values = grid.numbers(options, absent_value=np.nan)
    rows, columns = (
        None if not names or is_counting(names) else typed_labels(names)
        for names in (grid.row_names, grid.column_names)
    )
    return pd.DataFrame(values, rows, columns) if rows or columns else values

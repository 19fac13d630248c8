"""Values that users give for nodes: a dict or Series is matched by label, a list by position."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from walkvec._support.checks import Array, preview
from walkvec.graph.labels import Labelled, repeated


def is_mask(values: Any) -> bool:
    if isinstance(values, str) or not isinstance(values, Iterable):
        return False
    listed = list(values.values() if isinstance(values, Mapping) else values)
    return bool(listed) and all(isinstance(value, bool | np.bool_) for value in listed)


def by_text(values: Mapping[Any, Any] | pd.Series[Any], name: str) -> dict[str, Any]:
    """The values under their labels as text, since a file does not tell 7 from "7"."""
    if twice := repeated(str(label) for label, _ in values.items()):
        raise ValueError(f"{name} has several values for {preview(twice)}")
    return {str(label): value for label, value in values.items()}


def node_values(values: Any, source: Labelled, name: str) -> Array:
    """A float for each node, and NaN for one that a dict or Series leaves out."""
    if isinstance(values, Mapping | pd.Series):
        labels = [label for label, _ in values.items()]
        # A table's 0, 1, 2... would match the ids 1, 2, 3... but for its first row.
        if unknown := [labels[place] for place in np.flatnonzero(source.lookup(labels) < 0)]:
            raise ValueError(
                f"{name} is matched by label, but {preview(unknown, 3)} are not among the nodes "
                f'({preview(source.nodes, 3)}); index it by node, as in table.set_index("node")'
            )
    numbers = np.array(source.in_node_order(values, name, np.nan), float)
    if numbers.ndim != 1:
        raise ValueError(f"{name} must be one number for each node, not of shape {numbers.shape}")
    return numbers

"""What the tasks share: their classifier, their tables, and finding nodes that a file names."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from walkvec._support.checks import Array
from walkvec._support.extras import optional
from walkvec._support.threads import serial_blas
from walkvec.graph.labels import Labelled


def logistic(features: Array, answers: Array) -> tuple[Array, float]:
    """The weights and intercept of scikit-learn's logistic regression at its default penalty."""
    if answers.all() or not answers.any():
        return np.zeros(features.shape[1]), math.copysign(1e9, answers.mean() - 0.5)
    model = optional("sklearn.linear_model", "sklearn").LogisticRegression(max_iter=2000)
    with serial_blas():  # on matrices this narrow, BLAS's threads only get in the way
        model.fit(features, answers)
    return model.coef_[0], float(model.intercept_[0])


def summary(rows: list[dict[str, Any]] | pd.DataFrame, key: str = "features") -> pd.DataFrame:
    """The mean of each score over its splits, and its standard deviation."""
    grouped = pd.DataFrame(rows).groupby(key, sort=False)
    means, spreads = grouped.mean(), grouped.std().add_suffix("_sd")
    order = [name for score in means for name in (score, f"{score}_sd")]
    return means.join(spreads)[order].assign(splits=grouped.size())


def find_typed(nodes: Labelled, names: Iterable[Any]) -> Array:
    """The row of each name, or -1. A file's "7" is the node 7, and a node table's ids count too."""
    names = list(names)
    rows = nodes.find(names)
    for labels in (nodes.nodes.tolist(), getattr(nodes, "node_info", {}).get("id", [])):
        if (rows < 0).any():
            as_text = {str(label): row for row, label in enumerate(labels)}
            rows = np.where(rows < 0, [as_text.get(str(name), -1) for name in names], rows)
    if (rows < 0).any():  # in another letter case, if that leaves no doubt
        folded = pd.Series(nodes.nodes).astype(str).str.casefold().drop_duplicates(keep=False)
        as_text = dict(zip(folded, folded.index, strict=True))
        rows = np.where(rows < 0, [as_text.get(str(name).casefold(), -1) for name in names], rows)
    return rows

"""The results of a cohort's analyses, gathered for a report."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

    from walkvec.analysis import FunctionMap


@dataclass
class Analyses:
    comparison: pd.DataFrame | None = None
    identification: pd.DataFrame | None = None
    predictions: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    coupling: pd.DataFrame | None = None
    coupling_comparison: pd.DataFrame | None = None
    function_map: FunctionMap | None = None

"""The tables that analyses return."""

from __future__ import annotations

import pandas as pd

SIGNIFICANCE = 0.05


class Results(pd.DataFrame):
    """A DataFrame that prints `attrs["model"]`, which says how each phenotype was read.

    Whatever is computed from it is a plain DataFrame.
    """

    def __repr__(self) -> str:
        with pd.option_context("display.max_columns", None):  # the p-values are in the middle
            return "\n".join(filter(None, [super().__repr__(), self.attrs.get("model")]))

    def _repr_html_(self) -> str | None:
        import html

        table = super()._repr_html_()  # type: ignore[operator,misc,unused-ignore]
        return table and f"{table}<p>{html.escape(self.attrs.get('model', ''))}</p>"

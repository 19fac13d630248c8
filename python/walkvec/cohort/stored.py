"""A cohort as the arrays of an .npz, which docs/formats.md describes."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from walkvec._support.checks import Array, preview
from walkvec.cohort.phenotypes import OWN_COLUMNS
from walkvec.embedding import Embedding
from walkvec.embedding.provenance import Provenance
from walkvec.graph import Graph
from walkvec.graph.edges import Edges
from walkvec.graph.inputs import RawGraph
from walkvec.graph.labels import repeated
from walkvec.io import store

if TYPE_CHECKING:
    from walkvec.cohort.cohort import Cohort


def to_arrays(cohort: Cohort) -> Iterator[tuple[str, Any]]:
    for name in ("vectors", "context", "isolated", "stability"):
        if (array := getattr(cohort, name)) is not None:
            yield name, array
    yield from ((f"reference/{name}", a) for name, a in cohort.reference.to_arrays().items())
    table = cohort.table
    about = {
        "table": table.astype(object).where(table.notna(), None).to_dict("list"),
        "numeric": [name for name, column in table.items() if column.dtype.kind in "iuf"],
        "categorical": list(table.select_dtypes("category")),
        "attrs": table.attrs,
        "failed": cohort.failed,
        "settings": cohort.settings,
        "people_known": cohort.people_known,
        "harmonization": cohort.harmonization,
    }
    yield "about", store.as_json(about)
    for scan in np.flatnonzero(cohort.ok).tolist():
        graph = cohort._graphs[scan]()
        edges = graph.edges()
        edges = edges if graph.directed else edges.select(edges.sources <= edges.targets)
        ends = np.stack([edges.sources, edges.targets]).astype(np.min_scalar_type(edges.size))
        yield from ((f"ends/{scan}", ends), (f"weights/{scan}", edges.dense_weights()))


def _graph(ends: Any, weights: Any, nodes: int, directed: bool) -> Graph:
    sources, targets = ends.astype(np.int32)
    return Graph(RawGraph(Edges(nodes, sources, targets, weights), directed=directed))


def _table(about: dict[str, Any]) -> pd.DataFrame:
    table = pd.DataFrame(about["table"], dtype=object)
    for name in about["numeric"]:
        table[name] = pd.to_numeric(table[name])
    table = table.astype(dict.fromkeys(about.get("categorical", []), "category"))
    table.attrs = about["attrs"]
    harmonization = about.get("harmonization")
    harmonized = [harmonization["site"], *harmonization["keep"]] if harmonization else []
    if lacking := [name for name in (*OWN_COLUMNS, "final_loss", *harmonized) if name not in table]:
        raise ValueError(f"its table has no column {preview(lacking)}")
    if twice := repeated(table["scan"]):
        raise ValueError(f"its table repeats the scans {preview(twice)}")
    return table


def _check_arrays(arrays: dict[str, Array], shape: tuple[int, ...]) -> None:
    expected = {"vectors": (shape, "f"), "context": (shape, "f"), "isolated": (shape[:2], "b")}
    expected |= {"stability": (shape[:2], "f")} if "stability" in arrays else {}
    for name, (wanted, kind) in expected.items():
        if (arrays[name].shape, arrays[name].dtype.kind) != (wanted, kind):
            raise ValueError(
                f"{name} is {arrays[name].dtype} of shape {arrays[name].shape}, "
                f"but its table and reference call for the shape {wanted}"
            )


def _check_edges(ends: Array | None, weights: Array | None, nodes: int, scan: str) -> None:
    if not (
        ends is not None
        and weights is not None
        and (ends.dtype.kind, weights.dtype.kind, weights.ndim) == ("u", "f", 1)
        and ends.shape == (2, len(weights))
        and len(weights)
        and ends.max() < nodes
        and (np.isfinite(weights) & (weights > 0)).all()
    ):
        raise ValueError(f"the edges of the scan {scan} are missing or do not fit its nodes")


def from_arrays(arrays: dict[str, Array]) -> dict[str, Any]:
    """The fields of a `Cohort`, once they are known to fit together."""
    about = store.dict_from_json(arrays, "about")
    reference = Embedding.from_arrays(
        {name.partition("/")[2]: v for name, v in arrays.items() if name.startswith("reference/")}
    )
    table, directed = _table(about), Provenance.of(dict(about["settings"])).directed
    _check_arrays(arrays, (len(table), *reference.vectors.shape))
    embedded: Any = np.isfinite(arrays["vectors"]).all(axis=(1, 2))
    failed = dict(about["failed"])
    if {*table["scan"][~embedded]} != failed.keys() or not embedded.any():
        raise ValueError("the scans that have no vectors are not those that it lists as failed")
    graphs = []
    for scan, name in enumerate(table["scan"]):
        ends, weights = arrays.get(f"ends/{scan}"), arrays.get(f"weights/{scan}")
        if embedded[scan]:
            _check_edges(ends, weights, len(reference), name)
        graphs.append(partial(_graph, ends, weights, len(reference), directed))
    return {name: arrays.get(name) for name in ("vectors", "context", "isolated", "stability")} | {
        "reference": reference,
        "table": table,
        "failed": failed,
        "settings": about["settings"],
        "people_known": about["people_known"],
        "harmonization": about.get("harmonization"),
        "_graphs": graphs,
    }

"""The `Cohort`: its arrays, its tables, its file, and the analyses that start from it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from walkvec import analysis
from walkvec._support import memory, seeds
from walkvec._support.checks import Array, check_choice, count, notice, preview, show
from walkvec._support.files import PathLike
from walkvec.cohort import functional, prediction
from walkvec.cohort.phenotypes import OWN_COLUMNS, scan_table
from walkvec.cohort.scans import Scan
from walkvec.embedding import Embedding
from walkvec.embedding.provenance import Provenance
from walkvec.embedding.vectors import FEATURE_KINDS, features
from walkvec.graph import Graph
from walkvec.graph.edges import Edges
from walkvec.graph.inputs import RawGraph
from walkvec.graph.labels import label_array
from walkvec.io import store
from walkvec.io.options import ReadOptions
from walkvec.io.write_vectors import dimension_names
from walkvec.methods.recipe import Recipe


@dataclass(eq=False, repr=False)
class Cohort:
    """Scans in one space. Row s of every array is row s of `table`.

    Attributes:
        vectors: W, float32 of shape (scans, nodes, dimensions). NaN for a failed scan.
        context: W', of the same shape.
        isolated: For each scan and node, whether the node met no other.
        reference: The group `Embedding`. Save it to embed new scans into this space later.
        table: For each scan its name, subject, session, file, phenotypes, loss and notes.
        failed: The reason for each scan that failed, by name.
        settings: Every setting of the run.
        people_known: Whether the input said whose each scan is.
        stability: With `repeats`, each scan's `Embedding.stability`. Otherwise None.
    """

    vectors: Array
    context: Array
    isolated: Array
    reference: Embedding
    table: pd.DataFrame
    failed: dict[str, str]
    settings: dict[str, Any]
    people_known: bool
    stability: Array | None
    _graph: Callable[[int], Graph]

    def __len__(self) -> int:
        return len(self.vectors)

    def __repr__(self) -> str:
        failed = f", {len(self.failed):,} failed" if self.failed else ""
        shape = f"{count(len(self.nodes), 'node')}, {count(self.reference.dimensions, 'dimension')}"
        return f"<Cohort: {count(len(self), 'scan')}, {shape}{failed}>"

    @property
    def provenance(self) -> Provenance:
        """`settings` as a typed record."""
        return Provenance.of(self.settings)

    @property
    def nodes(self) -> Array:
        return self.reference.nodes

    @property
    def subjects(self) -> Array:
        """The person of each scan; its name, where the input did not say."""
        return label_array(self.table["subject"])

    @property
    def ok(self) -> Array:
        """Whether each scan was embedded."""
        embedded: Array = ~np.isnan(self.vectors[:, 0, 0])
        return embedded

    def _row(self, scan: int | str) -> int:
        names = self.table["scan"]
        if isinstance(scan, str) and not (names == scan).any():
            raise ValueError(f"there is no scan {scan!r}; the scans are {preview(names)}")
        row = int((names == scan).argmax()) if isinstance(scan, str) else range(len(self))[scan]
        if np.isnan(self.vectors[row, 0, 0]):
            raise ValueError(f"the scan {names.iloc[row]} failed: {self.failed[names.iloc[row]]}")
        return row

    def embedding(self, scan: int | str) -> Embedding:
        """One scan's `Embedding`, by row or by name."""
        row = self._row(scan)
        return replace(
            self.reference,
            vectors=self.vectors[row],
            context=self.context[row],
            isolated=self.isolated[row],
            settings=self.settings,
            loss=self.table["final_loss"].to_numpy()[[row]],
            stability=None if self.stability is None else self.stability[row],
        )

    def graph(self, scan: int | str) -> Graph:
        """One scan's graph, after the cohort's weight transforms."""
        raw = self._graph(self._row(scan)).as_raw()
        return Graph(replace(raw, labels=self.nodes, node_info=self.reference.node_info))

    def matrices(self) -> Array:
        """The weights, as float32 of shape (scans, nodes, nodes), scaled so that none exceeds 1."""
        shape = len(self), len(self.nodes), len(self.nodes)
        memory.require(
            12 * np.prod(shape, dtype=float), "the raw edges of all scans", "use fewer scans"
        )
        matrices, peaks = np.full(shape, np.nan, np.float32), np.zeros(len(self))
        for row in np.flatnonzero(self.ok).tolist():
            matrix = self._graph(row).to_numpy()
            peaks[row] = matrix.max()
            matrices[row] = matrix / peaks[row]
        matrices *= (peaks / peaks.max()).astype(np.float32)[:, None, None]
        return matrices

    def features(self, kind: str = "unit") -> Array:
        """A matrix with a row for each scan, NaN for a failed one.

        Args:
            kind: One of the kinds of `Embedding.features`, flattened node by node; "cosine" for
                the similarity of each pair of nodes; or "edges" for the raw weight of each.
        """
        check_choice("kind", kind, (*FEATURE_KINDS, "cosine", "edges"))
        if kind in FEATURE_KINDS:
            return features(self.vectors, self.context, self.isolated, kind).reshape(len(self), -1)
        pairs = np.triu(np.ones((len(self.nodes),) * 2, bool), 1)
        if kind == "edges" and self.provenance.directed:
            pairs |= pairs.T
        memory.require(4 * len(self) * int(pairs.sum()), f"the {kind} features", "use fewer scans")
        values = np.full((len(self), int(pairs.sum())), np.nan, np.float32)
        for row in np.flatnonzero(self.ok).tolist():
            matrix = (
                self._graph(row).to_numpy() if kind == "edges" else self.embedding(row).similarity()
            )
            values[row] = matrix[pairs]
        return values

    def to_frame(self) -> pd.DataFrame:
        """A tidy table with a row for each scan and node."""
        nodes = len(self.nodes)
        names = self.table[["scan", "subject", "session"]]
        frame = names.loc[names.index.repeat(nodes)].reset_index(drop=True)
        frame["node"], frame["isolated"] = np.tile(self.nodes, len(self)), self.isolated.ravel()
        if self.stability is not None:
            frame["stability"] = self.stability.ravel()
        columns = dimension_names(self.reference.dimensions)
        return frame.join(pd.DataFrame(self.vectors.reshape(len(frame), -1), columns=columns))

    def with_phenotypes(
        self, phenotypes: Any, *, id_column: str | None = None, encoding: str = "utf-8-sig"
    ) -> Cohort:
        """A copy with these phenotypes in its `table`, in place of any of the same name."""
        scans = [
            Scan(
                None,
                name,
                {"subject": subject} | ({} if pd.isna(session) else {"session": session}),
            )
            for name, subject, session in self.table[["scan", "subject", "session"]].to_numpy()
        ]
        joined = scan_table(scans, phenotypes, id_column, ReadOptions(encoding=encoding)).drop(
            columns=list(OWN_COLUMNS)
        )
        table = self.table.assign(**dict(joined.items()))  # type: ignore[arg-type]
        table.attrs = joined.attrs
        return replace(self, table=table)

    def column(self, values: Any) -> pd.Series[Any]:
        """A column of `table` by name, or given values, one for each scan."""
        if isinstance(values, str):
            if values in (conflicts := self.table.attrs.get("conflicts", {})):
                raise ValueError(f"the rows of {show(conflicts[values])} disagree on {values!r}")
            for name in (values, *self.table):
                if name in self.table and name.lower() == values.lower():
                    return self.table[name]
            raise ValueError(f"there is no column {values!r}; there are {preview(self.table, 40)}")
        if isinstance(values, dict) or (
            isinstance(values, pd.Series) and not isinstance(values.index, pd.RangeIndex)
        ):
            return self.table["subject"].map(values).rename(getattr(values, "name", None))
        if len(values) != len(self):
            raise ValueError(f"there are {len(self):,} scans but {len(values):,} values")
        return pd.Series(list(values), name=getattr(values, "name", None))

    def _people(self, people: Any) -> pd.Series[Any]:
        if people is None and not self.people_known:
            raise ValueError(
                "nothing says which scans are of the same person; "
                "embed the cohort with {subject} in "
                "a path pattern or with subjects=, or pass "
                'people="scan" if each is a different person'
            )
        return self.column("subject" if people is None else people)

    def _complete(self, columns: Sequence[pd.Series[Any]]) -> Array:
        """The rows of the scans that were embedded and have all these values."""
        known = np.all([column.notna() for column in columns], axis=0)
        if (lacking := self.ok & ~known).any():
            notice(
                f"left out {count(int(lacking.sum()), 'scan')} with missing values: "
                f"{preview(self.table['scan'][lacking])}"
            )
        return np.flatnonzero(self.ok & known)

    def identify(self, *, people: Any = None, kind: str = "unit") -> pd.DataFrame:
        """How often a scan's nearest other scan is the same person's, beside the raw edges."""
        who = self._people(people)
        rows = self._complete([who])
        both = {"embedding": self.features(kind)[rows], "raw edges": self.features("edges")[rows]}
        return analysis.identification(both, who.iloc[rows])

    def outliers(self) -> pd.DataFrame:
        """How typical each scan is, by its embedding and its raw edges, the least first."""
        both = {"embedding": self.features()[self.ok], "raw edges": self.features("edges")[self.ok]}
        return analysis.outliers(both, self.table["scan"][self.ok])

    def compare(
        self,
        by: Any,
        *,
        covariates: Sequence[Any] | str = (),
        people: Any = None,
        permutations: int = 4999,
        seed: seeds.Seed = None,
    ) -> pd.DataFrame:
        """Which regions differ between groups of people, beside the same test on the raw edges.

        Args:
            by: A column of `table`, or a value for each scan.
            covariates: Columns to adjust for.
            people: The person of each scan, if the cohort does not know. A person's scans are
                averaged, and people are what is permuted.
            permutations: The number of shuffles.
            seed: The seed of the shuffles; by default the cohort's.

        Returns:
            For each region, an effect size, a p-value, and a p-value corrected over all regions.
        """
        others = [
            self.column(c) for c in ([covariates] if isinstance(covariates, str) else covariates)
        ]
        who, groups = self._people(people), self.column(by)
        rows = self._complete([who, groups, *others])
        unit = features(self.vectors, self.context, self.isolated, "unit")
        return analysis.compare_groups(
            {"": unit[rows], "raw_": self.matrices()[rows]},
            self.nodes,
            who.iloc[rows],
            groups.iloc[rows],
            [column.iloc[rows] for column in others],
            permutations,
            seeds.resolve(self.provenance.seed if seed is None else seed),
        )

    def predict(
        self,
        target: Any,
        *,
        people: Any = None,
        task: str | None = None,
        folds: int = 5,
        seed: seeds.Seed = None,
        n_jobs: int | None = -1,
        progress: bool | None = None,
    ) -> pd.DataFrame:
        """Cross-validated ridge prediction of a phenotype, beside the raw edges and a constant.

        A person's scans stay in one fold, and each fold fits a reference to its training people
        alone. `task` is "classification" or "regression"; by default the values decide.
        """
        who, values = self._people(people), self.column(target)
        rows = self._complete([who, values])
        seed = seeds.resolve(self.provenance.seed if seed is None else seed)
        embedder = prediction.FoldEmbedder(
            self._graph, rows, Recipe.repeating(self.reference.provenance), seed, n_jobs, progress
        )
        edges = self.features("edges")[rows]
        return prediction.cross_validate(
            embedder, edges, values.iloc[rows], who.iloc[rows], task, folds
        )

    def structure_function(
        self,
        fc: Any,
        *,
        per_region: bool = False,
        pattern: str | None = None,
        fc_kind: str | None = None,
    ) -> pd.DataFrame:
        """`analysis.structure_function` for each scan.

        Args:
            fc: Signed matrices or time series, in any form that `embed_cohort` takes. Files are
                paired with scans by person and session, and arrays by position.
            per_region: Give a row for each region too.
            pattern: A path pattern within the folder `fc`.
            fc_kind: "matrix" or "series", for a table that could be either.
        """
        tables = []
        for row, signal in functional.paired(self.table, self.ok, fc, pattern):
            with functional.scan_errors(self.table["scan"].iloc[row]):
                table = analysis.structure_function(
                    self.embedding(row),
                    self.graph(row),
                    signal,
                    per_region=per_region,
                    fc_kind=fc_kind,
                )
            names = self.table.iloc[row][["scan", "subject", "session"]].to_dict()
            tables.append(table.assign(**names)[[*names, *table]])  # type: ignore[arg-type]
        return pd.concat(tables, ignore_index=True)

    def save(self, path: PathLike) -> None:
        """Writes an .npz, with the graphs in it, that `load_cohort` opens."""
        if Path(path).suffix.lower() != ".npz":
            raise ValueError(f"cannot write {path}: a cohort's name must end in .npz")
        store.write(path, "cohort", self._arrays())

    def _arrays(self) -> Iterator[tuple[str, Any]]:
        yield from (
            ("vectors", self.vectors),
            ("context", self.context),
            ("isolated", self.isolated),
        )
        yield from [] if self.stability is None else [("stability", self.stability)]
        yield from (
            (f"reference/{name}", array) for name, array in self.reference.to_arrays().items()
        )
        table = self.table.astype(object).where(self.table.notna(), None).to_dict("list")
        numeric = [name for name, column in self.table.items() if column.dtype.kind in "iuf"]
        about = {
            "table": table,
            "numeric": numeric,
            "attrs": self.table.attrs,
            "failed": self.failed,
        }
        yield (
            "about",
            store.as_json(about | {"settings": self.settings, "people_known": self.people_known}),
        )
        for row in np.flatnonzero(self.ok).tolist():
            graph = self._graph(row)
            edges = graph.edges()
            edges = edges if graph.directed else edges.select(edges.sources <= edges.targets)
            ends = np.stack([edges.sources, edges.targets]).astype(np.min_scalar_type(edges.size))
            yield from ((f"ends/{row}", ends), (f"weights/{row}", edges.dense_weights()))


def _stored_graph(arrays: dict[str, Array], nodes: int, directed: bool, row: int) -> Graph:
    sources, targets = arrays[f"ends/{row}"].astype(np.int32)
    return Graph(
        RawGraph(Edges(nodes, sources, targets, arrays[f"weights/{row}"]), directed=directed)
    )


def load_cohort(path: PathLike) -> Cohort:
    """Opens an .npz that `Cohort.save` wrote. Nothing in it is unpickled."""
    with store.reading(path, "cohort") as arrays:
        about = store.from_json(arrays["about"])
        inner = {
            name.partition("/")[2]: v for name, v in arrays.items() if name.startswith("reference/")
        }
        reference = Embedding.from_arrays(inner)
        table = pd.DataFrame(about["table"], dtype=object)
        for name in about["numeric"]:
            table[name] = pd.to_numeric(table[name])
        table.attrs = about["attrs"]
        directed = Provenance.of(about["settings"]).directed
        return Cohort(
            arrays["vectors"],
            arrays["context"],
            arrays["isolated"],
            reference,
            table,
            about["failed"],
            about["settings"],
            about["people_known"],
            arrays.get("stability"),
            partial(_stored_graph, arrays, len(reference), directed),
        )

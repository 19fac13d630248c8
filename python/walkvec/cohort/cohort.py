"""The `Cohort`: its arrays, its table, and the analyses that start from it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from walkvec import analysis
from walkvec._support import memory, seeds
from walkvec._support.checks import Array, check_choice, count, preview
from walkvec._support.files import PathLike
from walkvec._support.threads import serial_blas
from walkvec.analysis.by_label import is_mask
from walkvec.cohort import functional, stored, studies
from walkvec.cohort.phenotypes import OWN_COLUMNS, scan_table
from walkvec.cohort.sample import complete_scans, people_of, read_sample, sites_of
from walkvec.cohort.scans import Scan
from walkvec.cohort.space import mean_of
from walkvec.cohort.values import chosen_scans, scan_values
from walkvec.embedding import Embedding
from walkvec.embedding.provenance import Provenance
from walkvec.embedding.vectors import FEATURE_KINDS, features
from walkvec.graph import Graph
from walkvec.graph.labels import label_array, repeated
from walkvec.io import store
from walkvec.io.options import ReadOptions
from walkvec.io.write_vectors import dimension_names


@dataclass(eq=False, repr=False)
class Cohort:
    """Scans in one space. The first axis of every array follows the rows of `table`.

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
        harmonization: The columns that `harmonize` was given. Otherwise None.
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
    _graphs: Sequence[Callable[[], Graph]]
    harmonization: dict[str, Any] | None = None

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, scans: Any) -> Cohort:
        """Some of the scans, in the same space.

        Takes a mask such as `cohort.table["age"] >= 18`, a slice, a list of places, or a list of
        the names of scans or subjects.
        """
        if isinstance(scans, int | np.integer):
            raise TypeError("a subset is a mask, a slice or a list; for one scan, use embedding()")
        labelled = isinstance(scans, str | dict | pd.Series) or is_mask(scans)
        if isinstance(scans, slice) or (not labelled and np.asarray(scans).dtype.kind in "iu"):
            places = np.arange(len(self))[scans]
        else:
            places = np.flatnonzero(chosen_scans(self.table, scans, "the subset"))
        if twice := repeated(self.table["scan"].iloc[places]):
            raise ValueError(f"the subset repeats the scans {preview(twice)}")
        if not self.ok[places].any():
            raise ValueError("the subset holds no embedded scan")
        table = self.table.iloc[places].reset_index(drop=True)
        return replace(
            self,
            vectors=self.vectors[places],
            context=self.context[places],
            isolated=self.isolated[places],
            stability=None if self.stability is None else self.stability[places],
            table=table,
            failed={name: self.failed[name] for name in table["scan"] if name in self.failed},
            _graphs=[self._graphs[place] for place in places],
        )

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

    def _place(self, scan: int | str) -> int:
        names = self.table["scan"]
        if isinstance(scan, str) and not (names == scan).any():
            raise ValueError(f"there is no scan {scan!r}; the scans are {preview(names)}")
        place = int((names == scan).argmax()) if isinstance(scan, str) else range(len(self))[scan]
        if np.isnan(self.vectors[place, 0, 0]):
            raise ValueError(
                f"the scan {names.iloc[place]} failed: {self.failed[names.iloc[place]]}"
            )
        return place

    def embedding(self, scan: int | str) -> Embedding:
        """One scan's `Embedding`, by its place or by name."""
        place = self._place(scan)
        return replace(
            self.reference,
            vectors=self.vectors[place],
            context=self.context[place],
            isolated=self.isolated[place],
            settings=self.settings,
            loss=self.table["final_loss"].to_numpy()[[place]],
            stability=None if self.stability is None else self.stability[place],
        )

    def graph(self, scan: int | str) -> Graph:
        """One scan's graph, after the cohort's weight transforms."""
        return self._named(self._graphs[self._place(scan)]())

    def mean_graph(self) -> Graph:
        """The mean of the scans, each scaled to the median of their total weights."""
        return self._named(
            mean_of(self._graphs[scan]() for scan in np.flatnonzero(self.ok).tolist())
        )

    def _named(self, graph: Graph) -> Graph:
        return Graph(replace(graph.as_raw(), labels=self.nodes, node_info=self.reference.node_info))

    def matrices(self) -> Array:
        """The weights, as float32 of shape (scans, nodes, nodes), scaled so that none exceeds 1."""
        shape = len(self), len(self.nodes), len(self.nodes)
        memory.require(
            12 * np.prod(shape, dtype=float), "the raw edges of all scans", "use fewer scans"
        )
        matrices, peaks = np.full(shape, np.nan, np.float32), np.zeros(len(self))
        for place in np.flatnonzero(self.ok).tolist():
            matrix = self._graphs[place]().to_numpy()
            peaks[place] = matrix.max()
            matrices[place] = matrix / peaks[place]
        matrices *= (peaks / peaks.max()).astype(np.float32)[:, None, None]
        return matrices

    def features(self, kind: str = "unit") -> Array:
        """A matrix with a row for each scan, NaN for a failed one. `harmonize` applies to it.

        Args:
            kind: One of the kinds of `Embedding.features`, flattened node by node; "cosine" for
                the similarity of each pair of nodes; or "edges" for the raw weight of each.
        """
        values = self._features(check_choice("kind", kind, (*FEATURE_KINDS, "cosine", "edges")))
        if sites := sites_of(self, np.flatnonzero(self.ok)):
            with serial_blas():
                values[self.ok] = sites.harmonized(values[self.ok])
        return values

    def _features(self, kind: str) -> Array:
        if kind in FEATURE_KINDS:
            return features(self.vectors, self.context, self.isolated, kind).reshape(len(self), -1)
        pairs = np.triu(np.ones((len(self.nodes),) * 2, bool), 1)
        if kind == "edges" and self.provenance.directed:
            pairs |= pairs.T
        memory.require(4 * len(self) * int(pairs.sum()), f"the {kind} features", "use fewer scans")
        values = np.full((len(self), int(pairs.sum())), np.nan, np.float32)
        for place in np.flatnonzero(self.ok).tolist():
            matrix = (
                self._graphs[place]().to_numpy()
                if kind == "edges"
                else self.embedding(place).similarity()
            )
            values[place] = matrix[pairs]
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
        self,
        phenotypes: Any,
        *,
        id_column: str | None = None,
        encoding: str = "utf-8-sig",
        decimal: str | None = None,
    ) -> Cohort:
        """A copy with these phenotypes in its `table`, in place of any of the same name.

        The options are those of `embed_cohort`.
        """
        scans = [
            Scan(
                None,
                name,
                {"subject": subject} | ({} if pd.isna(session) else {"session": session}),
            )
            for name, subject, session in self.table[["scan", "subject", "session"]].to_numpy()
        ]
        reading = ReadOptions(encoding=encoding, decimal=decimal)
        joined = scan_table(scans, phenotypes, id_column, reading).drop(columns=list(OWN_COLUMNS))
        table = self.table.assign(**dict(joined.items()))  # type: ignore[arg-type]
        table.attrs = joined.attrs
        return replace(self, table=table)

    def column(self, values: Any) -> pd.Series[Any]:
        """A column of `table` by name, or given values, one for each scan.

        Every analysis takes its columns in these forms. A dict or Series is matched by the names
        of the scans or subjects, and a list or array by position.
        """
        return scan_values(self.table, values)

    def _seed(self, seed: seeds.Seed) -> int:
        return seeds.resolve(self.provenance.seed if seed is None else seed)

    def harmonize(
        self, site: Any, *, keep: Any = (), categorical: Any = (), continuous: Any = ()
    ) -> Cohort:
        """A copy whose `features` and analyses have the sites' effects removed by ComBat.

        `predict` fits ComBat within each fold. `predict` and `compare` also adjust for the site,
        and never keep the column that they test. `vectors` and the graphs stay as they were.

        Args:
            site: The column of sites or scanners.
            keep: Columns whose effects must stay, such as age.
            categorical: As in `compare`, for the columns in `keep`.
            continuous: Likewise.
        """
        table, plan = studies.harmonization(self, site, keep, categorical, continuous)
        return replace(self, table=table, harmonization=plan)

    def identify(self, *, people: Any = None, kind: str = "unit") -> pd.DataFrame:
        """How often a scan's nearest other scan is the same person's, beside the raw edges.

        `analysis.identification` describes the columns.
        """
        who = people_of(self, people)
        scans = complete_scans(self, [who])
        both, sites = studies.both_kinds(self[scans], kind), sites_of(self, scans)
        return analysis.identification(both, who.iloc[scans], sites=sites and sites.site.values)

    def outliers(self) -> pd.DataFrame:
        """How typical each scan is, by its embedding and its raw edges, the least first."""
        embedded = self[self.ok]
        return analysis.outliers(studies.both_kinds(embedded, "unit"), embedded.table["scan"])

    def compare(
        self,
        by: Any,
        *,
        covariates: Any = (),
        contrast: Any = None,
        paired: bool = False,
        change: Any = None,
        blocks: Any = None,
        categorical: Any = (),
        continuous: Any = (),
        people: Any = None,
        permutations: int = 4999,
        seed: seeds.Seed = None,
    ) -> pd.DataFrame:
        """Which regions differ between groups of people, beside the same test on the raw edges.

        Args:
            by: The groups, or a quantity: a column of `table`, or values as `column` takes them.
            covariates: Columns to adjust for.
            contrast: Two levels of `by` to compare, leaving out the rest. Either may be a list
                of levels, which are pooled.
            paired: Compare each person's own scans, as between sessions or over time.
            change: The column of sessions or times. The test is then of each person's change
                over it, which is the interaction of `by` with time.
            blocks: The column of families, or of whatever else makes people alike.
            categorical: The names of columns of numbers that stand for groups.
            continuous: The names of columns of whole numbers that are quantities.
            people: The person of each scan, if the cohort does not know. A person's scans are
                averaged, and people are what is permuted.
            permutations: The number of shuffles.
            seed: The seed of the shuffles; by default the cohort's.

        Returns:
            For each region, `effect_size` is the share of its variance that `by` explains beyond
            the covariates, adjusted so that chance gives 0. `p_corrected` controls the chance of
            any false region, and `p_fdr` their expected share. The node table's columns follow.
            `attrs` describes the model.
        """
        sample = read_sample(
            self, "by", by, covariates=covariates, contrast=contrast, change=change, blocks=blocks,
            categorical=categorical, continuous=continuous, people=people,
        )  # fmt: skip
        return studies.compare(
            self, sample, paired=paired, permutations=permutations, seed=self._seed(seed)
        )

    def predict(
        self,
        target: Any,
        *,
        covariates: Any = (),
        blocks: Any = None,
        categorical: Any = (),
        continuous: Any = (),
        people: Any = None,
        task: str | None = None,
        folds: int = 5,
        permutations: int = 999,
        seed: seeds.Seed = None,
        n_jobs: int | None = -1,
        progress: bool | None = None,
    ) -> analysis.Prediction:
        """Cross-validated ridge prediction of a phenotype, beside the raw edges and a constant.

        A person's scans, and a block's people, stay in one fold. Each fold fits a reference, the
        removal of the covariates and any harmonisation to its training people alone. `task` is
        "classification" or "regression"; by default the values decide. `permutations=0` skips
        the test. The other options are those of `compare`.

        Returns:
            The scores of each model, with `r` or `auc`, and `p`. Its attributes `predictions`,
            `importance` and `null` hold the rest.
        """
        sample = read_sample(
            self, "target", target, covariates=covariates, blocks=blocks, categorical=categorical,
            continuous=continuous, people=people, as_groups=studies.task_has_groups(task),
        )  # fmt: skip
        running: dict[str, Any] = {"seed": self._seed(seed), "n_jobs": n_jobs, "progress": progress}
        return studies.predict(self, sample, folds=folds, permutations=permutations, **running)

    def functional_matrices(self, fc: Any, **reading: Any) -> dict[str, Array]:
        """Each scan's functional matrix by the scan's name, in the order of `nodes`.

        Takes `fc`, `pattern`, `fc_kind` and `fc_key` as `structure_function` does. Pass the result
        as `fc` to run several analyses on one reading of the files.
        """
        found = functional.matrices(self.table, self.ok, self.reference, fc, **reading)
        return functional.Paired.of(self.table, found)

    def structure_function(
        self,
        fc: Any,
        *,
        per_region: bool = False,
        pattern: str | None = None,
        fc_kind: str | None = None,
        fc_key: str | None = None,
    ) -> pd.DataFrame:
        """`analysis.structure_function` for each scan. `analysis.coupling_summary` sums it up.

        Args:
            fc: Signed matrices or time series, in any form that `embed_cohort` takes. Files are
                paired with scans by person and session, a dict by its keys, and arrays by position.
            per_region: Give a row for each region too.
            pattern: A path pattern within the folder `fc`.
            fc_kind: "matrix" or "series", for a table that could be either.
            fc_key: The variable to read, in files that hold several.
        """
        tables = []
        for place, matrix in functional.matrices(
            self.table, self.ok, self.reference, fc, pattern=pattern, fc_kind=fc_kind, fc_key=fc_key
        ):
            embedding, graph = self.embedding(place), self.graph(place)
            table = analysis.structure_function(
                embedding, graph, functional.named(matrix, self.nodes), per_region=per_region
            )
            names = self.table.iloc[place][["scan", "subject", "session"]].to_dict()
            tables.append(table.assign(**names)[[*names, *table]])  # type: ignore[arg-type]
        return pd.concat(tables, ignore_index=True)

    def compare_coupling(
        self,
        coupling: pd.DataFrame,
        by: Any,
        *,
        paired: bool = False,
        permutations: int = 4999,
        seed: seeds.Seed = None,
        **options: Any,
    ) -> pd.DataFrame:
        """The test of `compare`, with all its options, on a table from `structure_function`.

        Returns:
            A row for each set of pairs and each measure. `p_corrected` allows for the three sets
            by Bonferroni's rule. For a table of regions there is a row for each region too, and
            the corrections are over the regions. One that lacks a value in some scan gets NaN.
        """
        testing: dict[str, Any] = {"paired": paired, "permutations": permutations}
        return studies.compare_coupling(
            self, coupling, by, options, seed=self._seed(seed), **testing
        )

    def map_function(
        self,
        fc: Any,
        *,
        people: Any = None,
        blocks: Any = None,
        folds: int = 10,
        seed: seeds.Seed = None,
        progress: bool | None = None,
        **reading: Any,
    ) -> analysis.FunctionMap:
        """`analysis.map_function` for a cohort: one map, scored on people whom it has not seen.

        Beside its models stands the mean functional matrix of the training people. `fc` and
        `reading` are as in `structure_function`, and `people` and `blocks` as in `compare`.
        """
        matrices = self.functional_matrices(fc, **reading)
        return studies.map_function(
            self, matrices, people, blocks, folds=folds, seed=self._seed(seed), progress=progress
        )

    def save(self, path: PathLike) -> None:
        """Writes an .npz, with the graphs in it, that `load_cohort` opens."""
        if Path(path).suffix.lower() != ".npz":
            raise ValueError(f"cannot write {path}: a cohort's name must end in .npz")
        store.write(path, "cohort", stored.to_arrays(self))


def load_cohort(path: PathLike) -> Cohort:
    """Opens an .npz that `Cohort.save` wrote. Nothing in it is unpickled."""
    with store.reading(path, "cohort") as arrays:
        return Cohort(**stored.from_arrays(arrays))

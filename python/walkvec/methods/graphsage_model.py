"""`GraphSAGE`: a model that applies to nodes and graphs that it has not seen."""

from __future__ import annotations

import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from walkvec import _core
from walkvec._support import memory, seeds
from walkvec._support.checks import Array, check_bool, check_int, preview
from walkvec._support.files import PathLike
from walkvec._support.settings import taking
from walkvec._support.threads import Map, thread_count, thread_map
from walkvec._support.vectors import unit_rows
from walkvec.embedding import Embedding
from walkvec.embedding.provenance import Provenance
from walkvec.graph import Graph, as_graph
from walkvec.graph.labels import label_array
from walkvec.io import store
from walkvec.io.classes import known_classes
from walkvec.methods.graphsage import Sage
from walkvec.methods.node_features import node_features
from walkvec.methods.recipe import require_edges, resolve
from walkvec.training import tuned
from walkvec.training.run import Findings, Run
from walkvec.training.sage import supervised, unsupervised
from walkvec.training.sage.batches import Epochs, Source
from walkvec.training.sage.features import Scaling
from walkvec.training.sage.network import Pass
from walkvec.training.sage.supervised import Plan

# With more labelled nodes, those that were held out are not worth a second fit.
_MOST_TO_REFIT = 5000


@dataclass(frozen=True)
class _Learnt:
    weights: list[Array]
    scaling: Scaling
    classes: Array
    """Empty for a model that was trained without labels."""
    seen: Array
    """The nodes whose labels it was given."""
    loss: Array
    about: dict[str, Any]


def fingerprint(graph: Graph) -> int:
    return zlib.crc32(graph.targets.tobytes(), zlib.crc32(graph.offsets.tobytes()))


def _by_node(chances: Array, nodes: Array, classes: Array) -> pd.DataFrame:
    rows, columns = (pd.Index(own, tupleize_cols=False) for own in (nodes, classes))
    return pd.DataFrame(chances, rows.rename("node"), columns)


class GraphSAGE:
    """GraphSAGE with the mean aggregator (Hamilton, Ying and Leskovec 2017).

    Args:
        seed: Gives the same model for any `n_jobs`. Without one, a seed is drawn and recorded.
        n_jobs: Cores to use.
        progress: Whether long work shows a bar.
        **options: Those below. With labels, `epochs` is the most to train for.

    Attributes:
        held_out: After `fit` with labels, the probabilities of the validation nodes, each from a
            model that did not learn from it. It is not saved.

    Examples:
        >>> graph, features = Graph.from_edges([0, 1, 3, 4], [1, 2, 4, 5]), np.arange(6) // 3
        >>> model = GraphSAGE(seed=1).fit(graph, features, {0: "a", 1: "a", 4: "b", 5: "b"})
        >>> model.predict(graph, features).tolist()
        ['a', 'a', 'a', 'b', 'b', 'b']
    """

    @taking(Sage.options())
    def __init__(
        self,
        *,
        seed: seeds.Seed = None,
        n_jobs: int | None = -1,
        progress: bool | None = None,
        **options: Any,
    ) -> None:
        self._settings = resolve(Sage, "GraphSAGE", "network", options)
        self._most_epochs = None if options.get("epochs") is None else self._settings.epochs
        self._seed, self.n_jobs, self.progress = seeds.resolve(seed), n_jobs, progress
        self._learnt: _Learnt | None = None
        self.held_out = pd.DataFrame()

    def __repr__(self) -> str:
        state = "untrained" if self._learnt is None else f"{len(self.classes):,} classes"
        layers, width = self._settings.num_layers, self._settings.dimensions
        return f"<GraphSAGE: {layers} layers of {width}, {state}>"

    @property
    def _fitted(self) -> _Learnt:
        if self._learnt is None:
            raise ValueError("the model is not trained yet; call fit")
        return self._learnt

    @property
    def classes(self) -> Array:
        """The classes, in the order of `predict_proba`'s columns."""
        return self._fitted.classes

    @property
    def loss(self) -> Array:
        """That of the validation nodes at each check or, without labels, of the walks."""
        return self._fitted.loss

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting, with the seed and what training chose."""
        return dict(self._fitted.about["settings"])

    def _source(self, graph: Graph, features: Any, scaling: Scaling | None = None) -> Source:
        features, threads = node_features(graph, features), thread_count(self.n_jobs)
        scaling = scaling or Scaling.of(features)
        return Source(graph, scaling.fitting(features), scaling, self._settings.fanouts, threads)

    def _held_out(self, graph: Graph, known: Array, validation: Any) -> list[Array]:
        """The nodes that each fold holds out."""
        if validation is None:
            fewest, most = tuned.SAGE_HELD_OUT
            order = seeds.generator(self._seed, seeds.SPLIT).permutation(known)
            folds = np.array_split(order, min(len(order), tuned.SAGE_FOLDS))
            return [own[:most] for own in folds[: -(-fewest // len(folds[0]))]]
        held_out = np.unique(graph.index(list(validation)))
        if len(unknown := np.setdiff1d(held_out, known)):
            raise ValueError(
                f"validation nodes need labels too, unlike {preview(graph.nodes[unknown])}"
            )
        if not 0 < len(held_out) < len(known):
            raise ValueError("validation must list some of the labelled nodes, but not all")
        return [held_out]

    def _supervised(
        self,
        source: Source,
        classes: Array,
        known: Array,
        validation: Any,
        plan: Plan,
        run: Run,
        map_: Map,
    ) -> tuple[supervised.Trained, Plan, bool]:
        """With the plan that suits so many labels, and whether each node has one class."""
        parts = self._held_out(source.graph, known, validation)
        folds = [(Epochs(source, np.setdiff1d(known, own)), own) for own in parts]
        many = np.log(len(folds[0][0].rows)), np.log(tuned.SAGE_LABELLED)
        epochs = int(np.clip(tuned.SAGE_STEPS // len(folds[0][0]), *tuned.SAGE_EPOCHS))
        plan = plan._replace(
            most_epochs=self._most_epochs or epochs, decay=float(np.interp(*many, tuned.SAGE_DECAY))
        )
        if self._settings.dropout is None:
            plan = plan._replace(dropout=float(np.interp(*many, tuned.SAGE_DROPOUT)))
        targets = supervised.Targets(classes, bool((classes[known].sum(axis=1) == 1).all()))
        refit = validation is None and len(known) <= _MOST_TO_REFIT
        return supervised.train(folds, targets, refit, plan, run, map_), plan, targets.exclusive

    def fit(
        self, graph: Any, features: Any = None, labels: Any = None, *, validation: Any = None
    ) -> GraphSAGE:
        """Trains afresh: on `labels`, or without them on random walks.

        Args:
            graph: A `Graph`, or anything that it takes. Several graphs are one with components.
            features: An array or sparse matrix in row order; a DataFrame, mapping or file by
                label. By default they are derived from the graph's structure.
            labels: For some nodes, a class or a list of classes: a mapping, a DataFrame of 0 and 1,
                or a file. Or one for every node, in row order.
            validation: The labelled nodes that only decide when to stop. By default some are drawn.
        """
        graph, settings = as_graph(graph), self._settings
        source = self._source(graph, features)
        run = Run(self._seed, source.threads, self.progress)
        found: dict[str, Any] = {}
        plan = Plan(
            settings.dimensions,
            settings.epochs,
            settings.learning_rate,
            settings.dropout or 0,
            tuned.SAGE_DECAY[1],
        )
        with thread_map(run.threads) as map_:
            if labels is None:
                if validation is not None:
                    raise ValueError("validation applies only to training on labels")
                require_edges(graph)
                weights, loss = unsupervised.train(source, plan, run, map_)
                names, known = list[Any](), np.empty(0, int)
            else:
                classes, names, known = known_classes(labels, graph)
                trained, plan, exclusive = self._supervised(
                    source, classes, known, validation, plan, run, map_
                )
                weights, loss = trained.weights, trained.losses
                found = {
                    "exclusive": exclusive,
                    "best_epoch": trained.epochs,
                    "sampled": trained.sampled,
                }
                self.held_out = _by_node(
                    trained.chances, graph.nodes[trained.held_out], label_array(names)
                )
        asked = settings.values() | {"epochs": plan.most_epochs, "dropout": plan.dropout} | found
        given = Findings(
            given_features=None if source.scaling.derived else len(source.scaling.scale)
        )
        provenance = Provenance({"method": "graphsage"} | asked, given, self._seed, _core.VERSION)
        about = {"settings": provenance.as_settings(), "graph": fingerprint(graph)}
        about["directed"] = graph.directed
        self._learnt = _Learnt(
            weights, source.scaling, label_array(names), graph.nodes[known], np.array(loss), about
        )
        return self

    def _outputs(self, graph: Graph, features: Any, weights: list[Array]) -> Array:
        if graph.directed != (directed := self._fitted.about["directed"]):
            raise ValueError(
                f"the model learnt on {'a directed' if directed else 'an undirected'} graph; "
                f"read this one with directed={directed} too"
            )
        source = self._source(graph, features, self._fitted.scaling)
        source.scaling.require_like(source.values)
        size = 4 * len(graph) * 2 * max(own.shape[1] for own in weights)
        memory.require(size, f"GraphSAGE's vectors of {len(graph):,} nodes", "use fewer dimensions")
        with thread_map(source.threads) as map_:
            return Pass(weights, source.everything(), map_).forward()

    def embed(self, graph: Any, features: Any = None) -> Embedding:
        """The last layer's vectors at length 1, from all of each node's neighbours."""
        graph, learnt = as_graph(graph), self._fitted
        vectors = unit_rows(
            self._outputs(graph, features, learnt.weights[: self._settings.num_layers])
        )
        # A node's own features place it even without an edge.
        isolated = ~graph.linked() & learnt.scaling.derived
        vectors[isolated] = 0
        provenance = replace(Provenance.of(self.settings), graph=graph.origin())
        settings, info = provenance.as_settings(), dict(graph.node_info)
        return Embedding(
            vectors,
            vectors.copy(),
            graph.nodes,
            isolated,
            settings,
            learnt.loss,
            info,
            ordered=graph.ordered,
        )

    def predict_proba(self, graph: Any, features: Any = None) -> pd.DataFrame:
        """Each node's probability of each class, calibrated on the validation nodes."""
        graph, learnt = as_graph(graph), self._fitted
        if not len(learnt.classes):
            raise ValueError("the model was trained without labels, so it can only embed")
        scores = self._outputs(graph, features, learnt.weights)
        chances = supervised.probabilities(scores, self.settings["exclusive"])
        return _by_node(chances, graph.nodes, learnt.classes)

    def predict(self, graph: Any, features: Any = None) -> pd.Series[Any] | pd.DataFrame:
        """A Series of each node's class or, where a node may have several, a DataFrame of bools."""
        chances = self.predict_proba(graph, features)
        if not self.settings["exclusive"]:
            return chances > 0.5
        return pd.Series(
            self.classes[chances.to_numpy().argmax(axis=1)], chances.index, name="class"
        )

    def has_seen(self, graph: Graph) -> tuple[Array, bool]:
        """Whether each node has the label of one that it learnt from, and if this is that graph."""
        seen = np.zeros(len(graph) + 1, bool)
        seen[graph.find(self._fitted.seen)] = True
        return seen[:-1], fingerprint(graph) == self._fitted.about["graph"]

    def save(self, path: PathLike) -> None:
        """Writes an .npz without pickles, which `walkvec.load` opens."""
        learnt, scaling = self._fitted, self._fitted.scaling
        if Path(path).suffix.lower() != ".npz":
            raise ValueError(f"a model is saved as .npz, not as {path}")
        inputs = {
            name: getattr(scaling, name) for name in ("width", "is_sparse", "names", "derived")
        }
        arrays = {"about": store.as_json(learnt.about | {"features": inputs}), "loss": learnt.loss}
        arrays |= {"shift": scaling.shift, "scale": scaling.scale}
        arrays |= {f"weights/{number}": own for number, own in enumerate(learnt.weights)}
        arrays |= store.encode_labels("classes", learnt.classes) | store.encode_labels(
            "seen", learnt.seen
        )
        store.write(path, "graphsage", arrays.items())

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array]) -> GraphSAGE:
        about = store.dict_from_json(arrays, "about")
        settings, scaling = (
            about["settings"],
            Scaling(arrays["shift"], arrays["scale"], **about.pop("features")),
        )
        model = cls(seed=settings["seed"], **{name: settings[name] for name in Sage.options()})
        classes, seen = (store.decode_labels(name, arrays) for name in ("classes", "seen"))
        width, layers = model._settings.dimensions, model._settings.num_layers
        shapes = [(2 * len(scaling.scale) + 1, width), *[(2 * width + 1, width)] * (layers - 1)]
        shapes += [(width + 1, len(classes))] * bool(len(classes))
        weights = [arrays[f"weights/{number}"].astype(np.float32) for number in range(len(shapes))]
        finite = all(np.isfinite(own).all() for own in (*weights, scaling.shift, scaling.scale))
        if (
            not finite
            or [own.shape for own in weights] != shapes
            or scaling.shift.shape != scaling.scale.shape
        ):
            raise ValueError("its weights are not finite, or do not fit its settings")
        check_bool("directed", about["directed"])
        check_int("graph", about["graph"], 0, 2**32)
        model._learnt = _Learnt(weights, scaling, classes, seen, arrays["loss"], about)
        return model

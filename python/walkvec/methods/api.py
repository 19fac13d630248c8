"""`embed` and `train`."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from walkvec import _core
from walkvec._support import seeds
from walkvec._support.checks import Array, check_choice, check_int, count, notice, preview
from walkvec._support.threads import thread_count
from walkvec.embedding.alignment import consensus
from walkvec.embedding.embedding import Embedding, as_embedding
from walkvec.graph import Graph, as_graph
from walkvec.graph.inputs import check_size
from walkvec.graph.labels import distinct_labels
from walkvec.methods import factorization, line, node2vec, struc2vec
from walkvec.methods.settings import METHODS, resolve
from walkvec.presets import PRESETS
from walkvec.training.fit import Run, fit_corpus
from walkvec.training.objective import Fit, WarmStart
from walkvec.walks.corpus import as_corpus
from walkvec.walks.walker import by_row

_PREPARE = {
    "node2vec": node2vec.prepare,
    "deepwalk": node2vec.prepare,
    "struc2vec": struc2vec.prepare,
    "line": line.prepare,
    "factorization": factorization.prepare,
}


def warm_start(init: Embedding, nodes: Array, settings: dict[str, Any]) -> WarmStart:
    if settings["method"] in ("line", "factorization") or settings.get("trainer") == "gensim":
        raise ValueError("init applies to the walk methods on walkvec's own trainers alone")
    if init.dimensions != settings["dimensions"]:
        raise ValueError(f"init has {init.dimensions} dimensions, not {settings['dimensions']}")
    rows = init.find(nodes)
    known = (rows >= 0) & ~init.isolated[rows]
    if not known.any():
        raise ValueError(
            f"no label of init ({preview(init.nodes, 3)}) matches a node here ({preview(nodes, 3)})"
        )
    return WarmStart(init.vectors[rows], init.context[rows], known)


def _new_run(
    method: str,
    preset: str,
    given: dict[str, Any],
    nodes: Array,
    init: Any,
    seed: seeds.Seed,
    n_jobs: int | None,
    progress: bool | None,
) -> Run:
    init = None if init is None else as_embedding("init", init)
    if init is not None and given.get("dimensions") is None:
        given = given | {"dimensions": init.dimensions}
    settings, start = resolve(method, preset, given), None
    if init is not None:
        start = warm_start(init, nodes, settings)
        settings["init_matched"] = matched = int(start.known.sum())
        if matched < len(nodes):
            notice(
                f"init matched {matched:,} of {count(len(nodes), 'label')}; the rest start afresh"
            )
    return Run(settings, seeds.resolve(seed), thread_count(n_jobs), progress, start)


def _embedding(fit: Fit, nodes: Array, run: Run) -> Embedding:
    settings = {
        name: value.tolist() if isinstance(value, np.ndarray | np.generic) else value
        for name, value in run.settings.items()
    }
    settings |= fit.report | {"seed": run.seed, "walkvec": _core.VERSION}
    if fit.isolated.all():
        raise ValueError("no node met another in any walk, so there is nothing to train on")
    return Embedding(fit.vectors, fit.context, nodes, fit.isolated, settings, np.array(fit.loss))


def require_edges(graph: Graph) -> None:
    degrees = graph.degrees
    lone = np.flatnonzero(degrees == 1)
    if degrees.max() < 2 and (graph.targets[graph.offsets[lone]] == lone).all():
        raise ValueError("the graph has no edges between nodes, so there is nothing to embed")


def run_method(graph: Graph, run: Run, repeats: int) -> Embedding:
    """The mean of independent fits. Those from one warm start share a space already."""
    require_edges(graph)
    fit = _PREPARE[run.settings["method"]](graph, run.settings, run.threads)
    later = [seeds.spawn(run.seed, seeds.REPEAT, number) for number in range(1, repeats)]
    runs = [replace(run, seed=seed) for seed in (run.seed, *later)]
    fits = (_embedding(fit(run), graph.nodes, run) for run in runs)
    return consensus(fits, aligned=run.start is not None)


def _with_notices(embedding: Embedding) -> Embedding:
    remarks = []
    if embedding.isolated.any():
        isolated = embedding.nodes[embedding.isolated]
        remarks.append(
            f"{count(len(isolated), 'isolated node')} met no other and got zero vectors: "
            + preview(isolated)
        )
    if (share := embedding.settings.get("ended_early", 0)) > 0.5:
        remarks.append(
            f"{share:.0%} of the walks ended early at a node with no edge out; "
            "if the edges run both ways, pass directed=False"
        )
    if remarks:
        notice("; and ".join(remarks))
    return embedding


def embed(
    graph: Any,
    *,
    method: str = "node2vec",
    preset: str = "network",
    dimensions: int | None = None,
    num_walks: int | None = None,
    walk_length: int | None = None,
    window: int | None = None,
    p: Any = None,
    q: Any = None,
    extended: bool | None = None,
    gamma: float | None = None,
    restart: float | None = None,
    strategy: str | None = None,
    negative_samples: int | None = None,
    subsample: float | None = None,
    epochs: int | None = None,
    objective: str | None = None,
    trainer: str | None = None,
    gensim_options: dict[str, Any] | None = None,
    order: str | int | None = None,
    layers: int | None = None,
    stay: float | None = None,
    pairs: str | None = None,
    regularization: float | None = None,
    init: Any = None,
    repeats: int = 1,
    seed: seeds.Seed = None,
    n_jobs: int | None = -1,
    progress: bool | None = None,
) -> Embedding:
    """Embeds a graph. An option overrides its preset; one that would have no effect is an error.

    Args:
        graph: A `Graph`, or anything that it takes.
        method: "node2vec", "deepwalk", "line", "struc2vec" or "factorization".
        preset: "network" (10 walks of 80 nodes, window 10, 128 dimensions, p = q = 1) or
            "connectome" (800 walks of 20 nodes, window 3, 30 dimensions, p = 0.1, q = 1.6).
        dimensions: The length of each vector.
        num_walks: Walks from each node.
        walk_length: Nodes in each walk.
        window: How many steps apart two nodes still count as a pair.
        p: The return parameter: a number, one for each row, or a mapping from labels.
        q: The in-out parameter, likewise.
        extended: Use node2vec+. See `Walker`, also for the next three.
        gamma: node2vec+'s noise threshold.
        restart: The chance that a step jumps back to the start.
        strategy: "auto", "alias" or "rejection".
        negative_samples: The weight of the noise against each pair (default 5).
        subsample: word2vec's threshold for dropping visits of frequent nodes (default 0: none).
        epochs: Passes over the walks; on counts, a multiple of the usual steps (default 1).
        objective: "sgns" (the default), or "softmax" on graphs that train on counts.
        trainer: "auto" (the default, by cost), "counts", "stream" or "gensim".
        gensim_options: Further arguments of gensim's `Word2Vec`, such as `{"sg": 0}` for CBOW.
        order: For LINE, "first", "second" or "both" (the default, half the dimensions each).
        layers: For struc2vec, the most layers (default 6).
        stay: For struc2vec, the chance of a step within the layer (default 0.3).
        pairs: For factorization, fit "all" pairs (the default) or the "edges" alone.
        regularization: For `pairs="edges"`, the L2 term over the mean weight (default 0.1).
        init: An earlier `Embedding`, or its file, to start from. Nodes are matched by label.
        repeats: Independent walks and fits, which are aligned and averaged.
        seed: Gives the same result for any `n_jobs`. Without one, a seed is drawn and recorded.
        n_jobs: Threads; -1 is every core.
        progress: Whether long work shows a bar. By default it does in terminals and notebooks.

    Examples:
        >>> embed([[0, 1, 1], [1, 0, 1], [1, 1, 0]], dimensions=2, seed=1)
        <Embedding: 3 nodes, 2 dimensions>
    """
    given = dict(locals())
    for name in ("graph", "method", "preset", "init", "repeats", "seed", "n_jobs", "progress"):
        del given[name]
    graph, repeats = as_graph(graph), check_int("repeats", repeats)
    defaults = PRESETS[check_choice("preset", preset, PRESETS)]
    given |= {name: by_row(graph, given[name], defaults[name]) for name in "pq"}
    run = _new_run(
        check_choice("method", method, METHODS),
        preset,
        given,
        graph.nodes,
        init,
        seed,
        n_jobs,
        progress,
    )
    embedding = run_method(graph, run, repeats)
    embedding.settings |= {
        "repeats": repeats,
        "graph": {"directed": graph.directed} | graph.settings,
    }
    embedding.node_info = dict(graph.node_info)
    return _with_notices(embedding)


def train(
    walks: Any,
    *,
    nodes: Iterable[Any] | None = None,
    preset: str = "network",
    init: Any = None,
    seed: seeds.Seed = None,
    n_jobs: int | None = -1,
    progress: bool | None = None,
    **options: Any,
) -> Embedding:
    """Trains skip-gram on given walks.

    Args:
        walks: Row indices of shape (walks, length), padded with -1; or batches of such arrays
            that can be iterated more than once, as `Walker.batches` gives.
        nodes: The label of each row. By default the rows, up to the largest that is visited.
        preset: As in `embed`, like the next four.
        init: An earlier embedding to start from.
        seed: The seed of the training.
        n_jobs: Threads.
        progress: Whether long work shows a bar.
        **options: `dimensions`, `window`, `negative_samples`, `subsample`, `epochs`,
            `objective`, `trainer` and `gensim_options`, as in `embed`.

    Examples:
        >>> train([[0, 1, 2], [2, 1, -1]], nodes=["a", "b", "c"], dimensions=2, seed=1)
        <Embedding: 3 nodes, 2 dimensions>
    """
    labels = None if nodes is None else distinct_labels(nodes)
    corpus = as_corpus(walks, None if labels is None else len(labels))
    if labels is None:
        check_size(corpus.n_nodes, 0)
        labels = np.arange(corpus.n_nodes)
    run = _new_run("train", preset, options, labels, init, seed, n_jobs, progress)
    embedding = _embedding(fit_corpus(corpus, run), labels, run)
    # Given walks may differ in length by design.
    del embedding.settings["ended_early"]
    return _with_notices(embedding)

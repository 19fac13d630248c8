"""The commands of network biology: evaluate, predict-links, prioritize and tune."""

from __future__ import annotations

from typing import Any

import click

import walkvec as wv
from walkvec._support import seeds
from walkvec._support.checks import preview
from walkvec._support.extras import optional
from walkvec.cli.graphs import fit, read, typed_nodes
from walkvec.cli.options import (
    EMBEDDING,
    FILE,
    KIND,
    RUNNING,
    TABLE_OUTPUT,
    TRAINING,
    WALKING,
    option,
)
from walkvec.cli.output import note, show_table
from walkvec.cli.reading import GENE_COLUMNS, LIST_SEPARATOR, READING
from walkvec.embedding.vectors import EDGE_OPERATORS
from walkvec.io.access import edits_only
from walkvec.io.write_tables import check_table_output, write_table

_NETWORK = click.argument("path", metavar="NETWORK")
_SAVED = option("--embedding", FILE, "Use these saved vectors: .npz, word2vec text or CSV.")
_LABELS = (
    option("--labels", FILE, "Classify nodes by these labels: a node and its classes a line.")
    + option("--label-column", str, "The column or variable of --labels, if there are several.")
    + LIST_SEPARATOR
)
_TOP = option("--top", int, "How many to give.")
_INPUTS = ("nodes", "embedding", "labels", "gene_sets", "known")
_SET_OPTIONS = ("gene_column", "set_column", "list_separator")


def _start(path: str, arguments: dict[str, Any]) -> wv.Graph:
    if arguments["output"]:
        check_table_output(arguments["output"], [path, *map(arguments.get, _INPUTS)])
    if arguments.get("embedding") and (unused := (WALKING + TRAINING).given(arguments)):
        raise click.UsageError(
            f"--{next(iter(unused)).replace('_', '-')} does not apply to a saved --embedding."
        )
    arguments["seed"] = seeds.resolve(arguments["seed"])
    return read(path, arguments)


def _embedding(graph: wv.Graph, arguments: dict[str, Any]) -> wv.Embedding:
    if not arguments["embedding"]:
        return fit(graph, arguments)
    return wv.load(arguments["embedding"], **_given(arguments, "encoding")).like(graph)


def _given(arguments: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: arguments[name] for name in names if arguments.get(name) not in (None, ())}


def _side_table(reader: Any, arguments: dict[str, Any], file: str, *options: str) -> Any:
    """Reads labels or genes. Flags such as --header are the network's, and so are not advised."""
    with edits_only():
        return reader(arguments[file], **_given(arguments, "encoding", *options))


def _labels(arguments: dict[str, Any]) -> Any:
    return _side_table(wv.io.read_labels, arguments, "labels", "label_column", "list_separator")


# The options of each task of `evaluate`.
_TASKS = {
    "labels": ("train_fraction", "splits", "kind", "label_column", "list_separator", "embedding"),
    "links": ("operators", "test_fraction", "splits", "kind"),
    "gene_sets": ("folds", "min_size", "per_set", "embedding", *_SET_OPTIONS),
}


@click.command()
@_NETWORK
@_LABELS
@option("--links", bool, "Predict edges that are held out before embedding.")
@option("--gene-sets", FILE, "Recover hidden genes of these sets: GMT, GMX, GAF or a table.")
@GENE_COLUMNS
@option("--splits", int, "Random splits.  [default: 10 of nodes, 3 of edges]")
@option("--train-fraction", float, "The share of the labels to learn from.  [default: 0.5]")
@option("--test-fraction", float, "The share of the edges to hold out.  [default: 0.1]")
@option("--operator operators", tuple(EDGE_OPERATORS), "Edge features; repeatable.", multiple=True)
@option("--folds", int, "Folds of each gene set.  [default: 5]")
@option("--min-size", int, "Skip sets with fewer genes in the network.  [default: --folds]")
@option("--per-set", bool, "Give a row for each gene set.")
@KIND
@_SAVED
@TABLE_OUTPUT
@EMBEDDING
@READING
def evaluate(path: str, **arguments: Any) -> None:
    """Score an embedding on one task, beside simple baselines.

    \b
    walkvec evaluate ppi.edgelist --labels functions.txt
    walkvec evaluate ppi.edgelist --links --operator hadamard --operator l2
    walkvec evaluate interactome.csv --gene-sets diseases.gmt
    """
    if len(tasks := _given(arguments, *_TASKS)) != 1:
        raise click.UsageError("Choose one task: --labels FILE, --links or --gene-sets FILE.")
    (task,) = tasks
    if unused := _given(
        arguments,
        *(name for names in _TASKS.values() for name in names if name not in _TASKS[task]),
    ):
        raise click.UsageError(
            f"--{next(iter(unused))} does not apply to --{task}.".replace("_", "-")
        )
    if task != "gene_sets":
        optional("sklearn", "sklearn")
    graph = _start(path, arguments)
    options = _given(arguments, *({*_TASKS[task]} - {"embedding", "label_column", *_SET_OPTIONS}))
    if task == "labels":
        labels = _labels(arguments)
        table = wv.evaluate.node_classification(
            _embedding(graph, arguments), labels, graph=graph, seed=arguments["seed"], **options
        )
    elif task == "links":
        note(f"embedding each split with seed={arguments['seed']}")
        table = wv.evaluate.link_prediction(graph, **options, **EMBEDDING.given(arguments))
    else:
        sets = _side_table(wv.io.read_gene_sets, arguments, "gene_sets", *_SET_OPTIONS)
        table = wv.evaluate.disease_recall(
            graph, _embedding(graph, arguments), sets, **options, **RUNNING.given(arguments)
        )
        note(
            "genes are ranked by their whitened cosine with the known ones, "
            "which stay out of the ranking; "
            f"recall counts only genes in the network ({len(table.attrs['not_found']):,} are not)"
        )
        note(f"sets skipped as too small: {preview(table.attrs['skipped']) or 'none'}")
    show_table(table, arguments["output"], rows=30)


@click.command("predict-links")
@_NETWORK
@_TOP
@option("--from sources", str, "Only edges from these nodes, separated by commas.")
@KIND
@_SAVED
@TABLE_OUTPUT
@EMBEDDING
@READING
def predict_links(path: str, sources: str | None, **arguments: Any) -> None:
    """Rank the likeliest edges that the network lacks (the top 100 by default).

    \b
    walkvec predict-links ppi.edgelist --top 500 -o candidates.csv
    """
    optional("sklearn", "sklearn")
    graph = _start(path, arguments)
    saved = arguments["embedding"] and _embedding(graph, arguments)
    named = saved or graph  # a saved embedding may have a node table of its own
    nodes = sources and graph.nodes[named.index(typed_nodes(named, sources))]
    options = _given(arguments, "top", "kind", "seed", "progress")
    table = wv.evaluate.predict_links(graph, saved or fit(graph, arguments), nodes=nodes, **options)
    show_table(table, arguments["output"], rows=20 if arguments["output"] else None)


@click.command()
@_NETWORK
@option("--known", FILE, "The known genes, one to a line; or gene sets, with --set.")
@option("--set set_name", str, "The set in --known to start from.")
@GENE_COLUMNS
@LIST_SEPARATOR
@_TOP
@_SAVED
@TABLE_OUTPUT
@EMBEDDING
@READING
def prioritize(path: str, **arguments: Any) -> None:
    """Rank candidate genes by their likeness to known ones.

    \b
    walkvec prioritize interactome.csv --known genes.txt -o candidates.csv
    """
    if not arguments["known"]:
        raise click.UsageError("Missing option '--known'.")
    known = _side_table(wv.io.read_genes, arguments, "known", "set_name", *_SET_OPTIONS)
    graph = _start(path, arguments)
    if not arguments["embedding"]:  # the wrong kind of id should not cost a run
        wv.evaluate.genes.known_rows(graph, known)
    table = wv.evaluate.prioritize(graph, _embedding(graph, arguments), known, top=arguments["top"])
    note(
        f"found {table.attrs['known']:,} of {len(known):,} known genes; "
        "they stay out of the ranking"
    )
    show_table(
        table, arguments["output"], rows=20 if arguments["output"] or not arguments["top"] else None
    )


def _numbers(_: click.Context, __: click.Parameter, text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(value) for value in text.split(",")]
    except ValueError:
        raise click.BadParameter(f"{text!r} is not numbers separated by commas") from None


@click.command()
@_NETWORK
@_LABELS
@option("-p --p", str, "Values of p.  [default: 0.25,0.5,1,2,4]", callback=_numbers)
@option("-q --q", str, "Values of q.  [default: 0.25,0.5,1,2,4]", callback=_numbers)
@option("--splits", int, "Validation splits of the nodes.  [default: 3]")
@option("--test-fraction", float, "The share that the search never sees.  [default: 0.2 or 0.1]")
@option("--plot", FILE, "Write a heat map of the search to this .png, .svg or .pdf file.")
@KIND
@TABLE_OUTPUT
@EMBEDDING.without("-p --p", "-q --q")
@READING
def tune(path: str, plot: str | None, **arguments: Any) -> None:
    """Search p and q, for --labels or else for link prediction, and test the choice.

    \b
    walkvec tune ppi.edgelist --labels functions.txt --plot search.png
    """
    if plot:
        figure = wv.plot.new_figure(6, 4.8)
        wv.plot.check_figure_output(plot, [path])
    graph = _start(path, arguments)
    options = _given(arguments, "splits", "test_fraction", "kind") | EMBEDDING.given(arguments)
    result = wv.evaluate.tune(graph, labels=arguments["labels"] and _labels(arguments), **options)
    click.echo(f"Validation {result.metric}, seed={arguments['seed']}")
    click.echo(
        result.search.pivot(index="p", columns="q", values=result.metric).round(4).to_string()
    )
    click.echo(f"\nThe best is p={result.p:g}, q={result.q:g}. On data that the search never saw:")
    show_table(result.test)
    if arguments["output"]:
        write_table(arguments["output"], result.search)
    if plot:
        wv.plot.tuning(result, ax=figure.subplots())
        wv.plot.save_figure(figure, plot)

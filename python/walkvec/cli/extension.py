"""The command that adds nodes to a saved embedding: extend."""

from __future__ import annotations

import time
from typing import Any

import click

import walkvec as wv
from walkvec._support.checks import count
from walkvec._support.files import check_output
from walkvec.cli.graphs import read
from walkvec.cli.options import FILE, RUNNING, option
from walkvec.cli.output import note
from walkvec.cli.reading import READING
from walkvec.cli.tasks import given
from walkvec.embedding.provenance import name_value_list
from walkvec.io.formats import for_writing
from walkvec.methods import extension
from walkvec.methods.extension_match import graph_options


@click.command()
@click.argument("saved", metavar="EMBEDDING")
@click.argument("path", metavar="NETWORK")
@option("-o --output", FILE, "The result: .npz, .csv, .tsv, .mat or .emb.", required=True)
@option(
    "--placement",
    extension.PLACEMENTS,
    "Train new nodes with the stored settings, or take their neighbours' mean.  [default: walks]",
)
@option("--fill-isolated", bool, "Also place old nodes that were isolated and now have edges.")
@RUNNING
@READING
def extend(saved: str, path: str, output: str, **arguments: Any) -> None:
    """Add a network's new nodes to a saved embedding, whose old vectors stay as they are.

    NETWORK holds the old edges as well as the new. It is read with the options that the embedding
    stores, such as its direction and transform.

    \b
    walkvec extend ppi.npz ppi_grown.edgelist -o grown.npz --seed 1
    """
    for_writing(output, "vectors")
    check_output(output, [saved, path, arguments["nodes"]])
    embedding = wv.load(saved, **given(arguments, "encoding"))
    stored = {
        name: own for name, own in graph_options(embedding).items() if arguments[name] is None
    }
    if stored:
        note(f"reading as the embedding's graph was: {name_value_list(stored)}")
    stored |= {"unweighted": True} if "weight" in stored else {}
    graph, started = read(path, arguments | stored), time.perf_counter()
    options = given(arguments, "placement", "fill_isolated") | RUNNING.given(arguments)
    grown = extension.extend(embedding, graph, **options)
    record = grown.settings["extensions"][-1]
    how = name_value_list({name: record[name] for name in ("placement", "seed") if name in record})
    note(f"added {count(record['added'], 'node')} in {time.perf_counter() - started:.2f} s: {how}")
    grown.save(output)
    note(f"wrote {output}")

"""`walkvec demo`."""

from __future__ import annotations

import time

import click
import numpy as np

import walkvec as wv
from walkvec.cli.options import FILE, option


def _draw(graph: wv.Graph, embedding: wv.Embedding, output: str) -> None:
    figure = wv.plot.new_figure(14, 4.4)
    axes = figure.subplots(1, 3)
    wv.plot.matrix(graph, ax=axes[0]).set_title("Synthetic connectome")
    wv.plot.matrix(embedding, ax=axes[1]).set_title("Similarity of its vectors")
    wv.plot.projection(embedding, ax=axes[2]).set_title("Its regions, by planted module")
    wv.plot.save_figure(figure, output)


@click.command()
@option("-o --output", FILE, "The figure.", default="walkvec-demo.png", show_default=True)
@option("--seed", int, "The seed.", default=1, show_default=True)
def demo(output: str, seed: int) -> None:
    """Embed a synthetic connectome, and show what the vectors recover. Needs no download."""
    wv.plot.check_figure_output(output, [])
    graph = wv.datasets.synthetic_connectome(seed=seed)
    click.echo(f"A synthetic connectome with two hemispheres and 7 modules: {graph.summary()}.")
    started = time.perf_counter()
    embedding = wv.embed(graph, preset="connectome", seed=seed)
    elapsed, settings = time.perf_counter() - started, embedding.settings
    walks = f"{len(graph) * settings['num_walks']:,} walks of {settings['walk_length']} nodes"
    click.echo(
        f"Made {walks} and trained {embedding.dimensions} dimensions in {1000 * elapsed:.0f} ms."
    )

    nearest = graph.index([embedding.most_similar(node, top=1)[0][0] for node in graph.nodes])
    for column, name in (("network", "module"), ("hemisphere", "hemisphere")):
        group = np.array(graph.node_info[column])
        chance = ((group[:, None] == group).sum() - len(group)) / (len(group) * (len(group) - 1))
        share = np.mean(group[nearest] == group)
        click.echo(
            f"A region's nearest vector is in its own {name} for {share:.0%} of them (chance: "
            f"{chance:.0%})."
        )
    try:
        _draw(graph, embedding, output)
    except ModuleNotFoundError as error:
        click.echo(f"No figure: {error}")
    else:
        click.echo(f"Wrote {output}.")

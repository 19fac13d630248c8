"""Trained maps from structure to functional connectivity."""

from typing import Any

import numpy as np
import walkvec as wv

from benches import graphs
from benches.harness import Bench
from benches.suites.connectome import REFERENCES


def single_brains(bench: Bench) -> Any:
    rows = []
    for name, (_, fc_file) in REFERENCES.items():
        graph, fc = graphs.real(bench, name), bench.data(f"connectomes/{fc_file}")
        embedding = wv.embed(graph, preset="connectome", seed=1)
        plain = wv.analysis.structure_function(embedding, graph, fc).iloc[0]
        rows.append([plain["embedding"], plain["raw_edges"]])
        for hold_out in ("pairs", "regions"):
            rows[-1] += [
                *wv.analysis.map_function(embedding, graph, fc, hold_out=hold_out)["direct"]
            ]
        yield name, *rows[-1]
    yield "Mean", *np.mean(rows, axis=0)


def run(bench: Bench) -> None:
    held_out = [
        own
        for how in ("Pairs", "Regions")
        for own in (f"{how} held out: both", "embedding", "structure")
    ]
    bench.table(["Direct pairs", "Cosine", "Raw edges", *held_out], single_brains(bench))
    stack = bench.data("connectomes/ms/ms.npz")
    table = wv.embed_cohort(stack, key="sc", seed=1).map_function(stack, fc_key="fc")
    bench.table(["Multiple sclerosis, people held out", *table], table.itertuples())

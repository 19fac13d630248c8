"""gensim's Word2Vec as a trainer, for CBOW and its other options."""

from __future__ import annotations

import tempfile
from pathlib import Path

import numpy as np

from walkvec._support.extras import optional
from walkvec.training.objective import Objective
from walkvec.training.pairs import PairSource
from walkvec.training.run import Findings, Fit, Run
from walkvec.walks.export import line_formatter

# gensim's names for what walkvec's own options set.
OWN_OPTIONS = {
    "vector_size": "dimensions",
    "window": "window",
    "negative": "negative_samples",
    "sample": "subsample",
    "epochs": "epochs",
    "seed": "seed",
}
_LONGEST_SENTENCE = 10_000


def fit(pairs: PairSource, objective: Objective, run: Run) -> Fit:
    source, options = pairs.sequences(objective, run), dict(objective.gensim_options)
    corpus, census = source.corpus, source.census
    if clashing := sorted(options.keys() & OWN_OPTIONS.keys()):
        own = ", ".join(OWN_OPTIONS[name] for name in clashing)
        raise ValueError(f"gensim_options must not hold {', '.join(clashing)}; pass {own} instead")
    if corpus.length > _LONGEST_SENTENCE:
        raise ValueError(f"gensim cuts walks after {_LONGEST_SENTENCE:,} nodes; use shorter ones")
    table = np.zeros((2, corpus.n_nodes, objective.dimensions), np.float32)
    if not census.met.any():
        return Fit(table[0], table[1], ~census.met, [])
    # One worker, unless asked otherwise: gensim's threads race, so a seed would not repeat.
    arguments = {"sg": 1, "workers": 1, "min_count": 0, "compute_loss": True} | options
    model = optional("gensim.models", "gensim").Word2Vec(
        vector_size=objective.dimensions,
        window=objective.window,
        negative=objective.negative_samples,
        sample=objective.subsample,
        epochs=objective.epochs,
        seed=run.seed % 2**32,
        **{name: value for name, value in arguments.items() if name != "callbacks"},
    )
    # The census has the frequencies already, which spares gensim a slow pass in Python.
    model.build_vocab_from_freq(
        {str(row): int(census.visits[row]) for row in np.flatnonzero(census.met)}
    )
    if not len(model.wv):
        raise ValueError("min_count leaves no node to train")
    lines, tokens = line_formatter(np.arange(corpus.n_nodes)), int(census.visits.sum())
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "walks.txt")
        with path.open("wb") as file:
            for fetch in corpus.shuffled(2**18):
                file.write(lines(fetch()))
        model.train(
            corpus_file=str(path),
            total_examples=corpus.n_walks,
            total_words=tokens,
            epochs=objective.epochs,
            compute_loss=arguments["compute_loss"],
            callbacks=options.get("callbacks", ()),
        )
    rows = np.array(model.wv.index_to_key, np.intp)
    table[0, rows] = model.wv.vectors
    table[1, rows] = model.syn1neg if objective.negative_samples else 0
    isolated = np.ones(corpus.n_nodes, bool)
    isolated[rows] = False
    return Fit(
        table[0],
        table[1],
        isolated,
        [float(model.get_latest_training_loss())],
        Findings(ended_early=source.ended_early),
    )

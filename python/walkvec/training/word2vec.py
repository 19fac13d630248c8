"""gensim's Word2Vec as a trainer, for the options that only it has."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from walkvec._support.extras import optional
from walkvec.training.objective import Objective
from walkvec.training.pairs import PairSource
from walkvec.training.run import Findings, Fit, Run
from walkvec.training.settings import GENSIM_NAMES
from walkvec.walks.corpus import Corpus, as_words

if TYPE_CHECKING:
    Word2Vec = Any
else:
    Word2Vec = optional("gensim.models", "gensim").Word2Vec

# gensim silently drops what a batch has beyond this.
_MOST_WORDS = 10_000


class SummingWord2Vec(Word2Vec):  # type: ignore[misc]
    """Sums the loss in float64. gensim's own float32 total stops growing near 2^27."""

    def __init__(self, **options: Any) -> None:
        self.batch_losses: list[float] = []
        super().__init__(**options)

    def _do_train_job(self, *job: Any) -> Any:
        own = copy.copy(self)  # shares the vectors, and has a total that no other thread touches
        own.running_training_loss = 0.0
        words = Word2Vec._do_train_job(own, *job)
        self.batch_losses.append(own.running_training_loss)
        self.running_training_loss: float = self.running_training_loss + own.running_training_loss
        return words


class _Sentences:
    """gensim stops filling a batch from these in time. From a file, it overfills and drops."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._words = np.array(list(map(str, range(corpus.n_nodes))), object)

    def __iter__(self) -> Iterator[list[str]]:
        for fetch in self._corpus.shuffled(2**17):
            yield from as_words(fetch(), self._words)


def _check_options(objective: Objective) -> None:
    options = objective.gensim_options
    if clashing := sorted(options.keys() & GENSIM_NAMES.keys()):
        own = ", ".join(GENSIM_NAMES[name] for name in clashing)
        raise ValueError(f"gensim_options must not hold {', '.join(clashing)}; pass {own} instead")
    if objective.cbow and options.get("sg"):
        raise ValueError('objective="cbow" contradicts sg=1 in gensim_options')
    if options.get("batch_words", 0) > _MOST_WORDS:
        raise ValueError(f"gensim drops the words of a batch beyond {_MOST_WORDS:,}; use fewer")


def fit(pairs: PairSource, objective: Objective, run: Run) -> Fit:
    _check_options(objective)
    source, options = pairs.sequences(objective, run), dict(objective.gensim_options)
    corpus, census = source.corpus, source.census
    if corpus.length > _MOST_WORDS:
        raise ValueError(f"gensim cuts walks after {_MOST_WORDS:,} nodes; use shorter ones")
    table = np.zeros((2, corpus.n_nodes, objective.dimensions), np.float32)
    if not census.met.any():
        return Fit(table[0], table[1], ~census.met, [])
    callbacks = options.pop("callbacks", ())
    # One worker, unless asked otherwise: gensim's threads race, so a seed would not repeat.
    defaults = {"sg": int(not objective.cbow), "workers": 1, "min_count": 0, "compute_loss": True}
    model = SummingWord2Vec(
        vector_size=objective.dimensions,
        window=objective.window,
        negative=objective.negative_samples,
        sample=objective.subsample,
        epochs=objective.epochs,
        seed=run.seed % 2**32,
        **defaults | options,
    )
    # The census has the frequencies already, which spares gensim a slow pass in Python.
    model.build_vocab_from_freq(
        {str(node): int(census.visits[node]) for node in np.flatnonzero(census.met)}
    )
    if not len(model.wv):
        raise ValueError("min_count leaves no node to train")
    model.train(
        _Sentences(corpus),
        total_examples=corpus.n_walks,
        epochs=objective.epochs,
        compute_loss=model.compute_loss,
        callbacks=callbacks,
    )
    nodes = np.array(model.wv.index_to_key, np.intp)
    table[0, nodes] = model.wv.vectors
    # A hierarchical softmax alone has no W' for the nodes, so W stands in, as in a factorization.
    table[1, nodes] = model.syn1neg if objective.negative_samples else model.wv.vectors
    isolated = np.ones(corpus.n_nodes, bool)
    isolated[nodes] = False
    found = Findings(ended_early=source.ended_early)
    return Fit(table[0], table[1], isolated, [float(sum(model.batch_losses))], found)

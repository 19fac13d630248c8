"""gensim's training alone, on walks that are in a file already."""

from typing import Any

import numpy as np
from gensim.models import Word2Vec
from worker import timed


def train(
    corpus: str, nodes: int, threads: int, output: str, options: dict[str, Any]
) -> dict[str, Any]:
    model = Word2Vec(sg=1, epochs=1, negative=5, min_count=0, workers=threads, **options)
    model.build_vocab(corpus_file=corpus)
    words = model.corpus_total_words
    elapsed = timed(lambda: model.train(corpus_file=corpus, total_words=words, epochs=1))
    table = np.zeros((2, nodes, model.vector_size), np.float32)
    table[:, np.array(model.wv.index_to_key, int)] = model.wv.vectors, model.syn1neg
    np.save(output, table)
    return {"seconds": elapsed}

"""gensim's training alone, on walks that are made already."""

from typing import Any

import numpy as np
from gensim.models import Word2Vec
from gensim.models.word2vec import LineSentence
from worker import timed


def train(
    corpus: str, nodes: int, threads: int, output: str, in_memory: bool, options: dict[str, Any]
) -> dict[str, Any]:
    model = Word2Vec(epochs=1, min_count=0, workers=threads, **{"sg": 1, "negative": 5} | options)
    walks = (
        {"corpus_iterable": list(LineSentence(corpus))} if in_memory else {"corpus_file": corpus}
    )
    model.build_vocab(**walks)
    elapsed = timed(lambda: model.train(total_words=model.corpus_total_words, epochs=1, **walks))
    table = np.zeros((2, nodes, model.vector_size), np.float32)
    table[:, np.array(model.wv.index_to_key, int)] = model.wv.vectors, model.syn1neg
    np.save(output, table)
    return {"seconds": elapsed}

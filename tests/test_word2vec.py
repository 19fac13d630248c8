"""Training through gensim."""

import numpy as np
import pytest
import walkvec as wv
from reference import planted

pytest.importorskip("gensim")
SMALL = {"trainer": "gensim", "dimensions": 8, "window": 2, "seed": 1}


def test_no_part_of_a_long_walk_is_dropped():
    """Two of these walks overfill a batch. Each has nodes of its own at its end."""
    walks = np.tile([0, 1], (6, 4000))
    walks[:, -2:] = np.arange(2, 14).reshape(6, 2)
    assert wv.train(walks, **SMALL).context.any(axis=1).all()
    with pytest.raises(ValueError, match="drops the words of a batch"):
        wv.train(walks, gensim_options={"batch_words": 20_000}, **SMALL)


def test_the_loss_total_keeps_growing_past_float32s_precision():
    class StartHigh:
        def on_train_begin(self, model):
            model.running_training_loss = 2.0**28

        def on_train_end(self, model):
            self.gained = model.get_latest_training_loss() - 2.0**28

        on_epoch_begin = on_epoch_end = lambda *_: None

    callback, (graph, _) = StartHigh(), planted()
    embedding = wv.embed(graph, gensim_options={"callbacks": [callback]}, **SMALL)
    pairs = 120 * 10 * (2 * 79 + 78)
    assert embedding.loss[-1] == pytest.approx(callback.gained) and 2 < callback.gained / pairs < 3


def test_a_hierarchical_softmax_can_be_aligned():
    options = SMALL | {"negative_samples": 0, "gensim_options": {"hs": 1}}
    first, second = (wv.embed(planted()[0], **options | {"seed": seed}) for seed in (1, 2))
    assert first.similarity(wv.align(second, first)).diagonal().mean() > 0.7
    second.context[:] = 0  # as 0.1 stored it
    with pytest.raises(ValueError, match='method="procrustes"'):
        wv.align(second, first)

from collections import deque
from dataclasses import replace

import numpy as np
import pytest
import walkvec as wv
from reference import (
    cooccurrences,
    neighbour_agreement,
    numerical_gradient,
    pearson,
    planted,
    quiet,
    random_weights,
    sgns_loss,
)
from scipy.special import log_softmax
from scipy.stats import spearmanr
from walkvec import _core
from walkvec._support.threads import serial_map
from walkvec.training.count_loss import CountLoss
from walkvec.training.fit import choose_trainer
from walkvec.training.objective import Objective, keep_chances
from walkvec.training.settings import SkipGram
from walkvec.walks.corpus import StoredCorpus

trainers = pytest.mark.parametrize("trainer", ["counts", "stream"])
OBJECTIVE = Objective(dimensions=3, window=3, negative_samples=5, epochs=1)
SMALL = {"dimensions": 16, "num_walks": 40, "walk_length": 40, "window": 4, "seed": 1}


def ignore(_):
    pass


@pytest.mark.parametrize("variant", [{}, {"softmax": True}, {"forward_only": True}, {"tied": True}])
def test_gradients_on_counts(variant):
    rng, objective = np.random.default_rng(0), replace(OBJECTIVE, **variant)
    counts = rng.poisson(2, (5, 5)).astype(float)
    counts += 0 if objective.forward_only else counts.T
    table = rng.normal(size=(1 if objective.tied else 2, 5, 3))

    def expected(table):
        if objective.softmax:
            return -(counts * log_softmax(table[0] @ table[-1].T, axis=1)).sum() / counts.sum()
        return sgns_loss(counts, table[0], table[-1])

    loss, gradient = CountLoss(counts, objective, serial_map), np.empty((2, 5, 3))
    assert loss.gradient(table[0], table[-1], gradient, measure=True) == pytest.approx(
        expected(table)
    )
    gradient = gradient.sum(axis=0, keepdims=True) if objective.tied else gradient
    np.testing.assert_allclose(
        gradient / counts.sum(), numerical_gradient(expected, table), atol=1e-7
    )


def test_counts_and_census_match_the_definition():
    walks = wv.random_walks(
        wv.Graph(random_weights(1), directed=True), walk_length=7, num_walks=30, seed=1
    )
    corpus, expected = (
        StoredCorpus(deque([walks[:100], walks[100:]]), 12),
        cooccurrences(walks, 12, 4),
    )
    counts, ended_early = corpus.count_pairs(4, None, 0, 2, ignore)
    np.testing.assert_allclose((counts + counts.T) / 4, expected)
    np.testing.assert_allclose(corpus.census(4, 2, ignore).pair_weight, expected.sum(axis=1))
    assert ended_early == (walks[:, -1] < 0).sum()


def test_counts_past_32_bits_do_not_wrap():
    counts, _ = StoredCorpus(np.zeros((50, 500), np.int32), 1).count_pairs(1000, None, 0, 2, ignore)
    assert int(counts[0, 0]) == 50 * sum((500 - k) * (1001 - k) for k in range(1, 500)) > 2**32


def test_subsampling_keeps_word2vecs_share():
    keep = keep_chances(np.array([9000.0, 990, 10]), 0.01)
    np.testing.assert_allclose(keep, [(90**0.5 + 1) / 90, (9.9**0.5 + 1) / 9.9, 1], 1e-6)
    kept = _core.segments(np.tile(np.arange(3, dtype=np.int32), (50_000, 1)), keep, 1, 1).nodes
    np.testing.assert_allclose(np.bincount(kept[kept >= 0]) / 50_000, keep, atol=0.01)


@trainers
@pytest.mark.parametrize("subsample", [0, 1e-3])
def test_embed_is_train_on_the_same_walks_at_any_thread_count(trainer, subsample):
    graph, _ = planted(size=80)
    walking = {"num_walks": 90, "walk_length": 80, "seed": 3}
    options = {"dimensions": 8, "window": 2, "trainer": trainer, "subsample": subsample}
    embedded = wv.embed(graph, q=2, n_jobs=1, **walking, **options)
    walker = wv.Walker(graph, q=2)
    for walks, threads in ((walker.walks(**walking), 2), (walker.batches(**walking), 5)):
        trained = wv.train(walks, seed=3, n_jobs=threads, **options)
        assert np.array_equal(trained.vectors, embedded.vectors)
        assert np.array_equal(trained.context, embedded.context)


@trainers
def test_the_reported_loss_is_the_objective_and_falls(trainer):
    graph, group = planted()
    embedding = wv.embed(graph, trainer=trainer, epochs=3, **SMALL)
    walks = wv.random_walks(graph, num_walks=40, walk_length=40, seed=1)
    expected = sgns_loss(cooccurrences(walks, 120, 4), embedding.vectors, embedding.context)
    assert embedding.loss.dtype == np.float64 and embedding.loss[-1] < embedding.loss[0]
    assert embedding.loss[-1] == pytest.approx(expected, rel=1e-4 if trainer == "counts" else 0.05)
    assert neighbour_agreement(embedding, group) > 0.95


@trainers
def test_isolated_nodes_get_zeros_and_one_warning(trainer):
    graph = wv.Graph.from_edges([*"abcs"], [*"bcas"], nodes=[*"xabcs"])
    with pytest.warns(wv.WalkvecWarning, match="2 isolated nodes.*'x', 's'") as caught:
        embedding = wv.embed(graph, trainer=trainer, **SMALL)
    assert len(caught) == 1 and embedding.isolated.tolist() == [True, False, False, False, True]
    assert not embedding.features("concat")[embedding.isolated].any()
    assert not embedding.similarity()[embedding.isolated].any()
    assert {node for node, _ in embedding.most_similar("a")} == {"b", "c"}


def test_walks_that_mostly_end_early_are_reported():
    with pytest.warns(wv.WalkvecWarning, match="100% of the walks ended early"):
        wv.embed(wv.Graph.from_edges([0, 1], [1, 2], directed=True), seed=1)


@trainers
@pytest.mark.parametrize("dimensions", [1, 2, 50])
def test_tiny_graphs_and_odd_sizes_give_finite_vectors(trainer, dimensions):
    embedding = wv.embed(
        [[0, 1], [1, 0]], dimensions=dimensions, window=200, trainer=trainer, seed=1
    )
    assert embedding.vectors.shape == (2, dimensions) and embedding.vectors.dtype == np.float32
    assert np.isfinite(embedding.features("concat")).all() and embedding.vectors.any()


@trainers
def test_a_warm_start_is_matched_by_label_and_keeps_the_space(trainer):
    graph, group = planted()
    earlier = wv.embed(graph, trainer=trainer, **SMALL)
    labels = [*range(119), "new"][::-1]
    changed = wv.Graph(graph.to_numpy()[::-1, ::-1], nodes=labels)
    with pytest.warns(wv.WalkvecWarning, match="matched 119 of 120"):
        later = wv.embed(changed, init=earlier, trainer=trainer, **SMALL | {"seed": 2})
    assert later.settings["init_matched"] == 119
    assert (
        np.sum(later.features("centered")[::-1] * earlier.features("centered"), axis=1).mean() > 0.9
    )
    assert group[later.most_similar("new", top=1)[0][0]] == group[119]
    with pytest.raises(ValueError, match="no label of init"):
        wv.embed(wv.Graph.from_edges(["x"], ["y"]), init=earlier)


def test_a_drawn_seed_is_recorded(brain):
    first = wv.embed(brain)
    assert np.array_equal(first.vectors, wv.embed(brain, seed=first.settings["seed"]).vectors)


def test_the_trainer_is_chosen_by_cost():
    chosen = [choose_trainer(SkipGram(), nodes, 800 * nodes) for nodes in (200, 3890, 10_312)]
    assert chosen == ["counts", "counts", "stream"]
    assert choose_trainer(SkipGram(window=1), 1000, 800_000) == "stream"


def test_counts_train_until_the_loss_levels_off():
    """A path needs far more steps than communities do, and four times as many gain little."""
    path = wv.Graph.from_edges(range(299), range(1, 300))
    usual, longer = (wv.embed(path, dimensions=32, epochs=epochs, seed=1) for epochs in (1, 4))
    assert len(usual.loss) > 2 * len(wv.embed(planted()[0], dimensions=32, seed=1).loss)
    assert usual.loss[-1] < 0.7 * usual.loss[0] and usual.loss[-1] < 1.05 * longer.loss[-1]


@trainers
def test_rare_nodes_of_a_skewed_graph_are_learnt(trainer):
    rng, popularity = np.random.default_rng(3), 1 / (np.arange(1200) + 2)
    group = rng.integers(5, size=1200)
    same = group[:, None] == group
    counts = rng.poisson(2000 * np.outer(popularity, popularity) * np.where(same, 2.5, 1))
    graph = wv.Graph(counts + counts.T, self_loops=False)
    with quiet():
        vectors = wv.embed(graph, trainer=trainer, dimensions=32, seed=1).features("centered")
    centres = np.array([vectors[::2][group[::2] == own].mean(axis=0) for own in range(5)])
    assert np.mean((vectors[1::2] @ centres.T).argmax(axis=1) == group[1::2]) > 0.6


def shared_neighbours(graph, **options):
    fits = [wv.embed(graph, seed=seed, **options) for seed in (1, 2)]
    nearest = ([dict(fit.most_similar(node)).keys() for node in graph.nodes] for fit in fits)
    assert fits[0].settings["num_walks"] == fits[1].settings["num_walks"]
    return np.mean([len(a & b) / 10 for a, b in zip(*nearest, strict=True)]), fits[0]


def test_a_dense_graph_gets_enough_walks_unless_their_number_is_given():
    rng = np.random.default_rng(0)
    signals = rng.normal(size=(100, 6)) @ rng.normal(size=(6, 80)) + 5 * rng.normal(size=80)
    graph = wv.Graph(np.corrcoef(signals), negative_weights="clip")
    (stable, fit), (unstable, given) = (
        shared_neighbours(graph),
        shared_neighbours(graph, num_walks=10),
    )
    assert stable > 0.8 > 0.6 > unstable and given.settings["num_walks"] == 10
    assert fit.provenance.asked["num_walks"] is None and fit.provenance.found.num_walks > 100
    again = wv.embed(graph, num_walks=fit.settings["num_walks"], seed=1)
    assert np.array_equal(again.vectors, fit.vectors)


def test_a_real_correlation_matrix_is_stable(data):
    path = data / "connectomes/enigma/funcMatrix_ctx_schaefer_400.csv"
    assert shared_neighbours(wv.read_graph(path, negative_weights="clip"))[0] >= 0.8


def test_the_presets_number_of_walks_stands_where_it_is_enough(brain_embedding):
    assert brain_embedding.settings["num_walks"] == 800
    assert wv.embed(wv.Graph.from_edges(range(50), range(1, 51))).settings["num_walks"] == 10


@trainers
@pytest.mark.parametrize("objective", ["sgns", "cbow"])
def test_a_warm_start_follows_nodes_that_changed_their_community(trainer, objective):
    graph, group = planted()
    order = np.arange(120)
    order[::30] = np.roll(order[::30], 1)
    options = SMALL | {"trainer": trainer, "objective": objective}
    earlier = wv.embed(graph, **options)
    later = wv.embed(graph.to_numpy()[order][:, order], init=earlier, **options)
    centres = earlier.features("centered").reshape(4, 30, -1).mean(axis=1)
    assert np.array_equal((later.features("centered") @ centres.T).argmax(axis=1), group[order])


def test_a_start_from_another_method_does_not_stop_on_a_plateau():
    graph = planted(size=100, inside=0.12, outside=0.005)[0]
    start = wv.embed(graph, method="prone", dimensions=16, seed=1)
    cold, warm = (wv.embed(graph, dimensions=16, init=init, seed=1) for init in (None, start))
    assert warm.loss[-1] < 1.05 * cold.loss[-1]


def test_a_list_of_batches_trains_as_one_array_does():
    walks = wv.random_walks(planted()[0], seed=1)
    whole, parts = (
        wv.train(given, trainer="stream", dimensions=4, seed=1)
        for given in (walks, np.array_split(walks, 50))
    )
    assert np.array_equal(whole.vectors, parts.vectors)


def cbow_loss(walks, embedding, window=4):
    distance = abs(np.arange(walks.shape[1]) - np.arange(walks.shape[1])[:, None])
    weights = np.maximum(window + 1 - distance, 0) * (distance > 0)
    means = weights / weights.sum(axis=1, keepdims=True) @ embedding.vectors[walks]
    scores = means.reshape(walks.size, -1) @ embedding.context.T
    noise = np.bincount(walks.ravel()) ** 0.75
    own = scores[np.arange(walks.size), walks.ravel()]
    return np.mean(np.logaddexp(0, -own) + 5 * np.logaddexp(0, scores) @ noise / noise.sum())


@trainers
def test_cbow_lowers_its_own_loss_and_leaves_the_mean_to_the_context(trainer):
    graph, group = planted()
    cbow, again = (
        wv.embed(graph, objective="cbow", trainer=trainer, n_jobs=threads, **SMALL)
        for threads in (1, 3)
    )
    walks = wv.random_walks(graph, num_walks=3, walk_length=40, seed=2)
    assert cbow_loss(walks, cbow) < 0.97 * cbow_loss(walks, wv.embed(graph, **SMALL))
    assert cbow.loss[-1] == pytest.approx(cbow_loss(walks, cbow), rel=0.1)
    assert neighbour_agreement(cbow, group) > 0.9 and np.array_equal(cbow.vectors, again.vectors)
    assert abs(cbow.similarity(center=False).mean()) < 0.05


@pytest.mark.parametrize(
    ("walks", "message"),
    [
        ([[0, -1, 1]], "-1 only as padding"),
        ([[0, 5]], "node 5, but there are 3"),
        ([[0.5, 1]], "integer node indices"),
        ([["a", "b"]], "integer node indices"),
        (iter([np.zeros((2, 2), int)]), "more than once"),
        (np.empty((0, 4), int), "no walks"),
        ([[0, 0], [1, 1]], "no node met another"),
    ],
)
def test_bad_walks_are_named(walks, message):
    with pytest.raises((ValueError, TypeError), match=message):
        wv.train(walks, nodes=[*"abc"])


def test_ragged_lists_are_walks_too():
    ragged, padded = (
        wv.train(walks, dimensions=2, seed=1)
        for walks in ([[0, 1, 2], [1, 0]], [[0, 1, 2], [1, 0, -1]])
    )
    assert np.array_equal(ragged.vectors, padded.vectors)


@pytest.mark.parametrize("matrix", [np.zeros((3, 3)), np.eye(3)])
def test_a_graph_without_edges_is_refused(matrix):
    with pytest.raises(ValueError, match="no edges"):
        wv.embed(matrix)


@pytest.mark.parametrize("person", ["sub1", "sub2"])
def test_real_connectomes_are_stable_and_agree_with_cepy(data, person):
    graph = wv.read_graph(data / f"connectomes/nki/{person}_sc_matrix.npz")
    first, second = (
        wv.embed(graph, preset="connectome", seed=seed).similarity() for seed in (1, 2)
    )
    with np.load(data / "cepy/cosine_reference.npz") as references:
        cepy = references[f"nki_{person}"].astype(float)
    assert pearson(first, second) > 0.99 and pearson(first, cepy) > 0.95
    with np.load(data / f"connectomes/nki/{person}_fc_matrix.npz") as stored:
        direct = np.triu(graph.to_numpy()) > 0
        ours, theirs = (
            spearmanr(matrix[direct], stored["x"][direct])[0] for matrix in (first, cepy)
        )
    assert ours > theirs - 0.02


def test_the_loss_is_as_low_as_gensims(data):
    pytest.importorskip("gensim")
    graph = wv.read_graph(data / "connectomes/nki/sub1_sc_matrix.npz")
    walks = wv.random_walks(graph, preset="connectome", seed=1)
    counts, _ = StoredCorpus(walks, 200).count_pairs(3, None, 0, 2, ignore)
    with quiet():
        fits = [
            wv.train(walks, preset="connectome", trainer=trainer, seed=1)
            for trainer in ("auto", "gensim")
        ]
    ours, theirs = (sgns_loss((counts + counts.T) / 3, fit.vectors, fit.context) for fit in fits)
    assert ours < 1.005 * theirs < 1.02 * ours

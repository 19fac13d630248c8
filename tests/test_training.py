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
from walkvec.training.counts import CountLoss
from walkvec.training.fit import choose_trainer
from walkvec.training.objective import Objective, keep_chances
from walkvec.training.optimizer import RowOptimizer
from walkvec.training.shard import GROUP, ShardLoss, _strided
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


@pytest.mark.parametrize(("window", "forward"), [(1, True), (3, False), (11, False)])
def test_gradients_of_a_shard_summed_by_node(window, forward):
    rng, size = np.random.default_rng(0), 3 * GROUP
    objective = replace(OBJECTIVE, window=window, forward_only=forward)
    nodes, walks, noise = (
        rng.integers(4, size=size),
        np.sort(rng.integers(5, size=size)),
        rng.random(size),
    )
    ids, table = np.stack([nodes, nodes + 4]).astype(np.int32), rng.normal(size=(8, 3))
    distance = np.arange(size) - np.arange(size)[:, None]
    pairs = np.maximum(window + 1 - abs(distance), 0) / window * (walks == walks[:, None])
    pairs *= distance > 0 if forward else distance != 0
    negatives = (
        5
        * pairs.sum(axis=1, keepdims=True)
        * noise
        * ((distance % 3 == 0) & (distance != 0))
        / (GROUP - 1)
    )

    def expected(table):
        scores = table[ids[0]] @ table[ids[1]].T
        return (pairs * np.logaddexp(0, -scores) + negatives * np.logaddexp(0, scores)).sum()

    shard, out = ShardLoss(objective, window, 5 * GROUP, np.float64), np.zeros((2 * size + 1, 3))
    longer = np.zeros((2, 5 * GROUP), np.int32)  # what it leaves in the buffers must not matter
    shard.gradient(
        table, longer, longer[0], np.ones(5 * GROUP), np.empty((2, 5 * GROUP, 3)), measure=False
    )
    measured = shard.gradient(table, ids, walks, noise, out[:-1].reshape(2, size, 3), measure=True)
    assert measured == pytest.approx((expected(table), pairs.sum()))

    # Under a huge prior, Adagrad is plain gradient descent.
    optimizer = RowOptimizer(table.copy(), prior=1e20)
    for bucket in _core.group(ids.ravel()):
        optimizer.scatter(bucket, out, rate=1e10)
    np.testing.assert_allclose(
        table - optimizer.table, numerical_gradient(expected, table), atol=1e-5
    )


def test_a_shard_never_writes_past_its_buffers():
    shard, size = ShardLoss(OBJECTIVE, 3, GROUP, np.float32), 2 * GROUP
    ids, out = np.zeros((2, size), np.int32), np.empty((2, size, 3), np.float32)
    with pytest.raises(ValueError, match="does not fit"):
        shard.gradient(out[0], ids, ids[0], np.ones(size), out, measure=False)
    with pytest.raises(ValueError, match="strides"):
        _strided(np.zeros(10), 1, (2, 5), (5, 1))


def test_counts_and_census_match_the_definition():
    walks = wv.random_walks(
        wv.Graph(random_weights(1), directed=True), walk_length=7, num_walks=30, seed=1
    )
    corpus, expected = StoredCorpus([walks[:100], walks[100:]], 12), cooccurrences(walks, 12, 4)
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
    kept = _core.join(np.tile(np.arange(3, dtype=np.int32), (50_000, 1)), keep, 1).nodes
    np.testing.assert_allclose(np.bincount(kept) / 50_000, keep, atol=0.01)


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
    network = replace(OBJECTIVE, dimensions=128)
    chosen = [choose_trainer("auto", nodes, 800 * nodes, network) for nodes in (200, 3890, 10_312)]
    assert chosen == ["counts", "counts", "stream"]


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

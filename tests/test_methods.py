import numpy as np
import pytest
import walkvec as wv
from reference import neighbour_agreement, numerical_gradient, planted, random_weights
from scipy.linalg import expm
from walkvec._support.vectors import unit_rows
from walkvec.methods import struc2vec
from walkvec.methods.factorization import edge_gradient


@pytest.mark.parametrize(
    "options",
    [
        {"method": "deepwalk"},
        {"objective": "softmax"},
        {"method": "prone"},
        {"method": "factorization", "dimensions": 4},
        {"method": "factorization", "pairs": "edges"},
        *(
            {"method": "line", "order": order, "trainer": trainer}
            for order in (1, 2, "both")
            for trainer in ("counts", "stream")
        ),
    ],
    ids=str,
)
def test_planted_communities_are_recovered_repeatably(options):
    graph, group = planted()
    first, second = (
        wv.embed(graph, seed=1, n_jobs=threads, **{"dimensions": 8} | options) for threads in (1, 3)
    )
    assert neighbour_agreement(first, group) > 0.9
    assert np.array_equal(first.vectors, second.vectors)


def test_deepwalk_is_unbiased_under_any_preset(brain):
    deepwalk = wv.embed(brain, method="deepwalk", preset="connectome", seed=1)
    assert np.array_equal(
        deepwalk.vectors, wv.embed(brain, preset="connectome", p=1, q=1, seed=1).vectors
    )


@pytest.mark.parametrize("trainer", ["counts", "stream"])
def test_second_order_line_follows_the_direction(trainer):
    """Two groups of sources point at two groups of targets, and nothing points back."""
    weights = np.kron(np.eye(4, k=2), np.ones((20, 20)))
    embedding = wv.embed(
        wv.Graph(weights, directed=True),
        method="line",
        order=2,
        dimensions=8,
        trainer=trainer,
        seed=1,
    )
    scores = embedding.vectors[:40] @ embedding.context[40:].T
    assert scores[weights[:40, 40:] > 0].min() > scores[weights[:40, 40:] == 0].max()


@pytest.mark.parametrize("nodes", [30, 1300])
@pytest.mark.parametrize("directed", [False, True])
def test_factorization_reaches_the_optimum(nodes, directed):
    weights = random_weights(1, nodes, directed=directed, density=min(0.5, 15 / nodes))
    embedding = wv.embed(
        wv.Graph(weights, directed=directed), method="factorization", dimensions=5, seed=1
    )
    values = (
        np.linalg.svd(weights, compute_uv=False) if directed else np.linalg.eigvalsh(weights)[::-1]
    )
    best = np.square(weights).sum() - np.square(values[:5]).sum()
    assert np.square(weights - embedding.vectors @ embedding.context.T).sum() == pytest.approx(
        best, rel=1e-6
    )
    assert embedding.loss[-1] == pytest.approx(best, rel=1e-6)


def test_factorization_leaves_out_negative_eigenvalues():
    embedding = wv.embed([[0, 2], [2, 0]], method="factorization", dimensions=3)
    np.testing.assert_allclose(embedding.vectors, [[1, 0, 0], [1, 0, 0]], atol=1e-6)


def test_prone_matches_the_papers_formulas_on_a_dense_matrix():
    weights = random_weights(4, 20, directed=False) * (1 - np.eye(20))
    shares = weights / weights.sum(axis=1, keepdims=True)
    noise = shares.sum(axis=0) ** 0.75 / (shares.sum(axis=0) ** 0.75).sum()
    left, values, _ = np.linalg.svd(np.log(np.where(weights > 0, shares / noise, 1)))
    start = unit_rows(left[:, :8] * values[:8] ** 0.5)
    looped = weights + np.diag(weights.sum(axis=1) / (weights > 0).sum(axis=1))
    walk = looped / looped.sum(axis=1, keepdims=True)
    shifted = 0.8 * np.eye(20) - walk
    band_pass = expm(-0.25 * (shifted @ shifted - np.eye(20)))
    left, values, _ = np.linalg.svd(walk @ (start - band_pass @ start), full_matrices=False)
    expected = unit_rows(left * values**0.5)
    for scale in (1, 1e-9):
        found = wv.embed(scale * weights, method="prone", dimensions=8, seed=1)
        np.testing.assert_allclose(found.similarity(center=False), expected @ expected.T, atol=0.05)


def test_prone_is_the_same_on_any_number_of_threads():
    graph = wv.Graph.from_edges(*np.random.default_rng(0).integers(5000, size=(2, 60_000)))
    first, second = (
        wv.embed(graph, method="prone", dimensions=8, seed=1, n_jobs=n) for n in (1, 3)
    )
    assert np.array_equal(first.vectors, second.vectors)


def test_the_gradient_on_edges():
    rng = np.random.default_rng(0)
    ids, weights, table = (
        np.array([[0, 0, 1, 3], [1, 2, 2, 3]]),
        rng.random(4),
        rng.normal(size=(4, 3)),
    )

    def expected(table):
        errors = weights - (table[ids[0]] * table[ids[1]]).sum(axis=1)
        return errors @ errors / 2 + 0.3 / 2 * np.square(table).sum()

    out, summed = np.empty((2, 4, 3)), np.zeros((4, 3))
    assert edge_gradient(table, ids, weights, 0.3 / np.bincount(ids.ravel()), out) == pytest.approx(
        expected(table)
    )
    np.add.at(summed, ids, out)
    np.testing.assert_allclose(summed, numerical_gradient(expected, table), atol=1e-7)


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_factorization_on_edges_fits_weights_of_any_scale(scale):
    weights = scale * random_weights(2, 30, directed=False, density=0.3) * (1 - np.eye(30))
    embedding = wv.embed(
        weights, method="factorization", pairs="edges", regularization=0.001, epochs=5, seed=1
    )
    fitted = (embedding.vectors @ embedding.vectors.T)[weights > 0]
    assert np.abs(fitted - weights[weights > 0]).mean() < 0.1 * weights[weights > 0].mean()


def test_role_distances_match_a_plain_version():
    from scipy.sparse.csgraph import shortest_path

    graph = wv.Graph(
        random_weights(3, 25, directed=False, weighted=False, density=0.15),
        self_loops=False,
        largest_component=True,
    )
    hops = shortest_path(graph.to_scipy())

    def ring(node, layer):
        return np.transpose(np.unique(graph.degrees[hops[node] == layer], return_counts=True))

    def warp(first, second):
        costs = np.full((len(first) + 1, len(second) + 1), np.inf)
        costs[0, 0] = 0 if len(first) and len(second) else np.inf
        for i, (a, m) in enumerate(first):
            for j, (b, n) in enumerate(second):
                costs[i + 1, j + 1] = (max(a, b) / min(a, b) - 1) * max(m, n) + min(
                    costs[i, j], costs[i + 1, j], costs[i, j + 1]
                )
        return costs[-1, -1]

    pairs = struc2vec.candidate_pairs(graph)
    expected = [
        np.cumsum([warp(ring(a, k), ring(b, k)) for k in range(6)])
        for a, b in zip(*pairs[1:3], strict=True)
    ]
    np.testing.assert_allclose(struc2vec.role_distances(graph, pairs, 6, 2), expected, 1e-5, 1e-6)


def test_struc2vec_finds_the_twins_of_two_karate_clubs():
    nx = pytest.importorskip("networkx")
    graph = nx.disjoint_union(nx.karate_club_graph(), nx.karate_club_graph())
    graph.add_edge(0, 34)
    fits = [wv.embed(graph, method="struc2vec", seed=seed) for seed in range(5)]
    assert (
        np.mean(
            [
                (node + 34) % 68 in dict(fit.most_similar(node, top=3))
                for fit in fits
                for node in graph
            ]
        )
        >= 0.8
    )


@pytest.mark.parametrize(
    "method", ["node2vec", "deepwalk", "line", "struc2vec", "factorization", "prone"]
)
def test_every_method_handles_isolated_nodes_and_tiny_graphs(method):
    with pytest.warns(wv.WalkvecWarning, match="2 isolated nodes"):
        embedding = wv.embed(
            wv.Graph.from_edges([1, 3], [2, 3], nodes=range(4)), method=method, seed=1
        )
    assert embedding.isolated.tolist() == [True, False, False, True]
    assert np.isfinite(embedding.vectors).all() and not embedding.vectors[[0, 3]].any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "deepwalk", "p": 2}, "p does not apply to deepwalk"),
        ({"method": "line", "window": 5}, "window does not apply to line"),
        ({"method": "struc2vec", "restart": 0.1}, "restart does not apply"),
        ({"method": "factorization", "regularization": 1}, 'does not apply to pairs="all"'),
        ({"order": 1}, "order does not apply to node2vec"),
        ({"objective": "softmax", "negative_samples": 3}, "does not apply"),
        ({"objective": "softmax", "trainer": "stream"}, "trains on counts"),
        ({"gensim_options": {"sg": 0}}, 'without trainer="gensim"'),
        ({"device": "cpu", "trainer": "counts"}, 'device applies to trainer="stream"'),
        ({"method": "prone", "window": 3}, "window does not apply to prone"),
        ({"dimensions": 0}, "dimensions must be between"),
        ({"method": "word2vec"}, "method must be one of"),
    ],
)
def test_options_that_do_not_apply_are_errors(brain, options, message):
    with pytest.raises(ValueError, match=message):
        wv.embed(brain, **options)


@pytest.mark.parametrize("order", ["first", "second"])
def test_line_learns_a_large_sparse_graph(order):
    graph, group = planted(size=300, inside=0.04, outside=0.002)
    embedding = wv.embed(graph, method="line", order=order, dimensions=16, seed=1)
    assert neighbour_agreement(embedding, group) > 0.9
    assert np.linalg.norm(embedding.vectors - embedding.vectors.mean(axis=0), axis=1).mean() > 0.8

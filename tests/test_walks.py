import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import walkvec as wv
from hypothesis import given
from hypothesis import strategies as st
from reference import random_weights, step_probabilities, transitions_p_value
from walkvec.walks.model import WalkModel
from walkvec.walks.walker import sampler_plan

samplers = pytest.mark.parametrize("strategy", ["alias", "rejection", "auto"])
BIASES = [(1, 1), (0.1, 1.6), (0.25, 0.25), (4, 1), (2, 0.5), (300, 300), (1, 1e-3), (1e10, 1e10)]


def fit(weights, directed, strategy, p, q, gamma=None, wrong=(1, 1)):
    graph = wv.Graph(weights, directed=directed)
    extended = {} if gamma is None else {"extended": True, "gamma": gamma}
    walker = wv.Walker(graph, p=p, q=q, strategy=strategy, **extended)
    walks = walker.walks(num_walks=40_000 // len(graph), walk_length=12, seed=1)
    rule = partial(step_probabilities, weights, p=p * wrong[0], q=q * wrong[1], gamma=gamma)
    return transitions_p_value(walks, len(graph), rule)


@samplers
@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("weighted", [True, False])
@pytest.mark.parametrize(("p", "q"), BIASES)
def test_steps_follow_the_exact_rule(strategy, directed, weighted, p, q):
    weights = random_weights(3, 22, directed=directed, weighted=weighted)
    assert fit(weights, directed, strategy, p, q) > 1e-4


@samplers
@pytest.mark.parametrize("wrong", [(1.15, 1), (1, 1.15)])
def test_the_chi_square_test_catches_a_wrong_bias(strategy, wrong):
    assert fit(random_weights(3), True, strategy, 0.5, 2, wrong=wrong) < 1e-6


@samplers
@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize(
    ("p", "q", "gamma"), [(0.5, 3, 0), (2, 0.3, 0), (1, 0.002, 1), (500, 500, -0.5)]
)
def test_node2vec_plus_follows_its_rule(strategy, directed, p, q, gamma):
    assert fit(random_weights(5, 22, directed=directed), directed, strategy, p, q, gamma) > 1e-4


@pytest.mark.parametrize(("p", "q", "gamma"), [(1, 2000, None), (1, 1e-4, None), (900, 900, 0.0)])
def test_long_rows_stay_exact_when_rejection_gives_up(p, q, gamma):
    for density in (0.15, 0.93):
        weights = random_weights(2, 44, directed=False, density=density)
        assert fit(weights, False, "rejection", p, q, gamma) > 1e-4


@pytest.mark.parametrize("gamma", [None, 0.0])
@pytest.mark.parametrize("q", [0.25, 3])
def test_bloom_filters_stay_exact(q, gamma):
    """Among so many nodes, the edge test is a Bloom filter and not a bit matrix."""
    weights = random_weights(4, 20, directed=False)
    sources, targets = np.nonzero(weights)
    graph = wv.Graph.from_edges(
        sources * 997, targets * 997, weights[sources, targets], nodes=range(20_000)
    )
    walker = wv.Walker(graph, p=0.5, q=q, strategy="rejection", extended=gamma is not None)
    walks = walker.walks(num_walks=3000, walk_length=10, starts=np.arange(20) * 997, seed=1)
    rule = partial(step_probabilities, weights, p=0.5, q=q, gamma=gamma)
    assert transitions_p_value(walks // 997, 20, rule) > 1e-4


@samplers
def test_p_and_q_are_read_at_the_current_node(strategy):
    weights = random_weights(6, directed=False)
    p, q = np.random.default_rng(0).choice([0.2, 1, 5], (2, 12))
    walks = wv.Walker(weights, p=p, q=q, strategy=strategy).walks(
        num_walks=3000, walk_length=10, seed=1
    )
    assert (
        transitions_p_value(walks, 12, lambda t, v: step_probabilities(weights, t, v, p[v], q[v]))
        > 1e-4
    )


@given(
    st.integers(0, 999),
    st.floats(0.01, 100),
    st.floats(0.01, 100),
    st.sampled_from([None, 0.0, 0.7]),
)
def test_transition_probabilities_are_exact(seed, p, q, gamma):
    weights = random_weights(seed, 7)
    options = {} if gamma is None else {"extended": True, "gamma": gamma}
    walker = wv.Walker(wv.Graph(weights, directed=True), p=p, q=q, **options)
    for previous, current in [(None, 0), (None, 1), *np.argwhere(weights)]:
        expected = step_probabilities(weights, previous, current, p, q, gamma)
        np.testing.assert_allclose(
            walker.transition_probabilities(previous, current), expected, 1e-9
        )


def test_node2vec_plus_agrees_with_pecanpy():
    """The expected rows are PecanPy 2.0.9's `get_extended_normalized_probs` on this graph."""
    weights = [
        [0, 3, 0.5, 0, 2],
        [3, 0, 4, 5, 1],
        [0.5, 4, 0, 2, 0],
        [0, 5, 2, 0, 1],
        [2, 1, 0, 1, 0],
    ]
    rows = {
        (0.5, 2, 0): [0.5016077, 0.0, 0.2057878, 0.2090032, 0.0836013],
        (2, 0.25, 0): [0.0419806, 0.0, 0.3702906, 0.5597416, 0.0279871],
        (1, 0.25, 1): [0.1071429, 0.0, 0.1428571, 0.7142857, 0.0357143],
        (1, 4, -0.5): [0.4118265, 0.0, 0.2793036, 0.1715944, 0.1372755],
    }
    for (p, q, gamma), expected in rows.items():
        walker = wv.Walker(weights, p=p, q=q, extended=True, gamma=gamma)
        np.testing.assert_allclose(walker.transition_probabilities(0, 1), expected, atol=1e-6)


def shares(graph, start, through, strategy, **options):
    """Where walks from `start` go next, after passing `through` if that is given."""
    walks = wv.random_walks(
        graph, starts=[start], num_walks=60_000, walk_length=3, seed=1, strategy=strategy, **options
    )
    ends = walks[:, 1] if through is None else walks[walks[:, 1] == graph.index(through), 2]
    return {
        node: np.mean(ends == row) for row, node in enumerate(graph.nodes) if (ends == row).any()
    }


@samplers
def test_faults_seen_in_other_tools(strategy):
    def close(**expected):
        return pytest.approx(expected, abs=0.01)

    forward = wv.Graph.from_edges([*"ttvv"], [*"vxxy"], directed=True)
    assert shares(forward, "t", "v", strategy, q=4) == close(x=0.8, y=0.2)
    kite = wv.Graph.from_edges([*"ttvv"], [*"vaab"])
    assert shares(kite, "t", "v", strategy, p=2, q=0.5) == close(t=1 / 7, a=2 / 7, b=4 / 7)
    cycle = wv.Graph.from_edges([*"abcd"], [*"bcda"])
    assert shares(cycle, "a", "b", strategy, p=1e10, q=1e10) == close(a=0.5, c=0.5)
    fork = wv.Graph.from_edges([*"aa"], [*"bc"], [1, 9], directed=True)
    assert shares(fork, "a", None, strategy, p=2) == close(b=0.1, c=0.9)
    zero = wv.Graph.from_edges([*"ttvv"], [*"vaab"], [1, 0, 1, 1])
    assert shares(zero, "t", "v", strategy, q=2) == close(t=0.5, a=0.25, b=0.25)


@samplers
def test_dead_ends_are_padded(strategy):
    graph = wv.Graph.from_edges([1, 2], [2, 3], nodes=range(5), directed=True)
    walks = wv.random_walks(graph, num_walks=1, walk_length=4, q=2, strategy=strategy)
    assert walks.tolist() == [
        [0, -1, -1, -1],
        [1, 2, 3, -1],
        [2, 3, -1, -1],
        [3, -1, -1, -1],
        [4, -1, -1, -1],
    ]


@samplers
@given(
    seed=st.integers(0, 999),
    scale=st.sampled_from([1e-310, 1, 1e305]),
    p=st.sampled_from([1e-100, 0.3, 1e100]),
)
def test_every_step_is_an_edge(strategy, seed, scale, p):
    weights = random_weights(seed, 14) * scale
    walks = wv.random_walks(
        wv.Graph(weights, directed=True), p=p, q=1 / p, strategy=strategy, walk_length=9, seed=seed
    )
    moved = walks[:, 1:] >= 0
    assert (weights[walks[:, :-1][moved], walks[:, 1:][moved]] > 0).all()
    assert not weights[walks[:, :-1][~moved & (walks[:, :-1] >= 0)]].any()


@samplers
def test_restarts_visit_nodes_as_personalised_pagerank_does(strategy):
    weights = random_weights(1, directed=False)
    walks = wv.Walker(weights, restart=0.3, strategy=strategy).walks(
        num_walks=4000, walk_length=120, starts=[2], seed=1
    )
    step = weights / weights.sum(axis=1, keepdims=True)
    expected = 0.3 * np.linalg.inv(np.eye(12) - 0.7 * step)[2]
    np.testing.assert_allclose(
        np.bincount(walks[:, 20:].ravel()) / walks[:, 20:].size, expected, atol=0.004
    )


@samplers
def test_a_restart_forgets_the_previous_node(strategy):
    path = wv.Graph.from_edges([0, 1], [1, 2])
    walks = wv.random_walks(
        path,
        p=1e-9,
        restart=0.5,
        starts=[1],
        num_walks=20_000,
        walk_length=4,
        strategy=strategy,
        seed=1,
    )
    returned = walks[(walks[:, 1] == 0) & (walks[:, 2] == 1) & (walks[:, 3] != 1)]
    assert np.mean(returned[:, 3] == 2) == pytest.approx(0.25, abs=0.03)


@samplers
def test_a_seed_ignores_threads_batches_and_pickling(brain, strategy):
    walker = wv.Walker(brain, p=0.3, q=200, strategy=strategy)
    options = {"num_walks": 150, "walk_length": 15, "seed": 5}
    walks = walker.walks(n_jobs=1, **options)
    assert walks.dtype == np.int32 and walks.flags.c_contiguous
    assert np.array_equal(walks[:, 0], np.tile(np.arange(40), 150))
    assert np.array_equal(walks, walker.walks(n_jobs=7, **options))
    assert np.array_equal(walks, np.vstack(list(walker.batches(batch_size=777, **options))))
    assert np.array_equal(walks, pickle.loads(pickle.dumps(walker)).walks(**options))
    assert not np.array_equal(walks, walker.walks(**options | {"seed": 6}))
    with ThreadPoolExecutor(4) as pool:
        assert all(
            np.array_equal(walks, other)
            for other in pool.map(lambda _: walker.walks(**options), range(8))
        )


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("weighted", [True, False])
@pytest.mark.parametrize("nodes", [300, 20_000])  # a bit matrix, and Bloom filters
@pytest.mark.parametrize(("p", "q"), [(0.25, 0.25), (0.5, 2), (4, 3), (1e3, 1e3), ("each", "each")])
def test_notes_on_the_edges_change_no_walk(directed, weighted, nodes, p, q):
    rng = np.random.default_rng(0)
    ends = (300 * rng.random((2, 4000)) ** 3).astype(int)  # hubs of over 64 edges, and self-loops
    weights = rng.lognormal(0, 2, 4000) if weighted else None
    graph = wv.Graph.from_edges(
        *ends, weights, nodes=range(nodes), directed=directed, duplicates="max"
    )
    assert graph.degrees.max() > 128
    p, q = rng.lognormal(0, 1, (2, nodes)) if p == "each" else (p, q)
    walker = wv.Walker(graph, p=p, q=q, strategy="rejection", restart=0.05)
    job = {"walk_length": 40, "starts": np.arange(300), "seed": 1}
    walker._steps_to_notes = np.inf
    before = walker.walks(num_walks=20, **job)
    walker._core.note_edges(2)
    assert np.array_equal(walker.walks(num_walks=20, **job), before)


def test_a_long_job_on_a_sparse_graph_starts_with_the_walks_of_a_short_one():
    graph = wv.Graph.from_edges(*np.random.default_rng(0).integers(200, size=(2, 2000)))
    walker = wv.Walker(graph, p=0.5, q=2, strategy="rejection")
    short = walker.walks(num_walks=1, seed=1)
    assert walker._steps_to_notes < np.inf
    assert np.array_equal(walker.walks(num_walks=20, seed=1)[:200], short)
    assert walker._steps_to_notes == np.inf


def test_a_seed_gives_these_walks_on_every_machine():
    weights = np.add.outer(np.arange(5), np.arange(5)) % 4
    options = {"num_walks": 1, "walk_length": 10, "starts": [1], "seed": 1}
    found = [
        wv.random_walks(weights, p=p, q=p, strategy=s, **options)[0].tolist()
        for s, p in (("auto", 1), ("alias", 3), ("rejection", 3))
    ]
    assert found == [
        [1, 1, 2, 4, 3, 0, 3, 2, 1, 2],
        [1, 1, 2, 4, 3, 0, 3, 2, 1, 1],
        [1, 1, 2, 0, 3, 4, 2, 1, 4, 1],
    ]


def test_unseeded_batches_repeat_and_leave_global_state_alone(brain):
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    batches = wv.Walker(brain).batches(batch_size=100)
    assert len(batches) == 4
    assert np.array_equal(np.vstack(list(batches)), np.vstack(list(batches)))
    assert np.array_equal(before, np.random.get_state()[1])  # noqa: NPY002


def test_hubs_need_memory_linear_in_the_edges():
    star = wv.Graph.from_edges(np.zeros(50_000, int), np.arange(1, 50_001))
    for graph in (star, wv.Graph(1 - np.eye(1000))):
        strategy, size = sampler_plan(graph, WalkModel(p=0.5, q=2))
        assert strategy == "rejection" and size < 20 * len(graph.targets)
    walks = wv.random_walks(star, p=1e10, q=1e10, num_walks=1, walk_length=5, seed=1)
    assert (walks[1:, 1::2] == 0).all() and len(np.unique(walks[1:, 2])) > 30_000


def test_requests_past_the_memory_are_refused_with_their_size(brain):
    star = wv.Graph.from_edges(np.zeros(10**6, int), np.arange(1, 10**6 + 1))
    with pytest.raises(wv.TooLargeError, match=r"8\.0 TB.*rejection"):
        wv.Walker(star, p=2, strategy="alias")
    with pytest.raises(ValueError, match=r"TB.*batches"):
        wv.random_walks(brain, num_walks=10**9)


def test_connectomes_stay_on_alias_tables(data):
    for name in ("sub1", "sub2", "group"):
        graph = wv.read_graph(data / f"connectomes/nki/{name}_sc_matrix.npz")
        assert wv.Walker(graph, p=0.1, q=1.6).strategy == "alias"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"p": 0}, "p must be positive"),
        ({"q": np.nan}, "q must be positive"),
        ({"p": [1, 2]}, "one value or 40"),
        ({"q": "2"}, "q must be a number"),
        ({"walk_length": 0}, "walk_length must be between"),
        ({"num_walks": 2.5}, "num_walks must be a whole number"),
        ({"n_jobs": 0}, "n_jobs must not be 0"),
        ({"seed": -1}, "seed must be between"),
        ({"starts": ["nowhere"]}, "no such node: 'nowhere'"),
        ({"restart": 1}, "restart must be"),
        ({"gamma": 1}, "extended=True"),
        ({"strategy": "quick"}, "strategy must be one of"),
    ],
)
def test_bad_options_are_named(brain, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        wv.random_walks(brain, **options)


def test_starts_are_checked_and_may_be_empty(brain):
    walker = wv.Walker(brain)
    assert walker.walks(starts=[]).shape == (0, 80)
    for starts in ([40], [-1], [2**32]):
        with pytest.raises(ValueError, match="between 0 and 39"):
            walker.walks(starts=starts)

"""Slow, readable versions of the rules, which the tests take as the truth."""

import subprocess
import sys
import textwrap
import warnings
from contextlib import contextmanager

import numpy as np
import walkvec as wv
from scipy.stats import chi2


def step_probabilities(weights, previous, current, p=1.0, q=1.0, gamma=None):
    """node2vec's rule on a dense matrix, or node2vec+'s if `gamma` is given."""

    def noise(node):
        row = weights[node][weights[node] > 0]
        return max(row.mean() + gamma * row.std(), 0) if len(row) else 0

    chances = weights[current].astype(float)
    for x in np.flatnonzero(chances) if previous is not None else []:
        link = weights[previous, x]
        if x == previous:
            chances[x] /= p
        elif gamma is None:
            chances[x] /= 1 if link > 0 else q
        elif link > 0 and link >= noise(x):
            pass
        elif weights[current, x] < noise(current):
            chances[x] *= min(1, 1 / q)
        else:
            chances[x] *= 1 / q + (1 - 1 / q) * (link / noise(x) if link else 0)
    return chances / (chances.sum() or 1)


def transitions_p_value(walks, nodes, probabilities):
    """One chi-square test over every (previous, current) state that the walks met."""
    padded = np.pad(walks, ((0, 0), (1, 0)), constant_values=nodes)
    previous, current, following = (
        padded[:, i : padded.shape[1] - 2 + i].ravel() for i in range(3)
    )
    moved = following >= 0
    cells = (previous[moved] * nodes + current[moved]) * nodes + following[moved]
    seen = np.bincount(cells, minlength=(nodes + 1) * nodes**2).reshape(nodes + 1, nodes, nodes)
    statistic = freedom = 0
    for t, v in np.argwhere(seen.any(axis=2)):
        expected = probabilities(None if t == nodes else t, v) * seen[t, v].sum()
        if seen[t, v][expected < 1e-4].any():
            return 0.0
        large = expected >= 5
        observed, wanted = list(seen[t, v][large]), list(expected[large])
        if expected[~large].sum() >= 5:
            observed, wanted = (
                [*observed, seen[t, v][~large].sum()],
                [*wanted, expected[~large].sum()],
            )
        statistic += sum((o - e) ** 2 / e for o, e in zip(observed, wanted, strict=True))
        freedom += max(len(wanted) - 1, 0)
    return chi2.sf(statistic, freedom)


def cooccurrences(walks, nodes, window):
    counts = np.zeros((nodes, nodes))
    for walk in walks:
        walk = walk[walk >= 0]
        for k in range(1, window + 1):
            np.add.at(counts, (walk[:-k], walk[k:]), (window - k + 1) / window)
    return counts + counts.T


def sgns_loss(counts, vectors, context, negative_samples=5):
    scores, f, g = vectors @ context.T, counts.sum(axis=1), counts.sum(axis=0)
    noise = negative_samples * np.outer(f, g**0.75) / (g**0.75).sum()
    terms = counts * np.logaddexp(0, -scores) + noise * np.logaddexp(0, scores)
    return terms.sum() / counts.sum()


def numerical_gradient(function, values):
    gradient = np.zeros_like(values)
    for index in np.ndindex(values.shape):
        step = np.zeros_like(values)
        step[index] = 1e-6
        gradient[index] = (function(values + step) - function(values - step)) / 2e-6
    return gradient


def random_weights(seed, nodes=12, *, directed=True, weighted=True, density=0.5):
    """A matrix with self-loops and, if it is directed, a sink."""
    rng = np.random.default_rng(seed)
    weights = (rng.random((nodes, nodes)) < density) * (
        rng.lognormal(0, 1, (nodes, nodes)) if weighted else 1.0
    )
    if directed:
        weights[1] = 0
        return weights
    return np.triu(weights) + np.triu(weights, 1).T


def planted(size=30, groups=4, inside=0.4, outside=0.02):
    """A graph of communities, and the community of each node."""
    group = np.repeat(np.arange(groups), size)
    chance = np.where(group[:, None] == group, inside, outside)
    upper = np.triu(np.random.default_rng(0).random(chance.shape) < chance, 1)
    return wv.Graph(upper | upper.T), group


def neighbour_agreement(embedding, group):
    similarity = embedding.similarity()
    np.fill_diagonal(similarity, -2)
    return np.mean(group[similarity.argmax(axis=1)] == group)


def pearson(first, second):
    pairs = np.triu_indices(len(first), 1)
    return np.corrcoef(first[pairs], second[pairs])[0, 1]


def edge_set(graph):
    edges = graph.edges()
    ends = graph.nodes[edges.sources].tolist(), graph.nodes[edges.targets].tolist()
    return set(zip(*ends, edges.dense_weights().tolist(), strict=True))


@contextmanager
def quiet():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", wv.WalkvecWarning)
        yield


def python(code, *, executable=sys.executable, **options):
    """Runs code in a new process, which must succeed, and returns its output."""
    command = [executable, "-c", textwrap.dedent(code)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=180, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout

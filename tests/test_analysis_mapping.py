import numpy as np
import pytest
import walkvec as wv
from scans import QUICK, noise, person
from scipy import stats
from walkvec.analysis import map_function
from walkvec.analysis.pair_ridge import NestedRidge, moments


def symmetric_noise(seed, size=(), regions=40):
    return np.log(noise(np.random.default_rng(seed), 1, size, regions))


def test_the_ridge_from_sums_is_least_squares_on_the_other_folds():
    rng, fold = np.random.default_rng(0), np.arange(500) % 5
    features = rng.normal(size=(500, 3)) * [1, 50, 0.1] + 7
    target = features @ [1, 0.1, 3] + 0.01 * rng.normal(size=500)
    cells = {frozenset([f]): moments(features[fold == f], target[fold == f]) for f in range(5)}
    found = NestedRidge(cells, np.arange(3), slice(None)).predict(features, frozenset([2]))
    design = np.c_[np.ones(500), features]
    expected = design @ np.linalg.lstsq(design[fold != 2], target[fold != 2], rcond=None)[0]
    np.testing.assert_allclose(found, expected, atol=0.005)


def test_a_map_learns_what_the_cosine_misses(brain, brain_embedding):
    directions = brain_embedding.features("centered")
    axes = np.linalg.svd(directions)[2][:2].T
    fc = (directions @ axes * [1, -1]) @ (directions @ axes).T + 0.05 * symmetric_noise(9)
    table = map_function(brain_embedding, brain, fc)
    cosine = wv.analysis.structure_function(brain_embedding, brain, fc)["embedding"].iloc[2]
    assert table.loc["embedding", "all"] > 0.9 > table.loc["structure", "all"] and cosine < 0.6
    direct = np.triu(brain.to_numpy(), 1) > 0
    assert table.loc["both", "direct"] == pytest.approx(
        stats.spearmanr(table.predicted[direct], fc[direct])[0]
    )
    again = wv.embed(brain, init=brain_embedding, preset="connectome", seed=2)
    assert stats.spearmanr(table.predict(again, brain)[direct], fc[direct])[0] > 0.9
    turned = again.vectors @ stats.ortho_group.rvs(30, random_state=0)
    with pytest.raises(ValueError, match="not in the space"):
        table.predict(wv.Embedding(turned, turned, again.nodes, again.isolated), brain)


def test_noise_is_not_predicted(brain, brain_embedding):
    scores = [
        map_function(brain_embedding, brain, fc, folds=5)["all"] for fc in symmetric_noise(9, [8])
    ]
    assert np.mean(scores) < 0.01 and np.max(scores) < 0.12


def test_a_held_out_regions_own_pairs_do_not_shape_its_predictions(brain, brain_embedding):
    fc = brain_embedding.similarity() + 0.2 * symmetric_noise(9)
    changed = fc.copy()
    changed[5] = changed[:, 5] = 3
    regions, pairs = (
        [
            map_function(brain_embedding, brain, own, hold_out=how, folds=5).predicted
            for own in (fc, changed)
        ]
        for how in ("regions", "pairs")
    )
    np.testing.assert_array_equal(regions[0][5], regions[1][5])
    assert np.nanmean(pairs[1][5] - pairs[0][5]) > 1


def test_a_cohorts_map_holds_out_people_and_shows_the_others_mean():
    people = np.arange(12) // 2
    cohort = wv.embed_cohort(
        [person(s, v) for s in range(6) for v in (0, 1)], subjects=people, **QUICK
    )
    fc = np.array([cohort.embedding(scan).similarity() for scan in range(12)])
    fc += 0.2 * symmetric_noise(9, [12], 16)
    table = cohort.map_function(fc)
    assert table.index.tolist() == ["both", "embedding", "structure", "mean FC of others"]
    assert table.loc["embedding", "all"] > max(0.8, table.loc["mean FC of others", "all"])
    upper = np.triu_indices(16, 1)
    others = table.scores.query("features == 'mean FC of others' and pairs == 'all'")["spearman"]
    assert others.iloc[0] == pytest.approx(
        stats.spearmanr(fc[2:].mean(axis=0)[upper], fc[0][upper])[0]
    )
    fc[:2] *= -1
    changed = cohort.map_function(fc).predicted
    np.testing.assert_array_equal(changed[:2], table.predicted[:2])
    assert not np.allclose(changed[2][upper], table.predicted[2][upper])

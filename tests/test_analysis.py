import numpy as np
import pandas as pd
import pytest
import walkvec as wv
from scipy import stats
from walkvec import analysis
from walkvec.analysis.identity import _ridge_of_whitening, whitened_similarity
from walkvec.analysis.lesions import control_lesion


def test_a_numbered_header_is_not_a_time_point(brain, brain_embedding, tmp_path):
    series = np.random.default_rng(0).normal(size=(50, 40))
    expected = analysis.structure_function(brain_embedding, brain, series)
    for index in (False, True):
        pd.DataFrame(series).to_csv(tmp_path / "s.csv", index=index)
        pd.testing.assert_frame_equal(
            analysis.structure_function(brain_embedding, brain, tmp_path / "s.csv"), expected
        )


def test_identification_and_outliers():
    rng = np.random.default_rng(0)
    features = 3 * rng.normal(size=50) + rng.normal(size=(10, 50)).repeat(2, axis=0)
    features[0] = rng.normal(size=50)
    nearest = (np.corrcoef(features) - 2 * np.eye(20)).argmax(axis=1)
    expected = np.mean(nearest // 2 == np.arange(20) // 2)
    table = analysis.identification({"x": features}, np.arange(20) // 2)
    assert 0.9 <= table.loc["x", "unwhitened"] == expected < 1
    assert analysis.outliers({"x": features}, range(20)).query("outlier")["scan"].tolist() == [0]


def test_each_pair_of_scans_is_whitened_by_the_other_people_alone():
    covariance = pytest.importorskip("sklearn.covariance")
    rng, person = np.random.default_rng(0), np.r_[np.arange(30) // 2, 0, 15]
    features = rng.normal(size=(32, 3)) @ rng.normal(size=(3, 40)) + rng.normal(size=(32, 40))
    centred = features - features.mean(axis=0)
    shrinkage = covariance.ledoit_wolf_shrinkage(features)
    ridge = shrinkage / (1 - shrinkage) * np.square(centred).sum() / 40
    assert _ridge_of_whitening(centred @ centred.T, 40) == pytest.approx(ridge)
    found = whitened_similarity(features, person)
    for pair in ([0, 30], [1, 7], [31, 4], [8, 9]):
        others = features[~np.isin(person, person[pair])]
        mean = others.mean(axis=0)
        scatter = (others - mean).T @ (others - mean) + ridge * np.eye(40)
        products = (features[pair] - mean) @ np.linalg.solve(scatter, (features[pair] - mean).T)
        products += 1 / len(others)  # the uncertainty of the others' mean
        expected = products[0, 1] / np.sqrt(products[0, 0] * products[1, 1])
        assert found[pair, pair[::-1]] == pytest.approx([expected] * 2, abs=1e-3)


def test_whitening_finds_people_behind_shared_noise_and_nobody_in_noise_alone():
    rng, person = np.random.default_rng(0), np.arange(120) // 2

    def scans(own):
        shared = 3 * rng.normal(size=(120, 4)) @ rng.normal(size=(4, 300))
        return own * rng.normal(size=(60, 300))[person] + shared + rng.normal(size=(120, 300))

    nulls = {str(run): scans(0) for run in range(15)}
    table = analysis.identification({"real": scans(1), "same": np.ones((120, 5))} | nulls, person)
    assert table.loc["real", "accuracy"] > 0.95 and table.loc["real", "unwhitened"] < 0.5
    assert table["accuracy"][1:].mean() < 2 / 119


def test_coupling_is_spearman_over_each_set_of_pairs(brain, brain_embedding):
    series = np.random.default_rng(0).normal(size=(90, 30)) @ brain_embedding.vectors.T
    fc, weights, similarity = np.corrcoef(series.T), brain.to_numpy(), brain_embedding.similarity()
    table = analysis.structure_function(brain_embedding, brain, fc).set_index("pairs")
    upper = np.triu(np.ones((40, 40), bool), 1)
    for name, used in (
        ("direct", upper & (weights > 0)),
        ("indirect", upper & (weights == 0)),
        ("all", upper),
    ):
        assert table.loc[name, "n_pairs"] == used.sum()
        assert table.loc[name, "embedding"] == pytest.approx(
            stats.spearmanr(similarity[used], fc[used])[0]
        )
    assert table.loc["all", "raw_edges"] == pytest.approx(
        stats.spearmanr(weights[upper], fc[upper])[0]
    )
    assert np.isnan(table.loc["indirect", "raw_edges"])

    named = pd.DataFrame(series, columns=brain.nodes).iloc[:, ::-1]
    for same in (
        series,
        series.T,
        named,
        np.triu(fc),
        pd.DataFrame(fc, brain.nodes, brain.nodes).iloc[::-1],
    ):
        pd.testing.assert_frame_equal(
            analysis.structure_function(brain_embedding, brain, same).set_index("pairs"), table
        )
    first = analysis.structure_function(brain_embedding, brain, fc, per_region=True).iloc[0]
    assert first["embedding"] == pytest.approx(
        stats.spearmanr(similarity[0, weights[0] > 0], fc[0, weights[0] > 0])[0]
    )
    for wrong, message in (
        (series[:40], "fc_kind"),
        (fc[:9, :9], "must be 40 x 40"),
        (named.add_prefix("x"), "regions differ"),
    ):
        with pytest.raises(ValueError, match=message):
            analysis.structure_function(brain_embedding, brain, wrong)


def test_control_lesions_match_the_strength():
    weights, spared = np.arange(1.0, 9), np.arange(8) < 2
    left = control_lesion(weights, spared, 7.5, np.random.default_rng(0))
    assert weights.sum() - left.sum() == 7.5 and left[:2].tolist() == [1, 2] and left.min() >= 0


def test_cutting_a_bridge_matters_most():
    weights = np.pad(np.kron(np.eye(3), 1 - np.eye(8)), (0, 1))
    weights[24, :16] = weights[:16, 24] = 2
    options = {"regions": [24, 20], "refits": 4, "controls": 2, "dimensions": 4, "p": 1, "seed": 1}
    table = analysis.virtual_lesions(weights, **options)
    assert table["strength"].tolist() == [32, 7]
    assert table["change"][0] > max(3 * table["change"][1], table["control_change"][0])
    pd.testing.assert_frame_equal(table, analysis.virtual_lesions(weights, n_jobs=1, **options))


def test_a_sham_lesion_is_last_seeds_agree_and_more_damage_changes_more(brain):
    weights = np.pad(brain.to_numpy(), (0, 1))
    weights[40, 0] = weights[0, 40] = 0.001
    options = {"regions": [*range(0, 41, 4)], "refits": 4, "controls": 0}
    first, second, half = (
        analysis.virtual_lesions(weights, **options | own)["effect_size"].to_numpy()
        for own in ({"seed": 1}, {"seed": 2}, {"seed": 1, "damage": 0.5})
    )
    assert abs(first[-1]) < first[:-1].min() / 5 and abs(second[-1]) < second[:-1].min() / 5
    assert np.corrcoef(first, second)[0, 1] > 0.9
    assert (half[:-1] < first[:-1]).all() and half[:-1].mean() > first[:-1].mean() / 10


def test_a_mask_of_regions_to_lesion_is_matched_by_label(brain):
    mask = pd.Series(np.arange(40) == 3, brain.nodes)[::-1]
    table = analysis.virtual_lesions(
        brain, regions=mask, refits=2, controls=0, num_walks=10, seed=1
    )
    assert table["node"].tolist() == [brain.nodes[3]]


def with_names(names, vectors=None):
    vectors = np.random.default_rng(0).normal(size=(len(names), 20)) if vectors is None else vectors
    return wv.Embedding(vectors, vectors, names, np.zeros(len(names), bool))


def test_analogies_are_solved_when_the_sides_differ_by_one_vector():
    left = np.random.default_rng(0).normal(size=(12, 20))
    names = [f"ctx-lh-{i}" for i in range(12)] + [f"ctx-rh-{i}" for i in range(12)][::-1]
    embedding = with_names(names, np.vstack([left, left[::-1] + 1]))
    table = analysis.hemisphere_analogies(embedding, np.ones((24, 24)))
    assert table.loc["embedding", "top_1"] == 1 and table["analogies"].iloc[0] == 12 * 11
    by_position = list(zip(names[:12], names[12:], strict=True))
    assert (
        analysis.hemisphere_analogies(embedding, np.ones((24, 24)), pairs=by_position).loc[
            "embedding", "top_1"
        ]
        < 0.2
    )


def test_pairs_come_from_tables_or_names_and_never_from_positions(brain_embedding):
    assert analysis.homotopic_pairs(brain_embedding)[0] == ("L_synthetic_1", "R_synthetic_1")
    assert analysis.homotopic_pairs(with_names(["A_R", "stem", "A_L"])) == [("A_L", "A_R")]
    for names, message in (
        (range(4), "which side"),
        (["L_a", "R_b"], "exactly one twin"),
        (["7Networks_LH_Vis_1", "7Networks_RH_Vis_1"], "Schaefer"),
    ):
        with pytest.raises(ValueError, match=message):
            analysis.homotopic_pairs(with_names(list(names)))


def test_enigma_has_twins(data):
    graph = wv.read_graph(
        data / "connectomes/enigma/strucMatrix_ctx.csv",
        nodes=data / "connectomes/enigma/strucLabels_ctx.csv",
    )
    table = analysis.hemisphere_analogies(wv.embed(graph, preset="connectome", seed=1), graph)
    assert table["analogies"].iloc[0] == 34 * 33
    assert table.loc["embedding", "top_5"] > 5 * table.loc["chance", "top_5"]

import numpy as np
import pandas as pd
import pytest
import walkvec as wv
from scipy import stats
from walkvec import analysis
from walkvec.analysis.lesions import control_lesion


def compare(values, groups, people=None, covariates=(), permutations=399, seed=0):
    people = pd.Series(range(len(values)) if people is None else people)
    nodes, others = np.arange(values.shape[1]), list(map(pd.Series, covariates))
    return analysis.compare_groups(
        {"": values}, nodes, people, pd.Series(groups), others, permutations, seed
    )


def test_the_group_test_agrees_with_anova():
    values, groups = np.random.default_rng(0).normal(size=(45, 6, 1)), np.arange(45) % 3
    values[groups == 0, 0] += 2
    table = compare(values, groups, permutations=9999)
    statistic, expected = stats.f_oneway(*(values[groups == g, :, 0] for g in range(3)))
    np.testing.assert_allclose(table["p"], expected, atol=0.02)
    np.testing.assert_allclose(
        table["effect_size"], 2 * (statistic - 1) / (2 * statistic + 42), atol=1e-8
    )
    assert (table["p_corrected"] < 0.05).tolist() == [True] + [False] * 5


def test_shuffled_groups_give_the_nominal_error_rate_with_repeated_scans():
    rng, people, errors = np.random.default_rng(0), np.arange(40) // 2, 0
    for seed in range(300):
        values = rng.normal(size=(20, 8, 3))[people] + 0.01 * rng.normal(size=(40, 8, 3))
        errors += (
            compare(values, people % 2, people, permutations=99, seed=seed)["p_corrected"].min()
            < 0.051
        )
    assert 6 <= errors <= 26  # 15 are expected


def test_covariates_remove_a_confound():
    rng, groups = np.random.default_rng(0), np.arange(60) % 2
    age = 2 * groups + rng.normal(size=60)
    values = rng.normal(size=(60, 4, 70)) + age[:, None, None]
    assert compare(values, groups)["p_corrected"].max() < 0.05
    assert compare(values, groups, covariates=[age])["p_corrected"].min() > 0.05
    with pytest.raises(ValueError, match="covariates determine the groups"):
        compare(values, groups, covariates=[1 - groups])


def test_stray_text_never_turns_a_quantity_into_groups():
    values = np.random.default_rng(0).normal(size=(10, 2, 2))
    with pytest.raises(ValueError, match="holds numbers, but also '>89'"):
        compare(values, [0, 1] * 5, covariates=[[*range(20, 29), ">89"]])
    with pytest.raises(ValueError, match="'patient', 'Patient'"):
        compare(values, ["patient", "control"] * 4 + ["Patient", "control"])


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
    assert 0.9 <= table.loc["x", "accuracy"] == expected < 1
    assert analysis.outliers({"x": features}, range(20)).query("outlier")["scan"].tolist() == [0]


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
    options = {"regions": [24, 20], "controls": 5, "dimensions": 4, "p": 1, "seed": 1}
    table = analysis.virtual_lesions(weights, **options)
    assert table["strength"].tolist() == [32, 7]
    assert table["effect_size"][0] > max(3, table["effect_size"][1])
    pd.testing.assert_frame_equal(table, analysis.virtual_lesions(weights, n_jobs=1, **options))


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

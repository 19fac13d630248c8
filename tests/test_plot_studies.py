import numpy as np
import pandas as pd
import pytest
import walkvec as wv
from scans import QUICK, person

pytest.importorskip("matplotlib")

PLACES = np.array([[-40.0, -60, 10], [40, -60, 10], [-20, 40, 30], [30, 20, -10]])
TABLE = pd.DataFrame({"name": [*"dcab"], "x": PLACES[:, 0], "y": PLACES[:, 1], "z": PLACES[:, 2]})


def dots(values, nodes, **options):
    """The colour at each x and y of the view from above."""
    figure = wv.plot.new_figure(11, 3)
    ax = wv.plot.brain(values, nodes, ax=figure.subplots(), **options)
    view = ax.child_axes[2] if ax.child_axes else figure.axes[3]
    return {
        tuple(place): tuple(colour)
        for drawn in view.collections
        for place, colour in zip(drawn.get_offsets().tolist(), drawn.get_facecolors(), strict=True)
    }


def test_a_brain_map_puts_each_value_at_its_own_region(tmp_path):
    pytest.importorskip("nilearn")
    nibabel = pytest.importorskip("nibabel")
    expected = dots([1, 2, 3, 4], PLACES)
    assert {*expected} == {*map(tuple, PLACES[:, :2])} and len({*expected.values()}) == 4
    by_label = pd.Series([4, 3, 2, 1], [*"bacd"])
    graph = wv.Graph(1 - np.eye(4), nodes=TABLE)
    TABLE.to_csv(tmp_path / "nodes.csv", index=False)
    for nodes in (graph, TABLE, tmp_path / "nodes.csv"):
        assert dots(by_label, nodes) == expected
    assert dots(by_label, graph, marked={"a": True}) == expected

    voxels, affine = np.zeros((20, 20, 20), np.int16), np.diag([-10.0, 10, 10, 1])
    affine[:3, 3] = 100, -100, -100
    voxels[tuple(((PLACES - affine[:3, 3]) / affine.diagonal()[:3]).astype(int).T)] = 11, 12, 20, 31
    nibabel.save(nibabel.Nifti1Image(voxels, affine), atlas := tmp_path / "atlas.nii.gz")
    assert dots({31: 4, 20: 3, 12: 2, 11: 1}, atlas) == expected
    with pytest.warns(UserWarning, match="labels have gaps"):
        assert dots([1, 2, 3, 4], wv.Graph(1 - np.eye(4)), atlas=atlas) == expected
    assert (
        dots([4, 3, 2, 1], wv.Graph(1 - np.eye(4), nodes=[31, 20, 12, 11]), atlas=atlas) == expected
    )
    with pytest.raises(ValueError, match="atlas has 4 labels"):
        dots([1] * 5, wv.Graph(1 - np.eye(5)), atlas=atlas)
    with pytest.raises(ValueError, match="matched by label"):
        dots(pd.Series([1, 2, 3, 4]), graph)


def test_voxel_indices_are_never_drawn_on_a_standard_brain():
    graph = wv.Graph(
        1 - np.eye(4),
        nodes={"name": [*"abcd"], "centroid": [str(p) for p in (PLACES + 100).tolist()]},
    )
    assert {*dots([1, 2, 3, 4], graph)} == {*map(tuple, PLACES[:, :2] + 100)}
    with pytest.raises(ValueError, match="no coordinates"):
        dots([1, 2, 3, 4], wv.Graph(1 - np.eye(4)))


def test_bars_name_the_largest_regions():
    graph = wv.Graph(1 - np.eye(4), nodes=TABLE)
    ax = wv.plot.regions(
        {"a": 1, "b": 5, "d": 3}, graph, top=2, ax=wv.plot.new_figure(4, 4).subplots()
    )
    assert [label.get_text() for label in ax.get_yticklabels()] == ["b", "d"]
    assert [bar.get_width() for bar in ax.patches] == [5, 3]


def test_a_report_shows_the_mean_weights(tmp_path, monkeypatch):
    matrices, shown = np.array([person(seed) for seed in range(4)]), []
    cohort = wv.embed_cohort(matrices, **QUICK)
    monkeypatch.setattr(wv.plot, "matrix", lambda source, ax: shown.append(source))
    wv.report.cohort_report(tmp_path / "r.html", cohort)
    shares = (matrices / matrices.sum(axis=(1, 2), keepdims=True)).mean(axis=0)
    np.testing.assert_allclose(shown[0].to_numpy() / shown[0].to_numpy().sum(), shares, 1e-6)


def test_a_report_gives_each_groups_coupling_and_warns_beside_the_raw_edges(tmp_path, monkeypatch):
    matrices, pages = np.array([person(seed) for seed in range(8)]), []
    fc, groups = matrices * np.array([1, -1] * 4)[:, None, None], [*"ab"] * 4
    matrices[0] *= 1000
    with pytest.warns(wv.WalkvecWarning, match="far from the median"):
        cohort = wv.embed_cohort(matrices, subjects=[*"stuvwxyz"], **QUICK)
    coupling = cohort.structure_function(fc)
    monkeypatch.setattr(wv.report.page.Section, "draw", lambda self, *_, **__: self)
    monkeypatch.setattr(wv.report.pages, "write_page", lambda *page: pages.extend(page[3]))
    wv.report.cohort_report(
        tmp_path / "r.html",
        cohort,
        comparison=cohort.compare(groups),
        coupling=coupling,
        coupling_comparison=cohort.compare_coupling(coupling, groups),
    )
    assert "('s') is far from the median" in pages[0].text
    shown = pages[3].table.query("pairs == 'all'")
    own = coupling.query("pairs == 'all'")["embedding"]
    assert shown["group"].tolist() == ["a", "b"]
    np.testing.assert_allclose(shown["mean"], [own[::2].mean(), own[1::2].mean()])

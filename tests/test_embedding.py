import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import walkvec as wv
from reference import pearson
from scipy.io import loadmat
from scipy.stats import ortho_group
from walkvec.io.write_tables import as_typed, write_table

FIXTURES = Path(__file__).parent / "fixtures"


def labelled(labels):
    values = np.random.default_rng(0).normal(size=(2, len(labels), 3))
    return wv.Embedding(*values, labels, np.zeros(len(labels), bool), {"seed": 1}, [2.0, 1.0])


def test_similarity_is_the_centred_cosine_and_changes_nothing(brain_embedding):
    vectors = brain_embedding.vectors.copy()
    for center in (True, False):
        moved = vectors - center * vectors.mean(axis=0)
        unit = moved / np.linalg.norm(moved, axis=1, keepdims=True)
        np.testing.assert_allclose(
            brain_embedding.similarity(center=center), unit @ unit.T, atol=1e-5
        )
    row = brain_embedding.similarity()[0]
    nearest = brain_embedding.most_similar(brain_embedding.nodes[0], top=3)
    assert [node for node, _ in nearest] == brain_embedding.nodes[np.argsort(-row)[1:4]].tolist()
    brain_embedding.features()[:] = 0
    assert np.array_equal(brain_embedding.vectors, vectors)


def test_nearest_nodes_follow_changed_vectors():
    embedding = wv.Embedding([[1, 0], [1, 0.1], [0, 1]], np.zeros((3, 2)), [*"abc"], [0, 0, 0])
    assert [node for node, _ in embedding.most_similar("a")] == ["b", "c"]
    embedding.vectors[:] = embedding.vectors[[0, 2, 1]]
    assert embedding.most_similar("a", top=1)[0][0] == "c"


def test_edge_features():
    embedding = labelled([*"abc"])
    a, b, c = embedding.vectors
    expected = {"hadamard": a * c, "average": (a + c) / 2, "l1": abs(a - c), "l2": (a - c) ** 2}
    for operator, values in (expected | {"cosine": embedding.similarity()[0, 2]}).items():
        np.testing.assert_allclose(
            embedding.edge_features([("a", "c")], operator=operator)[0], values, 1e-5
        )
    np.testing.assert_allclose(embedding.edge_features(), [a * b, a * c, b * c])
    np.testing.assert_allclose(
        embedding.edge_features(other=labelled([*"cba"])), [a * c, b * b, c * a]
    )


@pytest.mark.parametrize(
    "labels", [[10, 11], ["1", "2"], ["é ü", "a\0"], [1, "1"], [(1, ("a", 2)), 2**70]]
)
def test_saving_keeps_everything(tmp_path, labels):
    saved = replace(labelled(labels), node_info={"network": ["x", "y"]}, stability=np.ones(2))
    saved.save(tmp_path / "e.npz")
    loaded = wv.load(tmp_path / "e.npz")
    assert repr(loaded.nodes.tolist()) == repr(labels)
    assert (loaded.settings, loaded.node_info) == (saved.settings, saved.node_info)
    for name in ("vectors", "context", "isolated", "loss", "stability"):
        assert np.array_equal(getattr(loaded, name), getattr(saved, name))


def test_version_1_files_open():
    embedding = wv.load(FIXTURES / "embedding-v1.npz")
    assert embedding.nodes.tolist() == ["é", 7, ("L", 1)] and embedding.isolated.tolist() == [
        0,
        0,
        1,
    ]
    assert embedding.vectors.tolist() == [[1, 2], [3, 4], [0, 0]] == (-embedding.context).tolist()
    assert embedding.settings["seed"] == 1 and embedding.node_info == {"network": ["a", "b", "c"]}
    cohort = wv.load_cohort(FIXTURES / "cohort-v1.npz")
    assert cohort.vectors.shape == (3, 3, 2) and cohort.subjects.tolist() == ["p1", "p1", "p2"]
    assert cohort.graph(0).to_numpy().tolist() == [[0, 1, 2], [1, 0, 3], [2, 3, 0]]
    assert list(cohort.failed) == ["p2_1"] and cohort.table["age"].tolist() == [30, 30, 40]
    again = wv.embed_cohort([cohort.graph(0)], reference=cohort.reference, seed=1)
    assert again.nodes.tolist() == ["a", "b", "c"] and again.ok.all()


def test_foreign_newer_and_damaged_files_are_named(tmp_path):
    np.savez(tmp_path / "graph.npz", x=np.eye(2))
    np.savez(tmp_path / "newer.npz", format_version=2)
    (tmp_path / "cut.npz").write_bytes((FIXTURES / "embedding-v1.npz").read_bytes()[:300])
    for name, message in (
        ("graph", "read_graph"),
        ("newer", "version 2; upgrade"),
        ("cut", "cannot open"),
    ):
        with pytest.raises(ValueError, match=message):
            wv.load(tmp_path / f"{name}.npz")


@pytest.mark.parametrize(("suffix", "delimiter"), [(".csv", ","), (".TSV", "\t")])
def test_tables_keep_labels_as_text(tmp_path, suffix, delimiter):
    embedding = labelled(["=1+1", "@x", 'é, "b"\tc', "007"])
    embedding.save(tmp_path / f"e{suffix}")
    with (tmp_path / f"e{suffix}").open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file, delimiter=delimiter)
    assert header == ["node", "dim_0", "dim_1", "dim_2"]
    assert [row[0] for row in rows] == ["'=1+1", "'@x", 'é, "b"\tc', "007"]
    assert np.array_equal(np.array([row[1:] for row in rows], np.float32), embedding.vectors)


def test_gensim_loads_word2vec_text(tmp_path):
    models, embedding = pytest.importorskip("gensim.models"), labelled(["é", '"b"', "007"])
    embedding.save(tmp_path / "e.emb")
    for keyed in (
        models.KeyedVectors.load_word2vec_format(tmp_path / "e.emb"),
        embedding.to_gensim(),
    ):
        assert keyed.index_to_key == embedding.nodes.tolist()
        assert np.array_equal(keyed.vectors, embedding.vectors)


def test_matlab_files(tmp_path):
    embedding = labelled(["é b", "c"])
    embedding.save(tmp_path / "e.mat")
    loaded = loadmat(tmp_path / "e.mat", simplify_cells=True)
    assert loaded["nodes"].tolist() == ["é b", "c"] and np.array_equal(
        loaded["context"], embedding.context
    )


@pytest.mark.parametrize(
    ("labels", "name", "message"),
    [
        (["a b"], "e.emb", "separates by spaces"),
        ([1, "1"], "e.csv", "read the same"),
        (["a"], "e.xyz", "must end in"),
        (["a"], "missing/e.npz", "cannot write"),
        ([frozenset()], "e.npz", "cannot be saved"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(tmp_path, labels, name, message):
    with pytest.raises((ValueError, TypeError), match=message):
        labelled(labels).save(tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("method", ["context", "procrustes"])
def test_alignment_undoes_a_rotation_and_matches_by_label(brain_embedding, method):
    turn, own = ortho_group.rvs(30, random_state=0), brain_embedding
    turned = wv.Embedding(
        own.vectors[::-1] @ turn, own.context[::-1] @ turn, own.nodes[::-1], own.isolated
    )
    aligned = wv.align(turned, own, method=method)
    assert np.array_equal(aligned.nodes, own.nodes)
    np.testing.assert_allclose(aligned.vectors, own.vectors, atol=1e-3)


def test_alignment_through_the_context_is_cepys_formula():
    first, second = labelled([*"abcde"]), labelled([*"abcde"])
    second.context = second.context**2
    expected = first.vectors @ first.context.T @ np.linalg.pinv(second.context.T)
    np.testing.assert_allclose(wv.align(first, second).vectors, expected, atol=1e-5)
    with pytest.raises(ValueError, match="only in the embedding: 'e'; only in the reference: 'z'"):
        wv.align(first, labelled([*"abcdz"]))


def test_repeats_are_independent_and_reduce_noise(brain):
    def fit(seed, **options):
        return wv.embed(brain, preset="connectome", seed=seed, **{"num_walks": 10} | options)

    single, averaged = (
        pearson(*(fit(seed, repeats=n).similarity() for seed in (1, 2))) for n in (1, 8)
    )
    assert averaged > single + 0.5 * (1 - single)
    noisy, steady = fit(1, repeats=3).stability, fit(1, repeats=3, num_walks=800).stability
    assert noisy.shape == (40,) and noisy.mean() < steady.mean() < 1 and fit(1).stability is None


@pytest.mark.parametrize("center", [True, False])
def test_most_similar_sees_an_edit_of_any_row(center):
    vectors = np.random.default_rng(0).normal(1, 1, (100, 8))
    embedding = wv.Embedding(vectors, vectors, range(100), np.zeros(100, bool))
    held = embedding.vectors
    for row in range(1, 100):
        embedding.most_similar(0, center=center)
        held[row] *= -0.5
        found, expected = embedding.most_similar(0, top=99, center=center), held.astype(float)
        expected -= center * expected.mean(axis=0)
        expected /= np.linalg.norm(expected, axis=1, keepdims=True)
        assert dict(found) == pytest.approx(
            dict(enumerate((expected @ expected[0])[1:], 1)), abs=1e-5
        )


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("nodes", np.zeros(40, int), "labels must differ"),
        ("nodes", np.arange(39), "one row for each node"),
        ("context", np.zeros((40, 2)), "one row for each node"),
        ("isolated", np.zeros(41, bool), "one row for each node"),
        ("stability", np.zeros(3), "'stability' must have one value"),
        ("stability", np.zeros((40, 2)), "one-dimensional"),
        ("loss", np.zeros((2, 2)), "one-dimensional"),
        ("node_info", '{"lobe": ["a"]}', "'lobe' must have one value"),
        ("settings", "[1]", "settings must be a JSON object"),
    ],
)
def test_a_stored_file_that_contradicts_itself_is_refused(
    brain_embedding, tmp_path, name, value, message
):
    brain_embedding.save(tmp_path / "e.npz")
    with np.load(tmp_path / "e.npz") as stored:
        arrays = dict(stored) | {name: value}
    np.savez(tmp_path / "e.npz", **arrays)
    with pytest.raises(ValueError, match=f"cannot open .*{message}"):
        wv.load(tmp_path / "e.npz")


def test_negative_coordinates_are_written_as_numbers(tmp_path):
    cells = ["-40.9", "-3", "-3+1", "'-3"]
    write_table(tmp_path / "t.csv", {"x": cells})
    written = (tmp_path / "t.csv").read_text(encoding="utf-8-sig").replace('"', "").split()[1:]
    assert written == ["-40.9", "-3", "'-3+1", "''-3"]
    assert [as_typed(cell) for cell in written] == cells and as_typed("'-3") == "-3"

import hashlib
import http.server
import threading
from functools import partial

import numpy as np
import pandas as pd
import pytest
import walkvec as wv
from reference import neighbour_agreement, planted, python

GRAPH, GROUP = planted()


def test_importing_loads_numpy_and_nothing_heavier():
    code = """
        import sys, numpy
        old = {*sys.modules}
        import walkvec
        print(*{name.split('.')[0] for name in {*sys.modules} - old} - sys.stdlib_module_names)
    """
    assert set(python(code).split()) <= {"walkvec", "numpy"}


def test_the_command_starts_without_the_large_libraries():
    loaded = python("import sys, walkvec.cli; print(*sys.modules)").split()
    assert not {"scipy", "pandas", "sklearn", "pyarrow", "matplotlib", "joblib"} & {*loaded}


def test_a_missing_extra_gives_the_install_command():
    code = """
        import sys; sys.modules["sklearn"] = None
        try: import walkvec.sklearn
        except ImportError as error: print(error)
    """
    assert 'pip install ".[sklearn]"' in python(code)


def test_gensim_as_the_trainer():
    pytest.importorskip("gensim")
    options = {"trainer": "gensim", "dimensions": 8, "window": 3, "seed": 1}
    cbow, again, skip_gram = (
        wv.embed(GRAPH, gensim_options={"sg": sg}, **options) for sg in (0, 0, 1)
    )
    assert neighbour_agreement(cbow, GROUP) > 0.95
    assert np.array_equal(cbow.vectors, again.vectors) and not np.allclose(
        cbow.vectors, skip_gram.vectors
    )
    with pytest.raises(ValueError, match="pass dimensions instead"):
        wv.embed(GRAPH, gensim_options={"vector_size": 3}, **options)


def test_the_corpus_restarts_and_feeds_word2vec():
    graph = wv.Graph.from_edges(["a b", "c"], ["c", "d"], directed=True)
    corpus = wv.gensim.WalkCorpus(graph, num_walks=2, q=2)
    assert list(corpus) == list(corpus) and len(corpus) == 6
    assert sorted(corpus)[::2] == [["a b", "c", "d"], ["c", "d"], ["d"]]
    model = pytest.importorskip("gensim.models").Word2Vec(corpus, min_count=0, vector_size=2)
    assert model.wv.get_vecattr("d", "count") == 6


def test_node2vec_in_a_grid_search():
    pytest.importorskip("sklearn")
    from sklearn.base import clone
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import make_pipeline

    model = clone(wv.sklearn.Node2Vec(dimensions=8, seed=1))
    assert np.array_equal(
        model.fit_transform(GRAPH.to_numpy()), wv.embed(GRAPH, dimensions=8, seed=1).vectors
    )
    assert (
        np.corrcoef(model.transform(2 * GRAPH.to_numpy()).ravel(), model.transform(GRAPH).ravel())[
            0, 1
        ]
        > 0.99
    )
    pipeline = make_pipeline(wv.sklearn.Node2Vec(GRAPH, seed=1), LogisticRegression())
    search = GridSearchCV(pipeline, {"node2vec__dimensions": [1, 8]}, cv=3).fit(GRAPH.nodes, GROUP)
    assert search.best_params_ == {"node2vec__dimensions": 8} and search.best_score_ > 0.95


def test_connectome_embedding_in_a_grid_search():
    pytest.importorskip("sklearn")
    from sklearn.linear_model import RidgeClassifier
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import make_pipeline

    scans = np.array(
        [
            wv.datasets.synthetic_connectome(regions=16, modules=2, seed=s).to_numpy()
            for s in range(18)
        ]
    )
    scans[::2, :4, 8:12] = scans[::2, 8:12, :4] = 100
    model = wv.sklearn.ConnectomeEmbedding(num_walks=50, dimensions=6, weight_transform="sqrt")
    features = model.fit_transform(scans)
    assert (
        np.array_equal(model.transform(scans[3:5]), features[3:5])
        and len(model.get_feature_names_out()) == 96
    )
    options = {
        "num_walks": 50,
        "dimensions": 6,
        "seed": model.seed_,
        "options": {"transform": "sqrt"},
    }
    assert np.array_equal(wv.sklearn.ConnectomeEmbedding(**options).fit_transform(scans), features)
    pipeline = make_pipeline(model.set_params(seed=1), RidgeClassifier())
    assert (
        GridSearchCV(pipeline, {"connectomeembedding__p": [0.1, 1]}, cv=3)
        .fit(scans, np.arange(18) % 2)
        .best_score_
        > 0.9
    )


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A loopback server in place of the real one, with one example on it."""
    pytest.importorskip("pooch")
    (tmp_path / "site").mkdir()
    (tmp_path / "site/x.npz").write_bytes(b"example")
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(wv.datasets, "BASE_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setattr(
            wv.datasets, "FILES", {"x.npz": ("", hashlib.sha256(b"example").hexdigest())}
        )
        yield tmp_path / "site/x.npz"
        server.shutdown()


def test_examples_are_downloaded_once_and_checked(served, tmp_path):
    assert wv.datasets.fetch("x.npz", folder=tmp_path / "a").read_bytes() == b"example"
    served.write_bytes(b"tampered")
    assert wv.datasets.fetch("x.npz", folder=tmp_path / "a").read_bytes() == b"example"
    with pytest.raises(ValueError, match="SHA256"):
        wv.datasets.fetch("x.npz", folder=tmp_path / "b")
    served.unlink()
    with pytest.raises(OSError, match="WALKVEC_DATA"):
        wv.datasets.fetch("x.npz", folder=tmp_path / "c")


def test_the_checksums_are_those_of_the_real_files(data, monkeypatch):
    monkeypatch.setattr(wv.datasets, "optional", lambda *_: pytest.fail("it tried to download"))
    assert all(wv.datasets.fetch(name).resolve().is_relative_to(data) for name in wv.datasets.FILES)


def test_pandas_output_is_indexed_by_node():
    pytest.importorskip("sklearn")
    edges = pd.DataFrame({"source": [*"abcd"], "target": [*"bcda"]}, index=[9, 8, 7, 6])
    model = wv.sklearn.Node2Vec(dimensions=2, seed=1).set_output(transform="pandas")
    for table in (edges, edges[:3]):
        found = model.fit_transform(table)
        assert [*found.index] == [*"abcd"] and [*found.columns] == ["node2vec0", "node2vec1"]
    labels = pd.DataFrame({"node": [*"ca"]}, index=[5, 3])
    assert [*model.set_params(graph=edges).fit_transform(labels).index] == [5, 3]


def test_a_row_of_x_is_one_node():
    pytest.importorskip("sklearn")
    with pytest.raises(ValueError, match="one node a row"):
        wv.sklearn.Node2Vec(GRAPH, dimensions=2).fit_transform(np.array([[0, 1], [2, 3]]))
    grid = wv.Graph.from_edges([(0, 0), (0, 1)], [(0, 1), (1, 1)])
    assert wv.sklearn.Node2Vec(grid, dimensions=3).fit_transform(
        np.array([[0, 1], [1, 1]])
    ).shape == (2, 3)


def test_options_never_override_a_parameter():
    pytest.importorskip("sklearn")
    model = wv.sklearn.Node2Vec(dimensions=2, options={"q": 2})
    assert model.fit(GRAPH).embedding_.settings["q"] == 2
    with pytest.raises(ValueError, match="q is set both"):
        model.set_params(q=4).fit(GRAPH)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["of a graph", "of labels", "of scans"])
def test_scikit_learns_checks_pass_or_are_declared(name):
    checks = pytest.importorskip("sklearn.utils.estimator_checks")
    small = {"dimensions": 2, "num_walks": 2, "walk_length": 5, "seed": 1, "n_jobs": 1}
    model = {
        "of a graph": wv.sklearn.Node2Vec(**small),
        "of labels": wv.sklearn.Node2Vec([[0, 1], [1, 0]], **small),
        "of scans": wv.sklearn.ConnectomeEmbedding(**small),
    }[name]
    declared = wv.sklearn.expected_failed_checks(model)
    results = checks.check_estimator(model, expected_failed_checks=declared, on_fail=None)
    assert {
        own["check_name"]: own["exception"] for own in results if own["status"] == "failed"
    } == {}
    assert any(own["status"] == "passed" for own in results)

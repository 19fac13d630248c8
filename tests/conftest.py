import os
from pathlib import Path

import hypothesis
import pytest
import walkvec as wv

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("WALKVEC_DATA"):
        pytest.skip("WALKVEC_DATA does not name the folder of real data")
    return Path(os.environ["WALKVEC_DATA"]).resolve()


@pytest.fixture(scope="session")
def brain():
    return wv.datasets.synthetic_connectome(regions=40, modules=4)


@pytest.fixture(scope="session")
def brain_embedding(brain):
    return wv.embed(brain, preset="connectome", seed=1)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder, checks its status, and returns what it printed."""
    from walkvec.cli import run

    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, status=0):
        found = run(list(map(str, arguments)))
        printed = capsys.readouterr()
        assert found == status, printed.err
        return printed.out + printed.err

    return invoke


@pytest.fixture
def write(tmp_path):
    def written(contents, name="g.csv"):
        (tmp_path / name).write_bytes(
            contents if isinstance(contents, bytes) else contents.encode()
        )
        return tmp_path / name

    return written


@pytest.fixture
def read(write):
    """Reads a graph from its file's contents, and from those of a node table."""

    def graph(contents, name="g.csv", **options):
        if isinstance(options.get("nodes"), str):
            options["nodes"] = write(options["nodes"], "nodes.csv")
        return wv.read_graph(write(contents, name), **options)

    return graph

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import walkvec as wv
from reference import planted
from walkvec.cli import walkvec as command_group


@pytest.fixture
def network(tmp_path):
    graph, group = planted()
    edges = graph.edges()
    (tmp_path / "net.txt").write_text(
        "".join(f"g{a} g{b}\n" for a, b in zip(*edges[1:3], strict=True))
    )
    (tmp_path / "labels.txt").write_text(
        "".join(f"g{node} c{own}\n" for node, own in enumerate(group))
    )
    return wv.read_graph(tmp_path / "net.txt")


@pytest.mark.parametrize("name", command_group.commands)
def test_every_option_has_help(cli, name):
    assert all(
        option.help
        for option in command_group.commands[name].params
        if option.param_type_name == "option"
    )
    assert f"Usage: walkvec {name}" in cli(name, "--help")


def test_embed_matches_the_api_and_prints_its_settings(cli, network):
    printed = cli(
        "embed", "net.txt", "-o", "e.npz", "--preset", "connectome", "-q", 3, "--num-walks", 20
    )
    assert "120 nodes" in printed and "p=0.1, q=3" in printed
    expected = wv.embed(
        network,
        preset="connectome",
        q=3,
        num_walks=20,
        seed=int(re.search(r"seed=(\d+)", printed)[1]),
    )
    assert np.array_equal(wv.load("e.npz").vectors, expected.vectors)


def test_walk_streams_the_same_walks_to_both_formats(cli, tmp_path):
    (tmp_path / "g.txt").write_text("é b\nb c\nb é\nc d\n")
    for name in ("w.npy", "w.txt"):
        cli("walk", "g.txt", "-o", name, "--directed", "-q", 2, "--seed", 1, "--starts", "é,d")
    graph = wv.read_graph("g.txt", directed=True)
    expected = wv.random_walks(graph, q=2, seed=1, starts=["é", "d"])
    assert np.array_equal(np.load("w.npy"), expected)
    assert Path("w.txt").read_text("utf-8") == "".join(
        " ".join(graph.nodes[row[row >= 0]]) + "\n" for row in expected
    )
    assert cli("info", "g.txt", "--list-nodes").split() == graph.nodes.tolist()


def test_info(cli, tmp_path):
    (tmp_path / "g.csv").write_text("source,target,weight\na,b,2\nb,c,4\nd,d,1\n")
    facts = dict(
        re.findall(
            r"^(\w[\w ]*?)  +(.*)$", cli("info", "g.csv", "--directed", "-p", 2), re.MULTILINE
        )
    )
    assert (facts["isolated"], facts["sinks"], facts["weights"]) == (
        "1 ('d')",
        "1 ('c')",
        "1 to 4, median 2",
    )
    assert facts["components"].startswith("2,") and facts["sampler"].startswith("alias")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("embed none.csv -o e.npz", "none.csv: No such file"),
        ("embed three.csv -o e.npz", "--layout matrix or --layout edges"),
        ("embed three.csv -o missing/e.npz", "cannot write"),
        ("embed three.csv -o ./three.csv", "also an input"),
        ("embed three.csv -o e.pdf", "must end in"),
        ("embed three.csv -o e.npz --layout matrix -p 0", "p must be positive"),
        ("embed three.csv -o e.npz --layout matrix --method line --window 2", "does not apply"),
        (
            "walk three.csv -o w.npy --layout matrix --num-walks 2000000000 --walk-length 9999",
            "no room",
        ),
    ],
)
def test_a_failure_is_one_line_and_leaves_nothing(cli, tmp_path, arguments, message):
    (tmp_path / "three.csv").write_text("0,1,2\n1,0,3\n2,3,0\n")
    lines = [
        line
        for line in cli(*arguments.split(), status=1).splitlines()
        if not line.startswith("read ")
    ]
    assert len(lines) == 1 and message in lines[0]
    assert [path.name for path in tmp_path.iterdir()] == ["three.csv"]


def test_progress_shows_on_long_work_when_wanted(cli, network, monkeypatch):
    monkeypatch.setattr("walkvec._support.progress._DELAY_SECONDS", 0)
    assert "training:" in cli("embed", "net.txt", "-o", "e.npz", "--progress")
    assert "training:" not in cli("embed", "net.txt", "-o", "e.npz")


def test_demo(cli):
    pytest.importorskip("matplotlib")
    printed = cli("demo")
    assert "synthetic" in printed and int(re.search(r"own module for (\d+)%", printed)[1]) > 90
    assert Path("walkvec-demo.png").read_bytes().startswith(b"\x89PNG")


def test_the_network_commands(cli, network):
    pytest.importorskip("sklearn"), pytest.importorskip("matplotlib")
    cli("embed", "net.txt", "-o", "e.npz", "--dimensions", 8, "--seed", 1)
    saved = ["net.txt", "--embedding", "e.npz", "-o", "t.csv"]
    cli("evaluate", *saved, "--labels", "labels.txt")
    assert pd.read_csv("t.csv")["macro_f1"][0] > 0.95
    Path("sets.gmt").write_text("first\t\t" + "\t".join(f"g{node}" for node in range(12)))
    cli("evaluate", *saved, "--gene-sets", "sets.gmt")
    assert pd.read_csv("t.csv")["recall_at_25"][0] > 0.9
    cli("prioritize", *saved, "--known", "sets.gmt", "--top", 5)
    assert all(12 <= int(node[1:]) < 30 for node in pd.read_csv("t.csv")["node"])
    cli("predict-links", *saved, "--from", "g1", "--top", 3)
    assert pd.read_csv("t.csv")["source"].tolist() == ["g1"] * 3
    assert "common neighbours" in cli("evaluate", "net.txt", "--links", "--splits", 1)
    assert "never saw" in cli(
        "tune", "net.txt", "--labels", "labels.txt", "-p", "1,2", "-q", "1", "--plot", "t.png"
    )
    assert "does not apply" in cli("evaluate", *saved, "--links", status=2)


NASTY = "<script>document.title='run'</script>$x^$"


@pytest.fixture
def report(tmp_path, brain):
    pytest.importorskip("matplotlib")
    table = {"name": [NASTY, *brain.nodes[1:]], "network": [NASTY] * 20 + ["_b"] * 20}
    scans = [
        wv.datasets.synthetic_connectome(regions=40, modules=4, seed=s).to_numpy() for s in range(8)
    ]
    with pytest.warns(wv.WalkvecWarning, match="1 scan failed"):
        cohort = wv.embed_cohort(
            [*scans, np.eye(2)], subjects=[NASTY, *"abcdefg", NASTY + "!"], nodes=table, seed=1
        )
    tables = {
        "comparison": cohort.compare([NASTY, "b"] * 4 + ["b"]),
        "coupling": cohort.structure_function([*scans, scans[0]]),
    }
    wv.report.cohort_report(tmp_path / "r.html", cohort, title=NASTY, **tables)
    return tmp_path / "r.html"


def test_a_report_is_self_contained_escaped_and_gives_every_setting(report):
    page = report.read_text("utf-8")
    assert "<script" not in page and "&lt;script&gt;" in page
    assert all(source.startswith("data:") for source in re.findall(r'(?:src|href)="([^"]*)', page))
    assert all(
        f"{name}=" in page for name in ("p", "q", "num_walks", "window", "negative_samples", "seed")
    )


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_a_browser_runs_nothing_in_a_report(report, tmp_path):
    flags = [
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        f"--user-data-dir={tmp_path}/profile",
    ]
    page = subprocess.run(
        ["chromium", *flags, "--dump-dom", report.as_uri()],
        capture_output=True,
        text=True,
        timeout=120,
    ).stdout
    assert "<title>&lt;script&gt;" in page and page.count("<img ") == 8


def test_plots_take_and_return_axes(brain, brain_embedding):
    pytest.importorskip("matplotlib")
    axes = wv.plot.new_figure(9, 3).subplots(1, 3)
    assert wv.plot.matrix(brain_embedding, ax=axes[0]) is axes[0]
    order = np.argsort(brain.node_info["network"], kind="stable")
    np.testing.assert_allclose(
        axes[0].images[0].get_array(), brain_embedding.similarity()[np.ix_(order, order)], atol=1e-6
    )
    assert np.array_equal(
        wv.plot.loss(brain_embedding, ax=axes[1]).lines[0].get_ydata(), brain_embedding.loss
    )
    assert wv.plot.walk(brain, [0, 5, -1], ax=axes[2]).texts[-1].get_text() == brain.nodes[5]

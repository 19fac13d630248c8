import subprocess
import sys
import threading
import time

import numpy as np
import pandas as pd
import pytest
import walkvec as wv
from reference import quiet
from walkvec.cohort import list_scans, space

QUICK = {"num_walks": 40, "dimensions": 8, "seed": 1}


def person(seed, session=0, regions=16):
    own, noise = (
        wv.datasets.synthetic_connectome(regions=regions, modules=2, seed=s).to_numpy()
        for s in (seed, 1000 + 2 * seed + session)
    )
    return 5 * own + noise


@pytest.fixture(scope="module")
def matrices():
    return np.array([person(seed, session) for seed in range(6) for session in (0, 1)])


@pytest.fixture
def folder(tmp_path, matrices):
    (tmp_path / "scans").mkdir()
    for row, matrix in enumerate(matrices):
        np.savetxt(tmp_path / f"scans/sub-0{row // 2}_ses-{row % 2 + 1}_sc.csv", matrix, "%d", ",")
    return tmp_path / "scans"


def test_a_scan_depends_on_its_graph_the_reference_and_the_seed_alone(matrices, tmp_path):
    whole = wv.embed_cohort(matrices, n_jobs=1, **QUICK)
    assert whole.vectors.shape == (12, 16, 8) and whole.to_frame().shape == (12 * 16, 5 + 8)
    assert np.array_equal(
        wv.embed_cohort(matrices[::-1], n_jobs=3, **QUICK).vectors[::-1], whole.vectors
    )
    whole.reference.save(tmp_path / "reference.npz")
    later = wv.embed_cohort([matrices[7]], reference=tmp_path / "reference.npz", seed=1)
    assert np.array_equal(later.vectors[0], whole.vectors[7])
    expected = wv.embed(matrices.mean(axis=0).astype(np.float32), preset="connectome", **QUICK)
    assert np.array_equal(whole.reference.vectors, expected.vectors)


def test_the_reference_sees_only_the_training_subjects(matrices):
    people = np.repeat([*"abcdef"], 2)
    cohort = wv.embed_cohort(matrices, subjects=people, train=["a", "b"], **QUICK)
    assert np.array_equal(
        cohort.reference.vectors, wv.embed_cohort(matrices[:4], **QUICK).reference.vectors
    )
    assert cohort.ok.all()


def test_transforms_are_stored_with_the_reference_and_reach_the_baselines(matrices):
    first = wv.embed_cohort(matrices, transform="log1p", **QUICK)
    graphs = [wv.Graph(matrices[0], transform="log1p"), matrices[1]]
    later = wv.embed_cohort(graphs, reference=first.reference, seed=1)
    assert np.array_equal(later.vectors, first.vectors[:2])
    np.testing.assert_allclose(
        later.features("edges")[1], np.log1p(matrices[1])[np.triu_indices(16, 1)], 1e-6
    )
    for options in ({"transform": "sqrt"}, {"p": 3}):
        with pytest.raises(ValueError, match="the reference was made with"):
            wv.embed_cohort(matrices, reference=first.reference, **options)


def test_new_scans_may_list_the_regions_in_another_order(matrices):
    names = [*"abcdefghijklmnop"]
    first = wv.embed_cohort(matrices, nodes=names, **QUICK)
    later = wv.embed_cohort(matrices[:1, ::-1, ::-1], reference=first.reference, nodes=names[::-1])
    assert np.array_equal(later.vectors[0], first.vectors[0])


def test_every_way_to_name_the_scans(folder, matrices, tmp_path):
    expected = wv.embed_cohort(matrices, **QUICK).vectors
    files = sorted(folder.iterdir())
    rows = [f"scans/{file.name},p{row // 2},{row % 2}" for row, file in enumerate(files)]
    (tmp_path / "list.csv").write_text("\n".join(["Path,Subject,Session", *rows]))
    np.savez(
        tmp_path / "stack.npz", sc=matrices, subject=np.repeat([*"abcdef"], 2), scan=[1, 2] * 6
    )
    for source in (
        folder,
        files,
        f"{folder}/sub-{{subject}}_ses-{{session}}_*",
        tmp_path / "list.csv",
        tmp_path / "stack.npz",
    ):
        cohort = wv.embed_cohort(source, **QUICK)
        assert np.array_equal(cohort.vectors, expected)
        assert cohort.identify()["accuracy"].tolist() == [1, 1] and len({*cohort.subjects}) == 6


def test_patterns_with_folders(tmp_path):
    for site, subject in (("a", "s1"), ("b", "s2")):
        (tmp_path / site / subject).mkdir(parents=True)
        (tmp_path / site / subject / "DTI_CM.mat").touch()
    table = list_scans(tmp_path, pattern="{site}/{subject}/DTI_CM.mat")
    assert table[["site", "subject"]].to_numpy().tolist() == [["a", "s1"], ["b", "s2"]]


def test_phenotypes_join_by_id(folder, tmp_path):
    rows = [f"{row};{number};{20 + number},5" for row, number in enumerate([4, 3, 2, 1, 0, 0, 9])]
    (tmp_path / "p.csv").write_text("\n".join(["Our study", "row;Code;age", *rows]))
    with pytest.warns(wv.WalkvecWarning) as caught:
        table = list_scans(folder, phenotypes=tmp_path / "p.csv", id_column="code")
    assert (
        table["age"].tolist()[:10:2] == [20.5, 21.5, 22.5, 23.5, 24.5]
        and table["age"][10:].isna().all()
    )
    said = " ".join(str(warning.message) for warning in caught)
    assert "'sub-05_1'" in said and "'9'" in said and "disagree: 'row'" in said
    with pytest.raises(ValueError, match=r"id_column=.*'Code'"):
        list_scans(folder, phenotypes=tmp_path / "p.csv")


def test_phenotypes_may_be_all_text_or_have_gaps(folder, tmp_path):
    rows = [f"sub-0{number},pat,{age}" for number, age in enumerate(["old", "", 3, 4, 5, 6])]
    (tmp_path / "p.csv").write_text("\n".join(["participant_id,group,age", *rows]))
    assert list_scans(folder, phenotypes=tmp_path / "p.csv")["age"][:6:2].fillna("").tolist() == [
        "old",
        "",
        "3",
    ]


def test_mixtures_and_duplicates_are_errors(folder, matrices):
    lopsided = matrices[0] + np.eye(16, k=1)
    with pytest.raises(ValueError, match=r"mixes directed graphs \('2'\)"):
        wv.embed_cohort([*matrices[:2], lopsided], **QUICK)
    with pytest.raises(ValueError, match="same person and session"):
        list_scans(f"{folder}/sub-{{subject}}_ses-*_{{session}}.csv")
    (folder / "sub-00_ses-1_meanlength.csv").write_text("0,1\n1,0\n")
    with pytest.raises(ValueError, match=r"several kinds.*sc\.csv \(12\), meanlength"):
        list_scans(folder)


def test_a_region_missing_from_an_edge_list_is_isolated(tmp_path):
    for name, lines in (("sub-1", "0 1\n1 2\n2 3\n3 0\n"), ("sub-2", "0 1\n1 3\n")):
        (tmp_path / f"{name}.edgelist").write_text(lines)
    with pytest.warns(wv.WalkvecWarning) as caught:
        cohort = wv.embed_cohort(tmp_path, nodes=[*"abcd"], **QUICK)
    assert "('sub-2'): 1 region missing" in str(caught[0].message)
    assert cohort.nodes[cohort.isolated[1]].tolist() == ["c"] and not cohort.vectors[1, 2].any()
    with quiet():
        later = wv.embed_cohort([tmp_path / "sub-2.edgelist"], reference=cohort.reference, seed=1)
    assert np.array_equal(later.vectors[0], cohort.vectors[1])


def test_the_files_own_order_of_nodes_is_kept(tmp_path):
    nx = pytest.importorskip("networkx")
    for name in ("sub-1", "sub-2"):
        nx.write_graphml(nx.cycle_graph(["n2", "n10", "n1"]), tmp_path / f"{name}.graphml")
    assert wv.embed_cohort(tmp_path, **QUICK).nodes.tolist() == ["n2", "n10", "n1"]


def test_bad_scans_keep_their_rows_and_set_the_exit_status(cli, folder):
    (folder / "sub-01_ses-1_sc.csv").write_text("0,1,2,3\n1,0\n")
    np.savetxt(folder / "sub-02_ses-2_sc.csv", person(0, regions=10), "%d", ",")
    printed = cli("cohort", folder, "-o", "out", "--num-walks", 20, status=3)
    assert "failed: sub-01_1" in printed and "it has 10 nodes and the cohort 16" in printed
    cohort = wv.load_cohort("out/cohort.npz")
    assert list(cohort.failed) == ["sub-01_1", "sub-02_2"]
    assert np.isnan(cohort.features()).all(axis=1).tolist() == [row in (2, 5) for row in range(12)]


def test_finished_scans_are_reused_and_stale_ones_never(folder, tmp_path, monkeypatch):
    options = {"cache": tmp_path / "cache", "num_walks": 20}
    first, fits, run_method = wv.embed_cohort(folder, **options), [], space.Recipe.run
    monkeypatch.setattr(space.Recipe, "run", lambda *given: fits.append(1) or run_method(*given))

    def refitted(**changes):
        fits.clear()
        return wv.embed_cohort(folder, **options | changes), len(fits)

    next((tmp_path / "cache").glob("*.npz")).write_bytes(b"damaged")
    again, count = refitted()
    assert count == 1 and np.array_equal(again.vectors, first.vectors)
    np.savetxt(folder / "sub-00_ses-1_sc.csv", person(99), "%d", ",")
    assert refitted(reference=first.reference)[1] == 1
    assert [refitted(**changes)[1] for changes in ({}, {"window": 2}, {"seed": 5})] == [12, 12, 12]
    with pytest.raises(ValueError, match="has changed since"):
        first.features("edges")


def test_a_killed_run_resumes_to_the_same_result(folder, tmp_path):
    command = [
        sys.executable,
        "-m",
        "walkvec",
        "cohort",
        folder,
        "-o",
        tmp_path / "out",
        "-j",
        "1",
        "--num-walks",
        "20000",
    ]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while not list(tmp_path.glob("out/cache/*.npz")) and process.poll() is None:
            time.sleep(0.002)
        process.kill()
    assert not (tmp_path / "out/vectors.csv").exists()
    subprocess.run(command, check=True, capture_output=True)
    resumed = wv.load_cohort(tmp_path / "out/cohort.npz")
    assert np.array_equal(
        resumed.vectors,
        wv.embed_cohort(folder, num_walks=20_000, seed=resumed.settings["seed"]).vectors,
    )


@pytest.mark.filterwarnings("ignore")
def test_a_dask_cluster_that_loses_a_worker_gives_the_same_vectors(tmp_path):
    distributed, psutil = pytest.importorskip("distributed"), pytest.importorskip("psutil")
    matrices, options, killed = (
        [person(seed) for seed in range(32)],
        {"num_walks": 8000, "seed": 1},
        [],
    )
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:

        def kill_one():
            deadline = time.monotonic() + 60
            while len(done := list(tmp_path.glob("*.npz"))) < 3 and time.monotonic() < deadline:
                time.sleep(0.005)
            psutil.Process(next(iter(cluster.workers.values())).pid).kill()
            killed.append(len(done))

        killer = threading.Thread(target=kill_one)
        killer.start()
        remote = wv.embed_cohort(
            matrices, scheduler=cluster.scheduler_address, cache=tmp_path, **options
        )
        killer.join()
        assert cluster.scheduler.n_tasks >= 16
    assert 3 <= killed[0] < 32
    assert np.array_equal(remote.vectors, wv.embed_cohort(matrices, **options).vectors)


def test_worker_processes_give_the_same_vectors(matrices):
    from joblib import parallel_config

    with parallel_config(backend="loky"):
        spread = wv.embed_cohort(matrices, n_jobs=2, **QUICK)
    assert np.array_equal(spread.vectors, wv.embed_cohort(matrices, **QUICK).vectors)


def test_a_saved_cohort_needs_no_input_files(folder, tmp_path):
    phenotypes = pd.DataFrame(
        {"subject": range(6), "group": [*"ababab"], "age": [1.5, 2, 3, 4, None, 6]}
    )
    cohort = wv.embed_cohort(folder, phenotypes=phenotypes, repeats=2, **QUICK)
    cohort.save(tmp_path / "c.npz")
    expected = cohort.compare("group")
    folder.rename(tmp_path / "gone")
    loaded = wv.load_cohort(tmp_path / "c.npz")
    pd.testing.assert_frame_equal(loaded.compare("group"), expected)
    assert np.array_equal(loaded.stability, cohort.stability) and loaded.table["age"].equals(
        cohort.table["age"]
    )


def test_who_is_who_is_never_guessed(matrices):
    cohort = wv.embed_cohort(matrices, **QUICK)
    for analysis in (
        cohort.identify,
        lambda: cohort.compare([0, 1] * 6),
        lambda: cohort.predict([0, 1] * 6),
    ):
        with pytest.raises(ValueError, match="same person"):
            analysis()
    with pytest.raises(ValueError, match="differs between the scans of 0"):
        cohort.compare(["pre", "post"] * 6, people=np.arange(12) // 2)


def test_prediction_finds_a_real_effect_and_none_in_a_persons_twin_scans(monkeypatch):
    pytest.importorskip("sklearn")
    from walkvec.cohort import prediction

    matrices, people = (
        np.array([person(s, session) for s in range(24) for session in (0, 1)]),
        np.arange(48) // 2,
    )
    arbitrary = np.random.default_rng(0).permutation(24)[people] % 2
    matrices[people % 2 == 1] += 400 * (np.eye(16, k=5) + np.eye(16, k=-5))
    cohort = wv.embed_cohort(matrices, subjects=people, **QUICK)
    added, add = [], prediction.MeanGraph.add
    monkeypatch.setattr(
        prediction.MeanGraph, "add", lambda self, graph: added.append(1) or add(self, graph)
    )
    assert cohort.predict(people % 2, folds=4).loc["embedding", "balanced_accuracy"] > 0.9
    assert len(added) == 3 * 48  # each fold's reference leaves out that fold
    assert cohort.predict(arbitrary, folds=4)["balanced_accuracy"].max() < 0.7
    assert cohort.predict(people % 2 + people / 100, folds=4).loc["embedding", "r2"] > 0.6


def test_functional_files_pair_by_person_and_session(folder, matrices, tmp_path):
    cohort = wv.embed_cohort(folder, **QUICK)
    (tmp_path / "fc").mkdir()
    for row in range(1, 12):
        np.savetxt(
            tmp_path / f"fc/{row % 2 + 1}-{row // 2}.txt", cohort.embedding(row).similarity()
        )
    with pytest.warns(wv.WalkvecWarning, match="no functional data for 1 scan: 'sub-00_1'"):
        table = cohort.structure_function(f"{tmp_path}/fc/{{session}}-{{subject}}.txt")
    assert table.query("pairs == 'all'")["embedding"].tolist() == pytest.approx([1] * 11)
    assert cohort.structure_function(matrices).query("pairs == 'all'")[
        "raw_edges"
    ].tolist() == pytest.approx([1] * 12)


def test_swu4_identification(data):
    with quiet():
        table = wv.embed_cohort(data / "connectomes/swu4/swu4.npz", seed=1).identify()
    assert table.loc["embedding", "accuracy"] > 0.58
    assert table.loc["raw edges", "accuracy"] == pytest.approx(0.66, abs=0.005)


def test_the_mice_and_kki_take_one_command_each(cli, data):
    (
        pytest.importorskip("sklearn"),
        pytest.importorskip("matplotlib"),
        pytest.importorskip("networkx"),
    )
    mice, kki = data / "connectomes/mice", data / "connectomes/kki"
    printed = cli(
        "cohort",
        mice,
        "-o",
        "mice",
        "--phenotypes",
        mice / "participants.csv",
        "--by",
        "genotype",
        "--report",
        "mice.html",
        "--seed",
        1,
    )
    assert "B6: 8, BTBR: 8, CAST: 8, DBA2: 8" in printed
    assert (pd.read_csv("mice/comparison.csv")["p_corrected"] < 0.05).mean() > 0.9
    assert "0 of 332 regions differ by sex" in cli("compare", "mice", "--by", "sex")
    scans = [
        kki / "KKI2009_{subject}_{session}_*",
        "--phenotypes",
        kki / "kki42_subjectinformation.csv",
        "--id-column",
        "SubjectID",
    ]
    assert cli("cohort", *scans, "--dry-run").splitlines()[1].split()[1:] == ["113", "1", "1", "2"]
    cli("cohort", *scans, "-o", "kki", "--predict", "age", "--seed", 1)
    assert pd.read_csv("kki/identification.csv")["accuracy"].min() > 0.95
    assert pd.read_csv("kki/prediction.csv")["people"].tolist() == [21] * 3

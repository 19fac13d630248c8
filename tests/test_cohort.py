import subprocess
import sys
import threading
import time

import numpy as np
import pandas as pd
import pytest
import walkvec as wv
from reference import quiet
from scans import QUICK, noise, person
from walkvec.cohort import list_scans, space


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
    totals = matrices.sum(axis=(1, 2))
    mean = (matrices / totals[:, None, None]).mean(axis=0) * np.sort(totals)[5]
    np.testing.assert_allclose(whole.mean_graph().to_numpy(), mean, 1e-6)
    expected = wv.embed(whole.mean_graph(), preset="connectome", **QUICK)
    assert np.array_equal(whole.reference.vectors, expected.vectors)


def test_a_scan_on_a_larger_scale_counts_like_the_rest_and_is_named(matrices):
    scaled = matrices.copy()
    scaled[3] *= 2**20
    with pytest.warns(wv.WalkvecWarning, match=r"total weight of 1 scan \('3'\).*e\+0[56] times"):
        cohort = wv.embed_cohort(scaled, **QUICK)
    found, usual = (c.mean_graph().to_numpy() for c in (cohort, wv.embed_cohort(matrices, **QUICK)))
    np.testing.assert_allclose(found / found.sum(), usual / usual.sum(), 1e-6)
    assert cohort.table["total_weight"].tolist() == (scaled.sum(axis=(1, 2)) / 2).tolist()


def test_the_reference_sees_only_the_training_subjects(matrices):
    people = np.repeat([*"abcdef"], 2)
    cohort = wv.embed_cohort(matrices, subjects=people, train=["a", "b"], **QUICK)
    assert np.array_equal(
        cohort.reference.vectors, wv.embed_cohort(matrices[:4], **QUICK).reference.vectors
    )
    assert cohort.ok.all()
    mask = pd.Series([False] * 4 + [True] * 2, [*"fedcba"])
    by_label = wv.embed_cohort(matrices, subjects=people, train=mask, **QUICK)
    assert np.array_equal(by_label.vectors, cohort.vectors)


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

    def counted(recipe, graph, run):
        fits.extend([1] if run.start else [])  # a reference has no warm start
        return run_method(recipe, graph, run)

    monkeypatch.setattr(space.Recipe, "run", counted)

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


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("backend", ["loky", "multiprocessing"])
def test_worker_processes_give_the_same_results(matrices, backend, tmp_path):
    from joblib import parallel_config

    np.savez(tmp_path / "stack.npz", sc=matrices, subject=np.arange(12))
    alone = wv.embed_cohort(tmp_path / "stack.npz", n_jobs=1, **QUICK)
    with parallel_config(backend=backend):
        spread = wv.embed_cohort(tmp_path / "stack.npz", n_jobs=2, **QUICK)
        assert np.array_equal(spread.vectors, alone.vectors)
        pytest.importorskip("sklearn")
        predicted = spread.predict([0, 1] * 6, folds=2, n_jobs=2).predictions
    assert predicted.equals(alone.predict([0, 1] * 6, folds=2, n_jobs=1).predictions)


def test_a_saved_cohort_needs_no_input_files(folder, tmp_path):
    phenotypes = pd.DataFrame(
        {"subject": range(6), "group": [*"ababab"], "age": [1.5, 2, 3, 4, None, 6]}
    )
    cohort = wv.embed_cohort(folder, phenotypes=phenotypes, repeats=2, **QUICK)
    cohort.save(tmp_path / "c.npz")
    expected = cohort.compare("session", paired=True)
    folder.rename(tmp_path / "gone")
    loaded = wv.load_cohort(tmp_path / "c.npz")
    pd.testing.assert_frame_equal(loaded.compare("session", paired=True), expected)
    assert np.array_equal(loaded.stability, cohort.stability) and loaded.table["age"].equals(
        cohort.table["age"]
    )


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("vectors", lambda array: array[:-1], "vectors is float32 of shape"),
        ("context", lambda array: array[..., :3], "context is"),
        ("isolated", lambda array: array.astype(float), "isolated is"),
        ("vectors", lambda array: array * np.r_[np.nan, [1] * 11][:, None, None], "as failed"),
        ("ends/4", lambda array: array + 9, "edges of the scan 4"),
        ("weights/5", lambda array: array[1:], "edges of the scan 5"),
        ("about", lambda text: str(text).replace('"subject"', '"x"'), "no column 'subject'"),
        ("about", lambda text: str(text).replace('"11"', '"10"'), "repeats the scans '10'"),
        ("about", lambda text: str(text).replace(', "11"', "", 1), "same length"),
    ],
)
def test_a_stored_cohort_whose_parts_disagree_is_refused(matrices, tmp_path, name, change, message):
    wv.embed_cohort(matrices, **QUICK).save(tmp_path / "c.npz")
    with np.load(tmp_path / "c.npz") as stored:
        np.savez(tmp_path / "bad.npz", **dict(stored) | {name: change(stored[name])})
    with pytest.raises(ValueError, match=f"cannot open.*{message}"):
        wv.load_cohort(tmp_path / "bad.npz")


def test_values_for_scans_are_matched_by_label(matrices):
    ids = np.repeat([3, 1, 0, 2, 5, 4], 2)
    cohort = wv.embed_cohort(matrices, subjects=ids, **QUICK)
    by_subject = pd.Series(10 * np.arange(6)).rename_axis("subject")
    by_scan = dict(zip(cohort.table["scan"][::-1], 10 * ids[::-1], strict=True))
    bids = {f"sub-0{number}": 10 * number for number in range(6)}
    for values in (
        by_subject,
        pd.Series(10 * np.arange(6)),
        by_scan,
        bids,
        cohort.table["subject"] * 10,
    ):
        assert cohort.column(values).tolist() == (10 * ids).tolist()
    with pytest.raises(ValueError, match="could be the subjects or the rows"):
        cohort.column(pd.Series(range(12)))
    with pytest.raises(ValueError, match="none of its labels"):
        cohort.column({"x": 1})
    graphs, whose = dict(zip("xyz", matrices, strict=False)), pd.Series([3, 2, 1], [*"zyx"])
    named = wv.embed_cohort(graphs, subjects=whose, sessions=whose.to_dict(), **QUICK)
    assert named.table["scan"].tolist() == ["1_1", "2_2", "3_3"]
    lettered = wv.embed_cohort(matrices, subjects=[*"abcdefghijkl"], **QUICK)
    with pytest.warns(wv.WalkvecWarning, match="has no ids in its index"):
        assert lettered.column(pd.Series(range(12))[::-1]).tolist() == [*range(12)]


def test_the_rows_of_another_table_are_never_taken_for_numbered_subjects(matrices):
    cohort = wv.embed_cohort(matrices, subjects=range(1, 13), **QUICK)
    cohort.table["group"] = groups = [*"ab"] * 6
    part, column = cohort[:8], cohort.table["group"]
    for use in (
        lambda: part.column(column),
        lambda: part[column == "a"],
        lambda: cohort.column(column[2:]),
    ):
        with pytest.raises(ValueError, match="could be the subjects or the rows"):
            use()
    assert part.column(cohort.table.set_index("subject")["group"]).tolist() == groups[:8]


def harmonised_identification(seed, own):
    rng, people = np.random.default_rng(seed), np.arange(48) // 2
    sites = np.array([*"abcd"])[people % 4]
    shared = noise(rng, own, (24,))[people] * noise(rng, 0.3, (4,))[people % 4]
    scans = person(0) * shared * noise(rng, 0.1, (48,))
    cohort = wv.embed_cohort(scans, subjects=people, num_walks=400, seed=1, n_jobs=1)
    return cohort.harmonize(sites).identify()


def test_harmonising_neither_hides_nor_invents_who_is_who():
    assert (harmonised_identification(0, own=0.1)["accuracy"] >= 0.4).all()
    # One study's accuracy has a deviation of 0.04, and the mean of 16 has 0.01.
    null = sum(harmonised_identification(seed, own=0) for seed in range(16)) / 16
    assert (null["accuracy"] < null["chance"] + 0.02).all(), null
    assert (null["chance"] <= 1 / 11).all(), null


def test_finding_the_site_is_no_better_than_chance():
    rng, people = np.random.default_rng(0), np.arange(12) // 2
    sites = people % 2
    features = {"scans": 10 * rng.normal(size=(2, 50))[sites] + rng.normal(size=(12, 50))}
    assert wv.analysis.identification(features, people)["chance"].item() == pytest.approx(1 / 11)
    by_site = wv.analysis.identification(features, people, sites=sites)
    assert by_site["chance"].item() == pytest.approx(1 / 5)


def test_a_subset_keeps_each_scans_own_parts(folder, matrices, tmp_path):
    cohort = wv.embed_cohort(folder, **QUICK)
    names = ["sub-01_1", "sub-01_2", "sub-04_1", "sub-04_2"]
    mask = cohort.table["scan"].isin(names)
    by_person = {f"sub-0{number}": number in (4, 1) for number in range(6)[::-1]}
    for chosen in (mask, mask.tolist(), [2, 3, 8, 9], names, ["sub-04", "1"], by_person):
        part = cohort[chosen]
        assert part.table["scan"].tolist() == names
        assert np.array_equal(part.vectors, cohort.vectors[[2, 3, 8, 9]])
    part[::-1].save(tmp_path / "part.npz")
    assert np.array_equal(wv.load_cohort(tmp_path / "part.npz").graph(0).to_numpy(), matrices[9])
    for wrong, message in (
        ({"sub-01": True}, "no value for"),
        (["x"], "not in"),
        ([1, 1], "repeats"),
        (mask & False, "no embedded scan"),
    ):
        with pytest.raises(ValueError, match=message):
            cohort[wrong]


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
    assert table.loc["embedding", "accuracy"] > 0.8
    assert table.loc["raw edges", "accuracy"] > 0.8
    assert table.loc["raw edges", "unwhitened"] == pytest.approx(0.66, abs=0.005)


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

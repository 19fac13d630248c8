"""Inputs as the field's own tools write them, where a plausible wrong result is near."""

import numpy as np
import pandas as pd
import pytest
import walkvec as wv
from scipy.io import savemat
from walkvec import cepy
from walkvec.analysis.design import within_people
from walkvec.analysis.terms import Kinds
from walkvec.cli import run
from walkvec.methods.node_features import node_features
from walkvec.plot.places import coordinates

GENE2GO = """#tax_id\tGeneID\tGO_ID\tEvidence\tQualifier\tGO_term\tPubMed\tCategory
9606\t1\tGO:1\tIDA\tinvolved_in\tglycolysis\t12\tProcess
9606\t2\tGO:1\tIDA\tNOT involved_in\tglycolysis\t12\tProcess
9606\t3\tGO:0008150\tND\tinvolved_in\tbiological_process\t-\tProcess
9606\t4\tGO:2\tIEA\tenables\tbinding\t-\tFunction
"""


def test_gene2go_gives_terms_without_its_denials_and_unknowns(tmp_path):
    (path := tmp_path / "gene2go").write_text(GENE2GO)
    assert wv.io.read_labels(path) == {"1": ["GO:1"], "4": ["GO:2"]}
    assert wv.io.read_gene_sets(path) == {"GO:1": ["1"], "GO:2": ["4"]}


def test_cbioportals_two_columns_of_genes_are_no_features(tmp_path):
    (path := tmp_path / "x.txt").write_text("Hugo_Symbol\tEntrez_Gene_Id\tLiver\nTP53\t7157\t1.5\n")
    assert wv.io.read_features(path).to_dict() == {"Liver": {"TP53": 1.5}}


def test_the_mean_of_cepys_permutations_is_an_embedding():
    model = cepy.CE(permutations=4, num_walks=100, seed=1, verbosity=0)
    model.fit(wv.datasets.synthetic_connectome(regions=40).to_numpy())
    assert np.linalg.norm(model.weights.get_w_mean(), axis=1).min() > 0.8


def test_lps_coordinates_are_noticed():
    table = {"name": ["L_a", "L_b", "R_a", "R_b"], "y": [30, -30, 30, -30], "z": [0] * 4}
    ras, lps = (wv.Graph(1 - np.eye(4), nodes=table | {"x": [-x, -x, x, x]}) for x in (40, -40))
    assert coordinates(ras)[0, 0] == -40
    with pytest.warns(wv.WalkvecWarning, match="4 of 4 regions .* wrong hemisphere"):
        coordinates(lps)


def test_a_covariate_that_nearly_is_the_session_is_noticed():
    person, session = np.arange(24) // 2, np.arange(24) % 2
    age = 30.5 + person + session * np.random.default_rng(0).normal(1, 0.05, 24)
    kinds = Kinds((), ())
    tested = kinds.read(pd.Series(["pre", "post"] * 12, name="session"), person, "by")
    others = kinds.read_covariates([pd.Series(age, name="age")], person)
    with pytest.warns(wv.WalkvecWarning, match="little power"):
        within_people(tested, others, person, np.arange(12))


def test_a_new_indication_shows_a_known_contraindication():
    pytest.importorskip("sklearn")
    drugs, diseases = np.random.default_rng(0).integers(20, size=(2, 150))
    diseases = np.where((drugs == 0) & (diseases == 0), 1, diseases) + 100
    graph = wv.Graph.from_edges(
        [*drugs, 0], [*diseases, 100], edge_types=["treats"] * 150 + ["harms"]
    )
    fit = wv.embed(graph, dimensions=8, num_walks=2, seed=1)
    table = wv.evaluate.predict_links(graph, fit, edge_type="treats", nodes=[0]).set_index("target")
    assert table["known_relations"][lambda own: own != ""].to_dict() == {100: "harms"}


def test_a_second_file_for_one_option_is_refused(capsys):
    assert run(["cohort", "scans", "--phenotypes", "a.tsv", "--phenotypes", "b.tsv"]) == 2
    assert "takes one file" in capsys.readouterr().err


def test_ctds_header_is_found_above_an_empty_comment(tmp_path):
    rows = "".join(f"Drug{n}\tC{n}\tdisease {n % 2}\ttherapeutic\n" for n in range(5))
    head = "# Fields:\n# ChemicalName\tChemicalID\tDiseaseName\tDirectEvidence\n#\n"
    (path := tmp_path / "CTD.tsv").write_text(head + rows)
    graph = wv.read_graph(path, source="ChemicalName", target="DiseaseName")
    assert graph.n_edges == 5 and "Drug0" in graph.nodes
    with pytest.raises(ValueError, match="it has the columns 'ChemicalName'"):
        wv.read_graph(path)


def test_drkgs_prefixes_are_node_types_unless_a_table_says_otherwise(tmp_path):
    rows = "".join(f"Compound::DB{n}\tGNBR::B\tGene::{n % 2}\n" for n in range(6))
    (path := tmp_path / "drkg.tsv").write_text(rows)
    graph = wv.read_graph(path, edge_types=1)
    assert list(graph.node_types) == ["Compound"] * 6 + ["Gene"] * 2
    for column in ("type", "kind"):
        table = {"id": graph.nodes, column: ["drug"] * 6 + ["protein"] * 2}
        assert {*wv.read_graph(path, edge_types=1, nodes=table).node_types} == {"drug", "protein"}
    fusions = pd.DataFrame({"source": ["BCR::ABL1"], "relation": "x", "target": ["EML4::ALK"]})
    assert wv.Graph(fusions).node_types is None


GCT = """#1.2
5\t2
Name\tDescription\tLiver\tBrain - Cortex
ENSG1.5\tTP53\t1.5\t2
ENSG1.5_PAR_Y\tTP53\t0\t0
ENSG2.1\tY_RNA\t0\t0
ENSG3.1\tY_RNA\t0\t1
ENSG4.2\tMYC\t3\t4
"""


@pytest.mark.parametrize("genes", [["MYC", "TP53"], ["ENSG4.2", "ENSG1.5"], ["ENSG4", "ENSG1"]])
def test_gtex_is_matched_by_the_column_that_has_the_graphs_nodes(tmp_path, genes):
    (path := tmp_path / "median_tpm.gct").write_text(GCT)
    graph = wv.Graph([[0, 1], [1, 0]], nodes=genes)
    assert node_features(graph, path).values.tolist() == [[3, 4], [1.5, 2]]
    table = wv.io.read_features(path, graph=graph)
    assert table.loc[genes[0]].to_dict() == {"Liver": 3, "Brain - Cortex": 4}
    path.write_text(GCT[: GCT.index("ENSG4")])
    with pytest.raises(ValueError, match="4 rows, not the number on line 2"):
        wv.io.read_features(path)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_features_may_be_true_and_false(tmp_path, suffix):
    table = pd.DataFrame({"gene": ["a", "b", "c"], "kinase": [True, False, True], "x": [1.5, 2, 3]})
    getattr(table, f"to_{suffix}")(path := tmp_path / f"f.{suffix}", index=False)
    found = node_features(wv.Graph.from_edges(["b"], ["a"]), path)
    assert found.values.tolist() == [[1, 1.5], [0, 2]] and found.names == ["kinase", "x"]


SAVERS = {
    "in memory": lambda table, _: table,
    "csv": lambda table, folder: table.to_csv(folder / "f.csv") or folder / "f.csv",
    "reset": lambda table, folder: SAVERS["bare csv"](table.reset_index(), folder),
    "bare csv": lambda table, folder: (
        table.to_csv(folder / "f.csv", index=False) or folder / "f.csv"
    ),
    "parquet": lambda table, folder: table.to_parquet(folder / "f.pq") or folder / "f.pq",
}


@pytest.mark.parametrize("saver", SAVERS)
@pytest.mark.parametrize("column", ["node", "paper_id", "PaperID", "paper"])
def test_row_numbers_never_stand_in_for_a_column_of_ids(tmp_path, saver, column):
    graph = wv.Graph.from_edges([0, 1], [1, 2])
    table = pd.DataFrame({column: [2, 0, 1], "lipid": [20, 0, 10.5], "tax_id": 9606})
    given = SAVERS[saver](table.iloc[:, : 2 if column == "paper" else 3], tmp_path)
    if column == "paper" and saver != "bare csv":
        with pytest.raises(ValueError, match="row numbers or the column 'paper'"):
            node_features(graph, given)
    else:
        assert node_features(graph, given).values.tolist() == [[0], [10.5], [20]]


def test_two_columns_with_the_nodes_in_different_orders_are_refused():
    table = pd.DataFrame({"id": [0, 1, 2], "node": [2, 0, 1], "x": 1.0})
    with pytest.raises(ValueError, match="'id' and 'node' both hold the nodes"):
        node_features(wv.Graph.from_edges([0, 1], [1, 2]), table)


def test_biomarts_columns_of_ids_are_no_features(tmp_path):
    header = "Gene stable ID,Gene name,NCBI gene (formerly Entrezgene) ID,HGNC,Gene % GC content"
    (path := tmp_path / "mart.csv").write_text(f"{header}\nENSG1,A,7,70,41.5\nENSG2,B,8,80,50\n")
    assert node_features(wv.Graph.from_edges(["A"], ["B"]), path).values.tolist() == [[41.5], [50]]


def test_qsirecons_region_ids_follow_the_chosen_atlas(tmp_path):
    arrays = {"atlas_A_count_connectivity": 1 - np.eye(3), "atlas_A_region_ids": [30.0, 10, 20]}
    arrays |= {"atlas_B_count_connectivity": 1 - np.eye(3), "atlas_B_region_ids": [1, 2, 3]}
    savemat(path := tmp_path / "connectivity.mat", arrays)
    assert wv.read_graph(path, key="atlas_A_count_connectivity").node_info["id"] == [30, 10, 20]


def test_bids_sessions_are_joined_beside_the_participants(tmp_path):
    (tmp_path / "participants.tsv").write_text("participant_id\tage\nsub-01\t20\nsub-02\t30\n")
    for person, first in (("sub-01", "pre"), ("sub-02", "post")):
        (folder := tmp_path / person).mkdir()
        rows = [
            f"ses-{s}\t{'drug' if s == first else 'placebo'}\t{len(s)}" for s in ("post", "pre")
        ]
        header = ("session_id" if first == "pre" else "Session ID") + "\tarm\tage"
        (folder / f"{person}_sessions.tsv").write_text("\n".join([header, *rows]))
        for session in ("pre", "post"):
            np.savetxt(folder / f"{person}_ses-{session}_sc.csv", 1 - np.eye(5), delimiter=",")
    with pytest.warns(UserWarning, match="here as session_age"):
        table = wv.embed_cohort(tmp_path, phenotypes=tmp_path / "participants.tsv", seed=1).table
    assert table[["session", "arm", "age", "session_age"]].to_numpy().tolist() == [
        ["post", "placebo", 20, 4],
        ["pre", "drug", 20, 3],
        ["post", "drug", 30, 4],
        ["pre", "placebo", 30, 3],
    ]


def test_ignored_weights_stay_ignored_in_a_shared_space():
    scans = [wv.datasets.synthetic_connectome(regions=20, seed=n).to_numpy() for n in range(3)]
    cohort = wv.embed_cohort(scans, weight=None, seed=1)
    again = wv.embed_cohort(scans, reference=cohort.reference, seed=1)
    assert np.array_equal(again.vectors, cohort.vectors)
    embedding = wv.embed(wv.Graph(scans[0][:15, :15], weight=None), seed=1)
    bare = wv.extend(embedding, scans[0] > 0, seed=1)
    assert np.array_equal(wv.extend(embedding, scans[0], seed=1).vectors, bare.vectors)
    with pytest.raises(ValueError, match="weight=None"):
        wv.extend(embedding, wv.Graph(scans[0]))
    reference = wv.embed_cohort(scans, seed=1).reference
    with pytest.raises(ValueError, match="made with weights"):
        wv.embed_cohort(scans, reference=reference, weight=None)
    with pytest.raises(ValueError, match="had weights"):
        wv.extend(wv.embed(scans[0][:15, :15], seed=1), wv.Graph(scans[0], weight=None))


def test_a_paired_figure_leaves_out_a_person_with_one_session():
    scans = [wv.datasets.synthetic_connectome(regions=20, seed=n) for n in range(15)]
    naming = {"subjects": np.arange(15) // 2, "sessions": (["a", "b"] * 8)[:15]}
    cohort = wv.embed_cohort(scans, **naming, seed=1)
    with pytest.warns(UserWarning):
        table = cohort.compare("session", paired=True, permutations=99)
    assert table.attrs["groups"] == {"a": 7, "b": 7} and len(table.attrs["scans"]) == 14

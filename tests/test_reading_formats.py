"""Formats that announce themselves, the limits on files, and the wording of faults."""

import bz2
import gzip
import lzma
import threading
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import walkvec as wv
from reference import edge_set, quiet, random_weights
from scipy import io
from walkvec.cohort import list_scans
from walkvec.io import arrays, formats, read_genes


def test_every_function_in_the_registry_exists_and_no_suffix_has_two_formats():
    for form in formats.FORMATS:
        assert all(callable(form.reader(kind)) for kind in form.reads)
        assert all(callable(form.writer(kind)) for kind in form.writes)
    suffixes = " ".join(form.suffixes for form in formats.FORMATS).split()
    assert len(suffixes) == len(set(suffixes))


def test_a_new_format_needs_only_an_entry(monkeypatch, write, tmp_path):
    added = replace(formats.TEXT, suffixes=".ours", layout="adjacency")
    monkeypatch.setattr(formats, "FORMATS", (*formats.FORMATS, added))
    for person in (1, 2):
        write("a b c\nb c\n", f"sub-{person}.ours")
    assert [wv.read_graph(file).n_edges for file in list_scans(tmp_path)["file"]] == [3, 3]


@pytest.mark.parametrize(
    ("contents", "name", "said"),
    [
        ("digraph G {\na -> b\n}\n", "g.dot", "Graphviz"),
        ("strict graph {\na -- b\n}\n", "g.txt", "Graphviz"),
        ('{"nodes": [],\n"links": []}', "g.txt", "JSON"),
        ("<!DOCTYPE html>\n<p>Not found</p>\n", "g.csv", "HTML"),
        ("dl n=2\nformat = edgelist1\ndata:\n1 2\n", "g.dat", "UCINET"),
        ("nodedef>name\na\nedgedef>node1,node2\na,a\n", "g.csv", "GDF"),
        ("c x\np edge 2 1\ne 1 2\n", "g.txt", "DIMACS"),
        ("<a> <b> <c> .\n", "g.nt", "RDF"),
        ("one\t\ta\ntwo\t\tb\n", "g.gmt", "GMT"),
        ("!gaf-version: 2.2\na\tb\n", "g.txt", "GAF"),
        ("1 2\n0 0.5 0.5\n", "g.emb", "word2vec"),
        ("2 1\n2\n1\n", "g.metis", "METIS"),
        (gzip.compress(b"1 2\n"), "g.txt", "archive"),
        ("1 2\n2 3\n", "g.net", 'Pajek.*layout="edges"'),
        ("1 2 3\n2 3 1\n", "g.dot", 'FSL.*layout="edges"'),
    ],
)
def test_other_formats_never_fall_through_to_text(read, contents, name, said):
    with pytest.raises(ValueError, match=said):
        read(contents, name)


def test_side_tables_name_other_formats_too(write):
    with pytest.raises(ValueError, match="JSON, which is not read as a table"):
        read_genes(write('{"genes":\n["TP53"]}', "genes.txt"))


@pytest.mark.parametrize("writer", ["write_graphml", "write_gml", "write_gexf", "write_pajek"])
@pytest.mark.parametrize("directed", [False, True])
def test_graph_formats_are_known_by_their_first_bytes(tmp_path, writer, directed):
    nx = pytest.importorskip("networkx")
    weights = random_weights(1, 6, directed=directed)
    names = [f"left {letter}" for letter in "fbdace"]
    truth = nx.from_numpy_array(weights, create_using=nx.DiGraph if directed else nx.Graph)
    getattr(nx, writer)(nx.relabel_nodes(truth, dict(enumerate(names))), tmp_path / "g.txt")
    graph = wv.read_graph(tmp_path / "g.txt")
    assert graph.nodes.tolist() == names and graph.directed == directed
    assert np.allclose(graph.to_numpy(), weights)


@pytest.mark.parametrize(
    ("sections", "edges"),
    [
        ("*Arcs\n*Edges\n1 2 2.5 c Blue\n", {("a b", "c", 2.5), ("c", "a b", 2.5)}),
        ("*Arcs\n1 3\n*Edges\n1 2\n", {("a b", "3", 1), ("a b", "c", 1), ("c", "a b", 1)}),
        ("*Arcslist\n1 2 3\n", {("a b", "c", 1), ("a b", "3", 1)}),
        ("*Matrix\n0 2 0\n0 0 0\n1 0 0\n", {("a b", "c", 2), ("3", "a b", 1)}),
    ],
)
def test_pajeks_sections(read, sections, edges):
    graph = read(f'% note\n*Network x\n*Vertices 3\n1 "a b" 0.1 0.2\n2 "c"\n{sections}', "g.net")
    assert edge_set(graph) == edges and graph.node_info["x"] == [0.1, None, None]
    with pytest.raises(ValueError, match="line 3: '4' is not a vertex from 1 to 3"):
        read("*Vertices 3\n*Arcs\n1 4\n", "g.net")


def test_gephis_gexf(read):
    pytest.importorskip("networkx")
    graph = read(
        '<gexf xmlns="http://gexf.net/1.3" xmlns:viz="http://gexf.net/1.3/viz" version="1.3">'
        '<graph defaultedgetype="directed"><nodes><node id="0" label="b">'
        '<viz:position x="1" y="2" z="3"/></node><node id="1" label="a"/></nodes>'
        '<edges><edge source="0" target="1" weight="2" kind="binds"/></edges></graph></gexf>',
        "g.gexf",
    )
    assert edge_set(graph) == {("b", "a", 2)} and graph.node_info["y"] == [2, None]


def test_fsls_square_matrix(read):
    assert read("1  2  5\n2  1  5\n3  3  0\n", "fdt_matrix1.dot").to_numpy()[:, 1].tolist() == [
        5,
        0,
        0,
    ]
    assert read("1 2\n2 3\n3 4\n", "g.net", layout="edges").n_edges == 3


def test_conn_stacks_with_further_targets(tmp_path):
    z = np.random.default_rng(0).uniform(0.1, 1, (3, 4, 2))
    z[range(3), range(3)] = np.nan
    xyz = np.empty(4, object)
    xyz[:] = [np.array([n, 0.5, -n]) for n in range(4)]
    names = {"names": np.array([*"abc"], object), "names2": np.array([*"abcd"], object)}
    io.savemat(tmp_path / "resultsROI.mat", {"Z": z, "xyz": xyz, "SE": np.ones((2, 3))} | names)
    graph = wv.read_graph(tmp_path / "resultsROI.mat", index=1, directed=True)
    assert graph.nodes.tolist() == [*"abc"] and graph.node_info["z"] == [0, -1, -2]
    assert np.array_equal(graph.to_numpy(), np.nan_to_num(z[:, :3, 1]))


def test_node_attributes_beside_a_matrix(tmp_path):
    coordinates = np.arange(12.0).reshape(4, 3)
    beside = {"labels": np.array([*"abcd"], object), "coor": coordinates, "hemi": [*"LLRR"]}
    io.savemat(tmp_path / "g.mat", {"sc": np.ones((4, 4))} | beside)
    info = wv.read_graph(tmp_path / "g.mat").node_info
    assert info["hemisphere"] == [*"LLRR"] and info["y"] == coordinates[:, 1].tolist()


def test_gaps_that_have_no_known_reason_are_still_refused():
    for fault in (np.s_[0, 0], np.s_[1]):
        matrix = np.ones((4, 4))
        matrix[fault] = np.nan
        with pytest.raises(ValueError, match="NaN weight"):
            wv.Graph(matrix)
    matrix[:, 1], matrix[range(4), range(4)] = np.nan, 1
    with pytest.warns(wv.WalkvecWarning, match="isolated: 'b'"):
        assert wv.Graph(pd.DataFrame(matrix, [*"abcd"], [*"abcd"])).degrees.tolist() == [3, 0, 3, 3]


def write_bomb(path):
    zeros = np.zeros((1500, 1500), np.uint8)
    if path.suffix == ".npz":
        np.savez_compressed(path, a=zeros)
    elif path.name == "v5.mat":
        io.savemat(path, {"study": {"a": zeros}}, do_compression=True)
    elif path.suffix == ".mat":
        with pytest.importorskip("h5py").File(path, "w", userblock_size=512) as file:
            file.create_dataset("a", (3000, 3000), np.uint8, compression="gzip")
        with path.open("r+b") as file:
            file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    elif path.suffix == ".xlsx":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("xl/sharedStrings.xml", zeros.tobytes())
    else:
        module = {".gz": gzip, ".bz2": bz2, ".xz": lzma}[path.suffix]
        path.write_bytes(module.compress(b"1 2\n" * 500_000))


@pytest.mark.parametrize(
    "name", ["g.gz", "g.csv.bz2", "g.graphml.xz", "g.npz", "g.xlsx", "v5.mat", "v73.mat"]
)
def test_compressed_files_expand_only_to_the_limit(tmp_path, monkeypatch, name):
    if "graphml" in name:
        pytest.importorskip("networkx")
    write_bomb(tmp_path / name)
    monkeypatch.setattr("walkvec.io.access.MAX_EXPANDED_BYTES", 10**6)
    with pytest.raises(wv.TooLargeError, match="expands past the limit of 1 MB and 100 times"):
        wv.read_graph(tmp_path / name)


@pytest.mark.parametrize("error", [KeyError, IndexError, MemoryError])
def test_our_own_faults_are_not_blamed_on_the_file(read, monkeypatch, error):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr("walkvec.io.node_numbers.edge_list", fail)
    with pytest.raises(error) as caught:
        read("a,b\nb,c\n")
    assert "damaged" not in str(caught.value)


def test_one_job_is_one_thread(read, cli, tmp_path, monkeypatch):
    from pyarrow import csv, parquet

    calls = []

    def watch(owner, name, threaded):
        original = getattr(owner, name)

        def watched(*arguments, **options):
            calls.append((threading.get_ident(), threaded(arguments, options)))
            return original(*arguments, **options)

        monkeypatch.setattr(owner, name, watched)

    watch(csv, "read_csv", lambda arguments, _: arguments[1].use_threads)
    watch(parquet.ParquetFile, "read", lambda _, options: options["use_threads"])
    monkeypatch.setattr("walkvec.io.text.PIECE", 500)
    ends = pd.DataFrame({"source": range(300), "target": range(1, 301)})
    read(ends.to_parquet(), "g.parquet", n_jobs=1)
    read(ends.to_csv(index=False), n_jobs=1)
    cli("walk", "g.csv", "-o", "w.npy", "-j", 1)
    wv.embed_cohort({"a": "g.csv", "b": "g.csv"}, num_walks=1, dimensions=2, n_jobs=1)
    assert len(calls) > 20 and set(calls) == {(threading.get_ident(), False)}


def test_a_stack_is_loaded_once(tmp_path, monkeypatch):
    np.savez(tmp_path / "s.npz", sc=np.ones((2, 3, 3)), subject=["x", "y"])
    loads, npz = [], arrays.npz
    monkeypatch.setattr(arrays, "npz", lambda path: loads.append(path) or npz(path))
    assert list_scans(tmp_path / "s.npz")["subject"].tolist() == ["x", "y"] and len(loads) == 1


def test_messages_stay_short_and_give_the_nearest_names(read):
    wide = ",".join(f"column_{'x' * 70}_{n}" for n in range(500))
    for contents, options in (
        (f"{wide}\n{wide}\n", {"source": "a"}),
        ("a," + "b" * 10**5 + ",x\n", {}),
    ):
        with pytest.raises(ValueError) as caught, quiet():
            read(contents, **options)
        assert len(str(caught.value)) < 800
    genes = [f"GENE{number}" for number in range(50_000)]
    graph = wv.Graph.from_edges(genes, ["TP53"] * len(genes))
    with pytest.raises(ValueError, match=r"no such node: 'tp35'; the nearest nodes are 'TP53'$"):
        graph.index("tp35")
    with pytest.raises(TypeError, match="the nearest options are 'directed'"):
        read("a,b\n", direted=True)


def test_a_banner_of_comment_marks_is_no_burden_on_the_signatures(read):
    assert read("# " * 500 + "\n" + "% " * 500 + "\n1 2\n2 3\n3 4\n").n_edges == 3

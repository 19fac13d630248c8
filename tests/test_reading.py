import gzip
import warnings
import zipfile

import numpy as np
import pandas as pd
import pytest
import walkvec as wv
from hypothesis import given
from hypothesis import strategies as st
from reference import edge_set, quiet, random_weights
from scipy import io, sparse

MATRIX = [
    ["0", "1.5", "0", "2"],
    ["1.5", "0", "3", "0"],
    ["0", "3", "0", "0"],
    ["2", "0", "0", "0"],
]
NAMES = ["NA", "007", "1e5", "é"]
EDGES = [["NA", "007", "1.5"], ["007", "1e5", "3"], ["é", "NA", "2"]]
TABLES = {
    "matrix": MATRIX,
    "header": [["a", "b", "c", "d"], *MATRIX],
    "first column": [[name, *row] for name, row in zip(["a", "b", "c", "d"], MATRIX, strict=True)],
    "both": [["", *NAMES], *([name, *row] for name, row in zip(NAMES, MATRIX, strict=True))],
    "corner": [["Node", *NAMES], *([name, *row] for name, row in zip(NAMES, MATRIX, strict=True))],
    "edges": EDGES,
    "edges with header": [["Source", "Target", "Weight"], *EDGES],
    "numbered edges": [["0", "1", "1.5"], ["1", "2", "3"], ["3", "0", "2"], ["0", "3", "2"]],
}


def text(rows, delimiter=",", end="\n"):
    return "".join(delimiter.join(row) + end for row in rows)


STYLES = {
    "plain": text,
    "tabs": lambda rows: text(rows, "\t"),
    "spaces": lambda rows: text(rows, "  ", "  \n"),
    "comma and space": lambda rows: text(rows, ", "),
    "BOM and CRLF": lambda rows: "\ufeff" + text(rows, end="\r\n"),
    "bare CR": lambda rows: text(rows, end="\r"),
    "no last line end": lambda rows: text(rows).rstrip(),
    "decimal commas": lambda rows: text(rows, ";").replace(".", ","),
    "decimal commas and tabs": lambda rows: text(rows, "\t").replace(".", ","),
    "blank lines": lambda rows: "\n" + text(rows, end="\n\n"),
    "blank rows": lambda rows: text(
        [rows[0], [""] * len(rows[-1]), *rows[1:], [""] * len(rows[-1])]
    ),
    "trailing separators": lambda rows: text(rows, end=",\n"),
    "trailing tabs": lambda rows: text(rows, "\t", "\t\n"),
    "quotes": lambda rows: text([[f'"{cell}"' for cell in row] for row in rows]),
    "comments": lambda rows: "# made by hand, twice\n" + text(rows) + "# the end\n",
    "title": lambda rows: "Connections of the left hemisphere\n\n" + text(rows),
    "padded title": lambda rows: text([["My study", *[""] * (len(rows[-1]) - 1)], *rows]),
}


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("table", TABLES)
def test_a_table_is_the_same_however_it_was_saved(read, table, style):
    names = {
        "matrix": range(4),
        "numbered edges": range(4),
        "header": "abcd",
        "first column": "abcd",
    }
    expected = wv.Graph(np.array(MATRIX, float), nodes=list(names.get(table, NAMES)))
    assert edge_set(read(STYLES[style](TABLES[table]))) == edge_set(expected)


@pytest.mark.parametrize("table", ["matrix", "header", "both"])
def test_empty_cells_are_absent_edges(read, table):
    emptied = [["" if cell == "0" else cell for cell in row] for row in TABLES[table]]
    assert edge_set(read(text(emptied))) == edge_set(read(text(TABLES[table])))


@pytest.mark.parametrize(
    ("contents", "name", "edges"),
    [
        ("1 2 3\n3 2 4 5\n9\n", "g.sif", {(1, 3, 1), (3, 4, 1), (3, 5, 1)}),
        ("a b\tpp\tc d\n", "g.sif", {("a b", "c d", 1)}),
        ("id,source,target\n0,a,b\n1,b,c\n", "g.csv", {("a", "b", 1), ("b", "c", 1)}),
        (",0,1\n0,5,6\n1,6,7\n2,7,5\n", "g.csv", {(5, 6, 1), (6, 7, 1), (5, 7, 1)}),
        ("id,u,v\n1,5,6\n2,6,7\n3,7,5\n4,5,6\n", "g.csv", {(5, 6, 1), (6, 7, 1), (5, 7, 1)}),
        (",A,B\nA,NA,2\nB,2,NA\n", "g.csv", {("A", "B", 2)}),
        (",A,B\nA,FALSE,True\nB,TRUE,False\n", "g.csv", {("A", "B", 1)}),
        ("0 1000000000000\n", "g.txt", {(0, 10**12, 1)}),
        ("1 2 {'weight': 3}\n2 3 {}\n", "g.edgelist", {(1, 2, 3), (2, 3, 1)}),
        ("a b 0,5\nb c 1,25\n", "g.txt", {("a", "b", 0.5), ("b", "c", 1.25)}),
        ('a,"x, ""y""",1\nb,a,2\n', "g.csv", {("a", 'x, "y"', 1), ("b", "a", 2)}),
        (",source,target\n0,5,6\n1,6,7\n", "g.csv", {(5, 6, 1), (6, 7, 1)}),
        ("node1,node2\nnode3,node4\n", "g.csv", {("node1", "node2", 1), ("node3", "node4", 1)}),
        ("geneA,geneB\nTP53,MDM2\nMDM2,ATM\n", "g.csv", {("TP53", "MDM2", 1), ("MDM2", "ATM", 1)}),
        ("#node1\tnode2\tx\tcombined_score\na\tb\t1\t0.9\n", "g.tsv", {("a", "b", 0.9)}),
        ('a,b,"1,234.5"\nb,c,2\n', "g.csv", {("a", "b", 1234.5), ("b", "c", 2)}),
        ("Node\ta\tb\na\tn/a\t2\nb\t2\tn/a\n", "x_relmat.tsv", {("a", "b", 2)}),
        (",0,1\n0,0,4\n1,4,0\n", "g.csv", {(0, 1, 4)}),
        ('"a.b" "X1c"\n"a-b" 0 2\n"1c" 2 0\n', "g.txt", {("a-b", "1c", 2)}),
        ("0  1.40546e+06  \n1.40546e+06  0  \n", "fdt_network_matrix", {(0, 1, 1.40546e6)}),
    ],
)
def test_particular_files(read, contents, name, edges):
    assert edge_set(read(contents, name)) == edges | {(b, a, w) for a, b, w in edges}


@pytest.mark.parametrize("prefix", ["", "g", "mixed"])
def test_long_files_are_read_in_pieces(read, monkeypatch, prefix):
    rows = [[f"{prefix}{n}", f"{prefix}{n * 7 % 3001}", f"{n % 9 + 1},5"] for n in range(1, 3000)]
    if prefix == "mixed":
        rows = [[cell.removeprefix(prefix) for cell in row] for row in rows] + [["007", "7", "1"]]
    contents = text([["source", "target", "weight"], *rows], ";") + "# the end\n" * 2000
    whole = read(contents, directed=True)
    monkeypatch.setattr("walkvec.io.text.PIECE", 5000)
    assert edge_set(read(contents, directed=True)) == edge_set(whole) and whole.n_edges == len(rows)
    rows[2500][2] = "oops"
    with pytest.raises(ValueError, match="line 2501: 'oops'"):
        read(text(rows, ";"))


@pytest.mark.parametrize(
    "names", [[*"abcdef"], [1, 2, 3, 4, 5, 6], [1001, 1003, 1005, 1007, 2001, 2003]]
)
@pytest.mark.parametrize("sides", ["both", "header", "index", "offset"])
@pytest.mark.parametrize("part", [np.triu, np.tril, np.asarray])
def test_blank_diagonals_and_triangles_with_any_names(read, names, sides, part):
    matrix = (np.add.outer(range(6), range(6)) % 4 + 1) * (1 - np.eye(6))
    frame = pd.DataFrame(np.where(part(matrix), matrix, np.nan), names, names)
    contents = frame.to_csv(header=sides != "index", index=sides != "header", float_format="%d")
    if sides == "offset":
        contents = "".join(f",{line}\n" for line in contents.splitlines())
    with quiet():
        assert edge_set(read(contents)) == edge_set(wv.Graph(matrix, nodes=names))


@pytest.mark.parametrize("style", ["plain", "spaces", "title", "trailing separators", "quotes"])
def test_large_matrices(read, style):
    matrix = np.round(random_weights(0, 150) * 8) / 8
    rows = matrix.astype(str).tolist()
    assert np.array_equal(read(STYLES[style](rows), directed=True).to_numpy(), matrix)
    rows[140].append(rows[141].pop())
    with pytest.raises(ValueError, match=r"line 14[1-4] has"):
        read(STYLES[style](rows), directed=True)


def test_doubtful_readings_get_a_notice(read):
    for contents, message, weighted in (
        ("gene1,gene2,pmid\na,b,7\n", "unweighted", False),
        ("gene1,gene2,x,y\na,b,7,8\n", "unweighted; weight= can choose among 'x', 'y'", False),
        ("# Directed graph: x\n1 2\n2 3\n3 4\n", "calls the graph directed", False),
        ("1,2.0\n2,3.0\n3,1.0\n3,4.0\n", "two nodes", False),
    ):
        with pytest.warns(wv.WalkvecWarning, match=message):
            assert (read(contents).weights is not None) == weighted
    assert read("Source,Target,Type,Weight\n1,2,Directed,1\n").directed


def test_biogrid(read):
    header = "#BioGRID Interaction ID\tEntrez Gene Interactor A\tOfficial Symbol Interactor A\t"
    header += "Official Symbol Interactor B\tAuthor\tScore\n"
    with pytest.warns(wv.WalkvecWarning, match="1 interaction"):
        graph = read(
            header + "1\t7\tA\tB\tLee S (1997)\t-\n2\t8\tB\t-\tKim J (2001)\t0.5\n", "b.tab2.txt"
        )
    assert edge_set(graph) == {("A", "B", 1), ("B", "A", 1)}


def test_columns_by_name_or_position(read):
    table = "kind,w,to_gene,from_gene\npp,2,a,b\n"
    for columns in (
        {"source": "FROM_GENE", "target": "to_gene", "weight": "w"},
        {"source": 3, "target": 2, "weight": 1},
    ):
        assert edge_set(read(table, directed=True, **columns)) == {("b", "a", 2)}


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (
            "0,1,2\n1,0,3\n2,3,0\n",
            '3x3 table could be a matrix or an edge list; pass layout="matrix"',
        ),
        ("0,1,1,1\n1,0,1\n1,1,0,1\n1,1,1,0\n", "line 2 has 3 cells"),
        ("0,1,1,1\n1,0,1,1\n1,1,0,1\n1,1", "line 4 has 2 cells.*cut short"),
        ("0,1,1,1\n1,0,1,1\n", "2 rows of 4 values"),
        ("0,1,1,1\n1,0,x,1\n1,1,0,1\n1,1,1,0\n", "line 2, column 3: 'x' is not a number"),
        ("0,1,1,1\n1,0,nan,1\n1,1,0,1\n1,1,1,0\n", "1 NaN weight, the first at 1 -> 2"),
        ("a,b,1\nb,c,NaN\n", "line 2"),
        ("a,b,1\nb,c,\nc,d,1\n", "line 2 has no weight"),
        ("a,b\nb,c,2\nc,d,1\n", "line 1 has 2 cells"),
        ("a,b,1\n,c,2\nb,d,1\n", "line 2 lacks a source"),
        ("a pp b\nb pp c\n", 'layout="sif"'),
        ("a\tb\t1,234\nb\tc\t2\n", 'decimal=","'),
        ("a,b,1,2\nb,c,3,4\n", "source=, target= and weight="),
        ("alpha,beta\nx,y\ny,z\nz,x\n", "header=True or header=False"),
        (",a,b\nx,0,1\ny,1,0\n", "share no name"),
        (",a,b\na,0,2\nb,2,0\nTotal,2,2\n", "holds totals"),
        ("#DIV/0!,1,1,1\n1,0,1,1\n1,1,0,1\n1,1,1,0\n", "line 1, column 1"),
        ("about 0,1.5,0,2\n1.5,0,3,0\n0,3,0,4\n2,0,4,0\n", "line 1, column 1"),
        (",1001,1003\n1001,,1\n1003,1,\n", "may be node ids or weights"),
        ("0\n1 0\n2 3 0\n4 5 6 0\n", "form a triangle"),
        ("", "empty"),
        ("# nothing\n\n", "no data"),
        ("source,target\n", "no rows below the header"),
        (b"a,b\nb,caf\xe9\n", "line 2 is not UTF-8"),
        ("a,b\n".encode("utf-16-le"), "NUL"),
    ],
)
def test_faults_give_one_line_with_the_file_and_the_cause(read, contents, message):
    with pytest.raises(ValueError, match=rf"g\.csv: .*{message}") as caught:
        read(contents)
    assert "\n" not in str(caught.value)


def test_the_named_options_decide(read):
    assert read("0,1,2\n1,0,3\n2,3,0\n", layout="matrix").to_numpy()[1, 2] == 3
    assert len(read("5,1,2\n1,0,3\n2,3,1\n", layout="edges")) == 5
    assert read(text(MATRIX), weight=None).weights is None
    with pytest.raises(ValueError, match="key= does not apply"):
        read(text(MATRIX), key="sc")
    assert read("a\tb\t1,234\n", decimal=".").weights[0] == 1234
    assert read(b"a,caf\xe9\n", encoding="cp1252").nodes.tolist() == ["a", "café"]


@pytest.mark.parametrize(
    "table",
    [
        "w x,b,c,d\n",
        "w x\nb\nc\nd\n",
        ",0\n0,w x\n1,b\n2,c\n3,d\n",
        "# a LUT\n0\tUnknown\t0\n1\tw x\t9\n2\tb\t9\n3\tc\t9\n4\td\t9\n",
        "Name\nw x\nb\nc\nd\n",
        "1 w x\n2 b\n3 c\n4 d\n",
        "Atlas v2\nID;Name;Hemi\n2;b;L\n1;w x;R\n3;c;L\n4;d;R\n",
    ],
)
def test_node_tables_name_a_matrix(read, table):
    assert read(text(MATRIX), nodes=table).nodes.tolist() == ["w x", "b", "c", "d"]


def test_node_tables_cover_the_ids_exactly_and_never_merge(read):
    graph = read("20 10\n", nodes="id,name,network\n20,b,vis\n10,a,dmn\n")
    assert graph.nodes.tolist() == ["a", "b"] and graph.node_info["network"] == ["dmn", "vis"]
    with pytest.raises(ValueError, match="only in the graph: 0; only in the table: 2"):
        read("0 1\n", nodes="id,name\n1,a\n2,b\n")
    with pytest.raises(ValueError, match="3 rows, but there are 4"):
        read(text(MATRIX), nodes="a\nb\nc\n")
    with pytest.warns(wv.WalkvecWarning, match="names repeat"):
        graph = read(text(MATRIX), nodes="a\na\nb\nb\n")
    assert graph.nodes.tolist() == [0, 1, 2, 3] and graph.node_info["name"] == [*"aabb"]


def write_mat73(path, matrix, as_sparse):
    with pytest.importorskip("h5py").File(path, "w", userblock_size=512) as file:
        if as_sparse:
            columns, group = sparse.csc_array(matrix), file.create_group("A")
            group.attrs["MATLAB_sparse"] = len(matrix)
            group["data"], group["ir"], group["jc"] = columns.data, columns.indices, columns.indptr
        else:
            file["A"] = matrix.T
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def write_gifti(path, matrix):
    gifti = pytest.importorskip("nibabel.gifti")
    gifti.GiftiImage(darrays=[gifti.GiftiDataArray(matrix.astype(np.float32))]).to_filename(path)


def write_networkx(writer):
    def write(path, matrix):
        nx = pytest.importorskip("networkx")
        getattr(nx, writer)(nx.from_numpy_array(matrix, create_using=nx.DiGraph), path)

    return write


def edge_frame(matrix):
    entries = sparse.coo_array(matrix)
    return pd.DataFrame({"source": entries.row, "target": entries.col, "weight": entries.data})


def write_sheet(path, frame, **options):
    pytest.importorskip("openpyxl")
    frame.to_excel(path, **options)


WRITERS = {
    "a.npy": np.save,
    "a.npz": lambda path, matrix: np.savez_compressed(path, sc=matrix, age=3),
    "sparse.npz": lambda path, matrix: sparse.save_npz(path, sparse.csc_matrix(matrix)),
    "a.txt": np.savetxt,
    "a.csv.gz": lambda path, matrix: pd.DataFrame(matrix).to_csv(path),
    "v4.mat": lambda path, matrix: io.savemat(path, {"A": matrix}, format="4"),
    "v5.mat": lambda path, matrix: io.savemat(path, {"study": {"A": matrix}}, do_compression=True),
    "sparse.mat": lambda path, matrix: io.savemat(path, {"A": sparse.csc_matrix(matrix)}),
    "v73.mat": lambda path, matrix: write_mat73(path, matrix, False),
    "sparse73.mat": lambda path, matrix: write_mat73(path, matrix, True),
    "a.shape.gii": write_gifti,
    "a.mtx": lambda path, matrix: io.mmwrite(path, sparse.coo_matrix(matrix)),
    "a.xlsx": lambda path, matrix: write_sheet(
        path, pd.DataFrame(matrix), header=False, index=False
    ),
    "edges.xlsx": lambda path, matrix: write_sheet(
        path, edge_frame(matrix), startrow=2, startcol=1
    ),
    "a.graphml": write_networkx("write_graphml"),
    "a.gml": write_networkx("write_gml"),
    "a.edgelist": write_networkx("write_edgelist"),
    "a.parquet": lambda path, matrix: edge_frame(matrix).to_parquet(path),
    "edges.tsv.gz": lambda path, matrix: edge_frame(matrix).to_csv(path, sep="\t", index=False),
}


@pytest.mark.parametrize("name", WRITERS)
@given(seed=st.integers(0, 999), nodes=st.integers(4, 9))
def test_random_graphs_survive_every_format(tmp_path, name, seed, nodes):
    matrix = np.round(random_weights(seed, nodes) * 8) / 8 + np.eye(nodes, k=1) / 2
    WRITERS[name](tmp_path / name, matrix)
    assert np.array_equal(wv.read_graph(tmp_path / name, directed=True).to_numpy(), matrix)


@pytest.mark.parametrize("name", WRITERS)
def test_truncated_files_are_refused(tmp_path, name):
    WRITERS[name](tmp_path / name, random_weights(0, 9))
    contents = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(contents[: len(contents) // 2])
    if name == "a.edgelist":
        (tmp_path / name).write_bytes(contents[: contents.rindex(b"{") + 3])
    with pytest.raises(ValueError, match=name):
        wv.read_graph(tmp_path / name, directed=True)


def test_several_matrices_need_a_key_and_stacks_an_index(tmp_path):
    first, second = np.ones((3, 3)), 2 * np.ones((3, 3))
    names = {"atlas_x_region_labels": ["a", "b", "c"], "atlas_y_region_labels": ["d", "e", "f"]}
    io.savemat(tmp_path / "q.mat", {"atlas_x_count": first, "atlas_y_count": second} | names)
    with pytest.raises(ValueError, match="'atlas_x_count', 'atlas_y_count'; choose one with key="):
        wv.read_graph(tmp_path / "q.mat")
    assert wv.read_graph(tmp_path / "q.mat", key="atlas_y_count").nodes.tolist() == [*"def"]
    np.save(tmp_path / "s.npy", [first, second])
    others = {"about": {"text": "x", "cells": np.array(["a", "bb"], object)}}
    io.savemat(tmp_path / "s.mat", {"s": np.dstack([first, second])} | others)
    for name in ("s.npy", "s.mat"):
        with pytest.raises(ValueError, match=r"stack of 2.*index="):
            wv.read_graph(tmp_path / name)
        assert wv.read_graph(tmp_path / name, index=1).weights[0] == 2
        assert [graph.to_numpy()[0, 0] for graph in wv.read_graphs(tmp_path / name)] == [1, 2]


@pytest.mark.parametrize("name", ["sparse.mat", "a.mtx", "sparse.npz", "a.parquet"])
def test_damaged_binary_files_never_crash(tmp_path, name):
    WRITERS[name](tmp_path / name, random_weights(0, 4))
    contents, refused = (tmp_path / name).read_bytes(), 0
    for place in range(len(contents) - 1, 0, -(1 + len(contents) // 400)):
        (tmp_path / name).write_bytes(contents[:place] + b"\x39" + contents[place + 1 :])
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                wv.read_graph(tmp_path / name, directed=True)
        except ValueError:
            refused += 1
    assert refused > 20


def test_dsi_studio(tmp_path):
    names = np.frombuffer(b"left a\nright b\n", np.uint8)
    io.savemat(
        tmp_path / "d.mat",
        {"qa r2r": np.ones((2, 2)), "qa t2r": np.ones((2, 1)), "name": names},
        format="4",
    )
    assert wv.read_graph(tmp_path / "d.mat").nodes.tolist() == ["left a", "right b"]


def test_only_text_and_gifti_triangles_are_mirrored(tmp_path):
    triangle = np.triu(np.ones((4, 4)))
    for name in ("a.txt", "a.shape.gii"):
        WRITERS[name](tmp_path / name, triangle)
        with pytest.warns(wv.WalkvecWarning, match="mirrored"):
            assert (wv.read_graph(tmp_path / name).to_numpy() == 1).all()
    np.save(tmp_path / "a.npy", triangle)
    with pytest.raises(ValueError, match="triangular"):
        wv.read_graph(tmp_path / "a.npy")


class Trap:
    def __reduce__(self):
        return pytest.fail, ("the file was unpickled",)


def test_nothing_is_unpickled(tmp_path):
    np.save(tmp_path / "a.npy", np.array([Trap()]), allow_pickle=True)
    np.savez(tmp_path / "a.npz", x=np.array([Trap()]))
    for name in ("a.npy", "a.npz"):
        with pytest.raises(ValueError, match="pickled"):
            wv.read_graph(tmp_path / name)


def test_declared_sizes_past_the_limit_are_refused(read, tmp_path):
    with pytest.raises(ValueError, match="past the limit"):
        read(
            "%%MatrixMarket matrix coordinate real general\n1000000000000 1000000000000 1\n1 2 1\n",
            "g.mtx",
        )
    with zipfile.ZipFile(tmp_path / "g.npz", "w") as archive, archive.open("x.npy", "w") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
        )
    with pytest.raises(ValueError, match="past the limit"):
        wv.read_graph(tmp_path / "g.npz")
    with pytest.raises(ValueError, match="cut short"):
        read(gzip.compress(b"1 2\n" * 100)[:-9], "g.txt.gz")


@pytest.mark.parametrize(
    ("name", "nodes", "edges", "directed"),
    [
        ("connectomes/directed/herm_chem_adj.csv", 454, 4879, True),
        ("connectomes/directed/left_adjacency.csv", 209, 7425, True),
        ("connectomes/kki/KKI2009_142_1_desikan.graphml", 70, 737, False),
        ("connectomes/swu4/SWU4_0025629_1_desikan_sg.graphml", 70, 1653, False),
        ("formats/mrtrix/out.csv", 4, 2, False),
        ("formats/mrtrix/v303_connectomeedit.csv", 4, 2, False),
        ("formats/mrtrix/v303_default.tsv", 4, 2, False),
        ("formats/mtx/karate.mtx", 34, 78, False),
        ("formats/snap/ca-GrQc.txt", 5242, 14496, False),
        ("formats/string/9606.protein.links.full.v11.5.txt.gz", 10, 9, False),
        ("networks/blogcatalog/blogcatalog.mat", 10312, 333983, False),
        ("networks/caida/tech-RL-caida.edges.gz", 190914, 607610, False),
        ("networks/disease-pathways/bio-pathways-network.csv", 21557, 342353, False),
    ],
)
def test_real_files(data, name, nodes, edges, directed):
    if name.endswith(".graphml"):
        pytest.importorskip("networkx")
    with quiet():
        graph = wv.read_graph(data / name)
    assert (len(graph), graph.n_edges, graph.directed) == (nodes, edges, directed)


def test_real_files_agree_with_each_other(data):
    karate = [
        edge_set(wv.read_graph(data / f"formats/pecanpy/karate.{end}"))
        for end in ("edg", "csr.npz", "dense.npz")
    ]
    assert karate[0] == karate[1] == karate[2]
    frame = pd.read_csv(data / "connectomes/directed/herm_chem_adj.csv", index_col=0)
    worm = wv.read_graph(data / "connectomes/directed/herm_chem_adj.csv", directed=True)
    assert edge_set(worm) == {(*pair, weight) for pair, weight in frame.stack().dropna().items()}
    nki = data / "connectomes/nki"
    graphs = [
        wv.read_graph(nki / "sub1_sc_matrix.npz", nodes=nki / f"schaefer200_yeo17_{end}.csv")
        for end in ("networks", "nodeName")
    ]
    assert (
        np.array_equal(graphs[0].nodes, graphs[1].nodes)
        and graphs[0].node_info["hemisphere"][0] == "lh"
    )
    with pytest.raises(ValueError, match=r"166 rows.*332 nodes"):
        wv.read_graph(
            next((data / "connectomes/mice/edgelists").iterdir()),
            nodes=data / "connectomes/mice/atlas.csv",
        )


def test_matlabs_own_v73_files_keep_their_axes(data):
    pytest.importorskip("h5py")
    from walkvec.io.matlab import variables

    assert variables(data / "formats/mat73/testfile13.mat")["A"].shape == (2, 3)
    magic = wv.read_graph(data / "formats/mat73/testfile1.mat", directed=True)
    assert magic.to_numpy()[0].tolist() == [17, 24, 1, 8, 15]  # the first row of MATLAB's magic(5)

"""The registry of file formats. A new one is an entry here, and the module that the entry names."""

from __future__ import annotations

import importlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from walkvec._support.files import PathLike
from walkvec.io.access import first_bytes, plain_name

_COLUMNS = ("layout", "source", "target", "weight", "edge_types", "where", "bipartite")
_SHEET = (*_COLUMNS, "header", "skip_lines", "comments", "decimal")
_ATTRIBUTES = ("weight", "edge_types")
_ARRAYS = ("key", "layout", "source", "target", "weight", "bipartite")


@dataclass(frozen=True)
class Format:
    """Functions are named as "module.function" within this package, and load on first use."""

    name: str
    suffixes: str
    """The ends of its files' names, separated by spaces."""
    reads: Mapping[str, str] = field(default_factory=dict)
    """A function for each of "graph", "arrays", "text", "gene_sets", "vectors" and "features"."""
    writes: Mapping[str, str] = field(default_factory=dict)
    """A function for each of "vectors", "table" and "walks" that it takes."""
    options: tuple[str, ...] = ()
    """The fields of `ReadOptions` that apply."""
    starts: bytes = b""
    """What its first bytes match, whatever the file is called."""
    layout: str | None = None
    delimiter: str | None = None
    shared_suffix: bool = False
    """Plain tables go by its suffix too, and layout= reads one."""
    triangles: bool = False
    """It may store half of a symmetric matrix."""
    advice: str = ""
    """What to do with a file that is not read."""

    def reader(self, kind: str) -> Any:
        if kind not in self.reads:
            what = {"text": "a table", "graph": "a graph"}.get(kind, kind.replace("_", " "))
            advice = f"; {self.advice}" if self.advice else ""
            raise ValueError(f"it is {self.name}, which is not read as {what}{advice}")
        return _function(self.reads[kind])

    def writer(self, kind: str) -> Any:
        return _function(self.writes[kind])


def _function(name: str) -> Any:
    module, function = name.split(".")
    return getattr(importlib.import_module(f"{__package__}.{module}"), function)


def _text(name: str, suffixes: str, **more: Any) -> Format:
    reads = {"text": "access.opener", "graph": "layout.read_table", "vectors": "vectors.from_text"}
    return Format(name, suffixes, reads, options=(*_SHEET, "delimiter"), **more)


def _refused(name: str, suffixes: str, starts: bytes = b"", advice: str = "") -> Format:
    return Format(name, suffixes, starts=starts, advice=advice or "export it as CSV or GraphML")


_TABLE = {"table": "write_tables.write_text", "vectors": "write_vectors.as_table"}
_WORD2VEC, _WALKS = {"vectors": "write_vectors.as_word2vec"}, {"walks": "write_walks.as_text"}
_XML = rb"\s*(<[?!][^>]*>\s*)*<"

TEXT = _text("text", ".dat")
FORMATS = (
    TEXT,
    Format("a numpy archive", ".npz", {"arrays": "arrays.npz", "vectors": "vectors.from_arrays"},
           {"vectors": "write_vectors.as_stored"}, _ARRAYS),
    _text("CSV", ".csv", writes=_TABLE, delimiter=","),
    _text("TSV", ".tsv", writes=_TABLE, delimiter="\t"),
    _text("text", ".txt", writes=_WORD2VEC | _WALKS),
    _text("an edge list", ".edg .edge .edges .edgelist .el .ncol", layout="edges"),
    _text("an adjacency list", ".adjlist", layout="adjacency"),
    _text("SIF", ".sif", layout="sif", delimiter=" "),
    _text("PSI-MITAB", ".mitab .mitab.txt", layout="edges", delimiter="\t"),
    Format("an Excel workbook", ".xlsx .xlsm", {**TEXT.reads, "text": "sheets.opener"},
           options=(*_SHEET, "key"), delimiter=","),
    Format("Parquet", ".parquet .pq",
           {"graph": "edge_lists.read_parquet", "features": "features.from_parquet"}, {}, _COLUMNS,
           b"PAR1\x15"),
    Format("GCT", ".gct", {"text": "access.opener", "features": "features.from_gct"},
           starts=rb"#1\.[23]\s+\d+\t\d+", delimiter="\t", advice="it holds features"),
    Format("a numpy array", ".npy", {"arrays": "arrays.npy"}, {"walks": "write_walks.as_array"},
           _ARRAYS, b"\x93NUMPY"),
    Format("a MATLAB file", ".mat",
           {"arrays": "matlab.variables", "vectors": "vectors.from_arrays"},
           {"vectors": "write_vectors.as_mat"}, _ARRAYS, rb"MATLAB \d\.\d MAT-file"),
    Format("GIFTI", ".gii", {"arrays": "images.gifti"}, {}, _ARRAYS, _XML + b"GIFTI",
           triangles=True),
    Format("CIFTI", ".pconn.nii .ptseries.nii", {"arrays": "images.cifti"}),
    Format("Matrix Market", ".mtx .mm", {"graph": "sparse_text.read_matrix_market"},
           starts=b"(?i)%%MatrixMarket"),
    Format("GraphML", ".graphml", {"graph": "networks.read_graphml"}, {}, ("key", *_ATTRIBUTES),
           _XML + b"graphml"),
    Format("GEXF", ".gexf", {"graph": "networks.read_gexf"}, {}, _ATTRIBUTES, _XML + b"gexf"),
    Format("GML", ".gml", {"graph": "networks.read_gml"}, {}, _ATTRIBUTES,
           rb"\s*((Creator|Version|#).*\n\s*)*graph\s*\[\s"),
    Format("Pajek", ".net .paj", {"graph": "pajek.read_pajek"}, shared_suffix=True,
           starts=rb"(?i)\s*(%.*\n\s*)*\*(vertices|network)\s"),
    _refused("Graphviz", ".gv", rb"(?i)\s*((//|#).*\n\s*)*(strict\s+)?(di)?graph(\s+\S+)?\s*\{"),
    Format("FSL's sparse matrix", ".dot", {"graph": "sparse_text.read_fsl"}, shared_suffix=True),
    Format("GMT", ".gmt", {"text": "access.opener", "gene_sets": "gene_sets.read_gmt"}),
    Format("GMX", ".gmx", {"text": "access.opener", "gene_sets": "gene_sets.read_gmx"}),
    Format("GO's GAF", ".gaf", {"text": "access.opener", "gene_sets": "gene_sets.read_gaf"},
           starts=rb"(!.*\n\s*)*!\s?gaf-version"),
    Format("word2vec text", ".emb .emd .vec .w2v", {"vectors": "vectors.from_text",
           "text": "access.opener"}, _WORD2VEC, advice="open vectors with walkvec.load"),
    Format("a text of walks", ".walks .cor", writes=_WALKS),
    _refused("an old or OpenDocument spreadsheet", ".xls .ods", b"\xd0\xcf\x11\xe0",
             "save it as .xlsx or .csv"),
    _refused("a pickle", ".pkl .pickle .gpickle", b"\x80[\x02-\x05]",
             "pickles can run code, so load it yourself and pass the object"),
    _refused("JSON", ".json .jsonl .cyjs .cx .cx2", rb'\s*(\{\s*"[^"]*"\s*:|\[\s*[\[{])',
             "load it yourself and pass the result"),
    _refused("an archive", ".zip .tar .tgz .7z .rar .zst",
             b"PK\x03\x04|\x1f\x8b|\xfd7zXZ|BZh\\d1AY",
             "unpack it, or give it the extension of what it is"),
    _refused("NIfTI or dense CIFTI", ".nii", advice="parcellate it to a .pconn.nii"),
    _refused("HDF5", ".h5 .hdf5 .h5ad", b"\x89HDF", "load the matrix yourself and pass it"),
    _refused("R data", ".rds .rdata .rda"),
    _refused("XML or HTML", ".xml .xgmml .html .htm", rb"(?i)\s*<(\?xml|!doctype|html)"),
    _refused("RDF or an ontology", ".rdf .owl .ttl .nt .nq .obo", rb"@prefix |format-version: "),
    _refused("GO's GPAD", ".gpad .gpi", rb"!gp(a|ad|i)-version", "use the GAF file"),
    _refused("UCINET's DL", ".dl", rb"(?i)\s*dl[\s,]+n\s*="),
    _refused("GUESS's GDF", ".gdf", b"nodedef>"),
    _refused("Netdraw's VNA", ".vna", rb"(?i)\*(node|tie) data"),
    _refused("LEDA", ".gw .leda", rb"(#.*\n\s*)*LEDA\.GRAPH"),
    _refused("DIMACS", ".dimacs .gr .clq", rb"(c( .*)?\n)*p (edge|sp|max|col) \d+ \d+\s"),
    _refused("METIS, LGL, TGF, Tulip or graph6", ".metis .lgl .tgf .tlp .g6 .s6"),
)  # fmt: skip


def by_name(path: PathLike) -> Format | None:
    """The format that a name's longest known ending gives, looking through compression."""
    name = plain_name(Path(path))
    found = [
        (len(end), form) for form in FORMATS for end in form.suffixes.split() if name.endswith(end)
    ]
    return max(found, key=lambda pair: pair[0])[1] if found else None


def format_of(path: Path, layout: str | None = None) -> Format:
    """By the name, unless that may hide something else, which the first bytes then announce."""
    form = by_name(path) or TEXT
    if form.shared_suffix or form.reads.get("text") == TEXT.reads["text"] or not form.reads:
        start = first_bytes(path)
        if announced := [own for own in FORMATS if own.starts and re.match(own.starts, start)]:
            return announced[0]
    return TEXT if layout and form.shared_suffix else form


def holds_graphs(path: Path) -> bool:
    """Whether a file's name is that of a format with graphs, or has no extension, as FSL's."""
    form = by_name(path)
    return bool(form.reads.keys() & {"graph", "arrays"}) if form else "." not in plain_name(path)


def for_writing(path: PathLike, kind: str) -> Format:
    suffixes = {end: f for f in FORMATS if kind in f.writes for end in f.suffixes.split()}
    if (suffix := Path(path).suffix.lower()) not in suffixes:
        raise ValueError(f"cannot write {path}: its name must end in one of {', '.join(suffixes)}")
    return suffixes[suffix]

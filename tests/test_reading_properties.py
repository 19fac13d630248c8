"""Random tables with awkward labels: each read gives what was written, or an error."""

import csv
import io
import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import edge_set, quiet
from walkvec.io import read_gene_sets, read_genes, read_labels

LABELS = [
    "source", "target", "gene", "SET", "weight", "id", "name", "node", "label", "from", "V1", "V2",
    "#tag", "#1", "a#b", "%x", "TP53|7157", "p|q", "x,y", "1,5", "u;v", "7", "12", "007", "1e5",
    "2.5", "NA", "TP53", "MDM2", "left insula", "é", 'it"s',
]  # fmt: skip
DELIMITERS = {",": "csv", "\t": "tsv", ";": "csv", " ": "txt", "|": "txt"}
TRIALS = 250


def written(rng, rows):
    """The text and the extension of `rows`, as a program that quotes correctly would save them."""
    delimiter, text = rng.choice(list(DELIMITERS)), io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL] * 3 + [csv.QUOTE_ALL])
    ending = rng.choice(["\n", "\r\n"])
    csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=ending).writerows(rows)
    return text.getvalue(), f"t.{DELIMITERS[delimiter]}"


def edge_list(rng, labels):
    pairs = {tuple(rng.sample(labels, 2)) for _ in range(rng.randint(4, 12))}
    pairs, weighted = rng.sample(sorted(pairs), len(pairs)), rng.random() < 0.5
    rows = [[*pair, *[rng.choice([0.5, 2, 3.25])] * weighted] for pair in pairs]
    edges = {(a, b, rest[0] if rest else 1) for a, b, *rest in rows}
    header = rng.choice([None, ["source", "target"], ["gene1", "gene2"], ["From", "To"]])
    if header is None and not weighted and pairs[0] == ("source", "target"):
        rows.append(["target", "source"])  # or else nothing tells it from a header
        edges.add(("target", "source", 1))
    return [[*header, *["weight"] * weighted], *rows] if header else rows, edges, {}


def triples(rng, labels):
    rows, edges, _ = edge_list(rng, labels)
    rows = [[a, rng.choice(["binds", "target", "7"]), b] for a, b, _ in sorted(edges)]
    edges = {(a, b, 1) for a, _, b in rows}
    if rng.random() < 0.5:
        return [["subject", "predicate", "object"], *rows], edges, {}
    return [*rows, *rows[:1]], edges, {"layout": "sif"}


def adjacency(rng, labels):
    rows = [
        [label, *rng.sample(labels, rng.randint(number == 0, 3))]
        for number, label in enumerate(labels)
    ]
    return rows, {(row[0], end, 1) for row in rows for end in row[1:]}, {"layout": "adjacency"}


def matrix(rng, labels):
    values = [[rng.choice([0, 0, 1, 2.5]) if a != b else 3 for b in labels] for a in labels]
    rows = [[label, *own] for label, own in zip(labels, values, strict=True)]
    edges = {(row[0], b, w) for row in rows for b, w in zip(labels, row[1:], strict=True) if w}
    return [[rng.choice(["", "region"]), *labels], *rows], edges, {}


def outcomes(make, read, labels=LABELS, trials=TRIALS):
    """How many trials gave the truth, and how many an error. Any other outcome fails."""
    tally = Counter()
    for seed in range(trials):
        rng = random.Random(seed)
        rows, truth, options = make(rng, rng.sample(labels, rng.randint(4, 8)))
        text, name = written(rng, rows)
        try:
            with quiet():
                found = read(text, name, **options)
        except ValueError as error:
            assert "damaged" not in str(error) and len(str(error)) < 700
            tally["refused"] += 1
        else:
            assert found == truth, f"seed {seed}, {name}:\n{text}"
            tally["read"] += 1
    return tally


@pytest.mark.parametrize("make", [edge_list, triples, adjacency, matrix])
def test_graphs(read, make):
    def edges(text, name, **options):
        graph = read(text, name, directed=True, **options)
        return {(str(a), str(b), weight) for a, b, weight in edge_set(graph)}

    assert outcomes(make, edges)["read"] > 0.6 * TRIALS
    for form in ("ROI {}", "{} x", "g{}|{}", "{},{}"):  # every line then holds a second separator
        assert outcomes(make, edges, [form.format(n, n) for n in range(1, 20)], 40)["read"] > 3
    assert not outcomes(make, edges, [f"G{number}" for number in range(10, 30)], 60)["refused"]


def test_gene_lists(write):
    def make(rng, genes):
        header = rng.choice([None, ["gene"], ["Symbol", "score"]])
        if header is None:  # a list that starts with "gene" has a header, for all that one can tell
            genes = ["ATM", *genes]
        rows = [[gene, 0.5][: len(header or [""])] for gene in genes]
        return [header, *rows] if header else rows, genes, {}

    assert outcomes(make, lambda *file: read_genes(write(*file)))["read"] > 0.45 * TRIALS


def test_labels(write):
    def make(rng, nodes):
        kinds = rng.sample([label for label in LABELS if label != "NA"], 2)
        rows = [[node, kinds[number % 2]] for number, node in enumerate(nodes)]
        header = rng.choice([[], [["node", "label"]], [["gene", "class"]]])
        return header + rows, {node: [kind] for node, kind in rows}, {}

    assert outcomes(make, lambda *file: read_labels(write(*file)))["read"] > 0.45 * TRIALS


def test_gene_sets(write):
    def make(rng, labels):
        sets = {name: rng.sample([*labels[2:], "ATM"], rng.randint(2, 3)) for name in labels[:2]}
        if rng.random() < 0.5:
            return (
                [["asthma", "IL4", "IL13"], *([name, *genes] for name, genes in sets.items())],
                {"asthma": ["IL4", "IL13"]} | sets,
                {},
            )
        rows = [[name, gene] for name, genes in sets.items() for gene in genes]
        return rng.choice([[], [["set", "gene"]]]) + rows, sets, {}

    assert outcomes(make, lambda *file: read_gene_sets(write(*file)))["read"] > 0.45 * TRIALS


def test_node_tables(read):
    def make(rng, names):
        rows = [[number, name, rng.choice(LABELS[:20])] for number, name in enumerate(names, 1)]
        truth = [(name, kind) for _, name, kind in rows]
        rng.shuffle(rows)
        return [["id", "name", "network"], *rows], truth, {"size": len(names)}

    def described(text, name, size):
        graph = read("".join(f"{n} {n + 1}\n" for n in range(1, size)), layout="edges", nodes=text)
        return [
            (str(a), str(b)) for a, b in zip(graph.nodes, graph.node_info["network"], strict=True)
        ]

    assert outcomes(make, described)["read"] > 0.8 * TRIALS


@settings(max_examples=300)
@given(
    st.lists(
        st.sampled_from(
            [*',;\t "#\n\n\n', "0", "1", "2.5", "-1", "a", "b", "NA", "source", "target"]
        ),
        max_size=40,
    )
)
def test_any_text_gives_a_reason_or_accounts_for_every_line(read, pieces):
    text = "".join(pieces)
    try:
        with quiet():
            graph = read(text, directed=True, duplicates="max", negative_weights="abs")
    except ValueError as error:
        assert "damaged" not in str(error)
        return
    counts = [int(part.split()[0]) for part in graph.plan["lines"].split(", ")]
    separator = {"commas": ",", "semicolons": ";", "tabs": "\t", "spaces": " "}[
        graph.plan["separator"]
    ]
    lines = [line for line in text.split("\n") if line.strip(f' \t"{separator}')]
    if '"' not in text and graph.form.startswith("edge list"):
        assert sum(counts) == len(lines) and 0 < len(graph) <= 2 * counts[0]
        assert graph.n_edges <= counts[0]
    assert graph.positional or all(
        str(node) in text.replace('""', '"') for node in graph.nodes if '"' not in text
    )

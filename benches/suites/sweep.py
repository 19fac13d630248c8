"""Every public function and command, on inputs that no other suite uses, beside a baseline."""

import pickle
from collections.abc import Callable, Iterator
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import walkvec as wv
from scipy import io, sparse
from walkvec import analysis, evaluate

from benches import graphs
from benches.harness import NETWORK, QUICK_WALKERS, Bench, gensim_fit, seconds, times
from benches.tools.worker import timed

Case = tuple[str, Callable[[], Any], str, Callable[[], Any]]


def awkward_graphs() -> dict[str, wv.Graph]:
    rng = np.random.default_rng(1)
    dense = np.triu(rng.lognormal(0, 2, (1000, 1000)), 1)
    sinks = rng.integers(15_000, size=300_000), rng.integers(30_000, size=300_000)
    hubs = rng.integers(20, size=200_000), rng.integers(40_000, size=200_000)
    return {
        "10 nodes": wv.Graph(nx.petersen_graph()),
        "Dense, 1,000 regions": wv.Graph(dense + dense.T),
        "Directed, half sinks": wv.Graph.from_edges(*sinks, directed=True),
        "20 hubs, 40,000 nodes": wv.Graph.from_edges(*hubs),
    }


def peer_rows(bench: Bench) -> Iterator[Any]:
    walking = NETWORK | {"p": 0.5, "q": 2}
    for name, graph in awkward_graphs().items():
        stored = bench.file(".npz")
        sparse.save_npz(stored, sparse.csr_matrix(graph.to_scipy()))
        ours = bench.run("walkvec", "walks", graph=stored, **walking)
        # Only PecanPy takes a graph with sinks.
        if graph.directed:
            peers = bench.step_times(["pecanpy"], graph=stored, **walking)
        else:
            sample = min(1000, 10 * len(graph))
            peers = bench.step_times(QUICK_WALKERS, graph=stored, sample=sample, **walking)
        best = min(peers, key=peers.get)
        yield (
            name,
            "`random_walks`",
            seconds(ours["seconds"]),
            ours["megabytes"],
            best,
            times(peers[best], ours["ns_per_step"]),
        )
        ours = bench.run(
            "walkvec", "embed", graph=stored, output=bench.file(".npy"), runs=3, **walking
        )
        gensim = gensim_fit(bench, graph, walking)[1]["seconds"]
        yield (
            name,
            "`embed`",
            seconds(ours["seconds"]),
            ours["megabytes"],
            "gensim's training",
            times(gensim, ours["seconds"]),
        )


def graph_cases(bench: Bench, nodes: int) -> Iterator[Case]:
    from gensim.models import KeyedVectors
    from scipy.linalg import orthogonal_procrustes
    from sklearn.metrics.pairwise import cosine_similarity

    ends = graphs.power_law_edges(nodes, 8 * nodes, 2.7)
    graph = wv.Graph.from_edges(*ends)
    matrix, network = graph.to_scipy(), nx.Graph(ends.T.tolist())
    embedding = wv.embed(graph, dimensions=64, num_walks=2, seed=1)
    vectors, keyed, frame = embedding.vectors, embedding.to_gensim(), embedding.to_frame()
    files = {
        suffix: bench.file(suffix)
        for suffix in (".npz", ".csv", ".emb", ".kv", ".graphml", ".txt", ".mtx")
    }
    nx.write_graphml(network, files[".graphml"])
    nx.write_edgelist(network, files[".txt"], data=False)
    io.mmwrite(files[".mtx"], matrix)
    yield (
        "`Graph.from_edges`",
        lambda: wv.Graph.from_edges(*ends),
        "NetworkX",
        lambda: nx.Graph(ends.T.tolist()),
    )
    yield (
        "`Graph` of NetworkX",
        lambda: wv.Graph(network),
        "its `to_scipy_sparse_array`",
        lambda: nx.to_scipy_sparse_array(network),
    )
    for suffix, reader in ((".txt", nx.read_edgelist), (".graphml", nx.read_graphml)):
        yield (
            f"`read_graph` {suffix}",
            lambda s=suffix: wv.read_graph(files[s]),
            "NetworkX",
            lambda s=suffix, r=reader: r(files[s]),
        )
    yield (
        "`read_graph` .mtx",
        lambda: wv.read_graph(files[".mtx"]),
        "scipy, to CSR",
        lambda: io.mmread(files[".mtx"]).tocsr(),
    )
    walker = wv.Walker(graph, p=0.5, q=2)
    yield (
        "Pickling a `Walker`",
        lambda: pickle.loads(pickle.dumps(walker)),
        "building it",
        lambda: wv.Walker(graph, p=0.5, q=2),
    )
    yield (
        "`most_similar`",
        lambda: embedding.most_similar(0),
        "gensim",
        lambda: keyed.most_similar("0"),
    )
    if nodes <= 5000:
        yield (
            "`similarity`",
            embedding.similarity,
            "scikit-learn",
            lambda: cosine_similarity(vectors),
        )
    both = np.vstack([vectors, embedding.context])
    yield (
        "`align`",
        lambda: wv.align(embedding, embedding, method="procrustes"),
        "scipy's Procrustes",
        lambda: both @ orthogonal_procrustes(vectors, vectors)[0],
    )
    yield (
        "`save` .csv",
        lambda: embedding.save(files[".csv"]),
        "pandas",
        lambda: frame.to_csv(files[".csv"]),
    )
    yield (
        "`save` .emb",
        lambda: embedding.save(files[".emb"]),
        "gensim",
        lambda: keyed.save_word2vec_format(files[".emb"]),
    )
    yield (
        "`save` and `load` .npz",
        lambda: (embedding.save(files[".npz"]), wv.load(files[".npz"])),
        "gensim's own files, of W alone",
        lambda: (keyed.save(stored := str(files[".kv"])), KeyedVectors.load(stored)),
    )
    known = graph.nodes[:5].tolist()
    yield (
        "`prioritize`",
        lambda: evaluate.prioritize(graph, embedding, known),
        "NetworkX's PageRank",
        lambda: nx.pagerank(network, 0.3, dict.fromkeys(known, 1)),
    )


def one_off_cases(bench: Bench, regions: int) -> dict[str, Callable[[], Any]]:
    """Jobs that no peer has. They are timed at two sizes, to show how they grow."""
    scans = [wv.datasets.synthetic_connectome(regions=regions, seed=seed) for seed in range(20)]
    graph, groups = scans[0], np.arange(20) // 2 % 2
    cohort = wv.embed_cohort(scans, subjects=np.arange(20) // 2, seed=1)
    embedding, fc = cohort.embedding(0), scans[1].to_numpy()
    labels, page = graph.node_info["network"], bench.file(".html")
    sparse_graph = wv.Graph(graph, density=0.1)
    sets = pd.Series(graph.nodes).groupby(labels).agg(list).to_dict()
    some = dict(zip(graph.nodes[::2], labels[::2], strict=True))
    layered = wv.Graph.from_layers(dict(enumerate(scans[:3])))
    older = wv.embed(wv.Graph(graph.to_numpy()[5:, 5:], nodes=graph.nodes[5:]), seed=1)
    return {
        "`embed_cohort`, 20 scans": lambda: wv.embed_cohort(scans),
        "`Cohort.compare`": lambda: cohort.compare(groups),
        "`Cohort.predict`": lambda: cohort.predict(groups),
        "`Cohort.identify`": cohort.identify,
        "`Cohort.outliers`": cohort.outliers,
        "`Cohort.save`": lambda: cohort.save(bench.file(".npz")),
        "`structure_function`": lambda: analysis.structure_function(embedding, graph, fc),
        "`virtual_lesions`, 2 regions": lambda: analysis.virtual_lesions(
            graph, regions=graph.nodes[:2]
        ),
        "`hemisphere_analogies`": lambda: analysis.hemisphere_analogies(embedding, graph),
        "`edge_features`": embedding.edge_features,
        "`node_classification`": lambda: evaluate.node_classification(
            embedding, labels, graph=graph
        ),
        "`link_prediction`": lambda: evaluate.link_prediction(sparse_graph),
        "`predict_links`": lambda: evaluate.predict_links(sparse_graph, embedding),
        "`disease_recall`": lambda: evaluate.disease_recall(graph, embedding, sets),
        "`subject_report`": lambda: wv.report.subject_report(page, embedding, graph),
        "`Cohort.harmonize`": lambda: cohort.harmonize(groups),
        "`map_function`": lambda: analysis.map_function(embedding, graph, fc),
        "`annotate`": lambda: evaluate.annotate(embedding, some, graph=graph),
        "`modules`": lambda: evaluate.modules(embedding, graph=graph),
        "`enrichment`": lambda: evaluate.enrichment(
            dict(zip(graph.nodes, labels, strict=True)), sets
        ),
        "`tsne_coordinates`": lambda: wv.plot.tsne_coordinates(embedding),
        "`extend`": lambda: wv.extend(older, graph),
        "`embed_layers`, 3 layers": lambda: wv.embed_layers(layered),
        "`embed`, multilayer": lambda: wv.embed(layered, method="multilayer"),
        "`embed`, metapath2vec": lambda: wv.embed(layered, method="metapath2vec"),
        "`embed`, CBOW": lambda: wv.embed(graph, objective="cbow"),
        "`sample_neighbors`": lambda: wv.sample_neighbors(graph, graph.nodes[:50]),
        "`GraphSAGE.fit`": lambda: wv.GraphSAGE(epochs=50).fit(graph, embedding, some),
        **{
            f"`embed`, {method}": lambda m=method: wv.embed(graph, method=m)
            for method in ("line", "struc2vec", "factorization", "prone", "graphsage")
        },
    }


def baseline_rows(bench: Bench) -> Iterator[Any]:
    for nodes in (300, 30_000):
        for name, ours, baseline, theirs in graph_cases(bench, nodes):
            elapsed, other = (timed(work, 3 if nodes > 1000 else 15) for work in (ours, theirs))
            yield name, nodes, seconds(elapsed), baseline, times(other, elapsed)


def growth_rows(bench: Bench) -> Iterator[Any]:
    small, large = (one_off_cases(bench, regions) for regions in (100, 600))
    for name in small:
        first, second = timed(small[name], 3), timed(large[name], 1)
        yield name, seconds(first), seconds(second), times(second, first)


def command_rows(bench: Bench) -> Iterator[Any]:
    inputs = []
    for nodes in (30, 10_000):
        np.savetxt(
            path := bench.file(".txt"), graphs.power_law_edges(nodes, 5 * nodes, 2.7).T, "%d"
        )
        np.savetxt(
            labels := bench.file(".txt"),
            np.column_stack([np.arange(nodes), np.arange(nodes) % 3]),
            "%d",
        )
        np.savetxt(known := bench.file(".txt"), np.arange(5), "%d")
        np.savetxt(some := bench.file(".txt"), np.loadtxt(labels)[::2], "%d")
        wv.embed(wv.read_graph(path), seed=1).save(saved := bench.file(".npz"))
        inputs.append(
            {"GRAPH": path, "LABELS": labels, "GENES": known, "SOME": some, "SAVED": saved}
        )
    for line in (
        "info GRAPH", "walk GRAPH -o w.npy", "walk GRAPH -o w.txt", "embed GRAPH -o e.npz",
        "evaluate GRAPH --labels LABELS", "predict-links GRAPH", "prioritize GRAPH --known GENES",
        "tune GRAPH -p 1,2 -q 1", "annotate GRAPH --labels SOME --embedding SAVED",
        "annotate GRAPH --labels SOME --embedding SAVED --features SAVED",
        "modules GRAPH --embedding SAVED", "plot SAVED -o p.png", "convert SAVED -o e.csv",
    ):  # fmt: skip
        runs = [
            bench.command(*(files.get(word, word) for word in line.split())) for files in inputs
        ]
        yield (
            f"`{line}`",
            *(f"{seconds(run['process_seconds'])}, {run['megabytes']:.0f} MB" for run in runs),
        )


def run(bench: Bench) -> None:
    bench.table(["Graph", "Call", "Time", "Peak MB", "Fastest peer", "Faster by"], peer_rows(bench))
    bench.table(["Call", "Nodes", "Time", "Baseline", "Faster by"], baseline_rows(bench))
    bench.check(["Call", "100 regions", "600 regions", "Growth"], growth_rows(bench))
    bench.check(["Whole process", "30 nodes", "10,000 nodes"], command_rows(bench))

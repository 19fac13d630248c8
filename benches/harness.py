"""Runs each tool in a process and an environment of its own, and prints tables."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import walkvec as wv
from scipy import sparse

ROOT = Path(__file__).resolve().parents[1]
# These peers' requirements conflict. gensim and torch are walkvec's own extras.
PEERS = {
    "cepy": ["cepy==1.0.0", "networkx<3", "setuptools<80"],
    "ensmallen": ["ensmallen>=0.8,<0.9", "scipy"],
    "pecanpy": ["pecanpy==2.0.9", "numpy<2"],
    "fastnode2vec": ["fastnode2vec==0.0.7"],
    "nodevectors": ["nodevectors==0.1.*"],
    "projection": ["scikit-learn", "openTSNE", "umap-learn"],
    "pycleora": ["pycleora==3.2.*", "scipy"],
}
# These come from conda-forge.
CONDA_PEERS = {
    "dgl": ["python=3.11", "dgl", "pytorch-cpu", "pydantic", "torchdata"],
    "pyg_lib": ["python=3.11", "pyg-lib", "pytorch-cpu", "scipy"],
}
QUICK_WALKERS = "ensmallen", "fastnode2vec"
CONNECTOME = {"p": 0.1, "q": 1.6, "num_walks": 800, "walk_length": 20}
NETWORK = {"num_walks": 10, "walk_length": 80}


class UnsupportedProcessor(RuntimeError):
    """A peer's wheel uses instructions that this processor lacks."""


class NoData(Exception):
    """The suite needs the real data."""


def python_of(tool: str) -> Path:
    if tool in CONDA_PEERS:
        if not (python := ROOT / ".envs" / tool / "bin" / "python").exists():
            create = ["micromamba", "create", "-qy", "-c", "conda-forge", "-p", python.parents[1]]
            subprocess.run([*create, *CONDA_PEERS[tool]], check=True)
        return python
    if tool not in PEERS:
        return Path(sys.executable)
    home = ROOT / ".peers" / tool
    python, stamp = home / "bin" / "python", home / "requirements.txt"
    wanted = "\n".join(PEERS[tool])
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"installing {tool}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *PEERS[tool]], check=True)
        stamp.write_text(wanted)
    return python


@dataclass
class Bench:
    threads: int
    data_folder: Path | None
    scratch: Path
    writing: bool
    tables: list[str] = field(default_factory=list)

    def data(self, name: str) -> Path:
        if self.data_folder is None:
            raise NoData
        return self.data_folder / name

    def file(self, suffix: str) -> str:
        return str(self.scratch / f"{os.urandom(4).hex()}{suffix}")

    def stored(self, graph: Any) -> str:
        """The graph as a sparse .npz, which every tool's environment can open."""
        path = self.file(".npz")
        matrix = sparse.csr_matrix(wv.Graph(graph, directed=False).to_scipy())
        sparse.save_npz(path, matrix, compressed=False)
        return path

    def run(self, tool: str, job: str, *, python: Any = None, **arguments: Any) -> dict[str, Any]:
        """A job's own results, with the peak megabytes and the seconds of its whole process."""
        threads = str(self.threads)
        limits = dict.fromkeys(
            ("RAYON_NUM_THREADS", "NUMBA_NUM_THREADS", "OMP_NUM_THREADS"), threads
        )
        result = self.file(".json")
        command = [python or python_of(tool), ROOT / "benches/tools/worker.py", tool, job, result]
        given = json.dumps({"threads": self.threads} | arguments, default=str)
        started = time.perf_counter()
        done = subprocess.run(
            [*command, given],
            env=os.environ | limits,
            cwd=self.scratch,
            capture_output=True,
            text=True,
        )
        elapsed = time.perf_counter() - started
        if done.returncode == -signal.SIGILL and tool in PEERS:
            raise UnsupportedProcessor(f"{tool} {job} stopped at an illegal instruction")
        if done.returncode:
            raise RuntimeError(f"{tool} {job} failed:\n{done.stderr[-3000:]}")
        return json.loads(Path(result).read_text()) | {"process_seconds": elapsed}

    def step_times(self, tools: Iterable[str], **job: Any) -> dict[str, float]:
        """The nanoseconds a step of each tool whose walks run on this processor."""
        found = {}
        for tool in tools:
            with contextlib.suppress(UnsupportedProcessor):
                found[tool] = self.run(tool, "walks", **job)["ns_per_step"]
        return found

    def embed(self, graph: str, tool: str = "walkvec", **options: Any) -> tuple[float, np.ndarray]:
        """The seconds and the W of a tool's embedding of a stored graph."""
        output = Path(self.file(".npy"))
        elapsed = self.run(tool, "embed", graph=graph, output=output, **options)["seconds"]
        vectors = np.load(output)[0]
        output.unlink()
        return elapsed, vectors

    def command(self, *arguments: Any, runs: int = 1) -> dict[str, Any]:
        """The median run of a whole `walkvec` process."""
        words = [*map(str, arguments)]
        results = [self.run("walkvec", "command", arguments=words) for _ in range(runs)]
        return sorted(results, key=lambda result: result["process_seconds"])[runs // 2]

    def table(self, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        """Prints a table, and keeps it for the manual."""
        self.tables.append(self.check(header, rows))

    def check(self, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
        """Prints a table that matters to developers alone."""
        lines = ["| " + " | ".join(header) + " |", "|" + "---|" * len(header)]
        print("\n".join(lines), flush=True)
        for row in rows:
            lines.append("| " + " | ".join(map(figure, row)) + " |")
            print(lines[-1], flush=True)
        print()
        return "\n".join(lines) + "\n"


def figure(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:#.3g}"
    return "" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


def seconds(value: float) -> str:
    return f"{figure(1000 * value)} ms" if value < 1 else f"{figure(float(value))} s"


def times(slower: float, faster: float) -> str:
    return f"{figure(slower / faster)}x"


def class_score(vectors: np.ndarray, classes: np.ndarray) -> float:
    """Macro-F1 over 3 splits. The classifier favours long vectors, so all get one scale first."""
    centred = vectors - vectors.mean(axis=0)
    scale = 4 / np.sqrt(np.square(centred).sum(axis=1).mean())
    return wv.evaluate.macro_f1(scale * centred, classes, splits=3)


def gensim_fit(
    bench: Bench, graph: wv.Graph, walking: dict[str, Any], in_memory: bool = False, **options: Any
) -> tuple[wv.Embedding, dict[str, Any]]:
    """gensim's skip-gram on walkvec's walks of seed 1, from a file or from lists in memory."""
    from walkvec.io.write_walks import line_formatter

    walks = np.random.default_rng(0).permutation(wv.random_walks(graph, seed=1, **walking))
    corpus, output, lines = (
        bench.file(".txt"),
        bench.file(".npy"),
        line_formatter(np.arange(len(graph))),
    )
    with Path(corpus).open("wb") as file:
        for part in np.array_split(walks, 20):
            file.write(lines(part))
    options = {"vector_size": 128, "window": 10} | options
    result = bench.run(
        "gensim",
        "train",
        corpus=corpus,
        nodes=len(graph),
        output=output,
        in_memory=in_memory,
        options=options,
    )
    Path(corpus).unlink()
    return wv.Embedding(*np.load(output), graph.nodes, ~graph.linked()), result

"""Options that several commands share, under the names of the API."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import click

from walkvec.embedding.vectors import FEATURE_KINDS
from walkvec.methods.settings import METHODS
from walkvec.presets import PRESETS

Command = TypeVar("Command", bound=Callable[..., Any])


@dataclass(frozen=True)
class Options:
    """A decorator that adds options, and takes their values back out of a command's arguments."""

    declared: tuple[tuple[str, dict[str, Any]], ...]

    def __call__(self, command: Command) -> Command:
        for flags, attributes in reversed(self.declared):
            command = click.option(*flags.split(), **{"default": None} | attributes)(command)
        return command

    def __add__(self, other: Options) -> Options:
        return Options(self.declared + other.declared)

    def without(self, *flags: str) -> Options:
        return Options(tuple(option for option in self.declared if option[0] not in flags))

    def given(self, arguments: dict[str, Any]) -> dict[str, Any]:
        names = [click.Option(flags.split()).name or "" for flags, _ in self.declared]
        values = {name: arguments[name] for name in names if arguments.get(name) is not None}
        return values | {"weight": None} if values.pop("unweighted", None) else values


def option(flags: str, kind: Any, text: str, **attributes: Any) -> Options:
    if kind is bool:
        attributes |= {"is_flag": True}
    else:
        attributes |= {"type": click.Choice(kind) if isinstance(kind, tuple) else kind}
    return Options(((flags, {"help": text} | attributes),))


FILE = click.Path(dir_okay=False)

READING = (
    option("--nodes", FILE, "A node table: names, or id, name, hemisphere, pair and network.")
    + option("--directed/--undirected", bool, "State the direction; by default the file shows it.")
    + option("--negative-weights", ("error", "clip", "abs"), "What to do with negative weights.")
    + option("--duplicates", ("sum", "mean", "max"), "How to combine repeated edges.")
    + option("--transform", ("log1p", "sqrt", "binary"), "Transform the weights.")
    + option("--density", float, "Keep this share of all possible links, the strongest first.")
    + option("--self-loops/--no-self-loops", bool, "Keep or drop self-loops.  [default: keep]")
    + option("--largest-component", bool, "Keep only the largest connected component.")
    + option("--transpose", bool, "Read columns as sources.")
    + option("--key", str, "The variable or sheet, in a file that holds several.")
    + option("--index", int, "The matrix in a stack, counted from 0.")
    + option("--layout", ("matrix", "edges", "sif"), "What the table is, if that is ambiguous.")
    + option("--header/--no-header", bool, "Whether the first row holds names, likewise.")
    + option("--source", str, "The column of sources, by name or by position from 0.")
    + option("--target", str, "The column of targets.")
    + option("--weight", str, "The column or attribute of weights.")
    + option("--unweighted", bool, "Ignore the weights.")
    + option("--delimiter", str, "The separator, if it is not found.")
    + option("--decimal", (".", ","), "The decimal mark, if it is ambiguous.", metavar="[.|,]")
    + option("--encoding", str, "The text encoding.  [default: UTF-8]")
)

_PRESETS = "network: 10 walks of 80 nodes, window 10, 128 dimensions, p = q = 1. connectome: 800 walks of 20 nodes, window 3, 30 dimensions, p = 0.1, q = 1.6."  # noqa: E501
WALKING = (
    option("--preset", tuple(PRESETS), f"{_PRESETS}  [default: network; connectome for a cohort]")
    + option("--num-walks", int, "Walks from each node.")
    + option("--walk-length", int, "Nodes in each walk.")
    + option("-p --p", float, "Return parameter: lower goes back more often.")
    + option("-q --q", float, "In-out parameter: higher stays near the previous node.")
    + option("--extended", bool, "Use node2vec+, whose bias heeds the weights.")
    + option("--gamma", float, "node2vec+'s noise threshold, in standard deviations.  [default: 0]")
    + option("--restart", float, "The chance that a step jumps back to the start.  [default: 0]")
    + option("--strategy", ("auto", "alias", "rejection"), "The sampler; all are exact.")
)

TRAINING = (
    option("--method", METHODS, "The notion of similarity.  [default: node2vec]")
    + option("--dimensions", int, "The length of each vector.")
    + option("--window", int, "How many steps apart two nodes still count as a pair.")
    + option("--negative-samples", int, "The weight of the noise for each pair.  [default: 5]")
    + option("--subsample", float, "word2vec's threshold for frequent nodes.  [default: 0, none]")
    + option("--epochs", int, "Passes of training.  [default: 1]")
    + option("--objective", ("sgns", "softmax"), "The loss.  [default: sgns]")
    + option("--trainer", ("auto", "counts", "stream", "gensim"), "By default, the cheapest.")
    + option("--order", ("first", "second", "both"), "LINE's proximity.  [default: both]")
    + option("--layers", int, "struc2vec's most layers.  [default: 6]")
    + option("--stay", float, "struc2vec's chance to stay in a layer.  [default: 0.3]")
    + option("--pairs", ("all", "edges"), "The pairs that factorization fits.  [default: all]")
    + option("--regularization", float, "The L2 term for --pairs edges.  [default: 0.1]")
    + option("--repeats", int, "Independent fits to align and average.  [default: 1]")
)

RUNNING = (
    option("--seed", int, "Makes the result repeatable. By default one is drawn and printed.")
    + option("-j --n-jobs", int, "Threads, which never change the result.  [default: all cores]")
    + option("--progress/--no-progress", bool, "Show bars.  [default: in a terminal]")
)

EMBEDDING = WALKING + TRAINING + RUNNING
KIND = option("--kind", FEATURE_KINDS, "The features: W, W', W + W' and so on.  [default: vectors]")
FC_KIND = option("--fc-kind", ("matrix", "series"), "What a square, asymmetric --fc table is.")
TABLE_OUTPUT = option("-o --output", FILE, "Write the table to this .csv or .tsv file.")

"""The `quality` suite at the sizes that train on the stream."""

from benches import families
from benches.harness import Bench
from benches.suites.quality import family_table

HARDEST = ("blocks", "skewed_counts", "skewed_weights", "bipartite", "tree", "sinks")


def run(bench: Bench) -> None:
    family_table(bench, {9000: set(families.FAMILIES) - {"dense"}, 30_000: HARDEST})

"""From a graph, or from walks, to an `Embedding`.

A method is a module with `prepare(graph, settings, threads)`, which does the work that repeats
share and returns a function from a `Run` to a `Fit`.
"""

from walkvec.methods.api import embed, train

__all__ = ["embed", "train"]

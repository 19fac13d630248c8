"""From a graph, or from walks, to an `Embedding`.

A method is a module that declares a `Method`, and a line in `registry.py`.
"""

from walkvec.methods.api import embed, train

__all__ = ["embed", "train"]

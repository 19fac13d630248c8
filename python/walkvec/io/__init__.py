"""Files in and out. Libraries parse; this package decides what a table means."""

from walkvec.io.files import read_graph, read_graphs

__all__ = ["read_graph", "read_graphs"]

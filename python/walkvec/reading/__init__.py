"""Graphs from files. Libraries parse; this package decides what a table means."""

from walkvec.reading.files import read_graph, read_graphs

__all__ = ["read_graph", "read_graphs"]

"""Graphs from anything in memory."""

from walkvec.graph.graph import Graph, as_graph

__all__ = ["Graph", "as_graph"]

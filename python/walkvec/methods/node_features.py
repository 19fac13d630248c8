"""Features as users give them: in memory, in a file, or as another embedding."""

from __future__ import annotations

from typing import Any

from walkvec.embedding import Embedding
from walkvec.embedding.loading import load
from walkvec.graph import Graph
from walkvec.io import store
from walkvec.io.access import is_path
from walkvec.io.features import stored_features
from walkvec.training.sage.features import Features, features_of


def features_in(path: Any, encoding: str = "utf-8-sig") -> Any:
    return load(path) if store.kind_of(path) == "embedding" else stored_features(path, encoding)


def node_features(graph: Graph, given: Any) -> Features:
    if is_path(given):
        given = features_in(given)
    return features_of(graph, given.to_frame() if isinstance(given, Embedding) else given)

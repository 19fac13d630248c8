"""A methods paragraph that gives every setting of a run."""

from __future__ import annotations

from typing import Any

from walkvec.methods.settings import setting_list

_SOURCES = {
    "node2vec": "node2vec (Grover and Leskovec 2016)",
    "deepwalk": "DeepWalk (Perozzi et al. 2014)",
    "struc2vec": "struc2vec (Ribeiro et al. 2017)",
    "line": "LINE (Tang et al. 2015)",
    "factorization": "graph factorization (Ahmed et al. 2013)",
    "train": "skip-gram on given walks",
}


def methods_paragraph(settings: dict[str, Any], *, cohort: bool) -> str:
    method = _SOURCES.get(settings.get("method", ""), "an unrecorded method")
    text = f"Nodes were embedded by {method}, with walkvec {settings.get('walkvec', '')}. "
    if "num_walks" in settings:
        text += (
            f"From each node, {settings['num_walks']} random walks "
            f"of {settings['walk_length']} nodes "
            f"trained a model of {settings['dimensions']} dimensions with a window of "
            f"{settings['window']}. "
        )
    if cohort:
        scans = settings.get("cohort", {}).get("scans")
        text += f"A reference was fitted to the mean of {scans} scans. " if scans else ""
        text += "Each scan's fit started from the reference, which puts all scans in one space. "
    text += "Similarity is the cosine between vectors after their mean is removed. "
    return text + f"All settings: {setting_list(settings)}."

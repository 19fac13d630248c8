"""Connectome analyses. Each gives the same analysis of the raw edges beside the embedding's."""

from walkvec.analysis.analogy import hemisphere_analogies, homotopic_pairs
from walkvec.analysis.coupling import structure_function
from walkvec.analysis.groups import compare_groups
from walkvec.analysis.identity import identification, outliers
from walkvec.analysis.lesions import virtual_lesions

__all__ = [
    "compare_groups",
    "hemisphere_analogies",
    "homotopic_pairs",
    "identification",
    "outliers",
    "structure_function",
    "virtual_lesions",
]

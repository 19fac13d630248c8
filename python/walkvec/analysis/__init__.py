"""Connectome analyses. Each gives the same analysis of the raw edges beside the embedding's."""

from walkvec.analysis.analogy import hemisphere_analogies, homotopic_pairs
from walkvec.analysis.coupling import coupling_summary, structure_function
from walkvec.analysis.groups import compare_groups, comparison_summary
from walkvec.analysis.identity import identification, outliers
from walkvec.analysis.lesions import virtual_lesions
from walkvec.analysis.mapping import FunctionMap, map_function
from walkvec.analysis.prediction import Prediction

__all__ = [
    "FunctionMap",
    "Prediction",
    "compare_groups",
    "comparison_summary",
    "coupling_summary",
    "hemisphere_analogies",
    "homotopic_pairs",
    "identification",
    "map_function",
    "outliers",
    "structure_function",
    "virtual_lesions",
]

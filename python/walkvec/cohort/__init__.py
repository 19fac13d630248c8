"""Many people's graphs in one space."""

from walkvec.cohort.api import embed_cohort, list_scans
from walkvec.cohort.cohort import Cohort, load_cohort

__all__ = ["Cohort", "embed_cohort", "list_scans", "load_cohort"]

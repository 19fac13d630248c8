"""The one list of header words, and finding a column by its role or by a user's choice."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from walkvec._support.checks import notice, preview, show

NODE = "(node|vertex|gene|protein|interactor|region|roi|parcel|neuron|entity)"
_SET = "(disease|pathway|term|set|geneset|gs|go|goterm|complex|module|trait|phenotype)"
_OF_EDGE = "(edge|link|interaction|connection|synaptic|total|mean|avg|average|norm|normalized|abs)?"
_COUNTED = "(synapse|syn|fib(er|re)|streamline|tract|contact|interaction|connection)s?"

# Patterns for a whole `simplified` name. A role's likelier patterns come first.
ROLES = {
    "id": ["nodeindex", "id", f"({NODE}|label|stringprotein|proteinexternal)id", "index", "roi",
           "node", "number", "label", "(roi|region|parcel|label)(index|number|label)"],
    "name": ["name", f"({NODE}|label|preferred|dn|shared)name", "fulllabel", "labels?", "region",
             "structure", "(gene)?symbol", "roi", "node", "names|regions|nodes|gene|protein"],
    "hemisphere": ["(dn)?hemisphere", "hemi", "side"],
    "pair": ["pair", "pairid", "homolog(ue)?"],
    "network": ["network", r"(yeo|schaefer|functional|rs)?\d*(networks?|nets)\d*(name|label)?",
                r"yeo\d*", "system|module|community|lobe"],
    "type": ["(node)?type", "(node)?(kind|category)", "ntype|entitytype"],
    "coordinates": [f"{NODE}?(xyz|coor|coords?|coordinates|centroids?|cent(re|er)s|positions?)"],
    "gene": [f"(associated|known|official|approved|hgnc|entrez|ensembl|ncbi|uniprot)?{NODE}"
             "(symbol|name|id)?s?|(hgnc|hugo|official|approved)?symbols?|members?"
             "|(entrez|ensembl|uniprot)(id)?s?", "ids?|names?"],
    "entity": ["(drug|compound|chemical|disease|function|tissue|mirna|partner|neighbou?r)s?"
               "(id|name|mesh)?"],
    "set": [f"{_SET}id", f"{_SET}(name)?s?"],
    "class": [f"({NODE}|cell|disease)?(label|class|group|category|community|type|kind)(e?s)?"
              "|categories|communities"],
    "child": ["child(ren)?(name|id)?", "(layer|tissue|node|term)s?(name|id)?|name|id"],
    "parent": ["parents?(name|id|layer|tissue|node|term)?"],
    "file": ["file", "path", "filename", "filepath"],
    "subject": ["subject", "participantid", "subjectid", "participant", "person", "subjects"],
    "session": ["session", "sessionid", "ses", "visit", "scan", "sessions"],
    "relation": ["predicate", "relation|relationship|metaedge|rel|experimentalsystemtype",
                 "(edge|relation|relationship|interaction|link)(types?|label|kind)|interaction|type",
                 "layer(name|id)?|etype|kind|(polypharmacy)?sideeffect"],
    "neighbours": ["neighbou?rs|adjacent|targets|partners|interactors"],
    "weight": [f"{_OF_EDGE}weights?", "combinedscore"],
    "strength": [f"{_OF_EDGE}(w|wt|n|(confidence|similarity)?score|value|counts?|strength|freq"
                 "|frequency|sim|similarity|(pearson|spearman)?(r|rho|cor|corr|correlation)|conf"
                 "|confidence|connectivity|importance|rating|affinity|intensity|prob|probability"
                 "|pcc|jaccard|cosine|coherence|fc|fa|mi|lls|data)(mean|avg|sum|value)?",
                 f"(n|num|nb|numberof)?{_COUNTED}(count|number)?|numberof[a-z]+s"],
    "distance": [f"{_OF_EDGE}(euclidean|geodesic|path|{_COUNTED})?"
                 "(dist|distance|dissimilarity|cost|length|len|resistance|delay|rank)(mean|mm)?"],
    "significance": ["(adj|adjusted|corrected|fdr|raw)?[pqe](val|value)?s?(adj|adjust|adjusted"
                     "|corrected|fdr)?|fdr|fwer?|bonferroni|significance"],
    "time": ["(unix|start|end|publication)?(time|timestamp|date|datetime|year)|t|ts"],
    "key": ["(edge|interaction|row|pubmed|tax|taxon|ncbitaxon|pm|su|study)?ids?|index|key|label"
            "|row|no|pubmed"],
}  # fmt: skip
# Its last word is "id", as in paper_id or TaxID but not in "lipid", or it is a database of genes.
_ID = re.compile(r".*([\W_][Ii]|[a-z\d]I)[Dd]s?|(?i:hgnc|ncbi|mgi|omim|refseq|description)")


def simplified(name: object) -> str:
    """A column name without case, spaces or punctuation."""
    return "".join(filter(str.isalnum, str(name).lower()))


@lru_cache
def _pattern(roles: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(pattern for role in roles for pattern in ROLES[role]))


def has_role(name: object, *roles: str) -> bool:
    return bool(_pattern(roles).fullmatch(simplified(name)))


def identifies(name: object) -> bool:
    """Whether a column holds ids or names, and so nothing that was measured."""
    return has_role(name, "id", "name", "gene") or bool(_ID.fullmatch(str(name).strip()))


def with_role(names: Iterable[Any], role: str) -> list[Any]:
    """The names that stand for `role`, the likeliest first."""
    keys = {name: simplified(name) for name in names}
    found = (name for form in ROLES[role] for name, key in keys.items() if re.fullmatch(form, key))
    return list(dict.fromkeys(found))


def first_with_role(names: Iterable[Any], role: str) -> Any:
    return next(iter(with_role(names, role)), None)


def is_counting(names: Sequence[Any]) -> bool:
    """Whether names only number their places, as pandas, R and MATLAB do: 0, 1, or V1, V2."""
    digits = [re.sub(r"^(V|X|Var|[Cc]ol(umn)?_?)", "", str(name)) for name in names]
    return any(digits == [str(first + i) for i in range(len(names))] for first in (0, 1))


def suggestion(name: object, choices: Iterable[Any], noun: str) -> str:
    """For a message about an unknown name: its nearest matches, or else the first choices."""
    import difflib

    wanted, choices = str(name).casefold()[:200], list(dict.fromkeys(choices))
    texts = {str(choice).casefold(): choice for choice in choices}
    if len(texts) > 20_000:  # comparing them all would take seconds
        alike = [text for text in texts if text[:2] == wanted[:2] or text[-3:] == wanted[-3:]]
        alike.sort(key=lambda text: (text[:-2] != wanted[:-2]) + (text[-3:] != wanted[-3:]))
        texts = {text: texts[text] for text in alike[:20_000]}
    if nearest := difflib.get_close_matches(wanted, texts, 3):
        return f"the nearest {noun} are {preview(texts[text] for text in nearest)}"
    return f"the {noun} are {preview(choices, 8)}"


def place_of(column: str | int, names: Sequence[Any] | None, width: int) -> int:
    """The place of a column that a user gave by name, in any letter case, or by position."""
    for spelled in (str, simplified):
        places = [p for p, name in enumerate(names or []) if spelled(name) == spelled(column)]
        if len(places) > 1:
            raise ValueError(f"several columns are named {show(column)}; choose one by position")
        if places and (isinstance(column, str) or (names and names[places[0]] == column)):
            return places[0]
    if str(column).isdecimal() and int(column) < width:
        return int(column)
    known = suggestion(column, names, "columns") if names else f"there are {width} unnamed columns"
    raise ValueError(f"there is no column {show(column)}; {known}, and positions count from 0")


def notice_lookalikes(values: Iterable[Any], what: str) -> None:
    """Names that differ only in case or a final period stay apart, which is seldom meant."""
    seen: dict[str, str] = {}
    for value in dict.fromkeys(value for value in values if isinstance(value, str)):
        key = unicodedata.normalize("NFKC", value).casefold().rstrip(".")
        if seen.setdefault(key, value) != value and len(key) > 2:
            return notice(
                f"{what} {show(seen[key])} and {show(value)} are spelt apart, and stay so"
            )

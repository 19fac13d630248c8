"""Pairs each structural scan with the same person's functional data."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from walkvec._support import memory
from walkvec._support.checks import Array, count, notice, preview
from walkvec.analysis.matrices import functional_matrix
from walkvec.cohort.phenotypes import id_key
from walkvec.cohort.scans import Scan, find_scans
from walkvec.embedding import Embedding
from walkvec.io.files import file_errors, is_path
from walkvec.io.options import ReadOptions
from walkvec.io.signals import read_signal, read_signals


@contextmanager
def _reading_errors(prefix: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(prefix + str(error).replace(" key=", " fc_key=")) from None


def _partner(scan: Any, by_person: dict[str, list[Scan]], scans_of_person: int) -> Scan | None:
    candidates = by_person.get(id_key(scan.subject)) or by_person.get(id_key(scan.scan), [])
    sessions = [candidate.fields.get("session") for candidate in candidates]
    if pd.notna(scan.session) and any(session is not None for session in sessions):
        candidates = [
            c
            for c, s in zip(candidates, sessions, strict=True)
            if id_key(s) == id_key(scan.session)
        ]
    elif scans_of_person > 1 and candidates and candidates[0].name != scan.scan:
        raise ValueError(
            f"{scan.subject} has several scans, so the functional files must name sessions"
        )
    if len(candidates) > 1:
        raise ValueError(
            f"several functional files fit the scan {scan.scan}: "
            f"{preview(c.name for c in candidates)}"
        )
    return candidates[0] if candidates else None


class Paired(dict[str, Any]):
    """Functional matrices that are paired with scans by name, and in their order of nodes."""

    @classmethod
    def of(cls, table: pd.DataFrame, found: Iterable[tuple[int, Array]]) -> Paired:
        paired, names = cls(), table["scan"].tolist()
        for place, matrix in found:
            if not paired:
                memory.require(
                    len(table) * matrix.nbytes, "the functional matrices", "use fewer scans"
                )
            paired[names[place]] = matrix
        return paired


def partners(
    table: pd.DataFrame, fc: Any, pattern: str | None = None, key: str | None = None
) -> list[Scan | None]:
    """For each scan of the table, its functional data if there is any."""
    fc = list(fc) if isinstance(fc, np.ndarray) and fc.ndim == 3 else fc
    fc = fc.to_dict() if isinstance(fc, pd.Series) else fc
    with _reading_errors(""):
        signals = find_scans(
            fc, pattern=pattern, reading=ReadOptions(key=key), read_stack=read_signals
        )
    if all(
        not is_path(s.source) and not s.fields and s.name == str(i) for i, s in enumerate(signals)
    ) and not isinstance(fc, Mapping):
        if len(signals) != len(table):
            raise ValueError(
                f"there are {len(table):,} scans but {len(signals):,} functional arrays"
            )
        return list(signals)
    by_person: dict[str, list[Scan]] = {}
    for signal in signals:
        by_person.setdefault(id_key(signal.subject), []).append(signal)
    sizes = table["subject"].value_counts().to_dict()
    found = [_partner(scan, by_person, sizes[scan.subject]) for scan in table.itertuples()]
    if not any(found):
        raise ValueError(
            f"no functional scan ({preview((s.name for s in signals), 3)}) has the person and "
            f"session of a structural one ({preview(table['scan'], 3)}); "
            "give both as path patterns with {subject}"
        )
    if lacking := [name for name, own in zip(table["scan"], found, strict=True) if not own]:
        notice(f"no functional data for {count(len(lacking), 'scan')}: {preview(lacking)}")
    return found


def read_matrices(
    table: pd.DataFrame,
    found: list[Scan | None],
    ok: Array,
    reference: Embedding,
    fc_kind: str | None,
    fc_key: str | None,
) -> Iterator[tuple[int, Array]]:
    """The place of each embedded scan that has a partner, and its functional matrix."""
    wanted = [(place, own.source) for place, own in enumerate(found) if own and ok[place]]
    if not wanted:
        raise ValueError("every scan that has functional data failed")
    for place, source in wanted:
        with _reading_errors(f"scan {table['scan'].iloc[place]}: "):
            if is_path(source):
                with file_errors(source) as path:
                    source = read_signal(path, ReadOptions(key=fc_key))
            matrix = functional_matrix(source, reference, fc_kind)
        yield place, matrix


def matrices(
    table: pd.DataFrame,
    ok: Array,
    reference: Embedding,
    fc: Any,
    *,
    pattern: str | None = None,
    fc_kind: str | None = None,
    fc_key: str | None = None,
) -> Iterator[tuple[int, Array]]:
    if isinstance(fc, Paired):
        return ((place, fc[name]) for place, name in enumerate(table["scan"]) if name in fc)
    return read_matrices(
        table, partners(table, fc, pattern, fc_key), ok, reference, fc_kind, fc_key
    )


def named(matrix: Array, nodes: Array) -> pd.DataFrame:
    labels = pd.Index(nodes, tupleize_cols=False)
    return pd.DataFrame(matrix, labels, labels)

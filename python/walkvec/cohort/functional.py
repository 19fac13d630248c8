"""Pairs each structural scan with the same person's functional data."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from walkvec._support.checks import Array, count, notice, preview
from walkvec.cohort.phenotypes import id_key
from walkvec.cohort.scans import Scan, find_scans
from walkvec.io.files import is_path
from walkvec.io.options import ReadOptions
from walkvec.io.signals import read_signals


@contextmanager
def scan_errors(name: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"scan {name}: {error}") from None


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


def paired(
    table: pd.DataFrame, ok: Array, fc: Any, pattern: str | None
) -> Iterator[tuple[int, Any]]:
    """Each row that has functional data, and that data."""
    fc = list(fc) if isinstance(fc, np.ndarray) and fc.ndim == 3 else fc
    signals = find_scans(fc, pattern=pattern, reading=ReadOptions(), read_stack=read_signals)
    if all(
        not is_path(s.source) and not s.fields and s.name == str(i) for i, s in enumerate(signals)
    ) and not isinstance(fc, dict):
        if len(signals) != len(table):
            raise ValueError(
                f"there are {len(table):,} scans but {len(signals):,} functional arrays"
            )
        partners: list[Scan | None] = list(signals)
    else:
        by_person: dict[str, list[Scan]] = {}
        for signal in signals:
            by_person.setdefault(id_key(signal.subject), []).append(signal)
        sizes = table["subject"].value_counts().to_dict()
        partners = [_partner(scan, by_person, sizes[scan.subject]) for scan in table.itertuples()]
    rows = [row for row, partner in enumerate(partners) if partner and ok[row]]
    if not rows:
        raise ValueError(
            "no functional scan "
            f"({preview((s.name for s in signals), 3)}) has the person and session of "
            f"a structural one ({preview(table['scan'], 3)}); give "
            f"both as path patterns with {{subject}}"
        )
    if lacking := [
        name for name, partner in zip(table["scan"], partners, strict=True) if not partner
    ]:
        notice(f"no functional data for {count(len(lacking), 'scan')}: {preview(lacking)}")
    for row in rows:
        yield row, getattr(partners[row], "source", None)

"""A table with a row for each scan, joined to phenotypes by id and never by order."""

from __future__ import annotations

import re
import unicodedata
from pathlib import Path
from typing import Any

import pandas as pd

from walkvec._support.checks import count, notice, preview, show
from walkvec.cohort.scans import Scan
from walkvec.columns.names import first_with_role, notice_lookalikes, place_of
from walkvec.io.access import edits_only, file_errors, is_path
from walkvec.io.options import ReadOptions

OWN_COLUMNS = ("scan", "subject", "session", "file")
RESULT_COLUMNS = ("final_loss", "isolated_regions", "total_weight", "failure", "remarks")
_MISSING = ("", "n/a", "na", "nan", "#n/a", "null", ".")
# Marks that cannot be those of decimals and thousands, as in 31.01.2024, make text.
_NUMBER = re.compile(r"[-+]?(\d{1,3}([.,]\d{3})+|\d*)([.,]\d+)?([eE][-+]?\d+)?(?<=\d)")

Marks = tuple[str | None, str | None]
"""A table's delimiter, and the decimal mark if it was stated."""


def id_key(value: Any) -> str:
    """An id without what spreadsheets and BIDS add or drop: sub-, leading zeros and .0."""
    text = re.sub(r"^(sub|ses)-", "", str(value).strip(), flags=re.IGNORECASE)
    number = re.fullmatch(r"0*(\d+?)(\.0)?", text)
    return number[1] if number else text


def _cell(text: str) -> str | None:
    """None for a missing value, and a number such as 52 000 in plain digits."""
    if re.fullmatch(r"[-+]?([1-9]\d{0,2}(\s\d{3})+|\d+)([.,]\d+)?", text.replace("\uff0e", ".")):
        return unicodedata.normalize("NFKC", text).replace(" ", "")
    return None if text.lower() in _MISSING else text


def _typed(values: list[Any], name: str, marks: Marks = (None, None)) -> pd.Series[Any]:
    """Numbers if every value that is there is one, else text."""
    column = pd.Series([_cell(v) if isinstance(v, str) else v for v in values], dtype=object)
    present = column.dropna()
    if any(re.fullmatch(r"0\d+", str(value)) for value in present):
        return column
    typed = all(isinstance(value, str) and _NUMBER.fullmatch(value) for value in present)
    if typed and any(mark in value for value in present for mark in ",."):
        from walkvec.io.values import numbers, strings

        column[present.index] = numbers(strings(present), lambda _: show(name), *marks)
    found = pd.to_numeric(column, errors="coerce")
    if found.count() == len(present):
        return found
    if found.count() and all(str(value)[:1].isdigit() for value in present):
        stray = present[found[present.index].isna()]
        notice(f"the column {show(name)} is read as text, since it holds {preview(stray, 2)}")
    notice_lookalikes(present, f"in {show(name)},")
    return column


def _read(
    phenotypes: Any, id_column: str | None, reading: ReadOptions
) -> tuple[dict[str, list[Any]], Marks]:
    if is_path(phenotypes):
        from walkvec.io.tables import knows, named_columns, open_headed

        with edits_only(), file_errors(phenotypes) as path:
            known = knows(["subject"], [id_column])
            table = open_headed(path, ReadOptions(encoding=reading.encoding), known)
            return named_columns(table), (table.text.delimiter, reading.decimal)
    frame = pd.DataFrame(phenotypes)
    # An index of labels names the people, whether or not it has a name itself.
    if (
        frame.index.name is None
        and frame.index.dtype.kind not in "iu"
        and not first_with_role(frame, "subject")
    ):
        frame = frame.rename_axis("subject")
    frame = frame.reset_index() if frame.index.name and frame.index.name not in frame else frame
    return {str(name): column.tolist() for name, column in frame.items()}, (None, reading.decimal)


def _id_column(names: list[str], wanted: str | None) -> str:
    if wanted is not None:
        return names[place_of(wanted, names, len(names))]
    if (found := first_with_role(names, "subject")) is None:
        raise ValueError(
            f"name the column of ids with id_column=; the phenotypes have {preview(names, 12)}"
        )
    return str(found)


def _joined(
    scans: list[Scan],
    columns: dict[str, list[Any]],
    marks: Marks,
    id_column: str | None,
    what: str = "phenotypes",
) -> pd.DataFrame:
    id_column = _id_column(list(columns), id_column)
    ids = columns.pop(id_column)
    subjects = {str(scan.subject) for scan in scans}
    # If 7 and 007 are different people here, only exact ids can match.
    key = id_key if len({*map(id_key, subjects)}) == len(subjects) else str
    session_column = first_with_role(columns, "session")
    by_session = session_column is not None and all("session" in scan.fields for scan in scans)
    sessions = columns.pop(session_column) if session_column and by_session else [""] * len(ids)
    rows: dict[tuple[str, str], list[int]] = {}
    for row, (person, session) in enumerate(zip(ids, sessions, strict=True)):
        rows.setdefault((key(person), id_key(session)), []).append(row)
    wanted = [(key(s.subject), id_key(s.fields["session"]) if by_session else "") for s in scans]
    matches = [rows.get(pair, []) for pair in wanted]
    if not any(matches) and {key(own) for own in ids} & {person for person, _ in wanted}:
        raise ValueError(
            f"the ids match, but the sessions of the table ({preview(dict.fromkeys(sessions), 3)}) "
            f"are not the scans' ({preview(dict.fromkeys(own for _, own in wanted), 3)})"
        )
    if not any(matches):
        raise ValueError(
            f"no id in the column {id_column!r} ({preview(ids, 3)}) matches a scan's "
            f"({preview(dict.fromkeys(scan.subject for scan in scans), 3)}); check id_column=, "
            "or give a path pattern with {subject} in it"
        )
    if lacking := [scan.name for scan, match in zip(scans, matches, strict=True) if not match]:
        notice(f"no {what} for {count(len(lacking), 'scan')}: {preview(lacking, 10)}")
    if unused := [
        f"{ids[row]} {sessions[row]}" if by_session else ids[row]
        for row in (rows[pair][0] for pair in rows.keys() - set(wanted))
    ]:
        notice(
            f"no scan for {count(len(unused), 'session' if by_session else 'id')} of the {what}: "
            f"{preview(sorted(unused, key=str), 10)}"
        )

    joined: dict[str, Any] = {
        "phenotype_row": [" ".join(str(row + 1) for row in match) for match in matches]
    }
    conflicts = {}
    for name, raw_values in columns.items():
        # A line of units or of totals has no id, and no say in a column's type.
        typed = _typed(
            [v if id_key(own) else None for v, own in zip(raw_values, ids, strict=True)],
            name,
            marks,
        )
        values, present = typed.tolist(), typed.notna().tolist()
        found = [{values[row] for row in match if present[row]} for match in matches]
        if clash := [
            scan.subject for scan, options in zip(scans, found, strict=True) if len(options) > 1
        ]:
            conflicts[name] = clash[0]
        else:
            chosen = pd.Series([next(iter(options), None) for options in found], dtype=object)
            own = f"phenotype_{name}" if name in RESULT_COLUMNS else name
            joined[own] = chosen if typed.dtype == object else pd.to_numeric(chosen)
    if conflicts:
        listed = ", ".join(f"{name!r} (first for {show(who)})" for name, who in conflicts.items())
        notice(f"left out the phenotypes on which one id's rows disagree: {listed}")
    frame = pd.DataFrame(joined)
    frame.attrs["conflicts"] = {name: str(who) for name, who in conflicts.items()}
    return frame


def _bids_sessions(participants: Any, reading: ReadOptions) -> dict[str, list[Any]]:
    """The rows of every sub-*/sub-*_sessions.tsv beside a participants.tsv, as one table."""
    if not (is_path(participants) and Path(participants).name == "participants.tsv"):
        return {}
    rows: list[dict[str, Any]] = []
    for file in sorted(Path(participants).parent.glob("sub-*/sub-*_sessions.tsv")):
        columns, _ = _read(file, "session_id", reading)
        if (session := first_with_role(columns, "session")) is None:
            raise ValueError(f"{file} has no column session_id")
        columns["session_id"] = columns.pop(session)
        cells = zip(*columns.values(), strict=True)
        person = {"participant_id": file.parent.name}
        rows += [dict(zip(columns, own, strict=True)) | person for own in cells]
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}


def scan_table(
    scans: list[Scan], phenotypes: Any, id_column: str | None, reading: ReadOptions
) -> pd.DataFrame:
    """Scan, subject, session and file, then the fields of the paths, then the phenotypes."""
    if phenotypes is None and id_column is not None:
        raise ValueError("id_column applies to phenotypes, and none were given")
    table = pd.DataFrame(
        {
            "scan": [scan.name for scan in scans],
            "subject": [scan.subject for scan in scans],
            "session": [scan.fields.get("session") for scan in scans],
            "file": [str(scan.source) if is_path(scan.source) else None for scan in scans],
        },
        dtype=object,
    )
    for name in dict.fromkeys(name for scan in scans for name in scan.fields):
        if name not in table:
            table[name] = _typed([scan.fields.get(name) for scan in scans], name)
    if phenotypes is not None:
        joined = _joined(scans, *_read(phenotypes, id_column, reading), id_column)
        joined = joined.rename(columns={name: f"phenotype_{name}" for name in table})
        table = table.join(joined)
        table.attrs = joined.attrs
    timed = all("session" in scan.fields for scan in scans)
    if timed and (sessions := _bids_sessions(phenotypes, reading)):
        visits = _joined(
            scans, sessions, ("\t", reading.decimal), "participant_id", "BIDS session rows"
        )
        visits = visits.drop(columns="phenotype_row")
        if shared := [name for name in visits if name in table]:
            notice(f"the sessions files have {preview(shared)} too, here as session_{shared[0]}")
        for column in visits:
            table[f"session_{column}" if column in shared else column] = visits[column]
    return table

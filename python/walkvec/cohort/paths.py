"""Finds a cohort's files, and reads person and session from their names."""

from __future__ import annotations

import glob
import re
from collections import Counter
from pathlib import Path

from walkvec._support.checks import notice, preview
from walkvec.io.formats import holds_graphs

# Files that lie beside the scans of a study.
_NOT_A_SCAN = re.compile(
    r"^(readme|licen[cs]e|changes)|participants|phenotype|demograph|information|manifest|"
    r"(^|_)(sessions|scans|atlas|labels|nodes|lut|dseg)\.",
    re.IGNORECASE,
)
_FIELD = re.compile(r"\{(\w+)\}")

Fields = dict[str, str]


def bids_fields(path: Path) -> Fields:
    """Subject, session and run, from a file's name or else from its folders."""
    fields = {}
    for part in (*path.parts[-4:-1], path.name):
        for key, name in (("sub", "subject"), ("ses", "session"), ("run", "run")):
            if found := re.search(rf"(?:^|_){key}-([A-Za-z0-9]+)", part):
                fields[name] = f"sub-{found[1]}" if key == "sub" else found[1]
    return fields if "subject" in fields else {}


def is_pattern(text: str) -> bool:
    return not Path(text).exists() and bool(_FIELD.search(text) or re.search(r"[*?]", text))


def match_pattern(pattern: str, folder: Path | None = None) -> list[tuple[Path, Fields]]:
    """The files that fit a path with `{field}`, `*`, `?` and `**/` in it, with their fields."""
    prefix = "" if folder is None else f"{folder.as_posix()}/"
    wildcard, expression, seen = glob.escape(prefix), re.escape(prefix), set()
    for piece in re.split(r"(\{\w+\}|\*\*/|\*|\?)", pattern.replace("\\", "/")):
        if field := _FIELD.fullmatch(piece):
            wildcard += "" if wildcard.endswith("*") else "*"
            expression += f"(?P={field[1]})" if field[1] in seen else f"(?P<{field[1]}>[^/]+?)"
            seen.add(field[1])
        elif piece in ("**/", "*", "?"):
            wildcard += "" if piece == "*" and wildcard.endswith("*") else piece
            expression += {"**/": "(?:.*/)?", "*": "[^/]*", "?": "[^/]"}[piece]
        else:
            wildcard, expression = wildcard + glob.escape(piece), expression + re.escape(piece)
    found = []
    for name in sorted(glob.glob(wildcard, recursive=True)):  # noqa: PTH207
        match = re.fullmatch(expression, name.replace("\\", "/"))
        if match and Path(name).is_file() and Path(name).suffix != ".json":
            found.append((Path(name), bids_fields(Path(name)) | match.groupdict()))
    if not found:
        raise ValueError(f"no file matches {prefix}{pattern}")
    return found


def named_by(text: str) -> list[tuple[Path, Fields]]:
    """The files that a pattern matches, or the one file that is named."""
    return match_pattern(text) if is_pattern(text) else [(Path(text), bids_fields(Path(text)))]


def _kind(path: Path, folder: Path) -> str:
    """A file's name without what identifies the scan."""
    name = re.sub(r"(sub|ses|run)-[A-Za-z0-9]+_?", "", path.name)
    if name == path.name:  # nothing marks the id, so take any word with a digit for it
        stem, dot, extension = name.partition(".")
        name = re.sub(r"[A-Za-z0-9]*\d[A-Za-z0-9]*", "*", stem) + dot + extension
        if "*" not in name and path.parent == folder:
            return f"*.{extension}"
    return name.lower()


def files_in(folder: Path, ignored: set[Path]) -> list[tuple[Path, Fields]]:
    """The scans in a folder and below it, which must all be one kind of matrix."""
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and holds_graphs(path)
        and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
        and not _NOT_A_SCAN.search(path.name)
        and not ignored & {path.resolve(), *path.resolve().parents}
    ]
    found = [(path, bids_fields(path.relative_to(folder.parent))) for path in files]
    if any(fields for _, fields in found):
        if others := [path.name for path, fields in found if not fields]:
            notice(f"left out files that name no subject: {preview(others)}")
        found = [(path, fields) for path, fields in found if fields]
    if not found:
        raise ValueError(f"{folder} holds no graph files")
    kinds = Counter(_kind(path, folder) for path, _ in found)
    if len(kinds) > 1:
        listed = ", ".join(f"{kind} ({times})" for kind, times in kinds.most_common(6))
        raise ValueError(
            f"{folder} holds several kinds of file: {listed}; choose one kind with a path "
            f"pattern such as {folder}/**/*{next(iter(kinds)).rpartition('*')[2]}, "
            "or list the scans in a manifest with the columns file, subject and session"
        )
    return found

"""Which character separates the cells of a text."""

from __future__ import annotations

import re

from walkvec.io.rows import SPACES, is_number

NAMES = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", SPACES: "spaces"}
_DECIMAL_COMMA = re.compile(r"\s*[-+]?[\d.]+,\d+([eE][-+]?\d+)?\s*")


def _marks_decimals(lines: list[str], delimiter: str | None) -> bool:
    """Whether every comma is within a number, where `delimiter` separates the cells."""
    rows = [line.split(delimiter) for line in lines]
    numbers = all(_DECIMAL_COMMA.fullmatch(c) for row in rows for c in row if "," in c)
    return numbers and all(len(row) > 1 for row in rows)


def _spaces_win(lines: list[str], mark: str) -> bool | None:
    """Whether white space separates lines that hold `mark`. None if either could."""
    rows = [line.split() for line in lines]
    words = [word for row in rows for word in row]
    if len({*map(len, rows)}) > 1 or len(rows[0]) < 2:
        return False
    if mark == "\t":  # tabs mixed with spaces, or repeated for alignment
        uneven = len({line.strip().count(mark) for line in lines}) > 1
        padded = any(line[0] == "\t" or line[-1] == "\t" for line in lines)
        mixed = " " in lines[-1] and all(map(is_number, words))
        return mixed or (uneven and len(rows[0]) <= 3 and not padded)
    names = [word for word in words if not is_number(word)]
    decimals = mark == "," and _marks_decimals(lines, None) and (len(rows[0]) > 2 or not names)
    barred = mark == "|" and all("|" in name for name in names)  # as in TP53|7157
    return True if decimals or barred or any(mark not in line for line in lines) else None


def _of_regular(lines: list[str]) -> list[str]:
    """The marks that most lines hold, as evenly as any does. Spaces come last: names hold them."""
    body = lines[len(lines) // 2 :]  # the first lines may be a title
    common = [mark for mark in "\t;,|" if 2 * sum(mark in line for line in body) >= len(body)]
    spaced = {mark: _spaces_win(body, mark) for mark in common}
    found = [mark for mark in common if not spaced[mark]]
    if not found or "\t" in found:
        return found[:1] or [SPACES]
    if any(_marks_decimals(body, mark) for mark in found if mark != ","):
        found = [mark for mark in found if mark != ","]

    cells = [cell for line in body for cell in line.split(found[0])]
    if found[1:] == ["|"] and all("|" in cell for cell in cells):  # as in TP53|7157
        return found[:1]

    def fit(mark: str) -> tuple[int, int]:
        counts = [line.count(mark) for line in lines]
        return len(counts) - counts.count(0), counts.count(counts[-1])

    best = [mark for mark in found if fit(mark) == max(map(fit, found))]
    widths = {len(line.split()) for line in lines if best[0] in line}
    return best + [SPACES] * (spaced[best[0]] is None and len(widths) == 1)


def _of_ragged(lines: list[str], lone_names: bool) -> list[str]:
    """The marks that are on every line, or else all that there are.

    Where a line may hold one of the `lone_names`, a mark on every line may well be in the names.
    """
    held = [own for line in lines if (own := {mark for mark in NAMES if mark in line})]
    present = [mark for mark in NAMES if any(mark in own for own in held)]
    tabbed = sum("\t" in own for own in held)
    if not present or (tabbed and (lone_names or 2 * tabbed >= len(held))):
        return present[:1] or [SPACES]
    if _marks_decimals([line for line in lines if "," in line] or [""], ";"):
        return [";"]
    titled = len(held) > 3 and held[0] == {SPACES}  # a title may lack the separator
    everywhere = [mark for mark in present if all(mark in own for own in held[titled:])]
    return present if lone_names or not everywhere else everywhere


def find_delimiter(sample: list[str], announced: str | None, ragged: bool, lone_names: bool) -> str:
    """The separator that the lines agree on. The one that the name `announced` settles a tie."""
    lines = [re.sub(r'"[^"]*"', "x", line) if '"' in line else line for line in sample]
    lines = [
        re.sub(r" *([\t;,|]) *", r"\1", line.strip(" ")) if " " in line else line for line in lines
    ]
    found = _of_ragged(lines, lone_names) if ragged else _of_regular(lines)
    if len(found) == 1:
        return found[0]
    # Spreadsheets write semicolons into .csv files too.
    if announced and announced in found and not (announced == "," and ";" in found):
        return announced
    raise ValueError(
        f"its cells may be separated by {NAMES[found[0]]} or by {NAMES[found[1]]}; pass "
        f'delimiter="{found[0]}" or delimiter="{found[1]}", or separate them by tabs'
    )

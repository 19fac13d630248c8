"""What the commands print."""

from __future__ import annotations

import re
from typing import Any

import click

from walkvec.io.write_tables import write_table

_SPECIAL = {
    "directed=False": "--undirected",
    "directed=True": "--directed",
    "header=False": "--no-header",
    "header=True": "--header",
    "extended=True": "--extended",
    "weight=None": "--unweighted",
    "set_name=": "--set",
    "with read_graphs": "with walkvec cohort",
    " or with subjects=": "",
}


def as_flags(message: str) -> str:
    """Rewrites the API's options in a message, such as layout="edges", as the command's."""
    for option, flag in _SPECIAL.items():
        message = message.replace(option, flag)

    def spelled(match: re.Match[str]) -> str:
        return f"--{match[1].replace('_', '-')} {match[2] or ''}".rstrip()

    return re.sub(r"(?<= )([a-z_]{3,})=(?:\"([^\"]*)\"|(?=[ ,;]|$))", spelled, message)


def note(text: str) -> None:
    click.echo(text, err=True)


def show_table(table: Any, output: str | None = None, *, rows: int | None = None) -> None:
    """Prints a DataFrame, or its first `rows`, and writes all of it to `output`."""
    table = table.reset_index() if table.index.name else table
    if output:
        write_table(output, table)
    click.echo(
        table.head(rows or len(table)).to_string(
            index=False, float_format="{:.4g}".format, na_rep="n/a"
        )
    )
    if rows and len(table) > rows:
        click.echo(
            f"... {len(table) - rows:,} more rows" + ("" if output else "; write all with -o")
        )
    if output:
        note(f"wrote {output}")

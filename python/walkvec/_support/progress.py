"""Progress bars that cost nothing on short work."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_DELAY_SECONDS = 0.5


@contextmanager
def progress_bar(
    label: str, total: float, wanted: bool | None
) -> Iterator[Callable[[float], None]]:
    """Yields a function that adds finished work. None shows a bar in terminals and notebooks."""
    if wanted is None:
        wanted = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    started = time.monotonic()
    bar: Any = None
    done = 0.0

    def advance(amount: float) -> None:
        nonlocal bar, done
        done += amount
        if bar is None and wanted and time.monotonic() - started > _DELAY_SECONDS:
            from tqdm.auto import tqdm

            layout = "{l_bar}{bar}| {elapsed}<{remaining}"
            bar = tqdm(desc=label, total=total, initial=done, leave=False, bar_format=layout)
        if bar is not None:
            bar.update(min(done, total) - bar.n)

    try:
        yield advance
    finally:
        if bar is not None:
            bar.close()

"""Argument checks, and the wording that messages share."""

from __future__ import annotations

import math
import numbers
import sys
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

Array: TypeAlias = "NDArray[Any]"
T = TypeVar("T")


class WalkvecWarning(UserWarning):
    """Something about the input that changes how the result should be read."""


_COLLECTED: ContextVar[list[str] | None] = ContextVar("notices", default=None)


@contextmanager
def collecting_notices() -> Iterator[list[str]]:
    """Gathers this thread's notices instead of warning, so that a batch can say each once."""
    collected: list[str] = []
    token = _COLLECTED.set(collected)
    try:
        yield collected
    finally:
        _COLLECTED.reset(token)


def notice(message: str) -> None:
    """Warns, pointing at the first caller outside this package."""
    if (collected := _COLLECTED.get()) is not None:
        collected.append(message)
        return
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("walkvec"):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, WalkvecWarning, stacklevel=level)


def check_int(name: str, value: object, low: int = 1, high: int = 2**31 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if not low <= int(value) <= high:
        raise ValueError(f"{name} must be between {low:,} and {high:,}, not {int(value):,}")
    return int(value)


def check_float(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not (math.isfinite(value) and low <= float(value) <= high):
        raise ValueError(f"{name} must be finite and between {low:g} and {high:g}, not {value}")
    return float(value)


def check_bool(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def check_choice(name: str, value: T, choices: Collection[Any]) -> T:
    if value not in list(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def show(value: object) -> str:
    """A label as users typed it, without numpy's wrapper, and never a page long."""
    text = repr(value.item() if isinstance(value, np.generic) else value)
    return text if len(text) <= 80 else text[:77] + "..."


def preview(values: Iterable[object], limit: int = 5) -> str:
    """The first few values, and how many more there are."""
    values = list(values)
    more = f" and {len(values) - limit:,} more" if len(values) > limit else ""
    return ", ".join(map(show, islice(values, limit))) + more


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")

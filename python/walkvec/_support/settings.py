"""Frozen dataclasses of options, in which each type, default, check and help stands once."""

from __future__ import annotations

import functools
import inspect
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any, TypeVar

from walkvec._support.checks import check_bool, check_choice, check_float, check_int

S = TypeVar("S", bound="Settings")
F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Option:
    default: Any
    kind: type | tuple[str, ...] | None
    """What its flag takes: a type or the choices. None if it has no flag."""
    help: str
    check: Callable[[str, Any], Any]
    """From the option's name and a given value to the value that is kept, or an error."""


def option(
    default: Any, kind: type | tuple[str, ...] | None, help: str, check: Callable[[str, Any], Any]
) -> Any:
    return field(default=default, metadata={"option": Option(default, kind, help, check)})


def integer(default: int, help: str, **bounds: Any) -> Any:
    return option(default, int, help, partial(check_int, **bounds))


def number(default: float, help: str, **bounds: Any) -> Any:
    return option(default, float, help, partial(check_float, **bounds))


def switch(help: str) -> Any:
    return option(False, bool, help, check_bool)


def choice(choices: tuple[str, ...], help: str) -> Any:
    """The first choice is the default."""
    return option(choices[0], choices, help, partial(check_choice, choices=choices))


@dataclass(frozen=True, kw_only=True, eq=False)
class Settings:
    """A group of options. A method's settings inherit from each group that it takes."""

    def __post_init__(self) -> None:
        for name, declared in self.options().items():
            object.__setattr__(self, name, declared.check(name, getattr(self, name)))

    @classmethod
    @functools.cache
    def options(cls) -> dict[str, Option]:
        return {own.name: own.metadata["option"] for own in fields(cls)}

    @classmethod
    def within(cls: type[S], values: Mapping[str, Any]) -> S:
        """This group's options among `values`, and its defaults for the rest."""
        return cls(**{name: values[name] for name in cls.options() if name in values})

    def unused(self) -> dict[str, str]:
        """The options that others have made meaningless, each with the words that say when."""
        return {}

    def values(self) -> dict[str, Any]:
        """The options that take effect."""
        unused = self.unused()
        return {name: getattr(self, name) for name in self.options() if name not in unused}

    def sentences(self) -> list[str]:
        """What a paper's methods paragraph says of these options."""
        return []


def taking(options: Mapping[str, Option]) -> Callable[[F], F]:
    """Shows what a function's `**options` are to `help` and to tab completion."""

    def describe(function: F) -> F:
        signature = inspect.signature(function)
        *named, _ = signature.parameters.values()
        named += [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None)
            for name in options
        ]
        function.__signature__ = signature.replace(parameters=named)  # type: ignore[attr-defined]
        listed = "\n".join(f"{name}: {declared.help}" for name, declared in options.items())
        own = inspect.cleandoc(function.__doc__ or "")
        function.__doc__ = f"{own}\n\nOptions:\n{textwrap.indent(listed, '    ')}"
        return function

    return describe

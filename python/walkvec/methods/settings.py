"""Which options each method takes, their defaults, and their checks."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from walkvec._support.checks import check_bool, check_choice, check_float, check_int
from walkvec.presets import with_preset

MAX_DIMENSIONS = 4096
MAX_WINDOW = 1000

_SKIP_GRAM = (
    "dimensions", "window", "negative_samples", "subsample", "epochs", "objective", "trainer",
    "gensim_options",
)  # fmt: skip
_WALKS = ("num_walks", "walk_length")
OPTIONS: dict[str, tuple[str, ...]] = {
    "node2vec": (*_WALKS, "p", "q", "extended", "gamma", "restart", "strategy", *_SKIP_GRAM),
    "deepwalk": (*_WALKS, "restart", *_SKIP_GRAM),
    "struc2vec": (*_WALKS, "layers", "stay", *_SKIP_GRAM),
    "line": ("dimensions", "order", "negative_samples", "epochs", "trainer"),
    "factorization": ("dimensions", "pairs", "regularization", "epochs"),
    "train": _SKIP_GRAM,
}
METHODS = tuple(name for name in OPTIONS if name != "train")

_DEFAULTS = {
    "extended": False,
    "gamma": 0.0,
    "restart": 0.0,
    "strategy": "auto",
    "negative_samples": 5,
    "subsample": 0.0,
    "epochs": 1,
    "objective": "sgns",
    "trainer": "auto",
    "gensim_options": {},
    "layers": 6,
    "stay": 0.3,
    "order": "both",
    "pairs": "all",
    "regularization": 0.1,
}


def _order(name: str, value: Any) -> str:
    spelled = {"1": "first", "2": "second"}.get(str(value), value)
    return str(check_choice(name, spelled, ("first", "second", "both")))


# The walker checks p, q and strategy.
_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    "num_walks": check_int,
    "walk_length": partial(check_int, low=2),
    "dimensions": partial(check_int, high=MAX_DIMENSIONS),
    "window": partial(check_int, high=MAX_WINDOW),
    "negative_samples": partial(check_int, low=0, high=10_000),
    "epochs": check_int,
    "layers": partial(check_int, high=32),
    "extended": check_bool,
    "gamma": check_float,
    "restart": partial(check_float, low=0, high=1),
    "stay": partial(check_float, low=0.01, high=1),
    "subsample": partial(check_float, low=0, high=1),
    "regularization": partial(check_float, low=0),
    "objective": partial(check_choice, choices=("sgns", "softmax")),
    "trainer": partial(check_choice, choices=("auto", "counts", "stream", "gensim")),
    "pairs": partial(check_choice, choices=("all", "edges")),
    "order": _order,
    "gensim_options": lambda _, value: dict(value),
}


def _unused(settings: dict[str, Any]) -> dict[str, str]:
    """The options that other settings have made meaningless, each with the reason."""
    unused = {}
    if settings.get("trainer") != "gensim":
        unused["gensim_options"] = 'without trainer="gensim"'
    if settings.get("objective") == "softmax":
        unused["negative_samples"] = 'to objective="softmax"'
    if settings.get("pairs") == "all":
        unused |= dict.fromkeys(("regularization", "epochs"), 'to pairs="all"')
    return unused


def resolve(method: str, preset: str, given: dict[str, Any]) -> dict[str, Any]:
    """Every setting of a run. A given option that would have no effect is an error."""
    given = {name: value for name, value in given.items() if value is not None}
    names = OPTIONS[method]
    if foreign := [name for name in given if name not in names]:
        raise ValueError(
            f"{', '.join(foreign)} does not apply to {method}, which takes {', '.join(names)}"
        )
    values: dict[str, Any] = _DEFAULTS | with_preset(preset, **given)
    settings = {name: values[name] for name in names}
    settings |= {name: _CHECKS[name](name, values[name]) for name in names if name in _CHECKS}
    for name, reason in _unused(settings).items():
        if name in given:
            raise ValueError(f"{name} does not apply {reason}")
        settings.pop(name, None)
    if settings.get("negative_samples") == 0 and not settings.get("gensim_options", {}).get("hs"):
        raise ValueError("negative_samples must be at least 1")
    if method == "line" and settings["trainer"] == "gensim":
        raise ValueError('trainer="gensim" does not apply to line')
    return {"method": method, "preset": preset} | settings


def repeatable(settings: dict[str, Any]) -> dict[str, Any]:
    """The options of `embed` that repeat the run which recorded `settings`."""
    if settings.get("method") not in METHODS:
        raise ValueError("the embedding does not say how its walks were made; make it with embed")
    names = ("method", "preset", *OPTIONS[settings["method"]], "repeats")
    return {name: settings[name] for name in names if name in settings}


def _value(value: Any) -> str:
    if isinstance(value, list):
        return "one value for each node"
    return f"{value:g}" if isinstance(value, float) else str(value)


def setting_list(settings: dict[str, Any]) -> str:
    """Each setting as name=value, with those of the graph among them."""
    flat = settings | settings.get("graph", {})
    hidden = ("graph", "cohort", "walkvec", "ended_early")
    return ", ".join(
        f"{name}={_value(value)}" for name, value in flat.items() if name not in hidden
    )

"""The two named sets of defaults."""

from __future__ import annotations

from typing import Any

from walkvec._support.checks import check_choice

PRESETS: dict[str, dict[str, Any]] = {
    # Grover and Leskovec 2016
    "network": {
        "num_walks": 10,
        "walk_length": 80,
        "window": 10,
        "dimensions": 128,
        "p": 1.0,
        "q": 1.0,
    },
    # Rosenthal et al. 2018; Levakov et al. 2021
    "connectome": {
        "num_walks": 800,
        "walk_length": 20,
        "window": 3,
        "dimensions": 30,
        "p": 0.1,
        "q": 1.6,
    },
}
NETWORK = PRESETS["network"]


def with_preset(preset: str, /, **given: Any) -> dict[str, Any]:
    """The preset's values, overridden by each given value that is not None."""
    values = PRESETS[check_choice("preset", preset, PRESETS)]
    return values | {name: value for name, value in given.items() if value is not None}

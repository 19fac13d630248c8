"""One recorded seed, and independent streams derived from it."""

from __future__ import annotations

from typing import TypeAlias

import numpy as np

from walkvec._support.checks import check_int

Seed: TypeAlias = "int | np.random.Generator | np.random.SeedSequence | None"

# What a derived stream is for. The walks use the bare seed.
TRAINING, REPEAT, SUBJECT, SPLIT, STARTS = range(5)


def resolve(seed: Seed) -> int:
    """The integer that reproduces a run: the one given, or a newly drawn one."""
    if seed is None or isinstance(seed, np.random.Generator | np.random.SeedSequence):
        return draw(np.random.default_rng(seed))
    return check_int("seed", seed, 0, 2**128 - 1)


def draw(rng: np.random.Generator) -> int:
    # 53 bits survive every JSON reader and spreadsheet.
    return int(rng.integers(2**53))


def spawn(seed: int, *path: int) -> int:
    """A 64-bit seed that is independent for each path."""
    return int(np.random.SeedSequence(seed, spawn_key=path).generate_state(1, np.uint64)[0])


def generator(seed: int, *path: int) -> np.random.Generator:
    return np.random.default_rng(spawn(seed, *path))

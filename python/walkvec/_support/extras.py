"""Optional dependencies."""

from __future__ import annotations

import importlib
from typing import Any


def optional(module: str, extra: str) -> Any:
    """Imports `module`, or says how to install the extra that brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"this needs {error.name}, from walkvec's '{extra}' extra; "
            f'in the walkvec source folder, run: pip install ".[{extra}]"',
            name=error.name,
        ) from None

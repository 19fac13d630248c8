"""Writes that leave the old file or the whole new one."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

PathLike: TypeAlias = "str | os.PathLike[str]"


def _draft_beside(path: Path) -> Path:
    return path.with_name(f".{path.name[:100]}.{os.urandom(4).hex()}.part")


def check_output(path: PathLike, inputs: Iterable[PathLike | None] = (), size: int = 0) -> None:
    """Refuses an output that cannot be written or is one of the inputs, before any work."""
    target = Path(path).resolve()
    if target.exists():
        if not target.is_file():
            raise ValueError(f"cannot write {path}: it is not a regular file")
        if any(name and Path(name).exists() and target.samefile(name) for name in inputs):
            raise ValueError(f"the output {path} is also an input; choose another name")
        if not os.access(target, os.W_OK):
            raise ValueError(f"cannot write {path}: the file is read-only")
    try:
        draft = _draft_beside(target)
        draft.touch()
        draft.unlink()
    except OSError as error:
        raise ValueError(f"cannot write {path}: {error.strerror} ({target.parent})") from None
    if size > shutil.disk_usage(target.parent).free:
        raise ValueError(f"cannot write {path}: the disk has no room for {size / 1e6:,.0f} MB")


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is complete."""
    check_output(path)
    target = Path(path).resolve()
    draft = _draft_beside(target)
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        draft.unlink(missing_ok=True)

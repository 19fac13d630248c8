"""An output folder that only ever holds the results of one run."""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from walkvec._support.files import check_output, replacing

_TABLES = (
    "scans", "vectors", "identification", "comparison", "prediction", "prediction_people",
    "prediction_regions", "coupling", "coupling_regions", "coupling_summary",
    "coupling_comparison", "function_map", "function_map_scans",
)  # fmt: skip
_RECORD = "run.json"
_RESULTS = (_RECORD, "cohort.npz", "reference.npz", "methods.txt", *(f"{n}.csv" for n in _TABLES))


def _results_in(folder: Path) -> list[Path]:
    """The files of the run that `folder` holds, the record of it first."""
    names = list(_RESULTS)
    with suppress(OSError, ValueError, KeyError, TypeError):
        names += [Path(name).name for name in json.loads((folder / _RECORD).read_bytes())["files"]]
    return [folder / name for name in dict.fromkeys(names) if (folder / name).is_file()]


@dataclass(frozen=True)
class StudyFolder:
    path: Path
    inputs: list[Any]

    @property
    def drafts(self) -> Path:
        """Where a run writes until all of it has succeeded."""
        return self.path / ".unfinished"

    def publish(self, record: dict[str, Any]) -> bool:
        """Puts the drafts in place, and says whether an earlier run's results went to previous/."""
        drafts = sorted(self.drafts.iterdir())
        with replacing(self.drafts / _RECORD) as file:
            listed = record | {"files": [draft.name for draft in drafts]}
            file.write(json.dumps(listed, indent=1, default=str).encode())
        spared = {Path(name).resolve() for name in self.inputs if name}
        earlier = [path for path in _results_in(self.path) if path.resolve() not in spared]
        previous = self.path / "previous"
        if earlier:
            previous.mkdir(exist_ok=True)
            for path in _results_in(previous):
                if path.resolve() not in spared:
                    path.unlink()
        # All of the old go before any of the new come, and the record of the new comes last.
        for path in earlier:
            path.replace(previous / path.name)
        for path in [*drafts, self.drafts / _RECORD]:
            path.replace(self.path / path.name)
        return bool(earlier)


@contextmanager
def study_folder(path: Path, inputs: list[Any], *, own_reference: bool) -> Iterator[StudyFolder]:
    """Checks the folder before any work, and keeps other runs out of it."""
    from filelock import FileLock, Timeout

    if not own_reference and all((path / n).exists() for n in ("cohort.npz", "reference.npz")):
        raise ValueError(f"{path} holds a study with a reference of its own; choose another -o")
    path.mkdir(parents=True, exist_ok=True)
    for name in _RESULTS:
        if own_reference or name != "reference.npz":
            check_output(path / name, inputs)
    folder = StudyFolder(path, inputs)
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(path / ".lock", timeout=0))
        except Timeout:
            raise ValueError(
                f"another run is writing to {path}; wait, or choose another -o"
            ) from None
        except NotImplementedError:  # some clusters' file systems have no locks
            pass
        shutil.rmtree(folder.drafts, ignore_errors=True)
        folder.drafts.mkdir()
        stack.callback(shutil.rmtree, folder.drafts, ignore_errors=True)
        yield folder

"""GIFTI and CIFTI, parsed by nibabel."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from walkvec._support.extras import optional
from walkvec.io.access import check_declared, open_bytes, parser_errors
from walkvec.io.arrays import SERIES


def gifti(path: Path) -> dict[str, Any]:
    with open_bytes(path) as file, parser_errors():
        image = optional("nibabel.gifti", "formats").GiftiImage.from_bytes(file.read())
    arrays = [array.data for array in image.darrays]
    if len(arrays) > 1 and all(array.shape == (len(arrays),) for array in arrays):
        return {"": np.column_stack(arrays)}
    return {str(index): array for index, array in enumerate(arrays)}


def cifti(path: Path) -> dict[str, Any]:
    """A matrix between parcels, or their time series, with the parcels' names."""
    module = optional("nibabel.cifti2", "formats")
    with open_bytes(path) as file, parser_errors():
        image = module.Cifti2Image.from_bytes(file.read())
        check_declared(image.shape)
        matrix, axes = image.get_fdata(), [image.header.get_axis(axis) for axis in (0, 1)]
    names = [axis.name.tolist() for axis in axes if isinstance(axis, module.ParcelsAxis)]
    if not names or names[0] != names[-1]:
        raise ValueError("its rows and columns are not one set of parcels")
    return {"" if len(names) == 2 else SERIES: matrix, "names": np.array(names[0])}

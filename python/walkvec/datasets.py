"""Example data: cepy's public NKI-Rockland connectomes, and a synthetic one that needs no download.

The NKI files are by Levakov et al. (github.com/GidLev/cepy, MIT licence).
"""

from __future__ import annotations

import hashlib
import os
from pathlib import Path

import numpy as np

from walkvec._support import seeds
from walkvec._support.checks import check_choice, check_int
from walkvec._support.extras import optional
from walkvec._support.files import PathLike
from walkvec.graph import Graph

BASE_URL = "https://raw.githubusercontent.com/GidLev/cepy/"
_EXAMPLES = "481b2a7d970e61e0193128f02251ad7322f0eed5/examples/data/"
_OLD_EXAMPLES = "eb3940687b8d4185decd31031e2de948fc9fb137/examples/"
_MODELS = "9e71012b65a3df49e7caddd0c84b7831e1edae38/cepy/data/"

# Each file's folder in cepy's repository, at a fixed commit, and its SHA-256.
FILES = {
    "sub1_sc_matrix.npz": (
        _OLD_EXAMPLES,
        "33b100524d833b08609edc01fe40f0758ca819fc1446a82739eae2f62b86ecf4",
    ),
    "sub2_sc_matrix.npz": (
        _EXAMPLES,
        "8beec4f6759ed83fd317dfaafe1c18488faad843feb35d55209a7e01b2b811da",
    ),
    "group_sc_matrix.npz": (
        _EXAMPLES,
        "2a645559ca2845d4aef00d5a8eaaa85848c3026e61174ac3fc4242d4bed798e5",
    ),
    "sub1_fc_matrix.npz": (
        _EXAMPLES,
        "7bb3174cf7d950f806ea7d8102938adfc7e39d907b608e38ee3e9cbb271ee5bc",
    ),
    "sub2_fc_matrix.npz": (
        _EXAMPLES,
        "f2299d18f6eed17269d8d8a6c92e85d1625325037b0d1def00980c63a8c92c21",
    ),
    "schaefer200_yeo17_networks.csv": (
        _EXAMPLES,
        "9915d9d0b3d989f6d26e3954b8df5229953034c75193384bebce513768ce7019",
    ),
    "schaefer200_yeo17_nodeName.csv": (
        _OLD_EXAMPLES,
        "c7fa99f3b9b8f3c4f5822c68863d6d38e888fab7002d12735e7eba3d22cd21e7",
    ),
    "ce_subject1.json.gz": (
        _MODELS,
        "160e5f52b6932d44851e8ddfebf689812d999aa3279e09c75863ac2412000590",
    ),
    "ce_subject2.json.gz": (
        _MODELS,
        "ac949fa6d3cad433549b73829cdbde210dc5147ea077efca44f9ecb27d3f55c1",
    ),
    "ce_group.json.gz": (
        _MODELS,
        "e7d2c45890650feb04721f9fbbe87bc609e8c231ba55cc05238429fc4af25e4b",
    ),
}


def fetch(name: str, *, folder: PathLike | None = None) -> Path:
    """The path of one of `FILES`, checked against its SHA-256.

    A copy in or below `folder` (by default, the one that WALKVEC_DATA names) is used first.
    Otherwise the file is downloaded once, into `folder` if that is given, else the user's cache.
    """
    place, checksum = FILES[check_choice("name", name, FILES)]
    if local := folder or os.environ.get("WALKVEC_DATA"):
        for path in sorted(Path(local).rglob(name)):
            if hashlib.sha256(path.read_bytes()).hexdigest() == checksum:
                return path
    pooch = optional("pooch", "datasets")
    if folder and Path(folder, name).exists():
        raise ValueError(f"{Path(folder, name)} is not the example of that name; move it away")
    try:
        cache = folder or pooch.os_cache("walkvec")
        return Path(pooch.retrieve(BASE_URL + place + name, f"sha256:{checksum}", name, cache))
    except OSError as error:
        raise OSError(
            f"could not download {name} ({type(error).__name__}); to work offline, put a copy of "
            f"{BASE_URL}{place}{name} in a folder and name that in WALKVEC_DATA"
        ) from None


def synthetic_connectome(*, regions: int = 200, modules: int = 7, seed: seeds.Seed = 0) -> Graph:
    """A generated connectome: two hemispheres, modules, and weights that fall with distance.

    It is not a model of any brain. `node_info` has each region's hemisphere, pair and network.
    Every seed has the same regions and draws other weights, like another person.
    """
    half = check_int("regions", regions, 4, 10_000) // 2
    if regions % 2:
        raise ValueError(f"two hemispheres need an even number of regions, not {regions}")
    module = np.arange(half) * check_int("modules", modules, 1, half) // half
    anatomy, rng = np.random.default_rng(0), np.random.default_rng(seeds.resolve(seed))
    places = anatomy.uniform(0, 1, (modules, 3))[module] + anatomy.normal(0, 0.12, (half, 3))
    places[:, 0] = 0.1 + 0.5 * np.abs(places[:, 0])
    places, module = np.vstack([places * (-1, 1, 1), places]), np.tile(module, 2)
    distance = np.sqrt(sum(np.square(axis[:, None] - axis) for axis in places.T))
    twins = np.eye(regions, k=half, dtype=bool)
    expected = np.exp(-distance / 0.18) * np.where(module[:, None] == module, 4, 1) + 0.5 * twins
    streamlines = np.triu(rng.poisson(40 * expected * rng.lognormal(0, 0.7, expected.shape)), 1)
    sides = ["L"] * half + ["R"] * half
    table = {
        "name": [f"{side}_synthetic_{row % half + 1}" for row, side in enumerate(sides)],
        "hemisphere": sides,
        "pair": [row % half + 1 for row in range(regions)],
        "network": [f"module {number + 1}" for number in module],
    }
    return Graph(streamlines + streamlines.T, nodes=table)

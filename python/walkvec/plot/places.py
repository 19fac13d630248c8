"""Where regions lie: from a node table, a graph file or an atlas image."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from walkvec._support.checks import Array, notice, preview
from walkvec._support.extras import optional
from walkvec.analysis.analogy import hemispheres
from walkvec.graph.labels import Labelled, label_array
from walkvec.io.files import split_options

_AXES = ("x", "y", "z"), ("r", "a", "s"), ("mnix", "mniy", "mniz"), ("xmni", "ymni", "zmni")
_TRIPLES = ("centroid", "coordinates", "coords", "position", "xyz")
_MNI_BOX = (-80, -115, -80), (80, 80, 92)


def region_names(source: Any) -> list[str]:
    """The labels, with the node table's names where nodes had to keep their ids."""
    names = source.node_info.get("name", [None] * len(source.nodes))
    pairs = zip(source.nodes.tolist(), names, strict=True)
    return [f"{name} ({node})" if name and name != node else str(node) for node, name in pairs]


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        return np.nan


def stated_coordinates(node_info: Mapping[str, list[Any]]) -> Array | None:
    """(nodes, 3), with NaN for a node that has none. None if the table has no coordinates."""
    columns = {re.sub(r"[\W_]", "", name.lower()): values for name, values in node_info.items()}
    triples: Any = next(
        (
            zip(*(columns[axis] for axis in axes), strict=True)
            for axes in _AXES
            if {*axes} <= {*columns}
        ),
        None,
    )
    if triples is None and (name := next((n for n in _TRIPLES if n in columns), None)):
        triples = (re.split(r"[\s,;]+", str(value).strip("[]() ")) for value in columns[name])
    points = np.array(
        [list(map(_number, own)) if len(own) == 3 else [np.nan] * 3 for own in triples or ()]
    )
    return points if np.isfinite(points).any() else None


def is_image(value: Any) -> bool:
    return hasattr(value, "affine") or str(value).lower().endswith((".nii", ".nii.gz", ".mgz"))


def atlas_centres(atlas: Any) -> tuple[Array, Array]:
    """The labels of an image in ascending order, without 0, and each one's centre of mass."""
    image = optional("nilearn.image", "brain")
    loaded = image.load_img(atlas)
    voxels = np.squeeze(image.get_data(loaded))
    if voxels.ndim != 3 or (voxels % 1).any():
        raise ValueError("an atlas must be one 3-D image of whole numbers, with 0 for no region")
    # nilearn's own centres move a region to the left hemisphere if one of its voxels lies there.
    places = np.nonzero(voxels)
    labels, region = np.unique(voxels[places].astype(np.int64), return_inverse=True)
    centres = [np.bincount(region, axis) / np.bincount(region) for axis in places]
    return labels, np.column_stack(image.coord_transform(*centres, loaded.affine))


def _atlas_coordinates(source: Any, atlas: Any) -> Array:
    labels, centres = atlas_centres(atlas)
    place = {str(label): number for number, label in enumerate(labels.tolist())}
    ids = list(map(str, source.node_info.get("id", source.nodes.tolist())))
    if {*ids} <= place.keys():
        if len(labels) > len(ids):
            notice(
                f"the atlas has {len(labels):,} labels for {len(ids):,} nodes; "
                "check that it is the parcellation that made the matrices"
            )
        return centres[[place[own] for own in ids]]
    counted = ids == list(map(str, range(len(ids))))
    # Without ids, the rows of a matrix are the atlas's labels in ascending order.
    if len(labels) == len(ids) and (counted or not any(map(str.isdigit, ids))):
        source.require_order("the atlas")
        if counted and labels[-1] - labels[0] >= len(labels):  # names would show a wrong side
            notice(
                f"the atlas's labels have gaps ({preview(labels, 3)}), and are taken as the "
                "regions in ascending order; if the matrices have another, "
                "give a node table with id"
            )
        return centres
    raise ValueError(
        f"the atlas has {len(labels):,} labels ({preview(labels, 3)}), which are not the ids of "
        f"the {len(ids):,} nodes ({preview(ids, 3)}); give a node table with the column id"
    )


def _misplaced(source: Any, points: Array) -> str:
    """Says if many regions lie in the other hemisphere than their names or the node table say."""
    sides = np.array([{"l": -1, "r": 1}.get(side, 0) for side in hemispheres(source)])
    known = (sides != 0) & np.isfinite(points).all(axis=1)
    wrong = np.count_nonzero(sides[known] * points[known, 0] < 0)
    if 4 * wrong <= known.sum() or not in_mni_space(points[np.isfinite(points).all(axis=1)]):
        return ""
    return f"{wrong:,} of {known.sum():,} regions would be drawn in the wrong hemisphere"


def coordinates(source: Any, atlas: Any = None) -> Array | None:
    """The place of each node of a graph or embedding, if it is known."""
    if atlas is not None:
        if fault := _misplaced(source, centres := _atlas_coordinates(source, atlas)):
            raise ValueError(f"{fault}; the atlas's labels are not these nodes' ids")
        return centres
    points = stated_coordinates(source.node_info)
    if points is not None and (fault := _misplaced(source, points)):
        notice(f"{fault}; coordinates must be RAS, so negate x and y if they are LPS")
    return points


def located(nodes: Any, size: int, atlas: Any) -> tuple[Labelled, Array]:
    """The labels and coordinates of whatever `brain` takes as its nodes."""
    from walkvec.cohort.space import node_names

    source, points = getattr(nodes, "reference", nodes), None
    if not isinstance(source, Labelled):
        if isinstance(nodes, np.ndarray | list | tuple):
            points = np.asarray(nodes, float)
            if points.ndim != 2 or points.shape[1] != 3:
                raise ValueError(f"coordinates must have the shape (nodes, 3), not {points.shape}")
            source = node_names(np.arange(len(points)), True, None)
        elif is_image(nodes):
            labels, points = atlas_centres(nodes)
            source = node_names(label_array(labels), False, None)
        else:
            if hasattr(nodes, "items"):
                size = len(next(iter(nodes.items()))[1])
            source = node_names(np.arange(size), True, split_options({"nodes": nodes})[1]["nodes"])
    if points is None and (points := coordinates(source, atlas)) is None:
        raise ValueError(
            "the nodes have no coordinates; give a node table with the columns x, y and z, "
            "or an image as atlas="
        )
    return source, points


def in_mni_space(points: Array) -> bool:
    """Whether they fit a human brain in MNI millimetres, unlike voxel indices or a mouse."""
    low, high = points.min(axis=0), points.max(axis=0)
    inside = (low >= _MNI_BOX[0]).all() and (high <= _MNI_BOX[1]).all()
    return bool(inside and (low < 0).any() and (high - low).max() > 40)

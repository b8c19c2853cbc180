"""Rigs as dicts, which may hold NumPy arrays, paths, and whole meshes."""

import json
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import InputError


def to_json(value: object) -> str:
    try:
        return json.dumps(value, default=_plain, allow_nan=False, ensure_ascii=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"this cannot be part of a rig: {error}") from None


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, range):
        return list(value)
    raise TypeError(f"it is of type {type(value).__name__}")


def to_keys(keys: ArrayLike, count: int) -> list[object]:
    """From one key, any array of them, or a mask over all `count` things."""
    if isinstance(keys, list | tuple) and any(isinstance(key, str) for key in keys):
        return list(keys)
    array = np.asarray(keys)
    if array.dtype == bool and array.shape != (count,):
        raise InputError(f"a mask must have the shape ({count},), but has {array.shape}")
    return list((np.flatnonzero(array) if array.dtype == bool else array).ravel().tolist())


def _table(name: str, values: ArrayLike, kinds: str, width: int | None) -> NDArray[np.generic]:
    """Of these kinds of NumPy's, and of this many columns or any number."""
    try:
        table = np.asarray(values)
    except ValueError:
        raise InputError(f"the rows of `{name}` must all be as long as each other") from None
    if table.ndim != 2 or width not in (None, table.shape[1]) or table.dtype.kind not in kinds:
        wanted = f"{'whole ' * ('f' not in kinds)}numbers in the shape (n, {width or 'corners'})"
        raise InputError(f"`{name}` must be {wanted}, but is {table.dtype} in {table.shape}")
    return table


def _corners(faces: ArrayLike) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """How many corners each face has, and all the corners in a row. A list may mix sizes, as of triangles and quads."""
    if isinstance(faces, list | tuple) and faces and all(np.ndim(face) == 1 for face in faces):
        sizes = np.array([np.size(face) for face in faces], np.int64)
        return sizes, _table("faces", [np.concatenate(faces)], "iu", None).astype(np.int64).ravel()
    table = _table("faces", faces, "iu", None).astype(np.int64)
    return np.full(len(table), table.shape[1], np.int64), table.ravel()


def write_mesh(
    path: str | os.PathLike[str],
    vertices: ArrayLike,
    faces: ArrayLike,
    paint: Mapping[str, ArrayLike] | None = None,
    seams: ArrayLike | None = None,
) -> None:
    """Writes a PLY file that a body or a collider can name.

    `faces` has the corners of each polygon, or the two ends of each line. `paint` has a number for each vertex, under each name.
    `seams` has the ends of loose edges beside the polygons.
    """
    points = _table("vertices", vertices, "fiu", 3)
    sizes, corners = _corners(faces)
    if corners.size and not 0 <= corners.min() <= corners.max() < len(points):
        raise InputError(f"`faces` names vertices from {corners.min()} to {corners.max()}, and there are {len(points)}")
    columns = {axis: points[:, index] for index, axis in enumerate("xyz")}
    for name, values in (paint or {}).items():
        if not name.isidentifier() or name in columns or np.shape(values) != (len(points),):
            raise InputError(f"the paint `{name}` must be a word other than x, y or z, with a number for each vertex")
        columns[name] = np.asarray(values)

    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(points)}"]
    header += [f"property double {name}" for name in columns]
    numbers = np.column_stack(list(columns.values())).astype("<f8").tobytes()
    edges = None if seams is None else _table("seams", seams, "iu", 2)
    if np.all(sizes == 2):
        edges = corners.reshape(-1, 2)
    else:
        header += [f"element face {len(sizes)}", "property list int int vertex_indices"]
        starts = np.cumsum(sizes) - sizes
        numbers += np.insert(corners, starts, sizes).astype("<i4").tobytes()
    if edges is not None:
        header += [f"element edge {len(edges)}", "property int vertex1", "property int vertex2"]
        numbers += edges.astype("<i4").tobytes()
    Path(path).write_bytes("\n".join([*header, "end_header", ""]).encode() + numbers)


class Staging:
    """Holds the meshes of some bodies as files, for as long as it takes to read them."""

    def __init__(self) -> None:
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._count = 0

    def rig(self, rig: object) -> object:
        """The same rig or cue, with a file for each body's arrays."""
        if not isinstance(rig, dict):
            return rig
        staged = dict(rig)
        for key, stage in [("bodies", self.body), ("colliders", self.collider), ("script", self.rig)]:
            if isinstance(rig.get(key), list | tuple):
                staged[key] = [stage(own) for own in rig[key]]
        return staged

    def collider(self, collider: object) -> object:
        # One that has frames can have no file.
        return collider if isinstance(collider, dict) and "frames" in collider else self.body(collider)

    def body(self, body: object) -> object:
        if not isinstance(body, dict) or "vertices" not in body:
            return body
        if "file" in body or "faces" not in body:
            raise InputError("`vertices` go with `faces`, in place of a `file`")
        self._folder = self._folder or tempfile.TemporaryDirectory(prefix="sinew-")
        self._count += 1
        staged = {"type": "mesh", **body, "file": Path(self._folder.name, f"mesh{self._count}.ply")}
        write_mesh(staged["file"], staged.pop("vertices"), staged.pop("faces"), staged.pop("paint", None))
        return staged

    def close(self) -> None:
        if self._folder:
            self._folder.cleanup()

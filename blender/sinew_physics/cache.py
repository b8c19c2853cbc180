"""A baked object's point cache, and the modifier that plays it."""

import struct
import uuid
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

Frames = NDArray[np.floating[Any]]

MODIFIER = "Sinew"
FOLDER = "sinew_cache"

# At the end of a stack, these dress up what is simulated, and are no part of it.
FINISHES = {"SUBSURF", "MULTIRES", "SOLIDIFY", "BEVEL", "WEIGHTED_NORMAL", "EDGE_SPLIT", "WIREFRAME", "SKIN", "COLLISION"}


def write_pc2(path: Path, frames: Frames) -> None:
    header = struct.pack("<12siiffi", b"POINTCACHE2", 1, frames.shape[1], 0, 1, len(frames))
    path.write_bytes(header + frames.astype("<f4").tobytes())


def modifier_of(thing: bpy.types.Object) -> bpy.types.Modifier | None:
    return next((own for own in thing.modifiers if own.type == "MESH_CACHE" and FOLDER in own.filepath), None)


def place_in_stack(thing: bpy.types.Object) -> int:
    """How many of its modifiers make what is simulated: those above its cache, or at first all but its last finishes."""
    if modifier := modifier_of(thing):
        return thing.modifiers.find(modifier.name)
    shaping = (index for index, own in enumerate(thing.modifiers) if own.type not in FINISHES and not own.use_pin_to_last)
    return max(shaping, default=-1) + 1


def save(thing: bpy.types.Object, frames: Frames) -> str:
    """Writes its vertices, in its own space, and returns the path for its modifier.

    Each bake has a new file, since a saved copy of the scene, a duplicate or an undo may still play the last.
    """
    folder = f"//{FOLDER}" if bpy.data.filepath else bpy.utils.user_resource("DATAFILES", path=FOLDER)
    path = f"{folder}/{bpy.path.clean_name(thing.name)}_{uuid.uuid4().hex[:12]}.pc2"
    file = Path(bpy.path.abspath(path))
    file.parent.mkdir(parents=True, exist_ok=True)
    write_pc2(file, frames)
    return path


def attach(thing: bpy.types.Object, path: str, first_frame: int) -> None:
    modifier = modifier_of(thing)
    if not modifier:
        place = place_in_stack(thing)
        modifier = thing.modifiers.new(MODIFIER, "MESH_CACHE")
        thing.modifiers.move(thing.modifiers.find(modifier.name), place)
    modifier.cache_format, modifier.filepath, modifier.frame_start = "PC2", path, first_frame
    thing.update_tag()


def detach(thing: bpy.types.Object) -> None:
    if modifier := modifier_of(thing):
        thing.modifiers.remove(modifier)

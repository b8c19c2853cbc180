"""A baked object's point cache, and the modifier that plays it."""

import os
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


def write_pc2(path: Path, frames: Frames) -> None:
    header = struct.pack("<12siiffi", b"POINTCACHE2", 1, frames.shape[1], 0, 1, len(frames))
    partial = path.with_suffix(".partial")
    partial.write_bytes(header + frames.astype("<f4").tobytes())
    os.replace(partial, path)


def modifier_of(thing: bpy.types.Object) -> bpy.types.Modifier | None:
    modifier = thing.modifiers.get(MODIFIER)
    return modifier if modifier and modifier.type == "MESH_CACHE" else None


def place_in_stack(thing: bpy.types.Object) -> int:
    """How many of its modifiers make what is simulated: those above its cache, or at first those up to its last armature."""
    if modifier_of(thing):
        return thing.modifiers.find(MODIFIER)
    return max((index + 1 for index, modifier in enumerate(thing.modifiers) if modifier.type == "ARMATURE"), default=0)


def path_for(thing: bpy.types.Object) -> str:
    """As the modifier has it. It is beside a file that has been saved, and otherwise among the user's own data."""
    if not bpy.data.filepath:
        return str(Path(bpy.utils.user_resource("DATAFILES", path=FOLDER), f"{uuid.uuid4().hex}.pc2"))
    # Names that differ only in what a file's name cannot have must not share a cache.
    mark = uuid.uuid5(uuid.NAMESPACE_OID, thing.name_full).hex[:8]
    return f"//{FOLDER}/{Path(bpy.data.filepath).stem}_{bpy.path.clean_name(thing.name)}_{mark}.pc2"


def attach(thing: bpy.types.Object, frames: Frames, first_frame: int) -> None:
    """`frames` has its vertices in its own space."""
    path = path_for(thing)
    file = Path(bpy.path.abspath(path))
    file.parent.mkdir(parents=True, exist_ok=True)
    write_pc2(file, frames)
    modifier = modifier_of(thing)
    if not modifier:
        place = place_in_stack(thing)
        modifier = thing.modifiers.new(MODIFIER, "MESH_CACHE")
        thing.modifiers.move(thing.modifiers.find(modifier.name), place)
    modifier.cache_format, modifier.filepath, modifier.frame_start = "PC2", path, first_frame
    thing.update_tag()


def detach(thing: bpy.types.Object) -> None:
    """Its file stays, since a saved copy of the scene may still play that."""
    if modifier := modifier_of(thing):
        thing.modifiers.remove(modifier)

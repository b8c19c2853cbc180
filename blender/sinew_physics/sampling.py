"""Reads the meshes that Sinew is to have, in each frame of the scene's animation."""

from collections.abc import Generator
from dataclasses import dataclass

import bpy
import numpy as np
import sinew
from numpy.typing import NDArray

from . import cache, space
from .space import Floats


@dataclass
class Take:
    """One object through the animation."""

    thing: bpy.types.Object
    # The corners of its triangles, or for a rope the ends of its edges.
    faces: NDArray[np.int32]
    # Of each vertex, if it names such a group.
    pins: Floats | None
    distances: Floats | None
    # In each frame: its vertices in Sinew's space, and the matrix that took them there from its own.
    frames: list[Floats]
    matrices: list[Floats]


def refuse(thing: bpy.types.Object, cause: str) -> sinew.InputError:
    return sinew.InputError(f"{thing.name}: {cause}")


def weights(thing: bpy.types.Object, mesh: bpy.types.Mesh, name: str) -> Floats | None:
    if not name or thing.sinew.role == "COLLIDER":
        return None
    if name not in thing.vertex_groups:
        raise refuse(thing, f"it has no vertex group named `{name}`")
    group = thing.vertex_groups[name].index
    return np.array([sum(own.weight for own in vertex.groups if own.group == group) for vertex in mesh.vertices], float)


def start_take(thing: bpy.types.Object, mesh: bpy.types.Mesh) -> Take:
    is_rope = thing.sinew.role == "ROPE"
    parts, width = (mesh.edges, 2) if is_rope else (mesh.loop_triangles, 3)
    if not parts:
        raise refuse(thing, f"it has no {'edges' if is_rope else 'faces'}")
    faces = np.empty((len(parts), width), np.int32)
    parts.foreach_get("vertices", faces.ravel())
    pins, distances = (weights(thing, mesh, name) for name in [thing.sinew.pin_group, thing.sinew.distance_group])
    return Take(thing, faces, pins, distances, [], [])


def add_frame(take: Take, evaluated: bpy.types.Object, scene: bpy.types.Scene) -> None:
    points = np.empty((len(evaluated.data.vertices), 3), np.float32)
    evaluated.data.vertices.foreach_get("co", points.ravel())
    if take.frames and len(points) != len(take.frames[0]):
        raise refuse(take.thing, f"its number of vertices changes in frame {scene.frame_current}")
    matrix = space.to_sinew(scene) @ np.array(evaluated.matrix_world)
    frame = space.transform(matrix, points.astype(float))
    # What holds still is kept only once.
    take.frames.append(take.frames[-1] if take.frames and np.array_equal(frame, take.frames[-1]) else frame)
    take.matrices.append(matrix)


def sample(context: bpy.types.Context) -> Generator[float, None, list[Take]]:
    """Yields the share that is done. It leaves the scene as it found it, even if it is closed early."""
    scene = context.scene
    things = [thing for thing in scene.objects if thing.type == "MESH" and thing.sinew.role != "NONE"]
    bodies = [thing for thing in things if thing.sinew.role != "COLLIDER"]
    if not bodies:
        raise sinew.InputError("no object is cloth, a soft solid or a rope; choose a type under Physics, Sinew")
    for thing in things:
        if thing.mode == "EDIT" or thing.hide_viewport:
            raise refuse(thing, "it is in Edit Mode or is disabled in viewports, where its animation cannot be read")
    later = [own for thing in bodies for own in thing.modifiers[cache.place_in_stack(thing) :] if own.show_viewport]
    frames, present = range(scene.frame_start, scene.frame_end + 1), scene.frame_current
    takes: list[Take] = []
    try:
        for modifier in later:
            modifier.show_viewport = False
        for done, frame in enumerate(frames):
            scene.frame_set(frame)
            graph = context.evaluated_depsgraph_get()
            takes = takes or [start_take(thing, thing.evaluated_get(graph).data) for thing in things]
            for take in takes:
                add_frame(take, take.thing.evaluated_get(graph), scene)
            yield done / len(frames)
    finally:
        for modifier in later:
            modifier.show_viewport = True
        scene.frame_set(present)
    return takes

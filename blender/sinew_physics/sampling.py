"""Reads the meshes that Sinew is to have, in each frame of the scene's animation."""

from collections.abc import Generator
from contextlib import ExitStack
from dataclasses import dataclass, field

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
    # Whether each of its mesh's vertices is part of a face or a rope. The indices below are among those that are.
    is_used: NDArray[np.bool_]
    # The corners of its triangles, or for a rope the ends of its edges; and the ends of a cloth's loose edges.
    faces: NDArray[np.int64]
    seams: NDArray[np.int64]
    # Of each vertex, if it names such a group.
    pins: Floats | None
    distances: Floats | None
    # In each frame: its vertices in Sinew's space, the matrix that took them there from its own, and those that are not used.
    frames: list[Floats] = field(default_factory=list)
    matrices: list[Floats] = field(default_factory=list)
    strays: list[NDArray[np.float32]] = field(default_factory=list)


def refuse(thing: bpy.types.Object, cause: str) -> sinew.InputError:
    return sinew.InputError(f"{thing.name}: {cause}")


def weights(thing: bpy.types.Object, mesh: bpy.types.Mesh, name: str) -> Floats | None:
    if not name or thing.sinew.role == "COLLIDER":
        return None
    if name not in thing.vertex_groups:
        raise refuse(thing, f"it has no vertex group named `{name}`")
    group = thing.vertex_groups[name].index
    return np.array([sum(own.weight for own in vertex.groups if own.group == group) for vertex in mesh.vertices], float)


def vertices_of(parts: bpy.types.bpy_prop_collection, width: int) -> NDArray[np.int32]:
    indices = np.empty((len(parts), width), np.int32)
    parts.foreach_get("vertices", indices.ravel())
    return indices


def start_take(thing: bpy.types.Object, mesh: bpy.types.Mesh) -> Take:
    is_rope, edges = thing.sinew.role == "ROPE", vertices_of(mesh.edges, 2)
    faces = edges if is_rope else vertices_of(mesh.loop_triangles, 3)
    if not len(faces):
        raise refuse(thing, f"it has no {'edges' if is_rope else 'faces'}")
    is_used, is_loose = np.isin(np.arange(len(mesh.vertices)), faces), np.empty(len(edges), bool)
    mesh.edges.foreach_get("is_loose", is_loose)
    seams = edges[is_loose & is_used[edges].all(axis=1) & (thing.sinew.role == "CLOTH")]
    renumbered = np.cumsum(is_used) - 1
    pins, distances = (weights(thing, mesh, name) for name in [thing.sinew.pin_group, thing.sinew.distance_group])
    pins, distances = (None if own is None else own[is_used] for own in [pins, distances])
    return Take(thing, is_used, renumbered[faces], renumbered[seams], pins, distances)


def add_frame(take: Take, evaluated: bpy.types.Object, scene: bpy.types.Scene) -> None:
    points = np.empty((len(evaluated.data.vertices), 3), np.float32)
    evaluated.data.vertices.foreach_get("co", points.ravel())
    if len(points) != len(take.is_used):
        raise refuse(take.thing, f"its number of vertices changes in frame {scene.frame_current}")
    matrix = space.to_sinew(scene) @ np.array(evaluated.matrix_world)
    frame = space.transform(matrix, points[take.is_used].astype(float))
    # What holds still is kept only once.
    take.frames.append(take.frames[-1] if take.frames and np.array_equal(frame, take.frames[-1]) else frame)
    take.matrices.append(matrix)
    take.strays.append(points[~take.is_used])


def check(thing: bpy.types.Object) -> None:
    if thing.mode == "EDIT":
        raise refuse(thing, "it is in Edit Mode, where its animation cannot be read")
    # A cache fits only the vertices that it was made of, so Blender would pass over it in a render.
    for own in thing.modifiers[: cache.place_in_stack(thing)] if thing.sinew.role != "COLLIDER" else []:
        has_other_levels = own.type in {"SUBSURF", "MULTIRES"} and own.show_render and own.levels != own.render_levels
        if has_other_levels or own.show_viewport != own.show_render:
            raise refuse(thing, f"its modifier `{own.name}` is simulated, so it must be the same in the viewport and in renders")


def expose(thing: bpy.types.Object, scene: bpy.types.Scene, undo: ExitStack) -> None:
    """Has Blender work out what is to be read of an object, even if it or its collection is turned off."""
    if thing.name not in scene.collection.objects:
        scene.collection.objects.link(thing)
        undo.callback(scene.collection.objects.unlink, thing)
    undo.callback(setattr, thing, "hide_viewport", thing.hide_viewport)
    thing.hide_viewport = False
    for modifier in thing.modifiers[cache.place_in_stack(thing) :] if thing.sinew.role != "COLLIDER" else []:
        undo.callback(setattr, modifier, "show_viewport", modifier.show_viewport)
        modifier.show_viewport = False


def sample(context: bpy.types.Context) -> Generator[float, None, list[Take]]:
    """Yields the share that is done. It leaves the scene as it found it, even if it is closed early."""
    scene = context.scene
    things = [thing for thing in scene.objects if thing.type == "MESH" and thing.sinew.role != "NONE"]
    if all(thing.sinew.role == "COLLIDER" for thing in things):
        raise sinew.InputError("no object is cloth, a soft solid or a rope; choose a type under Physics, Sinew")
    frames = range(scene.frame_start, scene.frame_end + 1)
    takes: list[Take] = []
    with ExitStack() as undo:
        undo.callback(scene.frame_set, scene.frame_current)
        for thing in things:
            check(thing)
            expose(thing, scene, undo)
        for done, frame in enumerate(frames):
            scene.frame_set(frame)
            graph = context.evaluated_depsgraph_get()
            takes = takes or [start_take(thing, thing.evaluated_get(graph).data) for thing in things]
            for take in takes:
                add_frame(take, take.thing.evaluated_get(graph), scene)
            yield done / len(frames)
    return takes

"""The scenes that the extension is tested and timed on. Each starts a new file, and returns the object that is simulated."""

import math
from collections.abc import Callable

import bpy
import numpy as np
from numpy.typing import NDArray

FRAMES = 48


def start() -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = FRAMES


def paint(thing: bpy.types.Object, name: str, weight: Callable[[bpy.types.MeshVertex], float]) -> str:
    group = thing.vertex_groups.new(name=name)
    for vertex in thing.data.vertices:
        group.add([vertex.index], float(weight(vertex)), "REPLACE")
    return name


def add_mesh(name: str, vertices: list[tuple[float, ...]], edges: list[list[int]], faces: list[list[int]]) -> bpy.types.Object:
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(vertices, edges, faces)
    thing = bpy.data.objects.new(name, mesh)
    bpy.context.collection.objects.link(thing)
    return thing


def shown(thing: bpy.types.Object, frame: int) -> NDArray[np.float64]:
    """Where Blender draws its vertices in the world."""
    bpy.context.scene.frame_set(frame)
    evaluated = thing.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([evaluated.matrix_world @ vertex.co for vertex in evaluated.data.vertices])


def stretch(thing: bpy.types.Object, frame: int) -> float:
    """The RMS strain of the edges that are longer than in the first frame."""
    edges = np.array([edge.vertices for edge in thing.data.edges])
    first, now = (np.linalg.norm(np.diff(shown(thing, own)[edges], axis=1)[:, 0], axis=1) for own in [1, frame])
    return float(np.sqrt(np.mean(np.maximum(now / first - 1, 0) ** 2)))


def flag() -> bpy.types.Object:
    """1 m square, upright, and pinned along the edge that is toward −X."""
    start()
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=32, y_subdivisions=32, size=1, location=(0, 0, 2), rotation=(1.55, 0, 0))
    flag = bpy.context.object
    flag.sinew.role, flag.sinew.pin_group = "CLOTH", paint(flag, "pole", lambda vertex: vertex.co.x < -0.499)
    return flag


def monkey() -> bpy.types.Object:
    """It falls on a floor."""
    start()
    bpy.ops.mesh.primitive_plane_add(size=4)
    bpy.context.object.sinew.role = "COLLIDER"
    bpy.ops.mesh.primitive_monkey_add(size=0.3, location=(0, 0, 0.4), rotation=(-0.6, 0, 0))
    bpy.context.object.sinew.role = "SOLID"
    return bpy.context.object


def tube(name: str, radii: tuple[float, float], heights: tuple[float, float], around: int, down: int) -> bpy.types.Object:
    rings = zip(np.linspace(*radii, down), np.linspace(*heights, down), strict=True)
    angles = [2 * math.pi * step / around for step in range(around)]
    vertices = [(radius * math.cos(angle), radius * math.sin(angle), height) for radius, height in rings for angle in angles]
    steps = [(0, 0), (1, 0), (1, 1), (0, 1)]
    faces = [[(ring + i) * around + (at + k) % around for i, k in steps] for ring in range(down - 1) for at in range(around)]
    return add_mesh(name, list(vertices), [], faces)


def skirt() -> bpy.types.Object:
    """On hips that step aside, round a leg that swings into it. An armature deforms both."""
    start()
    bpy.ops.object.armature_add()
    armature = bpy.context.object
    bpy.ops.object.mode_set(mode="EDIT")
    hips, thigh = armature.data.edit_bones[0], armature.data.edit_bones.new("thigh")
    hips.name, hips.head, hips.tail = "hips", (0, 0, 1), (0, 0, 1.2)
    thigh.head, thigh.tail, thigh.parent = (0, 0, 0.95), (0, 0, 0.2), hips
    bpy.ops.object.mode_set(mode="OBJECT")
    hips, thigh = armature.pose.bones["hips"], armature.pose.bones["thigh"]
    thigh.rotation_mode = "XYZ"
    for frame, aside, swing in [(1, 0, 0), (30, 0.5, 0.7)]:
        hips.location.x, thigh.rotation_euler.x = aside, swing
        hips.keyframe_insert("location", frame=frame)
        thigh.keyframe_insert("rotation_euler", frame=frame)

    leg, skirt = tube("leg", (0.09, 0.07), (0.9, 0.2), 16, 8), tube("skirt", (0.16, 0.35), (1, 0.5), 48, 20)
    for thing, bone in [(leg, "thigh"), (skirt, "hips")]:
        paint(thing, bone, lambda _: 1)
        thing.modifiers.new("Armature", "ARMATURE").object = armature
    leg.sinew.role = "COLLIDER"
    skirt.sinew.role, skirt.sinew.pin_group = "CLOTH", paint(skirt, "waist", lambda vertex: vertex.co.z > 0.999)
    bpy.context.scene.frame_set(1)
    return skirt

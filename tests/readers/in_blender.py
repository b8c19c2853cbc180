"""Runs in Blender: plays each point cache on the pyramid, and writes where its vertices go."""

import json
from pathlib import Path

import bpy


def vertices(thing: bpy.types.Object, frame: int) -> list[list[float]]:
    bpy.context.scene.frame_set(frame)
    moved = thing.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return [list(vertex.co) for vertex in moved.data.vertices]


def main() -> None:
    if Path("pyramid.stl").exists():
        importer = bpy.ops.wm.stl_import if bpy.app.version >= (4, 1) else bpy.ops.import_mesh.stl
        importer(filepath="pyramid.stl")
    else:
        bpy.ops.wm.obj_import(filepath="pyramid.obj")
    pyramid = bpy.context.selected_objects[0]
    played: dict[str, object] = {"own": vertices(pyramid, 0)}
    modifier = pyramid.modifiers.new("Cache", "MESH_CACHE")
    for cache in ("PC2", "MDD"):
        modifier.cache_format, modifier.filepath = cache, str(Path(f"x.{cache.lower()}").resolve())
        played[cache] = [vertices(pyramid, frame) for frame in range(31)]
    Path("played.json").write_text(json.dumps(played))


main()

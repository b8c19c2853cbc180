"""Plays Sinew's point caches in Blender, on the files that they were baked from, with the defaults of importers and modifier.

Each body is thrown, so where its vertices must be is known without Sinew. Blender's own exporters write most of the files.

Usage: in_blender.py SINEW [FILE]..., where each FILE is another mesh to try, which has no animation.
"""

import json
import math
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import bpy
import numpy as np
from desk import Desk, Points

GRAVITY = 9.81  # m/s²
THROW = np.array([1.0, 2.0, 0.5])  # m/s, with Y up
RATE = 60  # Hz

IMPORTERS: dict[str, Callable[..., object]] = {
    ".obj": bpy.ops.wm.obj_import,
    ".stl": bpy.ops.wm.stl_import,
    ".ply": bpy.ops.wm.ply_import,
    ".glb": bpy.ops.import_scene.gltf,
    ".gltf": bpy.ops.import_scene.gltf,
}

# Two objects that share vertices, which are in no natural order, and of which one is not used.
UNTIDY_OBJ = """
v 2 0 0\nv 7 7 7\nv 1 4 1.5\nv 0 0 0\nv 2 0 3\nv 0 0 3
o base\nf 4 1 5 6
o roof\nf 4 3 1\nf 1 3 5\nf 5 3 6\nf 6 3 4
"""


def clear() -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)


def add_monkey(name: str, x: float, scale: tuple[float, float, float]) -> bpy.types.Object:
    bpy.ops.mesh.primitive_monkey_add(location=(x, 0.3, 1), rotation=(0.3, 0.2, 0.9))
    monkey = bpy.context.object
    monkey.name, monkey.scale = name, scale
    for index in range(2):
        monkey.data.materials.append(bpy.data.materials.new(f"paint{index}"))
    for face in monkey.data.polygons:
        face.material_index = int(face.center.z > 0)
    return monkey


def samples(folder: Path) -> Iterator[Path]:
    clear()
    add_monkey("Monkey", 0.5, (0.5, 0.8, 0.3))
    bpy.ops.wm.obj_export(filepath=str(folder / "one.obj"))
    bpy.ops.wm.stl_export(filepath=str(folder / "binary.stl"))
    bpy.ops.wm.stl_export(filepath=str(folder / "text.stl"), ascii_format=True)
    bpy.ops.wm.ply_export(filepath=str(folder / "one.ply"))
    bpy.ops.export_scene.gltf(filepath=str(folder / "scaled.glb"))
    bpy.ops.export_scene.gltf(filepath=str(folder / "draco.glb"), export_draco_mesh_compression_enable=True)
    mirrored = add_monkey("Mirrored", 3, (-0.5, 0.5, 0.5))
    twin = add_monkey("Twin", -3, (1, 1, 1))
    twin.data, twin.parent = mirrored.data, mirrored
    bpy.ops.wm.obj_export(filepath=str(folder / "three.obj"))
    bpy.ops.export_scene.gltf(filepath=str(folder / "three.gltf"), export_format="GLTF_SEPARATE")
    clear()
    skinned = add_monkey("Skinned", 1, (1, 1, 1))
    bpy.ops.object.armature_add(location=(0.2, 0.4, 0.6), rotation=(0.5, 0, 0), scale=(2, 2, 2))
    skinned.select_set(True)
    bpy.ops.object.parent_set(type="ARMATURE_NAME")
    skinned.vertex_groups[0].add(range(len(skinned.data.vertices)), 1, "REPLACE")
    bpy.ops.export_scene.gltf(filepath=str(folder / "skinned.glb"))
    (folder / "untidy.obj").write_text(UNTIDY_OBJ)
    (folder / "unused.obj").write_text(UNTIDY_OBJ.replace("o roof", ""))
    yield from sorted(path for path in folder.iterdir() if path.suffix in IMPORTERS)


def vertices(thing: bpy.types.Object, frame: int) -> Points:
    """In Blender's world, as they are drawn."""
    bpy.context.scene.frame_set(frame)
    moved = thing.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([moved.matrix_world @ vertex.co for vertex in moved.data.vertices])


def import_meshes(file: Path) -> list[bpy.types.Object]:
    clear()
    IMPORTERS[file.suffix.lower()](filepath=str(file))
    things = bpy.context.scene.objects
    return [thing for thing in things if thing.type == "MESH" and thing.data.polygons and thing.visible_get()]


def check_caches(desk: Desk, file: Path, units: str, metres: float) -> None:
    # Blender takes an STL or a PLY to have Z up, and the others to have Y.
    up = "z" if file.suffix.lower() in (".stl", ".ply") else "y"
    body = {"type": "mesh", "file": str(file), "units": units, "up": up, "velocity": list(THROW)}
    (desk.folder / "rig.json").write_text(json.dumps({"bodies": [body]}))
    desk.run("rig.json --frames 30 --out x.pc2 --out x.mdd")
    things = import_meshes(file)
    assert things, file
    for thing in things:
        start, modifier = vertices(thing, 0), thing.modifiers.new("Cache", "MESH_CACHE")
        stem = "x" if len(things) == 1 else f"x_{thing.name.replace(' ', '_')}"
        for cache in ("PC2", "MDD"):
            modifier.cache_format, modifier.filepath = cache, str(desk.folder / f"{stem}.{cache.lower()}")
            for frame in (0, 1, 30):
                time = frame / RATE
                x, y, z = (THROW * time - np.array([0, 0.5 * GRAVITY * time**2, 0])) / metres
                expected = start + np.array([x, -z, y])
                close = 1e-4 * math.hypot(*np.abs(expected).max(axis=0))
                np.testing.assert_allclose(vertices(thing, frame), expected, atol=close, err_msg=f"{file} {thing.name} {cache}")


def main() -> None:
    sinew, *others = (Path(argument).resolve() for argument in sys.argv[1:])
    with tempfile.TemporaryDirectory() as made:
        for index, file in enumerate([*samples(Path(made)), *others]):
            with tempfile.TemporaryDirectory() as folder:
                check_caches(Desk(sinew, Path(folder)), file, *[("m", 1.0), ("ft", 0.3048)][index % 2])
            print(f"{file.name} in Blender: ok", file=sys.stderr)


if __name__ == "__main__":
    main()

import itertools
from pathlib import Path

import bpy
import numpy as np
import pytest
import scenes
import sinew
from bl_ext.user_default.sinew_physics import baking
from scenes import FRAMES, shown


def own_vertices(thing: bpy.types.Object) -> list[tuple[float, ...]]:
    return [tuple(vertex.co) for vertex in thing.data.vertices]


def test_a_flag_hangs_in_calm_air_and_flies_in_a_wind() -> None:
    flag = scenes.flag()
    before, start = own_vertices(flag), shown(flag, 1)
    is_pinned = start[:, 0] < -0.499
    assert bpy.ops.sinew.bake() == {"FINISHED"}
    assert np.allclose(shown(flag, 1), start, atol=1e-6)
    assert np.allclose(shown(flag, FRAMES)[is_pinned], start[is_pinned], atol=1e-6)
    assert shown(flag, FRAMES)[:, 2].mean() < 1.8 and scenes.stretch(flag, FRAMES) < 0.015

    bpy.context.scene.sinew.wind = (0, 12, 0)
    bpy.ops.sinew.bake()
    assert shown(flag, FRAMES)[:, 1].mean() > 0.3
    assert own_vertices(flag) == before and len(flag.modifiers) == 1
    bpy.ops.sinew.free()
    assert np.allclose(shown(flag, FRAMES), start)


@pytest.mark.parametrize(("rate", "first", "unit"), [(24, 1, 1), (30, 10, 0.01), (120, 0, 1)])
def test_a_body_falls_as_galileo_says_in_any_rate_and_unit(rate: int, first: int, unit: float) -> None:
    scenes.start()
    scene = bpy.context.scene
    scene.render.fps, scene.frame_start, scene.frame_end, scene.unit_settings.scale_length = rate, first, first + rate // 2, unit
    bpy.ops.mesh.primitive_cube_add(size=0.3 / unit, rotation=(0.3, 0.5, 0.2))
    cube = bpy.context.object
    cube.scale, cube.sinew.role, cube.sinew.solid = (1, 2, -0.5), "SOLID", "rubber"
    start = shown(cube, first)
    bpy.ops.sinew.bake()
    fall = (shown(cube, first + rate // 2) - start) * unit
    assert np.allclose(fall, np.array(scene.gravity) * unit * 0.5**3, atol=0.01 * unit)


def test_a_soft_monkey_squashes_and_rests_on_the_floor() -> None:
    monkey = scenes.monkey()
    bpy.ops.sinew.bake()
    lowest = [shown(monkey, frame)[:, 2].min() for frame in range(1, FRAMES + 1)]
    assert min(lowest) > -0.015 and min(lowest) < 0.01
    assert 0.005 < max(scenes.stretch(monkey, frame) for frame in range(1, 15)) < 0.3


def test_a_skirt_follows_its_armature_and_is_lifted_by_the_leg() -> None:
    skirt = scenes.skirt()
    skirt.modifiers.new("Smooth", "SUBSURF").show_viewport = False
    animated = shown(skirt, FRAMES)
    bpy.ops.sinew.bake()
    assert [modifier.type for modifier in skirt.modifiers] == ["ARMATURE", "MESH_CACHE", "SUBSURF"]
    worn, leg = shown(skirt, FRAMES), shown(bpy.data.objects["leg"], FRAMES).reshape(8, 16, 3).mean(axis=1)
    assert np.allclose(worn[:48], animated[:48], atol=1e-5)
    # No part of it is in the leg, and the part that is over the leg is above it.
    axis = np.linspace(leg[0], leg[-1], 50)
    assert np.linalg.norm(worn[:, None] - axis, axis=2).min() > 0.065
    over = worn[np.linalg.norm(worn[:, :2] - leg[3, :2], axis=1) < 0.04]
    assert len(over) > 0 and over[:, 2].min() > leg[3, 2]


def test_a_painted_distance_bounds_how_far_cloth_strays() -> None:
    skirt = scenes.skirt()
    bpy.data.objects["leg"].sinew.role = "NONE"
    skirt.sinew.pin_group, skirt.sinew.distance = "", 0.04
    skirt.sinew.distance_group = scenes.paint(skirt, "loose", lambda vertex: 2 * (1 - vertex.co.z))
    allowed = 0.04 * 2 * (1 - np.array(own_vertices(skirt))[:, 2])
    animated = {frame: shown(skirt, frame) for frame in [15, FRAMES]}
    bpy.ops.sinew.bake()
    for frame, places in animated.items():
        strayed = np.linalg.norm(shown(skirt, frame) - places, axis=1)
        assert (strayed < allowed + 0.003).all() and strayed.max() > 0.03


def test_a_rope_hangs_from_a_soft_pin_and_a_hard_one() -> None:
    scenes.start()
    rope = scenes.add_mesh("rope", [(0.05 * step, 0, 0) for step in range(21)], [[step, step + 1] for step in range(20)], [])
    rope.sinew.role = "ROPE"
    rope.sinew.pin_group = scenes.paint(rope, "ends", lambda vertex: {0: 1, 20: 0.5}.get(vertex.index, 0))
    bpy.ops.sinew.bake()
    hung = shown(rope, FRAMES)
    assert np.allclose(hung[0], 0) and -0.6 < hung[20, 2] < -0.05 and hung[:, 2].min() < hung[20, 2]


@pytest.mark.parametrize("is_saved_first", [False, True])
def test_a_cache_survives_saving_and_reopening(tmp_path: Path, is_saved_first: bool) -> None:
    flag, file = scenes.flag(), str(tmp_path / "flag ü.blend")
    bpy.context.scene.frame_end = 12
    if is_saved_first:
        bpy.ops.wm.save_as_mainfile(filepath=file)
    bpy.ops.sinew.bake()
    baked = shown(flag, 12)
    bpy.ops.wm.save_as_mainfile(filepath=file)
    scenes.start()
    bpy.ops.wm.open_mainfile(filepath=file)
    assert np.array_equal(shown(bpy.data.objects["Grid"], 12), baked) and baked[:, 2].mean() < 1.9


@pytest.mark.parametrize("taken", [5, FRAMES + 5])
def test_a_cancelled_bake_leaves_the_last_one(taken: int) -> None:
    flag = scenes.flag()
    bpy.context.scene.frame_end = 12
    bpy.ops.sinew.bake()
    baked = shown(flag, 7)
    bpy.context.scene.frame_end, bpy.context.scene.sinew.wind = FRAMES, (9, 9, 9)
    work = baking.bake(bpy.context)
    shares = list(itertools.islice(work, taken))
    work.close()
    assert shares == sorted(shares) and 0 < shares[-1] < 1 and bpy.context.scene.frame_current == 7
    assert np.array_equal(shown(flag, 7), baked)


def test_an_exported_rig_moves_as_the_bake_does(tmp_path: Path) -> None:
    skirt = scenes.skirt()
    bpy.context.scene.frame_end = 13
    bpy.ops.sinew.export(filepath=str(tmp_path / "skirt.json"))
    bpy.ops.sinew.bake()
    moved = tmp_path.rename(tmp_path.with_name("moved"))
    world = sinew.World(moved / "skirt.json")
    world.step(round(0.5 * world.solver.rate))
    x, y, z = world.surface("skirt").vertices.T
    errors = np.linalg.norm(np.column_stack([x, -z, y]) - shown(skirt, 13), axis=1)
    assert errors[:48].max() < 1e-5 and errors.mean() < 0.01


def test_a_new_bake_leaves_a_duplicate_its_own() -> None:
    flag = scenes.flag()
    bpy.context.scene.frame_end = 8
    bpy.ops.sinew.bake()
    baked, kept = shown(flag, 8), flag.copy()
    bpy.context.collection.objects.link(kept)
    kept.sinew.role, flag.modifiers[0].name, bpy.context.scene.sinew.wind = "NONE", "Renamed", (0, 9, 0)
    bpy.ops.sinew.bake()
    assert np.array_equal(shown(kept, 8), baked) and not np.allclose(shown(flag, 8), baked) and len(flag.modifiers) == 1


@pytest.mark.parametrize("switch", ["exclude", "hide_viewport"])
def test_a_collider_moves_though_it_is_turned_off(switch: str) -> None:
    monkey, scene = scenes.monkey(), bpy.context.scene
    floor, proxies = bpy.data.objects["Plane"], bpy.data.collections.new("proxies")
    floor.keyframe_insert("location", frame=10)
    floor.location.z = 0.5
    floor.keyframe_insert("location", frame=40)
    scene.collection.children.link(proxies)
    floor.users_collection[0].objects.unlink(floor)
    proxies.objects.link(floor)
    holder = bpy.context.view_layer.layer_collection.children["proxies"] if switch == "exclude" else floor
    setattr(holder, switch, True)
    bpy.ops.sinew.bake()
    assert shown(monkey, FRAMES)[:, 2].min() > 0.48 and getattr(holder, switch) and floor.users_collection == (proxies,)


def test_panels_are_sewn_by_loose_edges_and_a_loose_vertex_is_left_alone() -> None:
    scenes.start()
    vertices = [(x, 0, z) for z in [1, 0.8, 0.7, 0.5] for x in [0, 0.2]] + [(2, 2, 2)]
    panels = scenes.add_mesh("panels", vertices, [[2, 4], [3, 5]], [[0, 1, 3, 2], [4, 5, 7, 6]])
    panels.sinew.role, bpy.context.scene.sinew.preroll = "CLOTH", 1
    panels.sinew.pin_group = scenes.paint(panels, "top", lambda vertex: vertex.co.z >= 1)
    bpy.ops.sinew.bake()
    for sewn in [shown(panels, 1), shown(panels, FRAMES)]:
        assert np.abs(sewn[2:4] - sewn[4:6]).max() < 0.003 and np.allclose(sewn[8], 2)


def test_a_mirror_is_simulated_whole_and_a_subdivision_only_if_it_renders_alike() -> None:
    flag = scenes.flag()
    bpy.context.scene.frame_end = 2
    smooth = flag.modifiers.new("Smooth", "SUBSURF")
    flag.modifiers.new("Mirror", "MIRROR").use_axis = (False, False, True)
    with pytest.raises(RuntimeError, match="Grid: its modifier `Smooth` is simulated"):
        bpy.ops.sinew.bake()
    flag.modifiers.move(flag.modifiers.find(smooth.name), 1)
    flag.sinew.self_collision = False
    bpy.ops.sinew.bake()
    assert [modifier.type for modifier in flag.modifiers] == ["MIRROR", "MESH_CACHE", "SUBSURF"]


def test_an_export_that_fails_leaves_the_last_one(tmp_path: Path) -> None:
    flag = scenes.flag()
    bpy.ops.sinew.export(filepath=str(tmp_path / "flag.json"))
    before = sinew.World(tmp_path / "flag.json").state_hash
    flag.scale = (0, 0, 0)
    with pytest.raises(RuntimeError, match="Error: Grid"):
        bpy.ops.sinew.export(filepath=str(tmp_path / "flag.json"))
    assert sinew.World(tmp_path / "flag.json").state_hash == before


def test_what_cannot_be_baked_is_named() -> None:
    scenes.start()
    with pytest.raises(RuntimeError, match="no object is cloth"):
        bpy.ops.sinew.bake()
    scenes.flag().sinew.pin_group = "gone"
    with pytest.raises(RuntimeError, match="Grid: it has no vertex group named `gone`"):
        bpy.ops.sinew.bake()

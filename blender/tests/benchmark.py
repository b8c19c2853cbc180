"""Times Sinew's bake beside Blender's own cloth, at the lowest quality that stretches no more. Both have all the cores.

Usage: SINEW_WHEEL=WHEEL benchmark.py [SCENE]..., with a wheel of a release build.
"""

import sys
import time
from collections.abc import Callable

import conftest  # noqa: F401
import scenes

import bpy  # isort: skip

# Blender's quality steps, and its stiffness against stretch. The first is its preset for cotton.
SETTINGS = [(5, 15), (5, 150), (5, 1500), (10, 1500), (10, 10_000), (20, 10_000), (40, 10_000)]

# Any stretch under this counts as alike.
ALIKE = 0.01


def mean_stretch(thing: bpy.types.Object) -> float:
    frames = range(4, scenes.FRAMES + 1, 4)
    return sum(scenes.stretch(thing, frame) for frame in frames) / len(frames)


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def give_blenders_cloth(thing: bpy.types.Object, quality: int, stiffness: float) -> None:
    for other in bpy.context.scene.objects:
        if other.type == "MESH" and other.sinew.role == "COLLIDER":
            other.modifiers.new("Collision", "COLLISION")
    cloth = thing.modifiers.new("Cloth", "CLOTH")
    cloth.point_cache.frame_end = scenes.FRAMES
    own = cloth.settings
    own.quality, own.vertex_group_mass = quality, thing.sinew.pin_group
    own.tension_stiffness = own.compression_stiffness = stiffness
    own.use_internal_springs = thing.sinew.role == "SOLID"
    own.internal_tension_stiffness = own.internal_compression_stiffness = stiffness
    cloth.collision_settings.use_self_collision = thing.sinew.self_collision
    cloth.collision_settings.distance_min = cloth.collision_settings.self_distance_min = 0.003


def main() -> None:
    print("| Scene | Sinew | Its stretch | Blender | Its stretch | Its quality and stiffness | Ratio |")
    print("|---|---|---|---|---|---|---|")
    for name in sys.argv[1:] or ["flag", "monkey", "skirt"]:
        make = getattr(scenes, name)
        thing = make()
        own_time, own_stretch = timed(bpy.ops.sinew.bake), mean_stretch(thing)
        for quality, stiffness in SETTINGS:
            thing = make()
            give_blenders_cloth(thing, quality, stiffness)
            their_time, their_stretch = timed(lambda: bpy.ops.ptcache.bake_all(bake=True)), mean_stretch(thing)
            print(f"{name}, {quality}, {stiffness}: {their_time:.1f} s, {their_stretch:.2%}", file=sys.stderr)
            if their_stretch <= max(own_stretch, ALIKE):
                break
        figures = f"{own_time:.2f} s | {own_stretch:.2%} | {their_time:.1f} s | {their_stretch:.2%}"
        print(f"| {name} | {figures} | {quality}, {stiffness} | {their_time / own_time:.1f} |", flush=True)


main()

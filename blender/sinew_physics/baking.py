"""Simulates a scene, and leaves a cache on each of its bodies."""

import tempfile
from collections.abc import Callable, Generator
from pathlib import Path

import bpy
import numpy as np
import sinew

from . import cache, guides, rig, sampling, space
from .sampling import Take
from .space import Floats

# The share of a bake that reading the animation counts as.
SAMPLING = 0.1


def reader(world: sinew.World, unmoved: sinew.World, take: Take) -> Callable[[], Floats]:
    """Returns what gives its object's vertices as they are then. `unmoved` is the world before any preroll."""
    name = take.thing.name
    if take.thing.sinew.role != "ROPE":
        return lambda: world.surface(name).vertices
    rows = world.body(name).rows
    nodes = guides.nearest(unmoved.positions[rows], take.frames[0])
    offsets = take.frames[0] - unmoved.positions[rows][nodes]
    return lambda: world.positions[rows][nodes] + offsets


def scaled(shares: Generator[float, None, list[Take]], factor: float) -> Generator[float, None, list[Take]]:
    try:
        while True:
            yield factor * next(shares)
    except StopIteration as end:
        return end.value
    finally:
        shares.close()


def bake(context: bpy.types.Context) -> Generator[float, None, list[str]]:
    """Yields the share that is done, and returns Sinew's warnings. Closed early, it leaves everything as it was."""
    scene = context.scene
    takes = yield from scaled(sampling.sample(context), SAMPLING)
    with tempfile.TemporaryDirectory() as folder:
        staged = rig.stage(scene, takes, Path(folder))
        unmoved = sinew.World({**staged.rig, "preroll": 0})
        world = sinew.World(staged.rig, threads=scene.render.threads)
    bodies = [take for take in takes if take.thing.sinew.role != "COLLIDER"]
    readers, count = [reader(world, unmoved, take) for take in bodies], len(takes[0].frames)
    results = [np.empty((count, len(take.is_used), 3), np.float32) for take in bodies]
    pins = [np.array([world.find(name) for name in own.names], np.int64) for own in staged.followers]

    for frame in range(count):
        for step in range(1, staged.steps + 1 if frame else 0):
            for own, rows in zip(staged.followers, pins, strict=True):
                before, after = own.at(frame - 1), own.at(frame)
                world.move_pins(rows, before + (after - before) * (step / staged.steps))
            world.step()
        for take, read, result in zip(bodies, readers, results, strict=True):
            result[frame, take.is_used] = space.transform(np.linalg.pinv(take.matrices[frame]), read())
            result[frame, ~take.is_used] = take.strays[frame]
        yield SAMPLING + (1 - SAMPLING) * frame / count

    paths = [cache.save(take.thing, result) for take, result in zip(bodies, results, strict=True)]
    for take, path in zip(bodies, paths, strict=True):
        cache.attach(take.thing, path, scene.frame_start)
    return world.warnings

"""Times a step from Python beside one that stays in Rust, and a sweep beside a loop. It needs a release build."""

import os
import time
from collections.abc import Callable

import numpy as np
import sinew

FRAMES = 120
RIG = {"bodies": [{"type": "cloth", "resolution": [64, 64], "pins": ["back"], "self_collision": False}]}


def timed(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def step_and_read(world: sinew.World) -> None:
    for _ in range(FRAMES):
        world.step()
        world.positions  # noqa: B018


def in_a_loop(gravities: list[list[float]]) -> None:
    for gravity in gravities:
        sinew.World(RIG, set={"gravity": gravity}).step(FRAMES)


def main() -> None:
    # One call takes all its frames in Rust, and reads nothing.
    pairs = [(timed(step_and_read, sinew.World(RIG)), timed(sinew.World(RIG).step, FRAMES)) for _ in range(30)]
    python, rust = 1e3 / FRAMES * np.min(pairs, axis=0)
    print(f"A step and its positions take {python:.3f} ms, and a step in Rust {rust:.3f} ms: {python / rust:.3f}")
    gravities = [[0, -1 - 0.1 * index, 0] for index in range(100)]
    loop, sweep = timed(in_a_loop, gravities), timed(sinew.sweep, RIG, "gravity", gravities, FRAMES)
    print(f"100 worlds take {loop:.1f} s in a loop, and {sweep:.1f} s in a sweep on {os.cpu_count()} cores: {loop / sweep:.2f}")


if __name__ == "__main__":
    main()

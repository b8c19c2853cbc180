"""Steps beside other threads, signals and other worlds."""

import math
import signal
import threading

import numpy as np
import pytest
import sinew

ENDLESS = 10**12


def test_another_thread_runs_during_a_step_and_can_interrupt_it() -> None:
    # A job that a script starts in the background ignores the signal, and would never end.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    world = sinew.World("flag")
    for step in [world.step, lambda frames: sinew.step_all([world], frames)]:
        start = world.frame
        threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            step(ENDLESS)
        assert world.frame > start
    unbroken = sinew.World("flag")
    unbroken.step(world.frame)
    assert unbroken.state_hash == world.state_hash


def test_a_sweep_of_pendulums_swings_as_huygens_says() -> None:
    angle, gravities = 0.05, np.linspace(1, 20, 100)
    nodes = [{"position": [0, 0, 0], "pinned": True}, {"position": [math.sin(angle), -math.cos(angle), 0]}]
    rig = {"solver": {"sleep": False}, "bodies": [{"nodes": nodes, "links": [{"nodes": [0, 1]}]}]}
    worlds = sinew.sweep(rig, "gravity", np.outer(gravities, [0, -1, 0]), frames=60)
    assert [world.positions[1, 0] for world in worlds] == pytest.approx(angle * np.cos(np.sqrt(gravities)), abs=2e-4)


def test_worlds_side_by_side_have_the_bits_of_each_alone() -> None:
    together, alone = ([sinew.World(model) for model in ["flag", "bridge", "drape"]] for _ in range(2))
    sinew.step_all(together, 5)
    for world in alone:
        world.step(5)
    assert [world.state_hash for world in together] == [world.state_hash for world in alone]


def test_a_sweep_names_the_value_that_fails() -> None:
    with pytest.raises(sinew.InputError, match="world with `solver.tolerance` of -2: "):
        sinew.sweep("drape", "solver.tolerance", [0.01, -2, 0.02])

"""Reading a world and changing it, against closed forms."""

import copy
import pickle
import struct
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
import sinew

G = 9.81


def hanging(mass: float = 2) -> sinew.World:
    nodes = [{"name": "top", "position": [0, 0, 0], "pinned": True}, {"name": "bob", "position": [0, -1, 0], "mass": mass}]
    return sinew.World({"bodies": [{"name": "p", "nodes": nodes, "links": [{"nodes": ["top", "bob"]}]}]})


def test_a_link_and_its_pin_bear_the_weight() -> None:
    world = hanging()
    world.step(5)
    assert world.links.tolist() == [[0, 1]] and world.node_names == ["p.top", "p.bob"] and world.pinned.tolist() == [True, False]
    assert world.tensions == pytest.approx([2 * G], rel=1e-3)
    assert world.pin_reaction("p.top").impulse * world.solver.rate == pytest.approx([0, -2 * G, 0], rel=1e-3)


def test_what_is_cut_falls_as_galileo_says() -> None:
    world = hanging()
    world.cut([world.link_between("p.top", 1)])
    world.gravity = [0, -2, 0]
    world.step(60)
    assert world.broken.all() and world.positions[1] == pytest.approx([0, -2, 0]) and world.velocities[1, 1] == pytest.approx(-2)


@pytest.mark.parametrize("links", [np.arange(19) == 7, [index == 7 for index in range(19)], np.where(np.arange(19) == 7), 7])
def test_links_are_chosen_by_a_mask_or_by_indices(links: np.ndarray) -> None:
    world = sinew.World({"bodies": [{"type": "rope", "resolution": 20}]})
    world.cut(links)
    assert np.flatnonzero(world.broken).tolist() == [7]
    with pytest.raises(TypeError):
        world.set_pinned(True)


def test_forces_go_in_as_an_array() -> None:
    world = sinew.World({"gravity": [0, 0, 0]})
    name = world.add_body(type="box", mass=3)
    world.add_forces(np.outer(world.masses, [60, 0, 0]))
    world.step()
    assert world.body(name).velocity == pytest.approx([1, 0, 0], abs=1e-5)


def test_pins_are_moved_as_an_array() -> None:
    world = sinew.World({"bodies": [{"type": "cloth", "resolution": [6, 6], "pins": ["back"]}]})
    pins = np.flatnonzero(world.pinned)
    targets = world.positions[pins] + [0, 0.01, 0]
    world.move_pins(pins, targets)
    world.step()
    assert len(pins) == 6 and np.allclose(world.positions[pins], targets)


def test_a_contact_has_the_weight_of_a_box() -> None:
    world = sinew.World()
    world.set_solver(sleep=False)
    world.add_collider(type="plane", name="floor")
    world.add_body(type="box", name="crate", size=[0.4] * 3, mass=5, position=[0, 0.25, 0])
    world.step(90)
    [contact] = world.contacts
    assert (contact.body, contact.other) == ("crate", "floor") and contact.force[1] == pytest.approx(5 * G, rel=0.01)
    assert [hit.thing for hit in world.cast_ray([0, 3, 0], [0, -1, 0])] == ["crate", "floor"]
    world.remove_body("crate")
    assert world.positions.shape == (0, 3)


def test_a_link_that_breaks_is_an_event() -> None:
    world = hanging()
    world.add_body(name="load", nodes=[{"position": [0, -2, 0], "mass": 10}])
    link = world.add_link("p.bob", "load.0", strength=20)
    events = []
    for _ in range(20):
        world.step()
        events += world.events
    assert [(event.kind, event.link) for event in events] == [("broke", link)]


def test_a_mesh_goes_in_as_arrays() -> None:
    vertices = np.array([[0, 1, 0], [2, 1, 0], [2, 1, 1], [0, 1, 1]], np.float32)
    sheet = {"name": "sheet", "vertices": vertices, "faces": np.array([[0, 1, 2], [0, 2, 3]]), "mass_per_area": 0.5}
    added = sinew.World()
    added.add_body(**sheet)
    for world in [added, sinew.World({"bodies": [sheet]})]:
        assert world.masses.sum() == pytest.approx(1) and np.allclose(world.surface("sheet").vertices, vertices)
        assert pickle.loads(pickle.dumps(world)).state_hash == world.state_hash


def test_a_list_of_faces_may_mix_triangles_and_quads() -> None:
    house = [[0, 0, 0], [2, 0, 0], [2, 1, 0], [0, 1, 0], [1, 2, 0]]
    world = sinew.World()
    world.add_body(vertices=house, faces=[[0, 1, 2, 3], [3, 2, 4]], mass_per_area=0.5)
    assert world.masses.sum() == pytest.approx(0.5 * (2 + 1))


def test_a_collider_of_quads_goes_in_as_arrays() -> None:
    world = sinew.World()
    world.add_collider(vertices=np.array([[0, 1, 0], [2, 1, 0], [2, 1, 1], [0, 1, 1]]), faces=[[0, 1, 2, 3]])
    assert [hit.distance for hit in world.cast_ray([0.2, 3, 0.9], [0, -1, 0])] == pytest.approx([2])


@pytest.mark.parametrize(
    "duplicate",
    [sinew.World.clone, copy.deepcopy, lambda world: pickle.loads(pickle.dumps(world))],
)
def test_a_copy_goes_on_alike_and_by_itself(duplicate: Callable[[sinew.World], sinew.World]) -> None:
    world = sinew.World("flag")
    world.step(5)
    other = duplicate(world)
    world.step(5)
    assert other.frame == 5
    other.step(5)
    assert other.state_hash == world.state_hash


def test_a_recording_that_fails_leaves_the_earlier_file(tmp_path: Path) -> None:
    path = tmp_path / "nodes.csv"
    path.write_text("earlier")
    with pytest.raises(ZeroDivisionError), sinew.Recorder(path) as recorder:
        recorder.record(hanging())
        raise ZeroDivisionError
    assert path.read_text() == "earlier" and list(tmp_path.iterdir()) == [path]


def test_it_is_a_picture_in_a_notebook() -> None:
    world = sinew.World("drape")
    shaded = world.render(size=(120, 80))
    assert shaded.startswith(b"\x89PNG") and struct.unpack(">II", shaded[16:24]) == (120, 80)
    assert world.render(size=(120, 80), view="links") != shaded
    assert (world._repr_png_() or b"").startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda world: world.move_pin(7, [0, 0, 0]), "no node 7, since the world has 2"),
        (lambda world: world.cut([True, False]), r"shape \(1,\)"),
        (lambda world: world.body("q"), "`q`"),
        (lambda world: world.add_forces(np.zeros((3, 3))), r"shape \[2, 3\]"),
        (lambda world: world.add_forces([[0, 0, 0], [0, np.nan, 0]]), "row 1"),
        (lambda world: world.add_body(vertices=np.eye(3), faces=[[0, 1, 3]]), "from 0 to 3, and there are 3"),
        (lambda world: world.add_body(type="rope", length={1}), "type set"),
        (lambda world: world.set_solver(tolerance=-1), "tolerance"),
        (lambda world: world.set_solver(device="tpu"), "use cpu or gpu"),
        (lambda world: sinew.World.from_snapshot(world.snapshot()[:40]), "snapshot"),
    ],
)
def test_a_bad_argument_is_named_and_changes_nothing(call: Callable[[sinew.World], object], cause: str) -> None:
    world = hanging()
    before = world.snapshot()
    with pytest.raises(sinew.InputError, match=cause):
        call(world)
    assert world.snapshot() == before

"""It gives what the command does."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
import sinew
from conftest import Command


@pytest.mark.parametrize("model", ["drape", "bridge", "dancer", "dam"])
def test_a_model_has_the_commands_hash(command: Command, model: str) -> None:
    world = sinew.World(model, threads=2)
    world.step(6)
    assert world.state_hash == json.loads(command("run", model, "--frames", 6, "--json").stdout)["state_hash"]


def test_positions_are_in_the_order_of_the_csv(command: Command, tmp_path: Path) -> None:
    command("run", "showcase", "--frames", 3, "--out", tmp_path / "nodes.csv")
    rows = [row for row in csv.DictReader((tmp_path / "nodes.csv").open()) if row["frame"] == "3"]
    world = sinew.World("showcase")
    world.step(3)
    assert world.positions.dtype == np.float64
    assert np.allclose(world.positions, [[float(row[axis]) for axis in "xyz"] for row in rows], atol=1e-6)


def test_an_export_is_the_commands(command: Command, tmp_path: Path) -> None:
    command("run", "flag", "--frames", 4, "--set", "gravity=[0,-3,0]", "--out", tmp_path / "flag.glb")
    theirs = (tmp_path / "flag.glb").rename(tmp_path / "theirs.glb")
    sinew.World("flag", set={"gravity": np.array([0, -3, 0])}).export(tmp_path / "flag.glb", 4)
    assert (tmp_path / "flag.glb").read_bytes() == theirs.read_bytes()


def test_the_command_resumes_its_snapshot(command: Command, tmp_path: Path) -> None:
    world = sinew.World("flag")
    world.step(3)
    (tmp_path / "flag.snap").write_bytes(world.snapshot())
    world.step(2)
    summary = command("run", "flag", "--resume", tmp_path / "flag.snap", "--frames", 2, "--json").stdout
    assert world.state_hash == json.loads(summary)["state_hash"]


@pytest.mark.parametrize(
    ("text", "kind"),
    [('{"bodies": [{"type": "rope", "lenght": 1}]}', ValueError), ('{"bodies": [', sinew.InputError), (None, OSError)],
)
def test_an_error_has_the_commands_message(command: Command, tmp_path: Path, text: str | None, kind: type[Exception]) -> None:
    path = tmp_path / "bad ü.json"
    if text:
        path.write_text(text)
    with pytest.raises(kind) as raised:
        sinew.World(path)
    assert isinstance(raised.value, sinew.Error) and path.name in str(raised.value)
    assert str(raised.value) in command("run", path).stderr

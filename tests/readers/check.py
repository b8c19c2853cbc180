"""Has other people's programs read what Sinew exports, and compares that with its CSV files; and checks its schema.

Usage: check.py SINEW [--blender] [FILE]..., where each FILE is also exported as a .glb.
 `run`, beside this, installs the readers and calls it.
"""

import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import meshio
import numpy as np
import trimesh
from numpy.typing import NDArray

AWKWARD_NAME = "=1+1 <a href='x'>&\"\n../é\x01"

VALIDATE = """
require('gltf-validator').validateBytes(new Uint8Array(require('fs').readFileSync(process.argv[1])))
  .then(report => console.log(JSON.stringify(report.issues)))
"""

# A pyramid with Z up, in centimetres, whose vertices are in no natural order.
PYRAMID = """
v 20 0 0\nv 10 15 40\nv 0 0 0\nv 20 30 0\nv 0 30 0\nvt 0 0\nvt 1 0\nvt 0 1
f 3/1 5/2 4/3 1/1\nf 3/1 1/2 2/3\nf 1/1 4/2 2/3\nf 4/1 5/2 2/3\nf 5/1 3/2 2/3
"""


class Desk:
    """A scratch folder in which Sinew is run."""

    def __init__(self, sinew: Path, folder: Path) -> None:
        self.sinew, self.folder = sinew, folder

    def call(self, *command: str | Path) -> str:
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def run(self, arguments: str) -> None:
        self.call(self.sinew, "run", *arguments.split())

    def write_rig(self, *bodies: dict[str, object]) -> None:
        (self.folder / "rig.json").write_text(json.dumps({"colliders": [{"type": "plane"}], "bodies": bodies}))

    def columns(self, name: str, frame: int, keys: list[str]) -> NDArray[np.float64]:
        with (self.folder / name).open(newline="") as file:
            rows = [row for row in csv.DictReader(file) if int(row["frame"]) == frame]
        return np.array([[float(row[key]) for key in keys] for row in rows])


def check_glb(desk: Desk) -> None:
    (desk.folder / "pyramid.obj").write_text(PYRAMID)
    desk.write_rig(
        {"name": AWKWARD_NAME, "type": "cloth", "resolution": 5, "position": [0, 1, 0]},
        {"type": "mesh", "file": "pyramid.obj", "units": "cm", "up": "z", "position": [2, 1, 0]},
        {"type": "rope", "position": [4, 1, 0]},
        {"nodes": [{"position": [6, 1, 0]}]},
    )
    runs = ["rig.json --seconds 1", "rig.json --frames 0", "showcase --seconds 2 --every 2", "buggy --seconds 2"]
    for arguments in runs + [f"{path} --seconds 1" for path in sys.argv[2:] if not path.startswith("--")]:
        desk.run(f"{arguments} --out x.glb")
        issues = json.loads(desk.call("node", "-e", VALIDATE, "x.glb"))
        assert issues["numErrors"] == 0, (arguments, [issue for issue in issues["messages"] if issue["severity"] == 0][:5])


def check_obj(desk: Desk) -> None:
    desk.run("tear --frames 60 --every 30 --body sheet --out x.obj --out x.csv")
    whole, torn = (trimesh.load(desk.folder / f"x_{frame:05}.obj", process=False, maintain_order=True) for frame in (0, 60))
    np.testing.assert_allclose(torn.vertices, desk.columns("x.csv", 60, ["x", "y", "z"]), atol=1e-12)
    assert len(torn.vertices) > len(whole.vertices) and len(torn.faces) == len(whole.faces)
    assert abs(torn.area / whole.area - 1) < 0.1, "a face spans the rip"


def check_vtk(desk: Desk) -> None:
    desk.write_rig(
        {"name": AWKWARD_NAME, "type": "cloth", "resolution": 5, "stiffness": 20, "pins": ["back"], "position": [0, 2, 0]},
        {"nodes": [{"position": [6, 1, 0]}]},
    )
    desk.run("rig.json --frames 20 --every 10 --out a&b.vtu --out x.csv --out x.links.csv")
    listed = [item.attrib for item in ElementTree.parse(desk.folder / "a&b.pvd").iter("DataSet")]
    np.testing.assert_allclose([float(item["timestep"]) for item in listed], [0, 1 / 6, 1 / 3])
    grid = meshio.read(desk.folder / listed[2]["file"])
    np.testing.assert_array_equal(grid.points, desk.columns("x.csv", 20, ["x", "y", "z"]))
    np.testing.assert_array_equal(grid.point_data["velocity"], desk.columns("x.csv", 20, ["vx", "vy", "vz"]))
    length, rest, tension = desk.columns("x.links.csv", 20, ["length", "rest_length", "tension"]).T
    np.testing.assert_array_equal(grid.cell_data_dict["force"]["line"], tension)
    np.testing.assert_allclose(grid.cell_data_dict["strain"]["line"], length / rest - 1, atol=1e-12)
    np.testing.assert_allclose(grid.point_data["force"].sum(axis=0), 0, atol=1e-9)
    assert (len(grid.cells_dict["triangle"]), len(grid.cells_dict["vertex"])) == (32, 1)
    assert grid.field_data["body " + AWKWARD_NAME.replace("\x01", "\ufffd")] == 0


def check_blender(desk: Desk) -> None:
    (desk.folder / "pyramid.obj").write_text(PYRAMID)
    play_in_blender(desk, "pyramid.obj")
    trimesh.load(desk.folder / "pyramid.obj").export(desk.folder / "pyramid.stl")
    play_in_blender(desk, "pyramid.stl")


def play_in_blender(desk: Desk, file: str) -> None:
    body = {"type": "mesh", "file": file, "units": "cm", "up": "z", "solid": False, "velocity": [1, 2, 0.5]}
    desk.write_rig(body)
    desk.run("rig.json --frames 30 --out x.pc2 --out x.mdd --out x.csv")
    script = Path(__file__).with_name("in_blender.py").resolve()
    desk.call("blender", "--background", "--factory-startup", "--python-exit-code", "1", "--python", script)
    played = json.loads((desk.folder / "played.json").read_text())
    for cache in ("PC2", "MDD"):
        np.testing.assert_allclose(played[cache][0], played["own"], atol=1e-4)
        for frame in (1, 15, 30):
            x, y, z = desk.columns("x.csv", frame, ["x", "y", "z"]).T
            np.testing.assert_allclose(played[cache][frame], 100 * np.array([x, -z, y]).T, atol=1e-3)


def check_schema(desk: Desk) -> None:
    schema, root = json.loads(desk.call(desk.sinew, "schema")), Path(__file__).parents[2]
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    desk.call(desk.sinew, "convert", root / "tests/fixtures/version-1.json", "spelled.json")
    rigs = [*root.glob("models/*.json"), *root.glob("tests/fixtures/*.json"), desk.folder / "spelled.json"]
    assert len(rigs) > 20
    for rig in rigs:
        validator.validate(json.loads(rig.read_text()))
    for wrong in [{"bodies": [{"type": "clth"}]}, {"bodys": []}, {"script": [{"time": 1}]}]:
        assert not validator.is_valid(wrong), wrong


def main() -> None:
    for check in [check_schema, check_glb, check_obj, check_vtk] + [check_blender] * ("--blender" in sys.argv):
        with tempfile.TemporaryDirectory() as folder:
            check(Desk(Path(sys.argv[1]).resolve(), Path(folder)))
        print(f"{check.__name__}: ok")


if __name__ == "__main__":
    main()

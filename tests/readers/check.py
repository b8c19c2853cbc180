"""Has other people's programs read what Sinew exports, and compares that with its CSV files; and checks its schema.

Usage: check.py SINEW [FILE]..., where each FILE is also exported as a .glb.
`run`, beside this, installs the readers and calls it.
"""

import json
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import meshio
import numpy as np
import trimesh
from desk import Desk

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


def check_glb(desk: Desk) -> None:
    (desk.folder / "pyramid.obj").write_text(PYRAMID)
    desk.write_rig(
        {"name": AWKWARD_NAME, "type": "cloth", "resolution": 5, "position": [0, 1, 0]},
        {"type": "mesh", "file": "pyramid.obj", "units": "cm", "up": "z", "position": [2, 1, 0]},
        {"type": "rope", "position": [4, 1, 0]},
        {"nodes": [{"position": [6, 1, 0]}]},
    )
    runs = ["rig.json --seconds 1", "rig.json --frames 0", "showcase --seconds 2 --every 2", "buggy --seconds 2"]
    runs += [f"{model} --frames 20 --every 5 --with colliders,particles" for model in ("fountain", "washing", "twirl")]
    for arguments in runs + [f"{path} --seconds 1 --with colliders" for path in sys.argv[2:]]:
        desk.run(f"{arguments} --out x.glb")
        issues = json.loads(desk.call("node", "-e", VALIDATE, "x.glb"))
        assert issues["numErrors"] == 0, (arguments, [issue for issue in issues["messages"] if issue["severity"] == 0][:5])


def check_obj(desk: Desk) -> None:
    desk.run("tear --frames 60 --every 30 --body sheet --out x.obj --out x.csv")
    whole, torn = (
        trimesh.load_mesh(desk.folder / f"x_{frame:05}.obj", process=False, maintain_order=True) for frame in (0, 60)
    )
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
    desk.run("fountain --frames 20 --every 20 --with colliders,particles --out y.vtu --out y.particles.csv")
    sprayed = meshio.read(desk.folder / "y_00020.vtu")
    drops = sprayed.point_data["body"] >= sprayed.field_data["emitter 0"]
    np.testing.assert_array_equal(sprayed.points[drops], desk.columns("y.particles.csv", 20, ["x", "y", "z"]))
    assert len(sprayed.cells_dict["triangle"]) > 0
    assert grid.field_data["body " + AWKWARD_NAME.replace("\x01", "\ufffd")] == 0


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
    for check in [check_schema, check_glb, check_obj, check_vtk]:
        with tempfile.TemporaryDirectory() as folder:
            check(Desk(Path(sys.argv[1]).resolve(), Path(folder)))
        print(f"{check.__name__}: ok")


if __name__ == "__main__":
    main()

"""A dam break in SPlisHSPlasH's DFSPH, on one thread.

Arguments: the substeps in a frame, the solver's mean density error in percent, and 1 to use its divergence solver.
Input: JSON with `frames`, `radius`, and the far corners of the `tank` and the `block`. Output: as for driver.hpp.
"""

import ctypes
import json
import os
import sys
import time
from pathlib import Path
from typing import Any

os.environ["OMP_NUM_THREADS"] = "1"
# The wheel has its own copy of OpenGL's dispatcher, which crashes unless the system's is loaded first.
ctypes.CDLL("libGL.so.1", ctypes.RTLD_GLOBAL)

import numpy as np  # noqa: E402
import pysplishsplash as sph  # noqa: E402

FRAME = 1 / 60
CUBE_FACES = [(1, 3, 4, 2), (5, 6, 8, 7), (1, 2, 6, 5), (3, 7, 8, 4), (1, 5, 7, 3), (2, 4, 8, 6)]


def write_cube(path: Path) -> None:
    corners = [f"v {x} {y} {z}" for z in (-0.5, 0.5) for y in (-0.5, 0.5) for x in (-0.5, 0.5)]
    faces = [f"f {a} {b} {c}\nf {a} {c} {d}" for a, b, c, d in CUBE_FACES]
    path.write_text("\n".join(corners + faces) + "\n")


def describe(scene: dict[str, Any], cube: Path, substeps: int, error: float, divergence: bool) -> dict[str, Any]:
    radius, tank, block = scene["radius"], np.array(scene["tank"]), np.array(scene["block"])
    return {
        "Configuration": {
            "particleRadius": radius,
            "simulationMethod": 4,
            "timeStepSize": FRAME / substeps,
            "cflMethod": 0,
            "boundaryHandlingMethod": 2,
            "DFSPH": {"minIterations": 2, "maxError": error, "enableDivergenceSolver": divergence},
        },
        "Materials": [{"id": "Fluid", "viscosityMethod": 1, "Standard viscosity": {"viscosity": 2e-4}}],
        # Any nearer, and its walls would throw the particles that start beside them.
        "RigidBodies": [
            {
                "geometryFile": str(cube),
                "translation": (tank / 2).tolist(),
                "scale": (tank + 3 * radius).tolist(),
                "isWall": True,
                "mapInvert": True,
                "mapResolution": [round(side / (4 * radius)) + 6 for side in tank],
            }
        ],
        "FluidBlocks": [{"start": [-radius] * 3, "end": (block + radius).tolist()}],
    }


def main() -> None:
    substeps, error, divergence = int(sys.argv[1]), float(sys.argv[2]), sys.argv[3] == "1"
    scene = json.load(sys.stdin)
    # It logs to the standard output.
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    # It keeps its map of the tank beside the scene, since that takes a minute to make.
    folder = Path(sys.prefix, "dam")
    folder.mkdir(exist_ok=True)
    cube, file = Path(folder, "cube.obj"), Path(folder, "scene.json")
    write_cube(cube)
    file.write_text(json.dumps(describe(scene, cube, substeps, error, divergence)))
    simulator = sph.Exec.SimulatorBase()
    simulator.init(sceneFile=str(file), outputDir=str(folder), useGui=False, initialPause=False, stopAt=1e3)
    simulator.initSimulation()
    fluid = sph.Simulation.getCurrent().getFluidModel(0)
    marks = []
    # The first step sets it up, and is not timed.
    steps = -1

    def after_step() -> None:
        nonlocal steps
        steps += 1
        if steps == 0:
            marks.append(time.perf_counter())
        elif steps % substeps == 0:
            seconds = time.perf_counter() - marks[-1]
            positions = np.asarray(fluid.getFieldBuffer("position"))[: fluid.numActiveParticles()]
            output.write(np.append(seconds, positions).astype(np.float64).tobytes())
            marks.append(time.perf_counter())
        if steps == substeps * scene["frames"]:
            simulator.setValueFloat(simulator.STOP_AT, FRAME)

    simulator.setTimeStepCB(after_step)
    simulator.runSimulation()
    output.flush()


main()

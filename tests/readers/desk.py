"""A scratch folder in which Sinew is run."""

import csv
import json
import subprocess
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]


class Desk:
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

    def columns(self, name: str, frame: int, keys: list[str]) -> Points:
        with (self.folder / name).open(newline="") as file:
            rows = [row for row in csv.DictReader(file) if int(row["frame"]) == frame]
        return np.array([[float(row[key]) for key in keys] for row in rows])

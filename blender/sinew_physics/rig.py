"""A scene as a rig."""

import hashlib
import json
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import numpy as np
import sinew

from . import cache, guides, settings, space
from .sampling import Take

# Sinew takes as many frames for each of Blender's as bring it nearest to this rate, in Hz.
USUAL_RATE = 60


@dataclass
class Staged:
    rig: dict[str, Any]
    followers: list[guides.Followers]
    # Sinew's frames in each of Blender's.
    steps: int


def body_keys(own: settings.ObjectSettings) -> dict[str, Any]:
    materials: dict[str, Any] = {
        "CLOTH": {"material": own.fabric},
        "SOLID": {"solid": True, **settings.SOLIDS[own.solid]},
        "ROPE": settings.ROPES[own.rope],
    }
    return {**materials[own.role], "units": "m", "self_collision": own.self_collision}


def stage(scene: bpy.types.Scene, takes: list[Take], folder: Path) -> Staged:
    """Writes the meshes to a folder, and returns a rig that names them by their whole paths."""
    rate, turn = space.rate_of(scene), space.Z_UP_TO_Y_UP[:3, :3] * scene.unit_settings.scale_length
    steps = max(1, round(USUAL_RATE / rate))
    rig: dict[str, Any] = {
        "gravity": (turn @ scene.gravity * scene.use_gravity).tolist(),
        "preroll": scene.sinew.preroll,
        "air": {"wind": (turn @ scene.sinew.wind).tolist()},
        "solver": {"rate": rate * steps, "tolerance": scene.sinew.tolerance / 100},
        "colliders": [{"type": "plane"}] if scene.sinew.ground else [],
        "bodies": [],
        "links": [],
    }
    held = []
    for index, take in enumerate(takes):
        own, file = take.thing.sinew, folder / f"{index}_{bpy.path.clean_name(take.thing.name)}.ply"
        sinew.write_mesh(file, take.frames[0], take.faces, seams=take.seams)
        keys = {"name": take.thing.name, "type": "mesh", "file": str(file), "friction": own.friction}
        if own.role != "COLLIDER":
            rig["bodies"].append({**keys, **body_keys(own), **({"sew": True} if len(take.seams) else {})})
            held += [(rig["bodies"][-1], take)] if own.pin_group or own.distance_group else []
        elif all(frame is take.frames[0] for frame in take.frames):
            rig["colliders"].append(keys)
        else:
            cache.write_pc2(file.with_suffix(".pc2"), np.array(take.frames))
            rig["colliders"].append({**keys, "cache": str(file.with_suffix(".pc2")), "frame_rate": rate})

    followers = []
    for body, take in held:
        # Only Sinew knows where it puts a body's nodes.
        alone = sinew.World({"bodies": [body]})
        followers.append(guides.hold(rig, body, take, alone.positions, alone.masses, scene.unit_settings.scale_length))
    return Staged(rig, followers, steps)


def in_blenders_terms(message: str) -> str:
    """Leaves out the rig and the files that were staged, which the user never saw."""
    message = re.sub(r"^rig: (line \d+, column \d+ \([^)]*\): )?", "", message.splitlines()[0])
    return re.sub(r"\S*[/\\]\d+_(\w+)\.ply", r"\1", message)


def script_of(followers: guides.Followers, rate: float) -> list[dict[str, Any]]:
    """Moves the pins as a bake does."""
    cues = []
    for frame in range(1, len(followers.take.frames)):
        before, after = followers.at(frame - 1), followers.at(frame)
        move = {"type": "move", "time": (frame - 1) / rate, "duration": 1 / rate}
        moving = np.flatnonzero((before != after).any(axis=1))
        cues += [{**move, "node": followers.names[pin], "to": after[pin].tolist()} for pin in moving]
    return cues


def export(scene: bpy.types.Scene, takes: list[Take], path: Path) -> None:
    """Writes a rig, and its meshes in a folder beside it. Each is named by its contents, so no earlier rig's is changed."""
    folder = path.with_name(f"{path.stem}_files")
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        staged = stage(scene, takes, Path(scratch))
        rig = {**staged.rig, "script": [cue for own in staged.followers for cue in script_of(own, space.rate_of(scene))]}
        sinew.World({**staged.rig, "preroll": 0})
        folder.mkdir(exist_ok=True)
        for own in rig["bodies"] + rig["colliders"]:
            for key in own.keys() & {"file", "cache"}:
                file = Path(own[key])
                name = f"{file.stem}_{hashlib.sha256(file.read_bytes()).hexdigest()[:12]}{file.suffix}"
                file.replace(folder / name)
                own[key] = f"{folder.name}/{name}"
        Path(scratch, "rig").write_text(json.dumps(rig), encoding="utf-8")
        Path(scratch, "rig").replace(path)

"""Writes dancer.glb beside this file: a lay figure with a ponytail, a dress with painted pins, and a clip."""

import json
import math
import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Point = tuple[float, float, float]
Shares = dict[str, float]

CLIP_SECONDS = 4.0
KEYS = 96

# Each joint's parent, and its place in the bind pose in m.
JOINTS: dict[str, tuple[str, Point]] = {
    "hips": ("", (0, 0.95, 0)),
    "spine": ("hips", (0, 1.08, 0)),
    "chest": ("spine", (0, 1.22, 0)),
    "neck": ("chest", (0, 1.45, 0)),
    "head": ("neck", (0, 1.53, 0)),
    "ponytail": ("head", (0, 1.68, -0.08)),
    "ponytail_2": ("ponytail", (0, 1.66, -0.17)),
    "ponytail_3": ("ponytail_2", (0, 1.56, -0.21)),
    "ponytail_end": ("ponytail_3", (0, 1.44, -0.21)),
}
for side, sign in (("l", 1), ("r", -1)):
    JOINTS |= {
        f"upperarm_{side}": ("chest", (sign * 0.18, 1.39, 0)),
        f"lowerarm_{side}": (f"upperarm_{side}", (sign * 0.44, 1.31, 0)),
        f"hand_{side}": (f"lowerarm_{side}", (sign * 0.67, 1.24, 0)),
        f"thigh_{side}": ("hips", (sign * 0.08, 0.9, 0)),
        f"calf_{side}": (f"thigh_{side}", (sign * 0.08, 0.49, 0)),
        f"foot_{side}": (f"calf_{side}", (sign * 0.08, 0.07, 0)),
    }

# The trunk's height, half-width and half-depth, in m.
TRUNK = [
    (0.84, 0.0, 0.0), (0.86, 0.11, 0.07), (0.93, 0.16, 0.105), (1.0, 0.15, 0.1), (1.08, 0.115, 0.08), (1.16, 0.12, 0.085),
    (1.25, 0.145, 0.105), (1.32, 0.15, 0.1), (1.39, 0.16, 0.075), (1.44, 0.09, 0.05), (1.46, 0.0, 0.0),
]  # fmt: skip


@dataclass
class Surface:
    """One mesh. `pins` is painted from 0 to 1."""

    color: Point
    points: list[Point] = field(default_factory=list)
    shares: list[Shares] = field(default_factory=list)
    pins: list[float] = field(default_factory=list)
    corners: list[int] = field(default_factory=list)

    def add_rings(self, rings: list[list[Point]], shares: list[Shares]) -> None:
        """Joins each ring to the next. One that has shrunk to a point closes an end."""
        sides, first = len(rings[0]), len(self.points)
        for ring, share in zip(rings, shares, strict=True):
            self.points += ring
            self.shares += [share] * sides
        for row in range(len(rings) - 1):
            for column in range(sides):
                a, b = (first + row * sides + (column + step) % sides for step in (0, 1))
                for triangle in ((a, b, b + sides), (a, b + sides, a + sides)):
                    if len({self.points[corner] for corner in triangle}) == 3:
                        self.corners += triangle

    def add_limb(self, joint: str, end: Point, radii: tuple[float, float], start: Point | None = None) -> None:
        """A tapered capsule that rides on one joint."""
        start = start or JOINTS[joint][1]
        axis = unit((end[0] - start[0], end[1] - start[1], end[2] - start[2]))
        across = unit(cross(axis, (0.1, 0.2, 1)))
        around = cross(axis, across)
        rings = []
        for centre, radius, latitudes in ((start, radii[0], range(-90, 1, 30)), (end, radii[1], range(0, 91, 30))):
            for latitude in map(math.radians, latitudes):
                middle = moved(centre, axis, radius * math.sin(latitude))
                girth = radius * round(math.cos(latitude), 9)
                rings.append([moved(moved(middle, across, girth * cos), around, girth * sin) for cos, sin in circle(14)])
        self.add_rings(rings, [{joint: 1}] * len(rings))


def circle(sides: int) -> list[tuple[float, float]]:
    return [(math.cos(math.tau * side / sides), math.sin(math.tau * side / sides)) for side in range(sides)]


def moved(point: Point, way: Point, length: float) -> Point:
    return (point[0] + way[0] * length, point[1] + way[1] * length, point[2] + way[2] * length)


def cross(a: Point, b: Point) -> Point:
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


def unit(way: Point) -> Point:
    return moved((0, 0, 0), way, 1 / math.hypot(*way))


def level_ring(height: float, half_width: float, half_depth: float, sides: int) -> list[Point]:
    return [(half_width * sin, height, half_depth * cos) for cos, sin in circle(sides)]


def trunk_shares(height: float) -> Shares:
    upper = min(max((height - 1.1) / 0.14, 0), 1)
    lower = min(max((1.1 - height) / 0.12, 0), 1)
    return {"hips": lower, "spine": 1 - lower - upper, "chest": upper}


def trunk_at(height: float) -> tuple[float, float]:
    below, above = next(pair for pair in zip(TRUNK, TRUNK[1:], strict=False) if pair[1][0] >= height)
    share = (height - below[0]) / (above[0] - below[0])
    return (below[1] + (above[1] - below[1]) * share, below[2] + (above[2] - below[2]) * share)


def body() -> Surface:
    surface = Surface((0.72, 0.5, 0.3))
    surface.add_rings([level_ring(*section, 24) for section in TRUNK], [trunk_shares(section[0]) for section in TRUNK])
    surface.add_limb("neck", JOINTS["head"][1], (0.04, 0.036))
    surface.add_limb("head", (0, 1.63, 0), (0.068, 0.088), start=(0, 1.575, 0.012))
    for side, sign in (("l", 1), ("r", -1)):
        surface.add_limb(f"upperarm_{side}", JOINTS[f"lowerarm_{side}"][1], (0.046, 0.034))
        surface.add_limb(f"lowerarm_{side}", JOINTS[f"hand_{side}"][1], (0.035, 0.023))
        surface.add_limb(f"hand_{side}", (sign * 0.77, 1.21, 0), (0.028, 0.018))
        surface.add_limb(f"thigh_{side}", JOINTS[f"calf_{side}"][1], (0.076, 0.05))
        surface.add_limb(f"calf_{side}", JOINTS[f"foot_{side}"][1], (0.051, 0.03))
        surface.add_limb(f"foot_{side}", (sign * 0.08, 0.026, 0.14), (0.04, 0.026), start=(sign * 0.08, 0.04, -0.01))
    return surface


def hair() -> Surface:
    surface = Surface((0.03, 0.025, 0.03))
    surface.add_limb("head", (0, 1.645, -0.012), (0.078, 0.09), start=(0, 1.61, -0.03))
    for joint, end, radii in (
        ("ponytail", "ponytail_2", (0.02, 0.036)),
        ("ponytail_2", "ponytail_3", (0.036, 0.032)),
        ("ponytail_3", "ponytail_end", (0.032, 0.008)),
    ):
        surface.add_limb(joint, JOINTS[end][1], radii)
    return surface


def dress() -> Surface:
    """A bodice that is pinned, and a skirt that flares from the waist."""
    surface, sides, ease = Surface((0.55, 0.03, 0.05)), 48, 0.012
    waist, hem = 1.08, 0.6
    skirt = [hem + (waist - hem) * row / 18 for row in range(18)]
    bodice = [waist, 1.12, 1.16, 1.205, 1.25, 1.31]
    flares = [0.85 * (waist - height) for height in skirt] + [0.0] * len(bodice)
    rings = []
    for height, flare in zip(skirt + bodice, flares, strict=True):
        half_width, half_depth = trunk_at(max(height, waist))
        rings.append(level_ring(height, half_width + ease + flare, half_depth + ease + flare, sides))
        surface.pins += [float(height >= waist)] * sides
    surface.add_rings(rings, [trunk_shares(height) for height in skirt + bodice])
    return surface


def turns(phase: float) -> dict[str, tuple[Point, float]]:
    """Each joint's axis and angle at this share of the clip: four high steps, and then two whole turns."""
    beat = math.sin(4 * math.tau * phase) * math.sin(math.pi * min(phase / 0.5, 1))
    spin = min(max((phase - 0.45) / 0.45, 0), 1)
    lift = math.sin(math.pi * spin) ** 2
    pose: dict[str, tuple[Point, float]] = {
        "hips": ((0, 1, 0), 2 * math.tau * spin * spin * (3 - 2 * spin)),
        "spine": ((0, 0, 1), 0.08 * beat),
        "chest": ((0, 1, 0), 0.25 * beat),
        "head": ((0, 0, 1), -0.15 * beat),
    }
    for side, sign in (("l", 1), ("r", -1)):
        step = max(sign * beat, 0) ** 2 + (0.5 * lift if sign > 0 else 0)
        pose[f"thigh_{side}"] = ((1, 0, 0), -0.9 * step)
        pose[f"calf_{side}"] = ((1, 0, 0), 1.5 * step)
        pose[f"upperarm_{side}"] = ((0, 0, 1), sign * (1.2 * lift - 0.2) + 0.2 * beat)
        pose[f"lowerarm_{side}"] = ((0, 0, 1), sign * (0.2 + 0.9 * lift))
    return pose


@dataclass
class Buffer:
    data: bytearray = field(default_factory=bytearray)
    views: list[dict[str, int]] = field(default_factory=list)
    accessors: list[dict[str, Any]] = field(default_factory=list)

    def add(self, rows: list[Any], kind: str, code: str = "f") -> int:
        """Returns the accessor. `code` is the type of its numbers, as `struct` has it."""
        form = f"<{len(rows[0])}{code}"
        packed = b"".join(struct.pack(form, *row) for row in rows)
        columns = list(zip(*struct.iter_unpack(form, packed), strict=True))
        component = {"f": 5126, "H": 5123}[code]
        accessor = {"bufferView": len(self.views), "componentType": component, "count": len(rows), "type": kind}
        self.accessors.append(accessor | {"min": list(map(min, columns)), "max": list(map(max, columns))})
        self.views.append({"buffer": 0, "byteOffset": len(self.data), "byteLength": len(packed)})
        self.data += packed + bytes(-len(packed) % 4)
        return len(self.views) - 1


def primitive(surface: Surface, material: int, buffer: Buffer) -> dict[str, Any]:
    names = list(JOINTS)
    shares = [[(names.index(joint), weight) for joint, weight in own.items() if weight > 0] for own in surface.shares]
    padded = [(own + [(0, 0.0)] * 4)[:4] for own in shares]
    attributes = {
        "POSITION": buffer.add(surface.points, "VEC3"),
        "JOINTS_0": buffer.add([[joint for joint, _ in own] for own in padded], "VEC4", "H"),
        "WEIGHTS_0": buffer.add([[weight for _, weight in own] for own in padded], "VEC4"),
    }
    if surface.pins:
        attributes["_PIN"] = buffer.add([[pin] for pin in surface.pins], "SCALAR")
    indices = buffer.add([[corner] for corner in surface.corners], "SCALAR", "H")
    return {"attributes": attributes, "indices": indices, "material": material}


def clip(buffer: Buffer) -> dict[str, Any]:
    poses = [turns(key / KEYS) for key in range(KEYS + 1)]
    times = buffer.add([[CLIP_SECONDS * key / KEYS] for key in range(KEYS + 1)], "SCALAR")
    samplers, channels = [], []
    for index, joint in enumerate(poses[0]):
        track = [pose[joint] for pose in poses]
        quaternions = [(*moved((0, 0, 0), axis, math.sin(angle / 2)), math.cos(angle / 2)) for axis, angle in track]
        samplers.append({"input": times, "output": buffer.add(quaternions, "VEC4")})
        channels.append({"sampler": index, "target": {"node": list(JOINTS).index(joint), "path": "rotation"}})
    return {"name": "dance", "samplers": samplers, "channels": channels}


def joint_node(name: str) -> dict[str, Any]:
    parent, place = JOINTS[name]
    children = [index for index, (own, _) in enumerate(JOINTS.values()) if own == name]
    node: dict[str, Any] = {"name": name, "translation": moved(place, JOINTS[parent][1], -1) if parent else place}
    return node | ({"children": children} if children else {})


def material(name: str, surface: Surface) -> dict[str, Any]:
    finish = {"baseColorFactor": (*surface.color, 1), "metallicFactor": 0, "roughnessFactor": 0.7}
    return {"name": name, "pbrMetallicRoughness": finish, "doubleSided": bool(surface.pins)}


def main() -> None:
    surfaces, buffer = {"body": body(), "hair": hair(), "dress": dress()}, Buffer()
    binds = [(1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, -x, -y, -z, 1) for _, (x, y, z) in JOINTS.values()]
    worn = [{"name": name, "mesh": index, "skin": 0} for index, name in enumerate(surfaces)]
    document = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0, *range(len(JOINTS), len(JOINTS) + len(worn))]}],
        "nodes": [*map(joint_node, JOINTS), *worn],
        "meshes": [{"primitives": [primitive(own, index, buffer)]} for index, own in enumerate(surfaces.values())],
        "materials": [material(name, own) for name, own in surfaces.items()],
        "skins": [{"joints": list(range(len(JOINTS))), "inverseBindMatrices": buffer.add(binds, "MAT4")}],
        "animations": [clip(buffer)],
        "accessors": buffer.accessors,
        "bufferViews": buffer.views,
        "buffers": [{"byteLength": len(buffer.data)}],
    }
    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(buffer.data), b"BIN\0") + buffer.data
    Path(__file__).with_suffix(".glb").write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)


if __name__ == "__main__":
    main()

"""Holds a body's nodes to their animated places, as its vertex groups say.

A node that is held exactly is a pin. Any other that is held is tied to a *guide*: a pin that touches nothing.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from mathutils.kdtree import KDTree
from numpy.typing import NDArray

from .sampling import Take
from .space import Floats

Indices = NDArray[np.int64]

# Of the spring at a weight of nearly 1, and of the one that stops a node at its distance, in rad/s.
PIN_RATE = 2 * math.pi * 10
STOP_RATE = 2 * math.pi * 30

# A weight from this on is a pin, and so is a distance under this, in m.
EXACT = 0.99
NO_DISTANCE = 1e-4


@dataclass
class Followers:
    """Pins that follow an object's vertices."""

    take: Take
    names: list[str]
    starts: Floats
    vertices: Indices

    def at(self, frame: int) -> Floats:
        return self.starts + (self.take.frames[frame][self.vertices] - self.take.frames[0][self.vertices])


def nearest(points: Floats, targets: Floats) -> Indices:
    """For each target, the index of the nearest point."""
    tree = KDTree(len(points))
    for index, point in enumerate(points):
        tree.insert(point, index)
    tree.balance()
    return np.array([tree.find(target)[1] for target in targets], np.int64)


def hold(rig: dict[str, Any], body: dict[str, Any], take: Take, nodes: Floats, masses: Floats, unit: float) -> Followers:
    """Adds the pins, the guides and the links of a body whose nodes start here. `unit` is the scene's, in m."""
    vertices = nearest(take.frames[0], nodes)
    weights, distances = np.zeros(len(nodes)), np.full(len(nodes), np.inf)
    if take.pins is not None:
        # A solid has fewer nodes than vertices, and no pinned vertex may be missed.
        weights = take.pins[vertices]
        np.maximum.at(weights, nearest(nodes, take.frames[0]), take.pins)
    if take.distances is not None:
        distances = take.distances[vertices] * take.thing.sinew.distance * unit
    is_pinned = (weights >= EXACT) | (distances < NO_DISTANCE)
    pins, guided = np.flatnonzero(is_pinned), np.flatnonzero(~is_pinned & ((weights > 0) | np.isfinite(distances)))

    name, guides = body["name"], f"{body['name']} guides"
    body["pins"] = pins.tolist()
    if len(guided):
        places = [{"position": place, "pinned": True, "collides": False} for place in nodes[guided].tolist()]
        rig["bodies"].append({"name": guides, "nodes": places, "mask": []})
    for guide, node in enumerate(guided):
        link, mass = {"nodes": [f"{name}.{node}", f"{guides}.{guide}"], "collides": False}, masses[node]
        if weights[node] > 0:
            rate = PIN_RATE * weights[node] ** 2
            rig["links"].append({**link, "length": 0, "stiffness": mass * rate**2, "damping": 2 * mass * rate})
        if np.isfinite(distances[node]):
            stop = {"stiffness": mass * STOP_RATE**2, "damping": mass * STOP_RATE}
            rig["links"].append({**link, "kind": "rope", "length": distances[node], **stop})
    names = [f"{name}.{node}" for node in pins] + [f"{guides}.{guide}" for guide in range(len(guided))]
    held = np.concatenate([pins, guided])
    return Followers(take, names, nodes[held], vertices[held])

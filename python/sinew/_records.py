"""What a world reports. Units are SI, and a row is an index into a world's arrays."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]

# A body's name, or a collider's name or else its index.
Thing = str | int


class Solver(NamedTuple):
    rate: float
    tolerance: float
    max_substeps: int
    substeps: int | None
    iterations: int
    sleep: bool
    device: str


class Stats(NamedTuple):
    """The first two strains are the solver's error, and the next two include what the materials give."""

    strain_rms: float
    strain_max: float
    whole_strain_rms: float
    whole_strain_max: float
    awake_islands: int
    substeps: int
    redone_substeps: int
    governed_energy: float
    broken_links: int


class Gauges(NamedTuple):
    speed: float
    gear: int
    rpm: float


class Body(NamedTuple):
    """Its nodes are `world.positions[body.rows]`. Only one that has a drivetrain has gauges."""

    name: str
    rows: slice
    mass: float
    center_of_mass: Floats
    velocity: Floats
    gauges: Gauges | None


class Surface(NamedTuple):
    vertices: Floats
    triangles: Indices


class Mesh(NamedTuple):
    vertices: Floats
    triangles: Indices
    normals: Floats


class Particles(NamedTuple):
    positions: Floats
    velocities: Floats
    ages: Floats
    sizes: Floats
    colors: Floats
    emitters: Indices


class Contact(NamedTuple):
    """All that passed between two things in a step. The normal is toward the body, and the force is the mean on it."""

    body: str
    other: Thing
    point: Floats
    normal: Floats
    force: Floats
    began: bool


class Event(NamedTuple):
    """It has the row of a link and its tension, or else the row of a node."""

    kind: Literal["yielded", "broke", "tore", "derailed", "twisted_off"]
    time: float
    link: int | None
    node: int | None
    tension: float | None


class Reaction(NamedTuple):
    """Over the last step, and about the point. Multiply by the rate for a force and a torque."""

    impulse: Floats
    angular_impulse: Floats
    point: Floats


class Hit(NamedTuple):
    thing: Thing
    distance: float
    point: Floats
    normal: Floats

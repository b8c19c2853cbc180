"""Sinew, a mass-spring simulator of cloth, rope, ragdolls, soft solids, vehicles and liquids.

>>> import sinew
>>> world = sinew.World("drape")
>>> world.step(60)
>>> world.positions.shape[1]
3
"""

from ._errors import DivergedError, Error, FileError, GraphicsError, InputError
from ._records import Body, Contact, Event, Gauges, Hit, Mesh, Particles, Reaction, Solver, Stats, Surface
from ._rigs import write_mesh
from ._sinew import Recorder, World, model_names, schema, step_all, sweep

__all__ = [
    "Body",
    "Contact",
    "DivergedError",
    "Error",
    "Event",
    "FileError",
    "Gauges",
    "GraphicsError",
    "Hit",
    "InputError",
    "Mesh",
    "Particles",
    "Reaction",
    "Recorder",
    "Solver",
    "Stats",
    "Surface",
    "World",
    "model_names",
    "schema",
    "step_all",
    "sweep",
    "write_mesh",
]

"""Between Blender's space, which has Z up and the scene's unit, and Sinew's, which has Y up and metres."""

import bpy
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

Z_UP_TO_Y_UP = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


def to_sinew(scene: bpy.types.Scene) -> Floats:
    """The 4×4 matrix from the scene's world."""
    return np.diag([scene.unit_settings.scale_length] * 3 + [1]) @ Z_UP_TO_Y_UP


def transform(matrix: Floats, points: Floats) -> Floats:
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def rate_of(scene: bpy.types.Scene) -> float:
    """Blender's frames in a second."""
    return scene.render.fps / scene.render.fps_base

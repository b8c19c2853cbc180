"""Sinew in Blender's Physics panel. The simulation is all in the wheel that comes with it."""

import bpy

from . import operators, panels, settings

CLASSES = [*settings.CLASSES, *operators.CLASSES, *panels.CLASSES]


def register() -> None:
    for own in CLASSES:
        bpy.utils.register_class(own)
    bpy.types.Object.sinew = bpy.props.PointerProperty(type=settings.ObjectSettings)
    bpy.types.Scene.sinew = bpy.props.PointerProperty(type=settings.SceneSettings)


def unregister() -> None:
    del bpy.types.Object.sinew, bpy.types.Scene.sinew
    for own in reversed(CLASSES):
        bpy.utils.unregister_class(own)

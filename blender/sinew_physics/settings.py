"""What the user sets, which is saved with the file."""

# Blender declares a property by an annotation that is a call.
# mypy: disable-error-code="valid-type"

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty, StringProperty

FABRICS = ["cotton", "silk", "jersey", "wool", "denim", "canvas", "leather", "rubber", "paper"]

# In Pa and kg/m³.
SOLIDS = {
    "jelly": {"youngs_modulus": 1e5, "density": 1000},
    "foam": {"youngs_modulus": 5e4, "density": 60, "poissons_ratio": 0.1},
    "rubber": {"youngs_modulus": 2e6, "density": 1100},
}

# In m, and N·m².
ROPES = {
    "rope": {"node_radius": 0.01},
    "string": {"node_radius": 0.002},
    "cable": {"node_radius": 0.01, "bending": 0.02},
}

ROLES = [
    ("NONE", "None", "Sinew leaves it alone"),
    ("CLOTH", "Cloth", "A sheet of fabric"),
    ("SOLID", "Soft Solid", "Filled with an elastic material"),
    ("ROPE", "Rope", "Ropes along its edges"),
    ("COLLIDER", "Collider", "Moves as it is animated, and pushes the rest"),
]


def choices(names: list[str]) -> list[tuple[str, str, str]]:
    return [(name, name.title(), "") for name in names]


class ObjectSettings(bpy.types.PropertyGroup):
    role: EnumProperty(name="Sinew", items=ROLES)
    fabric: EnumProperty(name="Material", items=choices(FABRICS))
    solid: EnumProperty(name="Material", items=choices(list(SOLIDS)))
    rope: EnumProperty(name="Material", items=choices(list(ROPES)))
    friction: FloatProperty(name="Friction", default=0.5, min=0, soft_max=2)
    self_collision: BoolProperty(name="Self-Collision", default=True)
    pin_group: StringProperty(
        name="Pins", description="A weight of 1 follows the animation exactly, and less is drawn toward it by a spring"
    )
    distance_group: StringProperty(
        name="Distance", description="Multiplies how far a vertex may stray from the animation. A weight of 0 is pinned"
    )
    distance: FloatProperty(name="At Full Weight", default=0.2, min=0, subtype="DISTANCE")


class SceneSettings(bpy.types.PropertyGroup):
    tolerance: FloatProperty(
        name="Tolerance",
        description="How far anything may stretch beyond what its material gives",
        default=1,
        min=0.001,
        max=20,
        subtype="PERCENTAGE",
    )
    preroll: FloatProperty(
        name="Preroll", description="Seconds before the first frame, in which seams close and things settle", min=0, soft_max=5
    )
    wind: FloatVectorProperty(name="Wind", subtype="VELOCITY")
    ground: BoolProperty(name="Ground", description="An endless floor at a height of zero")


CLASSES = [ObjectSettings, SceneSettings]

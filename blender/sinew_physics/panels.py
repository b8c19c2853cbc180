"""The panels under Physics."""

import bpy

PRESETS = {"CLOTH": "fabric", "SOLID": "solid", "ROPE": "rope"}


class Physics:
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    bl_context = "physics"


class PHYSICS_PT_sinew(Physics, bpy.types.Panel):
    bl_label = "Sinew"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return context.object is not None and context.object.type == "MESH"

    def draw(self, context: bpy.types.Context) -> None:
        layout, own = self.layout, context.object.sinew
        layout.use_property_split = True
        layout.prop(own, "role", text="Type")
        if own.role in PRESETS:
            layout.prop(own, PRESETS[own.role])
            layout.prop(own, "self_collision")
            layout.prop_search(own, "pin_group", context.object, "vertex_groups")
            layout.prop_search(own, "distance_group", context.object, "vertex_groups")
            if own.distance_group:
                layout.prop(own, "distance")
        if own.role != "NONE":
            layout.prop(own, "friction")


class PHYSICS_PT_sinew_scene(Physics, bpy.types.Panel):
    bl_label = "Whole Scene"
    bl_parent_id = "PHYSICS_PT_sinew"

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.use_property_split = True
        for name in ["tolerance", "preroll", "wind", "ground"]:
            self.layout.prop(context.scene.sinew, name)
        row = self.layout.row()
        for name in ["sinew.bake", "sinew.free", "sinew.export"]:
            row.operator(name)


CLASSES = [PHYSICS_PT_sinew, PHYSICS_PT_sinew_scene]

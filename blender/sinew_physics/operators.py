"""The buttons."""

# Blender declares a property by an annotation that is a call.
# mypy: disable-error-code="valid-type"

import time
from collections.abc import Generator
from pathlib import Path
from typing import TypeVar

import bpy
import sinew
from bpy_extras.io_utils import ExportHelper

from . import baking, cache, rig, sampling

T = TypeVar("T")

# A bake gives the window back this often, in s.
SPELL = 0.1


def finish(work: Generator[float, None, T]) -> T:
    try:
        while True:
            next(work)
    except StopIteration as end:
        return end.value


class SINEW_OT_bake(bpy.types.Operator):
    """Simulate the scene's frames, and play the result on each object. Esc cancels"""

    bl_idname = "sinew.bake"
    bl_label = "Bake"
    bl_options = {"UNDO"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        self.work = baking.bake(context)
        return self.work_until(float("inf"))

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        # The one that it is given does not outlast this call.
        self.work = baking.bake(bpy.context)
        self.timer = context.window_manager.event_timer_add(0.01, window=context.window)
        context.window_manager.progress_begin(0, 100)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if event.type not in {"TIMER", "ESC"}:
            return {"RUNNING_MODAL"}
        state = {"CANCELLED"}
        try:
            if event.type == "TIMER":
                state = self.work_until(time.monotonic() + SPELL)
        finally:
            if state == {"RUNNING_MODAL"}:
                context.window_manager.progress_update(100 * self.share)
                context.workspace.status_text_set(f"Sinew is baking: {self.share:.0%}. Esc cancels.")
            else:
                self.cancel(context)
        return state

    def cancel(self, context: bpy.types.Context) -> None:
        self.work.close()
        context.window_manager.event_timer_remove(self.timer)
        context.window_manager.progress_end()
        context.workspace.status_text_set(None)

    def work_until(self, deadline: float) -> set[str]:
        try:
            self.share = next(self.work)
            while time.monotonic() < deadline:
                self.share = next(self.work)
        except StopIteration as end:
            for warning in end.value:
                self.report({"WARNING"}, rig.in_blenders_terms(warning))
            return {"FINISHED"}
        except (sinew.Error, OSError) as error:
            self.report({"ERROR"}, rig.in_blenders_terms(str(error)))
            return {"CANCELLED"}
        return {"RUNNING_MODAL"}


class SINEW_OT_free(bpy.types.Operator):
    """Stop playing the caches of the scene's objects"""

    bl_idname = "sinew.free"
    bl_label = "Free"
    bl_options = {"UNDO"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        for thing in context.scene.objects:
            cache.detach(thing)
        return {"FINISHED"}


class SINEW_OT_export(bpy.types.Operator, ExportHelper):
    """Write the scene as a rig, for the sinew command or a game"""

    bl_idname = "sinew.export"
    bl_label = "Export"
    filename_ext = ".json"
    filter_glob: bpy.props.StringProperty(default="*.json", options={"HIDDEN"})

    def execute(self, context: bpy.types.Context) -> set[str]:
        try:
            rig.export(context.scene, finish(sampling.sample(context)), Path(bpy.path.abspath(self.filepath)))
        except (sinew.Error, OSError) as error:
            self.report({"ERROR"}, rig.in_blenders_terms(str(error)))
            return {"CANCELLED"}
        return {"FINISHED"}


CLASSES = [SINEW_OT_bake, SINEW_OT_free, SINEW_OT_export]

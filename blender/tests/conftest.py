"""Installs the extension as a user would, in a Blender that has folders of its own. `SINEW_WHEEL` names the wheel."""

import os
import sys
import tempfile
from pathlib import Path

HOME = tempfile.TemporaryDirectory()
os.environ["BLENDER_USER_RESOURCES"] = HOME.name
sys.path.append(str(Path(__file__).parents[1]))

import bpy  # noqa: E402
from package import package  # noqa: E402

package(Path(os.environ["SINEW_WHEEL"]), Path(HOME.name, "sinew.zip"))
bpy.ops.extensions.package_install_files(filepath=str(Path(HOME.name, "sinew.zip")), repo="user_default", enable_on_install=True)

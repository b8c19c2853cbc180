"""Packs the extension with a wheel of Sinew, as a file that Blender installs.

Usage: package.py WHEEL ZIP
"""

import sys
import zipfile
from pathlib import Path

SOURCE = Path(__file__).with_name("sinew_physics")
MANIFEST = "blender_manifest.toml"


def package(wheel: Path, path: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(MANIFEST, f'wheels = ["./wheels/{wheel.name}"]\n{(SOURCE / MANIFEST).read_text()}')
        archive.write(wheel, f"wheels/{wheel.name}", zipfile.ZIP_STORED)
        for file in sorted(SOURCE.glob("*.py")):
            archive.write(file, file.name)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    package(Path(sys.argv[1]), Path(sys.argv[2]))

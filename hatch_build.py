"""Builds translations and the browser code into the wheel, so that its users need no Node."""

import runpy
import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BrowserBuild(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        runpy.run_path(str(Path(self.root, "koinon/translations.py")))["compile_catalogues"]()
        if version == "editable":  # A checkout builds it with make, when its sources change.
            return
        if not shutil.which("npm"):
            raise RuntimeError("Building Koinon from source needs Node 20 or later, with npm.")
        web = Path(self.root, "web")
        subprocess.run(["npm", "ci", "--include=dev", "--no-audit"], cwd=web, check=True)
        subprocess.run(["npm", "run", "build"], cwd=web, check=True)

"""What `./run` does the first time: an environment, Qt's system libraries and the samplers' cache.

It runs before anything is installed, so it uses the standard library alone.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def python_succeeds(*arguments: str, quiet: bool = False) -> bool:
    output = subprocess.DEVNULL if quiet else None
    command = [str(PYTHON), *arguments]
    return subprocess.run(command, cwd=ROOT, stdout=output, stderr=output).returncode == 0


def make_environment() -> None:
    if PYTHON.exists() and python_succeeds("-m", "pip", "--version", quiet=True):
        return
    print("Making an environment in .venv", flush=True)
    if subprocess.run([sys.executable, "-m", "venv", str(VENV)]).returncode:
        sys.exit("Python could not make an environment. On Debian or Ubuntu, install python3-venv.")


def install(extra: str) -> None:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    wanted = project["dependencies"] + project["optional-dependencies"].get(extra, [])
    print("Installing the libraries. The first time, this takes a minute or two.", flush=True)
    if not python_succeeds("-m", "pip", "install", "-q", "--disable-pip-version-check", *wanted):
        sys.exit("The libraries could not be installed. Check the network, and try again.")


def main(needs: str) -> None:
    make_environment()
    install(needs)
    # Neither failure stops a fit from the terminal, and the window tries both again.
    python_succeeds("-m", "gui.system_libraries")
    print("Compiling the samplers", flush=True)
    python_succeeds("-m", "compileall", "-q", "core", "gui")
    python_succeeds("main.py", "compile")
    for met in {"app", needs}:
        shutil.copyfile(ROOT / "pyproject.toml", VENV / f"ready-{met}")


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except KeyboardInterrupt:
        sys.exit(130)

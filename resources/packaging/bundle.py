"""`./run bundle`: the self-contained application, and an archive of it, in dist/."""

from __future__ import annotations

import filecmp
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory

from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from core import __version__
from resources.packaging.contents import BUILD, ROOT
from resources.packaging.slimming import Tools, native_llvmlite, slim

HERE = Path(__file__).resolve().parent
ICON = ROOT / "resources" / "icons" / "chainwatch.svg"
DIST = ROOT / "dist"
FOLDER = DIST / "chainwatch"
MOST_MEGABYTES = 300


def draw_icon(path: Path) -> None:
    image = QImage(512, 512, QImage.Format.Format_ARGB32)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(ICON)).render(painter)
    path.parent.mkdir(exist_ok=True)
    image.save(str(path))


def files_in(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.is_file() and not path.is_symlink()]


def link_duplicates(paths: list[Path]) -> None:
    """NumPy and SciPy each bring the same Fortran libraries."""
    first: dict[str, Path] = {}
    for path in paths:
        twin = first.setdefault(path.name, path)
        if twin != path and filecmp.cmp(twin, path, shallow=False):
            path.unlink()
            path.symlink_to(os.path.relpath(twin, path.parent))


def freeze(**environment: str) -> None:
    build = [sys.executable, "-m", "PyInstaller", "--noconfirm", "--log-level=WARN"]
    spec = str(HERE / "chainwatch.spec")
    subprocess.run([*build, spec], cwd=ROOT, check=True, env=os.environ | environment)


def build_for_linux() -> Path:
    tools = Tools()
    freeze(PYTHONPATH=str(native_llvmlite(tools)))
    libraries = [path for path in files_in(FOLDER) if ".so" in path.suffixes]
    slim(libraries, tools)
    link_duplicates(libraries)
    for extra in (ICON, *(HERE / "linux").iterdir()):
        shutil.copy(extra, FOLDER)
    return FOLDER / "chainwatch"


def build_for_macos() -> Path:
    freeze()
    shutil.rmtree(FOLDER)
    FOLDER.mkdir()
    shutil.move(DIST / "Chainwatch.app", FOLDER)
    return FOLDER / "Chainwatch.app/Contents/MacOS/chainwatch"


def build_for_windows() -> Path:
    freeze()
    shutil.copy(HERE / "windows" / "install.cmd", FOLDER)
    return FOLDER / "chainwatch.com"


def try_out(program: Path) -> None:
    """A new version of a library may need a module that is left out."""
    with TemporaryDirectory() as home:
        fit = ["fit", "eight_schools", "--rstar", "--plot", "trace=a.png", "--draws-out", "a.nc"]
        environment = os.environ | {"CHAINWATCH_HOME": home, "NUMBA_CACHE_DIR": home}
        subprocess.run([program, *fit], cwd=home, env=environment, check=True, stdout=DEVNULL)


def main() -> None:
    draw_icon(BUILD / "chainwatch.png")
    build = {"linux": build_for_linux, "darwin": build_for_macos, "win32": build_for_windows}
    program = build[sys.platform]()
    shutil.copy(BUILD / "LICENSES.txt", FOLDER)
    megabytes = sum(path.stat().st_size for path in files_in(FOLDER)) / 1e6
    if megabytes >= MOST_MEGABYTES and sys.platform != "darwin":  # whose size is not yet known
        sys.exit(f"{FOLDER} is {megabytes:.0f} MB, and must be under {MOST_MEGABYTES} MB.")
    try_out(program)
    name = f"chainwatch-{__version__}-{platform.system()}-{platform.machine()}".lower()
    # Only tar keeps symbolic links.
    form = "zip" if sys.platform == "win32" else "gztar"
    archive = Path(shutil.make_archive(str(DIST / name), form, DIST, FOLDER.name))
    print(f"{archive}: {archive.stat().st_size / 1e6:.0f} MB, and {megabytes:.0f} MB unpacked")


if __name__ == "__main__":
    main()

"""`./run bundle`: the self-contained application, and an archive of it, in dist/."""

from __future__ import annotations

import platform
import shutil
import subprocess
import sys
from pathlib import Path

from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from core import __version__
from resources.packaging.contents import ROOT
from resources.packaging.licences import licence_texts

HERE = Path(__file__).resolve().parent
ICON = ROOT / "resources" / "icons" / "chainwatch.svg"
DIST = ROOT / "dist"


def draw_icon(path: Path) -> None:
    image = QImage(512, 512, QImage.Format.Format_ARGB32)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(ICON)).render(painter)
    path.parent.mkdir(exist_ok=True)
    image.save(str(path))


def files_in(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.is_file() and not path.is_symlink()]


def strip_symbols(folder: Path) -> None:
    # strip corrupts a library whose load path a wheel's builder has patched.
    patched = {path.name.removesuffix(".libs") for path in folder.glob("*/*.libs")}
    for path in files_in(folder):
        if ".so" in path.suffixes and not any(part.endswith(".libs") for part in path.parts):
            is_patched = (
                path.relative_to(folder).parts[1] in patched and b".libs" in path.read_bytes()
            )
            if not is_patched:
                subprocess.run(["strip", "--strip-unneeded", str(path)], check=True)


def main() -> None:
    draw_icon(ROOT / "build" / "chainwatch.png")
    build = [sys.executable, "-m", "PyInstaller", "--noconfirm", "--log-level=WARN"]
    subprocess.run([*build, str(HERE / "chainwatch.spec")], cwd=ROOT, check=True)
    name = f"chainwatch-{__version__}-{platform.system()}-{platform.machine()}".lower()
    folder = DIST / "chainwatch"
    if sys.platform == "darwin":
        shutil.rmtree(folder)
        folder.mkdir()
        shutil.move(DIST / "Chainwatch.app", folder)
    (folder / "LICENSES.txt").write_text(licence_texts(), encoding="utf-8")
    if sys.platform == "linux":
        strip_symbols(folder)
        for extra in (ICON, *(HERE / "linux").iterdir()):
            shutil.copy(extra, folder)
    elif sys.platform == "win32":
        shutil.copy(HERE / "windows" / "install.cmd", folder)
    # Only tar keeps symbolic links.
    form = "zip" if sys.platform == "win32" else "gztar"
    archive = Path(shutil.make_archive(str(DIST / name), form, DIST, folder.name))
    megabytes = sum(path.stat().st_size for path in files_in(folder)) / 1e6
    print(f"{archive}: {archive.stat().st_size / 1e6:.0f} MB, and {megabytes:.0f} MB unpacked")


if __name__ == "__main__":
    main()

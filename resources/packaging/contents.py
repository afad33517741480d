"""What goes into the application, and what is left out to keep it small."""

from __future__ import annotations

import sys
from fnmatch import fnmatch
from importlib.metadata import files
from pathlib import Path

from resources.packaging.unused import UNUSED_MODULES, is_unused

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"

EXCLUDED_MODULES = [
    *("tkinter", "pytest", "hypothesis", "mypy", "setuptools", "pkg_resources", "pip"),
    *("matplotlib", "IPython", "pygments", "rich", "yaml", "readline", "curses", "sqlite3"),
    *("PySide6.QtNetwork", "PySide6.QtTest", "PySide6.QtDBus", "PySide6.QtQml"),
    *("pandas.tests", "pandas.plotting._matplotlib", "pandas.io.formats.style"),
    *("PIL.AvifImagePlugin", "PIL._avif", "PIL._webp", "PIL._imagingcms", "PIL._imagingft"),
    *("PIL.ImageTk", "PIL._imagingtk", "numba.tests"),
    *("_ssl", "_hashlib", "pyqtgraph.opengl", "pyqtgraph.examples", "pydoc_data"),
    *UNUSED_MODULES,
]

_UNWANTED_FILES = [
    "*/translations/*",
    "*/plugins/egldeviceintegrations/*",
    "*/plugins/generic/*",
    "*/plugins/styles/*",
    "*/plugins/platformthemes/*gtk*",
    *(
        f"*/plugins/platforms/*{name}*"
        for name in ("direct2d", "eglfs", "linuxfb", "minimal", "vkkhr", "vnc")
    ),
    *(
        f"*/plugins/imageformats/*{name}*"
        for name in ("icns", "pdf", "tga", "tiff", "wbmp", "webp")
    ),
    *(f"*Qt6{name}*" for name in ("Network", "Qml", "Quick", "EglFS", "EglFs", "VirtualKeyboard")),
    "*opengl32sw.dll",
    *("ucrtbase.dll", "api-ms-win-*"),  # part of every Windows that Qt 6 runs on
    "pyqtgraph/icons/peegee/*",
    "numba/np/ufunc/tbbpool*",
    "sklearn/datasets/*/*",
    "*.pyi",
    "*.pyx",
    "*.pxd",
]


Entry = tuple[str, str, str]  # PyInstaller's: where it goes, where it comes from, and its kind


def trimmed(entries: list[Entry]) -> list[Entry]:
    def is_wanted(path: str) -> bool:
        unwanted = any(fnmatch(path, name) for name in _UNWANTED_FILES)
        return not unwanted and not is_unused(path.replace("/", "."))

    return [entry for entry in entries if is_wanted(Path(entry[0]).as_posix())]


def is_system_library(entry: Entry) -> bool:
    return "/" not in entry[0] and not entry[0].startswith("libpython")


def without_orphans(binaries: list[Entry]) -> list[Entry]:
    """On Linux, less the system libraries that only a dropped plugin needed, such as all of GTK."""
    if sys.platform != "linux":
        return binaries
    from PyInstaller.depend.bindepend import get_imports

    needed = {
        name
        for entry in binaries
        if not is_system_library(entry)
        for name, _ in get_imports(entry[1])
    }
    return [entry for entry in binaries if not is_system_library(entry) or entry[0] in needed]


def hidden_modules() -> list[str]:
    """Ours, since engines, plots and tabs are imported by name; and what compiled code imports."""
    paths = [path for package in ("core", "gui") for path in (ROOT / package).rglob("*.py")]
    names = [".".join(path.relative_to(ROOT).with_suffix("").parts) for path in paths]
    compiled = [
        ".".join([*file.parts[:-1], file.name.partition(".")[0]])
        for file in files("scikit-learn") or ()
        if file.parts[0] == "sklearn" and file.suffix in (".so", ".pyd")
    ]
    return [
        *(name for name in compiled if not is_unused(name)),
        "resources",
        "numba._devicearray",
        "numba.mviewbuf",
        *(name.removesuffix(".__init__") for name in names),
    ]


def data_files() -> list[tuple[str, str]]:
    paths = [
        path for top in ("core", "gui", "resources", "docs") for path in (ROOT / top).rglob("*")
    ]
    return [
        (str(path), str(path.parent.relative_to(ROOT)))
        for path in paths
        if path.is_file()
        and path.suffix != ".py"
        and not {"__pycache__", "packaging"} & set(path.relative_to(ROOT).parts)
    ]

"""The licence texts of everything that the application carries, gathered into one file."""

from __future__ import annotations

import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from importlib.metadata import Distribution, distribution, packages_distributions
from pathlib import Path

from resources.packaging.contents import BUILD, ROOT, Entry, is_system_library

_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_COMMON_LICENCES = "/usr/share/common-licenses"
_QT = (
    "Qt and PySide6 are used under the GNU Lesser General Public License, version 3. They are "
    "shared libraries in the folder PySide6, which you may replace. Their source is at "
    f"https://download.qt.io/official_releases/. On Debian, see {_COMMON_LICENCES}/LGPL-3 and "
    f"{_COMMON_LICENCES}/GPL-3."
)


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")


def _libraries(modules: Iterable[str]) -> list[Distribution]:
    providers = packages_distributions()
    names = {name for module in modules for name in providers.get(module.partition(".")[0], ())}
    # PyInstaller's loader and hooks run inside the application.
    return [distribution(name) for name in sorted(names | {"pyinstaller"}, key=str.lower)]


def _library_text(library: Distribution) -> str:
    files = [Path(str(file.locate())) for file in library.files or ()]
    texts = [
        _read(path)
        for path in files
        if _LICENCE_FILE.match(path.name) and path.suffix not in (".py", ".pyc")
    ]
    stated = library.metadata.get("License-Expression") or library.metadata.get("License") or ""
    return "\n\n".join(dict.fromkeys(texts)) or stated


def _debian_texts(binaries: list[Entry]) -> dict[str, str]:
    """Of the build machine's own libraries."""
    if not shutil.which("dpkg-query"):
        return {}
    patterns = [f"*/{entry[0]}" for entry in binaries if is_system_library(entry)]
    found = subprocess.run(["dpkg-query", "--search", *patterns], capture_output=True, text=True)
    names = re.findall(
        rf"^([^:\s]+).*/{sysconfig.get_config_var('MULTIARCH')}/", found.stdout, re.M
    )
    paths = {name: Path("/usr/share/doc", name, "copyright") for name in sorted(names)}
    return {name: _read(path) for name, path in paths.items() if path.exists()}


def licence_texts(modules: Iterable[str], binaries: list[Entry]) -> str:
    folders = (sysconfig.get_path("stdlib"), sys.base_prefix)
    python = [path for folder in folders for path in Path(folder).glob("LICENSE*")]
    sections = {
        "Chainwatch": _read(ROOT / "LICENSE"),
        "Qt": _QT,
        "Python": _read(python[0]) if python else "PSF-2.0",
        **{f"{one.name} {one.version}": _library_text(one) for one in _libraries(modules)},
        **dict(zip(["ICU"], map(_read, BUILD.glob("tools-*/share/icu/*/LICENSE")), strict=False)),
        **_debian_texts(binaries),
    }
    cited = re.findall(rf"{_COMMON_LICENCES}/[\w.-]*\w", " ".join(sections.values()))
    sections |= {path.name: _read(path) for path in map(Path, sorted(cited)) if path.exists()}
    return "\n\n".join(f"{'=' * 79}\n{name}\n\n{text}" for name, text in sections.items())

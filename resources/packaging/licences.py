"""The licence texts of everything that the application carries, gathered into one file."""

from __future__ import annotations

import re
import sys
import sysconfig
import tomllib
from importlib.metadata import Distribution, PackageNotFoundError, distribution
from pathlib import Path

from packaging.requirements import Requirement

from resources.packaging.contents import ROOT

_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_QT = (
    "Qt and PySide6 are used under the GNU Lesser General Public License, version 3. They are "
    "shared libraries in the folder PySide6, which you may replace. Their source is at "
    "https://download.qt.io/official_releases/."
)


def libraries() -> list[Distribution]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    wanted, found = list(project["dependencies"]), {}
    while wanted:
        requirement = Requirement(wanted.pop())
        if requirement.marker and not requirement.marker.evaluate({"extra": ""}):
            continue
        try:
            library = distribution(requirement.name)
        except PackageNotFoundError:
            continue
        if library.name.lower() not in found:
            found[library.name.lower()] = library
            wanted += library.requires or []
    return [found[name] for name in sorted(found)]


def licence_texts() -> str:
    sections = {"Chainwatch": (ROOT / "LICENSE").read_text(encoding="utf-8"), "Qt": _QT}
    for name in ("LGPL-3", "GPL-3"):
        if (path := Path("/usr/share/common-licenses", name)).exists():
            sections[name] = path.read_text(encoding="utf-8")
    folders = (sysconfig.get_path("stdlib"), sys.base_prefix)
    python = [path for folder in folders for path in Path(folder).glob("LICENSE*")]
    sections["Python"] = python[0].read_text(encoding="utf-8") if python else "PSF-2.0"
    for library in libraries():
        about = library.metadata
        files = [Path(str(file.locate())) for file in library.files or ()]
        texts = [
            path.read_text(encoding="utf-8", errors="replace")
            for path in files
            if _LICENCE_FILE.match(path.name) and path.suffix not in (".py", ".pyc")
        ]
        stated = about.get("License-Expression") or about.get("License") or ""
        sections[f"{library.name} {library.version}"] = "\n\n".join(dict.fromkeys(texts)) or stated
    return "\n\n".join(f"{'=' * 79}\n{name}\n\n{text}" for name, text in sections.items())
